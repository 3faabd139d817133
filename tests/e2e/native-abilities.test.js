// The abilities that plugins register with WordPress, and the allow-list that decides which are exposed.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { newPlaten } from './support/platen.js';
import { portabilityFaults } from './support/portable-tools.js';
import { startWordPress } from './support/wordpress.js';

const allowList = { PLATEN_GATEWAY_NAMESPACES: 'blu/,platen/,harbour/', PLATEN_GATEWAY_CATEGORIES: 'pilotage' };
const methods = { read: 'GET', write: 'POST', remove: 'DELETE' };
const abilities = '/wp-abilities/v1/abilities';
const notAvailable = 'Ability not found or not available.';

let site, platen, client, reader, legacy;

before(async () => {
  site = await startWordPress();
  await site.installPlugin(join(import.meta.dirname, 'plugins/harbour-abilities'));
  platen = newPlaten();
  await platen.connect(site);
  client = await platen.stdioClient({ env: allowList });
  reader = await platen.stdioClient({ env: allowList, args: ['--access', 'read'] });
  legacy = await platen.stdioClient({ env: { ...allowList, PLATEN_GATEWAY_LEGACY: 'true' } });
});

after(async () => {
  await platen?.stop();
  await site?.stop();
});

/** Gives the answer, and the runs that the plugin saw meanwhile. */
async function watch(action) {
  const log = join(site.dir, 'wp-content/harbour-runs.jsonl');
  writeFileSync(log, '');
  const answer = await action();
  const lines = readFileSync(log, 'utf8').split('\n').slice(0, -1);
  return { answer, runs: lines.map((line) => JSON.parse(line)) };
}

const call = (name, parameters, caller = client) => watch(() => caller.ability(name, parameters));
const runApi = (method, route, data, caller) => call('blu-run-api-function', { method, route, data }, caller);
const tool = async (name, args, caller = client) =>
  (await caller.callTool({ name, arguments: args })).structuredContent;
const list = async (filters, caller) => (await tool('blu-list-abilities', filters, caller)).message;
const names = (items) => items.map(({ name }) => name);
const schemaOf = (name) => tool('blu-get-ability-schema', { ability_name: name });

function assertFailure(answer, statusCode, message) {
  assert.deepEqual([answer.statusCode, answer.status], [statusCode, 'error'], JSON.stringify(answer));
  if (message instanceof RegExp) assert.match(answer.message, message);
  else if (message) assert.equal(answer.message, message);
}

function describeSiteWithoutTheApi() {
  describe('a site without the Abilities API', () => {
    test('has the built-in abilities and no others', async () => {
      const listed = names(await list({}));
      assert.ok(listed.includes('blu-get-site-info'));
      assert.deepEqual(
        listed.filter((name) => !/^(blu|platen)-/.test(name)),
        [],
      );
      assert.deepEqual(names((await legacy.listTools()).tools).toSorted(), listed.toSorted());
      assertFailure(await client.ability('harbour-read', { berth: 'A' }), 404, notAvailable);
    });
  });
}

function describeCatalog() {
  describe('the catalog', () => {
    test("has a plugin's label, description, annotations and schema", async () => {
      const summary = {
        name: 'harbour-scuttle',
        label: 'Label of harbour/scuttle',
        description: 'Description of harbour/scuttle.',
        annotations: { readonly: null, destructive: true, idempotent: false },
      };
      assert.deepEqual(await list({ search: 'SCUTTLE' }), [summary]);
      const { input_schema, ...rest } = (await schemaOf('harbour/scuttle')).message;
      assert.deepEqual(rest, summary);
      assert.deepEqual([input_schema.properties.berth, input_schema.required], [{ type: 'string' }, ['berth']]);
    });

    test('has the abilities of every page of the list', async () => {
      assert.equal((await list({ name_prefix: 'harbour/buoy' })).length, 110);
      assert.deepEqual(await client.ability('harbour-buoy-110'), { ran: 'harbour/buoy-110' });
    });

    test('shows that input which is not an object goes under "input"', async () => {
      assert.equal((await schemaOf('harbour-read-number')).message.input_schema.properties.input.type, 'integer');
    });

    test('gives a name that clashes to the built-in ability', async () => {
      const listed = names(await list({}));
      assert.equal(listed.filter((name) => name === 'blu-get-site-info').length, 1);
      assert.ok(!listed.includes('blu-call-ability'));
      for (const name of ['blu-get-site-info', 'blu/get-site-info']) {
        const { answer, runs } = await call(name);
        assert.deepEqual([answer.message.site_name, runs], ['Test site', []]);
      }
      assertFailure(await client.ability('blu/call-ability'), 400, /^Gateway tools cannot be called/);
    });
  });

  describe('a plugin that is activated while Platen runs', () => {
    const addAbility = (name) =>
      site.addMuPlugin(
        name,
        `add_action('wp_abilities_api_init', fn () => Platen\\Harbour\\add('harbour/${name}', []));`,
      );

    test('can be called at once, and not once it is gone', async () => {
      assertFailure(await client.ability('harbour-ferry'), 404, notAvailable);
      const remove = addAbility('ferry');
      assert.equal((await client.ability('harbour-ferry')).ran, 'harbour/ferry');
      remove();
      assertFailure(await client.ability('harbour-ferry'), 404);
      assert.deepEqual(await list({ search: 'ferry' }), []);
    });

    test('is in the next list', async (t) => {
      assert.deepEqual(await list({ search: 'dredger' }), []);
      t.after(addAbility('dredger'));
      assert.deepEqual(names(await list({ search: 'dredger' })), ['harbour-dredger']);
    });
  });
}

