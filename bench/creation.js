// From asking for a site to its first page, beside the same by hand on a web server and a database that are running.
import assert from 'node:assert/strict';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { wordpressFolder, wpCliFile } from '../tests/e2e/hosting/support/panel.js';
import { run } from '../tests/e2e/support/process.js';
import { visit } from '../tests/e2e/support/visit.js';
import { compared } from './support/figures.js';
import { createSite } from './support/hosting.js';
import { race } from './support/measure.js';

async function succeed(command, args) {
  const { code, stderr } = await run(command, args);
  assert.equal(code, 0, stderr);
}

/** Installs WordPress in a folder of the stage's site, with tables of its own. Gives its address. */
async function installByHand(stage, name) {
  const [folder, url] = [join(stage.site.dir, name), `${stage.site.url}/${name}`];
  await succeed('cp', ['-a', wordpressFolder, folder]);
  const settings = readFileSync(join(stage.site.dir, 'wp-config.php'), 'utf8');
  writeFileSync(
    join(folder, 'wp-config.php'),
    settings.replace('dirname(__DIR__)', 'dirname(__DIR__, 2)').replace("'wp_'", `'${name}_'`),
  );
  const options = { path: folder, url, title: name, admin_user: 'admin', admin_email: 'admin@example.test' };
  const flags = Object.entries(options).map(([key, value]) => `--${key}=${value}`);
  await succeed('php8.2', [wpCliFile, 'core', 'install', '--allow-root', '--skip-email', ...flags]);
  return url;
}

function contender(install) {
  return {
    run: async (round) => (await visit(`${await install(`site${round}`)}/`)).text(),
    check: (page, round) => assert.match(page, new RegExp(`<title>site${round}</title>.*Hello world!`, 's')),
  };
}

export async function creation(stage) {
  const panel = await stage.panel();
  // The warm-up also starts the services that all sites share.
  const [rounds, warmUp] = [7, 1];
  const { platen, byHand } = await race(
    {
      platen: contender((slug) => createSite(panel, slug)),
      byHand: contender((name) => installByHand(stage, name)),
    },
    { rounds, warmUp },
  );
  for (let round = 0; round < warmUp + rounds; round++)
    rmSync(join(stage.site.dir, `site${round}`), { recursive: true });
  return [
    compared("A new site's first page", {
      value: platen.ms,
      baseline: byHand.ms,
      against: 'a copy, `wp core install` and that page',
      unit: 'ms',
      atMost: 2,
    }),
  ];
}
