<?php

namespace Platen\Shop;

use WP_Post;

/** A collection whose items are posts of one type. */
abstract class Posts extends Collection
{
    protected string $type;

    protected function authorize(string $action, ?object $item = null): void
    {
        $capabilities = get_post_type_object($this->type)->cap;
        if ($item && $action !== 'view') {
            Failure::unlessAllowed($action, "{$action}_post", $item->ID);
            return;
        }
        Failure::unlessAllowed($action, match ($action) {
            'view' => $capabilities->read_private_posts,
            'create' => $capabilities->publish_posts,
            'batch' => $capabilities->edit_others_posts,
        });
    }

    protected function find(array $parameters, string $action): object
    {
        $post = $parameters['id'] ? get_post($parameters['id']) : null;
        return $post?->post_type === $this->type ? $post : throw $this->unknownId($action === 'edit' ? 400 : 404);
    }

    protected function unknownId(int $status): Failure
    {
        return new Failure("woocommerce_rest_{$this->type}_invalid_id", 'Invalid ID.', $status);
    }

    /** The posts that match the arguments which every list has, and those of WP_Query in `$more`. */
    protected function posts(array $query, array $more): array
    {
        $sortKey = ['id' => 'ID', 'include' => 'post__in', 'slug' => 'name', 'date' => 'date ID'];
        return get_posts($more + [
            'post_type' => $this->type,
            'numberposts' => -1,
            's' => $query['search'] ?? '',
            'post__in' => $query['include'],
            'post__not_in' => $query['exclude'],
            'order' => $query['order'],
            'orderby' => $sortKey[$query['orderby']] ?? $query['orderby'],
            'date_query' => array_filter([given($query, ['after', 'before'])]),
        ]);
    }

    /** The columns are passed on without slashes added, so their backslashes are lost. */
    protected function savePost(?WP_Post $post, array $columns, array $parameters): int
    {
        if ($post) {
            return wp_update_post(['ID' => $post->ID] + $columns);
        }
        if (!empty($parameters['id'])) {
            throw new Failure("woocommerce_rest_{$this->type}_exists", "Cannot create existing $this->type.", 400);
        }
        return wp_insert_post($columns + ['post_type' => $this->type, 'post_date_gmt' => current_time('mysql', true)]);
    }

    protected function remove(object $item, bool $force): void
    {
        if (!$force && $item->post_status === 'trash') {
            throw new Failure('woocommerce_rest_already_trashed', "The $this->type has already been deleted.", 410);
        }
        $force ? wp_delete_post($item->ID, true) : wp_trash_post($item->ID);
    }
}
