<?php

namespace Platen\Shop;

use WP_Post;
use WP_REST_Response;

final class Products extends Posts
{
    private const PLAIN = [
        'type' => 'simple',
        'featured' => false,
        'catalog_visibility' => 'visible',
        'external_url' => '',
        'button_text' => '',
        'sold_individually' => false,
        'reviews_allowed' => true,
        'upsell_ids' => [],
        'cross_sell_ids' => [],
        'purchase_note' => '',
        'attributes' => [],
        'default_attributes' => [],
        'images' => [],
    ];
    private const COLUMNS = [
        'name' => 'post_title',
        'slug' => 'post_name',
        'status' => 'post_status',
        'description' => 'post_content',
        'short_description' => 'post_excerpt',
        'post_password' => 'post_password',
        'parent_id' => 'post_parent',
        'menu_order' => 'menu_order',
    ];
    private const TAXONOMIES = ['categories' => 'product_cat', 'tags' => 'product_tag', 'brands' => 'product_brand'];

    protected string $path = 'products';
    protected string $type = 'product';

    public static function fields(int $id): array
    {
        return array_intersect_key(stored_fields($id), self::PLAIN) + self::PLAIN;
    }

    protected function listArgs(): array
    {
        $statuses = ['any', 'future', 'trash', ...PRODUCT_STATUSES];
        return post_list_args() + [
            'slug' => field('string', 'Only the product with this slug.'),
            'status' => field('string', 'Only products with this status.', enum: $statuses, default: 'any'),
            'type' => field('string', 'Only products of this kind.', enum: PRODUCT_TYPES),
            'sku' => field('string', 'Only the product with this SKU.'),
            'featured' => field('boolean', 'Only products that are featured, or that are not.'),
            'on_sale' => field('boolean', 'Only products that are on sale, or that are not.'),
            'stock_status' => field('string', 'Only products with this stock status.', enum: STOCK_STATUSES),
            'category' => field('string', 'Only products in the categories with these ids.'),
            'tag' => field('string', 'Only products that have the tags with these ids.'),
            'brand' => field('string', 'Only products of the brands with these ids.'),
        ];
    }

    protected function writeArgs(): array
    {
        return product_args();
    }

    protected function search(array $query): array
    {
        $terms = [];
        foreach (array_combine(['category', 'tag', 'brand'], self::TAXONOMIES) as $key => $taxonomy) {
            if (!empty($query[$key])) {
                $terms[] = ['taxonomy' => $taxonomy, 'terms' => wp_parse_id_list($query[$key])];
            }
        }
        $slugs = wp_parse_list($query['slug'] ?? '');
        $more = ['post_status' => $query['status'], 'tax_query' => $terms, 'post_name__in' => $slugs];
        $wanted = given($query, ['type', 'sku', 'featured', 'on_sale', 'stock_status']);
        $fits = fn (WP_Post $post) => !array_diff_assoc($wanted, self::fields($post->ID) + Goods::present($post->ID));
        return array_filter($this->posts($query, $more), $fits);
    }

    protected function present(object $item, array $parameters, bool $raw): WP_REST_Response
    {
        $data = ['id' => $item->ID] + array_map(fn (string $column) => $item->$column, self::COLUMNS);
        $data += post_dates($item) + self::fields($item->ID) + Goods::present($item->ID);
        $data['images'] = array_values(array_filter(array_map(image(...), $data['images'])));
        foreach (self::TAXONOMIES as $key => $taxonomy) {
            $brief = fn ($term) => ['id' => $term->term_id, 'name' => $term->name, 'slug' => $term->slug];
            $data[$key] = array_map($brief, wp_get_object_terms($item->ID, $taxonomy));
        }
        $data['variations'] = Variations::of($item->ID, ['publish', 'private']);
        if ($data['type'] === 'variable') {
            $data = Variations::summary($data['variations']) + $data;
        }
        $data += [
            'permalink' => get_permalink($item),
            'price_html' => $data['price'] === '' ? '' : '<span>&#36;' . money((float) $data['price']) . '</span>',
            'total_sales' => 0,
            'shipping_required' => !$data['virtual'],
            'shipping_taxable' => !$data['virtual'] && $data['tax_status'] !== 'none',
            'average_rating' => $raw ? '0' : '0.00',
            'rating_count' => 0,
            'grouped_products' => [],
            'related_ids' => [],
            'has_options' => $data['type'] === 'variable',
        ];
        if ($raw) {
            $data['permalink_template'] = home_url('/product/%pagename%/');
            $data['generated_slug'] = $item->post_name ?: sanitize_title($item->post_title);
        } else {
            $data = array_map('wpautop', given($data, ['description', 'short_description', 'purchase_note'])) + $data;
        }
        return $this->item(['id' => $item->ID] + $data, $this->path);
    }

