// The tokens that it takes to change one word in a 70 KB page.
import assert from 'node:assert/strict';

import { abilityCall, textOf } from './support/clients.js';
import { page, seededRandom } from './support/content.js';
import { compared } from './support/figures.js';
import { countTokens } from './support/measure.js';

const find = 'closed on Mondays';
const replace = 'closed on Tuesdays';

export async function edit(stage) {
  const random = seededRandom(70);
  const notice = `<!-- wp:paragraph -->\n<p>The museum is ${find}.</p>\n<!-- /wp:paragraph -->`;
  const content = [page(random, 35_000), notice, page(random, 35_000)].join('\n\n');
  const { id } = JSON.parse(await stage.rest('POST', '/wp/v2/pages', { title: 'Visit', content, status: 'publish' }));
  // The baseline is the cheapest that REST allows: the raw content alone, once in each direction.
  const read = () => stage.rest('GET', `/wp/v2/pages/${id}?context=edit&_fields=content.raw`);
  const reading = await read();
  const changed = JSON.parse(reading).content.raw.replace(find, replace);
  const baseline = countTokens(reading) + countTokens(JSON.stringify({ content: changed }));

  const session = await stage.platenOverHttp();
  const call = abilityCall('platen-edit-content', { id, edits: [{ find, replace }] });
  const answer = textOf(await session.request('tools/call', call));
  assert.equal(JSON.parse(await read()).content.raw, changed);

  return [
    compared('Changing one word in a 70 KB page, request and answer', {
      value: countTokens(JSON.stringify(call)) + countTokens(answer),
      baseline,
      against: 'reading it and sending it back',
      unit: 'tokens',
      atMost: 1 / 50,
    }),
  ];
}
