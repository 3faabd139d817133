<?php

// Empties the page cache when content changes. It goes by the SQL that is sent, so no plugin needs to know of it.

declare(strict_types=1);

namespace Platen;

const PAGES = '/var/cache/pages';

function remove_tree(string $path): void
{
    foreach (is_dir($path) && !is_link($path) ? array_diff(@scandir($path) ?: [], ['.', '..']) : [] as $name) {
        remove_tree("$path/$name");
    }
    @rmdir($path) || @unlink($path);
}

function empty_cache(): void
{
    $leaving = PAGES . '-' . bin2hex(random_bytes(8));
    if (@rename(PAGES, $leaving)) {
        remove_tree($leaving);
    }
}

/** Now, and again at the end, as a page that is made meanwhile may show half of the change. */
function note_change(): void
{
    static $is_noted = false;
    if (!$is_noted) {
        $is_noted = true;
        empty_cache();
        register_shutdown_function(static function () use (&$is_noted): void {
            $is_noted = false;
            empty_cache();
        });
    }
}

/** False while WordPress does not know yet. Asking it to find out could send more SQL. */
function is_editor(): bool
{
    return isset($GLOBALS['current_user']->allcaps['edit_posts']);
}

add_filter('query', static function (mixed $query): mixed {
    $write = '/^\s*(?:(?:INSERT|REPLACE)(?:\s+IGNORE)?(?:\s+INTO)?|UPDATE(?:\s+IGNORE)?|DELETE\s[\w\s,.`]*?FROM'
        . '|TRUNCATE(?:\s+TABLE)?)\s+`?(\w+)/i';
    if (!is_string($query) || !preg_match($write, $query, $found)) {
        return $query;
    }
    $name = "(?:_(?:site_)?transient_[^']*|cron|_edit_lock|session_tokens|_application_passwords|platen_sign_in_\w+"
        . "|action_scheduler_\w+|wc_last_active)";
    $is_bookkeeping = preg_match('/(sessions|actionscheduler_\w+)$/', $found[1])
        || preg_match("/(`(option_name|meta_key)` (=|LIKE) |VALUES \((\d+, )?)'$name'/", $query);
    // Any other table is a plugin's, and what a visitor makes it write there is mostly statistics.
    $is_content = preg_match('/(posts|comments|meta|terms|term_\w+|options|users|links)$/', $found[1])
        || is_editor() || PHP_SAPI === 'cli';
    if ($is_content && !$is_bookkeeping) {
        note_change();
    }
    return $query;
}, PHP_INT_MAX);

// These change files alone.
add_action('upgrader_process_complete', note_change(...), 10, 0);
add_action('shutdown', static function (): void {
    $writes = !in_array($_SERVER['REQUEST_METHOD'] ?? 'GET', ['GET', 'HEAD', 'OPTIONS'], true);
    if ($writes && is_editor() && ($_POST['action'] ?? '') !== 'heartbeat') {
        note_change();
    }
});
