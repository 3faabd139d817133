// Time, tokens and memory.
import { readFileSync } from 'node:fs';

import { seededRandom } from './content.js';

export { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/**
 * Times the contenders in turn, in a new order each round, so that drift and neighbours weigh on all alike.
 *
 * @param {Record<string, {run: (round: number) => Promise<any>, check: (reply: any, round: number) => any}>} contenders
 *   `run` is timed. `check` is not, and throws on a wrong reply, since a failure is often faster than a success.
 * @returns {Promise<Record<string, {ms: number, checked: any[]}>>} The median time, and what each `check` gave.
 */
export async function race(contenders, { rounds, warmUp }) {
  const random = seededRandom(1);
  const entries = Object.entries(contenders).map(([name, contender]) => ({ name, ...contender, samples: [] }));
  for (let round = 0; round < warmUp + rounds; round++) {
    const order = entries.map((entry) => [random(), entry]).sort(([a], [b]) => a - b);
    for (const [, { run, check, samples }] of order) {
      const began = performance.now();
      const reply = await run(round);
      const ms = performance.now() - began;
      const checked = await check(reply, round);
      if (round >= warmUp) samples.push({ ms, checked });
    }
  }
  const summary = (samples) => ({ ms: median(samples.map((s) => s.ms)), checked: samples.map((s) => s.checked) });
  return Object.fromEntries(entries.map(({ name, samples }) => [name, summary(samples)]));
}

/** A process's resident memory in MB: `now`, and the `peak` so far. */
export function residentMemory(pid) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const field = (name) => (new RegExp(`^${name}:\\s+(\\d+) kB`, 'm').exec(status)[1] * 1024) / 1e6;
  return { now: field('VmRSS'), peak: field('VmHWM') };
}
