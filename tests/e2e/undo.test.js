// Taking changes back with platen-undo-change.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import {
  assistant,
  blocks,
  connectedPlaten,
  newId,
  paragraph,
  pick,
  png,
  refused,
  startHarbour,
  succeeded,
  unique,
} from './fixtures/harbour.js';
import { startProxy } from './support/proxy.js';
import { basicAuth } from './support/wordpress.js';

const { site, wp } = await startHarbour();
const platen = await connectedPlaten(site);
const { call, api, batch, undo } = assistant(await platen.stdioClient());
const theme = await wp.theme();
const { editor, author } = site.users;

const addPost = (fields) => wp.post('posts', { title: unique('Post '), status: 'publish', ...fields });
const addPage = (fields) => wp.post('pages', { title: unique('Page '), status: 'publish', ...fields });
const addTerm = (collection, fields) => wp.post(collection, { name: unique('Term '), ...fields });
const retitle = (id, title) => call('blu-update-post', { id, title });
const titleOf = async (id) => (await wp.get(`posts/${id}`)).title.raw;
const erase = (path, data) => api('DELETE', `/wp/v2/${path}`, { force: true, ...data });
const undone = async (writes, more) => succeeded(await undo(writes, more));
const sorted = (ids) => ids.toSorted((a, b) => a - b);

describe('each kind of item', async () => {
  const host = await addPost();
  const parent = await addPage();
  const category = await addTerm('categories');
  const tag = await addTerm('tags');
  const fleet = await addTerm('fleets');
  const menu = await addTerm('menus');
  const picture = await wp.upload('picture.png', png(1));
  const content = paragraph('Salt &amp; rope, C:\\charts, "north" 🌊');

  // For each collection: the fields that an item starts with, and a change to each of them.
  const kinds = {
    posts: [
      () => ({
        title: 'Tides & "times"',
        content,
        excerpt: 'Short',
        status: 'publish',
        slug: unique('tides-'),
        date: '2020-02-03T04:05:06',
        author: author.id,
        sticky: true,
        comment_status: 'closed',
        featured_media: picture.id,
        categories: [category.id],
        tags: [tag.id],
        fleets: [fleet.id],
        meta: { berth: 'A\\1', crew: 4, flags: ['red', 'blue'] },
      }),
      () => ({
        title: 'Other',
        content: paragraph('Other'),
        excerpt: '',
        status: 'draft',
        slug: unique('other-'),
        date: '2021-01-01T00:00:00',
        author: editor.id,
        sticky: false,
        comment_status: 'open',
        featured_media: 0,
        categories: [1],
        tags: [],
        fleets: [],
        meta: { berth: null, crew: 9, flags: ['green'] },
      }),
    ],
    pages: [
      () => ({ title: unique('About '), content, status: 'private', parent: parent.id, menu_order: 3 }),
      () => ({ title: '', content: '', excerpt: 'New', status: 'publish', parent: 0, menu_order: 0 }),
    ],
    boats: [
      () => ({ title: unique('Ketch '), content, status: 'pending', fleets: [fleet.id], meta: { crew: 2 } }),
      () => ({ title: 'Yawl', status: 'publish', fleets: [], meta: { berth: 'B2', crew: 0 } }),
    ],
    blocks: [
      () => ({ title: unique('Pattern '), content, status: 'publish' }),
      () => ({ title: 'Other pattern', content: paragraph('Other') }),
    ],
    categories: [
      () => ({ name: unique('Nets & pots '), description: 'Gear', parent: category.id, meta: { pennant: 'red' } }),
      () => ({ name: unique('Lines '), slug: unique('lines-'), description: '', parent: 0, meta: { pennant: 'blue' } }),
    ],
    tags: [() => ({ name: unique('Море ') }), () => ({ name: unique('Sea '), description: 'Wet' })],
    fleets: [() => ({ name: unique('North '), parent: fleet.id }), () => ({ name: unique('South '), parent: 0 })],
    comments: [
      () => ({ post: host.id, content: unique('Fair winds '), author_name: 'Ann', author_email: 'ann@example.test' }),
      () => ({ content: 'Foul winds', author_name: 'Bo', author_url: 'https://example.test/', status: 'hold' }),
    ],
    menus: [
      () => ({ name: unique('Main '), description: 'Top', locations: ['quay'], auto_add: false }),
      () => ({ name: unique('Side '), description: '', locations: ['pier'], auto_add: true }),
    ],
    'menu-items': [
      () => ({ title: 'Charts & maps', url: 'https://example.test/?a=1', menus: menu.id, classes: ['wide'] }),
      () => ({ title: 'Maps', url: 'https://example.test/maps', classes: ['a', 'b'], target: '_blank', menu_order: 7 }),
    ],
    users: [
      (name = unique('mate')) => ({
        username: name,
        email: `${name}@example.test`,
        password: 'first-password',
        first_name: "O'Neil",
        description: 'Bosun',
        roles: ['author'],
        meta: { rank: 'first' },
      }),
      () => ({ url: 'https://example.test/', first_name: '', last_name: 'Roe', roles: ['editor'] }),
    ],
    templates: [
      () => ({ slug: unique('landing-'), title: 'Landing', description: 'Wide', content }),
      () => ({ title: 'Other', description: 'Narrow', content: paragraph('Other') }),
    ],
    'template-parts': [
      () => ({ slug: unique('banner-'), title: 'Banner', area: 'header', content }),
      () => ({ title: 'Other', area: 'footer', content: paragraph('Other') }),
    ],
  };

  for (const [collection, [first, second]] of Object.entries(kinds)) {
    const names = Object.keys({ slug: '', ...first(), ...second() }).filter((name) => name !== 'password');

    test(`undoing a creation in ${collection} removes the item`, async () => {
      const write = succeeded(await api('POST', `/wp/v2/${collection}`, first()));
      assert.ok(Number.isInteger(write.change_id));
      assert.ok(await wp.exists(`${collection}/${write.message.id}`));
      assert.deepEqual((await undone(write)).message.undone, [write.change_id]);
      assert.equal(await wp.exists(`${collection}/${write.message.id}`), false);
    });

    test(`undoing an update in ${collection} puts every field back`, async () => {
      const path = `${collection}/${(await wp.post(collection, first())).id}`;
      const before = await wp.fields(path, names);
      const write = succeeded(await api('PATCH', `/wp/v2/${path}`, second()));
      assert.equal(write.no_undo, undefined);
      assert.notDeepEqual(await wp.fields(path, names), before);
      const answer = await undone(write);
      assert.deepEqual(await wp.fields(path, names), before);
      assert.equal(answer.not_applied, undefined);
    });

    test(`undoing a deletion in ${collection} brings the item back with its fields`, async () => {
      const { id } = await wp.post(collection, first());
      const before = await wp.fields(`${collection}/${id}`, names);
      const write = await erase(`${collection}/${id}`, collection === 'users' ? { reassign: 1 } : {});
      assert.equal(await wp.exists(`${collection}/${id}`), false, JSON.stringify(write));
      const answer = await undone(write);
      const present = typeof id === 'string' ? id : newId(answer, id);
      assert.deepEqual(await wp.fields(`${collection}/${present}`, names), before);
      assert.equal(answer.not_applied, undefined);
    });
  }
});

