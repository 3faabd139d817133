<?php

// Returns what an imported site says of itself, and takes out what names the folders of its earlier host.

declare(strict_types=1);

return static function (): array {
    global $wpdb;
    // get_option() would give the address that Platen sets.
    $stored = static fn (string $name): ?string => $wpdb->get_var(
        $wpdb->prepare("SELECT option_value FROM $wpdb->options WHERE option_name = %s", $name),
    );
    if (preg_match('#^(/|[A-Z]:).*[/\\\\](wp-content[/\\\\].*)#', get_option('upload_path', ''), $found)) {
        update_option('upload_path', strtr($found[2], '\\', '/'));
    }
    delete_option('rewrite_rules');
    return [
        'addresses' => [$stored('siteurl'), $stored('home')],
        'title' => wp_specialchars_decode(get_option('blogname', ''), ENT_QUOTES),
        'email' => get_option('admin_email', ''),
        'locale' => get_option('WPLANG') ?: 'en_US',
    ];
};
