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

$savePassword = function (string $name, string $password) use ($siteFolder): void {
    umask(0077);
    file_put_contents("$siteFolder/$name", $password);
};
$adminId = 1;

// The password is saved last, so it marks a finished installation.
if (!file_exists("$siteFolder/login-password")) {
    $loginPassword = wp_generate_password(24, false);
    wp_install($siteTitle, 'admin', 'admin@example.test', false, '', $loginPassword);
    // An interrupted installation may have left the user, whose password wp_install() keeps.
    wp_set_password($loginPassword, $adminId);
    $wp_rewrite->set_permalink_structure('/%postname%/');
    delete_option('rewrite_rules');
    $savePassword('login-password', $loginPassword);
}

// Checked at every start, since the owner may have revoked it.
if (!WP_Application_Passwords::application_name_exists_for_user($adminId, 'Platen')) {
    [$password] = WP_Application_Passwords::create_new_application_password($adminId, ['name' => 'Platen']);
    $savePassword('application-password', WP_Application_Passwords::chunk_password($password));
}

update_option('siteurl', $siteUrl);
update_option('home', $siteUrl);