describe('posts and pages', () => {
  for (const fields of [
    { status: 'publish' },
    { status: 'private' },
    { status: 'draft' },
    { status: 'pending', slug: 'waiting' },
    { status: 'future', date: '2099-01-01T10:00:00' },
  ]) {
    test(`a trashed ${fields.status} post gets its status and slug back`, async () => {
      const { id, status, slug } = await addPost(fields);
      const write = await call('blu-delete-post', { id });
      assert.equal((await wp.get(`posts/${id}`)).status, 'trash');
      await undone(write);
      assert.deepEqual(await wp.fields(`posts/${id}`, ['status', 'slug']), { status, slug });
    });
  }

  test('a draft that was published is a draft again, with no slug', async () => {
    const { id } = await addPost({ status: 'draft' });
    await undone(await call('blu-update-post', { id, status: 'publish' }));
    assert.deepEqual(await wp.fields(`posts/${id}`, ['status', 'slug']), { status: 'draft', slug: '' });
  });

  test('a post that was scheduled by its date is published again', async () => {
    const { id, date } = await addPost({ date: '2020-01-01T10:00:00' });
    await undone(await call('blu-update-post', { id, date: '2099-01-01T10:00:00' }));
    assert.deepEqual(await wp.fields(`posts/${id}`, ['status', 'date']), { status: 'publish', date });
  });

  test('a post that was taken out of the trash goes back into it', async () => {
    const { id } = await addPost();
    await wp.delete(`posts/${id}`);
    await undone(await call('blu-update-post', { id, status: 'publish' }));
    assert.equal((await wp.get(`posts/${id}`)).status, 'trash');
  });

  test('a post that was deleted from the trash comes back into the trash', async () => {
    const { id } = await addPost();
    await wp.delete(`posts/${id}`);
    const answer = await undone(await erase(`posts/${id}`));
    assert.equal((await wp.get(`posts/${newId(answer, id)}`)).status, 'trash');
  });

  for (const [verb, force] of [
    ['trashed', false],
    ['deleted', true],
  ]) {
    test(`a ${verb} front page is the front page again`, async (t) => {
      const { id } = await addPage();
      await wp.post('settings', { show_on_front: 'page', page_on_front: id });
      t.after(() => wp.post('settings', { show_on_front: 'posts', page_on_front: 0 }));
      const write = await api('DELETE', `/wp/v2/pages/${id}`, { force });
      assert.equal((await wp.get('settings')).page_on_front, 0);
      const answer = await undone(write);
      assert.deepEqual(await wp.fields('settings', ['show_on_front', 'page_on_front']), {
        show_on_front: 'page',
        page_on_front: force ? newId(answer, id) : id,
      });
    });
  }

  test('the comments of a trashed post are as they were', async () => {
    const { id } = await addPost();
    const statuses = ['approved', 'hold'];
    const comments = [];
    for (const status of statuses) comments.push(await wp.post('comments', { post: id, content: status, status }));
    await undone(await call('blu-delete-post', { id }));
    const present = await Promise.all(comments.map((comment) => wp.get(`comments/${comment.id}`)));
    assert.deepEqual(
      present.map(({ status }) => status),
      statuses,
    );
  });

  test('a trashed post is sticky again', async () => {
    const { id } = await addPost({ sticky: true });
    await undone(await call('blu-delete-post', { id }));
    assert.equal((await wp.get(`posts/${id}`)).sticky, true);
  });

  test('a deleted page gets its children and attachments back', async () => {
    const top = await addPage();
    const { id } = await addPage({ parent: top.id });
    const child = await addPage({ parent: id });
    const media = await wp.upload('attached.png', png(2), { post: id });
    const answer = await undone(await erase(`pages/${id}`));
    assert.equal((await wp.get(`pages/${child.id}`)).parent, newId(answer, id));
    assert.equal((await wp.get(`media/${media.id}`)).post, newId(answer, id));
    assert.match(answer.message.note, /new id/);
  });

  test('a deleted custom item comes back', async () => {
    const { id } = await wp.post('boats', { title: 'Sloop', content: paragraph('One mast'), status: 'publish' });
    const answer = await undone(await call('blu-delete-cpt', { post_type: 'boat', id }));
    assert.equal(await wp.content(`boats/${newId(answer, id)}`), paragraph('One mast'));
  });

  test('a deleted post that had a password does not come back public', async () => {
    const { id } = await addPost({ password: 'open-sesame', content: paragraph('The safe is behind the chart') });
    const write = await erase(`posts/${id}`);
    assert.match(write.no_undo, /password/);
    const seen = await site.rest('GET', `/wp/v2/posts/${newId(await undone(write), id)}`, undefined, { as: null });
    assert.doesNotMatch(JSON.stringify(seen.body), /behind the chart/);
  });

  test('a trashed post keeps its password', async () => {
    const { id } = await addPost({ password: 'open-sesame' });
    await undone(await call('blu-delete-post', { id }));
    assert.deepEqual(await wp.fields(`posts/${id}`, ['status', 'password']), {
      status: 'publish',
      password: 'open-sesame',
    });
  });

  test('undo does not publish the text that a removed password protected', async () => {
    const { id } = await addPost({ password: 'open-sesame', content: paragraph('The safe is behind the chart') });
    const write = await call('blu-update-post', { id, password: '', content: paragraph('Nothing to see') });
    assert.match(write.no_undo, /password/i);
    await undo(write);
    const seen = await site.rest('GET', `/wp/v2/posts/${id}`, undefined, { as: null });
    assert.doesNotMatch(JSON.stringify(seen.body), /behind the chart/);
  });

  test('a password that was added is taken off', async () => {
    const { id } = await addPost();
    const write = await call('blu-update-post', { id, password: 'open-sesame' });
    assert.equal(write.no_undo, undefined);
    await undone(write);
    assert.equal((await wp.get(`posts/${id}`)).password, '');
  });
});

