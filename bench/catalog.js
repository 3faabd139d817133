// Listing abilities and reading a schema, once the catalog is warm.
import assert from 'node:assert/strict';

import { answerOf } from './support/clients.js';
import { bounded, compared } from './support/figures.js';
import { race } from './support/measure.js';

export async function catalog(stage) {
  const session = await stage.platenOverHttp();
  const contenders = {
    list: {
      run: () => session.callTool('blu-list-abilities', {}),
      check: (reply) => assert.ok(answerOf(reply).message.length >= 47),
    },
    schema: {
      run: () => session.callTool('blu-get-ability-schema', { ability_name: 'blu-update-post' }),
      check: (reply) => assert.ok(answerOf(reply).message.input_schema.properties.title),
    },
    rest: {
      run: () => stage.rest('GET', '/wp/v2/users/me?_fields=id'),
      check: (text) => assert.deepEqual(JSON.parse(text), { id: 1 }),
    },
  };
  await race(contenders, { rounds: 1, warmUp: 50 });

  const rounds = 200;
  const before = stage.site.requests().length;
  const { list, schema, rest } = await race(contenders, { rounds, warmUp: 0 });
  // The baseline makes one request each round; any other is Platen's.
  const calls = stage.site.requests().length - before - rounds;

  const target = { baseline: rest.ms, against: 'minimal REST call', unit: 'ms', atMost: 1 / 20 };
  return [
    compared('Listing all abilities, warm', { value: list.ms, ...target }),
    compared('Reading a schema, warm', { value: schema.ms, ...target }),
    bounded('Their calls to WordPress', { value: calls, unit: 'calls', atMost: 0 }),
  ];
}
