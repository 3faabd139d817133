// Whether what a process holds stays level.
import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { median, residentMemory } from '../../bench/support/measure.js';

const mostGrowth = 1.2;

const gauges = {
  'Memory in MB': (pid) => Math.round(residentMemory(pid).now),
  Threads: (pid) => readdirSync(`/proc/${pid}/task`).length,
  Descriptors: (pid) => readdirSync(`/proc/${pid}/fd`).length,
};

export class Gauges {
  #samples = [];

  async watch(pid, until) {
    for (; Date.now() < until; await sleep(1000)) this.#samples.push(Object.values(gauges).map((read) => read(pid)));
  }

  report() {
    return this.#levels()
      .map(({ name, early, late }) => `${name}: ${early}, and later ${late}`)
      .join('\n');
  }

  problems() {
    return this.#levels().flatMap(({ name, early, late }) =>
      late > early * mostGrowth ? [`${name}: not level.`] : [],
    );
  }

  /** The medians of the second and the last fifth of the time. In the first, caches and pools may still fill. */
  #levels() {
    const size = Math.floor(this.#samples.length / 5);
    return Object.keys(gauges).map((name, index) => {
      const values = this.#samples.map((sample) => sample[index]);
      return { name, early: median(values.slice(size, 2 * size)), late: median(values.slice(-size)) };
    });
  }
}
