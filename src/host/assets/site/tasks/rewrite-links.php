<?php

// Replaces the address `from` with `to`, in the database and in generated style sheets. Returns {changed, refused}.

declare(strict_types=1);

return static function (array $input): array {
    global $wpdb;
    require_once __DIR__ . '/../links.php';
    require_once __DIR__ . '/../column.php';
    ini_set('memory_limit', '-1');
    $links = new Platen\Links($input['from'], $input['to']);

    // Elementor, Beaver Builder and Divi make their style sheets again when those are missing.
    $wpdb->query("DELETE FROM $wpdb->postmeta WHERE meta_key IN ('_elementor_css', '_elementor_element_cache')");
    foreach (['_elementor_global_css', 'elementor-custom-breakpoints-files'] as $option) {
        delete_option($option);
    }
    $generated = '#/(uploads/elementor/css|uploads/bb-plugin/cache|et-cache)/.*\.(css|js)$#';

    // Other builders do not, and fonts that a theme has fetched are named in style sheets too.
    $uploads = wp_get_upload_dir()['basedir'];
    foreach (array_filter([$uploads, WP_CONTENT_DIR . '/et-cache', WP_CONTENT_DIR . '/fonts'], 'is_dir') as $folder) {
        $tree = new RecursiveDirectoryIterator($folder, FilesystemIterator::SKIP_DOTS);
        $files = new RecursiveIteratorIterator($tree, flags: RecursiveIteratorIterator::CATCH_GET_CHILD);
        foreach ($files as $path => $file) {
            if (preg_match($generated, $path)) {
                unlink($path);
            } elseif ($file->getExtension() === 'css' && $file->isWritable() && !$file->isLink()) {
                $old = file_get_contents($path);
                $new = $links->rewrite($old);
                $new !== $old && file_put_contents("$path.new", $new) === strlen($new) && rename("$path.new", $path);
            }
        }
    }

    $outcome = ['changed' => 0, 'refused' => []];
    foreach (Platen\Column::all($wpdb->dbh) as $name => $column) {
        $column->rewrite($links);
        $outcome['changed'] += $column->changed;
        $outcome['refused'] += $column->refused ? [$name => $column->refused] : [];
    }
    wp_cache_flush();
    return $outcome;
};
