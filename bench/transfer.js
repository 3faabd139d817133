// The memory that the largest upload and its download take.
import assert from 'node:assert/strict';
import { createHash, randomBytes, randomUUID } from 'node:crypto';

import { bounded } from './support/figures.js';
import { peakDuring } from './support/hosting.js';

const gibibytes = 2;
const size = gibibytes * 2 ** 30;
const pieceBytes = 8 * 2 ** 20;
const path = 'film.bin';

export async function transfer(stage) {
  const panel = await stage.panel();
  const files = `${(await panel.createSite({ slug: 'harbour' })).path}/files`;
  const [sent, received] = [createHash('sha1'), createHash('sha1')];

  const upload = await peakDuring(panel, async () => {
    const address = `${files}/uploads/${randomUUID()}`;
    const body = randomBytes(pieceBytes);
    for (let offset = 0; offset < size; offset += pieceBytes) {
      body.writeUInt32BE(offset);
      sent.update(body);
      await panel.ok('PUT', address, { query: { path, offset, size }, body });
    }
  });
  const download = await peakDuring(panel, async () => {
    const headers = { authorization: `Bearer ${panel.token}` };
    const { body } = await fetch(`${panel.url}${files}/download?path=${path}`, { headers });
    for await (const piece of body) received.update(piece);
  });
  assert.equal(received.digest('hex'), sent.digest('hex'));

  return Object.entries({ upload, download }).map(([name, value]) =>
    bounded(`Peak resident memory of Platen's processes in a ${gibibytes} GiB ${name}`, {
      value,
      unit: 'MB',
      under: 100,
    }),
  );
}
