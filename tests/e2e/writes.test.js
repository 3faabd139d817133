// The path that every write takes: preview, guards and verification, by ability, REST route and batch alike.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import {
  assistant,
  blocks,
  connectedPlaten,
  heading,
  longContent,
  paragraph,
  png,
  refused,
  startHarbour,
  succeeded,
  unique,
} from './fixtures/harbour.js';

const { site, wp } = await startHarbour();
const connect = async (as) => assistant(await (await connectedPlaten(site, { as })).stdioClient());
const administrator = await connect('administrator');
const author = await connect('author');
const { call, api, batch, undo, changeCount } = administrator;
const theme = await wp.theme();

const addPost = (fields) => wp.post('posts', { title: unique('Post '), status: 'publish', ...fields });
const pathsNotApplied = (answer) => (succeeded(answer).not_applied ?? []).map(({ path }) => path);

/** The ways to update a post. Each takes its id, the fields and the write's options. */
const ways = {
  'an ability': (id, fields, options) => call('blu-update-post', { id, ...fields, ...options }),
  'a REST route': (id, fields, options) => api('PATCH', `/wp/v2/posts/${id}`, fields, options),
  'a batch': (id, body, options) => batch([{ method: 'PUT', path: `/wp/v2/posts/${id}`, body }], options),
};

// Made before any test starts, since many tests watch for writes.
const post = await addPost({ title: 'Before', slug: 'taken', content: longContent(3000) });
const [tag, otherTag] = [await wp.post('tags', { name: 'B' }), await wp.post('tags', { name: 'A' })];
const media = await wp.upload('before.png', png(1));
const user = await wp.addUser();
const menu = await wp.post('menus', { name: 'Ordinary' });
const long = blocks('<!-- wp:search {"label":"Nets \\u0026 pots"} /-->', longContent(70_000));
const longPost = await addPost({ content: long });
const cutRead = await call('blu-get-post', { id: longPost.id });
await wp.post('settings', { timezone: 'America/New_York' });

describe('dry_run', () => {
  const route = `/wp/v2/posts/${post.id}`;

  for (const [name, parameters] of [
    ['blu-add-post', { title: 'After', content: 'Text' }],
    ['blu-update-post', { id: post.id, title: 'After' }],
    ['blu-delete-post', { id: post.id }],
    ['blu-add-cpt', { post_type: 'boat', title: 'After', content: 'Text' }],
    ['blu-delete-tag', { id: tag.id }],
    ['blu-upload-media', { file: png(2).toString('base64'), title: 'After' }],
    ['blu-delete-media', { id: media.id }],
    ['blu-update-user', { id: user.id, first_name: 'After' }],
    ['blu-delete-user', { id: user.id }],
    ['blu-update-general-settings', { title: 'After' }],
    ['blu-update-global-styles', { styles: { color: { text: '#123456' } } }],
    ['platen-edit-content', { id: post.id, edits: [{ op: 'delete', path: '0' }] }],
    ['blu-run-api-function', { method: 'DELETE', route: `${route}?force=true` }],
    ['blu-run-api-function', { method: 'POST', route: `${route}?title=After` }],
    ['blu-run-api-function', { method: 'POST', route: '/batch/v1', data: { requests: [{ path: `${route}?slug=a` }] } }],
  ]) {
    test(`${name} ${parameters.route ?? ''} shows a diff, and neither writes nor records`, async () => {
      const recorded = await changeCount();
      const answer = succeeded(await wp.unwritten(() => call(name, { ...parameters, dry_run: true })));
      assert.ok(answer.diff.length > 0, JSON.stringify(answer));
      assert.equal(answer.change_id, undefined);
      assert.equal(await changeCount(), recorded);
    });
  }

  test('the diff has the fields that would change, and a patch for long text', async () => {
    const content = post.content.raw.replace('Entry 9:', 'Entry nine:');
    const change = { id: post.id, title: 'After', status: 'publish', content, dry_run: true };
    const [title, text, ...rest] = succeeded(await call('blu-update-post', change)).diff.toSorted((a, b) =>
      b.path.localeCompare(a.path),
    );
    assert.deepEqual([title, text.path, rest], [{ path: 'title', from: 'Before', to: 'After' }, 'content', []]);
    assert.match(text.patch, /^-.*Entry 9:.*\n\+.*Entry nine:/m);
    assert.doesNotMatch(text.patch, /Entry 20:/);
  });

  test('a preview shows no password', async () => {
    const answer = await call('blu-update-user', { id: user.id, password: 'hush-hush', dry_run: true });
    assert.doesNotMatch(JSON.stringify(succeeded(answer)), /hush-hush/);
  });

  test('the text "true" is a preview too', async () => {
    succeeded(await wp.unwritten(() => call('blu-update-post', { id: post.id, title: 'After', dry_run: 'true' })));
  });

  for (const [place, write] of Object.entries({
    'in the data': () => api('POST', route, { title: 'After', dry_run: true }),
    "in the route's query": () => api('POST', `${route}?dry_run=true`, { title: 'After' }),
    'in the data of a deletion': () => api('DELETE', route, { dry_run: true }),
    "in a batch's data": () => api('POST', '/batch/v1', { dry_run: true, requests: [{ path: `${route}?slug=a` }] }),
    "in a batch's request": () => batch([{ path: route, body: { title: 'After' }, dry_run: true }]),
    "in the body of a batch's request": () => batch([{ path: route, body: { title: 'After', dry_run: true } }]),
    'spelt dryRun': () => call('blu-update-post', { id: post.id, title: 'After', dryRun: true }),
    'spelt dry-run': () => call('blu-delete-post', { id: post.id, 'dry-run': true }),
    'spelt dryrun': () => api('POST', route, { title: 'After' }, { dryrun: true }),
    'with a value that is no boolean': () => call('blu-update-post', { id: post.id, title: 'After', dry_run: 'yes' }),
  })) {
    test(`dry_run ${place} is refused`, async () => refused(await wp.unwritten(write), 400, /dry_run/));
  }
});

