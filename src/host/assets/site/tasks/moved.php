<?php

// What is left to do once the links in the database have been rewritten, by `pattern` and `replacement`.

declare(strict_types=1);

return static function (array $input): void {
    global $wpdb;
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
        foreach (new RecursiveIteratorIterator($tree, flags: RecursiveIteratorIterator::CATCH_GET_CHILD) as $path => $file) {
            if (preg_match($generated, $path)) {
                unlink($path);
            } elseif ($file->getExtension() === 'css' && $file->isWritable() && !$file->isLink()) {
                $text = preg_replace("\1{$input['pattern']}\1", $input['replacement'], file_get_contents($path), -1, $count);
                $count && file_put_contents("$path.new", $text) === strlen($text) && rename("$path.new", $path);
            }
        }
    }
    wp_cache_flush();
};