function describeInput() {
  for (const [kind, method] of Object.entries(methods)) {
    describe(`an ability that is run by ${method}`, () => {
      test('runs once, under either form of its name', async () => {
        for (const name of [`harbour-${kind}`, `harbour/${kind}`]) {
          const { answer, runs } = await call(name, { berth: 'A1' });
          assert.equal(answer.ran, `harbour/${kind}`);
          assert.deepEqual(runs, [{ name: `harbour/${kind}`, method, input: { berth: 'A1' } }]);
        }
      });

      for (const [how, parameters] of [
        ['{}', {}],
        ['no parameters', undefined],
      ]) {
        test(`takes ${how} when it has no input`, async () => {
          const { runs } = await call(`harbour-${kind}-nothing`, parameters);
          assert.deepEqual(runs, [{ name: `harbour/${kind}-nothing`, method, input: null }]);
        });

        test(`takes ${how} when all its input is optional`, async () => {
          const answer = await client.ability(`harbour-${kind}-optional`, parameters);
          assert.equal(answer.given, 0, JSON.stringify(answer));
        });
      }

      test('gets values of every type as they were given', async () => {
        const input = {
          count: 0,
          depth: -2.5,
          open: true,
          closed: false,
          note: 'a&b=c [d] +%20 "é" \\ 🚢\nnext',
          blank: '',
          berths: [3, 1, 2],
          crew: [
            { name: 'Ada', aboard: false },
            { name: 'Bo', aboard: true },
          ],
          name: 'vault/read',
          id: 7,
        };
        const { runs } = await call(`harbour-${kind}-typed`, input);
        assert.deepEqual(runs, [{ name: `harbour/${kind}-typed`, method, input }]);
      });

      test('gets input that is not an object', async () => {
        for (const [name, input] of [
          ['number', 0],
          ['list', ['a,b', 'c']],
          ['list', []],
        ]) {
          const { answer, runs } = await call(`harbour-${kind}-${name}`, { input });
          assert.deepEqual(
            runs.map((run) => run.input),
            [input],
            JSON.stringify(answer),
          );
        }
      });

      test('does not run on input that breaks its schema', async () => {
        for (const [name, parameters, reason] of [
          [kind, {}, /berth/],
          [kind, { berth: 'A', extra: 1 }, /extra/],
          [`${kind}-typed`, { count: 'many' }, /count/],
          [`${kind}-nothing`, { berth: 'A' }, /input/],
        ]) {
          const { answer, runs } = await call(`harbour-${name}`, parameters);
          assertFailure(answer, 400, reason);
          assert.deepEqual([runs, answer.change_id], [[], undefined]);
        }
      });
    });
  }

  describe('an ability with other annotations', () => {
    for (const name of ['scuttle', 'unmarked']) {
      test(`harbour/${name} is run by POST`, async () => {
        assert.equal((await call(`harbour-${name}`, { berth: 'A' })).runs[0].method, 'POST');
      });
    }
  });
}

