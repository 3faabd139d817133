// The abilities for the media library: uploads from each source, details, and files.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { after, describe, test } from 'node:test';

import { callsOf, ids, png, startGateway, unknownId } from './abilities-support.js';
import { startMock } from './support/proxy.js';

const folder = mkdtempSync(join(tmpdir(), 'platen-uploads-'));
after(() => rmSync(folder, { recursive: true }));
for (const name of ['allowed/nested', 'allowed-not', 'private']) {
  mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(join(folder, name, 'logo.png'), png);
}
const allowed = join(folder, 'allowed');
symlinkSync(join(folder, 'private/logo.png'), join(allowed, 'link-out.png'));
symlinkSync(join(folder, 'private'), join(allowed, 'folder-out'));
symlinkSync(join(allowed, 'nested/logo.png'), join(allowed, 'link-in.png'));

const { site, platen, stored, create, requestsDuring, callRaw, call, succeed, refuse } = await startGateway({
  stdioArgs: ['--allow-folder', allowed],
});

// Noise does not compress, so the second picture is too large for an answer.
const pictures = await site.php(`
  $encode = function ($image, $write) { ob_start(); $write($image); return base64_encode(ob_get_clean()); };
  $noise = imagecreatetruecolor(800, 700);
  for ($x = 0; $x < 800; $x++) for ($y = 0; $y < 700; $y++) imagesetpixel($noise, $x, $y, mt_rand(0, 0xffffff));
  $plain = imagecreatetruecolor(400, 320);
  return [
    'jpeg' => $encode($plain, 'imagejpeg'),
    'gif' => $encode($plain, 'imagegif'),
    'noise' => $encode($noise, 'imagepng'),
  ];`);
const [jpeg, gif, noise] = [pictures.jpeg, pictures.gif, pictures.noise].map((text) => Buffer.from(text, 'base64'));
const pdf = Buffer.from('%PDF-1.4\n1 0 obj\n<<>>\nendobj\ntrailer\n<<>>\n%%EOF\n');
const file = png.toString('base64');

const addFile = (name, bytes) =>
  create('media', bytes, {
    headers: { 'content-type': 'application/octet-stream', 'content-disposition': `attachment; filename="${name}"` },
  });
const pathOf = (url) => join(site.dir, decodeURIComponent(new URL(url).pathname));
const photo = await addFile('lighthouse.jpg', jpeg);
const chart = await addFile('almanac.pdf', pdf);

/** Uploads, and gives the item as WordPress has it, with its file's `name` and `bytes`. */
async function upload(parameters, calls = { succeed }) {
  const answer = await calls.succeed('blu-upload-media', parameters);
  assert.deepEqual([answer.statusCode, answer.message.ID, answer.not_applied], [201, answer.message.id, undefined]);
  const item = await stored(`media/${answer.message.id}`);
  return { ...item, name: basename(pathOf(item.source_url)), bytes: readFileSync(pathOf(item.source_url)) };
}

/** Expects an upload to be refused as the caller's mistake before anything is sent, and gives the answer's words. */
async function refuseUpload(parameters, calls = { call }) {
  let answer;
  const requests = await requestsDuring(async () => (answer = await calls.call('blu-upload-media', parameters)));
  assert.ok(answer.statusCode >= 400 && answer.statusCode < 500, JSON.stringify(answer));
  assert.deepEqual(
    requests.filter((request) => request.method !== 'GET'),
    [],
  );
  return `${answer.message} ${answer.hint}`;
}

describe('the library', () => {
  test('blu-list-media gives lean rows, newest first, with totals', async () => {
    const { message, total, page, pages } = await succeed('blu-list-media', { per_page: 1, page: 2, orderby: 'id' });
    assert.deepEqual([ids(message), total, page, pages], [[photo.id], 2, 2, 2]);
    assert.deepEqual([message[0].source_url, message[0].mime_type], [photo.source_url, 'image/jpeg']);
    assert.doesNotMatch(JSON.stringify(message), /_links|media_details|description/);
    assert.deepEqual((await succeed('blu-list-media', { page: 9 })).message, []);
  });

  for (const [filter, expected] of [
    [{ search: 'lighthouse' }, [photo]],
    [{ media_type: 'image' }, [photo]],
    [{ mime_type: 'application/pdf' }, [chart]],
    [{ search: 'lighthouse', media_type: 'application' }, []],
  ]) {
    test(`blu-search-media narrows by ${JSON.stringify(filter)}`, async () => {
      assert.deepEqual(ids((await succeed('blu-search-media', filter)).message), ids(expected));
    });
  }

  test('blu-update-media sets the texts, and blu-get-media reads them raw', async () => {
    const { id } = photo;
    await succeed('blu-update-media', {
      id,
      title: 'Light',
      caption: 'At dusk',
      description: 'Tall',
      alt_text: 'A tower',
    });
    const { message } = await succeed('blu-get-media', { id });
    for (const item of [await stored(`media/${id}`), message]) {
      assert.deepEqual(
        [item.title.raw, item.caption.raw, item.description.raw, item.alt_text, item.source_url],
        ['Light', 'At dusk', 'Tall', 'A tower', photo.source_url],
      );
    }
    assert.deepEqual([message._links, message.description.rendered], [undefined, undefined]);
  });

  test("blu-get-media gives an image's dimensions", async () => {
    const { media_details } = (await succeed('blu-get-media', { id: photo.id })).message;
    assert.deepEqual([media_details?.width, media_details?.height], [400, 320]);
  });

  test('blu-delete-media deletes the item and its file for good', async () => {
    const { id, source_url } = await addFile('doomed.png', png);
    assert.equal((await succeed('blu-delete-media', { id })).message.deleted, true);
    assert.deepEqual([(await stored(`media/${id}`)).data.status, existsSync(pathOf(source_url))], [404, false]);
  });
});

