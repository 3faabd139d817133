<?php

/**
 * Plugin Name: WP Godmode stand-in
 * Description: The `wp godmode` commands, over an agent that can only rename the site, and asks first.
 * Version: 1.0.0
 */

namespace GodmodeStandIn;

use WP_CLI;

/** Prints the answer after some noise, with the words of the command and a mark of this process. */
function answer(array $fields): void
{
    WP_CLI::line('Notice: another plugin prints this. {"ok":false}');
    WP_CLI::line('{"ok":false,"error":"An earlier line, which is not the answer."}');
    $words = array_slice($GLOBALS['argv'], array_search('godmode', $GLOBALS['argv'], true));
    $fields = [...$fields, 'words' => $words, 'process' => wp_generate_uuid4()];
    WP_CLI::line(wp_json_encode(['ok' => !isset($fields['error']), ...$fields]));
    WP_CLI::halt(isset($fields['error']) ? 1 : 0);
}

/** Lists the agents. */
function listAgents(): void
{
    if (get_option('godmode_stand_in_broken')) {
        WP_CLI::line('Half an answer');
        WP_CLI::error('The stand-in was told to break.');
    }
    answer(['agents' => [['id' => '00000000-0000-4000-8000-000000000001', 'name' => 'Renamer']]]);
}

if (defined('WP_CLI')) {
    require __DIR__ . '/Chats.php';
    WP_CLI::add_command('godmode chat', Chats::class);
    WP_CLI::add_command('godmode agent list', __NAMESPACE__ . '\listAgents');
}
