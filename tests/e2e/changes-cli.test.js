// `platen changes` and `platen undo`.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { assistant, connectedPlaten, longContent, startHarbour, succeeded, unique } from './fixtures/harbour.js';

const { site, wp } = await startHarbour();
const escape = '\x1b';

const addPost = (fields) => wp.post('posts', { title: unique('Post '), status: 'publish', ...fields });
const titleOf = async ({ id }) => (await wp.get(`posts/${id}`)).title.raw;

/** A Platen with an empty journal, and two assistants that write through it. */
async function newDesk() {
  const platen = await connectedPlaten(site);
  const named = async (name) => assistant(await platen.stdioClient({ args: ['--name', name] }));
  const assistants = { writer: await named('writer'), editor: await named('editor') };

  async function output(args, options) {
    const { code, stdout, stderr } = await platen.cli(args.map(String), options);
    assert.equal(code, 0, stderr);
    return stdout;
  }
  return {
    output,
    json: async (args) => JSON.parse(await output([...args, '--json'])),
    async failure(args) {
      const { code, stderr } = await wp.unwritten(() => platen.cli(args.map(String)));
      assert.ok(code > 0, `It ended with ${code}.`);
      return stderr;
    },
    write: async (by, name, parameters) => succeeded(await assistants[by].call(name, parameters)).change_id,
  };
}

describe('platen changes', async () => {
  const { output, json, failure, write } = await newDesk();
  const empty = await json(['changes']);
  const post = await addPost({ title: 'Tide tables', content: longContent(3000) });
  const edits = [{ find: 'Entry 9:', replace: 'Entry nine:' }];
  const edit = await write('writer', 'platen-edit-content', { id: post.id, edits });
  const rename = await write('editor', 'blu-update-post', { id: post.id, title: 'Tide times' });

  test('it lists who changed what and when, newest first', async () => {
    const [header, ...rows] = (await output(['changes'])).trimEnd().split('\n');
    assert.match(header, /^ID +TIME +SITE +BY +WHAT$/);
    assert.equal(rows.length, 2);
    assert.match(rows[0], new RegExp(`^${rename} +\\d{4}-.* main +editor +update post .*"Tide tables": title`));
    assert.match(rows[1], new RegExp(`^${edit} .* writer .*: content`));
  });

  test('an empty journal is an empty list', () => assert.deepEqual(empty, []));

  for (const [filter, ids] of [
    [['--by', 'writer'], [edit]],
    [['--by', 'nobody'], []],
    [['--limit', '1'], [rename]],
    [['--since', '1h', '--site', 'main'], [rename, edit]],
    [['--since', '2099-01-01T00:00Z'], []],
  ]) {
    test(`${filter.join(' ')} selects ${ids.length}`, async () => {
      assert.deepEqual(
        (await json(['changes', ...filter])).map(({ id }) => id),
        ids,
      );
    });
  }

  test('show prints the diff, without colour in a pipe', async () => {
    const text = await output(['changes', 'show', edit]);
    assert.match(text, /by writer with platen.edit-content/);
    assert.match(text, /^-<p>Entry 9:.*\n\+<p>Entry nine:/m);
    assert.ok(!text.includes(escape));
  });

  test('show colours what went red and what came green', async () => {
    const text = await output(['changes', 'show', rename], { env: { FORCE_COLOR: '1' } });
    assert.ok(text.includes(`${escape}[31m- "Tide tables"${escape}[0m`), text);
    assert.ok(text.includes(`${escape}[32m+ "Tide times"${escape}[0m`), text);
  });

  test('show --json has the diff as data', async () => {
    const { id, by, site, diff } = await json(['changes', 'show', rename]);
    assert.deepEqual([id, by, site], [rename, 'editor', 'main']);
    assert.deepEqual(diff, [{ path: 'title', from: 'Tide tables', to: 'Tide times' }]);
  });

  for (const [args, pattern] of [
    [['changes', 'show', 999], /no change 999/],
    [['changes', '--since', 'whenever'], /whenever/],
    [['changes', '--site', 'elsewhere'], /elsewhere/],
  ]) {
    test(`${args.join(' ')} fails and says why`, async () => assert.match(await failure(args), pattern));
  }
});

test('control characters from the site are printed as text', async () => {
  const { output, write } = await newDesk();
  const controls = [`${escape}[2J`, '\x07', '\r', '\x9b', '\x7f'];
  const text = `Before${controls.join('')}after`;
  const { id } = await addPost({ title: text, content: `${longContent(3000)}\n${text}` });
  const change = await write('writer', 'blu-update-post', { id, title: 'Plain', content: longContent(3000) });
  for (const args of [['changes'], ['changes', 'show', change], ['undo', change, '--dry-run']]) {
    const printed = await output(args);
    assert.match(printed, /Before.*after/);
    for (const control of controls) assert.ok(!printed.includes(control), JSON.stringify([args, control]));
  }
});

