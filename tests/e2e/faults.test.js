// Writes that are interrupted, that race, or that the journal cannot take.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';

import {
  assistant,
  blocks,
  connectedPlaten,
  paragraph,
  png,
  refused,
  startHarbour,
  succeeded,
  unique,
} from './fixtures/harbour.js';
import { DROP, startProxy } from './support/proxy.js';

const { site, wp } = await startHarbour();

const addPost = (fields) => wp.post('posts', { title: unique('Post '), status: 'publish', ...fields });
const isWrite = ({ method }) => method !== 'GET';
const never = () => new Promise(() => {});

async function newAssistant(platen, options) {
  return assistant(await platen.stdioClient(options));
}

async function platenBehindProxy(options) {
  const proxy = await startProxy(site.url, undefined, { rewrite: true });
  after(() => proxy.stop());
  return { proxy, platen: await connectedPlaten(site, { url: proxy.url, ...options }) };
}

// Each makes its own item, and gives the call and a way to see from WordPress whether the write is in force.
const writes = {
  async 'an update'() {
    const { id, title } = await addPost();
    return {
      call: ['blu-update-post', { id, title: 'Changed & "new"' }],
      inForce: async () => (await wp.get(`posts/${id}`)).title.raw !== title.raw,
    };
  },
  async 'a creation'() {
    const slug = unique('new-');
    return {
      call: ['blu-add-post', { title: `Nets & ${slug}`, slug, content: paragraph('Text') }],
      inForce: async () => (await wp.get(`posts?status=any,trash&slug=${slug}`)).length > 0,
    };
  },
  async 'a trashing'() {
    const { id, slug } = await addPost();
    return {
      call: ['blu-delete-post', { id }],
      inForce: async () => (await wp.get(`posts?status=publish&slug=${slug}`)).length === 0,
    };
  },
  async 'a deletion'() {
    const tag = await wp.post('tags', { name: unique('Tag ') });
    const { id } = await addPost({ tags: [tag.id] });
    return {
      call: ['blu-delete-tag', { id: tag.id }],
      inForce: async () => (await wp.get(`tags?post=${id}`))[0]?.name !== tag.name,
    };
  },
};

/** Asserts that the journal's one change, if it has any, agrees with WordPress, and undoes it if it was written. */
async function assertTruthful({ call }, inForce) {
  const written = await inForce();
  const [listed, ...others] = succeeded(await call('platen-list-changes')).message;
  assert.deepEqual(others, []);
  if (!listed) return assert.equal(written, false, 'The write is not in the journal.');

  const { outcome = 'written' } = succeeded(await call('platen-list-changes', { id: listed.id })).message;
  assert.equal(outcome, written ? 'written' : 'not_written');
  const undo = await call('platen-undo-change', { change_id: listed.id });
  assert.equal(undo.statusCode, written ? 200 : 409, JSON.stringify(undo));
  assert.equal(await inForce(), false);
}

/** Runs the call, and kills Platen while the proxy holds the request that `chosen` picks, or its reply. */
async function killAt(platen, proxy, [name, parameters], chosen, holds) {
  const running = platen.spawn(['call', name, JSON.stringify(parameters)]);
  proxy.handler = async (request, forward) => {
    if (!chosen(request)) return;
    if (holds === 'reply') await forward();
    await running.stop('SIGKILL');
    return DROP;
  };
  const { signal } = await running.exited;
  proxy.handler = () => {};
  return signal === 'SIGKILL';
}

