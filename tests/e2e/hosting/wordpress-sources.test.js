// Where new sites get WordPress and WP-CLI from: hosting.wordpress and hosting.wp_cli.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';

import { run } from '../support/process.js';
import { startMock } from '../support/proxy.js';
import { startPanel, wordpressFolder, wpCliFile } from './support/panel.js';
import { reasonOfFailure } from './support/refusals.js';

let scratch, archive, mirror, panel;
const files = {};

const digest = (algorithm, bytes) => createHash(algorithm).update(bytes).digest('hex');
const useSources = (wordpress, wpCli = wpCliFile) =>
  panel.restart({ env: { PLATEN_HOSTING_WORDPRESS: wordpress, PLATEN_HOSTING_WP_CLI: wpCli } });

async function whyCreationFails() {
  const { total } = await panel.ok('GET', '/api/sites');
  const reason = await reasonOfFailure(panel, 'POST', '/api/sites', { body: { title: 'Never', adminUser: 'admin' } });
  assert.equal((await panel.ok('GET', '/api/sites')).total, total);
  return reason;
}

async function assertMakesSite(slug) {
  const site = await panel.createSite({ slug });
  assert.match(await (await site.fetch('/')).text(), new RegExp(`<title>${slug}</title>`));
}

before(async () => {
  // As wordpress.org packs it: everything is in a folder named wordpress.
  scratch = mkdtempSync(join(tmpdir(), 'platen-sources-'));
  archive = join(scratch, 'wordpress.tar.gz');
  symlinkSync(wordpressFolder, join(scratch, 'wordpress'));
  const { code, stderr } = await run('tar', ['-chf', archive, '-I', 'gzip -1', '-C', scratch, 'wordpress']);
  assert.equal(code, 0, stderr);

  files['/latest.tar.gz'] = readFileSync(archive);
  files['/wp-cli.phar'] = readFileSync(wpCliFile);
  mirror = await startMock(({ url }) => (url in files ? { body: files[url] } : { status: 404 }));
  panel = await startPanel();
});

after(async () => {
  await panel?.stop();
  await mirror?.stop();
  rmSync(scratch, { recursive: true });
});

test('a path with nothing at it, or with no WordPress, is an error that names the setting', async () => {
  writeFileSync(join(scratch, 'notes.zip'), 'Not an archive.');
  for (const source of [join(scratch, 'missing'), join(wordpressFolder, 'wp-content'), join(scratch, 'notes.zip')]) {
    await useSources(source);
    assert.match(await whyCreationFails(), /hosting\.wordpress/, source);
  }
});

test('a download is not used without a checksum, nor with a wrong one', async () => {
  await useSources(`${mirror.url}/latest.tar.gz`);
  assert.match(await whyCreationFails(), /latest\.tar\.gz\.sha1/);
  files['/latest.tar.gz.sha1'] = digest('sha1', 'something else');
  assert.match(await whyCreationFails(), /checksum/);
});

test('nor is WP-CLI', async () => {
  await useSources(wordpressFolder, `${mirror.url}/wp-cli.phar`);
  files['/wp-cli.phar.sha512'] = digest('sha512', 'something else');
  assert.match(await whyCreationFails(), /checksum/);
});

test('with the right checksums both are fetched, once for any number of sites', async () => {
  files['/latest.tar.gz.sha1'] = digest('sha1', files['/latest.tar.gz']);
  files['/wp-cli.phar.sha512'] = `${digest('sha512', files['/wp-cli.phar'])}\n`;
  await useSources(`${mirror.url}/latest.tar.gz`, `${mirror.url}/wp-cli.phar`);
  mirror.requests.length = 0;
  await Promise.all(['first', 'second'].map(assertMakesSite));
  const downloads = mirror.requests.map(({ url }) => url).filter((url) => !/\.sha\d+$/.test(url));
  assert.deepEqual(downloads.sort(), ['/latest.tar.gz', '/wp-cli.phar']);
});

test('an archive on disk serves too', async () => {
  await useSources(archive);
  await assertMakesSite('third');
});
