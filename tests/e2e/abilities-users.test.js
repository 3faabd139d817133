// The abilities for users.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { ids, keys, pick, startGateway, unknownId } from './abilities-support.js';

const { site, stored, create, insertPosts, succeed, refuse, refuseInput } = await startGateway({
  plugin: `add_action('init', fn() => register_post_type('logbook', [
    'supports' => ['title', 'author'], 'show_in_rest' => true, 'delete_with_user' => true,
  ]));`,
});
const { editor, author, subscriber } = site.users;

const password = 'correct horse battery staple';
const account = (username) => ({ username, email: `${username}@example.test`, password, roles: ['author'] });

describe('reading', () => {
  test('blu-users-search lists every user in lean rows, those without posts too', async () => {
    const { message, total, page, pages } = await succeed('blu-users-search');
    assert.deepEqual([ids(message), total, page, pages], [ids(await stored('users')), 5, 1, 1]);
    assert.doesNotMatch(JSON.stringify(message), /_links|avatar_urls|capabilities/);
  });

  for (const [parameters, expected] of [
    [{ search: 'subscriber@example.test' }, [subscriber]],
    [{ roles: ['editor', 'author'] }, [author, editor]],
    [{ roles: 'editor,author' }, [author, editor]],
    [{ per_page: 1, page: 2 }, [author]],
    [{ page: 9 }, []],
  ]) {
    test(`blu-users-search narrows by ${JSON.stringify(parameters)}`, async () => {
      assert.deepEqual(ids((await succeed('blu-users-search', parameters)).message), ids(expected));
    });
  }

  test("users are read in edit context, whatever the caller's context is", async () => {
    const [row] = (await succeed('blu-users-search', { roles: ['editor'], context: 'embed' })).message;
    const { message } = await succeed('blu-get-user', { id: editor.id, context: 'view' });
    const expected = { id: editor.id, username: 'editor', email: 'editor@example.test', roles: ['editor'] };
    for (const user of [row, message]) assert.deepEqual(pick(user, ...keys(expected)), expected);
    assert.doesNotMatch(JSON.stringify(message), /_links|avatar_urls|capabilities/);
  });

  test("an unknown user is WordPress's 404", async () => {
    for (const name of ['blu-get-user', 'blu-update-user', 'blu-delete-user']) {
      const fields = name === 'blu-update-user' && { first_name: 'None' };
      assert.equal((await refuse(404, name, { id: unknownId, ...fields })).message.code, 'rest_user_invalid_id');
    }
  });
});

describe('writing', () => {
  test('blu-add-user creates a user who can sign in, and does not echo the password', async () => {
    const fields = { ...account('maria'), first_name: 'María', last_name: "O'Neill" };
    const answer = await succeed('blu-add-user', { ...fields, context: 'embed' });
    assert.deepEqual([answer.statusCode, answer.message.roles, answer.not_applied], [201, ['author'], undefined]);
    assert.ok(!JSON.stringify(answer).includes(password));
    assert.deepEqual({ ...pick(await stored(`users/${answer.message.id}`), ...keys(fields)), password }, fields);
    assert.equal(await site.php(`return wp_authenticate('maria', '${password}')->ID;`), answer.message.id);
  });

  for (const [culprit, value] of [
    ['username', undefined],
    ['email', undefined],
    ['password', undefined],
    ['roles', undefined],
    ['roles', []],
  ]) {
    test(`blu-add-user refuses ${JSON.stringify(value)} as ${culprit}`, () =>
      refuseInput('blu-add-user', { ...account('nobody'), [culprit]: value }, culprit));
  }

  test("a taken name comes back as WordPress's error, with a hint that does not blame the site", async () => {
    const { message, hint } = await refuse(500, 'blu-add-user', { ...account('fresh'), username: 'editor' });
    assert.equal(message.code, 'existing_user_login');
    assert.doesNotMatch(hint, /log|doctor|later/i);
  });

  test('blu-update-user changes the profile and the roles', async () => {
    const { id } = await create('users', account('jon'));
    const fields = { email: 'jon@harbour.test', first_name: 'Jón', last_name: 'Ægis', roles: ['editor'] };
    const answer = await succeed('blu-update-user', { id, ...fields, context: 'view' });
    assert.deepEqual([answer.message.roles, answer.not_applied], [['editor'], undefined]);
    assert.deepEqual(pick(await stored(`users/${id}`), ...keys(fields)), fields);
  });
});

describe('blu-delete-user', () => {
  test('a user who owns nothing is deleted without reassign', async () => {
    const { id } = await create('users', account('idle'));
    assert.equal((await succeed('blu-delete-user', { id })).message.deleted, true);
    assert.equal((await stored(`users/${id}`)).code, 'rest_user_invalid_id');
  });

  for (const [post_type, post_status] of [
    ['post', 'publish'],
    ['page', 'draft'],
    ['attachment', 'inherit'],
    ['logbook', 'private'],
  ]) {
    test(`a user who owns a ${post_type} (${post_status}) is kept, and the refusal counts what they own`, async () => {
      const { id } = await create('users', account(`owns-${post_type}`));
      await insertPosts(Array(3).fill({ post_type, post_status, post_title: 'Owned', post_author: id }));
      const { message, hint } = await refuse(400, 'blu-delete-user', { id });
      assert.match(message, /\b3\b/);
      assert.match(`${message} ${hint}`, /reassign/);
      assert.equal((await stored(`users/${id}`)).id, id);
    });
  }

  test('reassign hands the content over, but only to another user who exists', async () => {
    const { id } = await create('users', account('leaver'));
    const post = await create('posts', { title: 'Handed over', status: 'publish', author: id });
    for (const reassign of [0, id, unknownId]) await refuse(400, 'blu-delete-user', { id, reassign });
    await succeed('blu-delete-user', { id, reassign: editor.id });
    assert.deepEqual(pick(await stored(`posts/${post.id}`), 'author', 'status'), {
      author: editor.id,
      status: 'publish',
    });
    assert.equal((await stored(`users/${id}`)).code, 'rest_user_invalid_id');
  });
});