describe('if_version', () => {
  test('reads and writes give the same version of the same state, by ability and by route', async () => {
    const { id } = await addPost();
    const versions = [
      await call('blu-update-post', { id, title: 'Versioned' }),
      await call('blu-get-post', { id }),
      await call('blu-get-post', { id, _fields: 'title' }),
      await call('platen-outline-content', { id }),
      await api('GET', `/wp/v2/posts/${id}`, { context: 'edit' }),
    ].map(({ version }) => version);
    assert.match(versions[0], /^\w{6,16}$/);
    assert.deepEqual(versions, Array(5).fill(versions[0]));
  });

  for (const [collection, create, change] of [
    ['posts', () => addPost(), { meta: { berth: 'B2' } }],
    ['categories', () => wp.post('categories', { name: 'Versioned' }), { description: 'Theirs' }],
    ['users', () => wp.addUser(), { last_name: 'Theirs' }],
    ['media', () => wp.upload('versioned.png', png(3)), { alt_text: 'Theirs' }],
  ]) {
    test(`an item of ${collection} is written at its version, and is 409 once it has changed`, async () => {
      const path = `${collection}/${(await create()).id}`;
      const write = (if_version) => api('POST', `/wp/v2/${path}`, { slug: unique('ours-') }, { if_version });
      const read = await api('GET', `/wp/v2/${path}`, { context: 'edit' });
      assert.ok(read.version, JSON.stringify(Object.keys(read)));
      const { version } = succeeded(await write(read.version));
      await wp.post(path, change);
      refused(await wp.unwritten(() => write(version)), 409, /Read it again/);
    });
  }

  test('it guards a deletion and the settings', async () => {
    const { id } = await addPost();
    refused(await wp.unwritten(() => call('blu-delete-post', { id, if_version: '0123456789' })), 409);
    const { version } = await call('blu-get-general-settings');
    const write = () => call('blu-update-general-settings', { description: unique('Ours '), if_version: version });
    succeeded(await write());
    refused(await wp.unwritten(write), 409);
  });

  test('it is refused where it would be ignored', async () => {
    const { id } = await addPost();
    const stale = { if_version: '0123456789' };
    refused(await wp.unwritten(() => ways['a batch'](id, { title: 'After' }, stale)), 400, /if_version/);
    refused(await wp.unwritten(() => ways['a REST route'](id, { title: 'After', ...stale })), 400, /if_version/);
  });
});

