// Tasks for the panel. Each ends by checking its effect.
import assert from 'node:assert/strict';

import { signIn } from '../../tests/e2e/hosting/support/sign-in.js';
import { sitePhp } from '../../tests/e2e/hosting/support/site-php.js';

const slug = 'studio';

export const hostingTasks = {
  async 'Find why a site is down, and mend it'(talk, { studio }) {
    assert.equal((await studio.fetch('/')).status, 500);
    await talk.docs('why is my site down');
    const { lines } = await talk.api('get', 'GET /api/sites/:slug/logs', { slug, query: { search: 'fatal' } });
    const [, name] = /plugins\/([^/]+)/.exec(lines.at(-1));
    await talk.api('change', 'POST /api/sites/:slug/wp/plugins/:name/deactivate', { slug, name });
    assert.equal((await studio.fetch('/')).status, 200);
  },

  async 'Switch on the debug log'(talk, { studio }) {
    const file = { site: slug, path: 'wp-config.php' };
    const { etag } = await talk.file('read', file);
    await talk.file('write', { ...file, etag, edits: [{ find: "'WP_DEBUG', false", replace: "'WP_DEBUG', true" }] });
    assert.equal(await sitePhp(studio, 'return WP_DEBUG;'), true);
  },

  async 'Back up a site, and restore it'(talk, { studio }) {
    await talk.docs('back up and restore a site');
    const { backupId } = await talk.api('change', 'POST /api/sites/:slug/backups', { slug });
    await studio.wp('option', 'update', 'blogname', 'A mistake');
    await talk.api('dangerous', 'POST /api/backups/:id/restore', { id: backupId });
    assert.equal(await studio.wp('option', 'get', 'blogname'), 'studio\n');
  },

  async 'Make a staging copy'(talk, { studio }) {
    await talk.docs('staging copy');
    const { url } = await talk.api('change', 'POST /api/sites/:slug/clone', { slug, body: { slug: 'trial' } });
    assert.equal((await studio.fetch(url)).status, 401);
  },

  async 'Reset a forgotten password'(talk, { studio }) {
    await talk.docs('forgot password');
    const { newPassword } = await talk.api('dangerous', 'POST /api/sites/:slug/wp/users/reset-password', {
      slug,
      body: { user: 'admin' },
    });
    assert.ok(await signIn(studio, 'admin', newPassword));
  },

  async 'Update plugins every night'(talk) {
    await talk.docs('schedule nightly updates');
    await talk.api('get', 'GET /api/schedules/actions');
    const body = { name: 'Nightly updates', action: 'wp.update', target: { kind: 'all' }, cron: '30 3 * * *' };
    const { schedule } = await talk.api('dangerous', 'POST /api/schedules', { body });
    assert.equal(new Date(schedule.nextRunAt).getHours(), 3);
  },
};