describe('blu-get-media-file', () => {
  for (const [size, url] of [
    [undefined, photo.source_url],
    ['full', photo.source_url],
    ['original', photo.source_url],
    ['poster', photo.source_url],
    ['thumbnail', photo.media_details.sizes.thumbnail.source_url],
    ['medium', photo.media_details.sizes.medium.source_url],
  ]) {
    test(`the size ${size} is an image block of ${basename(url)}`, async () => {
      assert.deepEqual(await callRaw('blu-get-media-file', { id: photo.id, size }), {
        content: [{ type: 'image', data: readFileSync(pathOf(url), 'base64'), mimeType: 'image/jpeg' }],
      });
    });
  }

  test('a file that is no image comes in the wrapper', async () => {
    const { message } = await succeed('blu-get-media-file', { id: chart.id });
    assert.deepEqual(message, { results: pdf.toString('base64'), type: 'file', mimeType: 'application/pdf' });
  });

  test('an image that is too large comes in a smaller stored size', async () => {
    const { id, media_details } = await addFile('noise.png', noise);
    const image = (await callRaw('blu-get-media-file', { id })).content.find((block) => block.type === 'image');
    const sizes = Object.values(media_details.sizes).map((size) => readFileSync(pathOf(size.source_url), 'base64'));
    assert.ok(sizes.includes(image.data));
    assert.ok(image.data.length <= 1_000_000, `${image.data.length} characters`);
  });

  test('another file that is too large comes as its address', async () => {
    const { id, source_url } = await addFile('log.txt', Buffer.from('Wind south-west.\n'.repeat(4000)));
    const answer = await succeed('blu-get-media-file', { id });
    assert.equal(answer.message.results, undefined);
    assert.ok(JSON.stringify(answer).includes(source_url));
  });

  test('an unknown item, a lost size and a lost file are each 404', async () => {
    const { id, source_url, media_details } = await addFile('lost.jpg', jpeg);
    await refuse(404, 'blu-get-media-file', { id: unknownId });
    rmSync(pathOf(media_details.sizes.thumbnail.source_url));
    const lostSize = await refuse(404, 'blu-get-media-file', { id, size: 'thumbnail' });
    rmSync(pathOf(source_url));
    const lostFile = await refuse(404, 'blu-get-media-file', { id });
    assert.deepEqual([lostSize.message, lostFile.message], ['Requested size not found', 'File not found']);
  });
});

describe('uploading base64', () => {
  test('one call stores the bytes and all of the metadata', async () => {
    const texts = {
      title: 'Sea chart',
      alt_text: 'A "chart" & key',
      caption: 'North\\South',
      description: 'Two\nlines',
    };
    const item = await upload({ file, ...texts });
    assert.deepEqual(item.bytes, png);
    assert.match(item.name, /^sea-chart\.png$/i);
    assert.deepEqual(
      [item.title.raw, item.alt_text, item.caption.raw, item.description.raw],
      [texts.title, texts.alt_text, texts.caption, texts.description],
    );
  });

  test('a long description goes along with the file', async () => {
    const description = 'Глубина у причала. '.repeat(1000).trim();
    assert.equal((await upload({ file, description })).description.raw, description);
  });

  for (const [what, bytes, parameters, name, type] of [
    ['a file without a title', gif, {}, /^upload\.gif$/, 'image/gif'],
    ['a title that has the extension', png, { title: 'flag.png' }, /^flag\.png$/, 'image/png'],
    ['a title with a dot', jpeg, { title: 'pier v1.2' }, /^pier-v1.2_?\.jpe?g$/, 'image/jpeg'],
    ['a file name beside a title', pdf, { title: 'Rates', filename: 'dues' }, /^dues\.pdf$/, 'application/pdf'],
    ['a title in Japanese', png, { title: '港の写真' }, /^港の写真\.png$/, 'image/png'],
    ['a file name in Russian', png, { filename: 'маяк.png' }, /^маяк\.png$/, 'image/png'],
    ['a title with quotes and a line break', png, { title: 'a"b;\r\nc' }, /^a-?b-?c\.png$/, 'image/png'],
    ['a file name with folders', png, { filename: '../../up.png' }, /^up\.png$/, 'image/png'],
    ['a text file', Buffer.from('port,depth\nOban,9\n'), { filename: 'depths.csv' }, /^depths\.csv$/, 'text/csv'],
  ]) {
    test(`${what} is stored as ${name.source}`, async () => {
      const { message } = await succeed('blu-upload-media', { file: bytes.toString('base64'), ...parameters });
      const item = await stored(`media/${message.id}`);
      assert.match(basename(pathOf(item.source_url)), name);
      assert.deepEqual([item.mime_type, readFileSync(pathOf(item.source_url))], [type, bytes]);
    });
  }

  for (const [what, text] of [
    ['a data: prefix, whose type is not trusted', `data:image/jpeg;base64,${file}`],
    ['line breaks', file.replace(/.{20}/g, '$&\r\n')],
    ['no padding', file.replace(/=+$/, '')],
  ]) {
    test(`base64 may have ${what}`, async () => {
      const item = await upload({ file: text });
      assert.deepEqual([item.mime_type, item.bytes], ['image/png', png]);
    });
  }

  test('text that is not base64 is refused', async () => {
    assert.equal((await refuse(400, 'blu-upload-media', { file: 'not*base64!' })).message, 'Invalid base64 data');
  });

  test('an upload needs exactly one source', async () => {
    for (const parameters of [{ title: 'Nothing' }, { file, path: join(allowed, 'nested/logo.png') }]) {
      assert.match(await refuseUpload(parameters), /file.*url.*path/);
    }
  });

  test("a type that WordPress refuses comes back as WordPress's error, with a hint about the type", async () => {
    const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg"/>').toString('base64');
    const { status, message, hint } = await call('blu-upload-media', { file: svg, filename: 'mark.svg' });
    assert.equal(status, 'error');
    assert.match(message.message, /not allowed to upload this file type/);
    assert.match(hint, /type/);
  });

  test('a file over uploads.megabytes is refused, naming the limit', async () => {
    const limited = callsOf(await platen.stdioClient({ env: { PLATEN_UPLOADS_MEGABYTES: '1' } }));
    assert.match(await refuseUpload({ file: pictures.noise }, limited), /uploads\.megabytes|1 MB/);
  });
});

