<?php

// A staging copy's sandbox has no network and no way to mail. This keeps it from running the live site's events too.

declare(strict_types=1);

namespace Platen;

// It is lent the network to fetch updates. Neither WP_INSTALLING nor --skip-plugins keeps must-use plugins out of that.
if (getenv('PLATEN_FETCHES') && !defined('WPMU_PLUGIN_DIR')) {
    define('WPMU_PLUGIN_DIR', '/nonexistent');
}
if (PHP_SAPI !== 'cli') {
    add_filter('pre_get_ready_cron_jobs', '__return_empty_array', PHP_INT_MAX);
    add_filter('action_scheduler_allow_async_request_runner', '__return_false', PHP_INT_MAX);
}
// Without this, a plugin that sends by a provider's API would fail slowly, and queue the message for later.
add_filter('pre_wp_mail', static function (): bool {
    error_log('Mail was not sent: this is a staging copy.');
    return false;
}, PHP_INT_MAX);
