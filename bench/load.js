// Many sessions over many keys, all searching at once.
import { HttpSession } from './support/clients.js';
import { bounded } from './support/figures.js';
import { residentMemory } from './support/measure.js';
import { platenSearch } from './support/searches.js';

const keyCount = 40;
const sessionsPerKey = 25;
const inFlight = 200;
const callsPerSession = 2;

export async function load(stage) {
  const server = await stage.serve();
  const sessions = [];
  for (let key = 0; key < keyCount; key++) {
    const token = await stage.platen.createKey({ access: 'manage' });
    for (let count = 0; count < sessionsPerKey; count++) {
      sessions.push(await new HttpSession(stage.http, server.mcpUrl, token).initialize());
    }
  }

  const calls = sessions.length * callsPerSession;
  const errors = [];
  let started = 0;
  async function keepCalling() {
    while (started < calls) {
      const call = started++;
      const { run, check } = platenSearch(sessions[call % sessions.length]);
      await run(call)
        .then(check)
        .catch((error) => errors.push(error));
    }
  }
  await Promise.all(Array.from({ length: inFlight }, keepCalling));
  if (errors.length > 0) console.error(`The first error: ${errors[0].message}`);

  const [open, made] = [sessions.length, calls].map((count) => count.toLocaleString('en-US'));
  return [
    bounded(`${open} sessions on ${keyCount} keys, ${made} searches, ${inFlight} in flight`, {
      value: errors.length,
      unit: 'errors',
      atMost: 0,
    }),
    bounded('Peak resident memory under that load', { value: residentMemory(server.pid).peak, unit: 'MB', under: 100 }),
  ];
}