describe('Platen is killed', { concurrency: true }, () => {
  for (const [what, prepare] of Object.entries(writes)) {
    test(`at any read before ${what}, and nothing is written or said to be`, async () => {
      const { proxy, platen } = await platenBehindProxy();
      const { call, inForce } = await prepare();
      let reachedWrite = false;
      for (let position = 1; !reachedWrite; ++position) {
        let seen = 0;
        const chosen = (request) => (reachedWrite = isWrite(request)) || ++seen === position;
        assert.ok(await killAt(platen, proxy, call, chosen, 'request'));
        // Spares the next run the wait for this one's lease to lapse.
        await platen.sql('DELETE FROM leases');
      }
      assert.equal(await inForce(), false);
      const { call: ask } = await newAssistant(platen);
      const rows = succeeded(await ask('platen-list-changes')).message;
      assert.equal(rows.length, 1);
      assert.notEqual(rows[0].outcome ?? 'written', 'written');
    });

    for (const [when, holds, afterWrite] of [
      ['as it sends', 'request', false],
      ['before it has the reply to', 'reply', false],
      ...(/trashing|deletion/.test(what) ? [['as it reads back', 'request', true]] : []),
    ]) {
      test(`${when} ${what}, and the journal tells the truth`, async () => {
        const { proxy, platen } = await platenBehindProxy();
        const { call, inForce } = await prepare();
        const chosen = afterWrite ? () => proxy.requests.slice(0, -1).some(isWrite) : isWrite;
        assert.ok(await killAt(platen, proxy, call, chosen, holds));
        const written = holds === 'reply' || afterWrite;
        assert.equal(await inForce(), written);
        const later = await newAssistant(platen);
        if (written || what !== 'a creation') return assertTruthful(later, inForce);

        // The posts that other tests create meanwhile might be this one, altered, so "unknown" is true as well.
        assert.match((await later.call('platen-list-changes', { id: 1 })).message.outcome, /^(not_written|unknown)$/);
        refused(await later.call('platen-undo-change', { change_id: 1 }), 409);
      });
    }
  }

  test('half way through an undo, and a second undo finishes it', async () => {
    const { proxy, platen } = await platenBehindProxy();
    const { call, inForce } = await writes['a deletion']();
    const later = await newAssistant(platen);
    const { change_id } = succeeded(await later.call(...call));
    const recreates = (request) => isWrite(request) && request.url.includes('/tags');
    assert.ok(await killAt(platen, proxy, ['platen-undo-change', { change_id }], recreates, 'reply'));
    succeeded(await later.call('platen-undo-change', { change_id }));
    assert.equal(await inForce(), false);
  });

  test('during an update, and a later edit by hand is not overwritten by its undo', async () => {
    const { proxy, platen } = await platenBehindProxy();
    const { call } = await writes['an update']();
    assert.ok(await killAt(platen, proxy, call, isWrite, 'reply'));
    await wp.post(`posts/${call[1].id}`, { title: 'By hand' });
    refused(await (await newAssistant(platen)).call('platen-undo-change', { change_id: 1 }), 409);
    assert.equal((await wp.get(`posts/${call[1].id}`)).title.raw, 'By hand');
  });
});

describe('the reply to a write does not come', () => {
  for (const [what, prepare] of Object.entries(writes)) {
    test(`${what} whose connection is lost is not sent again, and can be undone`, async () => {
      const { proxy, platen } = await platenBehindProxy();
      const { call, inForce } = await prepare();
      const writer = await newAssistant(platen);
      proxy.handler = async (request, forward) => (isWrite(request) ? forward().then(() => DROP) : undefined);
      refused(await writer.call(...call), 502, /unknown.*platen-list-changes/);
      assert.equal(proxy.requests.filter(isWrite).length, 1);
      proxy.handler = () => {};
      assert.ok(await inForce());
      await assertTruthful(writer, inForce);
    });
  }

  test('a timeout says that the outcome is unknown and how to check, and a late arrival is found', async () => {
    const { proxy, platen } = await platenBehindProxy();
    const { call, inForce } = await writes['an update']();
    const writer = await newAssistant(platen, { env: { PLATEN_SITES_TIMEOUT_SECONDS: '3' } });
    let deliver;
    proxy.handler = (request, forward) => {
      if (!isWrite(request)) return;
      deliver = forward;
      return never();
    };
    const { change_id, hint } = refused(await writer.call(...call), 504, /unknown/);
    assert.match(hint, new RegExp(`platen-list-changes.*${change_id}`));
    proxy.handler = () => {};
    assert.notEqual((await writer.call('platen-list-changes', { id: change_id })).message.outcome, undefined);

    await deliver();
    assert.ok(await inForce());
    await assertTruthful(writer, inForce);
  });
});

describe('edits of one post at the same moment', async () => {
  const platen = await connectedPlaten(site);
  const [one, other] = [await newAssistant(platen), await newAssistant(platen)];

  for (const [where, writers] of [
    ['one process', [one, one, one, one]],
    ['two processes', [one, other, one, other]],
  ]) {
    test(`from ${where} all arrive`, async () => {
      const lines = (state) => blocks(...writers.map((_, index) => paragraph(`${state} ${index}`)));
      const { id } = await addPost({ content: lines('Old') });
      const answers = await Promise.all(
        writers.map(({ call }, index) =>
          call('platen-edit-content', { id, edits: [{ find: `Old ${index}`, replace: `New ${index}` }] }),
        ),
      );
      answers.forEach(succeeded);
      assert.equal(await wp.content(`posts/${id}`), lines('New'));
    });

    test(`from ${where} at one version are refused but for one`, async () => {
      const { id } = await addPost();
      const { version } = await one.call('blu-get-post', { id });
      const answers = await Promise.all(
        writers.map(({ call }, index) => call('blu-update-post', { id, title: `By ${index}`, if_version: version })),
      );
      const statusCodes = answers.map(({ statusCode }) => statusCode);
      assert.deepEqual(statusCodes.toSorted(), [200, 409, 409, 409]);
      assert.equal((await wp.get(`posts/${id}`)).title.raw, `By ${statusCodes.indexOf(200)}`);
    });
  }
});

