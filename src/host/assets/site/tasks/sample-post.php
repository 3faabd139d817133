<?php

// Returns the path of the newest post, or else page, or null.

declare(strict_types=1);

return static function (): ?string {
    $post = get_posts(['numberposts' => 1])[0] ?? get_posts(['numberposts' => 1, 'post_type' => 'page'])[0] ?? null;
    return $post ? wp_make_link_relative(get_permalink($post)) : null;
};
