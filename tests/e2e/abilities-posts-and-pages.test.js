// The abilities for posts and pages, and through them the rules that every built-in ability follows.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { callsOf, ids, keys, paragraph, pick, startGateway, unknownId } from './abilities-support.js';

const { site, platen, stored, create, insertPosts, requestsDuring, succeed, refuse, refuseInput } = await startGateway({
  plugin: `add_action('init', fn() => register_post_meta('post', 'berth', [
    'show_in_rest' => true, 'single' => true, 'type' => 'string',
  ]));`,
});

const statuses = ['publish', 'future', 'draft', 'pending', 'private', 'trash'];
const rowFields = ['date', 'id', 'link', 'status', 'title'];
const body = paragraph('Spring tides run high.');

const seeded = await insertPosts(
  ['post', 'page'].flatMap((type) =>
    statuses.map((status, day) => ({
      post_type: type,
      post_status: status,
      post_title: `Harbour ${status}`,
      post_content: body,
      post_date: `${status === 'future' ? 2099 : 2020}-01-1${day} 12:00:00`,
    })),
  ),
);
const [published] = seeded;
const knots = await insertPosts(Array.from({ length: 12 }, (_, n) => ({ post_title: `Knot ${n + 10}` })));

for (const [type, id] of [
  ['post', published],
  ['page', seeded[statuses.length]],
]) {
  const search = `blu-${type}s-search`;

  describe(`${type}s`, () => {
    for (const [status, expected] of [
      [undefined, ['draft', 'future', 'pending', 'private', 'publish']],
      ['', ['draft', 'future', 'pending', 'private', 'publish']],
      ['draft,private', ['draft', 'private']],
      ['trash', ['trash']],
    ]) {
      test(`${search} with the status ${JSON.stringify(status)} finds ${expected.join(', ')}`, async () => {
        const { message, total } = await succeed(search, { search: 'Harbour', status });
        assert.deepEqual(message.map((row) => row.status).sort(), expected);
        assert.equal(total, expected.length);
        for (const row of message) assert.deepEqual(keys(row), rowFields);
      });
    }

    test(`blu-get-${type} gives the editable fields with raw content, and no rendered copy or links`, async () => {
      const { statusCode, message } = await succeed(`blu-get-${type}`, { id });
      const fields = ['id', 'slug', 'status', 'date', 'author', 'featured_media'];
      assert.equal(statusCode, 200);
      assert.deepEqual(pick(message, ...fields), pick(await stored(`${type}s/${id}`), ...fields));
      assert.equal(message.title.raw, 'Harbour publish');
      assert.deepEqual(message.content, { raw: body });
      assert.doesNotMatch(JSON.stringify(message), /_links|"guid"/);
    });

    test(`blu-add-${type} stores a draft and answers with a row that does not echo the body`, async () => {
      const answer = await succeed(`blu-add-${type}`, { title: 'Neap — 小潮', content: body, excerpt: 'Low' });
      assert.deepEqual([answer.statusCode, keys(answer.message), answer.not_applied], [201, rowFields, undefined]);
      const item = await stored(`${type}s/${answer.message.id}`);
      assert.deepEqual(
        [item.status, item.title.raw, item.content.raw, item.excerpt.raw],
        ['draft', 'Neap — 小潮', body, 'Low'],
      );
    });

    test(`blu-update-${type} changes the fields that it is given and no others`, async () => {
      const { id } = await create(`${type}s`, { title: 'Old', content: body, excerpt: 'Gone' });
      const answer = await succeed(`blu-update-${type}`, { id, title: 'New', excerpt: '', status: 'publish' });
      assert.deepEqual([answer.statusCode, keys(answer.message), answer.not_applied], [200, rowFields, undefined]);
      const item = await stored(`${type}s/${id}`);
      assert.deepEqual([item.status, item.title.raw, item.content.raw, item.excerpt.raw], ['publish', 'New', body, '']);
    });

    test(`blu-delete-${type} moves to the trash even when given force, and a second time is 410`, async () => {
      const { id } = await create(`${type}s`, { title: 'Doomed', content: body });
      const { message } = await succeed(`blu-delete-${type}`, { id, force: true });
      assert.deepEqual(keys(message), rowFields);
      await refuse(410, `blu-delete-${type}`, { id, force: true });
      assert.equal((await stored(`${type}s/${id}`)).status, 'trash');
    });

    for (const verb of ['get', 'update', 'delete']) {
      test(`blu-${verb}-${type} passes on WordPress's own error for an unknown id`, async () => {
        const { message } = await refuse(404, `blu-${verb}-${type}`, {
          id: unknownId,
          ...(verb === 'update' && { title: 'None' }),
        });
        assert.deepEqual(message, { code: 'rest_post_invalid_id', message: 'Invalid post ID.', data: { status: 404 } });
      });
    }
  });
}