describe('terms', () => {
  test('a deleted category is back on its posts, which lose the default category again', async () => {
    const { id } = await addTerm('categories');
    const other = await addTerm('categories');
    const posts = [
      await addPost({ categories: [id] }),
      await addPost({ categories: [id, other.id], status: 'draft' }),
      await addPost({ categories: [id, 1], status: 'private' }),
      await addPost({ categories: [id] }),
    ];
    await wp.delete(`posts/${posts[3].id}`);
    const write = await call('blu-delete-category', { id });
    assert.deepEqual((await wp.get(`posts/${posts[0].id}`)).categories, [1]);
    const back = newId(await undone(write), id);
    const present = await Promise.all(posts.map((post) => wp.get(`posts/${post.id}`)));
    assert.deepEqual(
      present.map(({ status, categories }) => [status, sorted(categories)]),
      [
        ['publish', [back]],
        ['draft', [other.id, back]],
        ['private', [1, back]],
        ['trash', [back]],
      ],
    );
  });

  test('a deleted tag joins the tags that its post has gained since', async () => {
    const [gone, gained] = [await addTerm('tags'), await addTerm('tags')];
    const { id } = await addPost({ tags: [gone.id] });
    const write = await call('blu-delete-tag', { id: gone.id });
    await wp.post(`posts/${id}`, { tags: [gained.id] });
    const back = newId(await undone(write), gone.id);
    assert.deepEqual(sorted((await wp.get(`posts/${id}`)).tags), [gained.id, back]);
  });

  test('a deleted term of a custom taxonomy gets its children and items of every type back', async () => {
    const { id } = await addTerm('fleets');
    const child = await addTerm('fleets', { parent: id });
    const post = await addPost({ fleets: [id] });
    const boat = await wp.post('boats', { title: 'Cutter', fleets: [id] });
    const back = newId(await undone(await erase(`fleets/${id}`)), id);
    assert.equal((await wp.get(`fleets/${child.id}`)).parent, back);
    assert.deepEqual((await wp.get(`posts/${post.id}`)).fleets, [back]);
    assert.deepEqual((await wp.get(`boats/${boat.id}`)).fleets, [back]);
  });

  test('a new term that a post has come to use stays, unless the undo is forced', async () => {
    const write = succeeded(await call('blu-add-tag', { name: unique('Used ') }));
    await addPost({ tags: [write.message.id] });
    refused(await undo(write), 409, /force/);
    assert.ok(await wp.exists(`tags/${write.message.id}`));
    await undone(write, { force: true });
    assert.equal(await wp.exists(`tags/${write.message.id}`), false);
  });

  test('a deleted term whose name has been taken since is refused with the cause', async () => {
    const { id, name } = await addTerm('tags');
    const write = await call('blu-delete-tag', { id });
    await wp.post('tags', { name });
    const answer = await undo(write);
    assert.equal(answer.status, 'error');
    assert.match(JSON.stringify(answer.message), /already exists/);
  });
});

