import { addServer, ownAddress } from './support/network.js';

import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';

import { run, start } from '../support/process.js';
import { until } from '../hosting/support/held-job.js';
import { startPanel } from '../hosting/support/panel.js';
import { assertRefused } from '../hosting/support/refusals.js';
import { startFirstServer, visitAt } from './support/fleet.js';

let panel, site, neighbour, north, login;
const folder = mkdtempSync(join(tmpdir(), 'platen-ftp-'));
writeFileSync(join(folder, 'askpass'), '#!/bin/sh\nprintf "%s\\n" "$PASSWORD"\n', { mode: 0o755 });
writeFileSync(join(folder, 'tides.txt'), 'High water');

/** OpenSSH's client, with its input left open. */
function session({ username, password }, host = ownAddress) {
  const options = [
    'BatchMode=no',
    'StrictHostKeyChecking=no',
    'UserKnownHostsFile=/dev/null',
    'NumberOfPasswordPrompts=1',
    'LogLevel=ERROR',
  ];
  const env = {
    PATH: process.env.PATH,
    SSH_ASKPASS: join(folder, 'askpass'),
    SSH_ASKPASS_REQUIRE: 'force',
    PASSWORD: password,
  };
  return start(
    'sftp',
    ['-F', 'none', ...options.map((option) => `-o${option}`), '-P', '2222', '-b', '-', `${username}@${host}`],
    { env, cwd: folder },
  );
}

function sftp(who, lines, host) {
  const client = session(who, host);
  client.child.stdin.end(`${lines}\n`);
  return client.exited;
}

async function openSession(who) {
  const client = session(who);
  client.child.stdin.write('pwd\n');
  await client.waitFor(/working directory/);
  return async () => {
    client.child.stdin.end('ls\n');
    return (await client.exited).code === 0 ? 'open' : 'ended';
  };
}

const letsIn = async (who, host) => (await sftp(who, 'pwd', host)).code === 0;
const curl = ({ username, password }, path, ...args) =>
  run(
    'curl',
    [
      '--silent',
      '--show-error',
      '--noproxy',
      '*',
      '--insecure',
      '--user',
      `${username}:${password}`,
      ...args,
      `ftp://${ownAddress}:2121/${path}`,
    ],
    { cwd: folder },
  );

async function addLogin(on, body) {
  const { user, password } = await panel.ok('POST', `${on.path}/ftp/users`, { body });
  return { ...user, password: password ?? body.password, path: `${on.path}/ftp/users/${user.id}` };
}

before(async () => {
  panel = await startFirstServer();
  [site, neighbour] = await Promise.all(['harbour', 'pier'].map((slug) => panel.createSite({ slug })));
  await neighbour.write('secret.txt', 'of the neighbour');
});
after(async () => {
  await panel?.stop();
  await north?.stop();
  rmSync(folder, { recursive: true });
});

describe('a login', () => {
  it('starts the service, and writes as the site over SFTP and FTPS', async () => {
    assert.equal((await panel.ok('GET', `${site.path}/ftp`)).status, 'idle');
    login = await addLogin(site, { username: 'designer', folder: '/wp-content/uploads/' });
    assert.deepEqual([login.username, login.folder, login.password.length], ['designer', 'wp-content/uploads', 24]);
    const put = await sftp(login, 'put tides.txt');
    assert.equal(put.code, 0, put.stderr);
    const file = join(site.folder, 'wp-content/uploads/tides.txt');
    assert.equal(statSync(file).uid, statSync(site.folder).uid);
    assert.equal(await (await visitAt(ownAddress, `${site.url}/wp-content/uploads/tides.txt`)).text(), 'High water');

    assert.equal((await curl(login, 'by-ftps.txt', '--ssl-reqd', '--upload-file', 'tides.txt')).stderr, '');
    assert.equal((await curl(login, 'by-ftps.txt', '--ssl-reqd')).stdout, 'High water');
    assert.equal((await curl(login, 'by-ftps.txt')).code, 67, 'without TLS');
    assert.equal(await letsIn({ ...login, password: 'not the password' }), false);

    const { endpoint, users, ...state } = await panel.ok('GET', `${site.path}/ftp`);
    assert.deepEqual(
      [state.status, state.enabled, state.applied, state.paused, users.length],
      ['running', true, true, false, 1],
    );
    const scanned = await run('sh', [
      '-c',
      `ssh-keyscan -t ecdsa -p ${endpoint.sftpPort} ${ownAddress} | ssh-keygen -lf -`,
    ]);
    assert.ok(endpoint.hostKeys.includes(scanned.stdout.split(' ')[1]), scanned.stdout);
  });

  it('cannot leave its folder, by a path or by a link', async () => {
    await site.shell(
      'cd wp-content/uploads && ln -s ../../wp-config.php up && ln -s /sites/pier/html/secret.txt across && ln -s ../../../../pier/html beside',
    );
    const paths = [
      '../../wp-config.php',
      '/../../wp-config.php',
      '/sites/pier/html/secret.txt',
      '/etc/passwd',
      'up',
      'across',
      'beside/secret.txt',
    ];
    const tried = await sftp(
      login,
      [
        ...paths.map((path) => `-get ${path} taken`),
        '-symlink ../../wp-config.php own',
        '-get own taken',
        'cd ../..',
        'pwd',
        'put tides.txt ../../escaped.txt',
      ].join('\n'),
    );
    assert.match(tried.stdout, /working directory: \/\n/);
    assert.ok(!existsSync(join(folder, 'taken')));
    assert.deepEqual(
      [existsSync(join(site.folder, 'escaped.txt')), existsSync(join(site.folder, 'wp-content/uploads/escaped.txt'))],
      [false, true],
    );
    for (const path of ['%2e%2e/%2e%2e/wp-config.php', 'up', 'across'])
      assert.equal((await curl(login, path, '--ssl-reqd')).stdout, '');
  });

  it('is shut out when the site puts a link in place of its folder', async () => {
    await site.shell('mkdir swapped');
    const swapped = await addLogin(site, { username: 'swapped', folder: 'swapped' });
    await site.shell('rmdir swapped && ln -s ../../pier/html swapped');
    assert.equal(await letsIn(swapped), false);
    await panel.ok('DELETE', swapped.path);
  });

  it('is refused a taken name, a weak password, and a folder that is none', async () => {
    const ask = (body) => panel.api('POST', `${neighbour.path}/ftp/users`, { body: { username: 'other', ...body } });
    assertRefused(await ask({ username: 'designer' }), 409, /taken/);
    for (const body of [
      { password: 'short' },
      { username: 'a:b' },
      { folder: '../harbour' },
      { folder: 'missing' },
      { folder: 'index.php' },
      { folder: 'a\nb' },
      { expiresAt: 1 },
    ]) {
      assertRefused(await ask(body), 400);
    }
    assertRefused(await panel.api('DELETE', `${neighbour.path}/ftp/users/${login.id}`), 404);
  });

  it('empties the page cache when it writes', async () => {
    const cached = async () =>
      (await visitAt(ownAddress, site.url, { headers: { 'cache-control': '' } })).headers.get('x-platen-cache') ===
      'hit';
    await until('the page is cached', cached);
    await sftp(login, 'put tides.txt');
    await until('the cache is empty', () => !existsSync(join(site.folder, '../cache/pages')));
  });
});

