// wpl7_read_site_file and wpl7_write_site_file, through the official client.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { startPanel } from './support/panel.js';
import { Disk, sha256 } from './support/site-files.js';

const panel = await startPanel();
after(() => panel.stop());
const site = await panel.createSite({ slug: 'harbour' });
const disk = new Disk(site);
const client = await panel.mcp();

const bom = '\ufeff';
const read = (path, more) => client.tool('wpl7_read_site_file', { site: site.slug, path, ...more });
const write = (path, more) => client.tool('wpl7_write_site_file', { site: site.slug, path, ...more });
const fileOf = (content, name = 'notes.txt') => `${disk.folder({ [name]: content })}/${name}`;
const numbered = (count, width = 0) => Array.from({ length: count }, (_, n) => `Line ${n + 1}`.padEnd(width, '"'));

function succeeded(answer) {
  assert.ok(!answer.isError, JSON.stringify(answer));
  return answer;
}

function refused(answer, status, pattern = /./) {
  assert.deepEqual([answer.isError, answer.status], [true, status], JSON.stringify(answer).slice(0, 500));
  assert.match(answer.error.message, pattern);
  return answer;
}

/** Edits a file that holds `content`, and gives the answer with what the file holds `now`. */
async function edit(content, edits, name) {
  const path = fileOf(content, name);
  const answer = await write(path, {
    etag: sha256(content),
    edits: edits.map(([find, replace]) => ({ find, replace })),
  });
  return { ...answer, now: disk.text(path) };
}

describe('reading', () => {
  test('a short file comes whole, with its etag', async () => {
    const path = fileOf('High tide\nLow tide');
    const { isError, ...answer } = await read(path);
    assert.ok(!isError);
    assert.deepEqual(answer, {
      ...{ site: 'harbour', path, sizeBytes: 18, etag: sha256('High tide\nLow tide') },
      ...{ totalLines: 2, startLine: 1, endLine: 2, text: 'High tide\nLow tide' },
    });
  });

  test('a long file comes 500 lines at a time, or as asked', async () => {
    const lines = numbered(2500);
    const path = fileOf(lines.join('\n'));
    for (const [range, startLine, endLine] of [
      [{}, 1, 500],
      [{ startLine: 7, maxLines: 1 }, 7, 7],
      [{ startLine: 501, maxLines: 2000 }, 501, 2500],
    ]) {
      const answer = succeeded(await read(path, range));
      assert.deepEqual([answer.startLine, answer.endLine, answer.totalLines], [startLine, endLine, 2500]);
      assert.equal(answer.text, lines.slice(startLine - 1, endLine).join('\n'));
      assert.deepEqual([Boolean(answer.more), answer.etag], [endLine < 2500, sha256(lines.join('\n'))]);
    }
    for (const range of [{ maxLines: 2001 }, { maxLines: 0 }, { startLine: 0 }]) refused(await read(path, range), 400);
  });

  test('an answer ends at a whole line within 40,000 characters, and the next goes on from there', async () => {
    const content = numbered(100, 700).join('\n');
    const path = fileOf(content);
    const parts = [];
    for (let answer = { endLine: 0, more: true }; answer.more; parts.push(answer.text)) {
      const args = { site: site.slug, path, startLine: answer.endLine + 1 };
      const [{ text }] = (await client.callTool({ name: 'wpl7_read_site_file', arguments: args })).content;
      assert.ok(text.length <= 40_000, `${text.length} characters`);
      answer = JSON.parse(text);
    }
    assert.equal(parts.join('\n'), content);
  });

  test('a line too long to show gives no text and no etag', async () => {
    const path = fileOf(`${'x'.repeat(50_000)}\nshort`);
    const answer = succeeded(await read(path));
    assert.deepEqual([answer.text, Boolean(answer.tooLong), answer.etag], [null, true, undefined]);
    assert.equal((await read(path, { startLine: 2 })).text, 'short');
  });

  test('a file that is not UTF-8 text gives no text and no etag', async () => {
    for (const content of ['a\0b', Buffer.from('café', 'latin1'), Buffer.from(`${bom}tide`, 'utf16le')]) {
      const answer = succeeded(await read(fileOf(content)));
      assert.deepEqual([answer.binary, answer.text ?? null, answer.etag], [true, null, undefined]);
      assert.match(answer.note, /not UTF-8.*iconv/);
    }
  });

  test('CRLF and a BOM are reported, and left out of the text', async () => {
    const { text, crlf, bom: hasBom } = await read(fileOf(`${bom}one\r\ntwo`));
    assert.deepEqual([text, crlf, hasBom], ['one\ntwo', true, true]);
    assert.ok(!(await read(fileOf('one\r\ntwo\nthree'))).crlf);
  });

  test('what is missing is 404, and a folder 409', async () => {
    refused(await read('nowhere.txt'), 404);
    refused(await read('index.php', { site: 'nowhere' }), 404);
    refused(await read('wp-content'), 409);
  });
});

