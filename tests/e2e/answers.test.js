// The cap of 40,000 characters on an answer, and how a caller gets what did not fit.
// `succeed` and `refuse` check the cap, and that the text is valid JSON, on every call.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { ids, paragraph, startGateway } from './abilities-support.js';

const { site, stored, insertPosts, succeed, refuse } = await startGateway({
  plugin: `add_action('rest_api_init', fn() => register_rest_route('bulk/v1', '/(?P<shape>\\\\w+)', [
    'methods' => 'GET, POST',
    'permission_callback' => '__return_true',
    'callback' => function ($request) {
      $text = implode(' ', range(10000, 25000));
      $many = range(1, 20000);
      return match ($request['shape']) {
        'text' => $text,
        'numbers' => $many,
        'rows' => array_map(fn($id) => ['id' => $id], $many),
        'row' => [['id' => 1, 'text' => $text]],
        'keys' => array_fill_keys(array_map(fn($n) => "key$n", $many), true),
        'key' => [$text => 1],
        'texts' => ['first' => $text, 'second' => $text, 'third' => $text],
        'nested' => ['data' => ['report' => ['name' => 'Sales', 'rows' => $many]]],
        'grid' => array_fill(0, 3, $many),
        'deep' => array_reduce(range(1, 40), fn($inner) => ['in' => $inner], $text),
        'escapes' => ['text' => str_repeat("\\x01\\"\\\\", 20000)],
        'error' => new WP_Error('wordy', $text, ['status' => 422, 'trace' => $many]),
      };
    },
  ]));`,
});

const lines = (count, line) => Array.from({ length: count }, (_, n) => paragraph(`${n} ${line}`)).join('\n\n');
const contents = {
  'plain text': lines(900, 'The tide comes in and the tide goes out again, twice a day.'),
  'text of many scripts': lines(900, 'Marée 潮汐 прилив 🌊🌊🌊🌊🌊🌊🌊🌊🌊🌊🌊🌊 👩‍👩‍👧'),
  'text full of escapes': lines(700, '"\\\t\n'.repeat(12)),
};
const heavyContent = lines(320, 'The tide comes in and the tide goes out again, twice a day.');
const [plain, ...others] = await insertPosts(
  Object.entries(contents).map(([post_title, post_content]) => ({ post_title, post_content })),
);
const heavy = await insertPosts(Array(5).fill({ post_title: 'Heavy', post_content: heavyContent }));
const tags = await site.php(`
  foreach (range(1000, 1349) as $n) $ids[] = wp_insert_term("$n " . str_repeat('long', 20), 'post_tag')['term_id'];
  return $ids;`);

/** Follows `next_offset` to the end, and gives the parts that `partOf` finds in each message. */
async function readInParts(name, parameters, partOf = (message) => message.content) {
  const parts = [];
  let offset;
  do {
    const answer = await succeed(name, { ...parameters, offset });
    const { part, raw } = partOf(answer.message);
    assert.deepEqual([typeof part, raw], ['string', undefined]);
    assert.ok(part.length > 0 && part.isWellFormed());
    parts.push(part);
    offset = answer.next_offset;
    if (offset !== undefined) assert.match(answer.note, /offset/);
  } while (offset !== undefined);
  return parts;
}

describe('long content', () => {
  for (const [n, [what, content]] of Object.entries(contents).entries()) {
    test(`${what} comes in parts that join to the raw content`, async () => {
      const parts = await readInParts('blu-get-post', { id: [plain, ...others][n] });
      assert.ok(parts.join('') === content);
      assert.ok(parts.length <= 5, `${parts.length} parts`);
    });
  }

  for (const [name, parameters] of [
    ['blu-get-post', { id: plain, _fields: 'content.raw' }],
    ['blu-get-post', { id: plain, _fields: '*' }],
    ['blu-get-cpt', { id: plain, post_type: 'post' }],
    ['blu-run-api-function', { method: 'GET', route: `/wp/v2/posts/${plain}?context=edit` }],
  ]) {
    test(`${name} with ${Object.values(parameters)[1]} gives the raw content in parts too`, async () => {
      assert.ok((await readInParts(name, parameters)).join('') === contents['plain text']);
    });
  }

  test('parts are of the content even when the excerpt is longer', async () => {
    const [id] = await insertPosts([
      { post_title: 'Both', post_content: heavyContent, post_excerpt: 'x'.repeat(50_000) },
    ]);
    const { message } = await succeed('blu-get-post', { id });
    const content = message.content.raw ?? (await readInParts('blu-get-post', { id })).join('');
    assert.ok(content === heavyContent);
  });

  test('a cut item keeps its other fields', async () => {
    const { message } = await succeed('blu-get-post', { id: plain });
    assert.deepEqual([message.id, message.title.raw, message.categories], [plain, 'plain text', [1]]);
  });

  test('content that fits comes whole', async () => {
    const answer = await succeed('blu-get-post', { id: heavy[0] });
    assert.ok(heavyContent.length > 34_000 && answer.message.content.raw === heavyContent);
    assert.deepEqual([answer.next_offset, answer.note], [undefined, undefined]);
  });

  test('an offset into short content is a part of that content', async () => {
    const [id] = await insertPosts([{ post_title: 'A title that is longer than the text', post_content: 'High tide' }]);
    const { message, next_offset } = await succeed('blu-get-post', { id, offset: 5 });
    assert.deepEqual([message.content, next_offset], [{ part: 'tide' }, undefined]);
  });

  test('an offset outside the content is refused', async () => {
    for (const offset of [-1, 10_000_000]) {
      assert.match((await refuse(400, 'blu-get-post', { id: plain, offset })).message, /offset/);
    }
  });

  test('the excerpt of text without spaces stays short', async () => {
    await insertPosts([{ post_title: 'Unspaced', post_content: paragraph('潮が満ちる。'.repeat(2000)) }]);
    const { results } = (await succeed('blu-cpt-search', { post_type: 'post', search: 'Unspaced' })).message;
    assert.ok(results[0].excerpt.length < 500, JSON.stringify(results[0].excerpt).slice(0, 100));
  });

  test('writing long content does not echo it', async () => {
    for (const [name, type] of [['blu-add-post'], ['blu-add-cpt', { post_type: 'post' }]]) {
      const answer = await succeed(name, { ...type, title: 'Long', content: contents['plain text'] });
      assert.ok((await stored(`posts/${answer.message.id}`)).content.raw === contents['plain text']);
      assert.ok(JSON.stringify(answer).length < 2000, `${name}: ${JSON.stringify(answer).length} characters`);
    }
  });
});

