<?php

namespace Platen\Shop;

use WP_REST_Response;

final class Variations extends Posts
{
    protected string $path = 'products/(?P<product_id>[\d]+)/variations';
    protected string $type = 'product_variation';

    /** The ids of a product's variations. */
    public static function of(int $product, array $statuses): array
    {
        return get_posts([
            'post_type' => 'product_variation',
            'post_parent' => $product,
            'post_status' => $statuses,
            'numberposts' => -1,
            'orderby' => ['menu_order' => 'ASC', 'ID' => 'ASC'],
            'fields' => 'ids',
        ]);
    }

    /** The fields that a variable product takes from its variations. */
    public static function summary(array $ids): array
    {
        $variations = array_map(Goods::present(...), $ids);
        $prices = array_filter(array_column($variations, 'price'), 'strlen');
        $inStock = in_array('instock', array_column($variations, 'stock_status'));
        return [
            'price' => $prices ? min($prices) : '',
            'regular_price' => '',
            'sale_price' => '',
            'purchasable' => (bool) $prices,
            'on_sale' => in_array(true, array_column($variations, 'on_sale')),
            'stock_status' => $inStock ? 'instock' : 'outofstock',
        ];
    }

    public static function removeAll(int $product, bool $force): void
    {
        foreach (self::of($product, [...PRODUCT_STATUSES, 'trash']) as $id) {
            $force ? wp_delete_post($id, true) : wp_trash_post($id);
        }
    }

    protected function listArgs(): array
    {
        $statuses = ['any', 'future', 'trash', ...PRODUCT_STATUSES];
        $status = field('string', 'Only variations with this status.', enum: $statuses, default: 'any');
        return post_list_args() + ['status' => $status];
    }

    protected function writeArgs(): array
    {
        return variation_args();
    }

    protected function find(array $parameters, string $action): object
    {
        $post = parent::find($parameters, 'view');
        return $post->post_parent === (int) $parameters['product_id'] ? $post : throw $this->unknownId(404);
    }

    protected function search(array $query): array
    {
        return $this->posts($query, ['post_parent' => $query['product_id'], 'post_status' => $query['status']]);
    }

    protected function present(object $item, array $parameters, bool $raw): WP_REST_Response
    {
        $fields = stored_fields($item->ID);
        return $this->item([
            'id' => $item->ID,
            'type' => 'variation',
            'name' => implode(', ', array_column($fields['attributes'], 'option')),
            'parent_id' => $item->post_parent,
            'status' => $item->post_status,
            'permalink' => get_permalink($item->post_parent),
            // No context gives it raw.
            'description' => wpautop($item->post_content),
            'image' => image($fields['image']),
            'attributes' => $fields['attributes'],
            'menu_order' => $item->menu_order,
            ...post_dates($item),
            ...Goods::present($item->ID),
        ], "products/$item->post_parent/variations");
    }

    protected function save(?object $item, array $parameters): object
    {
        $product = (int) $parameters['product_id'];
        if (get_post_type($product) !== 'product') {
            throw new Failure('internal_server_error', 'The product does not exist.', 500);
        }
        $fields = Goods::changed($item->ID ?? 0, $parameters + ($item ? [] : ['tax_class' => 'parent']));
        if (isset($parameters['attributes'])) {
            $fields['attributes'] = $this->knownAttributes($product, $parameters['attributes']);
        }
        if (isset($parameters['image'])) {
            $fields['image'] = image_id($parameters['image']);
        }
        $id = $this->savePost($item, [
            'post_parent' => $product,
            'post_title' => get_post($product)->post_title,
            'post_status' => $parameters['status'] ?? $item->post_status ?? 'publish',
            'post_content' => wp_slash(wp_kses_post($parameters['description'] ?? $item->post_content ?? '')),
            'menu_order' => $parameters['menu_order'] ?? $item->menu_order ?? 0,
        ], $parameters);
        store_fields($id, $fields + ['attributes' => [], 'image' => 0]);
        store_meta_data($id, $parameters['meta_data'] ?? []);
        return get_post($id);
    }

    /** An attribute that the product does not vary by is dropped, but any option is taken. */
    private function knownAttributes(int $product, array $choices): array
    {
        $varying = array_filter(Products::fields($product)['attributes'], fn (array $one) => $one['variation']);
        $known = array_filter($choices, fn (array $one) => in_array($one['name'], array_column($varying, 'name')));
        return array_map(fn (array $choice) => [
            'id' => 0,
            'name' => $choice['name'],
            'slug' => sanitize_title($choice['name']),
            'option' => $choice['option'],
        ], array_values($known));
    }
}
