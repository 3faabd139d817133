// What people give and WordPress does not take: terms by name, times without seconds, and searches in their own words.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ids, startGateway } from './abilities-support.js';

const { client, stored, create, succeed, refuse } = await startGateway();
const addPost = async (fields) =>
  (await succeed('blu-add-post', { title: 'Tides', content: 'At six.', ...fields })).message.id;

test('categories and tags may be given by name or slug, beside ids, in writes and in searches', async () => {
  const [food, news] = [
    await create('categories', { name: 'Food & Café' }),
    await create('categories', { name: 'News' }),
  ];
  await create('categories', { name: 'Old news' });
  const tag = await create('tags', { name: 'High water' });
  const id = await addPost({ categories: ['food & café', news.id], tags: 'high-water' });
  const { categories, tags } = await stored(`posts/${id}`);
  assert.deepEqual([categories, tags], [[food.id, news.id], [tag.id]]);
  assert.deepEqual(ids((await succeed('blu-posts-search', { categories: 'News' })).message), [id]);
});

test('a name that no term has, or that two have, is refused with the candidates', async () => {
  const parent = await create('categories', { name: 'Boats' });
  const twins = [
    await create('categories', { name: 'Sails' }),
    await create('categories', { name: 'Sails', parent: parent.id }),
  ];
  const attempt = (name) => refuse(400, 'blu-update-post', { id: 1, categories: [name] });
  assert.equal((await attempt('Boat')).matches[0].id, parent.id);
  assert.deepEqual(ids((await attempt('Sails')).matches).sort(), ids(twins).sort());
});

test('a time may lack its seconds, and a date without a time is told the form', async () => {
  assert.equal((await stored(`posts/${await addPost({ date: '2090-05-01 09:30' })}`)).date, '2090-05-01T09:30:00');
  assert.match((await refuse(400, 'blu-update-post', { id: 1, date: '2090-05-01' })).hint, /T09:00:00/);
});

test('a search of abilities that finds none names the closest', async () => {
  const list = async (search) =>
    (await client.callTool({ name: 'blu-list-abilities', arguments: { search } })).structuredContent;
  const { message, closest } = await list('changing the colours');
  assert.deepEqual([message, Object.keys(closest)[0]], [[], 'blu-update-global-styles']);
  assert.equal((await list('colors')).closest, undefined);
});