describe('a change', () => {
  it("ends the site's sessions and no other's", async () => {
    const other = await addLogin(neighbour, { username: 'pier', password: 'tide & "härbour": 7' });
    const [own, foreign] = await Promise.all([openSession(login), openSession(other)]);
    assert.equal((await panel.ok('PATCH', login.path, { body: { folder: '' } })).user.folder, '');
    assert.deepEqual([await own(), await foreign()], ['ended', 'open']);
    assert.match((await sftp(login, 'ls')).stdout, /wp-config\.php/);

    const { password } = await panel.ok('POST', `${login.path}/password`);
    assert.deepEqual([await letsIn(login), await letsIn({ ...login, password })], [false, true]);
    login.password = password;
    assert.ok(!readFileSync(join(panel.dataDir, 'hosting/ftp/run/passwd'), 'utf8').includes(password));
    const { sites, logins, activeLogins } = await panel.ok('GET', '/api/servers/1/ftp');
    assert.deepEqual([sites, logins, activeLogins], [2, 2, 2]);
    assert.equal((await panel.api('DELETE', other.path)).status, 204);
    assert.equal(await letsIn(other), false);
  });

  it('ends a login on time, though Platen is stopped', async () => {
    const brief = await addLogin(neighbour, { username: 'brief', expiresAt: Date.now() + 6000 });
    await panel.server.stop();
    assert.equal(await letsIn(brief), true);
    await until('it has expired', async () => !(await letsIn(brief)));
    assert.equal(await letsIn(login), true);
    await panel.restart();
    assert.equal((await panel.ok('GET', '/api/servers/1/ftp')).activeLogins, 1);
  });

  it('is paused by a restore, and follows a move', async () => {
    const { backupId } = (await panel.job('POST', `${site.path}/backups`)).result;
    const earlier = await openSession(login);
    const { job } = await panel.ok('POST', `/api/backups/${backupId}/restore`);
    await until('the logins are paused', async () => (await panel.ok('GET', `${site.path}/ftp`)).paused);
    assert.equal((await panel.finished(job.id)).status, 'succeeded');
    assert.deepEqual([await earlier(), await letsIn(login)], ['ended', true]);

    north = await addServer(panel, 'north');
    await panel.job('POST', `${site.path}/move`, { body: { targetServerId: north.id } });
    assert.deepEqual([await letsIn(login), await letsIn(login, north.publicIp)], [false, true]);
    await panel.job('DELETE', site.path, { query: { finalBackup: false } });
    assert.equal((await panel.ok('GET', `${north.api}/ftp`)).status, 'idle');
  });
});

it('says that SFTP and the relay need root', async (t) => {
  const own = await startPanel({ user: true });
  t.after(() => own.stop());
  const { path } = await own.createSite({ slug: 'modest' });
  assertRefused(await own.api('POST', `${path}/ftp/users`, { body: { username: 'modest' } }), 409, /need root/);
  assert.equal((await own.ok('GET', `${path}/ftp`)).enabled, false);
  assert.match((await own.ok('GET', '/api/mail/status')).servers[0].detail, /needs root/);
});
