// What a test's own Platen has on the machine: its processes, folders and databases.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

import { run } from '../../support/process.js';
import { until } from './held-job.js';

/** Undefined once the process has ended. */
function describeProcess(pid) {
  try {
    const [, name, state, parent] = /\((.*)\) (\S) (\d+)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8'));
    return state === 'Z' ? undefined : { pid, name, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

export const isAlive = (pid) => describeProcess(pid) !== undefined;

/** A process and all below it, parents first, as `{pid, name, parent}`. */
export function processTree(top) {
  const all = readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && describeProcess(Number(name))) || []);
  const tree = all.filter(({ pid }) => pid === top);
  for (const { pid } of tree) tree.push(...all.filter(({ parent }) => parent === pid));
  return tree;
}

function signal(pid, name) {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

/** Stops these processes and all below them. Gives a function that sends each a signal, and gives their ids. */
export function freezeTrees(...tops) {
  const frozen = new Set();
  for (let count = -1; count < frozen.size; ) {
    count = frozen.size;
    for (const { pid } of tops.flatMap(processTree)) {
      signal(pid, 'SIGSTOP');
      frozen.add(pid);
    }
  }
  return (name) => {
    for (const pid of frozen) signal(pid, name);
    return [...frozen];
  };
}

/** Kills these processes and all below them at one moment, so that none can tidy up or start another. */
export async function killTrees(...tops) {
  const killed = freezeTrees(...tops)('SIGKILL');
  await until('the processes have ended', () => !killed.some(isAlive));
}

/** These two come with the first change to a site's files, and stay. */
const isFromCreation = (name) => !['files.lock', 'undo'].includes(name);

export class Installation {
  #folder;

  constructor(dataDir) {
    this.#folder = join(dataDir, 'hosting');
  }

  /** A path in the hosting folder. */
  path = (...parts) => join(this.#folder, ...parts);

  /** The names in a folder of it. */
  names = (folder) => readdirSync(this.path(folder)).sort();

  /** The id of runsvdir, which every service is below. */
  supervisor = () => this.#pidIn('supervisor.pid');

  /** The id of a service's own program, such as `mariadbd`, or undefined if that is not running. */
  daemon(service) {
    const tree = processTree(this.#pidIn(`services/${service}/supervise/pid`));
    return tree.find(({ name }) => /^(php-fpm|caddy|mariadbd)/.test(name))?.pid;
  }

  /** The names of the sites' databases. */
  databases() {
    const system = ['mysql', 'performance_schema', 'sys'];
    return readdirSync(this.path('mariadb/data'), { withFileTypes: true })
      .filter((entry) => entry.isDirectory() && !system.includes(entry.name))
      .map(({ name }) => name)
      .sort();
  }

  databaseUsers() {
    const options = [`--defaults-file=${this.path('mariadb/etc/client.cnf')}`, '--socket=run/mysqld.sock', '-N'];
    const input = 'SELECT User FROM mysql.global_priv ORDER BY 1';
    return execFileSync('mariadb', options, { cwd: this.path('mariadb'), input, encoding: 'utf8' }).split('\n');
  }

  /** All that sites have here, to be compared before and after something that must leave nothing behind. */
  inventory() {
    const sites = this.names('sites');
    return {
      sites: Object.fromEntries(sites.map((slug) => [slug, this.names(`sites/${slug}`).filter(isFromCreation)])),
      services: this.names('services'),
      supervised: processTree(this.supervisor()).filter(({ name }) => name === 'runsv').length,
      // A restore gives a site's database a new name.
      databases: this.databases().map((name) => name.replace(/r\d+$/, '')),
      databaseUsers: this.databaseUsers(),
      logs: [this.names('logs'), this.names('logs/access')],
      scratch: existsSync(this.path('backups/scratch')) ? this.names('backups/scratch') : [],
    };
  }

  /** The paths of what matches these tests of `find`. */
  async find(...tests) {
    const { code, stdout, stderr } = await run('find', [this.#folder, '-ignore_readdir_race', ...tests]);
    assert.equal(code, 0, stderr);
    return stdout.split('\n').filter(Boolean);
  }

  #pidIn(file) {
    return Number.parseInt(readFileSync(this.path(file), 'utf8'));
  }
}

/** Waits until a site's home page is made, which takes Caddy, PHP and MariaDB. */
export function untilServing(site) {
  const visit = () => site.fetch('/', { headers: { 'cache-control': 'no-cache' } }).catch(() => null);
  return until(`${site.slug} is served, and not from the page cache`, async () => (await visit())?.status === 200);
}
