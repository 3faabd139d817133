// What is copied off-site and for how long, failures, drills, and `platen recover`.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { succeed } from '../support/process.js';
import { allJobsEnd, jobOf, runSchedule } from './support/components.js';
import { until } from './support/held-job.js';
import { Installation } from './support/installation.js';
import { startWebhook } from './support/outside.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { startStorage, storagePassword } from './support/servers.js';
import { Disk } from './support/site-files.js';

let panel, storage, webhook, site, destination, path, passphrase;

const backups = async (siteSlug = site.slug) => (await panel.ok('GET', '/api/backups', { query: { siteSlug } })).items;
const edit = (body) => panel.ok('PATCH', path, { body });
const snapshotsThere = () => readdirSync(join(storage.folder, 'snapshots')).length;
const filesThere = () =>
  readdirSync(storage.folder, { recursive: true })
    .map((name) => join(storage.folder, name))
    .filter((file) => statSync(file).isFile());
const alertOf = (event) => until(`the alert ${event} comes`, () => webhook.alerts().find((one) => one.event === event));

async function backUp(one = site) {
  const { backupId } = (await panel.job('POST', `${one.path}/backups`)).result;
  await allJobsEnd(panel);
  return (await backups(one.slug)).find(({ id }) => id === backupId);
}

before(async () => {
  [panel, storage] = await Promise.all([startPanel(), startStorage('webdav')]);
  webhook = await startWebhook(panel);
  site = await panel.createSite({ slug: 'harbour' });
  await site.write('wp-content/uploads/ledger.txt', 'A customer called Ana');
});

after(async () => {
  await panel?.stop();
  await Promise.all([storage?.stop(), webhook?.stop()]);
});