test("a page's order is stored as menu_order, with its parent", async () => {
  const parent = seeded[statuses.length];
  const added = await succeed('blu-add-page', { title: 'Child', content: body, parent, order: 7 });
  const { id } = added.message;
  assert.deepEqual(pick(await stored(`pages/${id}`), 'parent', 'menu_order'), { parent, menu_order: 7 });
  const updated = await succeed('blu-update-page', { id, parent: 0, order: -2 });
  assert.deepEqual(pick(await stored(`pages/${id}`), 'parent', 'menu_order'), { parent: 0, menu_order: -2 });
  assert.deepEqual([added.not_applied, updated.not_applied], [undefined, undefined]);
});

describe('paging', () => {
  for (const [parameters, rows, page, pages] of [
    [{}, knots.slice(0, 10), 1, 2],
    [{ page: 2 }, knots.slice(10), 2, 2],
    [{ page: '2', per_page: '5' }, knots.slice(5, 10), 2, 3],
    [{ per_page: 100 }, knots, 1, 1],
    [{ page: 9 }, [], 9, 2],
  ]) {
    test(`${JSON.stringify(parameters)} gives ${rows.length} of twelve posts, with the totals`, async () => {
      const answer = await succeed('blu-posts-search', { search: 'Knot', orderby: 'id', order: 'asc', ...parameters });
      assert.deepEqual([ids(answer.message), answer.total, answer.page, answer.pages], [rows, 12, page, pages]);
    });
  }

  test('a search that matches nothing is an empty list', async () => {
    const { message, total } = await succeed('blu-posts-search', { search: 'kraken' });
    assert.deepEqual([message, total], [[], 0]);
  });

  test('a page size outside 1 to 100 is refused by name', async () => {
    for (const per_page of [0, 101]) {
      assert.match(JSON.stringify((await refuse(400, 'blu-posts-search', { per_page })).message), /per_page/);
    }
  });
});

describe('fields', () => {
  test('a search is one request, for only the fields of a row', async () => {
    await succeed('blu-posts-search');
    const requests = await requestsDuring(() => succeed('blu-posts-search', { search: 'Knot' }));
    assert.equal(requests.length, 1);
    const fields = new URL(requests[0].uri, site.url).searchParams.get('_fields');
    assert.deepEqual(fields.replaceAll('.rendered', '').split(',').sort(), rowFields);
  });

  for (const _fields of ['id,slug', 'id, slug', ['id', 'slug']]) {
    test(`_fields ${JSON.stringify(_fields)} picks those fields of a row and of an item`, async () => {
      const expected = { id: published, slug: 'harbour-publish' };
      assert.deepEqual((await succeed('blu-posts-search', { include: [published], _fields })).message, [expected]);
      assert.deepEqual((await succeed('blu-get-post', { id: published, _fields })).message, expected);
    });
  }

  test('_fields reaches into a field', async () => {
    const { message } = await succeed('blu-get-post', { id: published, _fields: 'title.raw' });
    assert.deepEqual(message, { title: { raw: 'Harbour publish' } });
  });

  test('_fields "*" gives the whole reply', async () => {
    const item = await succeed('blu-get-post', { id: published, _fields: '*' });
    assert.deepEqual(item.message, await stored(`posts/${published}`));
    const list = await succeed('blu-posts-search', { include: [published], _fields: '*' });
    assert.deepEqual(list.message, (await site.rest('GET', `/wp/v2/posts?include=${published}`)).body);
  });
});

