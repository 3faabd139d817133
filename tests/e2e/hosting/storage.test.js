// Each kind of storage, against a real server on loopback.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { allJobsEnd } from './support/components.js';
import { startPanel } from './support/panel.js';
import { watchArguments } from './support/process-watch.js';
import { assertRefused } from './support/refusals.js';
import { startStorage, storageProviders } from './support/servers.js';
import { Disk } from './support/site-files.js';

let panel, site, backupId;

const attempt = (body) => panel.ok('POST', '/api/backup-destinations/test', { body });

before(async () => {
  panel = await startPanel();
  site = await panel.createSite({ slug: 'harbour' });
  // A small backup is as good, and quicker.
  for (const folder of ['wp-admin', 'wp-includes/js', 'wp-includes/blocks', 'wp-content/themes'])
    new Disk(site).remove(folder);
  ({ backupId } = (await panel.job('POST', `${site.path}/backups`)).result);
});

after(() => panel?.stop());

for (const provider of storageProviders) {
  describe(provider, () => {
    let storage;
    before(async () => (storage = await startStorage(provider)));
    after(() => storage?.stop());

    test('a backup goes there and comes back the same, with no secret in any argument list', async () => {
      const watch = watchArguments();
      const { ok, checks } = await attempt(storage.destination);
      assert.ok(ok, JSON.stringify(checks));
      const body = { ...storage.destination, copyTypes: ['manual'], bwlimit: '1G' };
      const { id, crypt } = await panel.ok('POST', '/api/backup-destinations', { body });
      await allJobsEnd(panel);
      const [{ status, error }] = (await panel.ok('GET', `/api/backup-destinations/${id}/copies`)).items;
      assert.equal(status, 'complete', error);

      const download = async () =>
        (await panel.api('GET', `/api/backups/${backupId}/download`, { query: { part: 'files' } })).bytes;
      const original = await download();
      await panel.ok('DELETE', `/api/backups/${backupId}`, { query: { keepOffsite: true } });
      await panel.job('POST', `/api/backups/${backupId}/fetch`, { body: { destinationId: id } });
      assert.ok(original.length > 1e6 && original.equals(await download()));
      await panel.ok('DELETE', `/api/backup-destinations/${id}`);

      const secrets = [crypt.password, ...Object.values(storage.destination.secrets)];
      const own = watch.stop().filter((words) => /restic|rclone|platen/.test(words) && !words.includes('pyftpdlib'));
      assert.deepEqual(
        own.filter((words) => secrets.some((secret) => words.includes(secret))),
        [],
      );
    });

    if (provider === 'rclone') return;
    test('a wrong password fails the test', async () => {
      const [name] = Object.keys(storage.destination.secrets);
      const { ok, checks } = await attempt({ ...storage.destination, secrets: { [name]: 'not-the-password' } });
      assert.deepEqual([ok, checks.length], [false, 1]);
      assert.doesNotMatch(checks[0].detail, /not-the-password/);
    });

    if (provider !== 'sftp') return;
    test('a key signs in too, as it is saved on Windows', async () => {
      const { ok, checks } = await attempt({
        ...storage.destination,
        config: { ...storage.destination.config, path: 'another' },
        secrets: { keyPem: storage.keyPem.replaceAll('\n', '\r\n') },
      });
      assert.ok(ok, JSON.stringify(checks));
    });

    test('a server with another key is not given the password', async () => {
      const hostKey = 'example.test ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl';
      const { checks } = await attempt({ ...storage.destination, config: { ...storage.destination.config, hostKey } });
      assert.match(checks[0].detail, /key is not one in hostKey/);
    });
  });
}

describe('a destination is refused', () => {
  const cases = {
    'without a field that its provider needs': [
      { provider: 's3', config: { bucket: 'a' } },
      400,
      /config\.accessKeyId is required/,
    ],
    'without its secret': [{ provider: 'ftp', config: { host: 'localhost', user: 'a' } }, 400, /secrets\.pass/],
    'with a password in its address': [
      { provider: 'webdav', config: { url: 'https://a:b@localhost/' } },
      400,
      /no password/,
    ],
    'with an option for a host': [
      { provider: 'sftp', config: { host: '-f/etc/passwd', user: 'a' }, secrets: { pass: 'a' } },
      400,
      /config\.host/,
    ],
    'with a folder that is not there': [
      { provider: 'rclone', config: { type: 'local', path: '/no/such/disk' } },
      400,
      /folder that exists/,
    ],
    'with a short passphrase': [
      { provider: 'webdav', config: { url: 'http://localhost' }, cryptPassword: 'short' },
      400,
      /cryptPassword/,
    ],
    'elsewhere, while Platen is offline': [
      {
        provider: 's3',
        config: { accessKeyId: 'a', region: 'eu-west-1', bucket: 'a' },
        secrets: { secretAccessKey: 'a' },
      },
      409,
      /offline/,
    ],
  };
  for (const [name, [body, status, message]] of Object.entries(cases)) {
    test(name, async () =>
      assertRefused(
        await panel.api('POST', '/api/backup-destinations/test', { body: { name: 'a', secrets: {}, ...body } }),
        status,
        message,
      ),
    );
  }
});