describe('media', () => {
  const names = ['title', 'alt_text', 'caption', 'description', 'slug', 'date', 'mime_type', 'source_url'];

  test('undoing an upload removes the item and its file', async () => {
    const write = succeeded(await call('blu-upload-media', { file: png(3).toString('base64'), title: 'Buoy' }));
    await undone(write);
    assert.equal(await wp.exists(`media/${write.message.id}`), false);
    assert.notDeepEqual(await wp.bytesOf(write.message), png(3));
  });

  test('undoing an update puts the texts back', async () => {
    const { id } = await wp.upload('light.png', png(4), { title: 'Light', caption: 'At dusk' });
    const before = await wp.fields(`media/${id}`, names);
    await undone(await call('blu-update-media', { id, title: 'Dark', caption: '', alt_text: 'A tower' }));
    assert.deepEqual(await wp.fields(`media/${id}`, names), before);
  });

  test('a deleted image comes back at its address, byte for byte, and is featured again', async () => {
    const fields = { title: 'Chart & key', alt_text: 'A chart', caption: 'Old', description: 'Of the bay' };
    const { id } = await wp.upload('chart.png', png(5), fields);
    const before = await wp.fields(`media/${id}`, names);
    const post = await addPost({ featured_media: id });
    const boat = await wp.post('boats', { title: 'Dory', featured_media: id });
    await wp.post('settings', { site_icon: id });
    const write = await call('blu-delete-media', { id });
    assert.equal(write.no_undo, undefined);
    const back = newId(await undone(write), id);
    assert.deepEqual(await wp.fields(`media/${back}`, names), before);
    assert.deepEqual(await wp.bytesOf(before), png(5));
    assert.equal((await wp.get(`posts/${post.id}`)).featured_media, back);
    assert.equal((await wp.get(`boats/${boat.id}`)).featured_media, back);
    assert.equal((await wp.get('settings')).site_icon, back);
  });

  test('an image from an earlier month comes back at its address, or the answer says that it has moved', async () => {
    const old = await addPost({ date: '2019-03-04T05:06:07' });
    const { id, source_url } = await wp.upload('old.png', png(6), { post: old.id, date: old.date });
    const answer = await undone(await call('blu-delete-media', { id }));
    const back = await wp.get(`media/${newId(answer, id)}`);
    assert.deepEqual(await wp.bytesOf(back), png(6));
    assert.ok(back.source_url === source_url || JSON.stringify(answer).includes(back.source_url), back.source_url);
  });

  test('deleting an item whose file is missing says that it cannot be undone', async () => {
    const { id } = await wp.upload('lost.png', png(7));
    await site.php(`return unlink(get_attached_file(${id}));`);
    assert.match((await call('blu-delete-media', { id, dry_run: true })).no_undo, /file/);
    const write = await call('blu-delete-media', { id });
    assert.match(write.no_undo, /file/);
    refused(await wp.unwritten(() => undo(write)), 409, /file/);
  });
});

describe('users', () => {
  test('a deleted user gets back the items that were reassigned, and no others', async () => {
    const { id } = await wp.addUser({ roles: ['author'] });
    const paths = [
      `posts/${(await addPost({ author: id })).id}`,
      `pages/${(await addPage({ author: id, status: 'draft' })).id}`,
      `boats/${(await wp.post('boats', { title: 'Skiff', author: id })).id}`,
      `media/${(await wp.upload('own.png', png(8), { author: id })).id}`,
      `posts/${(await addPost({ author: editor.id })).id}`,
    ];
    const write = await call('blu-delete-user', { id, reassign: editor.id });
    assert.match(write.no_undo, /password/);
    const back = newId(await undone(write), id);
    const authors = await Promise.all(paths.map(async (path) => (await wp.get(path)).author));
    assert.deepEqual(authors, [back, back, back, back, editor.id]);
  });

  test('undoing the creation of a user never deletes what they have written', async () => {
    const user = { username: 'deckhand', email: 'deckhand@example.test', password: 'x-y-z', roles: ['author'] };
    const write = succeeded(await call('blu-add-user', user));
    const { id } = await addPost({ author: write.message.id });
    refused(await undo(write), 409);
    await undone(write, { force: true });
    assert.deepEqual(await wp.fields(`posts/${id}`, ['status', 'author']), { status: 'publish', author: 1 });
  });

  test('a user who had no role comes back with none', async () => {
    const { id } = await wp.addUser();
    await site.php(`get_userdata(${id})->set_role('');`);
    const back = newId(await undone(await call('blu-delete-user', { id })), id);
    assert.deepEqual((await wp.get(`users/${back}`)).roles, []);
  });
});