describe('long lists', () => {
  const search = { include: heavy, orderby: 'include' };

  test('five items of 35 KB each are five short rows', async () => {
    const answer = await succeed('blu-posts-search', search);
    assert.deepEqual([ids(answer.message), answer.total, answer.note], [heavy, 5, undefined]);
    assert.ok(JSON.stringify(answer).length < 1200);
  });

  for (const _fields of ['id,content', '*']) {
    test(`with _fields "${_fields}" the list is cut, keeps its totals and says how to get the rest`, async () => {
      const { message, total, note } = await succeed('blu-posts-search', { ...search, _fields });
      assert.ok(message.length > 0);
      assert.deepEqual([ids(message), total], [heavy.slice(0, message.length), 5]);
      assert.match(note, /page|_fields/);
    });
  }

  test('a list of all terms is cut after whole rows, and its pages have the rest', async () => {
    const { message, total, note } = await succeed('blu-list-tags');
    assert.ok(message.length > 100 && message.length < tags.length);
    assert.deepEqual([ids(message), total], [tags.slice(0, message.length), tags.length]);
    assert.match(note, /page/);
    assert.deepEqual(ids((await succeed('blu-list-tags', { per_page: 100, page: 4 })).message), tags.slice(300));
  });
});

describe("a plugin's huge reply", () => {
  const request = (shape, method = 'GET') => ({ method, route: `/bulk/v1/${shape}` });

  for (const shape of ['text', 'numbers', 'rows', 'row', 'keys', 'key', 'texts', 'nested', 'grid', 'deep', 'escapes']) {
    test(`in the shape "${shape}" is cut, and says so`, async () => {
      const answer = await succeed('blu-run-api-function', request(shape));
      assert.match(answer.note, /long/i);
      if (shape !== 'key') assert.ok(JSON.stringify(answer.message).length > 10_000, JSON.stringify(answer));
    });
  }

  test('that is one text can be read to its end', async () => {
    const parts = await readInParts('blu-run-api-function', request('text'), (message) => message);
    assert.ok(parts.join('') === (await site.rest('GET', '/bulk/v1/text')).body);
  });

  test('to a write does not invite the caller to send the write again for the next part', async () => {
    for (const shape of ['text', 'texts']) {
      const answer = await succeed('blu-run-api-function', request(shape, 'POST'));
      assert.equal(answer.next_offset, undefined);
      assert.doesNotMatch(answer.note, /offset/);
    }
  });

  test('that is an error keeps its status and code', async () => {
    assert.equal((await refuse(422, 'blu-run-api-function', request('error'))).message.code, 'wordy');
  });
});

test('an error that quotes huge input stays under the cap', async () => {
  const huge = 'x'.repeat(100_000);
  await refuse(400, 'blu-cpt-search', { post_type: huge });
  await refuse(400, 'blu-posts-search', { [huge]: 1 });
  await refuse(404, huge);
});

test('a huge report of what was not applied stays under the cap', async () => {
  const unknown = Object.fromEntries(Array.from({ length: 1500 }, (_, n) => [`unknown_key_${n}`, 'red']));
  const answer = await succeed('blu-update-global-styles', { styles: { color: unknown } });
  assert.deepEqual([answer.applied, answer.not_applied[0].path], [[], 'styles.color.unknown_key_0']);
  assert.ok(answer.note);
});

test('a page that is read, changed by one word and saved differs by that word alone', async () => {
  const content = `<!-- wp:heading {"level":3,"className":"a\\u0026b"} -->
<h3>Spring &amp; neap</h3>
<!-- /wp:heading -->

${paragraph('High  water\u00a0at "noon" — C:\\tides 🌊')}`;
  const [id] = await insertPosts([{ post_type: 'page', post_title: 'Tides', post_content: content }]);
  const { message } = await succeed('blu-get-page', { id });
  const saved = await succeed('blu-update-page', { id, content: message.content.raw.replace('noon', 'dusk') });
  assert.equal(await site.php(`return get_post(${id})->post_content;`), content.replace('noon', 'dusk'));
  assert.equal(saved.not_applied, undefined);
});
