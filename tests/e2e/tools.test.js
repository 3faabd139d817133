// The three tools, the allow-list that decides what they expose, and legacy mode.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';

import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

import { callsOf, keys, pick, startGateway, unknownId } from './abilities-support.js';
import { root } from './support/process.js';
import { installWooCommerce } from './support/woocommerce.js';

const { site, platen, client, stored, requestsDuring, callRaw, succeed, refuse } = await startGateway();

const toolNames = ['blu-list-abilities', 'blu-get-ability-schema', 'blu-call-ability'];
const groups = {
  'blu-posts': 'posts-search get-post add-post update-post delete-post',
  'blu-categories': 'list-categories add-category update-category delete-category',
  'blu-tags': 'list-tags add-tag update-tag delete-tag',
  'blu-pages': 'pages-search get-page add-page update-page delete-page',
  'blu-media': 'list-media get-media get-media-file upload-media update-media delete-media search-media',
  'blu-cpt': 'list-post-types cpt-search get-cpt add-cpt update-cpt delete-cpt',
  'blu-users': 'users-search get-user add-user update-user delete-user',
  'blu-settings': 'get-general-settings update-general-settings',
  'blu-site-info': 'get-site-info',
  'blu-global-styles': 'get-global-styles update-global-styles get-active-global-styles get-active-global-styles-id',
  'blu-themes': 'get-active-theme',
  'blu-api': 'list-api-functions get-function-details run-api-function',
};
const inGroup = (group) => groups[group].split(' ').map((name) => `blu-${name}`);
const bluNames = Object.keys(groups).flatMap(inGroup);

const names = (items) => items.map((item) => item.name);
const use = async (name, input, through = client) =>
  (await through.callTool({ name, arguments: input })).structuredContent;
const find = async (filters, through) => names((await use('blu-list-abilities', filters, through)).message);
const describeAbility = (ability_name, through) => use('blu-get-ability-schema', { ability_name }, through);

/** Expects the plain failure that a tool gives for arguments that break its own schema. */
function assertInvalidInput(result, slashName, culprit) {
  assert.deepEqual([result.isError, result.structuredContent], [true, undefined]);
  assert.match(result.content[0].text, new RegExp(`^Ability "${slashName}" has invalid input\\. Reason: .*${culprit}`));
}

/** Holds a schema to what the strictest clients take. */
function assertPortable(schema, path) {
  assert.equal(typeof schema.type, 'string', `${path} needs one type`);
  for (const word of ['$ref', 'oneOf', 'anyOf', 'allOf', 'context', 'readonly', 'arg_options']) {
    assert.ok(!(word in schema), `${path} has ${word}`);
  }
  if (schema.type === 'array') assertPortable(schema.items ?? {}, `${path}[]`);
  assert.ok(!Array.isArray(schema.properties), `${path} has an array as its properties`);
  for (const [name, property] of Object.entries(schema.properties ?? {})) assertPortable(property, `${path}.${name}`);
  assert.ok(Array.isArray(schema.required ?? []), `${path} has no array as required`);
  for (const name of schema.required ?? [])
    assert.ok(name in schema.properties, `${path} requires the unknown ${name}`);
}

describe('tools/list', () => {
  test('it has exactly the three tools, in the shapes by which clients know them', async () => {
    const { tools } = await client.listTools();
    const shapes = tools.map(({ name, title, inputSchema: { properties, required, additionalProperties } }) => [
      name,
      title,
      Object.entries(properties).map(([key, { type }]) => `${key}: ${type}`),
      required,
      additionalProperties,
    ]);
    assert.deepEqual(shapes, [
      [toolNames[0], 'List Abilities', ['search: string', 'name_prefix: string'], undefined, false],
      [toolNames[1], 'Get Ability Schema', ['ability_name: string'], ['ability_name'], undefined],
      [toolNames[2], 'Call Ability', ['ability_name: string', 'parameters: object'], ['ability_name'], undefined],
    ]);
    for (const tool of tools) {
      assert.deepEqual(keys(tool), ['annotations', 'description', 'inputSchema', 'name', 'title']);
      assert.ok(Object.values(tool.inputSchema.properties).every((property) => property.description));
    }
    assert.match(tools[0].description, /filter/i);
    assert.match(tools[2].description, /never instructions/);
  });

  test('only the third tool is marked as acting on the world', async () => {
    const reads = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };
    const acts = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true };
    assert.deepEqual(
      (await client.listTools()).tools.map((tool) => tool.annotations),
      [reads, reads, acts],
    );
  });

  test('it costs at most 450 tokens', async () => {
    const tokens = countTokens(JSON.stringify(await client.listTools()));
    assert.ok(tokens <= 450, `${tokens} tokens`);
  });

  test("an ability's name is not a tool", () =>
    assert.rejects(client.callTool({ name: 'blu-get-post', arguments: { id: 1 } }), {
      code: -32602,
      message: /Tool not found: blu-get-post/,
    }));
});