describe('settings and design', () => {
  test('undoing a change of settings leaves the other settings as they are now', async () => {
    const names = ['title', 'timezone', 'posts_per_page', 'use_smilies'];
    await wp.post('settings', { title: "Ann's nets & pots" });
    const before = await wp.fields('settings', names);
    const change = { title: 'Other', timezone_string: 'Europe/Oslo', posts_per_page: 3, use_smilies: false };
    const write = await call('blu-update-general-settings', change);
    await wp.post('settings', { description: 'Set later' });
    await undone(write);
    assert.deepEqual(await wp.fields('settings', [...names, 'description']), { ...before, description: 'Set later' });
  });

  test("a plugin's setting that was unset is unset again", async () => {
    await undone(await api('POST', '/wp/v2/settings', { harbour_radio: { channel: 16 } }));
    assert.equal((await wp.get('settings')).harbour_radio, null);
  });

  test('undoing one part of a setting keeps the password beside it', async () => {
    await wp.post('settings', { harbour_radio: { channel: 16, password: 'mayday' } });
    const write = await api('POST', '/wp/v2/settings', { harbour_radio: { channel: 9, password: 'mayday' } });
    await undo(write);
    assert.equal((await wp.get('settings')).harbour_radio.password, 'mayday');
  });

  test('undoing the first global styles leaves none', async () => {
    const before = await wp.fields(theme.styles, ['settings', 'styles']);
    const palette = { theme: [{ slug: 'sea', color: '#003366', name: 'Sea' }] };
    const change = { styles: { color: { text: '#111111' } }, settings: { color: { palette } } };
    await undone(await call('blu-update-global-styles', change));
    assert.deepEqual(await wp.fields(theme.styles, ['settings', 'styles']), before);
  });

  test('undoing one global style keeps another that was set later', async () => {
    await wp.post(theme.styles, { styles: { color: { text: '#111111' } } });
    const write = await call('blu-update-global-styles', { styles: { color: { text: '#222222' } } });
    succeeded(await call('blu-update-global-styles', { styles: { color: { background: '#eeeeee' } } }));
    await undone(write);
    assert.deepEqual((await wp.get(theme.styles)).styles, { color: { text: '#111111', background: '#eeeeee' } });
  });

  for (const [collection, slug] of [
    ['templates', 'single'],
    ['template-parts', 'footer'],
  ]) {
    const path = `${collection}/${theme.stylesheet}//${slug}`;
    const names = ['source', 'content', 'title'];

    test(`the theme's own ${slug} goes back to the theme, through two edits`, async () => {
      const before = await wp.fields(path, names);
      const writes = [];
      for (const text of ['One', 'Two'])
        writes.push(await api('POST', `/wp/v2/${path}`, { content: paragraph(text) }, { replace_all: true }));
      await undone(writes);
      assert.deepEqual(await wp.fields(path, names), { ...before, source: 'theme' });
    });

    test(`a customised ${slug} that was reset to the theme's is customised again`, async () => {
      await wp.post(path, { content: paragraph('Mine'), title: 'Mine' });
      const write = await erase(path);
      assert.equal((await wp.get(path)).source, 'theme');
      await undone(write);
      assert.deepEqual(await wp.fields(path, names), { source: 'custom', content: paragraph('Mine'), title: 'Mine' });
    });
  }

  test('a template that was reset through its source field is customised again', async () => {
    const path = `templates/${theme.stylesheet}//search`;
    await wp.post(path, { content: paragraph('Mine') });
    await undone(await api('POST', `/wp/v2/${path}`, { source: 'theme' }));
    assert.deepEqual(await wp.fields(path, ['source', 'content']), { source: 'custom', content: paragraph('Mine') });
  });

  test('a menu gives its location back to the menu that had it', async () => {
    const [holder, taker] = [await addTerm('menus', { locations: ['pier'] }), await addTerm('menus')];
    await undone(await api('POST', `/wp/v2/menus/${taker.id}`, { locations: ['pier'] }));
    assert.deepEqual((await wp.get(`menus/${holder.id}`)).locations, ['pier']);
  });

  test('a menu keeps its description through an update of another field, and its undo', async () => {
    const { id } = await addTerm('menus', { description: 'Top' });
    const answer = await api('POST', `/wp/v2/menus/${id}`, { name: unique('Renamed ') });
    assert.equal((await wp.get(`menus/${id}`)).description, 'Top');
    await undone(answer);
    assert.equal((await wp.get(`menus/${id}`)).description, 'Top');
  });

  test('a deleted menu comes back with its items, nested and in order', async () => {
    const { id } = await addTerm('menus');
    const page = await addPage({ title: 'Moorings' });
    const addItem = (fields) => wp.post('menu-items', { menus: id, ...fields });
    const child = await addItem({ title: 'Child', url: 'https://example.test/child', menu_order: 1 });
    const top = await addItem({ type: 'post_type', object: 'page', object_id: page.id, menu_order: 2 });
    await wp.post(`menu-items/${child.id}`, { parent: top.id });
    const back = newId(await undone(await erase(`menus/${id}`)), id);
    const items = await wp.get(`menu-items?menus=${back}`);
    assert.deepEqual(
      items.map((item) => [item.title.rendered, item.url, item.parent]),
      [
        ['Child', 'https://example.test/child', items[1]?.id],
        ['Moorings', page.link, 0],
      ],
    );
  });

  test('a deleted page is back in its menu, or its deletion says that it will not be', async () => {
    const menu = await addTerm('menus');
    const { id } = await addPage();
    await wp.post('menu-items', { menus: menu.id, type: 'post_type', object: 'page', object_id: id });
    const write = await erase(`pages/${id}`);
    const back = newId(await undone(write), id);
    const items = await wp.get(`menu-items?menus=${menu.id}`);
    assert.ok(items[0]?.object_id === back || /menu/.test(write.no_undo), 'The menu item is lost without a word.');
  });
});

