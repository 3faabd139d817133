// From starting the process to its answer to `initialize`, over stdio.
import { compared } from './support/figures.js';
import { race } from './support/measure.js';

export async function start(stage) {
  // Starting a session checks the answer, so all that is left is to end the process.
  const check = (session) => session.close();
  const { platen, rival } = await race(
    { platen: { run: () => stage.platenOverStdio(), check }, rival: { run: () => stage.mcpWordPress(), check } },
    { rounds: 15, warmUp: 2 },
  );
  return [
    compared('Start to first answer over stdio', {
      value: platen.ms,
      baseline: rival.ms,
      against: 'mcp-wordpress',
      unit: 'ms',
      atMost: 1 / 30,
    }),
  ];
}