describe('a read and a save change no other byte', () => {
  const samples = {
    'a final newline': 'one\ntide\n',
    'no final newline': 'one\ntide',
    'blank lines at both ends': '\n\n tide\t \n\n\n',
    CRLF: 'one\r\ntide\r\n\r\n',
    'CRLF and no final newline': 'one\r\ntide',
    'mixed line endings': 'one\r\ntide\nthree\rfour\r\n',
    'a lone CR among CRLF': 'one\r\r\ntide\rthree\r\n',
    'a BOM': `${bom}one\ntide\n`,
    'a BOM and CRLF': `${bom}one\r\ntide\r\n`,
    'two BOMs': `${bom}${bom}tide`,
    'other scripts': 'المدّ والجزر\n潮汐 tide ज्वार\ne\u0301 é 👩‍👩‍👧 \u2028\u00a0\u200f\n',
    'escapes and control characters': 'C:\\new\\u0041 $1 \\0 &amp; "tide" \x1b[0m\x0c\x7f\n',
  };
  for (const [name, content] of Object.entries(samples)) {
    test(name, async () => {
      const path = fileOf(content);
      const { text, etag, crlf } = succeeded(await read(path));
      const saved = succeeded(await write(path, { content: text.replace('tide', 'wave'), etag, crlf }));
      assert.equal(disk.text(path), content.replace('tide', 'wave'));
      succeeded(await write(path, { edits: [{ find: 'wave', replace: 'tide' }], etag: saved.etag }));
      assert.equal(disk.text(path), content);
    });
  }

  test('an empty file, and one of a newline', async () => {
    for (const content of ['', '\n', bom]) {
      const path = fileOf(content);
      const { text, etag } = succeeded(await read(path));
      succeeded(await write(path, { content: text, etag }));
      assert.equal(disk.text(path), content);
    }
  });
});

