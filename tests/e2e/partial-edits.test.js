// platen-outline-content and platen-edit-content.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import {
  assistant,
  blocks,
  connectedPlaten,
  heading,
  longContent,
  paragraph,
  refused,
  startHarbour,
  succeeded,
} from './fixtures/harbour.js';

const { site, wp } = await startHarbour();
const { call, undo } = assistant(await (await connectedPlaten(site)).stdioClient());
const theme = await wp.theme();

const group = (...inner) =>
  `<!-- wp:group -->\n<div class="wp-block-group">${blocks(...inner)}</div>\n<!-- /wp:group -->`;
const title = heading('Prices');
const search = '<!-- wp:search {"label":"Nets \\u0026 pots"} /-->';
const day = paragraph('A day costs 10&nbsp;€ 🌊');
const week = paragraph("A week costs 50 €, says Ann's C:\\log");
const content = blocks(title, search, group(day, week));

const addPost = async (text = content) => (await wp.post('posts', { title: 'Fees', content: text })).id;
const edit = (id, edits, more) => call('platen-edit-content', { id, edits, ...more });

for (const [type, collection, fields] of [
  ['post', 'posts'],
  ['page', 'pages', { status: 'private' }],
  ['boat', 'boats', { status: 'publish' }],
  ['wp_block', 'blocks'],
  ['wp_template', 'templates', { slug: 'fees' }],
  ['wp_template_part', 'template-parts', { slug: 'fees-part' }],
]) {
  test(`a ${type} is outlined, edited and undone, with or without its post_type`, async () => {
    const { id } = await wp.post(collection, { title: 'Fees', content, ...fields });
    for (const more of [{ post_type: type }, {}]) {
      const outline = succeeded(await call('platen-outline-content', { id, ...more }));
      assert.deepEqual(
        outline.message.map(({ path, block }) => `${path} ${block}`),
        ['0 heading', '1 search', '2 group', '2.0 paragraph', '2.1 paragraph'],
      );
      const edits = [{ find: '50 €', replace: '$1 & 60 €' }];
      const write = succeeded(await edit(id, edits, { if_version: outline.version, ...more }));
      assert.equal(write.not_applied, undefined);
      assert.equal(await wp.content(`${collection}/${id}`), content.split('50 €').join('$1 & 60 €'));
      succeeded(await undo(write));
      assert.equal(await wp.content(`${collection}/${id}`), content);
    }
  });
}

test("an edit of the theme's own template is undone back to the theme", async () => {
  const id = `${theme.stylesheet}//404`;
  const before = await wp.fields(`templates/${id}`, ['source', 'content']);
  const write = succeeded(await edit(id, [{ op: 'insert', markup: paragraph('Lost at sea') }]));
  const edited = await wp.content(`templates/${id}`);
  assert.ok(edited.startsWith(before.content.trimEnd()) && edited.includes('Lost at sea'));
  assert.equal(write.not_applied, undefined);
  succeeded(await undo(write));
  assert.deepEqual(await wp.fields(`templates/${id}`, ['source', 'content']), before);
});

test("an outline has short texts, and a path gives one block's markup", async () => {
  const id = await addPost();
  assert.deepEqual((await call('platen-outline-content', { id })).message[0], {
    path: '0',
    block: 'heading',
    text: 'Prices',
  });
  assert.equal((await call('platen-outline-content', { id, path: '2.1' })).message.markup, week);
  refused(await call('platen-outline-content', { id, path: '2.7' }), 404, /2\.1/);
});

describe('each edit changes its own bytes and no others', () => {
  const added = paragraph('New');
  for (const [what, edits, expected] of [
    ['find within a block', [{ find: 'costs', replace: 'is', path: '2.1' }], content.replace('week costs', 'week is')],
    ['find with an empty replacement', [{ find: ' 🌊', replace: '' }], content.replace(' 🌊', '')],
    ['insert at the end', [{ op: 'insert', markup: added }], blocks(content, added)],
    ['insert after a block', [{ op: 'insert', path: '2.0', markup: added }], content.replace(day, blocks(day, added))],
    ['replace', [{ op: 'replace', path: '2', markup: added }], blocks(title, search, added)],
    ['delete', [{ op: 'delete', path: '0' }], blocks(search, group(day, week))],
    ['move', [{ op: 'move', path: '2.1', to: '0', position: 'before' }], blocks(week, title, search, group(day))],
    [
      'set_attributes',
      [{ op: 'set_attributes', path: '1', attributes: { width: 50 } }],
      content.replace('pots"}', 'pots","width":50}'),
    ],
    [
      'several, whose paths do not shift',
      [
        { op: 'delete', path: '0' },
        { op: 'replace', path: '1', markup: added },
        { find: 'A day', replace: 'An hour' },
      ],
      blocks(added, group(day.replace('A day', 'An hour'), week)),
    ],
  ]) {
    test(what, async () => {
      const id = await addPost();
      assert.equal(succeeded(await edit(id, edits)).not_applied, undefined);
      assert.equal(await wp.content(`posts/${id}`), expected);
    });
  }
});

