<?php

/**
 * Plugin Name: Harbour abilities
 * Description: Abilities of every kind, for tests. Each run is noted in wp-content/harbour-runs.jsonl.
 * Requires PHP: 8.1
 */

namespace Platen\Harbour;

use RuntimeException;
use stdClass;
use WP_Error;

const READS = ['readonly' => true, 'destructive' => false, 'idempotent' => true];
const WRITES = ['readonly' => false, 'destructive' => false, 'idempotent' => false];
const REMOVES = ['readonly' => false, 'destructive' => true, 'idempotent' => true];
const KINDS = ['read' => READS, 'write' => WRITES, 'remove' => REMOVES];

/** Unless it is given something to `run`, an ability answers with its own name. */
function add(string $name, array $hints, ?array $input = null, ?callable $run = null, array $more = []): void
{
    $execute = function (mixed $given = null) use ($name, $run): mixed {
        $noted = ['name' => $name, 'method' => $_SERVER['REQUEST_METHOD'] ?? null, 'input' => $given];
        file_put_contents(WP_CONTENT_DIR . '/harbour-runs.jsonl', json_encode($noted) . "\n", FILE_APPEND);
        return $run ? $run($given) : ['ran' => $name];
    };
    wp_register_ability($name, array_replace_recursive([
        'label' => "Label of $name",
        'description' => "Description of $name.",
        'category' => 'harbour',
        'execute_callback' => $execute,
        'permission_callback' => fn () => current_user_can('edit_posts'),
        'meta' => ['show_in_rest' => true, 'annotations' => $hints],
    ], $input === null ? [] : ['input_schema' => $input], $more));
}

/** An object, from each property's type or whole schema. */
function shape(string|array ...$properties): array
{
    $schema = fn ($property) => is_string($property) ? ['type' => $property] : $property;
    return ['type' => 'object', 'properties' => array_map($schema, $properties)];
}

function add_every_kind(): void
{
    $berth = shape(berth: 'string') + ['required' => ['berth'], 'additionalProperties' => false];
    $typed = shape(
        count: 'integer',
        depth: 'number',
        open: 'boolean',
        closed: 'boolean',
        note: 'string',
        blank: 'string',
        berths: ['type' => 'array', 'items' => ['type' => 'integer']],
        crew: ['type' => 'array', 'items' => shape(name: 'string', aboard: 'boolean')],
        name: 'string',
        id: 'integer',
    );
    foreach (KINDS as $kind => $hints) {
        add("harbour/$kind", $hints, $berth);
        add("harbour/$kind-nothing", $hints);
        add("harbour/$kind-optional", $hints, shape(berth: 'string'), fn (array $input) => ['given' => count($input)]);
        add("harbour/$kind-typed", $hints, $typed);
        add("harbour/$kind-number", $hints, ['type' => 'integer']);
        add("harbour/$kind-list", $hints, ['type' => 'array', 'items' => ['type' => 'string']]);
        add("vault/$kind", $hints, shape(berth: 'string'));
    }
    add('harbour/scuttle', ['destructive' => true, 'idempotent' => false], $berth);
    add('harbour/unmarked', [], $berth);
}

function add_answers_and_failures(): void
{
    add('harbour/give', READS, shape(json: 'string'), fn (array $input) => json_decode($input['json']));
    add('harbour/give-much', READS, run: fn () => ['rows' => array_fill(0, 2000, str_repeat('wave ', 20))]);
    $fail = fn (array $input) => new WP_Error('aground', 'Aground at /srv/reef.', ['status' => $input['status']]);
    foreach (['read' => READS, 'write' => WRITES] as $kind => $hints) {
        add("harbour/$kind-fail", $hints, shape(status: 'integer'), $fail);
        add("harbour/$kind-throw", $hints, run: fn () => throw new RuntimeException('Aground at /srv/reef.'));
        add("harbour/$kind-die", $hints, run: fn () => wp_die('Aground at /srv/reef.'));
    }
    add('harbour/master', READS, more: ['permission_callback' => fn () => current_user_can('manage_options')]);
}

function add_hidden_and_clashing(): void
{
    add('harbour/not-in-rest', READS, more: ['meta' => ['show_in_rest' => false]]);
    add('harbour/not-public', READS, more: ['meta' => ['mcp' => ['public' => false]]]);
    add('harbour/a-resource', READS, more: ['meta' => ['mcp' => ['type' => 'resource']]]);
    add('harbour/a-tool', READS, more: ['meta' => ['mcp' => ['type' => 'tool', 'public' => true]]]);
    add('harbourmaster/read', READS);
    add('pilot/read', READS, more: ['category' => 'pilotage']);
    add('blu/get-site-info', READS);
    add('blu/call-ability', READS);
    add('blu-get/site-info', READS, more: ['category' => 'pilotage']);
    add('woocommerce/products-query', READS);
}

function add_awkward_schemas(): void
{
    add('harbour/no-properties', WRITES, ['type' => 'object', 'properties' => []]);
    add('harbour/' . str_repeat('long-', 14) . 'name', READS);
    add('harbour/awkward', WRITES, shape(
        loose: ['type' => 'array'],
        either: ['type' => ['null', 'integer', 'string']],
        choice: ['oneOf' => [['type' => 'integer'], ['type' => 'object']]],
        nested: shape(rows: ['type' => 'array', 'items' => ['type' => 'array']], empty: shape()),
        needed: ['type' => 'string', 'required' => true],
        preset: ['type' => 'object', 'default' => new stdClass()],
    ));
}

add_action('wp_abilities_api_categories_init', function (): void {
    foreach (['harbour', 'pilotage'] as $slug) {
        wp_register_ability_category($slug, ['label' => $slug, 'description' => "All about $slug."]);
    }
});

add_action('wp_abilities_api_init', function (): void {
    add_every_kind();
    add_answers_and_failures();
    add_hidden_and_clashing();
    add_awkward_schemas();
    // These fill more than one page of the list.
    foreach (range(1, 110) as $number) {
        add("harbour/buoy-$number", READS);
    }
});
