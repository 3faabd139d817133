<?php

// What Platen adds to a site, which wp-config.php requires. Nothing of Platen's is among the site's own files.

declare(strict_types=1);

namespace Platen;

require_once ABSPATH . 'wp-includes/plugin.php';
require_once __DIR__ . '/sign-in.php';

(static function (): void {
    $site = json_decode(file_get_contents(__DIR__ . '/site.json'), true);
    foreach ($site['constants'] as $name => $value) {
        defined($name) || define($name, $value);
    }

    require __DIR__ . '/updating.php';
    require __DIR__ . '/moving.php';

    // The server that the site has left forwards its visitors.
    [$token, $visitor] = explode(' ', $_SERVER['HTTP_X_PLATEN_VISITOR'] ?? '', 2) + ['', ''];
    unset($_SERVER['HTTP_X_PLATEN_VISITOR']);
    if ($visitor !== '' && isset($site['forwardToken']) && hash_equals($site['forwardToken'], $token)) {
        $_SERVER['REMOTE_ADDR'] = $visitor;
    }

    // The web server passes this header on only from its own machine.
    $home = $site['constants']['WP_HOME'];
    $is_secure = str_starts_with($home, 'https:');
    if (($_SERVER['HTTP_X_FORWARDED_PROTO'] ?? '') === 'https' || (PHP_SAPI === 'cli' && $is_secure)) {
        $_SERVER['HTTPS'] = 'on';
    }

    // The site's other names lead to its own. WordPress does that only for "www".
    $host = strtolower(parse_url('//' . ($_SERVER['HTTP_HOST'] ?? ''), PHP_URL_HOST) ?: '');
    $reads = PHP_SAPI !== 'cli' && in_array($_SERVER['REQUEST_METHOD'], ['GET', 'HEAD'], true);
    $is_astray = $host !== parse_url($home, PHP_URL_HOST) || ($is_secure && ($_SERVER['HTTPS'] ?? '') !== 'on');
    // Browsers keep a 301, so none may lead away from a name that the site is about to take.
    if ($reads && $host && $is_astray && !in_array($host, $site['nextDomains'] ?? [], true)) {
        header("Location: $home/" . ltrim($_SERVER['REQUEST_URI'], '/'), true, 301);
        exit;
    }

    // The gateway signs in over loopback, where plain HTTP is safe.
    if (($_SERVER['REMOTE_ADDR'] ?? '127.0.0.1') === '127.0.0.1') {
        add_filter('wp_is_application_passwords_available', '__return_true', 0);
    }
    // WordPress would otherwise put index.php in permalinks, as it does not know the web server.
    add_filter('got_url_rewrite', '__return_true');

    // Platen calls /wp-json/, which WordPress does not know while its permalinks are plain.
    add_action('parse_request', static function (\WP $request): void {
        if (preg_match('#^/wp-json(/[^?]*)#', $_SERVER['REQUEST_URI'], $match)) {
            $request->query_vars['rest_route'] ??= $match[1];
        }
    }, 0);

    // A mail provider refuses the sender that WordPress makes up.
    if ($site['mailFrom'] !== '') {
        add_filter('wp_mail_from', static function (mixed $from) use ($site): mixed {
            return is_string($from) && str_starts_with($from, 'wordpress@') ? $site['mailFrom'] : $from;
        }, PHP_INT_MAX);
    }

    if (($site['mirror'] ?? '') !== '') {
        (require __DIR__ . '/mirror.php')($site['mirror']);
    }
    if (is_file(__DIR__ . '/staging')) {
        require __DIR__ . '/staging.php';
    }
    if (getenv('PLATEN_AS_ADMINISTRATOR')) {
        add_action('init', static fn (): \WP_User => wp_set_current_user(administrator()->ID), 0);
    }
    if (PHP_SAPI !== 'cli' && !defined('PLATEN_CHECK') && is_file(__DIR__ . '/maintenance')) {
        require __DIR__ . '/maintenance.php';
    }
    require __DIR__ . '/cache-emptying.php';
    require __DIR__ . '/cache-filling.php';
})();