describe('the guards against wiping content', () => {
  const { id } = longPost;

  test('a long post is read in parts, never as its raw content', () => {
    assert.equal(cutRead.message.content.raw, undefined);
    assert.ok(long.startsWith(cutRead.message.content.part) && cutRead.message.content.part.length > long.length / 3);
  });

  const wipes = {
    'is one heading': heading('Prices'),
    'is empty': '',
    'has lost its block markup': long.replaceAll(/<!--.*?-->/g, (comment) => ' '.repeat(comment.length)),
    'ends where a cut read ended': cutRead.message.content.part.replace('Entry 3:', 'Entry three:'),
  };
  for (const [what, content] of Object.entries(wipes)) {
    for (const [way, update] of Object.entries(ways)) {
      test(`content that ${what} is 409 through ${way}`, async () => {
        refused(await wp.unwritten(() => update(id, { content })), 409, /platen-edit-content.*replace_all/);
      });
    }
  }

  test('a cut read that is over half of the post is not saved as the whole', async () => {
    const { id, content } = await addPost({ content: longContent(45_000) });
    const { part } = (await call('blu-get-post', { id })).message.content;
    assert.ok(part.length > content.raw.length / 2);
    refused(await wp.unwritten(() => call('blu-update-post', { id, content: part })), 409, /cut/);
  });

  for (const [how, write] of Object.entries({
    'in the query': () => api('POST', `/wp/v2/posts/${id}?content=Short`),
    'as content.raw': () => api('POST', `/wp/v2/posts/${id}`, { content: { raw: 'Short' } }),
    'as content[raw] in the query': () => api('POST', `/wp/v2/posts/${id}?content[raw]=Short`),
    'to a route in capitals with a trailing slash': () => api('POST', `/WP/v2/Posts/${id}/`, { content: 'Short' }),
    'as a custom item': () => call('blu-update-cpt', { post_type: 'post', id, content: 'Short' }),
    'in a preview': () => call('blu-update-post', { id, content: 'Short', dry_run: true }),
    'after a harmless request in a batch': () =>
      batch([
        { path: '/wp/v2/tags', body: { name: 'Harmless' } },
        { path: `/wp/v2/posts/${id}`, body: { content: 'Short' } },
      ]),
  })) {
    test(`short content is 409 when sent ${how}`, async () => refused(await wp.unwritten(write), 409, /replace_all/));
  }

  test('an id in the data or the query cannot turn the write to another post', async () => {
    const route = `/wp/v2/posts/${(await addPost()).id}`;
    for (const write of [
      () => api('POST', route, { id, content: 'Short' }),
      () => api('POST', `${route}?id=${id}`, { content: 'Short' }),
      () => api('DELETE', route, { id, force: true }),
      () => batch([{ path: route, body: { id, content: 'Short' } }]),
    ]) {
      refused(await wp.unwritten(write), 400, /id/);
    }
  });

  for (const [way, update] of Object.entries(ways)) {
    test(`replace_all lets a wipe through ${way}, and undo restores every byte`, async () => {
      const write = succeeded(await update(id, { content: heading('Prices') }, { replace_all: true }));
      assert.equal(await wp.content(`posts/${id}`), heading('Prices'));
      succeeded(await undo(write));
      assert.equal(await wp.content(`posts/${id}`), long);
    });
  }

  for (const [length, newLength, statusCode] of [
    [2000, 1, 200],
    [2001, 1000, 409],
    [2002, 1001, 200],
  ]) {
    test(`going from ${length} characters to ${newLength} is ${statusCode}`, async () => {
      const { id } = await addPost({ content: 'ø'.repeat(length) });
      const answer = await call('blu-update-post', { id, content: 'o'.repeat(newLength) });
      assert.equal(answer.statusCode, statusCode);
    });
  }

  test('a page that is read, changed by one word and saved keeps all other bytes', async () => {
    const content = blocks('<!-- wp:search {"label":"Nets \\u0026 pots"} /-->', paragraph('High tide &amp; C:\\log'));
    const page = await wp.post('pages', { title: 'Round trip', content });
    const { raw } = (await call('blu-get-page', { id: page.id })).message.content;
    const answer = await call('blu-update-page', { id: page.id, content: raw.replace('High', 'Low') });
    assert.deepEqual(pathsNotApplied(answer), []);
    assert.equal(await wp.content(`pages/${page.id}`), content.replace('High', 'Low'));
  });
});

