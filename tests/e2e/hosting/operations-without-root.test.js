// Cloning, a rollback and an off-site copy all cross sandboxes, which differ for an ordinary user.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';

import { allJobsEnd, givePlugins, jobOf, runSchedule } from './support/components.js';
import { pluginFiles, startDirectory } from './support/outside.js';
import { startPanel } from './support/panel.js';
import { startStorage } from './support/servers.js';

let panel, directory, storage, site;

before(async () => {
  directory = await startDirectory();
  storage = await startStorage('sftp');
  panel = await startPanel({ env: directory.env, user: true });
  site = await panel.createSite({ slug: 'harbour' });
  await givePlugins(site, 'tides');
});

after(async () => {
  await panel?.stop();
  await Promise.all([directory?.stop(), storage?.stop()]);
});

test('a bad update is rolled back, and pages are cached', async () => {
  await directory.release('plugin', 'tides', '2.0', pluginFiles('tides', '2.0', 'no_such_function();'));
  assert.match((await jobOf(panel, 'POST', `${site.path}/wp/plugins/tides/update`)).error, /^tides was rolled back/);
  await site.fetch('/');
  assert.equal((await site.fetch('/')).headers.get('x-platen-cache'), 'hit');
});

test('its backup becomes a staging copy', async () => {
  const { result } = await panel.job('POST', `${site.path}/clone`, { body: { slug: 'rehearsal', backupId: 1 } });
  assert.deepEqual([result.up, (await site.fetch(result.url)).status], [true, 401]);
});

test('it is copied off-site, and passes a drill', async () => {
  await panel.ok('POST', '/api/backup-destinations', { body: { ...storage.destination, copyTypes: ['pre_update'] } });
  await allJobsEnd(panel);
  const [{ status, error }] = await runSchedule(panel, 'drill');
  assert.equal(status, 'succeeded', error);
});