describe('writing', () => {
  test('a new plugin shows on the site, and so does an edit of it', async () => {
    const path = 'wp-content/mu-plugins/banner.php';
    disk.put('wp-content/mu-plugins', null);
    const content = "<?php add_action('wp_footer', fn () => print('Café open'));\n";
    const { status, changeId, isError, ...saved } = await write(path, { content, createOnly: true });
    assert.ok(!isError && status < 300 && changeId > 0);
    assert.deepEqual(saved, { site: 'harbour', path, etag: sha256(content), bytes: Buffer.byteLength(content) });
    assert.match(await (await site.fetch('/')).text(), /Café open/);
    succeeded(await write(path, { etag: saved.etag, edits: [{ find: 'open', replace: 'shut' }] }));
    assert.match(await (await site.fetch('/')).text(), /Café shut/);
  });

  test('it takes one of etag and createOnly, and one of content and edits', async () => {
    const path = fileOf('old');
    const [content, etag, edits] = ['new', sha256('old'), [{ find: 'old', replace: 'new' }]];
    for (const args of [
      { content },
      { content, createOnly: false },
      { content, etag, createOnly: true },
      { content, etag: etag.slice(1) },
      { etag },
      { content, edits, etag },
      { edits, createOnly: true },
      { edits: [], etag },
    ]) {
      refused(await write(path, args), 400);
    }
    assert.equal(disk.text(path), 'old');
  });

  test('a file that changed since it was read is not overwritten', async () => {
    const path = fileOf('old');
    const { etag } = await read(path);
    disk.put(path, 'old, and theirs');
    assert.match(refused(await write(path, { content: 'mine', etag }), 412).hint, /read/i);
    refused(await write(path, { edits: [{ find: 'old', replace: 'mine' }], etag }), 412);
    refused(await write(path, { content: 'mine', createOnly: true }), 412);
    assert.equal(disk.text(path), 'old, and theirs');
  });

  test('of racing edits one wins', async () => {
    const path = fileOf('a b c d');
    const { etag } = await read(path);
    const answers = await Promise.all(
      [...'abcd'].map((find) => write(path, { etag, edits: [{ find, replace: '!' }] })),
    );
    const [winner, ...losers] = answers.toSorted((a, b) => a.status - b.status);
    for (const loser of losers) refused(loser, 412);
    assert.equal(succeeded(winner).etag, sha256(disk.bytes(path)));
  });

  test('PHP with a syntax error is not saved, and other files are not checked', async () => {
    const dir = disk.folder();
    const content = '<?php\n\nfunction (\n';
    const { error } = refused(await write(`${dir}/a.php`, { content, createOnly: true }), 422);
    assert.deepEqual([error.code, error.details.line], ['syntax_error', 4]);
    succeeded(await write(`${dir}/a.txt`, { content, createOnly: true }));
    assert.deepEqual(disk.tree(dir), { 'a.txt': content });
    assert.equal(refused(await edit('<?php echo 1;', [['1;', '(1;']], 'a.php'), 422).now, '<?php echo 1;');
  });

  test('crlf writes CRLF endings, and does not double those that are there', async () => {
    const path = `${disk.folder()}/a.txt`;
    succeeded(await write(path, { content: 'one\ntwo\nthree\n', createOnly: true, crlf: true }));
    assert.equal(disk.text(path), 'one\r\ntwo\r\nthree\r\n');
  });

  test('content may have 1,000,000 characters', async () => {
    const dir = disk.folder();
    const content = '潮'.repeat(1_000_000);
    assert.equal(succeeded(await write(`${dir}/a`, { content, createOnly: true })).bytes, 3_000_000);
    refused(await write(`${dir}/b`, { content: `${content}!`, createOnly: true }), 400);
    assert.deepEqual([disk.names(dir), sha256(disk.bytes(`${dir}/a`))], [['a'], sha256(content)]);
  });
});

describe('partial edits', () => {
  test('several are made in one save, and their text is taken literally', async () => {
    const edits = [
      ['a.*c', '$0 \\1 $&'],
      ['gone\n', ''],
    ];
    assert.equal(succeeded(await edit('abc\ngone\na.*c\n', edits)).now, 'abc\n$0 \\1 $&\n');
  });

  test('text that is missing or not unique changes nothing', async () => {
    const content = 'rope knot knot';
    const first = ['rope', 'line'];
    assert.equal(refused(await edit(content, [first, ['sail', 'x']]), 409, /sail|not/).now, content);
    assert.equal(refused(await edit(content, [first, ['knot', 'x']]), 409, /2|twice|more than once/).now, content);
    assert.equal(refused(await edit(content, [['', 'x']]), 400).now, content);
  });

  test('in a CRLF file, lines are found and written as they were read', async () => {
    const { now } = succeeded(await edit('one\r\ntwo\r\nsix\r\n', [['one\ntwo', 'one\nand\ntwo']]));
    assert.equal(now, 'one\r\nand\r\ntwo\r\nsix\r\n');
  });

  test('a file over the limit for content can be edited', async () => {
    const content = numbered(30_000, 60).join('\n');
    const { now } = succeeded(await edit(content, [['Line 29999"', 'Last but one"']]));
    assert.equal(sha256(now), sha256(content.replace('Line 29999"', 'Last but one"')));
  });
});
