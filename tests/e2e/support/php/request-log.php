<?php

/**
 * Plugin Name: Request log
 * Description: Notes each request as it arrives, so that the log is complete by the time the reply is sent.
 */

if (PHP_SAPI !== 'cli') {
    $entry = ['method' => $_SERVER['REQUEST_METHOD'], 'uri' => $_SERVER['REQUEST_URI']];
    file_put_contents(dirname(ABSPATH) . '/logs/requests.jsonl', wp_json_encode($entry) . "\n", FILE_APPEND | LOCK_EX);
    unset($entry);
}
