// A Platen whose data folder is a small disk: a tmpfs in a mount namespace of its own. The machine never sees the
// mount, which goes with the last process in the namespace, and making it needs no root.
import { rmSync, statfsSync } from 'node:fs';
import { join } from 'node:path';

import { binary, newPlaten } from '../../support/platen.js';
import { run, start } from '../../support/process.js';
import { until } from './held-job.js';
import { startPanel } from './panel.js';

const isRoot = process.getuid() === 0;

/**
 * As `startPanel`. The panel's `dataDir` is the way to the disk from outside the namespace.
 *
 * @returns `panel`, `fill(leftMegabytes)`, `free()` and `stop()`.
 */
export async function startPanelOnSmallDisk(megabytes) {
  const panel = await startPanel();
  const outside = panel.platen;
  await panel.server.stop();
  await outside.cli(['down']);

  // After the mount, "." is still the folder below it. `cat` holds the namespace for as long as this process lives.
  const line = `mount -t tmpfs -o size=${megabytes}m,mode=700 platen "$PWD" && cp -a . "$PWD" && echo mounted && exec cat`;
  const asUser = isRoot ? [] : ['--map-current-user', '--keep-caps'];
  const holder = start('unshare', ['--mount', ...asUser, 'sh', '-c', line], { cwd: outside.dataDir });
  const enter = ['nsenter', `--target=${holder.pid}`, '--mount', ...(isRoot ? [] : ['--user', '--preserve-credentials'])];
  try {
    await holder.waitFor(/mounted/);
  } catch (error) {
    await outside.stop();
    throw error;
  }
  panel.platen = newPlaten({ command: [...enter, binary], env: outside.env });
  panel.dataDir = `/proc/${holder.pid}/root${outside.dataDir}`;
  await panel.restart();

  const filler = join(panel.dataDir, 'filler');
  return {
    panel,
    /** Takes all the free space but this much. */
    async fill(leftMegabytes) {
      // MariaDB may be writing too, so a try can miss, and the last of the space is taken by writing until that fails.
      await until('the disk is filled', async () => {
        const { bavail, bsize } = statfsSync(panel.dataDir);
        const length = bavail * bsize - (leftMegabytes || 32) * 2 ** 20;
        return (await run('fallocate', ['--length', String(length), filler])).code === 0;
      });
      if (!leftMegabytes) await run('sh', ['-c', 'cat /dev/zero >>"$0"', filler]);
    },
    free: () => rmSync(filler, { force: true }),
    async stop() {
      rmSync(filler, { force: true });
      await panel.stop().finally(() => holder.stop().then(() => outside.stop()));
    },
  };
}
