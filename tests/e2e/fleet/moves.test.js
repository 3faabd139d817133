import { addServer, ownAddress, untilStatus } from './support/network.js';

import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { after, before, describe, it } from 'node:test';

import { succeed } from '../support/process.js';
import { logOf, runSchedule } from '../hosting/support/components.js';
import { until } from '../hosting/support/held-job.js';
import { assertRefused, failedJob } from '../hosting/support/refusals.js';
import { allowFloods, startCommenting } from './support/commenter.js';
import { startDns } from './support/dns.js';
import { startFirstServer, visitAt } from './support/fleet.js';

let panel, north, site, dns;
const onNorth = () => existsSync(north.path('/var/lib/platen/hosting/sites/harbour'));
const serverOf = async () => (await panel.ok('GET', site.path)).serverId;
const startMove = async (body) => (await panel.ok('POST', `${site.path}/move`, { body })).job.id;
const untilLogged = (id, pattern) =>
  until(`the log has ${pattern}`, async () => pattern.test(logOf(await panel.ok('GET', `/api/jobs/${id}`))));

const addPlugin = (name, code) => site.write(`wp-content/mu-plugins/${name}.php`, `<?php ${code}`);

async function finalize() {
  site.url = (await panel.job('POST', `${site.path}/move/finalize`)).result.url;
}

before(async () => {
  dns = await startDns();
  panel = await startFirstServer();
  north = await addServer(panel, 'north');
  site = await panel.createSite({ slug: 'harbour', serverId: north.id });
  await allowFloods(site);
});
after(async () => {
  await panel?.stop();
  await Promise.all([north?.stop(), dns?.stop()]);
});

describe('a move that fails', () => {
  it('is refused where it cannot work', async () => {
    const ask = (targetServerId) => panel.api('POST', `${site.path}/move`, { body: { targetServerId } });
    assertRefused(await ask(north.id), 400, /already/);
    assertRefused(await ask(99), 400, /names no server/);
    assertRefused(await panel.api('POST', `${site.path}/move/finalize`), 409, /no move/);
    await panel.ok('PATCH', '/api/servers/1', { body: { publicIp: null } });
    assertRefused(await ask(1), 409, /no public address/);
    await panel.ok('PATCH', '/api/servers/1', { body: { publicIp: '10.99.0.1' } });
    assert.match(
      (await failedJob(panel, 'POST', `${site.path}/move`, { body: { targetServerId: 1 } })).error,
      /could not forward/,
    );
    await panel.ok('PATCH', '/api/servers/1', { body: { publicIp: ownAddress } });
    assert.ok(!existsSync(site.folder));
  });

  it('leaves the site open and whole when the link is cut while it is closed', async (t) => {
    // A request that is under way holds the move at the point where the site is closed.
    await addPlugin(
      'slow',
      "if (isset($_GET['slow'])) { touch('/tmp/slow'); while (is_file('/tmp/slow')) { usleep(50000); clearstatcache(); } exit; }",
    );
    const flag = '/var/lib/platen/hosting/sites/harbour/tmp/slow';
    const slow = visitAt(north.publicIp, `${site.url}/?slow`);
    await until('the slow request runs', () => existsSync(north.path(flag)));
    const commenter = startCommenting(site, north.publicIp);
    t.after(commenter.stop);
    const id = await startMove({ targetServerId: 1, quiesce: 'maintenance' });
    await until('the site is closed', () => commenter.refusals.includes(503));
    await north.cutLink();
    await north.sh(`rm ${flag}`);
    await slow;

    await commenter.someMore(); // It opens by itself.
    await untilLogged(id, /recovered once its server answers/);
    await north.mendLink();
    const job = await panel.finished(id);
    assert.equal(job.status, 'failed');
    assert.match(job.error, /north cannot be reached.*where it was/);
    await commenter.someMore();
    await commenter.assertNoneLost();
    assert.equal(await serverOf(), north.id);
    assert.ok(!existsSync(site.folder));
  });

  it('is taken back after Platen is killed in the middle of it', async (t) => {
    const commenter = startCommenting(site, north.publicIp);
    t.after(commenter.stop);
    const id = await startMove({ targetServerId: 1 });
    await untilLogged(id, /while it stays open/);
    await panel.restart({ signal: 'SIGKILL' });
    assert.match((await panel.finished(id)).error, /where it was/);
    await commenter.assertNoneLost();
    assert.deepEqual([await serverOf(), existsSync(site.folder), commenter.refusals], [north.id, false, []]);
  });
});

