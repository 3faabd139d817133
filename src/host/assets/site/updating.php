<?php

// While the file `updating` is there, only Platen's checks get in, so that a rollback can lose nobody's work.
// Every other request holds a lock, by which Platen knows when the last one that got in has ended.

declare(strict_types=1);

namespace Platen;

(static function (): void {
    $flag = __DIR__ . '/updating';
    if (!is_file($flag) && $GLOBALS['platen_request_lock'] = @fopen(__DIR__ . '/requests.lock', 'r')) {
        flock($GLOBALS['platen_request_lock'], LOCK_SH);
    }
    $token = PHP_SAPI !== 'cli' && is_file($flag) ? @file_get_contents($flag) : false;
    if ($token === false) {
        return;
    }
    if (!hash_equals($token, $_SERVER['HTTP_X_PLATEN_CHECK'] ?? '')) {
        header('X-Platen-Updating: 1');
        require __DIR__ . '/unavailable.php';
    }

    // The mark shows how far the log had got when a round of checks ended.
    if (isset($_GET['platen_mark'])) {
        error_log("Platen has checked the site ({$_GET['platen_mark']}).");
        exit;
    }
    define('PLATEN_CHECK', true);
    // It would mail the administrator about an error that is about to be taken back.
    define('WP_DISABLE_FATAL_ERROR_HANDLER', true);
    add_action('muplugins_loaded', static function (): void {
        ini_restore('error_log');
        ini_set('log_errors', '1');
    });
})();