describe('uploading by path', () => {
  for (const path of ['nested/logo.png', 'nested/../nested/logo.png', 'link-in.png']) {
    test(`${path} in the allowed folder is uploaded under its own name`, async () => {
      const item = await upload({ path: `${allowed}/${path}` });
      assert.deepEqual(item.bytes, png);
      assert.match(item.name, /^(logo|link-in)(-\d)?\.png$/);
    });
  }

  for (const path of [
    'private/logo.png',
    'allowed-not/logo.png',
    'allowed/../private/logo.png',
    'allowed/link-out.png',
    'allowed/folder-out/logo.png',
    'allowed/folder-out/../private/logo.png',
    'private/logo.png\0/../../allowed/nested/logo.png',
  ]) {
    test(`${JSON.stringify(path)} leads outside the allowed folder and is refused`, async () => {
      assert.match(await refuseUpload({ path: `${folder}/${path}` }), /folder|path/);
    });
  }

  test('a refusal does not tell whether a file outside exists', async () => {
    const there = await refuseUpload({ path: join(folder, 'private/logo.png') });
    const absent = await refuseUpload({ path: join(folder, 'private/none.png') });
    assert.equal(absent.replaceAll('none.png', 'logo.png'), there);
  });

  test('a missing file and a folder are refused', async () => {
    for (const name of ['none.png', 'nested']) assert.match(await refuseUpload({ path: join(allowed, name) }), /file/);
  });

  const path = join(allowed, 'nested/logo.png');

  test('with no folder allowed, the refusal says how to allow one', async () => {
    assert.match(await refuseUpload({ path }, callsOf(await platen.stdioClient())), /--allow-folder|uploads\.folders/);
  });

  test('uploads.folders allows a folder over stdio, and never over HTTP', async () => {
    const env = { PLATEN_UPLOADS_FOLDERS: allowed };
    assert.deepEqual((await upload({ path }, callsOf(await platen.stdioClient({ env })))).bytes, png);
    const { mcpUrl } = await platen.serve({ env });
    const remote = await platen.httpClient(mcpUrl, { token: await platen.createKey({ access: 'full' }) });
    assert.match(await refuseUpload({ path }, callsOf(remote)), /stdio/);
  });
});

describe('uploading by address', () => {
  for (const offline of ['1', '0']) {
    test(`nothing is fetched from this machine, with PLATEN_OFFLINE=${offline}`, async (t) => {
      const server = await startMock(() => ({ headers: { 'content-type': 'image/png' }, body: png }));
      t.after(server.stop);
      const calls = callsOf(await platen.stdioClient({ env: { PLATEN_OFFLINE: offline } }));
      for (const host of ['127.0.0.1', '127.1', '2130706433', '0x7f000001', '[::ffff:127.0.0.1]', 'a:b@127.0.0.1']) {
        const url = `http://${host}:${server.port}/logo.png`;
        assert.match(await refuseUpload({ url }, calls), /public|offline|address/, url);
      }
      assert.match(await refuseUpload({ url: `file://${folder}/private/logo.png` }, calls), /http|public|offline/);
      assert.deepEqual(server.requests, []);
    });
  }
});