describe('a destination', () => {
  test('is added with a passphrase, and shows no secret', async () => {
    const body = { ...storage.destination, encryption: 'none', somethingNew: true };
    const answer = await panel.api('POST', '/api/backup-destinations', { body });
    ({
      crypt: { password: passphrase },
      ...destination
    } = answer.body);
    path = `/api/backup-destinations/${destination.id}`;
    assert.deepEqual(
      [answer.status, destination.secretsSet, destination.encryption, destination.retentionScheduled],
      [201, ['pass'], 'crypt', 30],
    );
    assert.deepEqual((await panel.ok('GET', '/api/backup-destinations')).items, [destination]);
    assert.equal((await panel.ok('POST', `${path}/passphrase`)).password, passphrase);
    for (const secret of [passphrase, storagePassword]) assert.ok(!(await panel.platen.storedText()).includes(secret));
    assert.equal((await panel.ok('POST', `${path}/test`)).ok, true);
  });

  test('gets each new backup, encrypted, and then the panel', async () => {
    const { copies } = await backUp();
    assert.deepEqual(
      copies.map(({ status, destinationId }) => [status, destinationId]),
      [['complete', destination.id]],
    );
    const { items } = await panel.ok('GET', `${path}/copies`, { query: { status: 'complete' } });
    assert.deepEqual(
      items.map(({ backupType }) => backupType),
      ['panel', 'manual'],
    );
    assert.ok(filesThere().every((file) => !/called Ana|harbour|wp_options/.test(readFileSync(file, 'latin1'))));
    const overview = await panel.ok('GET', '/api/backups/overview');
    assert.deepEqual(
      [overview.last24h, overview.lastSuccessAt],
      [{ completed: 2, failed: 0, pending: 0 }, items[0].completedAt],
    );
  });

  test('keeps its passphrase and its provider once it has copies', async () => {
    assertRefused(
      await panel.api('PATCH', path, { body: { cryptPassword: 'another passphrase' } }),
      409,
      /holds copies/,
    );
    assertRefused(await panel.api('PATCH', path, { body: { provider: 'ftp' } }), 400, /cannot be changed/);
    const { checks } = await panel.ok('POST', '/api/backup-destinations/test', { body: storage.destination });
    assert.match(checks.at(-1).detail, /passphrase does not open/);
  });

  test('a backup of the panel takes Full to download or copy, and is no site’s to restore', async () => {
    const [{ id }] = await backups('panel');
    const token = await panel.key({ access: 'manage' });
    assertRefused(await panel.api('GET', `/api/backups/${id}/download`, { token }), 403, /Full/);
    assertRefused(await panel.api('POST', `/api/backups/${id}/offsite`, { token }), 403, /Full/);
    assertRefused(await panel.api('POST', `/api/backups/${id}/restore`), 409, /platen recover/);
    assert.match(
      await succeed('tar', ['--list', '--gzip'], {
        input: (await panel.api('GET', `/api/backups/${id}/download`)).bytes,
      }),
      /platen\.db/,
    );
    await edit({ copyTypes: ['scheduled', 'manual'] });
  });

  test('a site can be left out, and its backup copied by hand', async () => {
    await panel.ok('PUT', `${site.path}/offsite-enabled`, { body: { enabled: false } });
    const { id, copies } = await backUp();
    assert.deepEqual([copies, (await panel.ok('GET', site.path)).offsiteEnabled], [[], false]);
    await panel.job('POST', `/api/backups/${id}/offsite`);
    assert.equal((await backups())[0].copies[0].status, 'complete');
    await panel.ok('PUT', `${site.path}/offsite-enabled`, { body: { enabled: true } });
  });

  test('a deleted backup goes there too, unless the provider’s own rules hold', async () => {
    const [second, first] = await backups();
    const count = snapshotsThere();
    await edit({ retentionMode: 'external' });
    await panel.ok('DELETE', `/api/backups/${second.id}`);
    await allJobsEnd(panel);
    assertRefused(await panel.api('DELETE', path, { query: { deleteRemote: true } }), 409, /deletes nothing/);
    assert.equal(snapshotsThere(), count);
    await edit({ retentionMode: 'panel' });
    await panel.ok('DELETE', `/api/backups/${first.id}`);
    await allJobsEnd(panel);
    assert.equal(snapshotsThere(), count - 1);
  });

  test('keeps more scheduled backups than the machine, and one of them is fetched and restored', async () => {
    await panel.ok('PUT', '/api/settings', { body: { backupRetention: 1 } });
    await edit({ retentionScheduled: 2 });
    const count = snapshotsThere();
    for (const night of ['first', 'second', 'third']) {
      new Disk(site).put('night.txt', night);
      await runSchedule(panel, 'backups');
      await allJobsEnd(panel);
    }
    const kept = await backups();
    assert.deepEqual([kept.map(({ filesPresent }) => filesPresent), snapshotsThere()], [[true, false], count + 2]);

    const restore = `/api/backups/${kept[1].id}/restore`;
    assertRefused(await panel.api('POST', restore), 409, /only off-site.*fetch/);
    await panel.job('POST', `/api/backups/${kept[1].id}/fetch`, { body: { destinationId: destination.id } });
    await panel.job('POST', restore, { body: { skipPreRestoreBackup: true } });
    assert.equal(await site.read('night.txt'), 'second');
  });

  test('a copy that fails is shown, raises an alert, and is made once that is mended', async () => {
    assert.deepEqual((await edit({ secrets: { pass: '' } })).secretsSet, []);
    const [copy] = (await backUp()).copies;
    assert.deepEqual([copy.status, copy.attempts, copy.nextAttemptAt > Date.now()], ['failed', 1, true]);
    assert.deepEqual((await panel.ok('GET', '/api/backups/overview')).failures, [copy]);
    assert.match((await alertOf('offsite.failed')).text, /Vault on webdav/);

    await edit({ secrets: { pass: storagePassword } });
    assert.deepEqual((await edit({ name: 'Vault' })).secretsSet, ['pass']);
    await runSchedule(panel, 'offsite');
    assert.equal((await backups())[0].copies[0].status, 'complete');
  });

  test('a drill restores a copy and loads its tables, and leaves nothing', async () => {
    const installation = new Installation(panel.dataDir);
    const before = installation.inventory();
    const [{ status, result, error }] = await runSchedule(panel, 'drill');
    assert.deepEqual(
      [status, result?.siteSlug, result?.tables, result?.files > 1000],
      ['succeeded', site.slug, 12, true],
      error,
    );
    assert.deepEqual(
      [(await panel.ok('GET', '/api/backups/overview')).destinations[0].lastDrill, installation.inventory()],
      [result, before],
    );
  });

  test('a drill finds a copy that has rotted, and raises an alert', async (t) => {
    const [largest] = filesThere().sort((a, b) => statSync(b).size - statSync(a).size);
    const sound = readFileSync(largest);
    t.after(() => writeFileSync(largest, sound));
    writeFileSync(largest, Buffer.from(sound).fill(0, 0, sound.length >> 1));
    assert.equal((await runSchedule(panel, 'drill'))[0].status, 'failed');
    assert.equal((await alertOf('drill.failed')).siteSlug, site.slug);
  });
});

