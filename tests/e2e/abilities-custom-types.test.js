// The abilities that work on any post type, templates included.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { ids, keys, paragraph, pick, startGateway, unknownId } from './abilities-support.js';

const { site, stored, insertPosts, succeed, refuse, refuseInput } = await startGateway({
  plugin: `add_action('init', function () {
    register_post_type('boat', [
      'public' => true, 'show_in_rest' => true, 'rest_namespace' => 'marina/v1', 'rest_base' => 'vessels',
      'supports' => ['title', 'editor', 'excerpt', 'author'],
      'labels' => ['name' => 'Sailing Boats', 'singular_name' => 'Sailing Boat', 'menu_name' => 'Flotte Océane'],
    ]);
    register_post_type('mooring', ['show_in_rest' => true, 'label' => 'Boat', 'supports' => ['title', 'editor']]);
    register_post_type('logbook', ['public' => true, 'label' => 'Logbooks']);
  });`,
});

const words = Array.from({ length: 40 }, (_, n) => `w${n}`);
const content = paragraph(`<em>${words.join(' ')}</em>`);
const boat = (post_title, day, fields) => ({
  post_type: 'boat',
  post_title,
  post_content: content,
  post_date: `2020-03-0${day} 08:30:00`,
  ...fields,
});
const theme = await site.php(`update_option('timezone_string', 'Asia/Tokyo'); return get_stylesheet();`);
const [tern, gull, draft, trashed, mooring] = await insertPosts([
  boat('Tern & Co', 4),
  boat('Gull', 3, { post_author: site.users.editor.id, post_excerpt: 'A small yawl' }),
  boat('Skua', 2, { post_status: 'draft' }),
  boat('Auk', 1, { post_status: 'trash' }),
  { post_type: 'mooring', post_title: 'North', post_content: content },
]);

const summaryFields = ['author', 'date', 'excerpt', 'id', 'link', 'modified', 'slug', 'status', 'title', 'type'];
const storedBoat = async (id) => (await site.rest('GET', `/marina/v1/vessels/${id}?context=edit`)).body;
const search = async (parameters) => (await succeed('blu-cpt-search', { post_type: 'boat', ...parameters })).message;

describe('post types', () => {
  test('blu-list-post-types is an object, by slug, of the types that REST shows', async () => {
    const { message } = await succeed('blu-list-post-types');
    assert.deepEqual(keys(message), keys(await stored('types')));
    assert.deepEqual(pick(message.boat, 'name', 'rest_base'), { name: 'Sailing Boats', rest_base: 'vessels' });
    assert.deepEqual([message.logbook, message.boat._links], [undefined, undefined]);
  });

  test('blu-list-post-types applies _fields to each type', async () => {
    const { message } = await succeed('blu-list-post-types', { _fields: 'rest_base' });
    assert.deepEqual(message.boat, { rest_base: 'vessels' });
  });

  for (const name of ['boat', ' boat ', 'VESSELS', 'sailing boats', 'Sailing Boat', 'FLOTTE OCÉANE']) {
    test(`"${name}" names the type boat`, async () => {
      const { post_type, results } = await search({ post_type: name });
      assert.deepEqual([post_type, ids(results)], ['boat', [tern, gull]]);
    });
  }

  test('an unknown type is refused with the sorted list of those there are', async () => {
    const { message } = await refuse(400, 'blu-cpt-search', { post_type: 'logbook' });
    const [, list] = /^Unknown post type "logbook"\. Pass the slug, REST base, or label\. Available: (.+)\.$/.exec(
      message,
    );
    const entries = list.split(', ');
    assert.ok(entries.includes('boat ("Sailing Boats")') && entries.includes('page ("Pages")'), list);
    assert.deepEqual(entries, entries.toSorted());
  });

  test('a type that is registered later is found at once', async (t) => {
    t.after(
      site.addMuPlugin('late', `add_action('init', fn() => register_post_type('buoy', ['show_in_rest' => true]));`),
    );
    assert.deepEqual(pick(await search({ post_type: 'buoy' }), 'post_type', 'total'), { post_type: 'buoy', total: 0 });
  });

  test('types that have abilities of their own are refused, naming one', async () => {
    const hasFonts = site.version !== '6.1';
    for (const [post_type, pattern] of [
      ['attachment', /blu-\S*media/],
      ['wp_global_styles', hasFonts ? /blu-\S*global-styles/ : /blu-\S*global-styles|Unknown post type/],
      ['wp_font_face', hasFonts ? /blu-run-api-function/ : /Unknown post type/],
    ]) {
      const { message, hint } = await refuse(400, 'blu-cpt-search', { post_type });
      assert.match(`${message} ${hint}`, pattern);
    }
  });
});