function describeAnswers() {
  describe('the answer', () => {
    test('is an object as it is, whatever its keys', async () => {
      for (const value of [
        { tide: 'high', at: [1, 2] },
        { statusCode: 500, status: 'error', message: 'A log line' },
        {},
      ]) {
        const parameters = { json: JSON.stringify(value) };
        const result = await client.callTool({
          name: 'blu-call-ability',
          arguments: { ability_name: 'harbour-give', parameters },
        });
        assert.deepEqual([result.structuredContent, JSON.parse(result.content[0].text)], [value, value]);
        assert.ok(!result.isError);
      }
    });

    for (const value of ['high', '', 0, 2.5, false, null, [], [1, { a: 2 }]]) {
      test(`holds ${JSON.stringify(value)} under "result"`, async () => {
        assert.deepEqual(await client.ability('harbour-give', { json: JSON.stringify(value) }), { result: value });
      });
    }

    test('is cut to 40,000 characters of valid JSON', async () => {
      const { content } = await client.callTool({
        name: 'blu-call-ability',
        arguments: { ability_name: 'harbour-give-much' },
      });
      assert.ok(content[0].text.length <= 40000);
      assert.match(JSON.stringify(JSON.parse(content[0].text)), /wave wave/);
    });
  });

  describe('a failure', () => {
    for (const kind of ['read', 'write']) {
      test(`of a ${kind} keeps the site's status and message`, async () => {
        const result = await client.callTool({
          name: 'blu-call-ability',
          arguments: { ability_name: `harbour-${kind}-fail`, parameters: { status: 409 } },
        });
        assert.equal(result.isError, true);
        assertFailure(result.structuredContent, 409, 'Aground at /srv/reef.');
      });

      for (const [how, parameters, status] of [
        ['fail', { status: 503 }, 503],
        ['throw', {}, 500],
        ['die', {}, 500],
      ]) {
        test(`with ${status} hides its details and is not tried again (${kind}, ${how})`, async () => {
          const { answer, runs } = await call(`harbour-${kind}-${how}`, parameters);
          assertFailure(answer, status, 'Ability execution failed.');
          assert.doesNotMatch(JSON.stringify(answer), /reef/);
          assert.equal(runs.length, 1);
        });
      }
    }

    test("of the ability's own permission check is 403", async (t) => {
      const other = newPlaten({ env: allowList });
      t.after(() => other.stop());
      await other.connect(site, { as: 'editor' });
      const { answer, runs } = await call('harbour-master', {}, await other.stdioClient());
      assertFailure(answer, 403, /./);
      assert.deepEqual(runs, []);
    });
  });
}

function describeWrites() {
  describe('an ability that writes', () => {
    for (const [name, parameters] of [
      ['harbour-write', { berth: 'A' }],
      ['harbour-remove', { berth: 'A' }],
      ['harbour-write-nothing', {}],
      ['harbour-remove-number', { input: 4 }],
    ]) {
      test(`${name} is previewed without being run`, async () => {
        const { answer, runs } = await call(name, { ...parameters, dry_run: true });
        assert.deepEqual([answer.statusCode, runs], [200, []]);
        assert.match(answer.no_undo, /./);
        assert.equal(answer.change_id, undefined);
      });

      test(`${name} is recorded, and says that it cannot be undone`, async () => {
        const answer = await client.ability(name, { ...parameters, dry_run: false });
        assert.ok(Number.isInteger(answer.change_id), JSON.stringify(answer));
        assert.match(answer.no_undo, /./);
        assert.equal(answer.not_applied, undefined);
        const [newest] = (await client.ability('platen-list-changes')).message;
        assert.deepEqual([newest.id, newest.ability], [answer.change_id, name]);
        const undo = await call('platen-undo-change', { change_id: answer.change_id });
        assertFailure(undo.answer, 409);
        assert.deepEqual(undo.runs, []);
      });
    }

    test('is not run with if_version, which nothing could be compared with', async () => {
      const { answer, runs } = await call('harbour-write', { berth: 'A', if_version: '0123456789' });
      assert.deepEqual([answer.status, runs], ['error', []]);
    });
  });

  describe('a Read only caller', () => {
    test('runs an ability that only reads, which is not recorded', async () => {
      assert.deepEqual(await reader.ability('harbour-read', { berth: 'A' }), { ran: 'harbour/read' });
      const { answer } = await runApi('GET', `${abilities}/harbour/read/run`, { input: { berth: 'A' } }, reader);
      assert.deepEqual(answer.message, { ran: 'harbour/read' });
    });

    for (const [name, method] of [
      ['write', 'POST'],
      ['remove', 'DELETE'],
      ['unmarked', 'POST'],
    ]) {
      test(`cannot run harbour/${name}, by name or by route`, async () => {
        const input = { berth: 'A' };
        const route = `${abilities}/harbour/${name}/run`;
        for (const { answer, runs } of [
          await call(`harbour-${name}`, input, reader),
          await runApi(method, route, { input }, reader),
          await runApi('GET', route, { input }, reader),
        ]) {
          assertFailure(answer, 403);
          assert.deepEqual(runs, []);
        }
      });
    }
  });
}

