<?php

/**
 * Runs the PHP on standard input inside WordPress, as the administrator, and writes the JSON of what it returns
 * to a file, where nothing that a plugin prints can mix with it.
 *
 * Usage: php evaluate.php WORDPRESS_FOLDER HOST RESULT_FILE
 */

$_SERVER['HTTP_HOST'] = $argv[2];
$_SERVER['REQUEST_URI'] = '/';
// Without this, WordPress would answer a fatal error with a page of HTML in place of the cause.
define('WP_DISABLE_FATAL_ERROR_HANDLER', true);
require $argv[1] . '/wp-load.php';
require_once ABSPATH . 'wp-admin/includes/admin.php';
wp_set_current_user(1);

$result = (function () {
    global $wpdb;
    return eval(stream_get_contents(STDIN));
})();
if (is_wp_error($result)) {
    throw new RuntimeException("{$result->get_error_code()}: {$result->get_error_message()}");
}
file_put_contents($argv[3], json_encode($result, JSON_THROW_ON_ERROR | JSON_INVALID_UTF8_SUBSTITUTE));
