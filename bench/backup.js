// What a second backup of an unchanged site adds to the disk.
import { join } from 'node:path';

import { bytesUnder } from '../tests/e2e/hosting/support/site-files.js';
import { compared } from './support/figures.js';

export async function backup(stage) {
  const panel = await stage.panel();
  const site = await panel.createSite({ slug: 'harbour' });
  async function storedAfterBackup() {
    await panel.job('POST', `${site.path}/backups`);
    return bytesUnder(join(panel.dataDir, 'hosting/backups')) / 1e3;
  }
  const first = await storedAfterBackup();
  const both = await storedAfterBackup();
  return [
    compared('A second backup of an unchanged site', {
      value: Math.ceil(both - first),
      baseline: Math.round(first),
      against: 'the first',
      unit: 'KB',
      atMost: 0.02,
    }),
  ];
}
