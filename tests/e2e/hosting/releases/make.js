// Saves a data folder as this release leaves it, for stored-data.test.js. Run it as root, once for each release that
// changes a format: node tests/e2e/hosting/releases/make.js NAME
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { URI } from 'otpauth';

import { succeed } from '../../support/process.js';
import { writeZip } from '../support/archives.js';
import { allJobsEnd } from '../support/components.js';
import { HostedSite } from '../support/hosted-site.js';
import { pluginFiles } from '../support/outside.js';
import { startPanel, wordpressFolder } from '../support/panel.js';
import { startStorage } from '../support/servers.js';
import { newAccount, password } from '../support/session.js';
import { Disk } from '../support/site-files.js';
import { answersOf } from './answers.js';

const folder = join(import.meta.dirname, process.argv[2]);
mkdirSync(folder);
const panel = await startPanel();
const vault = await startStorage('webdav');
const post = (path, body) => panel.ok('POST', path, { body });

async function addPeople() {
  const ana = await newAccount(panel, 'Ana');
  const { otpauthUrl } = await ana.ok('POST', `${ana.path}/totp/setup`, { password });
  await ana.ok('POST', `${ana.path}/totp/enable`, { code: URI.parse(otpauthUrl).generate() });
  const key = (body) => post('/api/api-keys', body);
  const [writer, revoked] = [
    await key({ name: 'writer', access: 'manage', sites: ['shop'] }),
    await key({ name: 'old' }),
  ];
  await panel.ok('DELETE', `/api/api-keys/${revoked.key.id}`);
  return { password, otpauthUrl, writer: writer.token, revoked: revoked.token };
}

async function changeSite(site, token) {
  const gateway = await panel.platen.httpClient(panel.server.mcpUrl, { token });
  const change = async (name, parameters) => (await gateway.ability(name, parameters)).change_id ?? assert.fail(name);
  const { message } = await gateway.ability('blu-upload-media', {
    file: btoa('High water at six.'),
    filename: 'tides.txt',
  });
  await site.write('note.txt', 'first\r\n');
  return {
    title: await change('blu-update-post', { id: 1, title: 'Marés 潮' }),
    media: await change('blu-delete-media', { id: message.id }),
    file: (await site.write('note.txt', 'second')).changeId,
  };
}

async function addPlans(site) {
  const target = { kind: 'all' };
  await post('/api/schedules', {
    name: 'Size',
    action: 'site.shell',
    target,
    params: { command: 'du -s .' },
    cron: '0 4 1 1 *',
  });
  const inputs = [{ id: 'key', label: 'Licence key', constant: 'CHARTS_KEY' }];
  await post('/api/recipes/local', {
    recipe: {
      type: 'plugin-recipe',
      typeVersion: 1,
      id: 'charts',
      name: 'Charts',
      plugin: 'charts',
      inputs,
      hooks: {},
    },
  });
  await panel.ok('PUT', '/api/recipes/charts/inputs/key', { body: { value: 'licence-7788' } });
  const zip = new Disk(site).path('charts.zip');
  await writeZip(zip, { 'charts/charts.php': pluginFiles('charts', '1.0')['charts.php'] });
  const form = new FormData();
  form.set('file', new Blob([readFileSync(zip)]), 'charts.zip');
  rmSync(zip);
  await post('/api/plugins/upload', form);
  await post('/api/mail/dkim', { domain: 'example.test' });
  await panel.ok('PUT', '/api/settings', { body: { backupRetention: 3 } });
  const destination = await post('/api/backup-destinations', { ...vault.destination, enabled: false });
  return destination.crypt.password;
}

try {
  const site = await panel.createSite({ slug: 'shop', title: 'Shop' });
  const people = await addPeople();
  const changes = await changeSite(site, people.writer);
  const passphrase = await addPlans(site);
  await panel.job('POST', `${site.path}/clone`, { body: { slug: 'draft' } });
  await allJobsEnd(panel);
  for (const { id } of (await panel.ok('GET', '/api/backups')).items) await panel.ok('DELETE', `/api/backups/${id}`);
  // What can be fetched again is left out, of the backup too.
  const fetchable = [...readdirSync(wordpressFolder).filter((name) => name !== 'wp-content'), 'wp-content/themes'];
  for (const disk of [new Disk(site), new Disk(new HostedSite(panel, { slug: 'draft' }))]) {
    for (const name of fetchable) if (disk.has(name)) disk.remove(name);
  }
  const { backupId } = (await panel.job('POST', `${site.path}/backups`, { body: { note: 'Before the sale' } })).result;
  await panel.server.stop();
  await panel.platen.cli(['down']);
  writeFileSync(join(panel.dataDir, 'platen.toml'), '[journal]\ndays = 36500\n');

  const known = {
    ...people,
    changes,
    passphrase,
    backupId,
    port: panel.port,
    answers: await answersOf(panel.platen, panel.port),
  };
  writeFileSync(join(folder, 'known.json'), `${JSON.stringify(known, null, 1)}\n`);
  const archive = [
    '--create',
    '--xz',
    '--numeric-owner',
    '--exclude=wp-cli.phar',
    '--file',
    join(folder, 'data.tar.xz'),
  ];
  await succeed('tar', [...archive, '-C', panel.dataDir, '.'], { env: { ...process.env, XZ_OPT: '-9e' } });
} finally {
  await Promise.all([panel.stop(), vault.stop()]);
}
