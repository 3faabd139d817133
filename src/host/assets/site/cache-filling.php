<?php

// Stores a page that is the same for every visitor, where page-cache-route.json has the web server find it.
// Time is cut into periods of 1,000 seconds. A page is stored in this one and the next two, and the web server looks
// only in the present one, so a page expires within 50 minutes whether or not anything else runs.

declare(strict_types=1);

namespace Platen;

const LARGEST_PAGE = 4 << 20;
/** A period's size is counted in these, with one byte of its file `size` for each. */
const CACHE_UNIT = 32 << 10;
const LARGEST_PERIOD = 256 << 20;

/** The web server could send no other header from the cache, and the page may depend on it. */
function has_plain_headers(): bool
{
    $plain = '/^(Content-Type: text\/html; ?charset=UTF-8$|Vary: Accept-Encoding$|Link:|X-Pingback:|X-Powered-By:)/i';
    return preg_grep($plain, headers_list(), PREG_GREP_INVERT) === [];
}

function store_page(string $page, string $draft, string $place, int $period): void
{
    $size = PAGES . "/$period/size";
    if (is_file($size) && filesize($size) * CACHE_UNIT >= LARGEST_PERIOD) {
        return;
    }
    // The draft was made before the page. If it is gone, the cache has been emptied since, and the page is stale.
    $packed = gzencode($page);
    if (!is_file($draft) || @file_put_contents("$draft.gz", $packed) !== strlen($packed)) {
        return;
    }
    $file = @fopen($draft, 'r+');
    if (!$file || @fwrite($file, $page) !== strlen($page) || !fclose($file)) {
        return;
    }
    foreach (range($period, $period + 2) as $served) {
        $folder = PAGES . "/$served/$place";
        @mkdir($folder, 0755, true);
        @link($draft, "$folder/@.html") && @link("$draft.gz", "$folder/@.html.gz");
    }
    @file_put_contents($size, str_repeat('.', intdiv(strlen($page), CACHE_UNIT) + 1), FILE_APPEND);
    foreach (glob(PAGES . '/[0-9]*') as $folder) {
        if ((int) basename($folder) < $period) {
            remove_tree($folder);
        }
    }
}

(static function (): void {
    $is_secure = ($_SERVER['HTTPS'] ?? '') === 'on';
    $origin = ($is_secure ? 'https://' : 'http://') . ($_SERVER['HTTP_HOST'] ?? '');
    $path = $_SERVER['REQUEST_URI'] ?? '';
    $is_anonymous = !isset($_SERVER['HTTP_COOKIE']) && !isset($_SERVER['HTTP_AUTHORIZATION']);
    if (
        PHP_SAPI === 'cli' || $_SERVER['REQUEST_METHOD'] !== 'GET' || $_SERVER['SCRIPT_NAME'] !== '/index.php'
        || !$is_anonymous || $origin !== WP_HOME || str_contains($_SERVER['HTTP_CACHE_CONTROL'] ?? '', 'no-cache')
        || !preg_match('#^(/([\w-]|%[89a-f][0-9a-f])+){0,4}/?$#iD', $path)
    ) {
        return;
    }

    $period = intdiv(time(), 1000);
    $place = ($is_secure ? 'https-' : 'http-') . parse_url(WP_HOME, PHP_URL_HOST)
        . (str_ends_with($path, '/') ? '/-' : '-') . rawurldecode($path);
    $draft = PAGES . "/$period/draft-" . bin2hex(random_bytes(8));
    @mkdir(dirname($draft), 0755, true);
    if (!@touch($draft)) {
        return;
    }

    $page = '';
    // WordPress has no way to say that a page differs on a phone but that it asked.
    add_filter('wp_is_mobile', static function (mixed $is_mobile) use (&$page): mixed {
        $page = null;
        return $is_mobile;
    });
    ob_start(static function (string $piece, int $phase) use (&$page, $draft, $place, $period): string {
        $is_kept = $page !== null && !($phase & PHP_OUTPUT_HANDLER_CLEAN) && strlen($page) < LARGEST_PAGE;
        $page = $is_kept ? $page . $piece : null;
        if ($phase & PHP_OUTPUT_HANDLER_FINAL) {
            clearstatcache();
            $is_whole = $page !== null && http_response_code() === 200 && stripos($page, '</html>') !== false
                && !((error_get_last()['type'] ?? 0) & (E_ERROR | E_PARSE | E_COMPILE_ERROR | E_USER_ERROR));
            $is_common = $is_whole && has_plain_headers() && !(defined('DONOTCACHEPAGE') && DONOTCACHEPAGE)
                && function_exists('is_user_logged_in') && !is_user_logged_in();
            if ($is_common) {
                store_page($page, $draft, $place, $period);
            }
            @unlink($draft);
            @unlink("$draft.gz");
        }
        return $piece;
    }, 65536);
})();
