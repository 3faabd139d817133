// The Debian packages, in a clean Debian 12 that has nothing of the checkout. It needs root, and apt's mirror.
import assert from 'node:assert/strict';
import { copyFileSync, cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { after, before, test } from 'node:test';

import { connectStdio } from '../support/client.js';
import { root, start, succeed } from '../support/process.js';
import { startWordPress } from '../support/wordpress.js';
import { until } from '../hosting/support/held-job.js';
import { wordpressFolder, wpCliFile } from '../hosting/support/panel.js';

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
let site, packages, machine;

/** Boots that Debian under its own systemd, with loopback as its only network. */
async function boot() {
  const options = ['--register=no', '--keep-unit', '--private-network', '--console=read-only', '--boot'];
  machine = start('systemd-nspawn', [...options, '--directory', debian]);
  await machine.waitFor(/ login: /);
  const init = (await succeed('pgrep', ['--parent', String(machine.pid), '--exact', 'systemd'])).trim();
  const inside = ['--target', init, '--all', 'bash', '-ec'];
  machine.sh = (line) => succeed('nsenter', [...inside, line], { env: { ...env, HOME: '/root' } });
}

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
    '--include=systemd,systemd-sysv,curl',
    '--skip=cleanup/apt/lists',
    '--setup-hook=cp /etc/apt/apt.conf.d/*prox* "$1/etc/apt/apt.conf.d/" || true',
  ];
  await succeed('mmdebstrap', [...options, 'bookworm', debian, sources.split('\n')[0]]);
  for (const file of packages) copyFileSync(file, join(debian, 'srv', basename(file)));
  await sh('chmod 755 / && useradd --create-home ana && apt-get install --yes /srv/platen_*.deb');
  site = await startWordPress();
});
after(async () => {
  await Promise.all([site?.stop(), machine?.stop()]);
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
  assert.match(
    await succeed('unshare', [...asAna, 'platen', 'doctor'], { env }),
    /apt install .*caddy .*php8.2-fpm php8.2-gd .*php8.2-zip\n/,
  );
  await sh('platen key create root && test -f /var/lib/platen/platen.db');
});

test('it has its units, its man page and completion for three shells', async () => {
  await sh('apt-get install --yes --no-install-recommends man-db zsh fish');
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

test('a new server gets each of its libraries', async () => {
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
});

test('under systemd, sites outlive the panel, stop cleanly at the first shutdown and are back at boot', async () => {
  const installing = 'apt-get install --yes --no-install-recommends /srv/platen-hosting_*.deb';
  await sh(`${installing} --download-only`);
  cpSync(wordpressFolder, join(debian, 'srv/wordpress'), { recursive: true });
  copyFileSync(wpCliFile, join(debian, 'srv/wp-cli.phar'));
  const settings = 'offline = true\n[hosting]\nwordpress = "/srv/wordpress"\nwp_cli = "/srv/wp-cli.phar"\n';
  writeFileSync(join(debian, 'var/lib/platen/platen.toml'), settings);
  const visit = 'curl --silent --fail http://shop.localhost:7781/';

  await boot();
  await machine.sh(`${installing}; systemctl disable --now caddy php8.2-fpm proftpd; systemctl enable --now platen`);
  await until('the panel listens', async () => /Listening on/.test(await machine.sh('journalctl --unit platen')));
  await machine.sh('platen site create shop --admin-email ana@example.com');
  assert.match(await machine.sh(`systemctl disable --now platen; ${visit}`), /Hello world/);
  machine.child.kill(); // To systemd-nspawn this is the power button.
  await machine.exited;
  assert.match(readFileSync(join(debian, 'var/lib/platen/hosting/logs/mariadb/current'), 'utf8'), /Shutdown complete/);

  await boot();
  await until('the site is served', async () => /Hello world/.test(await machine.sh(`${visit} || true`)));
});

test('where root has no cgroup, doctor names the step that root can take', async () => {
  const said = await machine.sh(
    "unshare --mount sh -ec 'mount -t tmpfs none /sys/fs/cgroup; platen doctor --data /srv/without-cgroups'",
  );
  assert.match(said, /memory does not apply.*Make \/sys\/fs\/cgroup writable, with the memory controller/s);
  assert.doesNotMatch(said, /as root/);
});

test('removing it stops the sites, and leaves the data', async () => {
  await machine.sh('apt-get purge --yes platen; test ! -e /usr/bin/platen');
  assert.doesNotMatch(await machine.sh('ps -eo comm'), /mariadbd|php-fpm|caddy/);
  await machine.sh('cd /var/lib/platen; ls platen.db hosting/sites/shop/html/wp-config.php');
});

test("installed from a clone, root's commands use the folder that the units look after", async () => {
  await machine.sh('mv /var/lib/platen /srv/from-the-package');
  await succeed('env', [`DESTDIR=${debian}`, 'cmake', '--install', join(root, 'build')]);
  await machine.sh('systemctl enable --now platen-sites');
  assert.match(await machine.sh('/usr/local/bin/platen doctor'), /The store in \/var\/lib\/platen is sound/);
  assert.equal(await machine.sh('stat --format %a /var/lib/platen'), '700\n');
});
