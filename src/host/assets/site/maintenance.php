<?php

// Shows the maintenance page to everyone but the site's editors, who can still sign in and work.

declare(strict_types=1);

namespace Platen;

$turn_away = static function (): void {
    require __DIR__ . '/unavailable.php';
};
$admit_editors = static fn (mixed $passed = null): mixed => current_user_can('edit_posts') ? $passed : $turn_away();

$script = $_SERVER['SCRIPT_NAME'];
if ($script === '/wp-login.php' || $script === '/wp-admin/index.php') {
    return;
}
$is_rest = $script === '/index.php' && str_starts_with($_SERVER['REQUEST_URI'], '/wp-json/');
if ($is_rest && isset($_SERVER['HTTP_AUTHORIZATION'])) {
    // WordPress reads an Application Password only once it knows that the request is for the REST API.
    add_filter('rest_authentication_errors', $admit_editors, PHP_INT_MAX);
    add_action('template_redirect', $admit_editors, 0);
} elseif (str_contains($_SERVER['HTTP_COOKIE'] ?? '', 'wordpress_logged_in_')) {
    add_action('init', $admit_editors, 0);
} else {
    $turn_away();
}
