<?php

// While a site is frozen for a move, no request runs. Once it has moved, those that got this far are sent again, and
// the web server then forwards them.

declare(strict_types=1);

namespace Platen;

(static function (): void {
    while (is_file(__DIR__ . '/frozen') && !is_file(__DIR__ . '/moved')) {
        $freeze = json_decode((string) @file_get_contents(__DIR__ . '/frozen'), true);
        if (($freeze['until'] ?? 0) < microtime(true) * 1000) {
            break;
        }
        if (PHP_SAPI !== 'cli' && !$freeze['holds']) {
            header('X-Platen-Updating: 1');
            require __DIR__ . '/unavailable.php';
        }
        flock($GLOBALS['platen_request_lock'], LOCK_UN);
        usleep(100_000);
        flock($GLOBALS['platen_request_lock'], LOCK_SH);
        clearstatcache();
    }
    if (!is_file(__DIR__ . '/moved')) {
        return;
    }
    if (PHP_SAPI === 'cli') {
        fwrite(STDERR, "The site has just moved to another server. Run this again.\n");
        exit(75);
    }
    header('Cache-Control: no-store');
    header('Location: /' . ltrim($_SERVER['REQUEST_URI'], '/\\'), true, 307);
    exit;
})();
