import { addServer, ownAddress, startMachine, untilStatus } from './support/network.js';

import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';

import { binary } from '../support/platen.js';
import { start } from '../support/process.js';
import { writeZip } from '../hosting/support/archives.js';
import { allJobsEnd } from '../hosting/support/components.js';
import { holdJob, until } from '../hosting/support/held-job.js';
import { startWebhook } from '../hosting/support/outside.js';
import { assertRefused, failedJob } from '../hosting/support/refusals.js';
import { startStorage } from '../hosting/support/servers.js';
import { startFirstServer, visitAt } from './support/fleet.js';

let panel, north, site, home;
const machines = [];

before(async () => {
  panel = await startFirstServer();
  north = await addServer(panel, 'north', { sshUser: 'deploy' });
  machines.push(north);
  site = await panel.createSite({ slug: 'harbour', serverId: north.id });
  home = await panel.createSite({ slug: 'home' });
});
after(async () => {
  await panel?.stop();
  await Promise.all(machines.map((machine) => machine.stop()));
});

describe('enrolling', () => {
  it('sets a bare machine up, with a user of its own and a pinned key', async () => {
    const { items } = await panel.ok('GET', '/api/servers');
    assert.deepEqual(
      items.map(({ name, kind, status, sitesCount }) => [name, kind, status, sitesCount]),
      [
        ['local', 'local', 'ok', 1],
        ['north', 'ssh', 'ok', 1],
      ],
    );
    const fingerprint = (await north.sh('ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key')).split(' ')[1];
    assert.equal(items[1].hostKeySha256, fingerprint);
    assert.deepEqual(readFileSync(north.path('/usr/local/bin/platen')), readFileSync(binary));
    await north.sh('systemd-analyze verify /etc/systemd/system/platen-sites.service');

    const info = await panel.ok('GET', `${north.api}/info`);
    assert.deepEqual([info.hostname, info.root, info.phpVersions], [north.name, true, ['8.2']]);
    assert.equal((await panel.ok('GET', `${north.api}/info`)).readAt, info.readAt);
    assert.ok((await panel.ok('GET', `${north.api}/info`, { query: { refresh: true } })).readAt > info.readAt);
  });

  it('names the check that fails and stores nothing, and then takes a machine that has Platen', async () => {
    const machine = await startMachine();
    machines.push(machine);
    const body = { name: 'south', sshHost: machine.sshHost, devDomain: 'South.Agency.test.' };
    async function failure(more) {
      const { status, body: answer } = await panel.api('POST', '/api/servers', { body: { ...body, ...more } });
      assert.equal(status, 502);
      return Object.values(answer.error.details.checks.at(-1)).join(' ');
    }
    assert.match(await failure({ sshPort: 2 }), /^ssh false .*no SSH server/);
    assert.match(await failure(), /^ssh false .*refuses Platen's key/);
    await machine.admit((await panel.ok('GET', '/api/servers/ssh-public-key')).publicKey);
    await until('the key is taken', async () => /^platen false .*not installed/.test(await failure()));
    await machine.sh(
      'cat >/tmp/p && install /tmp/p /usr/local/bin/platen && touch /var/lib/platen/platen.db',
      readFileSync(binary),
    );
    assert.match(await failure(), /^vacant false/);
    await machine.sh('rm /var/lib/platen/platen.db');
    assertRefused(
      await panel.api('POST', '/api/servers', { body: { ...body, hostKeySha256: 'SHA256:other' } }),
      409,
      /host key/,
    );
    assertRefused(
      await panel.api('POST', '/api/servers', { body: { ...body, sshHost: north.publicIp } }),
      409,
      /host key already/,
    );
    assertRefused(await panel.api('POST', '/api/servers', { body: { ...body, sshHost: '-oProxyCommand=x' } }), 400);
    assert.equal((await panel.ok('GET', '/api/servers')).total, 2);

    const { status, body: answer } = await panel.api('POST', '/api/servers', { body });
    assert.deepEqual(
      [status, answer.server.devDomain, answer.server.publicIp],
      [201, 'south.agency.test', machine.sshHost],
    );
    Object.assign(machine, { api: `/api/servers/${answer.server.id}` });
  });

  it('refuses a machine whose key has changed, until that is trusted anew', async () => {
    const south = machines[1];
    await south.sh(
      "pkill sshd; cd /etc/ssh && rm ssh_host_* && ssh-keygen -q -t ed25519 -N '' -f ssh_host_ed25519_key && sleep 0.3 && /usr/sbin/sshd",
    );
    await until('the key is refused', async () => {
      const { ok, checks } = await panel.ok('POST', `${south.api}/test`);
      return !ok && /host key is not the pinned one/.test(checks[0].detail);
    });
    assert.equal((await panel.ok('GET', south.api)).status, 'unreachable');
    const changed = await panel.ok('PATCH', south.api, { body: { retrustHostKey: true, name: 'south 2' } });
    assert.deepEqual([changed.status, changed.name], ['ok', 'south 2']);
    assert.equal((await panel.ok('POST', `${south.api}/test`)).ok, true);
  });

  it('forgets only an empty server, and never the first', async () => {
    assertRefused(await panel.api('DELETE', '/api/servers/1'), 409, /first server/);
    assertRefused(await panel.api('DELETE', north.api, { query: { force: true } }), 409, /still has 1 sites/);
    const { id } = await panel.ok('GET', machines[1].api);
    await panel.ok('PUT', '/api/settings', { body: { defaultServerId: id } });
    const passing = await panel.createSite({ slug: 'passing' });
    await panel.job('DELETE', passing.path);
    assertRefused(await panel.api('DELETE', machines[1].api), 409, /holds 1 backups/);
    await panel.ok('DELETE', machines[1].api, { query: { force: true } });
    assertRefused(await panel.api('GET', machines[1].api), 404);
    assert.equal((await panel.ok('GET', '/api/meta')).defaultServerId, 1);
    assert.equal((await panel.ok('GET', '/api/backups', { query: { siteSlug: 'passing' } })).total, 0);
    await machines[1].sh('! pgrep "caddy|mariadbd"');
  });
});

describe('a site on another server', () => {
  it('is served there, and is nowhere on the first', async () => {
    assert.equal(site.url, `http://harbour.north.agency.test:${panel.port}`);
    assert.equal((await visitAt(north.publicIp, site.url)).status, 200);
    assert.equal((await visitAt(ownAddress, site.url)).status, 404);
    assert.ok(!existsSync(site.folder));
    const shown = await panel.ok('GET', site.path);
    assert.deepEqual(
      [shown.serverId, shown.serverName, shown.up, shown.containerState],
      [north.id, 'north', true, 'running'],
    );
  });

  it('has its files, commands, gateway, traffic and samples, over one connection', async () => {
    const { changeId } = await site.write('note.txt', 'High water');
    assert.equal(await site.read('note.txt'), 'High water');
    await panel.ok('POST', `/api/changes/${changeId}/undo`);
    assertRefused(await panel.api('GET', `${site.path}/files/content`, { query: { path: 'note.txt' } }), 404);

    const gateway = await panel.platen.stdioClient({ args: ['--site', 'harbour'] });
    await gateway.callTool({
      name: 'blu-call-ability',
      arguments: { ability_name: 'blu-update-post', parameters: { id: 1, title: 'Tides' } },
    });
    assert.equal(await site.wp('post', 'get', '1', '--field=post_title'), 'Tides\n');
    assert.deepEqual(
      await Promise.all(Array.from({ length: 8 }, () => site.read('index.php').then((text) => text.slice(0, 5)))),
      Array(8).fill('<?php'),
    );

    await visitAt(north.publicIp, site.url, { headers: { 'user-agent': 'Mozilla/5.0' } });
    await until(
      'the visit is counted',
      async () => (await panel.ok('GET', `${site.path}/traffic`)).totals.pageViews > 0,
    );
    const { servers, sites } = await panel.ok('GET', '/api/monitor/overview');
    assert.deepEqual(
      servers.map(({ name, memTotal }) => [name, memTotal > 0]),
      [
        ['local', true],
        ['north', true],
      ],
    );
    assert.ok(sites.find(({ slug }) => slug === 'harbour').memBytes > 0);
    await until(
      'only the shared connection is open',
      async () => (await north.sh('ss -Htn state established sport = 22')).trim().split('\n').length === 1,
    );
  });

  it('is backed up and restored there, and cloned to the first', async () => {
    const { result, serverId } = await panel.job('POST', `${site.path}/backups`);
    assert.equal(serverId, north.id);
    await site.wp('post', 'update', '1', '--post_title=Later');
    await panel.job('POST', `/api/backups/${result.backupId}/restore`, { body: { skipPreRestoreBackup: true } });
    assert.equal(await site.wp('post', 'get', '1', '--field=post_title'), 'Tides\n');
    assert.ok(
      (await panel.api('GET', `/api/backups/${result.backupId}/download`, { query: { part: 'database' } })).bytes
        .length > 1000,
    );

    const copy = await panel.job('POST', `${site.path}/clone`, {
      body: { slug: 'copy', serverId: 1, backupId: result.backupId },
    });
    const page = await visitAt(ownAddress, copy.result.url, {
      headers: { 'x-platen-password': copy.result.visitorPassword },
    });
    assert.match(await page.text(), /Tides/);
    const { items } = await panel.ok('GET', '/api/jobs', { query: { serverId: north.id, type: 'backup.restore' } });
    assert.equal(items.length, 1);
  });

  it('can be an import, and gets a plugin from the catalog', async () => {
    const [backup] = (await panel.ok('GET', `${site.path}/backups`)).items;
    const body = { slug: 'imported', serverId: north.id, archive: 'files-of-harbour', dump: 'database-of-harbour' };
    for (const id of [body.archive, body.dump]) {
      const { bytes } = await panel.api('GET', `/api/backups/${backup.id}/download`, {
        query: { part: id.split('-')[0] },
      });
      for (let offset = 0; offset < bytes.length; offset += 2 ** 23) {
        await panel.ok('PUT', `/api/uploads/${id}`, {
          query: { offset, size: bytes.length },
          body: bytes.subarray(offset, offset + 2 ** 23),
        });
      }
    }
    const { result } = await panel.job('POST', '/api/sites/import', { body });

    const zip = join(panel.dataDir, 'tides.zip');
    await writeZip(zip, {
      'tides/tides.php': "<?php /* Plugin Name: Tides */ add_action('wp_head', fn () => print 'From the catalog');",
    });
    const form = new FormData();
    form.append('file', new Blob([readFileSync(zip)]), 'tides.zip');
    const { plugin } = await panel.ok('POST', '/api/plugins/upload', { body: form });
    await panel.job('POST', '/api/sites/imported/wp/plugins', {
      body: { source: { kind: 'catalog', id: plugin.id }, activate: true },
    });
    const page = await visitAt(north.publicIp, result.url, {
      headers: { 'x-platen-password': result.visitorPassword },
    });
    assert.match(await page.text(), /From the catalog.*Tides/s);
    await panel.job('DELETE', '/api/sites/imported', { query: { finalBackup: false } });
  });

  it('sends its backups off-site by itself, and fetches them back', async (t) => {
    const storage = await startStorage('webdav');
    const { port } = new URL(storage.destination.config.url);
    // Offline, a destination is on loopback, so each machine's own leads to the same one.
    const relay = start('socat', [`TCP-LISTEN:${port},fork,bind=${ownAddress}`, `TCP:127.0.0.1:${port}`]);
    await north.sh(
      `setsid socat TCP-LISTEN:${port},fork,bind=127.0.0.1 TCP:${ownAddress}:${port} </dev/null >/dev/null 2>&1 &`,
    );
    t.after(() => Promise.all([relay.stop(), storage.stop()]));
    const added = await panel.ok('POST', '/api/backup-destinations', { body: storage.destination });
    const { backupId } = (await panel.job('POST', `${site.path}/backups`)).result;
    await allJobsEnd(panel);
    assert.equal(
      (await panel.ok('DELETE', `/api/backups/${backupId}`, { query: { keepOffsite: true } })).keptOffsite,
      1,
    );
    await panel.job('POST', `/api/backups/${backupId}/fetch`, { body: { destinationId: added.id } });
    await panel.job('POST', `/api/backups/${backupId}/restore`, { body: { skipPreRestoreBackup: true } });
    await panel.ok('DELETE', `/api/backup-destinations/${added.id}`);
  });

  it('keeps its backups through their relocation', async () => {
    const vet = (path) => panel.ok('GET', `${north.api}/storage`, { query: { path } });
    assert.equal((await vet()).path, '/var/lib/platen/hosting/backups');
    assert.match((await vet('/usr/local/backups')).problem, /in \/usr/);
    assert.match((await vet('/var/lib')).problem, /holds/);
    assert.match((await vet('/var/log')).problem, /not empty/);
    assertRefused(await panel.api('PATCH', north.api, { body: { backupRoot: '/tmp/vault' } }), 409, /relocate/);

    await panel.job('POST', `${north.api}/backups/relocate`, { body: { to: '/tmp/vault/' } });
    assert.deepEqual(readdirSync(north.path('/var/lib/platen/hosting/backups')), []);
    const [backup] = (await panel.ok('GET', `${site.path}/backups`)).items;
    assert.match(backup.rootPath, /^\/tmp\/vault\/\d+$/);
    await panel.job('POST', `/api/backups/${backup.id}/restore`, {
      body: { part: 'files', skipPreRestoreBackup: true },
    });

    await north.sh('mv /tmp/vault /tmp/unmounted');
    assert.match((await failedJob(panel, 'POST', `${site.path}/backups`)).error, /is not there. Mount its disk/);
    await north.sh('mv /tmp/unmounted /tmp/vault');
  });

  it('keeps serving while its server is updated, and takes a new development name', async () => {
    await north.sh('cp /usr/local/bin/platen /tmp/p && echo older >>/tmp/p && mv /tmp/p /usr/local/bin/platen');
    await panel.job('POST', `${north.api}/update`);
    assert.deepEqual(readFileSync(north.path('/usr/local/bin/platen')), readFileSync(binary));
    assertRefused(await panel.api('POST', '/api/servers/1/update'), 409, /system\/update/);
    await allJobsEnd(panel);
    await panel.ok('PATCH', north.api, { body: { devDomain: 'n.agency.test' } });
    await allJobsEnd(panel);
    site.url = (await panel.ok('GET', site.path)).url;
    assert.equal(site.url, `http://harbour.n.agency.test:${panel.port}`);
    assert.equal((await visitAt(north.publicIp, site.url)).status, 200);
  });
});

describe('an unreachable server', () => {
  it('is marked so and refused at once, while the rest goes on, and comes back by itself', async (t) => {
    const webhook = await startWebhook(panel);
    t.after(webhook.stop);
    await north.cutLink();
    await untilStatus(panel, north, 'unreachable');
    // None of these may wait for SSH, which takes ten seconds to give up: no connection is even tried.
    assertRefused(await panel.api('GET', `${site.path}/files`), 502, /north cannot be reached/);
    assert.match((await failedJob(panel, 'POST', `${site.path}/restart`)).error, /north cannot be reached/);
    assertRefused(
      await panel.api('POST', '/api/sites', { body: { title: 'Late', adminUser: 'a', serverId: north.id } }),
      409,
      /unreachable/,
    );
    assert.equal((await panel.ok('GET', site.path)).containerState, 'unknown');
    assert.equal((await panel.ok('GET', '/api/monitor/overview')).servers[1].status, 'unreachable');
    await (await holdJob(t, panel, home)).release();
    assert.equal((await visitAt(north.publicIp, site.url)).status, 200);
    await until('the alert is sent', () => webhook.alerts().some(({ event }) => event === 'server.down'));

    await north.mendLink();
    await untilStatus(panel, north, 'ok');
    assert.match(await site.read('index.php'), /WordPress/);
    await until('the second alert is sent', () => webhook.alerts().some(({ event }) => event === 'server.up'));
  });

  it('can be given up with its sites, once it is lost for good', async () => {
    assertRefused(await panel.api('DELETE', site.path, { query: { forget: true } }), 409, /cannot be reached/);
    await north.sh('pkill sshd');
    await panel.job('DELETE', site.path, { query: { forget: true } });
    await panel.ok('DELETE', north.api, { query: { force: true } });
    assert.deepEqual(
      (await panel.ok('GET', '/api/sites')).items.map(({ slug }) => slug),
      ['copy', 'home'],
    );
  });
});
