// A network of the test's own, with machines on it. Importing this moves the process there, which needs root.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { binary, cleanEnvironment } from '../../support/platen.js';
import { root, run, start, succeed } from '../../support/process.js';
import { until } from '../../hosting/support/held-job.js';

/** Where the test itself is, and with it the first server. */
export const ownAddress = '10.77.0.1';
export const resolver = '127.0.0.53';

const ip = (line) => execFileSync('ip', line.split(' '));

if (!process.env.IN_TEST_NETWORK) {
  assert.equal(process.getuid(), 0, 'These tests make network namespaces, for which they need root.');
  const again = ['--net', '--mount', process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, IN_TEST_NETWORK: '1' };
  process.exit(
    spawnSync('setpriv', ['--pdeathsig', 'TERM', 'unshare', ...again], { env, stdio: 'inherit' }).status ?? 1,
  );
}
ip('link set lo up');
ip(`address add ${ownAddress}/32 dev lo`);
writeFileSync('/proc/sys/net/ipv4/ip_forward', '1');
{
  const folder = mkdtempSync(join(tmpdir(), 'platen-network-'));
  writeFileSync(join(folder, 'resolv.conf'), `nameserver ${resolver}\n`, { mode: 0o644 });
  execFileSync('mount', ['--bind', join(folder, 'resolv.conf'), '/etc/resolv.conf']);
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
}

// Its first process. What it changes in the system's folders stays with it, and it sees nothing of the checkout.
const boot = `
set -e
mount -t tmpfs none /mnt
for folder in etc var usr/local home; do
  mkdir -p /mnt/$folder/upper /mnt/$folder/work
  mount -t overlay none -o lowerdir=/$folder,upperdir=/mnt/$folder/upper,workdir=/mnt/$folder/work /$folder
done
mkdir -p /var/lib/platen
cd /
for folder in "$1" /root /run /tmp /var/lib/platen /sys/fs/cgroup; do [ ! -d "$folder" ] || mount -t tmpfs -o mode=755 none "$folder"; done
chmod 1777 /tmp
mkdir -p /run/sshd /root/.ssh
hostname "$0"
echo "127.0.0.1 localhost $0" >/etc/hosts
ip link set lo up
rm -f /etc/ssh/ssh_host_*
ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/ssh_host_ed25519_key
printf 'UsePAM no\\nPasswordAuthentication no\\nHostKey /etc/ssh/ssh_host_ed25519_key\\n' >/etc/ssh/sshd_config
/usr/sbin/sshd
echo booted
while :; do sleep 3600 & wait; done
`;

let machineCount = 0;

/** A Debian machine with its own files, processes and sshd. SSH and visitors reach it by separate links. */
class Machine {
  #number = ++machineCount;
  #init;
  #pid;
  name = `machine${this.#number}`;
  publicIp = `10.77.${this.#number}.2`;
  sshHost = `10.78.${this.#number}.2`;

  async boot() {
    const namespaces = ['--net', '--mount', '--uts', '--ipc', '--pid', '--kill-child', '--mount-proc'];
    this.#init = start('unshare', [...namespaces, 'bash', '-c', boot, this.name, root], { env: cleanEnvironment() });
    await this.#init.waitFor(/booted/);
    this.#pid = readFileSync(`/proc/${this.#init.pid}/task/${this.#init.pid}/children`, 'utf8').trim();
    for (const [link, network] of [
      ['web', 77],
      ['ssh', 78],
    ]) {
      ip(`link add ${link}${this.#number} type veth peer name ${link}0 netns ${this.#pid}`);
      ip(`address add 10.${network}.${this.#number}.1/24 dev ${link}${this.#number}`);
      ip(`link set ${link}${this.#number} up`);
      await this.sh(`ip address add 10.${network}.${this.#number}.2/24 dev ${link}0 && ip link set ${link}0 up`);
    }
    await this.sh(`ip route add 10.77.0.0/16 via 10.77.${this.#number}.1`);
  }

  /** What runs a program of the test's on this machine's network. */
  get onItsNetwork() {
    return ['nsenter', '--target', this.#pid, '--net'];
  }

  /** Runs a line as root there, which must succeed, and gives its output. */
  sh(line, input) {
    const env = { PATH: '/usr/local/bin:/usr/sbin:/usr/bin' };
    return succeed('nsenter', ['--target', this.#pid, '--all', 'sh', '-c', line], { input, env });
  }

  /** A path by which the test reads one of its files. */
  path = (file) => `/proc/${this.#pid}/root${file}`;

  admit = (publicKey) => this.sh('cat >>/root/.ssh/authorized_keys', `${publicKey}\n`);

  /** SSH's packets are lost without a word, while visitors still get through. */
  cutLink() {
    return this.sh('ip route add blackhole 10.78.0.0/16 table 7 && ip rule add to 10.78.0.0/16 table 7');
  }

  mendLink() {
    return this.sh('ip rule delete to 10.78.0.0/16 table 7 && ip route flush table 7');
  }

  stop = () => this.#init.stop('SIGKILL');
}

export async function startMachine() {
  const machine = new Machine();
  await machine.boot();
  return machine;
}

/** Lets the holder of a key in to the test's own machine, on its loopback, with `platen` in the path. */
export async function startOwnSshd(publicKey) {
  const folder = mkdtempSync(join(tmpdir(), 'platen-sshd-'));
  symlinkSync(binary, join(folder, 'platen'));
  writeFileSync(join(folder, 'admitted'), publicKey);
  await succeed('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(folder, 'key')]);
  await succeed('sh', ['-c', 'mount -t tmpfs none /run && mkdir /run/sshd']);
  const options = [
    'ListenAddress=127.0.0.1',
    'UsePAM=no',
    'StrictModes=no',
    `AuthorizedKeysFile=${folder}/admitted`,
    `SetEnv=PATH=${folder}:/usr/bin`,
  ];
  const server = start('/usr/sbin/sshd', [
    '-D',
    '-e',
    '-f',
    '/dev/null',
    '-h',
    join(folder, 'key'),
    ...options.map((option) => `-o${option}`),
  ]);
  await until('sshd listens', () => server.stderr.includes('listening'));
  return {
    async stop() {
      await run('pkill', ['--parent', String(server.pid)]);
      await server.stop();
      rmSync(folder, { recursive: true });
    },
  };
}

/** Starts a machine, and has the panel set it up as `name`. It then has `id`, `devDomain` and `api`, its path. */
export async function addServer(panel, name, fields) {
  const machine = await startMachine();
  await machine.admit((await panel.ok('GET', '/api/servers/ssh-public-key')).publicKey);
  const devDomain = `${name}.agency.test`;
  const body = { name, devDomain, sshHost: machine.sshHost, publicIp: machine.publicIp, provision: true, ...fields };
  const { serverId: id } = await panel.job('POST', '/api/servers', { body });
  return Object.assign(machine, { id, devDomain, api: `/api/servers/${id}` });
}

export function untilStatus(panel, server, status) {
  return until(`${server.name} is ${status}`, async () => (await panel.ok('GET', server.api)).status === status);
}
