// Plugins and themes, put straight into a site's folder, and the panel's jobs and schedules.
import { until } from './held-job.js';
import { pluginFiles } from './outside.js';
import { Disk } from './site-files.js';

export function putComponent(site, kind, slug, files) {
  const disk = new Disk(site);
  for (const [name, content] of Object.entries(files)) disk.put(`wp-content/${kind}s/${slug}/${name}`, content);
}

/** Gives the site version 1.0 of each plugin, active. */
export async function givePlugins(site, ...slugs) {
  for (const slug of slugs) putComponent(site, 'plugin', slug, pluginFiles(slug, '1.0'));
  await site.wp('plugin', 'activate', ...slugs);
}

/** By slug, the version of each plugin as the disk has it now. */
export async function pluginVersions(panel, site) {
  const { items } = await panel.ok('GET', `${site.path}/wp/plugins`);
  return Object.fromEntries(items.map(({ name, version }) => [name, version]));
}

export const logOf = (job) => job.logs.map(({ message }) => message).join('\n');

/** Makes a call that starts a job, and gives the job however it ends. */
export async function jobOf(panel, method, path, body) {
  return panel.finished((await panel.ok(method, path, { body })).job.id);
}

export function allJobsEnd(panel) {
  const active = () => panel.ok('GET', '/api/jobs', { query: { status: 'queued,running' } });
  return until('all jobs end', async () => (await active()).total === 0);
}

/** Runs a schedule now, and gives its jobs once they have ended. */
export async function runSchedule(panel, id) {
  const { jobs } = await panel.ok('POST', `/api/schedules/${id}/run`);
  return Promise.all(jobs.map((job) => panel.finished(job.id)));
}

/** Makes the store say that a schedule last ran this long ago. */
export function backdate(panel, id, milliseconds) {
  return panel.platen.sql(`UPDATE schedules SET last_run_at = ${Date.now() - milliseconds} WHERE id = ${id}`);
}
