<?php

// The arguments of the routes, as the REST index shows them.

namespace Platen\Shop;

const PRODUCT_STATUSES = ['draft', 'pending', 'private', 'publish'];
const PRODUCT_TYPES = ['simple', 'grouped', 'external', 'variable'];
const STOCK_STATUSES = ['instock', 'outofstock', 'onbackorder'];
const ANY_TYPE = ['null', 'object', 'string', 'number', 'boolean', 'integer', 'array'];
const SHIPPING_ADDRESS = [
    'first_name', 'last_name', 'company', 'address_1', 'address_2', 'city', 'state', 'postcode', 'country', 'phone',
];
const BILLING_ADDRESS = [...SHIPPING_ADDRESS, 'email'];

function field(string|array $type, string $description, mixed ...$keywords): array
{
    return ['description' => $description, 'type' => $type] + $keywords;
}

/** An object, from each property's type or whole schema. */
function shape(string|array ...$properties): array
{
    $schema = fn ($property) => isset($property['type']) ? $property : ['type' => $property];
    return ['type' => 'object', 'properties' => array_map($schema, $properties)];
}

function ids(string $description, mixed ...$keywords): array
{
    return field('array', $description, ...$keywords, items: ['type' => 'integer']);
}

function context_args(): array
{
    return ['context' => field('string', 'With edit, texts are raw.', enum: ['view', 'edit'], default: 'view')];
}

function list_args(string $order, array $sortKeys): array
{
    return context_args() + [
        'page' => field('integer', 'The page to give.', default: 1, minimum: 1),
        'per_page' => field('integer', 'The size of a page.', default: 10, minimum: 1, maximum: 100),
        'search' => field('string', 'Only items with this text.'),
        'exclude' => ids('Not these items.', default: []),
        'include' => ids('Only these items.', default: []),
        'offset' => field('integer', 'How many items to skip.'),
        'order' => field('string', 'The direction to sort in.', enum: ['asc', 'desc'], default: $order),
        'orderby' => field('string', 'What to sort by.', enum: $sortKeys, default: $sortKeys[0]),
    ];
}

function post_list_args(): array
{
    return list_args('desc', ['date', 'id', 'include', 'title', 'slug', 'modified']) + [
        'after' => field('string', 'Only items created later.', format: 'date-time'),
        'before' => field('string', 'Only items created earlier.', format: 'date-time'),
    ];
}

function meta_data_args(): array
{
    $entry = shape(id: 'integer', key: 'string', value: ANY_TYPE);
    return ['meta_data' => field('array', 'Custom fields.', items: $entry)];
}

function image_shape(): array
{
    return shape(id: 'integer', src: 'string', name: 'string', alt: 'string');
}

/** What products and variations have in common. */
function goods_args(): array
{
    $date = ['null', 'string'];
    return [
        'description' => field('string', 'The full description.'),
        'sku' => field('string', 'The stock keeping unit, which is unique.'),
        'global_unique_id' => field('string', 'A bar code number.'),
        'regular_price' => field('string', 'The usual price.'),
        'sale_price' => field('string', 'The price during a sale.'),
        'date_on_sale_from' => field($date, "When the sale starts, in the site's time."),
        'date_on_sale_from_gmt' => field($date, 'When the sale starts, in GMT.'),
        'date_on_sale_to' => field($date, "When the sale ends, in the site's time."),
        'date_on_sale_to_gmt' => field($date, 'When the sale ends, in GMT.'),
        'virtual' => field('boolean', 'Whether there is nothing to ship.', default: false),
        'downloadable' => field('boolean', 'Whether buyers get files.', default: false),
        'download_limit' => field('integer', 'How often a file may be fetched.', default: -1),
        'download_expiry' => field('integer', 'For how many days a file may be fetched.', default: -1),
        'tax_status' => field('string', 'What is taxed.', enum: ['taxable', 'shipping', 'none'], default: 'taxable'),
        'tax_class' => field('string', 'The class of tax.'),
        'manage_stock' => field('boolean', 'Whether stock is counted.', default: false),
        'stock_quantity' => field('integer', 'How many are in stock.'),
        'stock_status' => field('string', 'Whether it is in stock.', enum: STOCK_STATUSES, default: 'instock'),
        'backorders' => field('string', 'Selling without stock.', enum: ['no', 'notify', 'yes'], default: 'no'),
        'low_stock_amount' => field(['integer', 'null'], 'When stock counts as low.'),
        'weight' => field('string', 'The weight.'),
        'dimensions' => field('object', 'The size.') + shape(length: 'string', width: 'string', height: 'string'),
        'menu_order' => field('integer', 'The place in a custom order.'),
    ] + meta_data_args();
}