describe('blu-cpt-search', () => {
  test('a result is a summary with plain strings and local dates', async () => {
    const { results, ...totals } = await search();
    assert.deepEqual(totals, { post_type: 'boat', total: 2, pages: 1, page: 1, per_page: 10 });
    const { excerpt, ...summary } = results[0];
    assert.deepEqual(summary, {
      id: tern,
      title: 'Tern & Co',
      status: 'publish',
      type: 'boat',
      slug: 'tern-co',
      author: 1,
      date: '2020-03-04 08:30:00',
      modified: '2020-03-04 08:30:00',
      link: (await storedBoat(tern)).link,
    });
    assert.deepEqual(excerpt.match(/\w+/g), words.slice(0, 30));
    assert.equal(results[1].excerpt, 'A small yawl');
  });

  for (const [parameters, expected, total] of [
    [{ search: 'gull' }, [gull], 1],
    [{ author: site.users.editor.id }, [gull], 1],
    [{ status: 'draft' }, [draft], 1],
    [{ status: 'any' }, [tern, gull, draft], 3],
    [{ status: 'trash' }, [trashed], 1],
    [{ per_page: 1, page: 2 }, [gull], 2],
    [{ page: 5 }, [], 2],
    [{ orderby: 'title', order: 'asc' }, [gull, tern], 2],
  ]) {
    test(`${JSON.stringify(parameters)} gives ${expected.length} of ${total}`, async () => {
      const message = await search(parameters);
      assert.deepEqual([ids(message.results), message.total, message.page], [expected, total, parameters.page ?? 1]);
    });
  }

  test('a type without excerpts or authors has the same summary', async () => {
    const [summary] = (await search({ post_type: 'mooring' })).results;
    assert.deepEqual([summary.id, keys(summary)], [mooring, summaryFields]);
    assert.deepEqual(summary.excerpt.match(/\w+/g), words.slice(0, 30));
  });

  test('a key that the route does not take is refused', () =>
    refuseInput('blu-cpt-search', { post_type: 'boat', colour: 'red' }, 'colour'));
});

