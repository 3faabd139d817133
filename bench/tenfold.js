// Each main job on a site of ten times the usual size, beside the same job on a usual one.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';

import { Disk } from '../tests/e2e/hosting/support/site-files.js';
import { sitePhp } from '../tests/e2e/hosting/support/site-php.js';
import { bounded, compared } from './support/figures.js';
import { peakDuring } from './support/hosting.js';

/** Gives it `factor` times 2,000 uploads of 50 KB and 50,000 rows of post meta that hold its address. */
async function newSite(panel, slug, factor) {
  const site = await panel.createSite({ slug });
  const disk = new Disk(site);
  for (let n = 0; n < 2000 * factor; n++) disk.put(`wp-content/uploads/${n % 100}/${n}.jpg`, randomBytes(50_000));
  await sitePhp(
    site,
    `global $wpdb; $wpdb->query("INSERT INTO wp_postmeta (post_id, meta_key, meta_value)
    SELECT 1, 'link', concat('${site.url}/', repeat(md5(seq), 6)) FROM seq_1_to_${50_000 * factor}");`,
  );
  return site;
}

/** By job, its seconds and peak memory. */
async function measureJobs(panel, site) {
  const results = {};
  async function measure(name, method, path, body) {
    let job;
    const megabytes = await peakDuring(panel, async () => (job = await panel.job(method, path, { body })));
    results[name] = { seconds: (job.finishedAt - job.startedAt) / 1000, megabytes };
    return job.result;
  }
  const { backupId } = await measure('A backup', 'POST', `${site.path}/backups`);
  await measure('A restore', 'POST', `/api/backups/${backupId}/restore`, { skipPreRestoreBackup: true });
  await measure('A zip of the uploads', 'POST', `${site.path}/files/compress`, {
    paths: ['wp-content/uploads'],
    to: 'wp-content/all.zip',
  });
  await measure('Unpacking it', 'POST', `${site.path}/files/extract`, { path: 'wp-content/all.zip', to: 'wp-admin' });
  for (const path of ['wp-content/all.zip', 'wp-admin/uploads']) new Disk(site).remove(path);
  const copy = `${site.slug}-copy`;
  await measure('A staging copy, with its links rewritten', 'POST', `${site.path}/clone`, { slug: copy });
  const query = `echo $GLOBALS['wpdb']->get_var("SELECT count(*) FROM wp_postmeta WHERE meta_value LIKE '${site.url}/%'");`;
  const { stdout } = await panel.ok('POST', `/api/sites/${copy}/wp/cli`, {
    body: { args: ['eval', query], checkpoint: false },
  });
  assert.equal(stdout, '0');
  await measure('Deleting it, after a last backup', 'DELETE', `/api/sites/${copy}`);
  return results;
}

export async function tenfold(stage) {
  const panel = await stage.panel();
  const usual = await measureJobs(panel, await newSite(panel, 'usual', 1));
  const large = await measureJobs(panel, await newSite(panel, 'large', 10));
  const peak = Math.max(...Object.values(large).map(({ megabytes }) => megabytes));
  return [
    ...Object.keys(large).map((name) =>
      compared(name, {
        value: large[name].seconds,
        baseline: usual[name].seconds,
        against: 'usual size',
        unit: 's',
        atMost: 15,
      }),
    ),
    bounded("Peak memory of Platen's processes and their commands in any of these", {
      value: peak,
      unit: 'MB',
      under: 500,
    }),
  ];
}