describe('pages that a builder draws', () => {
  site.addMuPlugin(
    'builder',
    `add_action('init', fn () => register_post_meta('page', '_elementor_edit_mode', [
       'type' => 'string', 'single' => true, 'show_in_rest' => true, 'auth_callback' => '__return_true',
     ]));
     add_filter('the_content', function ($content) {
       $id = get_the_ID();
       if (get_post_type() !== 'post' || get_post_meta($id, 'berth', true) !== 'builder') return $content;
       $wrapper = '<div data-elementor-type="wp-post" data-elementor-id="%1$d" class="elementor elementor-%1$d">';
       return sprintf($wrapper, $id) . 'Drawn</div>';
     }, 99);`,
  );

  for (const [sign, type, meta] of [
    ['its meta', 'page', { _elementor_edit_mode: 'builder' }],
    ['its wrapper', 'post', { berth: 'builder' }],
  ]) {
    const create = () => wp.post(`${type}s`, { title: 'Built', content: paragraph('Fallback'), meta });

    test(`reading one that is known by ${sign} says so`, async () => {
      const { id } = await create();
      for (const name of [`blu-get-${type}`, 'blu-get-cpt', 'platen-outline-content']) {
        const answer = await call(name, name === 'blu-get-cpt' ? { id, post_type: type } : { id });
        assert.match(succeeded(answer).builder ?? '', /Elementor/, name);
      }
    });

    test(`writing the content of one that is known by ${sign} is 409, but its title can change`, async () => {
      const { id } = await create();
      const [route, content] = [`/wp/v2/${type}s/${id}`, paragraph('New')];
      for (const write of [
        () => call(`blu-update-${type}`, { id, content, replace_all: true }),
        () => call('platen-edit-content', { id, edits: [{ find: 'Fallback', replace: 'New' }] }),
        () => api('POST', route, { content }),
        () => batch([{ path: route, body: { content } }]),
      ]) {
        refused(await wp.unwritten(write), 409, /Elementor/);
      }
      succeeded(await call(`blu-update-${type}`, { id, title: 'Renamed' }));
    });
  }

  test("a post that only quotes a builder's markup is an ordinary post", async () => {
    const { id } = await addPost({ content: '<div data-elementor-type="wp-page" data-elementor-id="9">Pasted</div>' });
    assert.equal(succeeded(await call('blu-get-post', { id })).builder, undefined);
    succeeded(await call('blu-update-post', { id, content: paragraph('Clean') }));
  });
});

