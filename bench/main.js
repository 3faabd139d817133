// Runs the benchmarks and prints a Markdown table. The exit status is 1 if a target is missed.
import { cpus } from 'node:os';

import { backup } from './backup.js';
import { cache } from './cache.js';
import { catalog } from './catalog.js';
import { creation } from './creation.js';
import { dashboard } from './dashboard.js';
import { edit } from './edit.js';
import { fleet } from './fleet.js';
import { inventory } from './inventory.js';
import { limits } from './limits.js';
import { load } from './load.js';
import { memory } from './memory.js';
import { paging } from './paging.js';
import { parse } from './parse.js';
import { products } from './products.js';
import { search } from './search.js';
import { servers } from './servers.js';
import { start } from './start.js';
import { table } from './support/figures.js';
import { Stage } from './support/stage.js';
import { tasks } from './tasks.js';
import { tenfold } from './tenfold.js';
import { tools } from './tools.js';
import { traffic } from './traffic.js';
import { transfer } from './transfer.js';
import { update } from './update.js';
import { waits } from './waits.js';

// `products` is the last of these because it leaves WooCommerce active, which slows every request to the site.
const gateway = { search, tools, catalog, start, memory, load, edit, update, parse, products };
const hosting = { creation, backup, waits, transfer, cache, inventory, traffic, dashboard, fleet, paging, servers };
const benchmarks = { ...gateway, ...hosting, tasks, limits, tenfold };

const asked = process.argv.slice(2);
if (asked.some((name) => !Object.hasOwn(benchmarks, name))) {
  console.error(`Usage: scripts/bench [NAME...]\nThe names are: ${Object.keys(benchmarks).join(' ')}`);
  process.exit(asked[0] === '--help' ? 0 : 2);
}

const stage = await Stage.open();
const figures = [];
try {
  for (const [name, benchmark] of Object.entries(benchmarks)) {
    if (asked.length > 0 && !asked.includes(name)) continue;
    console.error(`Measuring ${name}...`);
    figures.push(...(await benchmark(stage).finally(() => stage.clear())));
  }
  const software = await stage.site.php(`return 'WordPress ' . get_bloginfo('version') . ', PHP ' . PHP_VERSION;`);
  console.log(`${table(figures)}\n`);
  console.log(`${cpus().length} cores (${cpus()[0].model}), ${software}, Node ${process.versions.node}.`);
  console.log('Times are medians of interleaved runs, and tokens are o200k.');
} finally {
  await stage.close();
}
process.exitCode = figures.some(({ met }) => met === false) ? 1 : 0;