describe('the journal', () => {
  const failOn = (event) =>
    `CREATE TRIGGER failing BEFORE ${event} ON steps BEGIN SELECT RAISE(ABORT, 'disk is full'); END`;

  test('if it cannot be written, the write is not sent', async () => {
    const platen = await connectedPlaten(site);
    const writer = await newAssistant(platen);
    await platen.sql(failOn('INSERT'));
    const calls = [['blu-run-api-function', { method: 'POST', route: '/harbour/v1/horn' }]];
    for (const prepare of Object.values(writes)) calls.push((await prepare()).call);
    for (const call of calls) {
      const answer = await wp.unwritten(() => writer.call(...call));
      assert.ok(answer.statusCode >= 500);
      assert.match(answer.message, /Not written.*journal/);
    }
    assert.equal(await writer.changeCount(), 0);

    await platen.sql('DROP TRIGGER failing');
    succeeded(await writer.call(...calls[1]));
  });

  test('if it fails after the write, the answer is a success and the write can be undone', async () => {
    const platen = await connectedPlaten(site);
    const writer = await newAssistant(platen);
    const { call, inForce } = await writes['an update']();
    await platen.sql(failOn('UPDATE'));
    succeeded(await writer.call(...call));
    await platen.sql('DROP TRIGGER failing');
    await assertTruthful(writer, inForce);
  });

  test('it holds no password, and neither does the rest of the data folder', async () => {
    const platen = await connectedPlaten(site);
    const { call, api, batch } = await newAssistant(platen);
    const secret = () => unique('hush-hush-');
    const { id } = await addPost({ password: secret() });
    await wp.post('settings', { harbour_smtp_password: secret(), harbour_radio: { password: secret() } });
    const user = { username: 'purser', email: 'purser@example.test', password: secret(), roles: ['author'] };
    const userRoute = `/wp/v2/users/${succeeded(await call('blu-add-user', user)).message.id}`;
    for (const write of [
      () => api('POST', userRoute, { password: secret() }),
      () => api('POST', `${userRoute}?password=${secret()}`),
      () => call('blu-add-post', { title: 'Locked', content: 'Text', password: secret() }),
      () => batch([{ path: `/wp/v2/posts/${id}`, body: { password: secret() } }]),
      () => api('DELETE', `/wp/v2/posts/${id}`, { force: true }),
      () => api('POST', '/wp/v2/settings', { harbour_smtp_password: secret() }),
      () => api('POST', '/wp/v2/settings', { harbour_radio: { channel: 9, password: secret() } }),
      () => api('POST', `/harbour/v1/horn?key=${secret()}`, { login: secret() }),
    ]) {
      succeeded(await write());
    }

    const files = readdirSync(platen.dataDir, { recursive: true }).map((name) => join(platen.dataDir, name));
    const bytes = Buffer.concat(files.filter((file) => statSync(file).isFile()).map((file) => readFileSync(file)));
    assert.ok(bytes.includes('purser@example.test'));
    const { password } = site.users.administrator;
    for (const text of ['hush-hush', password, password.replaceAll(' ', '')]) assert.ok(!bytes.includes(text), text);
  });

  test('it keeps a change for journal.days, and then lets it go', async () => {
    const platen = await connectedPlaten(site, { env: { PLATEN_JOURNAL_DAYS: '10' } });
    const { call, undo, changeCount } = await newAssistant(platen);
    const { id } = await addPost();
    const old = await call('blu-update-post', { id, title: 'Eleven days ago' });
    const recent = await call('blu-update-post', { id, excerpt: 'Nine days ago' });
    await platen.sql(`UPDATE changes SET made_at = made_at - iif(id = ${old.change_id}, 11, 9) * 86400000`);
    assert.equal(await changeCount(), 1);
    refused(await undo(old), 404, /10 days/);
    succeeded(await undo(recent));
    assert.equal(await platen.sql(`SELECT count(*) FROM steps WHERE change_id = ${old.change_id}`), '0');
  });

  test('it stays within journal.megabytes by letting the oldest changes go', async () => {
    const platen = await connectedPlaten(site, { env: { PLATEN_JOURNAL_MEGABYTES: '1' } });
    const { call, undo } = await newAssistant(platen);
    const deleteFileOf = async (bytes) => {
      const { id } = await wp.upload('large.png', Buffer.concat([png(1), randomBytes(bytes)]));
      return succeeded(await call('blu-delete-media', { id }));
    };
    const deletions = [];
    for (let count = 0; count < 5; ++count) deletions.push(await deleteFileOf(400_000));
    assert.ok(Number(await platen.sql('SELECT sum(length(content)) FROM step_files')) <= 2 ** 20);
    refused(await undo(deletions[0]), 404);

    assert.match((await deleteFileOf(1_200_000)).no_undo, /file/);
    succeeded(await undo(deletions.at(-1)));
  });
});