describe('one item', () => {
  test('blu-get-cpt gives the summary and the raw content', async () => {
    const { message } = await succeed('blu-get-cpt', { post_type: 'boat', id: `${tern}` });
    assert.deepEqual(message, { ...(await search()).results[0], content });
  });

  test('blu-add-cpt stores a draft whose title and excerpt are plain text', async () => {
    const fields = { title: '<b>Petrel</b>', excerpt: '<i>Fast</i> ketch', content };
    const { statusCode, message } = await succeed('blu-add-cpt', { post_type: 'boat', ...fields });
    const item = await storedBoat(message.id);
    assert.deepEqual(
      [statusCode, item.status, item.title.raw, item.excerpt.raw, item.content.raw],
      [201, 'draft', 'Petrel', 'Fast ketch', content],
    );
    assert.deepEqual(pick(message, 'title', 'type', 'status'), { title: 'Petrel', type: 'boat', status: 'draft' });
  });

  test('blu-update-cpt leaves alone a field that is given as an empty string', async () => {
    const fields = { title: 'Great Skua', content: '', excerpt: '', status: '' };
    const answer = await succeed('blu-update-cpt', { post_type: 'boat', id: draft, ...fields });
    const item = await storedBoat(draft);
    assert.deepEqual([item.title.raw, item.content.raw, item.status], ['Great Skua', content, 'draft']);
    assert.deepEqual([answer.message.title, answer.not_applied], ['Great Skua', undefined]);
  });

  test('blu-delete-cpt deletes for good', async () => {
    const { message } = await succeed('blu-delete-cpt', { post_type: 'Vessels', id: draft });
    assert.deepEqual(message, { deleted: true, id: draft, post_type: 'boat' });
    assert.equal((await storedBoat(draft)).data.status, 404);
  });

  for (const [name, fields] of [['blu-get-cpt'], ['blu-update-cpt', { title: 'Wrong' }], ['blu-delete-cpt']]) {
    test(`${name} is 404 for an unknown id and for an item of another type`, async () => {
      for (const id of [unknownId, mooring]) {
        const { message } = await refuse(404, name, { post_type: 'boat', id, ...fields });
        assert.equal(message, `No boat item found with ID ${id}.`);
      }
      assert.equal((await stored(`mooring/${mooring}`)).title.raw, 'North');
    });
  }

  for (const [post_type, id] of [
    ['post', '1/revisions'],
    ['post', '../users/1'],
    ['wp_template', '../users/1'],
    ['wp_template', `${theme}//../../../users/1`],
  ]) {
    test(`the ${post_type} id "${id.replace(theme, 'theme')}" does not lead to another route`, () =>
      refuse(400, 'blu-get-cpt', { post_type, id }));
  }
});

describe('templates', () => {
  const post_type = 'wp_template';

  test("the theme's templates are listed by their string ids, a page at a time", async () => {
    const all = ids(await stored('templates'));
    assert.deepEqual(ids((await search({ post_type, per_page: 100 })).results), all);
    const { results, total } = await search({ post_type, per_page: 3, page: 2 });
    assert.deepEqual([ids(results), total, keys(results[0])], [all.slice(3, 6), all.length, summaryFields]);
  });

  test('a search narrows the templates', async () => {
    assert.deepEqual(ids((await search({ post_type, search: '404' })).results), [`${theme}//404`]);
  });

  for (const [type, route, slug] of [
    ['wp_template', 'templates', '404'],
    ['wp_template_part', 'template-parts', 'footer'],
  ]) {
    test(`a ${type} is read, changed, and deleted back to the theme's own`, async () => {
      const item = { post_type: type, id: `${theme}//${slug}` };
      const original = (await stored(`${route}/${item.id}`)).content.raw;
      assert.equal((await succeed('blu-get-cpt', item)).message.content, original);

      await succeed('blu-update-cpt', { ...item, content: original + paragraph('Adrift') });
      const changed = await stored(`${route}/${item.id}`);
      assert.deepEqual([changed.source, changed.content.raw.endsWith(paragraph('Adrift'))], ['custom', true]);

      assert.deepEqual((await succeed('blu-delete-cpt', item)).message, { deleted: true, ...item });
      assert.equal((await stored(`${route}/${item.id}`)).source, 'theme');
    });
  }

  test('a new template is added under its slug, ready for use', async () => {
    const { message } = await succeed('blu-add-cpt', { post_type, title: 'Regatta', slug: 'regatta', content });
    const template = await stored(`templates/${theme}//regatta`);
    assert.deepEqual([message.id, template.status, template.content.raw], [template.id, 'publish', content]);
  });

  test('an unknown template is 404', async () => {
    const { message } = await refuse(404, 'blu-get-cpt', { post_type, id: `${theme}//none` });
    assert.equal(message, `No wp_template item found with ID ${theme}//none.`);
  });
});

test('a pattern is added and found with its title and excerpt', async () => {
  const added = await succeed('blu-add-cpt', { post_type: 'wp_block', title: 'Banner', content, status: 'publish' });
  assert.equal((await stored(`blocks/${added.message.id}`)).content.raw, content);
  const [summary] = (await search({ post_type: 'wp_block' })).results;
  assert.deepEqual([summary.title, summary.excerpt.match(/\w+/g)], ['Banner', words.slice(0, 30)]);
});
