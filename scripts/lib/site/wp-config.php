<?php

/**
 * The local site's settings. It makes no outside requests and runs nothing in the background.
 */

// The socket's folder is new at every start.
define('DB_HOST', 'localhost:' . file_get_contents(dirname(__DIR__) . '/database-socket'));
define('DB_NAME', 'wordpress');
define('DB_USER', 'wordpress');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('DB_COLLATE', '');

define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('FS_METHOD', 'direct');
// Application Passwords need HTTPS anywhere else.
define('WP_ENVIRONMENT_TYPE', 'local');

// No keys or salts are set here: WordPress then makes random ones and keeps them in the database.
$table_prefix = 'wp_';

defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