describe('platen recover', () => {
  let file, bakery, states;

  /** A site's files with their modes, and its tables. */
  async function stateOf(one) {
    const files = `find . -printf '%p %y %m %l\\n' | sort; find . -type f -print0 | sort -z | xargs -0 sha256sum`;
    const { dbName } = await panel.ok('GET', one.path);
    const options = [
      `--defaults-file=${one.folder}/../etc/client.cnf`,
      '--socket=run/mysqld.sock',
      '--skip-comments',
      dbName,
    ];
    return {
      files: await succeed('sh', ['-c', `(${files}) | sha256sum`], { cwd: one.folder }),
      tables: await succeed('mariadb-dump', options, { cwd: join(panel.dataDir, 'hosting/mariadb') }),
    };
  }
  const recover = (input) => panel.platen.cli(['--json', 'recover', file], { input });

  before(async () => {
    file = join(storage.folder, '../../destination.json');
    const { provider, config, secrets } = storage.destination;
    writeFileSync(file, `\uFEFF${JSON.stringify({ provider, config, secrets }, null, 2).replaceAll('\n', '\r\n')}`);
    await edit({ copyTypes: ['manual', 'panel'] });
    await panel.ok('PATCH', '/api/schedules/wp-cron', { body: { enabled: false } });
    [bakery] = await Promise.all(['bakery', 'uncopied'].map((slug) => panel.createSite({ slug })));
    new Disk(bakery).put('wp-content/uploads/link', '-> ../index.php');
    await bakery.wp('post', 'create', '--post_title=Rye 🌾', '--post_status=publish');
    await bakery.fetch('/rye-🌾/');
    await panel.job('POST', `${bakery.path}/stop`);
    await panel.job('POST', `${site.path}/backups`);
    await backUp(bakery);
    states = await Promise.all([site, bakery].map(stateOf));
  });

  test('refuses a folder that holds a panel', async () => {
    const { code, stderr } = await recover(`${passphrase}\n`);
    assert.deepEqual([code, /holds a panel already/.test(stderr)], [1, true]);
  });

  test('with a wrong passphrase, says so', async () => {
    await panel.server.stop();
    await panel.platen.cli(['down']);
    rmSync(panel.dataDir, { recursive: true });
    const { code, stderr } = await recover('not the passphrase\n');
    assert.deepEqual([code, /passphrase does not open/.test(stderr)], [1, true], stderr);
  });

  test('says which sites failed, and finishes them when it is run again', async () => {
    const broken = await panel.platen.cli(['recover', file], {
      input: `${passphrase}\r\n`,
      env: { PLATEN_HOSTING_WP_CLI: '/no/such.phar' },
    });
    assert.equal(broken.code, 1);
    assert.match(broken.stderr, /no copy of: uncopied\.\nNot every site is back/);
    const { code, stdout, stderr } = await recover('');
    assert.equal(code, 0, stderr);
    assert.deepEqual(
      JSON.parse(stdout).sites.map(({ siteSlug }) => siteSlug),
      ['bakery', 'harbour'],
    );
    assert.equal(existsSync(join(panel.dataDir, 'recovering')), false);
  });

  test('brings back the same files and tables, the keys and the secrets', async () => {
    await panel.restart();
    assert.deepEqual(await Promise.all([site, bakery].map(stateOf)), states);
    assert.deepEqual([(await site.fetch('/')).status, (await bakery.fetch('/')).status], [200, 503]);
    assert.deepEqual(
      (await panel.ok('GET', '/api/sites')).items.map(({ slug, status }) => [slug, status]),
      [
        ['bakery', 'stopped'],
        ['harbour', 'running'],
      ],
    );
    assert.equal((await panel.ok('POST', `${path}/passphrase`)).password, passphrase);
    assert.equal((await panel.platen.cli(['call', 'blu-get-site-info', '--site', site.slug])).code, 0);
  });

  test('goes on copying there, and erases only its own copies when told to', async () => {
    await allJobsEnd(panel);
    assert.equal((await backUp()).copies[0].status, 'complete');
    const [{ total }, count] = [await panel.ok('GET', `${path}/copies`), snapshotsThere()];
    const { status, result } = await jobOf(panel, 'DELETE', `${path}?deleteRemote=true`);
    assert.deepEqual([status, result.forgotten, result.droppedBackups > 0], ['succeeded', total, true]);
    assert.ok(count > total && snapshotsThere() === count - total);
    assert.ok((await backups()).every(({ filesPresent, copies }) => filesPresent && copies.length === 0));
  });
});