    protected function save(?object $item, array $parameters): object
    {
        $fields = $this->changedFields($item->ID ?? 0, $parameters);
        $columns = [];
        foreach (given($parameters, array_keys(self::COLUMNS)) as $key => $value) {
            // Markup is filtered even for an administrator.
            $columns[self::COLUMNS[$key]] = wp_kses_post($value);
        }
        if ($created = given_date($parameters, 'date_created')) {
            $columns += ['post_date_gmt' => $created, 'post_date' => get_date_from_gmt($created)];
        }
        $defaults = $item ? [] : ['post_title' => 'Product', 'post_status' => 'publish'];
        $id = $this->savePost($item, $columns + $defaults, $parameters);
        store_fields($id, $fields);
        store_meta_data($id, $parameters['meta_data'] ?? []);
        $this->saveTerms($id, $parameters);
        if ($fields['type'] !== 'variable') {
            Variations::removeAll($id, force: true);
        }
        return get_post($id);
    }

    /** Variations go to the trash with their product, but a change of its status does not bring them back. */
    protected function remove(object $item, bool $force): void
    {
        Variations::removeAll($item->ID, $force);
        parent::remove($item, $force);
    }

    private function changedFields(int $id, array $parameters): array
    {
        $fields = given($parameters, array_keys(self::PLAIN));
        if (isset($fields['images'])) {
            $fields['images'] = array_map(image_id(...), $fields['images']);
        }
        if (isset($fields['attributes'])) {
            $fields['attributes'] = array_map(fn (array $attribute) => [
                'id' => 0,
                'name' => $attribute['name'],
                'slug' => $attribute['name'],
                'position' => $attribute['position'] ?? 0,
                'visible' => $attribute['visible'] ?? false,
                'variation' => $attribute['variation'] ?? false,
                'options' => $attribute['options'] ?? [],
            ], $fields['attributes']);
        }
        if (isset($fields['default_attributes'])) {
            $fields['default_attributes'] = array_map(fn ($one) => ['id' => 0] + $one, $fields['default_attributes']);
        }
        $fields += self::fields($id);
        if (in_array($fields['type'], ['variable', 'grouped'])) {
            unset($parameters['regular_price'], $parameters['sale_price']);
        }
        return $fields + Goods::changed($id, $parameters);
    }

    /** Unknown ids are dropped. A tag may be given by name, which creates it. */
    private function saveTerms(int $id, array $parameters): void
    {
        foreach (given($parameters, array_keys(self::TAXONOMIES)) as $key => $terms) {
            if ($key === 'brands' && $terms === []) {
                continue;
            }
            $idOrName = fn (array $term) => (int) ($term['id'] ?? 0) ?: ($key === 'tags' ? $term['name'] ?? 0 : 0);
            wp_set_object_terms($id, array_filter(array_map($idOrName, $terms)), self::TAXONOMIES[$key]);
        }
        if (!wp_get_object_terms($id, 'product_cat')) {
            wp_set_object_terms($id, (int) get_option('default_product_cat'), 'product_cat');
        }
    }
}
