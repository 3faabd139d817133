// Prints the figures of a remote read and of a move, as JSON.
import { addServer, ownAddress } from '../../tests/e2e/fleet/support/network.js';

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

import { allowFloods, startCommenting } from '../../tests/e2e/fleet/support/commenter.js';
import { startFirstServer } from '../../tests/e2e/fleet/support/fleet.js';
import { bounded } from './figures.js';
import { median } from './measure.js';

const roundTrip = 100;

/** A port that leads to a machine's SSH, with each piece held back for half a round trip. */
async function slowLinkTo(machine) {
  const server = createServer({ noDelay: true }, (client) => {
    const far = connect({ port: 22, host: machine.sshHost, noDelay: true });
    for (const [from, to] of [
      [client, far],
      [far, client],
    ]) {
      from.on('data', (piece) => setTimeout(() => to.write(piece), roundTrip / 2));
      from.on('close', () => setTimeout(() => to.destroy(), roundTrip)).on('error', () => {});
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

/** One read straight after another, which leaves the link no time to get ready. */
async function millisecondsPerRead(site) {
  const times = [];
  for (let count = 0; count < 21; count++) {
    const began = performance.now();
    assert.match(await site.read('wp-settings.php'), /ABSPATH/);
    times.push(performance.now() - began);
  }
  return times.slice(1).reduce((sum, time) => sum + time) / 20;
}

async function closedFor(panel, site, addresses, targetServerId) {
  const commenter = startCommenting(site, addresses[targetServerId === 1 ? 1 : 0]);
  await commenter.someMore();
  await panel.job('POST', `${site.path}/move`, { body: { targetServerId, quiesce: 'maintenance' } });
  await commenter.someMore();
  await commenter.assertNoneLost();
  site.url = (await panel.job('POST', `${site.path}/move/finalize`)).result.url;
  return commenter.longestGap / 1000;
}

const panel = await startFirstServer();
const north = await addServer(panel, 'north');
try {
  const [near, far] = [
    await panel.createSite({ slug: 'near' }),
    await panel.createSite({ slug: 'far', serverId: north.id }),
  ];
  await allowFloods(near);
  // 2,000 uploads of 250 KB, and 200,000 rows of post meta of 250 bytes.
  await near.shell('cd wp-content/uploads && head -c 500M /dev/urandom | split --bytes=256K --suffix-length=4');
  await near.wp(
    'db',
    'query',
    "INSERT INTO wp_postmeta (post_id, meta_key, meta_value) SELECT 2, concat('key', seq), repeat(md5(seq), 8) FROM seq_1_to_200000",
  );
  const moveOnce = (target) => closedFor(panel, near, [ownAddress, north.publicIp], target);
  const quiet = await moveOnce(north.id);
  await near.write(
    'wp-content/mu-plugins/meta.php',
    "<?php add_action('comment_post', fn ($id) => update_post_meta(1, 'last', $id));",
  );
  const busy = await moveOnce(1);
  await panel.job('DELETE', near.path, { query: { finalBackup: false } });

  const home = await panel.createSite({ slug: 'home' });
  await panel.ok('PATCH', north.api, { body: { sshHost: '127.0.0.1', sshPort: await slowLinkTo(north) } });
  const added = [];
  for (let round = 0; round < 3; round++)
    added.push((await millisecondsPerRead(far)) - (await millisecondsPerRead(home)));
  console.log(
    JSON.stringify([
      bounded('What a remote read of a file adds', {
        value: median(added) / roundTrip,
        unit: 'round trips',
        atMost: 2,
      }),
      bounded('A moved site takes no comment for', { value: quiet, unit: 's', under: 10 }),
      bounded('The same if each comment also writes to its largest table', { value: busy, unit: 's', under: 10 }),
    ]),
  );
} finally {
  await panel.stop();
  await north.stop();
}
process.exit();
