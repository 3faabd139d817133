<?php

// Lists core, plugins and themes with the updates that WordPress knows of. `refresh` has it ask first.

declare(strict_types=1);

return static function (array $input): array {
    global $wp_version, $wpdb;
    require_once ABSPATH . 'wp-admin/includes/plugin.php';
    $failure = $input['refresh'] ? (require __DIR__ . '/look-for-updates.php')(['core', 'plugin', 'theme']) : null;

    $describe = static function (string $kind, string $key, string $version): array {
        $known = get_site_transient("update_{$kind}s");
        $update = ((array) ($known->response[$key] ?? []))['new_version'] ?? null;
        $newer = $update !== null && version_compare((string) $update, $version, '>');
        $checked = $update !== null || isset($known->no_update[$key]);
        return [
            'version' => $version,
            'updateVersion' => $newer ? (string) $update : null,
            'updateState' => $newer ? 'available' : ($checked ? 'none' : 'unknown'),
            'autoUpdate' => in_array($key, (array) get_site_option("auto_update_{$kind}s", []), true),
        ];
    };

    $plugins = [];
    foreach (get_plugins() as $file => $plugin) {
        $plugins[] = [
            'slug' => str_contains($file, '/') ? dirname($file) : basename($file, '.php'),
            'title' => $plugin['Name'],
            'status' => is_plugin_active($file) ? 'active' : 'inactive',
            'path' => substr(WP_PLUGIN_DIR, strlen(ABSPATH)) . '/' . strtok($file, '/'),
        ] + $describe('plugin', $file, $plugin['Version']);
    }
    foreach (['must-use' => get_mu_plugins(), 'dropin' => get_dropins()] as $status => $found) {
        foreach ($found as $file => $plugin) {
            $plugins[] = ['slug' => basename($file, '.php'), 'title' => $plugin['Name'], 'status' => $status]
                + $describe('plugin', '', $plugin['Version']);
        }
    }

    $themes = [];
    foreach (wp_get_themes() as $slug => $theme) {
        $slug = (string) $slug;
        $themes[] = [
            'slug' => $slug,
            'title' => $theme->get('Name'),
            'status' => $slug === get_stylesheet() ? 'active' : ($slug === get_template() ? 'parent' : 'inactive'),
            'path' => substr($theme->get_stylesheet_directory(), strlen(ABSPATH)),
        ] + $describe('theme', $slug, (string) $theme->get('Version'));
    }

    $offer = get_site_transient('update_core')->updates[0]->current ?? $wp_version;
    return [
        'core' => [
            'version' => $wp_version,
            'updateVersion' => version_compare($offer, $wp_version, '>') ? $offer : null,
        ],
        'plugins' => $plugins,
        'themes' => $themes,
        'tablePrefix' => $wpdb->prefix,
        'updateError' => $failure,
    ];
};
