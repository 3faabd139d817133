// Platen's block parser against WordPress's own parse_blocks.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';

import { root } from './support/process.js';
import { phpValue, startWordPress } from './support/wordpress.js';

const blockTree = process.env.PLATEN_BLOCK_TREE ?? join(root, 'build/block_tree');

let site;
let folder;

before(async () => {
  folder = mkdtempSync(join(tmpdir(), 'platen-blocks-'));
  site = await startWordPress();
});

after(async () => {
  rmSync(folder, { recursive: true, force: true });
  await site?.stop();
});

/** PHP has one type for `{}` and `[]`, and writes both as `[]`. */
function asPhpWrites(_key, value) {
  return value?.constructor === Object && Object.keys(value).length === 0 ? [] : value;
}

async function assertSameTrees(documents) {
  const files = documents.map((document, index) => {
    const file = join(folder, `${index}.html`);
    writeFileSync(file, document);
    return file;
  });
  const expected = await site.php(`return array_map('parse_blocks', ${phpValue(documents)});`);
  const lines = execFileSync(blockTree, files, { encoding: 'utf8', maxBuffer: Infinity }).split('\n');
  documents.forEach((document, index) => {
    assert.deepEqual({ document, tree: JSON.parse(lines[index], asPhpWrites) }, { document, tree: expected[index] });
  });
}

/** Picks from a list, in the same order on every run. */
function seededPicker(seed) {
  return (choices) => {
    seed = (seed * 48271) % 2147483647;
    return choices[seed % choices.length];
  };
}

test("the theme's patterns and templates parse alike", async () => {
  const documents = await site.php(`
    $patterns = WP_Block_Patterns_Registry::get_instance()->get_all_registered();
    $templates = [...get_block_templates(), ...get_block_templates([], 'wp_template_part')];
    return [...array_column($patterns, 'content'), ...array_column($templates, 'content')];`);
  assert.ok(documents.length > 10, `only ${documents.length} documents`);
  await assertSameTrees(documents);
});

test('edge cases parse alike', async () => {
  await assertSameTrees([
    '',
    '0',
    ' \n',
    '<p>No blocks, é 😀</p>',
    '<!-- wp:a --><!-- /wp:a -->',
    '<!-- wp:a -->0<!-- wp:b -->0<!-- /wp:b -->0<!-- wp:c --><!-- /wp:c -->0<!-- /wp:a -->',
    '<!--\twp:my-plugin/b_2\r\n{"a":{"b":{}}}\f/-->',
    '<!--wp:a--><!-- wp:A --><!-- wp:a/ --><!-- wp:a/b/c --><!-- wp:a/--><!-- wp:1 /-->',
    '<!-- wp:a {"t":"} -->"} /-->x',
    '<!-- wp:a {"t":"\\u0026\\ud83d\\ude00 --> <!-- wp:b /-->","t2":19.99,"t2":-1e2} /-->',
    '<!-- wp:a {"t":"\\ud83d"} /--><!-- wp:a {t:1} /--><!-- wp:a {"t":1,} /--><!-- wp:a {"t":"\n"} /-->',
    '<!-- wp:a {"t":1}--><p>x</p><!-- /wp:a --><!-- wp:b {"t":2} /-->',
    '<!-- wp:a [1] /--><!-- wp:a {} /--><!-- wp:a {}} /-->',
    '<!-- /wp:a /--><!-- wp:a -->x<!-- /wp:b {"t":1} -->y',
    'a<!-- wp:a /-->b<!-- /wp:a -->c<!-- wp:a /-->',
    'a<!-- wp:a -->b',
    'a<!-- wp:a -->b<!-- wp:x /-->c<!-- wp:b -->d<!-- wp:c -->e<!-- /wp:c -->f',
    '<!-- <!-- wp:a /--> -->',
    `${'<!-- wp:a -->'.repeat(100)}x${'<!-- /wp:a -->'.repeat(100)}`,
  ]);
});

test('random well-formed documents parse alike', async () => {
  const pick = seededPicker(1);
  const html = () => pick(['', '', '\n\n', '<div>', '</div>', '<p>é &amp; {b}</p>', '<!-- note -->']);
  const blocks = (depth) => Array.from({ length: pick([1, 2, 3]) }, () => html() + block(depth)).join('') + html();
  const block = (depth) => {
    const name = pick(['group', 'core/quote', 'shop/cart']);
    const opener = `<!-- wp:${name} ${pick(['', '{"a":1} ', '{"a":{"b":[1.5,"}",null]}} '])}`;
    if (pick([true, false, false])) return `${opener}/-->`;
    return `${opener}-->${depth > 0 ? blocks(depth - 1) : html()}<!-- /wp:${name} -->`;
  };
  await assertSameTrees(Array.from({ length: 200 }, () => blocks(3)));
});

test('random broken documents parse alike', async () => {
  const pick = seededPicker(2);
  const comments = ['<!-- wp:a -->', '<!-- wp:b/c {"d":1} -->', '<!-- /wp:a -->', '<!-- wp:e /-->', '<!-- wp:f '];
  const scraps = ['<!--', ' ', '\n', 'wp:', '/', 'g', '{', '}', '"h":2', '} ', '-->', '/-->', '0', 'é'];
  const document = () => Array.from({ length: pick([3, 8, 20, 40]) }, () => pick(pick([comments, scraps]))).join('');
  await assertSameTrees(Array.from({ length: 2000 }, document));
});