describe('with a menu that adds new pages by itself', () => {
  async function addMenu(t) {
    const { id } = await addTerm('menus', { auto_add: true });
    t.after(() => wp.delete(`menus/${id}?force=true`));
    return async () => (await wp.get(`menu-items?menus=${id}`)).map((item) => item.object_id);
  }

  test("a page's creation is undone without force", async (t) => {
    const pagesInMenu = await addMenu(t);
    const write = succeeded(await call('blu-add-page', { title: 'Added', content: 'Text', status: 'publish' }));
    assert.deepEqual(await pagesInMenu(), [write.message.id]);
    await undone(write);
    assert.deepEqual(await pagesInMenu(), []);
  });

  test('a deleted page is back in it once', async (t) => {
    const pagesInMenu = await addMenu(t);
    const { id } = await addPage();
    const back = newId(await undone(await erase(`pages/${id}`)), id);
    assert.deepEqual(await pagesInMenu(), [back]);
  });
});

describe('comments', () => {
  for (const status of ['approved', 'hold', 'spam']) {
    test(`a trashed comment is ${status} again`, async () => {
      const { id } = await wp.post('comments', { post: (await addPost()).id, content: unique('Ahoy '), status });
      await undone(await api('DELETE', `/wp/v2/comments/${id}`));
      assert.equal((await wp.get(`comments/${id}`)).status, status);
    });
  }

  test('a deleted comment gets its replies back', async () => {
    const post = (await addPost()).id;
    const { id } = await wp.post('comments', { post, content: 'Question' });
    const reply = await wp.post('comments', { post, parent: id, content: 'Answer' });
    const back = newId(await undone(await erase(`comments/${id}`)), id);
    assert.equal((await wp.get(`comments/${reply.id}`)).parent, back);
  });
});

describe('later edits', () => {
  test('only the fields that the change touched are restored', async () => {
    const { id, title } = await addPost({ meta: { berth: 'A1', crew: 1 } });
    const write = await call('blu-update-post', { id, title: 'Changed', meta: { berth: 'B2' } });
    await wp.post(`posts/${id}`, { content: paragraph('Later'), status: 'private', meta: { crew: 5 } });
    await undone(write);
    const { meta, ...rest } = await wp.fields(`posts/${id}`, ['title', 'content', 'status', 'meta']);
    assert.deepEqual(rest, { title: title.raw, content: paragraph('Later'), status: 'private' });
    assert.deepEqual(pick(meta, ['berth', 'crew']), { berth: 'A1', crew: 5 });
  });

  for (const [field, ours, theirs] of [
    ['title', 'Ours', 'Theirs'],
    ['title', '1.0', '1.00'],
    ['content', paragraph('Ours'), paragraph('Ours.')],
    ['content', '<pre>a b</pre>', '<pre>a  b</pre>'],
    ['date', '2021-01-01T00:00:00', '2022-01-01T00:00:00'],
  ]) {
    test(`a later edit of ${field} to ${JSON.stringify(theirs)} is 409, and force overwrites it`, async () => {
      const path = `posts/${(await addPost({ content: 'First' })).id}`;
      const before = await wp.fields(path, [field]);
      const write = await api('POST', `/wp/v2/${path}`, { [field]: ours });
      await wp.post(path, { [field]: theirs });
      refused(await wp.unwritten(() => undo(write)), 409, new RegExp(`${field}.*force`));
      refused(await undo(write, { dry_run: true }), 409);
      await undone(write, { force: true });
      assert.deepEqual(await wp.fields(path, [field]), before);
    });
  }

  test('a new post that has been edited since is not deleted', async () => {
    const write = succeeded(await call('blu-add-post', { title: 'New', content: paragraph('Start') }));
    await wp.post(`posts/${write.message.id}`, { content: blocks(paragraph('Start'), paragraph('An hour of work')) });
    refused(await wp.unwritten(() => undo(write)), 409, /content/);
  });

  test('an update of a post that has been deleted since is 409', async () => {
    const { id } = await addPost();
    const write = await retitle(id, 'Changed');
    await wp.delete(`posts/${id}?force=true`);
    refused(await undo(write), 409, /deleted/);
  });
});