describe('what WordPress drops in silence is in not_applied', () => {
  for (const [what, fields, path, reason] of [
    ['unregistered meta', { meta: { harbour: 'north', berth: 'A1' } }, 'meta.harbour', /show_in_rest/],
    ['an unknown category', { categories: [1, 99999] }, 'categories', /99999/],
    ['a slug that is taken', { slug: 'taken' }, 'slug', /taken-\d/],
    ['publishing with a later date', { status: 'publish', date: '2099-01-01T00:00:00' }, 'status', /future/],
    ['an unknown field', { titel: 'Misspelt' }, 'titel', /title/],
    ['an unknown featured image', { featured_media: 99999 }, 'featured_media', /0/],
  ]) {
    for (const [way, update] of Object.entries(ways)) {
      test(`${what}, through ${way}`, async () => {
        const answer = await update((await addPost()).id, { excerpt: 'Kept', ...fields });
        assert.deepEqual(pathsNotApplied(answer), [way === 'a batch' ? `requests[0].${path}` : path]);
        assert.match(answer.not_applied[0].reason, reason);
      });
    }
  }

  test('the same, when a post is created or the field is in the query', async () => {
    const created = await call('blu-add-post', { title: 'New', content: 'Text', meta: { harbour: 'north' } });
    assert.deepEqual(pathsNotApplied(created), ['meta.harbour']);
    assert.deepEqual(pathsNotApplied(await api('POST', '/wp/v2/posts?status=publish&title=A&slug=taken')), ['slug']);
  });

  test('an unknown setting', async () => {
    const data = { description: 'Kept', tide_table: 'on' };
    assert.deepEqual(pathsNotApplied(await call('blu-update-general-settings', data)), ['tide_table']);
    assert.deepEqual(pathsNotApplied(await api('POST', '/wp/v2/settings', data)), ['tide_table']);
  });

  test('an unknown key or block in global styles', async () => {
    const styles = { color: { text: '#111111', glow: 'red' }, blocks: { 'no/block': { color: { text: 'red' } } } };
    assert.deepEqual(pathsNotApplied(await api('POST', `/wp/v2/${theme.styles}`, { styles })), [
      'styles.color.glow',
      'styles.blocks.no/block.color.text',
    ]);
  });

  for (const [name, markup] of [
    ['iframe', '<iframe src="https://example.test/map"></iframe>'],
    ['svg', '<svg viewBox="0 0 1 1"><path d="M0 0"/></svg>'],
    ['style', '<style>p { color: red }</style>'],
    ['onclick', '<a href="/" onclick="go()">Go</a>'],
  ]) {
    test(`an author's ${name}`, async () => {
      const content = blocks(paragraph('Kept'), `<!-- wp:html -->\n${markup}\n<!-- /wp:html -->`);
      const answer = await author.call('blu-add-post', { title: 'Filtered', content });
      assert.deepEqual(pathsNotApplied(answer), ['content']);
      assert.match(answer.not_applied[0].reason, new RegExp(name));
    });
  }

  test("markup that an author's change of title takes out of the content", async () => {
    const { id } = await addPost({ author: site.users.author.id, content: '<iframe src="/map"></iframe><p>Map</p>' });
    assert.deepEqual(pathsNotApplied(await author.call('blu-update-post', { id, title: 'Renamed' })), ['content']);
  });

  test('block attributes that are not JSON, where WordPress drops them', async () => {
    const content = '<!-- wp:paragraph {"align":center} -->\n<p>Text</p>\n<!-- /wp:paragraph -->';
    const answer = await author.call('blu-add-post', { title: 'Broken', content });
    const stored = await wp.content(`posts/${answer.message.id}`);
    assert.deepEqual(pathsNotApplied(answer), stored.includes('center') ? [] : ['content']);
  });

  test('a request of a batch that WordPress refuses, while the others are written', async () => {
    const { id } = await addPost();
    const answer = await batch([
      { path: `/wp/v2/posts/${id}`, body: { status: 'sunk' } },
      { path: `/wp/v2/posts/${id}`, body: { title: 'Afloat' } },
    ]);
    assert.deepEqual(pathsNotApplied(answer), ['requests[0]']);
    assert.deepEqual(
      answer.message.responses.map(({ status }) => status),
      [400, 200],
    );
  });
});