describe('a move', () => {
  let backupId, changeId;

  it('loses no comment and refuses none, and takes along what changes meanwhile', async (t) => {
    ({ changeId } = await site.write('note.txt', 'High water'));
    ({ backupId } = (await panel.job('POST', `${site.path}/backups`)).result);
    const odd = 'wp-content/uploads/-- a\nb ☕';
    await site.shell(
      `mkdir old kind && echo kept >old/file && echo 1 >gone && ln -s old/file link && echo odd >'${odd}' && chmod 400 '${odd}'`,
    );
    await site.wp(
      'db',
      'query',
      'CREATE TABLE `odd ``name` (a INT); INSERT INTO `odd ``name` VALUES (1); CREATE TABLE gone (a INT); CREATE VIEW seen AS SELECT * FROM `odd ``name`',
    );
    // This request is still running when the site is closed, so only the last copy can have its changes.
    await addPlugin(
      'late',
      `if (isset($_GET['late'])) {
      touch('/tmp/late');
      while (!is_file('/etc/platen/frozen')) { usleep(20000); clearstatcache(); }
      rename('old', 'new'); unlink('gone'); rmdir('kind'); file_put_contents('kind', 'now a file');
      $wpdb = $GLOBALS['wpdb']; $wpdb->query('UPDATE \`odd \`\`name\` SET a = 2'); $wpdb->query('DROP TABLE gone');
      exit;
    }`,
    );
    const late = visitAt(north.publicIp, `${site.url}/?late`);
    await until('the late request runs', () =>
      existsSync(north.path('/var/lib/platen/hosting/sites/harbour/tmp/late')),
    );

    const commenter = startCommenting(site, north.publicIp);
    t.after(commenter.stop);
    await commenter.someMore();
    const { result } = await panel.job('POST', `${site.path}/move`, { body: { targetServerId: 1 } });
    await late;
    await commenter.someMore();
    await commenter.assertNoneLost();
    assert.deepEqual(commenter.refusals, []);

    const shown = await panel.ok('GET', site.path);
    assert.deepEqual(
      [shown.serverId, shown.url, shown.up, shown.pendingMoveCleanup.sourceServerId],
      [1, site.url, true, north.id],
    );
    assert.equal(
      (await panel.ok('GET', `${site.path}/backups`)).items.find(({ id }) => id === result.backupId).type,
      'move',
    );
    const { output } = await site.shell(
      `cat new/file kind; echo; ls -d old gone 2>/dev/null; readlink link; cat '${odd}'; stat -c '%a %U' '${odd}' new`,
    );
    assert.ok(output.endsWith('kept\nnow a file\nold/file\nodd\n400 site\n755 site'), output);
    assert.equal(
      await site.wp('db', 'query', "SELECT a FROM seen; SHOW TABLES LIKE 'gone'", '--skip-column-names'),
      '2\n\n',
    );
  });

  it('forwards each visitor with their own address, which nobody else can claim', async () => {
    await site.write('who.php', "<?php require 'wp-load.php'; echo $_SERVER['REMOTE_ADDR'];");
    const ask = async (address, headers) => (await visitAt(address, `${site.url}/who.php`, { headers })).text();
    assert.equal(await ask(north.publicIp, { 'x-platen-visitor': 'a 10.1.1.1' }), north.publicIp.replace(/2$/, '1'));
    assert.equal(await ask(ownAddress, { 'x-platen-visitor': 'a 10.1.1.1' }), ownAddress);
  });

  it("keeps serving visitors while the new server's Caddy takes another configuration", async () => {
    const home = `${panel.dataDir}/hosting/caddy`;
    const reloading = [
      ...['--fail', '--unix-socket', `${home}/run/admin.sock`, '--header', 'Cache-Control: must-revalidate'],
      ...['--json', `@${home}/etc/caddy.json`, '--noproxy', '*', 'http://localhost/load'],
    ];
    const answers = [];
    let reloads = 0;
    async function keepVisiting(address) {
      while (reloads < 30) {
        // A file needs no PHP, so the visits follow each other closely. A proxy cannot send a POST again.
        const answer = await visitAt(address, `${site.url}/kind`, { method: 'POST', body: 'a' }).catch((error) => error);
        answers.push(answer.status ?? answer.code);
      }
    }
    const visitors = Array.from({ length: 16 }, (_, index) => keepVisiting(index % 2 ? ownAddress : north.publicIp));
    try {
      for (; reloads < 30; reloads++) {
        const wanted = answers.length + 32;
        await until('visitors are answered', () => answers.length >= wanted);
        await succeed('curl', reloading);
      }
    } finally {
      reloads = 30;
      await Promise.all(visitors);
    }
    // Under this load the kernel still drops one connection in some hundreds of reloads.
    const lost = answers.filter((answer) => answer !== 200);
    assert.ok(lost.length <= 2, `Of ${answers.length} visits, these failed: ${lost}`);
  });

  it('keeps the undo of its files, and has an earlier backup fetched before a restore', async () => {
    await panel.ok('POST', `/api/changes/${changeId}/undo`);
    assert.ok(!existsSync(`${site.folder}/note.txt`));
    const body = { part: 'files', skipPreRestoreBackup: true };
    assertRefused(await panel.api('POST', `/api/backups/${backupId}/restore`, { body }), 409, /another server.*fetch/i);
    await panel.job('POST', `/api/backups/${backupId}/fetch`);
    await panel.job('POST', `/api/backups/${backupId}/restore`, { body });
    assert.equal(await site.read('note.txt'), 'High water');
    assert.equal((await panel.ok('GET', '/api/backups', { query: { serverId: north.id } })).total, 0);
  });

  it('is finalised by itself after a day, but only once DNS has settled', async () => {
    assertRefused(
      await panel.api('POST', `${site.path}/move`, { body: { targetServerId: north.id } }),
      409,
      /not been finalised/,
    );
    await dns.add('A', 'harbour.first.agency.test', ownAddress);
    await runSchedule(panel, 'moves');
    assert.ok(onNorth());
    await panel.platen.sql('UPDATE moves SET switched_at = switched_at - 86400000');
    await dns.remove('harbour.first.agency.test');
    await runSchedule(panel, 'moves');
    assert.ok(onNorth());

    await dns.add('A', 'harbour.first.agency.test', ownAddress);
    await runSchedule(panel, 'moves');
    const shown = await panel.ok('GET', site.path);
    assert.deepEqual(
      [onNorth(), shown.pendingMoveCleanup, shown.devHostname],
      [false, null, 'harbour.first.agency.test'],
    );
    assert.equal((await visitAt(north.publicIp, site.url)).status, 404);
    site.url = shown.url;
    assert.equal((await visitAt(ownAddress, site.url)).status, 200);
  });

  it('fails without harm when the new server is lost, and works once that is back', async (t) => {
    const commenter = startCommenting(site, ownAddress);
    t.after(commenter.stop);
    const id = await startMove({ targetServerId: north.id });
    await untilLogged(id, /while it stays open/);
    await north.cutLink();
    assert.match((await panel.finished(id)).error, /north cannot be reached/);
    await north.mendLink();
    await untilStatus(panel, north, 'ok');
    assert.deepEqual([await serverOf(), commenter.refusals], [1, []]);

    await panel.job('POST', `${site.path}/move`, { body: { targetServerId: north.id, quiesce: 'stop' } });
    await commenter.someMore();
    await commenter.assertNoneLost();
    await finalize();
    assert.deepEqual(
      [await serverOf(), existsSync(site.folder), (await visitAt(north.publicIp, site.url)).status],
      [north.id, false, 200],
    );
  });

  it('leaves a stopped site stopped, and nothing behind when that is deleted', async () => {
    await panel.job('POST', `${site.path}/stop`);
    await panel.job('POST', `${site.path}/move`, { body: { targetServerId: 1 } });
    assert.equal((await visitAt(north.publicIp, site.url)).status, 503);
    await panel.job('DELETE', site.path, { query: { finalBackup: false } });
    assert.deepEqual([onNorth(), existsSync(site.folder)], [false, false]);
  });
});