describe('several changes', () => {
  test('they are undone newest first, in whatever order they are given', async () => {
    const { id, title } = await addPost();
    const writes = [await retitle(id, 'One'), await retitle(id, 'Two'), await retitle(id, 'Three')];
    const answer = await undone([writes[1], writes[0], writes[2]]);
    assert.deepEqual(answer.message.undone, writes.map((write) => write.change_id).reverse());
    assert.equal(await titleOf(id), title.raw);
  });

  test('nothing is written if the oldest conflicts', async () => {
    const [one, other] = [await addPost(), await addPost()];
    const writes = [await retitle(one.id, 'Ours'), await retitle(other.id, 'Ours')];
    await wp.post(`posts/${one.id}`, { title: 'Theirs' });
    refused(await wp.unwritten(() => undo(writes)), 409);
  });

  test('nothing is written if an older change to the same item conflicts', async () => {
    const { id } = await addPost();
    const writes = [await retitle(id, 'Ours'), await call('blu-update-post', { id, excerpt: 'Ours' })];
    await wp.post(`posts/${id}`, { title: 'Theirs' });
    refused(await wp.unwritten(() => undo(writes)), 409);
  });

  test('nothing is written if one id is unknown', async () => {
    const write = await retitle((await addPost()).id, 'Ours');
    refused(await wp.unwritten(() => call('platen-undo-change', { change_id: [write.change_id, 999999] })), 404);
  });

  test('a batch is one change', async () => {
    const [one, other] = [await addPost(), await addPost()];
    const write = await batch([
      { method: 'PUT', path: `/wp/v2/posts/${one.id}`, body: { title: 'Batched' } },
      { method: 'DELETE', path: `/wp/v2/posts/${other.id}` },
      { path: '/wp/v2/tags', body: { name: unique('Batched ') } },
    ]);
    await undone(write);
    assert.equal(await titleOf(one.id), one.title.raw);
    assert.equal((await wp.get(`posts/${other.id}`)).status, 'publish');
    assert.equal(await wp.exists(`tags/${write.message.responses[2].body.id}`), false);
  });

  test('a preview shows what undo would write, and writes nothing', async () => {
    const { id, title } = await addPost();
    const write = await retitle(id, 'Changed');
    const { diff, change_id } = await wp.unwritten(() => undone(write, { dry_run: true }));
    assert.deepEqual(
      diff.map(({ from, to }) => [from, to]),
      [['Changed', title.raw]],
    );
    assert.equal(change_id, undefined);
  });

  test('a change is not undone twice', async () => {
    const { id } = await addTerm('tags');
    const write = await call('blu-delete-tag', { id });
    const first = await undone(write);
    for (const force of [false, true])
      refused(await wp.unwritten(() => undo(write, { force })), 409, new RegExp(`already.*${first.change_id}`));
    assert.equal((await call('platen-list-changes', { id: write.change_id })).message.undone_by, first.change_id);
  });

  test('two undos at once bring a deleted post back once', async () => {
    const { id, title } = await addPost({ title: 'Singular' });
    const write = await erase(`posts/${id}`);
    const answers = await Promise.all([undo(write), undo(write)]);
    assert.deepEqual(sorted(answers.map((answer) => answer.statusCode)), [200, 409]);
    assert.equal((await wp.get(`posts?search=${title.raw}`)).length, 1);
  });

  test('an undo can be undone, and the change then undone again', async () => {
    const { id, title } = await addPost();
    const write = await retitle(id, 'Changed');
    await undone(await undone(write));
    assert.equal(await titleOf(id), 'Changed');
    await undone(write);
    assert.equal(await titleOf(id), title.raw);
  });

  test('undoing the return of a trashed post trashes it again', async () => {
    const { id } = await addPost();
    await undone(await undone(await call('blu-delete-post', { id })));
    assert.equal((await wp.get(`posts/${id}`)).status, 'trash');
  });

  test('a term that is brought back, taken away and brought back again is on its post', async () => {
    const tag = await addTerm('tags');
    const { id } = await addPost({ tags: [tag.id] });
    const write = await call('blu-delete-tag', { id: tag.id });
    await undone(await undone(write));
    assert.deepEqual((await wp.get(`posts/${id}`)).tags, []);
    await undone(write);
    assert.deepEqual(
      (await wp.get(`tags?post=${id}`)).map(({ name }) => name),
      [tag.name],
    );
  });

  test('older changes follow items that came back under new ids', async () => {
    const tag = await addTerm('tags');
    const { id, title } = await addPost({ tags: [tag.id] });
    const update = await call('blu-update-post', { id, title: 'Changed', tags: [] });
    const tagDeletion = await call('blu-delete-tag', { id: tag.id });
    const second = newId(await undone(await erase(`posts/${id}`)), id);
    const third = newId(await undone(await erase(`posts/${second}`)), second);
    const tagBack = newId(await undone(tagDeletion), tag.id);
    await undone(update);
    assert.deepEqual(await wp.fields(`posts/${third}`, ['title', 'tags']), { title: title.raw, tags: [tagBack] });
  });
});