describe('platen undo', () => {
  test('it takes a change back once, and the list then says so', async () => {
    const { output, failure, write } = await newDesk();
    const post = await addPost();
    const change = await write('writer', 'blu-update-post', { id: post.id, title: 'Changed' });
    assert.match(await output(['undo', change]), new RegExp(`^Undid ${change}, as change ${change + 1}`));
    assert.equal(await titleOf(post), post.title.raw);
    assert.match(await output(['changes']), new RegExp(`writer .*undone by ${change + 1}`));
    assert.match(await failure(['undo', change]), /already/);
  });

  test('it names the new id of an item that it brings back, in text and in JSON', async () => {
    const { output, json, write } = await newDesk();
    const tag = await wp.post('tags', { name: 'Deleted twice' });
    const text = await output(['undo', await write('writer', 'blu-delete-tag', { id: tag.id })]);
    const [{ id }] = await wp.get(`tags?slug=${tag.slug}`);
    assert.match(text, new RegExp(`${tag.id} is back with the id ${id}`));

    const [result] = await json(['undo', await write('writer', 'blu-delete-tag', { id })]);
    assert.equal((await wp.get(`tags/${result.message.restored[0].new_id}`)).name, 'Deleted twice');
  });

  test('--dry-run shows what would change, and claims no undo', async () => {
    const { output, json, write } = await newDesk();
    const post = await addPost();
    const change = await write('writer', 'blu-update-post', { id: post.id, title: 'Changed' });
    const text = await wp.unwritten(() => output(['undo', change, '--dry-run']));
    assert.ok(text.includes(`- "Changed"\n+ "${post.title.raw}"`), text);
    assert.doesNotMatch(text, /Undid/);
    assert.equal((await json(['changes'])).length, 1);
  });

  test('a later edit stops it, until --force', async () => {
    const { output, failure, write } = await newDesk();
    const post = await addPost();
    const change = await write('writer', 'blu-update-post', { id: post.id, title: 'Changed' });
    await wp.post(`posts/${post.id}`, { title: 'By hand' });
    assert.match(await failure(['undo', change]), /title.*--force/s);
    await output(['undo', change, '--force']);
    assert.equal(await titleOf(post), post.title.raw);
  });

  test('--since with --by takes back all that one assistant did, and nothing else', async () => {
    const { output, failure, write } = await newDesk();
    const [one, other] = [await addPost(), await addPost()];
    await write('writer', 'blu-update-post', { id: one.id, title: 'By the writer' });
    await write('editor', 'blu-update-post', { id: other.id, title: 'By the editor' });
    await write('writer', 'blu-delete-post', { id: one.id });
    assert.match(await failure(['undo', '--since', '1h']), /writer, editor.*--by/s);

    await output(['undo', '--since', '1h', '--by', 'writer']);
    assert.deepEqual(await wp.fields(`posts/${one.id}`, ['title', 'status']), {
      title: one.title.raw,
      status: 'publish',
    });
    assert.equal(await titleOf(other), 'By the editor');
  });

  test("--since does not count the person's own undos as another assistant's changes", async () => {
    const { output, write } = await newDesk();
    const [one, other] = [await addPost(), await addPost()];
    await write('writer', 'blu-update-post', { id: one.id, title: 'Changed' });
    await output(['undo', await write('writer', 'blu-update-post', { id: other.id, title: 'Changed' })]);
    await output(['undo', '--since', '1h']);
    assert.deepEqual([await titleOf(one), await titleOf(other)], [one.title.raw, other.title.raw]);
  });

  test('--since leaves the site as it began when the assistant has undone some of its own changes', async () => {
    const { output, write } = await newDesk();
    const post = await addPost();
    const tag = await wp.post('tags', { name: 'Wavering' });
    await wp.post(`posts/${post.id}`, { tags: [tag.id] });
    const changes = [
      await write('writer', 'blu-update-post', { id: post.id, title: 'Changed' }),
      await write('writer', 'blu-delete-tag', { id: tag.id }),
    ];
    await write('writer', 'platen-undo-change', { change_id: changes });
    await output(['undo', '--since', '1h', '--by', 'writer']);
    assert.equal(await titleOf(post), post.title.raw);
    assert.equal((await wp.get(`tags?post=${post.id}`))[0]?.name, 'Wavering');
  });

  test('it undoes nothing unless told which changes', async () => {
    const { failure, write } = await newDesk();
    await write('writer', 'blu-update-post', { id: (await addPost()).id, title: 'Changed' });
    assert.match(await failure(['undo']), /--since/);
    assert.match(await failure(['undo', '--by', 'writer']), /--since/);
    assert.match(await failure(['undo', 1, 999]), /999/);
  });
});