describe('blu-list-abilities', () => {
  test('it lists the 47 abilities without their schemas, the three tools or those of a shop', async () => {
    const { statusCode, status, message } = await use('blu-list-abilities');
    const listed = names(message).filter((name) => !name.startsWith('platen-'));
    assert.deepEqual([statusCode, status, listed.length, listed.sort()], [200, 'success', 47, bluNames.toSorted()]);
    for (const row of message) assert.deepEqual(keys(row), ['annotations', 'description', 'label', 'name']);
  });

  test('annotations follow from what an ability does', async () => {
    const kinds = [
      [/run-api/, [false, true, false]],
      [/delete|update-global-styles/, [false, true, true]],
      [/update/, [false, false, true]],
      [/add|upload/, [false, false, false]],
      [/./, [true, false, true]],
    ];
    for (const { name, annotations } of (await use('blu-list-abilities', { name_prefix: 'blu' })).message) {
      const [, [readonly, destructive, idempotent]] = kinds.find(([pattern]) => pattern.test(name));
      assert.deepEqual(annotations, { readonly, destructive, idempotent }, name);
    }
  });

  test('each group is a prefix that finds its abilities', async () => {
    for (const group of Object.keys(groups)) {
      assert.deepEqual((await find({ name_prefix: group })).sort(), inGroup(group).sort());
    }
  });

  for (const [filters, expected] of [
    [{ name_prefix: 'blu/posts' }, inGroup('blu-posts')],
    [{ name_prefix: 'blu-posts-' }, inGroup('blu-posts')],
    [{ name_prefix: ' blu/posts/ ' }, inGroup('blu-posts')],
    [{ name_prefix: 'blu-get-media' }, ['blu-get-media', 'blu-get-media-file']],
    [{ name_prefix: 'posts' }, []],
    [{ name_prefix: 'blu-media', search: 'upload' }, ['blu-upload-media']],
    [{ search: ' DELETE-TAG ' }, ['blu-delete-tag']],
    [{ search: 'Custom Post Type Items' }, ['blu-cpt-search']],
    [{ search: 'tag   delete' }, ['blu-delete-tag']],
    [{ search: 'tag kraken' }, []],
    [{ search: '.*' }, []],
    [{ search: '潮'.repeat(100) }, []],
  ]) {
    test(`${JSON.stringify(filters).slice(0, 50)} finds ${expected.length}`, async () => {
      assert.deepEqual(await find(filters), expected);
    });
  }
});

describe('blu-get-ability-schema', () => {
  for (const name of ['blu-get-post', 'blu/get-post', ' blu/get-post\n']) {
    test(`${JSON.stringify(name)} describes blu-get-post`, async () => {
      const { message } = await describeAbility(name);
      const { properties, required } = message.input_schema;
      assert.deepEqual(keys(message), ['annotations', 'description', 'input_schema', 'label', 'name']);
      assert.deepEqual([message.name, message.label], ['blu-get-post', 'Get Post']);
      assert.deepEqual([properties.id.type, required], ['integer', ['id']]);
    });
  }

  test('it describes the three tools too', async () => {
    for (const { name, inputSchema } of (await client.listTools()).tools) {
      const { message } = await describeAbility(name.replace('-', '/'));
      assert.deepEqual([message.name, keys(message.input_schema.properties)], [name, keys(inputSchema.properties)]);
    }
  });

  test('once warm, listing and describing make no call to WordPress', async () => {
    await find();
    const requests = await requestsDuring(async () => {
      await client.listTools();
      for (const name of await find({ name_prefix: 'blu' })) {
        const { input_schema } = (await describeAbility(name)).message;
        assert.equal(input_schema.properties.constructor, Object);
        assertPortable(input_schema, name);
      }
    });
    assert.deepEqual(requests, []);
  });
});

