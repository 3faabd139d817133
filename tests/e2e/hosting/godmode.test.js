// WP Godmode through the panel, with a stand-in for the plugin under real WP-CLI.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { root } from '../support/process.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { sitePhp } from './support/site-php.js';

let panel, site;

const get = (path, query) => panel.api('GET', `${site.path}/godmode/${path}`, { query });

before(async () => {
  panel = await startPanel();
  site = await panel.createSite({ slug: 'shop' });
});

after(() => panel?.stop());

test('without the plugin the answer is 409, with what WP-CLI said', async () => {
  const { details } = assertRefused(await get('chats'), 409, /Godmode/);
  assert.partialDeepStrictEqual(details, { exitCode: 1, stdout: '' });
  assert.match(details.stderr, /'godmode' is not a registered wp command/);
});

describe('with the plugin', () => {
  let chatId;

  before(async () => {
    const folder = join(site.folder, 'wp-content/plugins/godmode');
    cpSync(join(root, 'tests/e2e/plugins/godmode-stand-in'), folder, { recursive: true });
    await site.wp('plugin', 'activate', 'godmode');
  });

  test('an assistant reads the help, sends a message, waits, approves the plan and gets the reply', async () => {
    const client = await panel.mcp({ token: await panel.key({ access: 'manage' }) });
    async function succeed(tool, args) {
      const answer = await client.tool(tool, args);
      assert.equal(answer.status, 200, JSON.stringify(answer));
      return answer.body;
    }
    const read = (path, query) => succeed('wpl7_api_get', { path: site.path + path, query });
    async function godmode(args, stdin) {
      const body = { args: ['godmode', ...args, '--label=tests'], stdin, checkpoint: false };
      const { stdout } = await succeed('wpl7_api_dangerous', { method: 'POST', path: `${site.path}/wp/cli`, body });
      return JSON.parse(stdout.trim().split('\n').at(-1));
    }

    const help = await read('/wp/cli/help', { command: 'godmode' });
    assert.match(help.help, /chat/);
    assert.match(help.panel, /\/godmode\/chats/);

    const sent = await godmode(['chat', 'send', '--new', '--message=-'], 'Harbour Lights; été 2027');
    chatId = sent.chat_id;
    const chat = (query) => read(`/godmode/chats/${chatId}`, query);
    assert.equal((await chat({ wait: 30, after: sent.after })).state, 'waiting_for_input');

    const [card] = (await chat({ pending: true })).pending;
    assert.equal(card.plan, 'Rename the site to Harbour Lights; été 2027');
    assert.equal(await sitePhp(site, `return get_option('blogname');`), 'shop');
    await godmode(['chat', 'answer', card.chat_id, `--input-id=${card.input_id}`, '--approve']);

    assert.partialDeepStrictEqual(await chat({ wait: 30, after: sent.after }), { state: 'idle', digest: 'Renamed.' });
    assert.deepEqual((await chat({ last: 3 })).turns.at(-1).changed, ['blogname']);
    assert.equal(await sitePhp(site, `return get_option('blogname');`), 'Harbour Lights; été 2027');
  });

  test('chats and agents are listed, from the last line that is an answer', async () => {
    assert.partialDeepStrictEqual((await get('chats')).body, { ok: true, chats: [{ chat_id: chatId }] });
    assert.partialDeepStrictEqual((await get('agents')).body, { ok: true, agents: [{ name: 'Renamer' }] });
  });

  test('each request runs its own command, with ids in lower case', async () => {
    const upper = chatId.toUpperCase();
    const cases = [
      ['chats', { parent: upper }, `list --parent=${chatId}`],
      [`chats/${upper}`, {}, `read ${chatId} --max-chars=20000`],
      [`chats/${chatId}`, { after: -1, wait: 0 }, `read ${chatId} --after=-1 --max-chars=20000`],
      [`chats/${chatId}`, { last: 50, pending: false }, `read ${chatId} --last=50 --max-chars=20000`],
      [`chats/${chatId}`, { pending: true }, `read ${chatId} --pending --max-chars=20000`],
      [`chats/${chatId}`, { wait: 1, after: 0 }, `wait ${chatId} --timeout=1 --after=0 --max-chars=20000`],
    ];
    const answers = await Promise.all(cases.map(([path, query]) => get(path, query)));
    assert.deepEqual(
      answers.map(({ body }) => body.words.join(' ')),
      cases.map(([, , words]) => `godmode chat ${words}`),
    );
  });

  test('identical calls at one time share a process, and a later one does not', async () => {
    const wait = async () => (await get(`chats/${chatId}`, { wait: 1 })).body.process;
    const together = await Promise.all([wait(), wait(), wait()]);
    assert.equal(new Set(together).size, 1);
    assert.notEqual(await wait(), together[0]);
  });

  test("the plugin's own refusal is passed on as 200", async () => {
    const { status, body } = await get(`chats/${randomUUID()}`);
    assert.equal(status, 200);
    assert.partialDeepStrictEqual(body, { ok: false, error: 'There is no such chat.' });
  });

  test('ids that are not UUIDs, values out of range and options that clash are 400', async () => {
    assertRefused(await get('chats/--help'), 400);
    assertRefused(await get('chats', { parent: 'first' }), 400, /parent/);
    const queries = [
      ...[{ wait: 41 }, { after: -2 }, { last: 0 }, { last: 51 }],
      ...[{ after: 1 }, { wait: 1 }].map((query) => ({ ...query, last: 3 })),
      ...[{ after: 1 }, { wait: 1 }, { last: 3 }].map((query) => ({ ...query, pending: true })),
    ];
    for (const query of queries) {
      assertRefused(await get(`chats/${chatId}`, query), 400, new RegExp(Object.keys(query).at(-1)));
    }
  });

  test('a command that waits is not queued, as it would hold up the site', async () => {
    const queued = (...args) => ({ body: { args: ['godmode', 'chat', ...args], async: true, checkpoint: false } });
    const send = ['send', chatId, '--message=Later', '--label=tests'];
    for (const options of [queued('wait', chatId, '--timeout=1'), queued(...send, '--wait=5')]) {
      assertRefused(await panel.api('POST', `${site.path}/wp/cli`, options), 400, /wait/);
    }
    await panel.job('POST', `${site.path}/wp/cli`, queued(...send, '--wait=0'));
    assert.equal((await get(`chats/${chatId}`)).body.state, 'working');
  });

  test('output without an answer is 502, with that output', async () => {
    await sitePhp(site, `update_option('godmode_stand_in_broken', true);`);
    const { details } = assertRefused(await get('agents'), 502);
    assert.deepEqual(details, {
      exitCode: 1,
      stdout: 'Half an answer\n',
      stderr: 'Error: The stand-in was told to break.\n',
    });
  });
});
