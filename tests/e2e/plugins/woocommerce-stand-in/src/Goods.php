<?php

namespace Platen\Shop;

/** The prices, stock and size of a product or variation. */
final class Goods
{
    private const PLAIN = [
        'sku' => '',
        'global_unique_id' => '',
        'regular_price' => '',
        'sale_price' => '',
        'virtual' => false,
        'downloadable' => false,
        'download_limit' => -1,
        'download_expiry' => -1,
        'tax_status' => 'taxable',
        'tax_class' => '',
        'manage_stock' => false,
        'stock_quantity' => null,
        'stock_status' => 'instock',
        'backorders' => 'no',
        'low_stock_amount' => null,
        'weight' => '',
        'dimensions' => ['length' => '', 'width' => '', 'height' => ''],
    ];

    public static function fields(int $id): array
    {
        return stored_fields($id) + self::PLAIN + ['date_on_sale_from' => '', 'date_on_sale_to' => ''];
    }

    /** The fields after a write. What does not fit is dropped without a word, but for a SKU that is taken. */
    public static function changed(int $id, array $parameters): array
    {
        self::checkSku($id, $parameters['sku'] ?? '');
        $old = self::fields($id);
        $new = given($parameters, array_keys(self::PLAIN)) + $old;
        if (array_key_exists('low_stock_amount', $parameters)) {
            $new['low_stock_amount'] = $parameters['low_stock_amount'];
        }
        $new['dimensions'] = array_map(decimal(...), array_replace($old['dimensions'], $new['dimensions']));
        foreach (['regular_price', 'sale_price', 'weight'] as $key) {
            $new[$key] = decimal($new[$key]);
        }
        foreach (['date_on_sale_from', 'date_on_sale_to'] as $key) {
            $new[$key] = given_date($parameters, $key) ?? $old[$key];
        }
        if ((float) $new['sale_price'] >= (float) $new['regular_price']) {
            $new['sale_price'] = '';
        }
        if ($new['virtual']) {
            $new = given(self::PLAIN, ['weight', 'dimensions']) + $new;
        }
        return self::withStockSettled($new);
    }

    public static function addStock(int $id, int $amount): void
    {
        $fields = self::fields($id);
        if ($fields['manage_stock']) {
            $fields['stock_quantity'] += $amount;
            store_fields($id, self::withStockSettled($fields));
        }
    }

    /** The product or variation with this SKU, or 0. The trash does not count. */
    public static function withSku(string $sku): int
    {
        $query = ['post_type' => ['product', 'product_variation'], 'post_status' => 'any', 'numberposts' => -1];
        $ids = array_column(get_posts($query), 'ID');
        return (int) current(array_filter($ids, fn (int $id) => self::fields($id)['sku'] === $sku));
    }

    public static function present(int $id): array
    {
        $fields = self::fields($id);
        ['date_on_sale_from' => $from, 'date_on_sale_to' => $to] = $fields;
        $now = current_time('mysql', true);
        $onSale = $fields['sale_price'] !== '' && $from <= $now && ($to === '' || $to >= $now);
        $price = $fields[$onSale ? 'sale_price' : 'regular_price'];
        return [
            'price' => $price,
            'on_sale' => $onSale,
            'purchasable' => $price !== '',
            'backorders_allowed' => $fields['backorders'] !== 'no',
            'backordered' => $fields['stock_status'] === 'onbackorder',
            'downloads' => [],
            'shipping_class' => '',
            'shipping_class_id' => 0,
            'meta_data' => meta_data($id),
            ...array_intersect_key($fields, self::PLAIN),
            ...dates('date_on_sale_from', $from),
            ...dates('date_on_sale_to', $to),
        ];
    }

    private static function checkSku(int $id, string $sku): void
    {
        $holder = $sku === '' ? 0 : self::withSku($sku);
        if ($holder !== 0 && $holder !== $id) {
            $data = ['resource_id' => $holder, 'unique_sku' => "$sku-1"];
            throw new Failure('product_invalid_sku', 'Invalid or duplicated SKU.', 400, $data);
        }
    }

    /** Counted stock decides the status, and stock that is not counted has no quantity. */
    private static function withStockSettled(array $fields): array
    {
        if (!$fields['manage_stock']) {
            return ['stock_quantity' => null, 'backorders' => 'no', 'low_stock_amount' => null] + $fields;
        }
        $whenEmpty = $fields['backorders'] === 'no' ? 'outofstock' : 'onbackorder';
        return ['stock_status' => $fields['stock_quantity'] > 0 ? 'instock' : $whenEmpty] + $fields;
    }
}
