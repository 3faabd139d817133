// Real servers on loopback: a certificate authority, and storage. Each has `stop()`.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:https';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

import { cleanEnvironment } from '../../support/platen.js';
import { freePort, root, run, start, succeed } from '../../support/process.js';
import { until } from './held-job.js';

async function listens(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect').then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}

/** A folder and the programs that run in it. */
class Servers {
  folder = mkdtempSync(join(tmpdir(), 'platen-server-'));
  #running = [];

  async start(port, command, args, env) {
    const program = start(command, args, {
      cwd: this.folder,
      env: { ...cleanEnvironment(), HOME: this.folder, ...env },
    });
    this.#running.push(program);
    await until(`${command} listens`, () => {
      assert.equal(program.child.exitCode, null, `${command} ended:\n${program.stdout}${program.stderr}`);
      return listens(port);
    });
  }

  async stop() {
    await Promise.all(this.#running.splice(0).map((program) => program.stop('SIGKILL')));
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** A GET over TLS to `connectTo`, which fails unless `ca` vouches for the address's host. */
export async function getSecurely(address, ca, headers, connectTo = '127.0.0.1') {
  const { hostname, host, port, pathname, search } = new URL(address);
  const options = { host: connectTo, port, path: pathname + search, ca, agent: false, headers: { host, ...headers } };
  const [incoming] = await once(get({ ...options, servername: hostname }), 'response');
  const bytes = await buffer(incoming);
  return { status: incoming.statusCode, headers: incoming.headers, bytes, text: bytes.toString() };
}

/**
 * Pebble, with a DNS in which every name is 127.0.0.1 until `misdirect(name)`, or with `otherDns`. It
 * checks names on `httpPort`.
 * `env` has Platen's settings, and `root` the certificate that vouches for what it issues.
 */
export async function startPebble(httpPort, otherDns) {
  const servers = new Servers();
  const [port, management, dns, dnsManagement, httpsPort] = await Promise.all(Array.from({ length: 5 }, freePort));
  const local = (number) => `127.0.0.1:${number}`;
  const certificate = join(servers.folder, 'pebble.pem');
  const making = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out pebble.pem';
  const names = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];
  await succeed('openssl', [...making.split(' '), ...names], { cwd: servers.folder });
  const addresses = { listenAddress: local(port), managementListenAddress: local(management) };
  const pebble = { ...addresses, certificate, privateKey: 'key.pem', httpPort, tlsPort: httpsPort };
  writeFileSync(join(servers.folder, 'pebble.json'), JSON.stringify({ pebble }));

  const onlyDns = ['-http01=', '-https01=', '-tlsalpn01=', '-defaultIPv6=', `-dns01=${local(dns)}`];
  await servers.start(dnsManagement, 'pebble-challtestsrv', [...onlyDns, `-management=${local(dnsManagement)}`]);
  const quickly = { PEBBLE_VA_NOSLEEP: '1', PEBBLE_WFE_NONCEREJECT: '0' };
  await servers.start(management, 'pebble', ['-config=pebble.json', `-dnsserver=${otherDns ?? local(dns)}`], quickly);
  return {
    httpsPort,
    root: (await getSecurely(`https://localhost:${management}/roots/0`, readFileSync(certificate))).text,
    env: {
      PLATEN_HOSTING_HTTPS_PORT: String(httpsPort),
      PLATEN_HOSTING_ACME_DIRECTORY: `https://${local(port)}/dir`,
      PLATEN_HOSTING_ACME_ROOT: certificate,
    },
    misdirect(host) {
      const body = JSON.stringify({ host, addresses: ['127.0.0.2'] });
      return fetch(`http://${local(dnsManagement)}/add-a`, { method: 'POST', body });
    },
    stop: () => servers.stop(),
  };
}

/** With characters that a shell, a URL or a config file would trip over. */
export const storagePassword = `p@ss "wörd" $x,#:'`;

const storages = {
  async webdav(servers, port) {
    const options = [`--addr=127.0.0.1:${port}`, '--user=ana', '--dir-cache-time=0'];
    await servers.start(port, 'rclone', ['serve', 'webdav', 'data', ...options], { RCLONE_PASS: storagePassword });
    return {
      config: { url: `http://127.0.0.1:${port}`, user: 'ana', path: 'vault' },
      secrets: { pass: storagePassword },
    };
  },

  async sftp(servers, port) {
    await succeed('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', 'client'], { cwd: servers.folder });
    const options = [`--addr=127.0.0.1:${port}`, '--user=ana', '--authorized-keys=client.pub'];
    await servers.start(port, 'rclone', ['serve', 'sftp', 'data', ...options], { RCLONE_PASS: storagePassword });
    const config = { host: '127.0.0.1', port, user: 'ana', path: 'vault' };
    return { config, secrets: { pass: storagePassword }, keyPem: readFileSync(join(servers.folder, 'client'), 'utf8') };
  },

  async ftp(servers, port) {
    const options = ['--interface=127.0.0.1', `--port=${port}`, '--directory=data', '--write', '--username=ana'];
    await servers.start(port, '/usr/bin/python3', ['-m', 'pyftpdlib', ...options, `--password=${storagePassword}`]);
    const config = { host: '127.0.0.1', port, user: 'ana', tls: 'none', path: 'vault' };
    return { config, secrets: { pass: storagePassword } };
  },

  async 's3-compatible'(servers, port) {
    const credentials = [{ accessKey: 'ana', secretKey: 'Tide/Pool+0123456789' }];
    const identities = [{ name: 'ana', credentials, actions: ['Admin', 'Read', 'Write', 'List'] }];
    writeFileSync(join(servers.folder, 's3.json'), JSON.stringify({ identities }));
    const ports = [`-s3.port=${port}`, `-s3.port.grpc=${await freePort()}`, '-s3.port.iceberg=0'];
    for (const part of ['master', 'volume', 'filer']) {
      ports.push(`-${part}.port=${await freePort()}`, `-${part}.port.grpc=${await freePort()}`);
    }
    const options = ['-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', '-master.volumeSizeLimitMB=64'];
    const s3 = ['-dir=data', '-volume.max=30', '-s3', '-s3.config=s3.json'];
    await servers.start(port, join(root, '.cache/seaweedfs/bin/weed'), ['server', ...options, ...ports, ...s3]);

    const endpoint = `http://127.0.0.1:${port}`;
    const signed = ['--aws-sigv4', 'aws:amz:us-east-1:s3', '--user', `ana:${credentials[0].secretKey}`];
    const unhashed = ['--header', 'x-amz-content-sha256: UNSIGNED-PAYLOAD', '--noproxy', '*'];
    const makeBucket = () => run('curl', ['--fail', '--request', 'PUT', ...signed, ...unhashed, `${endpoint}/backups`]);
    await until('the bucket is made', async () => (await makeBucket()).code === 0);
    const config = { endpoint, vendor: 'SeaweedFS', accessKeyId: 'ana', bucket: 'backups', prefix: 'vault' };
    return { config, secrets: { secretAccessKey: credentials[0].secretKey } };
  },

  rclone(servers) {
    mkdirSync(join(servers.folder, 'data/vault'));
    return { config: { type: 'local', path: join(servers.folder, 'data/vault') }, secrets: {} };
  },
};

export const storageProviders = Object.keys(storages);

/** `destination` is the body that adds it. But for S3, what it holds is in `folder`. */
export async function startStorage(provider) {
  const servers = new Servers();
  mkdirSync(join(servers.folder, 'data'));
  const { config, secrets, keyPem } = await storages[provider](servers, await freePort());
  return {
    destination: { name: `Vault on ${provider}`, provider, config, secrets },
    folder: join(servers.folder, 'data/vault'),
    keyPem,
    stop: () => servers.stop(),
  };
}
