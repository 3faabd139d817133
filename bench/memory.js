// The resident memory of each server over stdio, after the same work.
import { resultOf } from './support/clients.js';
import { compared } from './support/figures.js';
import { race, residentMemory } from './support/measure.js';
import { mcpWordPressSearch, platenSearch } from './support/searches.js';

export async function memory(stage) {
  const platen = await stage.platenOverStdio();
  const rival = await stage.mcpWordPress();
  for (const session of [platen, rival]) resultOf(await session.request('tools/list'));
  resultOf(await platen.callTool('blu-list-abilities', {}));
  const rounds = 30;
  await race({ platen: platenSearch(platen), rival: mcpWordPressSearch(rival) }, { rounds, warmUp: 0 });
  return [
    compared(`Resident memory after ${rounds} searches`, {
      value: residentMemory(platen.pid).now,
      baseline: residentMemory(rival.pid).now,
      against: 'mcp-wordpress',
      unit: 'MB',
      atMost: 1 / 8,
    }),
  ];
}