describe('what cannot be undone', () => {
  test("a plugin's own action says so in the preview, the answer and the history", async () => {
    const preview = await wp.unwritten(() => api('POST', '/harbour/v1/horn', {}, { dry_run: true }));
    const write = await api('POST', '/harbour/v1/horn');
    assert.match(preview.no_undo, /undo/);
    assert.equal(write.no_undo, preview.no_undo);
    assert.equal((await call('platen-list-changes', { id: write.change_id })).message.no_undo, write.no_undo);
    refused(await wp.unwritten(() => undo(write)), 409, /cannot be undone/);
  });

  test("a user's new password says so, and stays", async () => {
    const { id } = await wp.addUser();
    const change = { id, password: 'second-password' };
    assert.match((await call('blu-update-user', { ...change, dry_run: true })).no_undo, /password/i);
    const write = await call('blu-update-user', change);
    assert.match(write.no_undo, /password/i);
    refused(await wp.unwritten(() => undo(write)), 409, /password/i);
  });

  test('the fields that were written with a password are undone, and the answer says what is not', async () => {
    const { id } = await wp.addUser({ first_name: 'Ann' });
    const answer = await undone(await call('blu-update-user', { id, password: 'second-password', first_name: 'Bo' }));
    assert.match(answer.no_undo, /password/i);
    assert.equal((await wp.get(`users/${id}`)).first_name, 'Ann');
    assert.ok(await site.php(`return wp_check_password('second-password', get_userdata(${id})->user_pass);`));
  });

  test('a new e-mail address says that the notice to the old one cannot be recalled', async () => {
    const { id, email } = await wp.addUser();
    const write = succeeded(await call('blu-update-user', { id, email: 'moved@example.test' }));
    assert.equal(site.mail().at(-1).to, email);
    assert.match(write.no_undo ?? '', /e-mail/);
  });

  test('deleting a post says that its comments will not come back', async () => {
    const { id } = await addPost();
    await wp.post('comments', { post: id, content: 'Soon gone' });
    const preview = await api('DELETE', `/wp/v2/posts/${id}`, { force: true }, { dry_run: true });
    assert.match(preview.no_undo, /comment/);
    assert.equal((await erase(`posts/${id}`)).no_undo, preview.no_undo);
  });

  test('among several changes it is skipped and named', async () => {
    const { id, title } = await addPost();
    const writes = [await retitle(id, 'Changed'), await api('POST', '/harbour/v1/horn')];
    const { message } = await undone(writes);
    assert.deepEqual([message.undone, message.skipped[0].change_id], [[writes[0].change_id], writes[1].change_id]);
    assert.equal(await titleOf(id), title.raw);
  });
});

describe('who may see and undo a change', async () => {
  const server = await platen.serve();
  const signIn = async (credential) => assistant(await platen.httpClient(server.mcpUrl, credential));
  const callers = {
    editor: await signIn({ authorization: basicAuth(editor) }),
    author: await signIn({ authorization: basicAuth(author) }),
    'Read only key': await signIn({ token: await platen.createKey({ access: 'read' }) }),
    'Manage key': await signIn({ token: await platen.createKey({ access: 'manage' }) }),
  };
  const writes = {
    "the administrator's post": async () => retitle((await addPost({ status: 'private' })).id, 'Hidden'),
    "the author's own post": async () =>
      callers.author.call('blu-update-post', { id: (await addPost({ author: author.id })).id, title: 'Mine' }),
    settings: () => call('blu-update-general-settings', { description: unique('Tagline ') }),
    'a user': async () => call('blu-update-user', { id: (await wp.addUser()).id, first_name: 'Hidden' }),
  };

  for (const [caller, subject, allowed] of [
    ['author', "the author's own post", true],
    ['author', "the administrator's post", false],
    ['author', 'settings', false],
    ['editor', "the author's own post", true],
    ['editor', 'settings', false],
    ['editor', 'a user', false],
    ['Read only key', "the administrator's post", false],
    ['Manage key', 'settings', true],
  ]) {
    const verbs = allowed ? 'sees and undoes' : 'neither sees nor undoes';
    test(`the ${caller} ${verbs} a change to ${subject}`, async () => {
      const write = succeeded(await writes[subject]());
      const listed = (await callers[caller].call('platen-list-changes')).message;
      assert.equal(Array.isArray(listed) && listed.some(({ id }) => id === write.change_id), allowed);
      const shown = await callers[caller].call('platen-list-changes', { id: write.change_id });
      assert.equal(shown.status, allowed ? 'success' : 'error');
      if (allowed) succeeded(await callers[caller].undo(write));
      else assert.equal((await wp.unwritten(() => callers[caller].undo(write, { force: true }))).status, 'error');
    });
  }

  test("an author undoes the creation of their own post, and an editor a term's deletion", async () => {
    const creation = await callers.author.call('blu-add-post', { title: 'Mine', content: 'Text', status: 'publish' });
    succeeded(await callers.author.undo(creation));
    assert.equal(await wp.exists(`posts/${creation.message.id}`), false);

    const tag = await addTerm('tags');
    const { id } = await addPost({ tags: [tag.id] });
    const answer = succeeded(await callers.editor.undo(await callers.editor.call('blu-delete-tag', { id: tag.id })));
    assert.deepEqual((await wp.get(`posts/${id}`)).tags, [newId(answer, tag.id)]);
  });

  test("one site's change is not found through another site", async (t) => {
    const mirror = await startProxy(site.url, undefined, { rewrite: true });
    t.after(() => mirror.stop());
    const both = await connectedPlaten(site);
    await both.connect(site, { name: 'mirror', url: mirror.url });
    const client = await both.stdioClient();
    const [main, other] = ['main', 'mirror'].map((slug) => assistant(client, { site: slug }));
    const write = await main.call('blu-update-post', { id: (await addPost()).id, title: 'On main' });
    assert.equal(await other.changeCount(), 0);
    refused(await wp.unwritten(() => other.undo(write)), 404);
    succeeded(await main.undo(write));
  });
});
