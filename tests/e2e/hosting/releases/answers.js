// What Platen says of a data folder. No server runs, and so nothing is erased for its age.
import assert from 'node:assert/strict';

const allPaths = [
  ...['sites/shop', 'sites/draft', 'sites/shop/wp/status', 'backups', 'backup-destinations', 'changes', 'jobs', 'jobs/1'],
  ...['api-keys', 'users', 'settings', 'schedules', 'recipes', 'plugins', 'servers', 'mail/dkim'],
];

/** They depend on the clock or the machine. */
const passing = ['nextRunAt', 'lastSeenAt', 'timezone', 'recentTraffic'];

export async function answersOf(platen, port, paths = allPaths) {
  const answers = {};
  for (const path of paths) {
    const env = { PLATEN_HOSTING_HTTP_PORT: String(port) };
    const { code, stdout, stderr } = await platen.cli(['api', 'GET', `/api/${path}`], { env });
    assert.equal(code, 0, stderr + stdout);
    answers[path] = JSON.parse(stdout, (key, value) => (passing.includes(key) ? undefined : value));
  }
  return answers;
}
