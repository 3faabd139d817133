// A panel with many sites. Their records are copies of a real site's, with twenty plugins each.

function records(number) {
  const plugins = Array.from({ length: 20 }, (_, index) => ({
    ...{ slug: `plugin-${(number * 7 + index) % 60}`, title: `Plugin ${index}`, status: 'active' },
    ...{ version: `1.${(number + index) % 5}`, updateVersion: '2.0', updateState: 'available', autoUpdate: false },
  }));
  return `
    INSERT INTO sites (id, slug, title, url, home, rest_root, user_agent, login, sealed_password, via)
      SELECT ${number}, 'site${number}', title, url, home, rest_root, '', login, sealed_password, via FROM sites WHERE id = 1;
    CREATE TEMP TABLE copy AS SELECT * FROM hosted_sites WHERE site_id = 1;
    UPDATE copy SET site_id = ${number}; INSERT INTO hosted_sites SELECT * FROM copy; DROP TABLE copy;
    INSERT INTO site_health (site_id, scanned_at, scan_summary, inventory)
      SELECT ${number}, scanned_at, scan_summary, json_set(inventory, '$.plugins', json('${JSON.stringify(plugins)}'))
      FROM site_health WHERE site_id = 1;`;
}

export async function panelWithSites(stage, count) {
  const panel = await stage.panel();
  await panel.createSite({ slug: 'harbour' });
  // The copies have no folders to look after.
  for (const key of ['uptime', 'wp-cron', 'stats', 'traffic'])
    await panel.ok('PATCH', `/api/schedules/${key}`, { body: { enabled: false } });
  const input = `BEGIN; ${Array.from({ length: count - 1 }, (_, index) => records(index + 2)).join('')} COMMIT;`;
  await panel.platen.sql(input);
  return panel;
}