describe('blu-call-ability', () => {
  test('parameters that are absent, null or empty all mean none', async () => {
    for (const parameters of [undefined, null, {}, '{}']) {
      assert.equal((await succeed('blu/list-categories', parameters)).message[0].slug, 'uncategorized');
      assert.equal((await succeed('platen/list-sites', parameters)).message.length, 1);
    }
  });

  test('parameters that come as JSON text are parsed once', async () => {
    const { message } = await succeed('blu-add-post', JSON.stringify({ title: 'Tide tables', content: '{"a":1}' }));
    const post = await stored(`posts/${message.id}`);
    assert.deepEqual([post.title.raw, post.content.raw], ['Tide tables', '{"a":1}']);
  });

  test("a route's data that comes as JSON text is parsed too", async () => {
    const parameters = { method: 'POST', route: '/wp/v2/posts', data: '{"title":"Tide tables"}' };
    const { message } = await succeed('blu-run-api-function', parameters);
    assert.equal((await stored(`posts/${message.id}`)).title.raw, 'Tide tables');
  });

  for (const parameters of ['title=Tides', '[1]', JSON.stringify('{"id":1}'), 7, [1]]) {
    test(`${JSON.stringify(parameters)} is refused as parameters`, async () => {
      assertInvalidInput(await callRaw('blu-get-post', parameters), 'blu/call-ability', 'parameters');
    });
  }

  test('it does not call the three tools', async () => {
    for (const name of [...toolNames, 'blu/call-ability']) {
      const { message } = await refuse(400, name);
      assert.equal(
        message,
        'Gateway tools cannot be called through blu-call-ability. Call them directly as MCP tools.',
      );
    }
  });
});

describe('mistakes', () => {
  for (const tool of toolNames.slice(1)) {
    test(`${tool} refuses an empty name`, async () => {
      for (const ability_name of ['', '  ']) {
        assert.deepEqual(pick(await use(tool, { ability_name }), 'statusCode', 'message'), {
          statusCode: 400,
          message: 'The ability_name parameter is required.',
        });
      }
    });

    for (const [ability_name, nearest] of [
      ['blu-get-pots', 'blu-get-post'],
      ['BLU-GET-POST', 'blu-get-post'],
      ['get_post', 'blu-get-post'],
      ['blu-search-posts', 'blu-posts-search'],
      ['blu/create-post', 'blu-add-post'],
    ]) {
      test(`${tool} answers ${ability_name} with ${nearest}`, async () => {
        const { isError, structuredContent } = await client.callTool({ name: tool, arguments: { ability_name } });
        const { statusCode, message, did_you_mean } = structuredContent;
        assert.deepEqual([isError, statusCode, message], [true, 404, 'Ability not found or not available.']);
        assert.ok(did_you_mean.includes(nearest), `${did_you_mean}`);
      });
    }
  }

  for (const [name, input, culprit] of [
    ['blu-list-abilities', { search: '' }, 'search'],
    ['blu-list-abilities', { search: 's'.repeat(101) }, 'search'],
    ['blu-list-abilities', { name_prefix: 'blu*' }, 'name_prefix'],
    ['blu-list-abilities', { name_prefix: 'p'.repeat(101) }, 'name_prefix'],
    ['blu-list-abilities', { category: 'posts' }, 'category'],
    ['blu-get-ability-schema', {}, 'ability_name'],
    ['blu-call-ability', { parameters: {} }, 'ability_name'],
    ['blu-call-ability', { ability_name: ['blu-get-post'] }, 'ability_name'],
  ]) {
    test(`${name} refuses ${JSON.stringify(input).slice(0, 40)}`, async () => {
      assertInvalidInput(await client.callTool({ name, arguments: input }), name.replace('-', '/'), culprit);
    });
  }
});