describe('an edit that is refused writes nothing', async () => {
  const id = await addPost();
  const good = { find: 'Prices', replace: 'Fees' };

  for (const [what, find, paths] of [
    ['occurs twice', 'costs', ['2.0', '2.1']],
    ['is written as a visitor sees it', 'A day costs 10 €', ['2.0']],
    ['has curly quotes', 'says Ann’s', ['2.1']],
    ['is nowhere', 'Lighthouse', []],
  ]) {
    test(`text that ${what} is 409, with its matches`, async () => {
      const answer = refused(await wp.unwritten(() => edit(id, [good, { find, replace: 'x' }])), 409, /edits\[1\]/);
      assert.deepEqual(
        answer.matches.map(({ path }) => path),
        paths,
      );
      for (const { text } of answer.matches) assert.ok(content.includes(text), text);
    });
  }

  for (const [what, write, statusCode, pattern] of [
    ['an unknown path', () => edit(id, [{ op: 'delete', path: '9' }]), 404, /9/],
    ['edits that overlap', () => edit(id, [good, { op: 'delete', path: '0' }]), 400, /same part/],
    ['a block left open', () => edit(id, [{ find: '<!-- /wp:group -->', replace: '' }]), 400, /group/],
    ['no edits', () => edit(id, []), 400, /edits/],
    ['an unknown id', () => edit(999999, [good]), 404, /999999/],
    ['the id of another type', () => edit(id, [good], { post_type: 'page' }), 404],
    ['an unknown type', () => edit(id, [good], { post_type: 'barge' }), 400, /boat/],
    ['an old version', () => edit(id, [good], { if_version: '0123456789' }), 409, /version/],
  ]) {
    test(`${what} is ${statusCode}`, async () => refused(await wp.unwritten(write), statusCode, pattern));
  }

  test("another user's post is 403 for an author", async () => {
    const author = assistant(await (await connectedPlaten(site, { as: 'author' })).stdioClient());
    await wp.post(`posts/${id}`, { status: 'publish' });
    refused(await wp.unwritten(() => author.call('platen-edit-content', { id, edits: [good] })), 403);
  });
});

test('one word of a 70 KB post is changed with a short answer', async () => {
  const long = longContent(70_000);
  const id = await addPost(long);
  const answer = succeeded(await edit(id, [{ find: 'Entry 500:', replace: 'Note 500:' }]));
  assert.ok(JSON.stringify(answer).length < 500, JSON.stringify(answer));
  assert.equal(await wp.content(`posts/${id}`), long.replace('Entry 500:', 'Note 500:'));
});

test('deleting most of a post by path needs no replace_all', async () => {
  const id = await addPost(blocks(title, group(longContent(3000))));
  succeeded(await edit(id, [{ op: 'delete', path: '1' }]));
  assert.equal(await wp.content(`posts/${id}`), title);
});

test('a post in the trash or with a password is found and edited as it is', async () => {
  const [trashed, locked] = [await addPost(), await addPost()];
  await wp.delete(`posts/${trashed}`);
  await wp.post(`posts/${locked}`, { status: 'publish', password: 'open-sesame' });
  for (const id of [trashed, locked]) {
    const before = await wp.fields(`posts/${id}`, ['status', 'password', 'content']);
    succeeded(await edit(id, [{ find: 'Prices', replace: 'Fees' }]));
    const expected = { ...before, content: content.replace('Prices', 'Fees') };
    assert.deepEqual(await wp.fields(`posts/${id}`, ['status', 'password', 'content']), expected);
  }
});
