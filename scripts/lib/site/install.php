<?php

/**
 * Installs the local site if it is new, and points it at its address.
 *
 * Usage: php install.php SITE_FOLDER URL TITLE
 */

[, $siteFolder, $siteUrl, $siteTitle] = $argv;

(new mysqli('localhost', 'wordpress', '', '', 0, file_get_contents("$siteFolder/database-socket")))
    ->query('CREATE DATABASE IF NOT EXISTS wordpress');

define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = substr($siteUrl, strlen('http://'));
require "$siteFolder/wordpress/wp-load.php";
require ABSPATH . 'wp-admin/includes/upgrade.php';

// The installer would probe the site for pretty permalinks, which are known to work.
add_filter('pre_http_request', fn () => new WP_Error('offline', 'The installer makes no requests.'));
// WordPress ends with status 0 when it gives up.
add_filter('wp_die_handler', fn () => function ($reason): void {
    throw new RuntimeException(is_wp_error($reason) ? $reason->get_error_message() : $reason);
});

// The Application Password is written last, so it marks a finished installation.
if (!file_exists("$siteFolder/application-password")) {
    $loginPassword = wp_generate_password(24, false);
    $adminId = wp_install($siteTitle, 'admin', 'admin@example.test', false, '', $loginPassword)['user_id'];
    // An interrupted installation may have left the user, whose password wp_install() keeps.
    wp_set_password($loginPassword, $adminId);
    $wp_rewrite->set_permalink_structure('/%postname%/');
    delete_option('rewrite_rules');

    WP_Application_Passwords::delete_all_application_passwords($adminId);
    [$applicationPassword] = WP_Application_Passwords::create_new_application_password($adminId, ['name' => 'Platen']);
    umask(0077);
    file_put_contents("$siteFolder/login-password", $loginPassword);
    file_put_contents("$siteFolder/application-password", WP_Application_Passwords::chunk_password($applicationPassword));
}

update_option('siteurl', $siteUrl);
update_option('home', $siteUrl);
