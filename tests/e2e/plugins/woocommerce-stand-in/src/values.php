<?php

// How values are stored, and how they are written in replies.

namespace Platen\Shop;

use WP_Post;

// Whatever a post has no column for is kept in this one piece of its meta.
const FIELDS_KEY = '_stand_in_fields';

function stored_fields(int $id): array
{
    return get_post_meta($id, FIELDS_KEY, true) ?: [];
}

function store_fields(int $id, array $fields): void
{
    update_post_meta($id, FIELDS_KEY, wp_slash($fields));
}

/** The given parameters among the keys. A null counts as not given, so it clears nothing. */
function given(array $parameters, array $keys): array
{
    return array_filter(array_intersect_key($parameters, array_flip($keys)), fn ($value) => $value !== null);
}

/** Refuses nothing: it drops all but digits, minus signs and the last point, so "1,50" is 150. */
function decimal(string $text): string
{
    return preg_replace('/[^\d.-]|\.(?=.*\.)/s', '', $text);
}

function money(float $amount): string
{
    return number_format($amount, 2, '.', '');
}

/** A date in the site's time and in GMT, under its two names. */
function dates(string $name, ?string $gmt): array
{
    return [
        $name => $gmt ? get_date_from_gmt($gmt, 'Y-m-d\TH:i:s') : null,
        "{$name}_gmt" => $gmt ? mysql_to_rfc3339($gmt) : null,
    ];
}

/** The GMT date that is given under either name, "" to clear it, or null if none is given. */
function given_date(array $parameters, string $name): ?string
{
    $text = $parameters["{$name}_gmt"] ?? $parameters[$name] ?? null;
    if ($text && strlen($text) === strlen('2000-01-01')) {
        $text .= 'T00:00:00';
    }
    return $text ? rest_get_date_with_gmt($text, isset($parameters["{$name}_gmt"]))[1] ?? '' : $text;
}

function post_dates(WP_Post $post): array
{
    return dates('date_created', $post->post_date_gmt) + dates('date_modified', $post->post_modified_gmt);
}

function meta_data(int $id): array
{
    global $wpdb;
    $query = "SELECT meta_id, meta_key, meta_value FROM $wpdb->postmeta WHERE post_id = %d ORDER BY meta_id";
    $entries = [];
    foreach ($wpdb->get_results($wpdb->prepare($query, $id), ARRAY_N) as [$metaId, $key, $value]) {
        if ($key !== FIELDS_KEY && $key !== '_wp_old_slug') {
            $entries[] = ['id' => (int) $metaId, 'key' => $key, 'value' => maybe_unserialize($value)];
        }
    }
    return $entries;
}

/** Keys that are left out stay. A null value removes one. */
function store_meta_data(int $id, array $entries): void
{
    foreach ($entries as $entry) {
        if (isset($entry['value'])) {
            update_post_meta($id, $entry['key'], wp_slash($entry['value']));
        } else {
            delete_post_meta($id, $entry['key']);
        }
    }
}

/**
 * The attachment that an image names, which takes its alternative text unless that is empty. Fetching one by its
 * address fails, as on any site that is offline.
 */
function image_id(array $image): int
{
    $id = (int) ($image['id'] ?? 0);
    if ($id === 0 && !empty($image['src'])) {
        throw new Failure('woocommerce_product_image_upload_error', "Cannot fetch the image {$image['src']}.", 400);
    }
    if ($id !== 0 && !wp_attachment_is_image($id)) {
        throw new Failure('woocommerce_product_invalid_image_id', "#$id is an invalid image ID.", 400);
    }
    if (!empty($image['alt'])) {
        update_post_meta($id, '_wp_attachment_image_alt', wp_slash($image['alt']));
    }
    return $id;
}

function image(int $id): ?array
{
    $post = $id ? get_post($id) : null;
    return $post ? ['id' => $id] + post_dates($post) + [
        'src' => wp_get_attachment_url($id),
        'name' => $post->post_title,
        'alt' => get_post_meta($id, '_wp_attachment_image_alt', true),
    ] : null;
}
