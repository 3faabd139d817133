<?php

// Installs WordPress, and returns the gateway's credential with the first inventory.

declare(strict_types=1);

return static function (array $input): array {
    global $wp_rewrite;
    require_once ABSPATH . 'wp-admin/includes/upgrade.php';
    add_filter('pre_wp_mail', '__return_true');
    // WordPress would try its permalinks on a site that does not answer yet.
    add_filter('pre_http_request', static fn (): WP_Error => new WP_Error('installing'));

    // These are the forms in which the installer's own page would pass them.
    $title = $input['title'];
    $password = wp_slash($input['password']);
    wp_install($title, $input['user'], $input['email'], $input['public'], '', $password);
    $wp_rewrite->set_permalink_structure('/%postname%/');
    // The first request writes the rules.
    delete_option('rewrite_rules');
    update_option('blog_public', $input['public'] ? '1' : '0');

    return [
        'credential' => (require __DIR__ . '/gateway-password.php')(['login' => '', 'password' => '']),
        'inventory' => (require __DIR__ . '/inventory.php')(['refresh' => false]),
    ];
};
