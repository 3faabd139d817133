// A feed of releases on loopback, signed with the script that signs the real ones.
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { binary } from '../../support/platen.js';
import { root, succeed } from '../../support/process.js';
import { startService } from '../../hosting/support/outside.js';

/** This program, saying that it is another version. */
export function programAs(version) {
  const bytes = readFileSync(binary);
  const stamp = /Platen release \d[\d.]*\0/.exec(bytes.toString('latin1'));
  bytes.write(`Platen release ${version}\0`, stamp.index, 'latin1');
  return bytes;
}

/** `program` is a copy of Platen that an update may replace. */
export async function startReleases() {
  const folder = mkdtempSync(join(tmpdir(), 'platen-releases-'));
  const inside = (name) => join(folder, name);
  for (const key of ['key.pem', 'stranger.pem'])
    await succeed('openssl', ['genpkey', '-algorithm', 'ed25519', '-out', inside(key)]);
  mkdirSync(inside('bin'));
  chmodSync(folder, 0o755);
  copyFileSync(binary, inside('bin/platen'));
  const service = await startService(({ pathname }) => {
    try {
      return readFileSync(inside(`feed${pathname}`));
    } catch {
      return undefined;
    }
  });
  return {
    program: inside('bin/platen'),
    env: {
      PLATEN_FEEDS_RELEASES: `${service.url}/latest.json`,
      PLATEN_FEEDS_RELEASES_KEY: await succeed('openssl', ['pkey', '-pubout', '-in', inside('key.pem')]),
    },
    async publish(program, key = 'key.pem') {
      writeFileSync(inside('next'), program, { mode: 0o755 });
      await succeed(join(root, 'scripts/sign-release'), [inside('next'), inside(key), inside('feed')]);
    },
    tamper: (version) => writeFileSync(inside(`feed/platen-${version}`), 'other bytes'),
    async stop() {
      await service.stop();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
