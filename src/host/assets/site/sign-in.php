<?php

// One-time links that sign in the site's administrator.

declare(strict_types=1);

namespace Platen;

const SIGN_IN_OPTION = 'platen_sign_in_';

/** The administrator that the site was made with, or else its first one. */
function administrator(): \WP_User
{
    $site = json_decode(file_get_contents(__DIR__ . '/site.json'), true);
    $user = get_user_by('login', $site['adminUser']);
    if ($user && $user->has_cap('manage_options')) {
        return $user;
    }
    return get_users(['role' => 'administrator', 'orderby' => 'ID', 'number' => 1])[0]
        ?? throw new \DomainException('The site has no administrator.', 409);
}

/** Stores the token's hash, and drops the links that were never used. */
function allow_sign_in(string $token, int $seconds): void
{
    global $wpdb;
    $wpdb->query($wpdb->prepare(
        "DELETE FROM $wpdb->options WHERE option_name LIKE %s AND option_value + 0 < %d",
        $wpdb->esc_like(SIGN_IN_OPTION) . '%',
        time(),
    ));
    $wpdb->insert($wpdb->options, [
        'option_name' => SIGN_IN_OPTION . hash('sha256', $token),
        'option_value' => time() + $seconds,
        'autoload' => 'no',
    ]);
}

add_action('init', static function (): void {
    global $wpdb;
    $token = $_GET['platen_login'] ?? null;
    if (!is_string($token)) {
        return;
    }
    nocache_headers();
    // Of two requests with one token, only one deletes the row.
    $used = $wpdb->query($wpdb->prepare(
        "DELETE FROM $wpdb->options WHERE option_name = %s AND option_value + 0 >= %d",
        SIGN_IN_OPTION . hash('sha256', $token),
        time(),
    ));
    if ($used !== 1) {
        wp_die('This sign-in link has been used, or has expired. Ask for a new one.', '', 403);
    }
    wp_set_auth_cookie(administrator()->ID);
    wp_safe_redirect(admin_url());
    exit;
}, 0);