function describeAllowList() {
  const hidden = [
    'vault/read',
    'harbourmaster/read',
    'harbour/not-in-rest',
    'harbour/not-public',
    'harbour/a-resource',
    'core/get-site-info',
  ];
  const hyphens = (name) => name.replace('/', '-');

  describe('the allow-list', () => {
    test('exposes an ability by its namespace or its category', async () => {
      for (const name of ['harbour/a-tool', 'pilot/read']) assert.deepEqual(await client.ability(name), { ran: name });
    });

    for (const [what, env] of [
      ['by default', {}],
      [
        'with empty entries',
        { PLATEN_GATEWAY_NAMESPACES: ',blu/,,woocommerce/, ,platen/', PLATEN_GATEWAY_CATEGORIES: ',' },
      ],
    ]) {
      test(`exposes only the usual namespaces ${what}`, async () => {
        const listed = names(await list({}, await platen.stdioClient({ env })));
        assert.deepEqual(
          listed.filter((name) => !/^(blu|platen)-/.test(name)),
          ['woocommerce-products-query'],
        );
      });
    }

    test('keeps the others out of every list', async () => {
      const listed = [...names(await list({})), ...names((await legacy.listTools()).tools)];
      assert.deepEqual(
        hidden.map(hyphens).filter((name) => listed.includes(name)),
        [],
      );
      const { did_you_mean } = await client.ability('vault-reed');
      assert.doesNotMatch(String(did_you_mean), /vault/);
    });

    for (const name of hidden) {
      test(`keeps ${name} from being described or called`, async () => {
        const { runs } = await watch(async () => {
          for (const spelling of [name, hyphens(name)]) {
            assertFailure(await schemaOf(spelling), 404, notAvailable);
            assertFailure(await client.ability(spelling), 404, notAvailable);
          }
          await assert.rejects(legacy.callTool({ name: hyphens(name) }), { code: -32602, message: /Tool not found/ });
          for (const route of [`${abilities}/${name}`, `${abilities}/${name}/run`]) {
            assertFailure(await client.ability('blu-run-api-function', { method: 'GET', route }), 404);
          }
        });
        assert.deepEqual(runs, []);
      });
    }

    test('lets an exposed ability run by its route', async () => {
      for (const [kind, method] of Object.entries(methods)) {
        const { runs } = await runApi(method, `${abilities}/harbour/${kind}/run`, { input: { berth: 'A' } });
        assert.deepEqual(names(runs), [`harbour/${kind}`]);
      }
    });

    const input = { berth: 'A' };
    const write = `${abilities}/vault/write/run`;
    const allowed = `${abilities}/harbour/write/run`;
    const batch = (path, body = { input }) => ({ requests: [{ method: 'POST', path, body }] });
    for (const [how, method, route, data = { input }] of [
      ['POST', 'POST', write],
      ['DELETE', 'DELETE', `${abilities}/vault/remove/run`],
      ['a route without its first slash', 'POST', write.slice(1)],
      ['a slash at the end', 'POST', `${write}/`],
      ['a backslash at the end', 'POST', `${write}\\`],
      ['a newline at the end', 'POST', `${write}%0A`],
      ['doubled slashes', 'POST', `/${write.replace('/vault', '//vault')}`],
      ['capitals', 'POST', '/WP-Abilities/V1/ABILITIES/vault/write/RUN'],
      ['percent-encoding', 'POST', '/wp-abilities/v1/%61bilities/vault%2Fwrite/run'],
      ['percent-encoding twice over', 'POST', '/wp-abilities/v1/%2561bilities/vault%252Fwrite/run'],
      ['dot segments', 'POST', `${abilities}/harbour/../vault/write/run`],
      ['the /wp-json prefix', 'POST', `/wp-json${write}`],
      ['a query', 'GET', `${abilities}/vault/read/run?input[berth]=A`, {}],
      ['a fragment', 'POST', `${write}#${allowed}`],
      ['rest_route', 'POST', `${allowed}?rest_route=${write}`],
      ['a name in the body', 'POST', allowed, { input, name: 'vault/write' }],
      ['a name in the query', 'POST', `${allowed}?name=vault/write`],
      ['a name after a space, which PHP drops', 'POST', `${allowed}?%20name=vault/write`],
      ['a name before a null byte, where PHP stops', 'POST', `${allowed}?name%00x=vault/write`],
      ['a name in the data of a GET', 'GET', `${abilities}/harbour/read/run`, { input, ' name': 'vault/read' }],
      ['a batch', 'POST', '/batch/v1', batch(write)],
      ['a name in a batch', 'POST', '/batch/v1', batch(allowed, { input, name: 'vault/write' })],
      ["a name in a batch's query", 'POST', '/batch/v1', batch(`${allowed}?name=vault/write`)],
    ]) {
      test(`holds against ${how}`, async () => {
        const { answer, runs } = await runApi(method, route, data);
        assert.deepEqual(
          names(runs).filter((name) => name.startsWith('vault/')),
          [],
        );
        assert.equal(answer.status, 'error', JSON.stringify(answer));
      });
    }

    for (const [how, route, data] of [
      ['as it is', abilities, { per_page: 100 }],
      ['in capitals', '/WP-ABILITIES/v1/Abilities/', { per_page: 100 }],
      ['without names', abilities, { per_page: 100, _fields: 'label,description' }],
      ['in an envelope', abilities, { per_page: 100, _envelope: 1 }],
      ['embedded in its category', '/wp-abilities/v1/categories/harbour', { _embed: 1 }],
    ]) {
      test(`holds for the list route ${how}`, async () => {
        assert.doesNotMatch(JSON.stringify((await runApi('GET', route, data)).answer), /vault|core\//);
      });
    }

    test('leaves the exposed abilities in the list route', async () => {
      const { answer } = await runApi('GET', abilities, { category: 'pilotage', _fields: 'name' });
      assert.ok(names(answer.message).includes('pilot/read'));
    });
  });
}

function describeLegacyMode() {
  describe('legacy mode', () => {
    test('lists tools that every client takes, however awkward their schemas', async () => {
      const { tools } = await legacy.listTools();
      assert.deepEqual(portabilityFaults(tools), []);
      const byName = Object.fromEntries(tools.map((one) => [one.name, one]));
      assert.deepEqual(byName['harbour-awkward'].inputSchema.required, ['needed']);
      assert.equal(byName['harbour-no-properties'].inputSchema.type, 'object');
      assert.equal(byName['harbour-read'].annotations.readOnlyHint, true);
      assert.equal(byName['harbour-remove'].annotations.destructiveHint, true);
      assert.notEqual(byName['harbour-unmarked'].annotations.readOnlyHint, true);
    });

    test('runs an ability as a tool, with the same answer', async () => {
      assert.deepEqual(await tool('harbour-read', { berth: 'A' }, legacy), { ran: 'harbour/read' });
      assert.deepEqual(await tool('harbour-read-nothing', undefined, legacy), { ran: 'harbour/read-nothing' });
      assert.deepEqual(await tool('harbour-give', { json: '[1]' }, legacy), { result: [1] });
    });

    test("passes on what the plugin's own schema allows", async () => {
      const input = { needed: 'x', loose: [1, 'a', { b: 2 }], either: null, choice: 3, nested: { rows: [[1], []] } };
      const { answer, runs } = await watch(() => tool('harbour-awkward', input, legacy));
      assert.deepEqual(
        runs.map((run) => run.input),
        [input],
        JSON.stringify(answer),
      );
    });

    test('answers invalid input as a failure of the tool', async () => {
      const { isError, content } = await legacy.callTool({ name: 'harbour-write', arguments: {} });
      assert.equal(isError, true);
      assert.match(content[0].text, /^Ability "harbour\/write" has invalid input\. Reason: .*berth/);
    });

    test('is off by default, when an ability is not a tool', async () => {
      await assert.rejects(client.callTool({ name: 'harbour-read', arguments: { berth: 'A' } }), { code: -32602 });
    });
  });
}

if (process.env.PLATEN_TEST_WORDPRESS === '6.1') {
  describeSiteWithoutTheApi();
} else {
  describeCatalog();
  describeInput();
  describeAnswers();
  describeWrites();
  describeAllowList();
  describeLegacyMode();
}