describe('input', () => {
  test('keys that only the route declares are passed on, in writes and reads', async () => {
    const category = await create('categories', { name: 'Moorings' });
    const fields = { slug: 'north-quay', categories: [category.id], sticky: true };
    const answer = await succeed('blu-add-post', { title: 'Quay', content: body, meta: { berth: 'B2' }, ...fields });
    const post = await stored(`posts/${answer.message.id}`);
    assert.deepEqual([pick(post, ...Object.keys(fields)), post.meta.berth], [fields, 'B2']);
    assert.equal(answer.not_applied, undefined);
    assert.deepEqual(ids((await succeed('blu-posts-search', { categories: [category.id] })).message), [post.id]);
  });

  test('a key that the route does not take is reported by a write, which stores the rest', async () => {
    const { message, not_applied } = await succeed('blu-add-post', { title: 'Buoy', content: body, colour: 'red' });
    assert.deepEqual(
      not_applied.map((entry) => entry.path),
      ['colour'],
    );
    assert.equal((await stored(`posts/${message.id}`)).title.raw, 'Buoy');
  });

  test('numbers and booleans may come as strings', async () => {
    const { id } = await create('posts', { title: 'Loose' });
    const answer = await succeed('blu-update-post', { id: `${id}`, sticky: 'true', author: '2' });
    assert.deepEqual(pick(await stored(`posts/${id}`), 'sticky', 'author'), { sticky: true, author: 2 });
    assert.equal(answer.not_applied, undefined);
  });

  test('a search term reaches WordPress whole, whatever characters it has', async () => {
    const { id } = await create('posts', { title: 'C++ #1 100% a=b? 潮' });
    assert.deepEqual(ids((await succeed('blu-posts-search', { search: 'C++ #1 100% a=b? 潮' })).message), [id]);
  });

  for (const [name, parameters, culprit] of [
    ['blu-get-post', {}, 'id'],
    ['blu-get-post', { id: 'first' }, 'id'],
    ['blu-get-post', { id: 1.5 }, 'id'],
    ['blu-get-post', { id: null }, 'id'],
    ['blu-get-post', { id: '1/revisions' }, 'id'],
    ['blu-get-post', { id: 1, colour: 'red' }, 'colour'],
    ['blu-posts-search', { serach: 'tides' }, 'serach'],
    ['blu-posts-search', { page: 'last' }, 'page'],
    ['blu-add-post', { title: 'No body' }, 'content'],
    ['blu-add-page', { content: body }, 'title'],
    ['blu-add-post', { title: ['A list'], content: body }, 'title'],
    ['blu-update-page', { id: 2, order: 'top' }, 'order'],
    ['blu-delete-post', { id: [1] }, 'id'],
  ]) {
    test(`${name} refuses ${JSON.stringify(parameters)}, naming ${culprit}`, async () => {
      const requests = await requestsDuring(() => refuseInput(name, parameters, culprit));
      assert.deepEqual(
        requests.filter((request) => request.method !== 'GET'),
        [],
      );
    });
  }

  test("a value that WordPress rejects comes back as WordPress's error", async () => {
    const { message } = await refuse(400, 'blu-add-post', { title: 'Odd', content: body, status: 'sunk' });
    assert.deepEqual([message.code, keys(message.data.params)], ['rest_invalid_param', ['status']]);
  });
});

test("an author lists and reads other people's published posts, but not their drafts", async () => {
  await platen.connect(site, { name: 'as-author', as: 'author' });
  const author = callsOf(await platen.stdioClient({ args: ['--site', 'as-author'] }));
  assert.deepEqual(ids((await author.succeed('blu-posts-search', { search: 'Harbour' })).message), [published]);
  const { message } = await author.succeed('blu-get-post', { id: published });
  assert.match(message.content.rendered, /Spring tides run high/);
  await author.refuse(403, 'blu-get-post', { id: seeded[statuses.indexOf('draft')] });
});
