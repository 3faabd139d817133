<?php

/**
 * Plugin Name: Hold mail
 * Description: Writes outgoing mail to logs/mail.jsonl, beside the WordPress folder, and sends none.
 */

add_filter('pre_wp_mail', function ($result, array $mail): bool {
    file_put_contents(dirname(ABSPATH) . '/logs/mail.jsonl', wp_json_encode($mail) . "\n", FILE_APPEND | LOCK_EX);
    return true;
}, 10, 2);
