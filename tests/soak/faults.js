// What goes wrong during the soak.
import { setTimeout as sleep } from 'node:timers/promises';

import { Installation } from '../e2e/hosting/support/installation.js';

export class Faults {
  /** Each time that Platen ended by itself. */
  problems = [];

  #counts = new Map();
  #disk;
  #random;
  #kinds;

  constructor(disk, sites, random) {
    const installation = new Installation(disk.panel.dataDir);
    const kill = (service) => {
      const pid = installation.daemon(service);
      if (pid) process.kill(pid, 'SIGKILL');
      return pid !== undefined;
    };
    this.#disk = disk;
    this.#random = random;
    this.#kinds = {
      'Platen killed': () => disk.panel.restart({ signal: 'SIGKILL' }).then(() => true),
      'PHP killed': () => kill(`php-${this.#oneOf(sites).slug}`),
      'MariaDB killed': () => kill('mariadb'),
      'Disk full for 10 s': () =>
        disk
          .fill(0)
          .then(() => sleep(10_000, true))
          .finally(disk.free),
    };
  }

  /** Causes one every 20 seconds or so. */
  async cause({ until, sparePlaten = false }) {
    const names = Object.keys(this.#kinds).slice(sparePlaten ? 1 : 0);
    while (Date.now() < until) {
      const name = this.#oneOf(names);
      if (await this.#kinds[name]()) this.#counts.set(name, (this.#counts.get(name) ?? 0) + 1);
      await sleep(Math.max(0, Math.min(5000 + this.#random() * 30_000, until - Date.now())));
      const { server } = this.#disk.panel;
      if (server.child.exitCode === null && server.child.signalCode === null) continue;
      this.problems.push(`Platen ended by itself after "${name}":\n${server.stderr.slice(-2000)}`);
      await this.#disk.panel.restart();
    }
  }

  report() {
    return [...this.#counts].map(([name, count]) => `${name}: ${count}`).join('\n');
  }

  #oneOf(choices) {
    return choices[Math.floor(this.#random() * choices.length)];
  }
}
