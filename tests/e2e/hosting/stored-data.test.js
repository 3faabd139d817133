// The data folder of each earlier release opens whole, at another path and on another port.
import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { URI } from 'otpauth';

import { succeed } from '../support/process.js';
import { answersOf } from './releases/answers.js';
import { untar } from './support/archives.js';
import { allJobsEnd } from './support/components.js';
import { HostedSite } from './support/hosted-site.js';
import { untilServing } from './support/installation.js';
import { startPanel, wordpressFolder, wpCliFile } from './support/panel.js';
import { Session } from './support/session.js';
import { sitePhp } from './support/site-php.js';

const releases = join(import.meta.dirname, 'releases');

for (const { name } of readdirSync(releases, { withFileTypes: true }).filter((entry) => entry.isDirectory())) {
  describe(`the data of ${name}`, () => {
    const known = JSON.parse(readFileSync(join(releases, name, 'known.json')));
    let panel, site, answers;
    const undo = (id) => panel.ok('POST', `/api/changes/${id}/undo`);

    before(async () => {
      const prepare = async ({ dataDir, platen }) => {
        await succeed('tar', [
          '--extract',
          '--numeric-owner',
          '--file',
          join(releases, name, 'data.tar.xz'),
          '-C',
          dataDir,
        ]);
        for (const slug of readdirSync(join(dataDir, 'hosting/sites'))) {
          const html = join(dataDir, 'hosting/sites', slug, 'html');
          await succeed('sh', ['-c', 'cp -rn "$0/." "$1" && chown -R --reference="$1" "$1"', wordpressFolder, html]);
        }
        copyFileSync(wpCliFile, join(dataDir, 'hosting/tools/wp-cli.phar'));
        answers = await answersOf(platen, known.port, Object.keys(known.answers));
        await platen.cli(['key', 'revoke', 'tests']);
      };
      panel = await startPanel({ prepare });
      site = new HostedSite(panel, { slug: 'shop', url: `http://shop.localhost:${panel.port}` });
      await untilServing(site);
      await allJobsEnd(panel);
    });
    after(() => panel?.stop());

    for (const [path, answer] of Object.entries(known.answers)) {
      test(`/api/${path} says what it said`, () => assert.partialDeepStrictEqual(answers[path], answer));
    }

    test('the site is served', async () => {
      assert.match(await (await site.fetch('/')).text(), /Marés 潮/);
    });

    test('its keys and its account open what they opened', async () => {
      const status = async (token, path) => (await panel.api('GET', path, { token })).status;
      assert.equal(await status(known.writer, site.path), 200);
      assert.equal(await status(known.writer, '/api/settings'), 403);
      assert.equal(await status(known.revoked, site.path), 401);
      const session = new Session(panel);
      await session.signIn('Ana', known.password);
      assert.ok(!(await session.isOpen()));
      // The next code, since the one that made the folder may still be the present one.
      const code = URI.parse(known.otpauthUrl).generate({ timestamp: Date.now() + 30_000 });
      await session.ok('POST', '/api/auth/login/totp', { code });
      assert.ok(await session.isOpen());
    });

    test('its secrets and its zip can be used', async () => {
      assert.equal((await panel.ok('POST', '/api/backup-destinations/1/passphrase')).password, known.passphrase);
      await panel.job('POST', `${site.path}/wp/plugins`, { body: { source: { kind: 'catalog', id: 1 } } });
      assert.equal(await sitePhp(site, 'return CHARTS_KEY;'), 'licence-7788');
    });

    test('its changes can be undone', async () => {
      for (const id of Object.values(known.changes)) await undo(id);
      assert.equal(await site.wp('post', 'get', '1', '--field=title'), 'Hello world!\n');
      const address = await sitePhp(site, `return wp_get_attachment_url(get_posts('post_type=attachment')[0]->ID);`);
      assert.equal(await (await site.fetch(address)).text(), 'High water at six.');
      assert.equal(await site.read('note.txt'), 'first\r\n');
    });

    test('its backup can be read and restored', async (t) => {
      const path = `/api/backups/${known.backupId}`;
      const parts = await untar(t, (await panel.api('GET', `${path}/download`)).bytes);
      const files = await untar(t, readFileSync(join(parts, 'files.tar.gz')));
      assert.equal(readFileSync(join(files, 'note.txt'), 'utf8'), 'second');
      const body = { part: 'database', skipPreRestoreBackup: true, discardNewer: true };
      await panel.job('POST', `${path}/restore`, { body });
      assert.match(await (await site.fetch('/')).text(), /Marés 潮/);
    });
  });
}
