// A real PostgreSQL, on a socket in a folder of its own.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { root, run, start } from './process.js';

const urlOf = (folder, name) => `postgresql://platen@/${name}?host=${folder}`;

/** Makes an empty database in the PostgreSQL of a folder, and gives its address. */
export function newDatabase(folder) {
  const name = `test_${randomBytes(6).toString('hex')}`;
  execFileSync('psql', ['--quiet', urlOf(folder, 'postgres'), '--command', `CREATE DATABASE ${name}`]);
  return urlOf(folder, name);
}

export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), 'platen-postgres-'));
  chmodSync(folder, 0o755);
  let server;
  const postgres = {
    newDatabase: () => newDatabase(folder),
    async resume() {
      server = start(join(root, 'scripts/lib/postgres'), [folder]);
      while ((await run('psql', [urlOf(folder, 'postgres'), '--command', ''])).code !== 0) {
        if (server.child.exitCode !== null) throw new Error(`PostgreSQL ended:\n${server.stderr}`);
        await sleep(100);
      }
    },
    pause: () => server.stop('SIGINT'),
    async stop() {
      await postgres.pause();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await postgres.resume();
  return postgres;
}
