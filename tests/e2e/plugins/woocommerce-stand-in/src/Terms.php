<?php

namespace Platen\Shop;

use WP_REST_Response;

/** Product categories, tags or brands. Tags have no parent, display, image or order. */
final class Terms extends Collection
{
    public function __construct(private string $taxonomy, protected string $path)
    {
    }

    protected function listArgs(): array
    {
        return list_args('asc', ['name', 'id', 'include', 'slug', 'term_group', 'description', 'count']) + [
            'hide_empty' => field('boolean', 'Only terms that have products.', default: false),
            'parent' => field('integer', 'Only the children of this term.'),
            'product' => field('integer', 'Only the terms of this product.'),
            'slug' => field('string', 'Only the term with this slug.'),
        ];
    }

    protected function writeArgs(): array
    {
        $args = [
            'name' => field('string', 'The name.', required: true),
            'slug' => field('string', 'The name in its address.'),
            'description' => field('string', 'The description.'),
        ];
        $displays = ['default', 'products', 'subcategories', 'both'];
        return $this->taxonomy === 'product_tag' ? $args : $args + [
            'parent' => field('integer', 'The id of its parent.'),
            'display' => field('string', 'What its page shows.', enum: $displays, default: 'default'),
            'image' => field('object', 'Its image.') + image_shape(),
            'menu_order' => field('integer', 'The place in a custom order.'),
        ];
    }

    protected function authorize(string $action, ?object $item = null): void
    {
        Failure::unlessAllowed($action, match ($action) {
            'view' => 'manage_product_terms',
            'delete' => 'delete_product_terms',
            default => 'edit_product_terms',
        });
    }

    protected function find(array $parameters, string $action): object
    {
        return get_term_by('id', $parameters['id'], $this->taxonomy)
            ?: throw new Failure('woocommerce_rest_term_invalid', 'Resource does not exist.', 404);
    }

    protected function search(array $query): array
    {
        $keys = ['search', 'include', 'exclude', 'order', 'orderby', 'hide_empty', 'parent', 'slug'];
        $more = ['taxonomy' => $this->taxonomy, 'object_ids' => $query['product'] ?? null];
        return get_terms($more + given($query, $keys));
    }

    protected function present(object $item, array $parameters, bool $raw): WP_REST_Response
    {
        $id = $item->term_id;
        $data = ['id' => $id] + given((array) $item, ['name', 'slug', 'description', 'count']);
        return $this->item($this->taxonomy === 'product_tag' ? $data : $data + [
            'parent' => $item->parent,
            'display' => get_term_meta($id, 'display', true) ?: 'default',
            'image' => image((int) get_term_meta($id, 'image', true)),
            'menu_order' => (int) get_term_meta($id, 'menu_order', true),
        ], $this->path);
    }

    protected function save(?object $item, array $parameters): object
    {
        $parameters = given($parameters, array_keys($this->writeArgs()));
        $columns = given($parameters, ['name', 'slug', 'description', 'parent']);
        $result = $item
            ? wp_update_term($item->term_id, $this->taxonomy, $columns)
            : wp_insert_term($columns['name'] ?? '', $this->taxonomy, $columns);
        if (is_wp_error($result)) {
            $data = array_filter(['resource_id' => $result->get_error_data('term_exists')]);
            // A refused update has no status, which makes it a 500.
            throw new Failure($result->get_error_code(), $result->get_error_message(), $item ? null : 400, $data);
        }
        foreach (given($parameters, ['display', 'image', 'menu_order']) as $key => $value) {
            update_term_meta($result['term_id'], $key, $key === 'image' ? image_id($value) : $value);
        }
        return get_term($result['term_id']);
    }

    protected function remove(object $item, bool $force): void
    {
        if (!$force) {
            throw new Failure('woocommerce_rest_trash_not_supported', 'Resource does not support trashing.', 501);
        }
        if ($item->term_id === (int) get_option('default_product_cat')) {
            throw new Failure('woocommerce_rest_cannot_delete', 'The default category cannot be deleted.', 500);
        }
        wp_delete_term($item->term_id, $this->taxonomy);
    }
}
