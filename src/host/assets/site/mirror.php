<?php

// Has WordPress ask a mirror in place of api.wordpress.org.

declare(strict_types=1);

return static function (string $mirror): void {
    add_filter('pre_http_request', static function (mixed $reply, array $request, string $url) use ($mirror): mixed {
        $is_theirs = $reply === false && preg_match('#^https?://api\.wordpress\.org(/.*)#s', $url, $found);
        return $is_theirs ? wp_remote_request($mirror . $found[1], $request) : $reply;
    }, PHP_INT_MAX, 3);
    // It may be at a private address, from which WordPress would download nothing.
    add_filter('http_request_args', static function (array $request, string $url) use ($mirror): array {
        return str_starts_with($url, "$mirror/") ? ['reject_unsafe_urls' => false] + $request : $request;
    }, PHP_INT_MAX, 2);
};
