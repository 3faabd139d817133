// The cost of the write path: an update that is read first, recorded and verified.
import assert from 'node:assert/strict';

import { answerOf } from './support/clients.js';
import { post, seededRandom } from './support/content.js';
import { compared } from './support/figures.js';
import { race } from './support/measure.js';

export async function update(stage) {
  const session = await stage.platenOverHttp();
  // Each contender has its own copy of one post, so that their revisions pile up alike.
  const original = { ...post(seededRandom(1)), status: 'publish' };
  const create = async () => JSON.parse(await stage.rest('POST', '/wp/v2/posts', original)).id;
  const ids = { platen: await create(), rest: await create() };
  const rounds = 100;
  const warmUp = 10;
  const random = seededRandom(2);
  const versions = Array.from({ length: warmUp + rounds }, () => post(random));

  const { platen, rest } = await race(
    {
      platen: {
        run: (round) => session.ability('blu-update-post', { id: ids.platen, ...versions[round] }),
        check(reply) {
          assert.ok(Number.isInteger(answerOf(reply).change_id), reply);
          assert.equal(answerOf(reply).not_applied, undefined);
        },
      },
      rest: {
        run: (round) => stage.rest('PUT', `/wp/v2/posts/${ids.rest}`, versions[round]),
        check: (text, round) => assert.equal(JSON.parse(text).content.raw, versions[round].content),
      },
    },
    { rounds, warmUp },
  );
  const stored = JSON.parse(await stage.rest('GET', `/wp/v2/posts/${ids.platen}?context=edit`));
  assert.equal(stored.content.raw, versions.at(-1).content);

  return [
    compared("A recorded, verified update of a post's title and content", {
      value: platen.ms,
      baseline: rest.ms,
      against: 'plain REST update',
      unit: 'ms',
      atMost: 2.2,
    }),
  ];
}