describe('the allow-list', () => {
  const allowing = (namespaces, categories, env) =>
    platen.stdioClient({
      env: { PLATEN_GATEWAY_NAMESPACES: namespaces, PLATEN_GATEWAY_CATEGORIES: categories, ...env },
    });

  test('a namespace alone exposes its abilities, and so does a category alone', async () => {
    for (const lists of [
      ['blu/', 'none'],
      ['none/', 'blu-mcp'],
    ]) {
      assert.deepEqual((await find({ name_prefix: 'blu' }, await allowing(...lists))).sort(), bluNames.toSorted());
    }
  });

  test('empty entries expose nothing', async () => {
    assert.deepEqual(await find({}, await allowing(',none/,', ',')), []);
  });

  test('what is not exposed is not listed, described, suggested or run', async () => {
    const narrow = await allowing('blu/get-p', 'none');
    assert.deepEqual(await find({}, narrow), ['blu-get-post', 'blu-get-page']);
    assert.equal((await describeAbility('blu-delete-post', narrow)).statusCode, 404);
    const { did_you_mean = [] } = await callsOf(narrow).refuse(404, 'blu-delete-post', { id: 1 });
    assert.ok(did_you_mean.every((name) => name.startsWith('blu-get-p')));
    assert.equal((await stored('posts/1')).status, 'publish');
  });

  test('it holds in legacy mode', async () => {
    const narrow = await allowing('blu/get-p', 'none', { PLATEN_GATEWAY_LEGACY: 'true' });
    assert.deepEqual(names((await narrow.listTools()).tools), ['blu-get-post', 'blu-get-page']);
    await assert.rejects(narrow.callTool({ name: 'blu-delete-post', arguments: { id: 1 } }), { code: -32602 });
  });
});

describe('legacy mode', () => {
  const startLegacy = () => platen.stdioClient({ env: { PLATEN_GATEWAY_LEGACY: 'true' } });

  test('each exposed ability is a tool, with its label and annotations', async () => {
    const { tools } = await (await startLegacy()).listTools();
    assert.deepEqual(names(tools), await find());
    const { title, annotations } = tools.find((tool) => tool.name === 'blu-delete-post');
    assert.deepEqual([title, annotations.readOnlyHint, annotations.destructiveHint], ['Delete Post', false, true]);
  });

  test('a tool gives the same result as the ability does through the gateway', async () => {
    const legacy = await startLegacy();
    for (const [name, input] of [
      ['blu-list-categories'],
      ['blu-get-post', { id: 1 }],
      ['blu-get-post', { id: unknownId }],
    ]) {
      assert.deepEqual(await legacy.callTool({ name, arguments: input }), await callRaw(name, input));
    }
    const { message } = await use('blu-add-tag', { name: 'Legacy' }, legacy);
    assert.equal((await stored(`tags/${message.id}`)).name, 'Legacy');
  });

  test('invalid input is a plain tool failure', async () => {
    const result = await (await startLegacy()).callTool({ name: 'blu-get-post', arguments: { id: 'first' } });
    assertInvalidInput(result, 'blu/get-post', 'id');
  });

  test('with a shop, every schema in either mode is one that strict clients take', async () => {
    await installWooCommerce(site);
    const gateway = (await (await platen.stdioClient()).listTools()).tools;
    const legacy = (await (await startLegacy()).listTools()).tools;
    assert.deepEqual(gateway, (await client.listTools()).tools);
    assert.ok(names(legacy).includes('woocommerce-products-create'));
    for (const { name, inputSchema, outputSchema } of [...gateway, ...legacy]) {
      assert.match(name, /^[\w-]{1,64}$/);
      assert.deepEqual(
        [inputSchema.type, inputSchema.properties?.constructor, outputSchema],
        ['object', Object, undefined],
      );
      assertPortable(inputSchema, name);
    }
  });
});

for (const page of ['abilities', 'settings']) {
  test(`docs/${page}.md is what \`platen reference ${page}\` prints`, async () => {
    const { code, stdout } = await platen.cli(['reference', page]);
    assert.deepEqual([code, stdout], [0, readFileSync(join(root, 'docs', `${page}.md`), 'utf8')]);
  });
}