describe('ordinary writes have no not_applied', () => {
  const plain = `Salt & rope, "north", Ann's 3 > 2 — Ærø 🌊`;
  const slashed = `${plain} C:\\charts`;
  const markup = blocks(
    paragraph('Salt & rope &amp; tar&nbsp;— "north" 🌊 C:\\charts<br/>2 &lt; 3'),
    paragraph('<a href="https://example.test/?a=1&b=2" target="_blank">Out</a> <a href=\'/in\'>In</a>'),
    '<!-- wp:search {"label":"Nets & pots \\u003cb\\u003e \\"x\\" é/ø","style":{},"width":50.0} /-->',
    '<!-- wp:core/group {"layout": {"type": "flex"}} -->\n<div class="wp-block-group" style="padding:1px; color:red;">',
    '<!-- wp:image {"id":5} --><figure><img src="/a.png" alt="A & B"/></figure><!-- /wp:image -->',
    '</div>\n<!-- /wp:core/group -->',
  );

  const posts = {
    text: { title: slashed, excerpt: slashed, content: slashed },
    'block markup': { content: markup },
    'a date in UTC': { date: '2020-06-01T12:00:00Z' },
    'a date with a zone': { date: '2020-06-01T12:00:00.000+05:30' },
    'a local date with a space': { date: '2020-06-01 12:00:00' },
    'a date_gmt': { date_gmt: '2020-06-01T12:00:00' },
    'a scheduled date': { status: 'future', date: '2099-06-01T12:00:00' },
    'a slug in another script': { slug: 'море' },
    'terms in any order, as text': { tags: [String(tag.id), otherTag.id, tag.id], categories: '1' },
    meta: { meta: { berth: slashed, crew: '4', flags: ['a', 'b'] } },
    'raw objects': { title: { raw: plain }, content: { raw: markup } },
    'a password': { password: 'open sesame', sticky: 'false', template: '', featured_media: 0 },
  };
  for (const [role, writer] of Object.entries({ administrator, author })) {
    for (const [what, fields] of Object.entries(posts)) {
      test(`a post with ${what}, by the ${role}`, async () => {
        const answer = await writer.api('POST', '/wp/v2/posts', { title: 'Ordinary', ...fields });
        assert.equal(succeeded(answer).not_applied, undefined, JSON.stringify(answer.not_applied));
      });
    }

    test(`an upload, by the ${role}`, async () => {
      const fields = { title: plain, alt_text: plain, caption: slashed, description: markup };
      const answer = await writer.call('blu-upload-media', { file: png(4).toString('base64'), ...fields });
      assert.equal(succeeded(answer).not_applied, undefined, JSON.stringify(answer.not_applied));
    });
  }

  for (const [route, data] of [
    ['categories', { name: slashed, description: `${slashed} <a href="/">More</a>` }],
    ['tags', { name: plain, slug: 'волна' }],
    ['users/me', { first_name: plain, description: slashed, url: 'https://example.test/?a=1&b=2', locale: 'en_US' }],
    ['users', { username: 'Ann Lee', email: 'Ann+nets@example.test', password: 'x y z', roles: ['editor', 'author'] }],
    ['settings', { title: plain, description: slashed, date_format: 'j \\o\\f F', posts_per_page: '7' }],
    ['comments', { post: post.id, content: `${slashed} <a href="https://example.test/">Link</a>`, status: 'approve' }],
    ['menus', { name: plain, description: plain, locations: ['quay'] }],
    ['menu-items', { menus: menu.id, title: plain, url: 'https://example.test/?a=1&b=2', classes: ['a', 'b'] }],
    ['menu-items', { menus: menu.id, title: post.title.raw, type: 'post_type', object: 'post', object_id: post.id }],
    ['templates', { slug: 'ordinary', title: plain, description: plain, content: markup }],
    ['template-parts', { slug: 'ordinary', title: plain, area: 'footer', content: markup }],
    ['navigation', { title: plain, content: '<!-- wp:navigation-link {"label":"A & B","url":"/a"} /-->' }],
  ]) {
    test(`${route} with ${Object.keys(data).join(', ')}`, async () => {
      const answer = await api('POST', `/wp/v2/${route}`, data);
      assert.equal(succeeded(answer).not_applied, undefined, JSON.stringify(answer.not_applied));
    });
  }
});

describe('a write that WordPress refuses', () => {
  test('leaves no change behind', async () => {
    const { id } = await addPost();
    const recorded = await changeCount();
    refused(await call('blu-update-post', { id, status: 'sunk' }), 400);
    refused(await api('POST', '/wp/v2/categories', { name: 'Uncategorized' }), 400);
    refused(await api('DELETE', '/wp/v2/categories/1'), 403);
    assert.equal(await changeCount(), recorded);
  });

  test('after it has stored a part says so, and that part can be undone', async () => {
    const { id, title } = await addPost();
    const answer = refused(await call('blu-update-post', { id, title: 'Half', meta: { crew: 'many' } }), 400, /part/);
    assert.equal((await wp.get(`posts/${id}`)).title.raw, 'Half');
    succeeded(await call('platen-undo-change', { change_id: answer.change_id }));
    assert.equal((await wp.get(`posts/${id}`)).title.raw, title.raw);
  });

  test('after it has created the post says so, and the post can be undone', async () => {
    const fields = { title: 'Unfinished', content: 'Text', meta: { crew: 'many' } };
    const answer = refused(await call('blu-add-post', fields), 400, /part/);
    assert.equal((await wp.get('posts?status=draft&search=Unfinished')).length, 1);
    succeeded(await call('platen-undo-change', { change_id: answer.change_id }));
    assert.deepEqual(await wp.get('posts?status=draft&search=Unfinished'), []);
  });

  test('by crashing after the save can be undone', async (t) => {
    const { id, title } = await addPost();
    const crash = `add_action('save_post', fn ($id, $post) => $post->post_title === 'Crash' ? crash() : 0, 10, 2);`;
    t.after(site.addMuPlugin('crash', crash));
    const answer = await call('blu-update-post', { id, title: 'Crash' });
    assert.ok(answer.statusCode >= 500, JSON.stringify(answer));
    succeeded(await call('platen-undo-change', { change_id: answer.change_id }));
    assert.equal((await wp.get(`posts/${id}`)).title.raw, title.raw);
  });
});
