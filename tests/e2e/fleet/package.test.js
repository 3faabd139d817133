// The Debian package, in a clean Debian 12 that has nothing of the checkout. It needs root, and apt's mirror.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { after, before, test } from 'node:test';

import { connectStdio } from '../support/client.js';
import { root, run, succeed } from '../support/process.js';
import { startWordPress } from '../support/wordpress.js';

const debian = mkdtempSync(join(tmpdir(), 'platen-debian-'));
const env = { PATH: '/usr/sbin:/usr/bin', HOME: '/home/ana', PLATEN_OFFLINE: '1', DEBIAN_FRONTEND: 'noninteractive' };
const entering = [
  '--mount',
  'sh',
  '-c',
  'mount -t proc none "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"',
  debian,
];
const asAna = [...entering, 'setpriv', '--reuid=ana', '--regid=ana', '--clear-groups'];
const sh = (line) => succeed('unshare', [...entering, 'bash', '-c', line], { env: { ...env, HOME: '/root' } });
let site, packages;

before(async () => {
  packages = (await succeed(join(root, 'scripts/package'), [])).trim().split('\n').sort().reverse();
  const sources = await succeed('apt-get', [
    'indextargets',
    '--format',
    '$(REPO_URI)',
    'Codename: bookworm',
    'Origin: Debian',
  ]);
  const options = [
    '--variant=minbase',
    '--skip=cleanup/apt/lists',
    '--setup-hook=cp /etc/apt/apt.conf.d/*prox* "$1/etc/apt/apt.conf.d/" || true',
  ];
  await succeed('mmdebstrap', [...options, 'bookworm', debian, sources.split('\n')[0]]);
  for (const file of packages) copyFileSync(file, join(debian, 'tmp', basename(file)));
  await sh('chmod 755 / && useradd --create-home ana && apt-get install --yes /tmp/platen_*.deb');
  site = await startWordPress();
});
after(async () => {
  await site?.stop();
  rmSync(debian, { recursive: true, force: true });
});

test('the package runs the gateway on a real site, for an ordinary user and with nothing for hosting', async () => {
  assert.deepEqual(
    ['sbin/php-fpm8.2', 'bin/caddy', 'bin/restic', 'sbin/mariadbd'].filter((name) =>
      existsSync(join(debian, 'usr', name)),
    ),
    [],
  );
  const { login, password } = site.users.administrator;
  await succeed('unshare', [...asAna, 'platen', 'site', 'connect', site.url, '--user', login], {
    env,
    input: `${password}\n`,
  });
  const client = await connectStdio({ command: 'unshare', args: [...asAna, 'platen', 'stdio'], env });
  await client.callTool({
    name: 'blu-call-ability',
    arguments: { ability_name: 'blu-update-post', parameters: { id: 1, title: 'From the package' } },
  });
  await client.close();
  assert.match(await (await fetch(`${site.url}/?p=1`)).text(), /From the package/);
  assert.equal((await run('unshare', [...asAna, 'platen', 'doctor'], { env })).code, 0);
  await sh('platen key create root && test -f /var/lib/platen/platen.db');
});

test('it has its units, its man page and completion for three shells', async () => {
  await sh('apt-get install --yes --no-install-recommends man-db systemd zsh fish');
  await sh('systemd-analyze verify platen.service platen-sites.service');
  assert.match(
    await sh('MANWIDTH=100 man --warnings platen 2>&1'),
    /^PLATEN\(1\).*platen site connect\n +Check a site.*--allow-http/s,
  );
  const bash =
    'source /usr/share/bash-completion/completions/platen; COMP_WORDS=(platen --json site c) COMP_CWORD=3; _platen platen c; echo "${COMPREPLY[@]}"';
  assert.equal(await sh(bash), 'create connect\n');
  assert.equal(await sh(`fish -c 'complete -C "platen key create a --ask"'`), '--ask-first\n');
  const zsh =
    'compadd() { echo "$@" }; words=(platen database ""); CURRENT=3; source /usr/share/zsh/vendor-completions/_platen';
  assert.match(await sh(`zsh -c '${zsh}'`), /^-- move --help/);
});

test("a new server gets each of its libraries, and the hosting package's own can all be installed", async () => {
  const depends = await succeed('dpkg-deb', [
    '--field',
    packages.find((file) => basename(file).startsWith('platen_')),
    'Depends',
  ]);
  const listed = readFileSync(join(root, 'src/host/assets/server-packages'), 'utf8').split(/\s+/);
  const always = ['libc6', 'libgcc-s1', 'libstdc++6'];
  assert.deepEqual(
    depends
      .split(',')
      .map((one) =>
        one
          .trim()
          .split(' ')[0]
          .replace(/-fmt9$/, ''),
      )
      .filter((name) => ![...listed, ...always].includes(name)),
    [],
  );
  assert.match(await sh('apt-get install --simulate /tmp/platen-hosting_*.deb'), /Inst caddy/);
});

test('removing it leaves the data', async () => {
  await sh('apt-get purge --yes platen && test ! -e /usr/bin/platen && test -f /var/lib/platen/platen.db');
});
