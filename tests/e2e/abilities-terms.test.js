// The abilities for categories and tags.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { keys, pick, startGateway, unknownId } from './abilities-support.js';

const { site, stored, create, succeed, refuse, refuseInput } = await startGateway();

// More than the hundred that WordPress gives in one reply.
const seeded = Array.from({ length: 105 }, (_, n) => `Buoy ${n + 100}`);
await site.php(`
  foreach (['category', 'post_tag'] as $taxonomy) {
    foreach (range(100, 204) as $n) wp_insert_term("Buoy $n", $taxonomy);
  }`);

const names = (terms) => terms.map((term) => term.name);

for (const [term, route] of [
  ['category', 'categories'],
  ['tag', 'tags'],
]) {
  const list = `blu-list-${route}`;

  describe(route, () => {
    test(`${list} reads every page, in lean rows`, async () => {
      const { message, total } = await succeed(list);
      const count = Number((await site.rest('GET', `/wp/v2/${route}`)).headers['x-wp-total']);
      assert.deepEqual([message.length, total], [count, count]);
      assert.deepEqual(names(message).slice(0, seeded.length), seeded);
      assert.doesNotMatch(JSON.stringify(message), /_links|"meta"/);
    });

    for (const [parameters, expected, total] of [
      [{ search: 'Buoy' }, seeded, 105],
      [{ search: 'buoy 20' }, seeded.slice(100), 5],
      [{ search: 'Buoy', per_page: 3 }, seeded.slice(0, 3), 105],
      [{ search: 'Buoy', per_page: 3, page: 2 }, seeded.slice(3, 6), 105],
      [{ search: 'Buoy', per_page: 50, page: 9 }, [], 105],
      [{ search: 'kraken' }, [], 0],
    ]) {
      test(`${list} with ${JSON.stringify(parameters)} gives ${expected.length} of ${total}`, async () => {
        const answer = await succeed(list, parameters);
        assert.deepEqual([names(answer.message), answer.total, answer.page], [expected, total, parameters.page ?? 1]);
      });
    }

    test(`${list} keeps to _fields on every page`, async () => {
      const { message } = await succeed(list, { search: 'Buoy', _fields: 'name' });
      assert.deepEqual(
        message,
        seeded.map((name) => ({ name })),
      );
    });

    test(`blu-add-${term} creates one`, async () => {
      const fields = { name: 'Marées', slug: 'tides', description: 'High and low' };
      const answer = await succeed(`blu-add-${term}`, fields);
      assert.deepEqual([answer.statusCode, answer.message.name, answer.not_applied], [201, 'Marées', undefined]);
      assert.deepEqual(pick(await stored(`${route}/${answer.message.id}`), ...keys(fields)), fields);
    });

    test(`blu-add-${term} with a name that is taken tells which term has it`, async () => {
      const { id } = await create(route, { name: 'Taken' });
      const { message } = await refuse(400, `blu-add-${term}`, { name: 'Taken' });
      assert.deepEqual([message.code, message.data.term_id], ['term_exists', id]);
    });

    test(`blu-add-${term} needs a name`, () => refuseInput(`blu-add-${term}`, { slug: 'nameless' }, 'name'));

    test(`blu-update-${term} renames one and keeps its slug`, async () => {
      const { id } = await create(route, { name: 'Rope', description: 'Old' });
      const answer = await succeed(`blu-update-${term}`, { id, name: 'Rope & line', description: '' });
      assert.equal(answer.not_applied, undefined);
      assert.deepEqual(pick(await stored(`${route}/${id}`), 'name', 'slug', 'description'), {
        name: 'Rope &amp; line',
        slug: 'rope',
        description: '',
      });
    });

    test(`blu-delete-${term} deletes one for good, and its posts stay`, async () => {
      const { id } = await create(route, { name: 'Wreck' });
      const post = await create('posts', { title: 'Filed', [route]: [id] });
      assert.equal((await succeed(`blu-delete-${term}`, { id })).message.deleted, true);
      assert.equal((await stored(`${route}/${id}`)).code, 'rest_term_invalid');
      assert.equal((await stored(`posts/${post.id}`))[route].includes(id), false);
    });

    test(`an unknown ${term} is WordPress's 404`, async () => {
      const updated = await refuse(404, `blu-update-${term}`, { id: unknownId, name: 'None' });
      const deleted = await refuse(404, `blu-delete-${term}`, { id: unknownId });
      assert.deepEqual([updated.message.code, deleted.message.code], ['rest_term_invalid', 'rest_term_invalid']);
    });
  });
}

test('a category takes a parent, which its row shows', async () => {
  const { message } = await succeed('blu-add-category', { name: 'Nested', parent: 1 });
  assert.deepEqual([message.parent, (await stored(`categories/${message.id}`)).parent], [1, 1]);
});

test('the default category cannot be deleted', async () => {
  assert.equal((await refuse(403, 'blu-delete-category', { id: 1 })).message.code, 'rest_cannot_delete');
  assert.equal((await stored('categories/1')).slug, 'uncategorized');
});
