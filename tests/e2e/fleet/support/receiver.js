// A real receiver of mail, aiosmtpd, and a real verifier of its signatures, dkimpy.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { run, start } from '../../support/process.js';
import { until } from '../../hosting/support/held-job.js';

/** It listens on port 25 of `address`. With `prefix` it runs on another machine's network. */
export async function startReceiver(address, prefix = []) {
  const folder = mkdtempSync(join(tmpdir(), 'platen-mailbox-'));
  const options = [
    '--nosetuid',
    '--debug',
    '--listen',
    `${address}:25`,
    '--class',
    'aiosmtpd.handlers.Mailbox',
    join(folder, 'box'),
  ];
  const [command, ...args] = [...prefix, '/usr/bin/python3', '-m', 'aiosmtpd', ...options];
  const server = start(command, args);
  await until('the receiver listens', () => server.stderr.includes('Server is listening'));
  const all = () =>
    readdirSync(join(folder, 'box/new')).map((name) => readFileSync(join(folder, 'box/new', name), 'utf8'));
  return {
    all,
    log: () => server.stderr,
    /** Waits for the message to this recipient. */
    mailTo: (recipient) =>
      until(`${recipient} has mail`, () => all().find((text) => text.includes(`X-RcptTo: ${recipient}`))),
    async stop() {
      await server.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** Asks the test's DNS for the key. */
export async function isValidlySigned(message) {
  return (await run('/usr/bin/python3', ['/usr/bin/dkimverify'], { input: message })).stdout.includes('signature ok');
}