function product_args(): array
{
    $term = shape(id: 'integer', name: 'string', slug: 'string');
    $statuses = [...PRODUCT_STATUSES, 'future', 'auto-draft', 'trash'];
    $places = ['visible', 'catalog', 'search', 'hidden'];
    return [
        'name' => field('string', 'The name.'),
        'slug' => field('string', 'The name in its address.'),
        'date_created' => field(['null', 'string'], "When it was created, in the site's time."),
        'date_created_gmt' => field(['null', 'string'], 'When it was created, in GMT.'),
        'type' => field('string', 'The kind of product.', enum: PRODUCT_TYPES, default: 'simple'),
        'status' => field('string', 'The status of its post.', enum: $statuses, default: 'publish'),
        'featured' => field('boolean', 'Whether it is featured.', default: false),
        'catalog_visibility' => field('string', 'Where it is listed.', enum: $places, default: 'visible'),
        'short_description' => field('string', 'The summary.'),
        'external_url' => field('string', 'Where an external product is sold.'),
        'button_text' => field('string', 'The button of an external product.'),
        'sold_individually' => field('boolean', 'Whether an order may hold only one.', default: false),
        'reviews_allowed' => field('boolean', 'Whether it can be reviewed.', default: true),
        'post_password' => field('string', 'The password that protects it.'),
        'upsell_ids' => ids('Products to offer instead.'),
        'cross_sell_ids' => ids('Products to offer as well.'),
        'parent_id' => field('integer', 'Its parent.'),
        'purchase_note' => field('string', 'A note for buyers.'),
        'categories' => field('array', 'Its categories.', items: $term),
        'brands' => field('array', 'Its brands.', items: $term),
        'tags' => field('array', 'Its tags.', items: $term),
        'images' => field('array', 'Its images.', items: image_shape()),
        'attributes' => field('array', 'Its attributes.', items: shape(
            id: 'integer',
            name: 'string',
            position: 'integer',
            visible: 'boolean',
            variation: 'boolean',
            options: ['type' => 'array', 'items' => ['type' => 'string']],
        )),
        'default_attributes' => choices('The variation that is chosen at first.'),
    ] + goods_args();
}

function choices(string $description): array
{
    return field('array', $description, items: shape(id: 'integer', name: 'string', option: 'string'));
}

function variation_args(): array
{
    return [
        'status' => field('string', 'The status of its post.', enum: PRODUCT_STATUSES, default: 'publish'),
        'image' => field('object', 'Its image.') + image_shape(),
        'attributes' => choices("Its values for the product's attributes."),
    ] + goods_args();
}

function order_args(): array
{
    $statuses = ['auto-draft', ...array_keys(ORDER_STATUSES)];
    $shipping = array_fill_keys(SHIPPING_ADDRESS, 'string');
    $email = ['type' => ['string', 'null'], 'format' => 'email'];
    $line = ['id' => 'integer', 'total' => 'string'];
    return [
        'parent_id' => field('integer', 'Its parent.'),
        'created_via' => field('string', 'Where it was made.'),
        'status' => field('string', 'Its status.', enum: $statuses, default: 'pending'),
        'currency' => field('string', 'Its currency.', enum: array_keys(Orders::CURRENCIES), default: 'USD'),
        'customer_id' => field('integer', 'The buyer, or 0 for a guest.', default: 0),
        'customer_note' => field('string', "The buyer's note."),
        'billing' => field('object', 'Where the bill goes.') + shape(...$shipping, email: $email),
        'shipping' => field('object', 'Where the goods go.') + shape(...$shipping),
        'payment_method' => field('string', 'The id of the way to pay.'),
        'payment_method_title' => field('string', 'The name of the way to pay.'),
        'transaction_id' => field('string', 'The id of the payment.'),
        'line_items' => field('array', 'The goods.', items: shape(
            ...$line,
            name: ANY_TYPE,
            parent_name: 'string',
            product_id: ANY_TYPE,
            variation_id: 'integer',
            quantity: 'integer',
            subtotal: 'string',
            sku: 'string',
            image: shape(id: 'integer', src: 'string'),
        )),
        'shipping_lines' => field('array', 'The shipping.', items: shape(
            ...$line,
            method_id: ANY_TYPE,
            method_title: ANY_TYPE,
        )),
        'fee_lines' => field('array', 'The fees.', items: shape(...$line, name: ANY_TYPE)),
        'set_paid' => field('boolean', 'Marks it as paid, which takes its goods from stock.', default: false),
    ] + meta_data_args();
}
