// A page of the sites and of the jobs, in a large store in PostgreSQL.
import assert from 'node:assert/strict';

import { startPanel } from '../tests/e2e/hosting/support/panel.js';
import { startPostgres } from '../tests/e2e/support/postgres.js';
import { compared } from './support/figures.js';
import { race } from './support/measure.js';

// The count of the jobs is set at the end, as its trigger is slow for so many in one statement.
const records = (sites, jobs) => `
  INSERT INTO sites (slug, title, url, home, rest_root, user_agent, login, sealed_password, via)
    SELECT 'site' || n, 'Site', 'http://a.localhost', '', '', '', '', '', '127.0.0.1:1' FROM generate_series(1, ${sites}) AS n;
  INSERT INTO hosted_sites (site_id, status, own_domains, dev_hostname, php_version, locale, admin_user, admin_email,
                            database_name, sealed_database_password, log_cursor)
    SELECT id, 'stopped', '[]', slug || '.localhost', '8.2', 'en_US', 'a', 'a@a.test', 'db', '', '{}' FROM sites;
  INSERT INTO site_health (site_id, up, scan_summary) SELECT id, 1, '{"updates": 2}' FROM sites;
  ALTER TABLE jobs DISABLE TRIGGER USER;
  INSERT INTO jobs (type, status, site_id, site_slug, summary, origin, created_by, needs_full, created_at, finished_at)
    SELECT 'backup.create', 'succeeded', n % ${sites} + 1, 'site' || n % ${sites} + 1, 'Scheduled backup', 'schedule', 'Platen', 0,
           ${Date.now()}, ${Date.now()} FROM generate_series(1, ${jobs}) AS n;
  ALTER TABLE jobs ENABLE TRIGGER USER;
  UPDATE job_counts SET number = (SELECT count(*) FROM jobs WHERE status = job_counts.status);
  VACUUM ANALYZE;`;

async function panelWith(postgres, sites, jobs) {
  const panel = await startPanel({ env: { PLATEN_DATABASE_URL: postgres.newDatabase() } });
  // The sites have no folders to look after.
  for (const key of ['uptime', 'wp-cron', 'stats', 'traffic'])
    await panel.ok('PATCH', `/api/schedules/${key}`, { body: { enabled: false } });
  await panel.platen.sql(records(sites, jobs));
  return panel;
}

const pageOf = (panel, list, total) => ({
  run: () => panel.ok('GET', `/api/${list}`, { query: { limit: 50 } }),
  check: (answer) => assert.deepEqual([answer.items.length, answer.total], [50, total]),
});

export async function paging() {
  const postgres = await startPostgres();
  const panels = [await panelWith(postgres, 100, 100), await panelWith(postgres, 10_000, 1_000_000)];
  try {
    const figures = [];
    for (const [list, total] of [
      ['sites', 10_000],
      ['jobs', 1_000_000],
    ]) {
      const { few, many } = await race(
        { few: pageOf(panels[0], list, 100), many: pageOf(panels[1], list, total) },
        { rounds: 101, warmUp: 10 },
      );
      figures.push(
        compared(`A page of ${total.toLocaleString('en')} ${list}`, {
          value: many.ms,
          baseline: few.ms,
          against: `100 ${list}`,
          unit: 'ms',
          atMost: 3,
        }),
      );
    }
    return figures;
  } finally {
    await Promise.all(panels.map((panel) => panel.stop()));
    await postgres.stop();
  }
}
