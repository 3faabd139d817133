import { addServer, ownAddress } from './support/network.js';

import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';

import { binary } from '../support/platen.js';
import { startPostgres } from '../support/postgres.js';
import { succeed } from '../support/process.js';
import { allJobsEnd } from '../hosting/support/components.js';
import { holdJob, until } from '../hosting/support/held-job.js';
import { startPanel } from '../hosting/support/panel.js';
import { assertRefused } from '../hosting/support/refusals.js';
import { startFirstServer, visitAt } from './support/fleet.js';
import { programAs, startReleases } from './support/releases.js';

let releases, panel, site, north, present;

/** A stand-in for a release that damages the store and then fails, or hangs while `platen.hang` is there. */
const brokenRelease = (version) => `#!/bin/sh
[ "$1" = --version ] && echo "platen ${version}" && exit
if [ -n "$PLATEN_DATABASE_URL" ]; then
  psql -q "$PLATEN_DATABASE_URL" -c 'DELETE FROM platen.keys; UPDATE platen.store_format SET number = 99'
else
  sqlite3 "$2/platen.db" 'DELETE FROM keys; PRAGMA user_version = 99'
fi
touch "$2/damaged"
while [ -e "$2/hang" ]; do sleep 0.1; done
echo 'It cannot migrate.' >&2
exit 1
`;

async function offer(on, program) {
  await releases.publish(program);
  return (await on.ok('POST', '/api/system/update/check')).latest.version;
}

function outcome(on) {
  return until('the update has ended', async () => {
    const { status, body } = await on.api('GET', '/api/system/update/status').catch(() => ({}));
    return status === 200 && !body.running && body;
  });
}

async function update(on, program) {
  const version = await offer(on, program);
  await allJobsEnd(on);
  const { status, body } = await on.api('POST', '/api/system/update', { body: { version } });
  assert.deepEqual([status, body], [202, { unit: 'platen', version }]);
}

before(async () => {
  releases = await startReleases();
  present = (await succeed(binary, ['--version'])).trim().split(' ')[1];
  panel = await startFirstServer({ env: releases.env, command: [releases.program] });
  await panel.restart(); // At a port that it is told, and so takes again.
  north = await addServer(panel, 'north');
  site = await panel.createSite({ slug: 'harbour' });
});
after(async () => {
  await panel?.stop();
  await Promise.all([north?.stop(), releases?.stop()]);
});

describe('a release', () => {
  it('counts only if it is signed with the key, and newer', async () => {
    assert.deepEqual(Object.keys(await panel.ok('GET', '/api/system/version')), [
      'version',
      'gitSha',
      'channel',
      'source',
      'latest',
      'updateAvailable',
      'checkedAt',
      'nextCheckAt',
      'error',
    ]);
    await releases.publish(programAs('9.0.0'), 'stranger.pem');
    const forged = await panel.ok('POST', '/api/system/update/check');
    assert.deepEqual([forged.latest, /signature is not one by/.test(forged.error)], [null, true]);
    await offer(panel, programAs('0.0.1'));
    assertRefused(await panel.api('POST', '/api/system/update', { body: { version: '0.0.1' } }), 409, /No newer/);
    const about = await panel.ok('GET', '/api/system/about');
    assert.deepEqual([about.version, about.origin, about.store], [present, panel.url, 'sqlite']);
  });

  it('is taken only by its version, with no job active, and as it was signed', async (t) => {
    await offer(panel, programAs('9.0.0'));
    assert.equal((await panel.ok('GET', '/api/system/version')).updateAvailable, true);
    const ask = (version) => panel.api('POST', '/api/system/update', { body: { version } });
    assertRefused(await ask('9.0.1'), 409, /on offer is 9.0.0/);
    const held = await holdJob(t, panel, site);
    assert.equal((await ask('9.0.0')).body.error.code, 'job_conflict');
    await held.release();
    releases.tamper('9.0.0');
    await ask('9.0.0');
    assert.match((await outcome(panel)).state.error, /not the release that was signed/);
  });
});

describe('an update', () => {
  it('puts the data back if the new release does not come up', async () => {
    await update(panel, brokenRelease('9.0.1'));
    const { state, maintenance } = await outcome(panel);
    assert.deepEqual([state.phase, maintenance, existsSync(join(panel.dataDir, 'damaged'))], ['failed', false, true]);
    assert.match(state.error, /did not come up. It cannot migrate/);
    assert.deepEqual(readFileSync(releases.program), readFileSync(binary));
    await site.write('after.txt', 'Changes are taken again');
  });

  it('does so too if Platen is killed during the trial', async () => {
    rmSync(join(panel.dataDir, 'damaged'));
    await succeed('touch', [join(panel.dataDir, 'hang')]);
    await update(panel, brokenRelease('9.0.2'));
    await until('the store is damaged', () => existsSync(join(panel.dataDir, 'damaged')));
    await panel.restart({ signal: 'SIGKILL' });
    assert.match((await outcome(panel)).state.error, /stopped while it tried/);
  });

  it('switches while the sites serve and changes are refused, and then updates the other servers', async () => {
    const gateway = await panel.platen.stdioClient();
    const statuses = new Set();
    let isDone = false;
    const visiting = (async () => {
      while (!isDone) statuses.add((await visitAt(ownAddress, site.url)).status);
    })();
    await update(panel, programAs('9.1.0'));
    const refused = await panel.api('POST', `${site.path}/restart`);
    const write = await gateway.callTool({
      name: 'blu-call-ability',
      arguments: { ability_name: 'blu-update-post', parameters: { id: 1, title: 'Lost' } },
    });
    const { state, history } = await outcome(panel);
    await until('the other server has it', async () => (await north.sh('platen --version')) === 'platen 9.1.0\n');
    await allJobsEnd(panel);
    isDone = true;
    await visiting;

    assert.equal(refused.body.error.code, 'maintenance');
    assert.match(write.content[0].text, /updating itself/);
    assert.deepEqual(
      [state.phase, state.from, state.to, history.length, [...statuses]],
      ['switched', present, '9.1.0', 4, [200]],
    );
    assert.equal((await panel.ok('GET', '/api/system/version')).version, '9.1.0');
    assert.equal(panel.server.child.exitCode, null);
    assert.ok((await panel.ok('GET', '/api/backups', { query: { type: 'panel' } })).total > 0);
  });

  it('can have its last steps repeated', async () => {
    await north.sh('cat >/tmp/p && install /tmp/p /usr/local/bin/platen', readFileSync(binary));
    const { result } = await panel.job('POST', '/api/system/update/post-update');
    assert.equal((await panel.finished(result.jobIds[0])).status, 'succeeded');
    assert.equal(await north.sh('platen --version'), 'platen 9.1.0\n');
  });

  it('puts a store in PostgreSQL back too, and waits for other Platens on it to stop', async (t) => {
    const postgres = await startPostgres();
    const shared = await startPanel({
      env: { ...releases.env, PLATEN_DATABASE_URL: postgres.newDatabase() },
      command: [releases.program],
    });
    t.after(async () => (await shared.stop(), postgres.stop()));
    await shared.restart();
    const second = await shared.platen.serve();
    const version = await offer(shared, brokenRelease('9.2.0'));
    assertRefused(await shared.api('POST', '/api/system/update', { body: { version } }), 409, /Other Platens/);
    await second.stop();
    await update(shared, brokenRelease('9.2.0'));
    assert.equal((await outcome(shared)).state.phase, 'failed');
    assert.ok(existsSync(join(shared.dataDir, 'damaged')));
  });
});
