// A copy never acts as the live site, until it goes live.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { basicAuth } from '../support/wordpress.js';
import { givePlugins, jobOf, logOf, pluginVersions, runSchedule } from './support/components.js';
import { pixel } from './support/export.js';
import { until } from './support/held-job.js';
import { HostedSite } from './support/hosted-site.js';
import { killTrees } from './support/installation.js';
import { pluginFiles, startDirectory, startService } from './support/outside.js';
import { startPanel } from './support/panel.js';
import { assertRefused } from './support/refusals.js';
import { Disk } from './support/site-files.js';
import { sitePhp } from './support/site-php.js';
import { startSmtp } from './support/smtp.js';

let panel, directory, smtp, payments, live, copy, password, earlyBackup;

/** As `site`, for a visitor who has the password. */
const admitted = (site, secret) => ({
  folder: site.folder,
  fetch: (path) => site.fetch(path, { headers: { authorization: basicAuth({ login: 'staging', password: secret }) } }),
});

async function clone(body) {
  const { result } = await panel.job('POST', `${live.path}/clone`, { body });
  return [new HostedSite(panel, { slug: body.slug, url: result.url }), result.visitorPassword];
}

/** What gets out of a site: mail by WordPress and by PHP, and requests by WordPress and by a library. */
async function reach(site) {
  const [mailed, asked] = [smtp.mail.length, payments.requests.length];
  await sitePhp(
    site,
    `wp_mail('ana@example.test', 'Order', 'Paid'); mail('ana@example.test', 'Order', 'Paid');
    wp_remote_get('${payments.url}/refund'); @file_get_contents('${payments.url}/refund');`,
  );
  return { mail: smtp.mail.length - mailed, requests: payments.requests.length - asked };
}

before(async () => {
  [directory, smtp, payments] = await Promise.all([startDirectory(), startSmtp('secret'), startService(() => ({}))]);
  panel = await startPanel({ env: directory.env });
  const provider = {
    host: '127.0.0.1',
    port: smtp.port,
    tls: 'none',
    user: 'ana',
    password: 'secret',
    from: 'sites@example.test',
  };
  await panel.ok('PUT', '/api/settings', { body: { smtp: provider } });
  live = await panel.createSite({ slug: 'harbour' });
  await givePlugins(live, 'tides');
  earlyBackup = (await panel.job('POST', `${live.path}/backups`)).result.backupId;
  await live.wp('post', 'update', '1', `--post_content=<a href="${live.url}/sample-page/">Later</a>`);
  await live.write(
    'wp-content/mu-plugins/renewals.php',
    `<?php add_action('renew', fn () => touch(ABSPATH . 'renewed'));`,
  );
  [copy, password] = await clone({ slug: 'rehearsal' });
});

after(async () => {
  await panel?.stop();
  await Promise.all([directory, smtp, payments].map((server) => server?.stop()));
});

describe('a clone', () => {
  test('has the site’s content under its own address, and a database of its own', async () => {
    assert.ok(
      (await (await admitted(copy, password).fetch('/hello-world/')).text()).includes(
        `${copy.url}/sample-page/">Later`,
      ),
    );
    await copy.wp('option', 'update', 'blogname', 'Rehearsal');
    assert.equal(await live.wp('option', 'get', 'blogname'), 'harbour\n');
    assert.equal(await sitePhp(admitted(copy, password), 'return wp_get_environment_type();'), 'staging');
  });

  test('asks for its password for every page and file, cached or not', async () => {
    await admitted(copy, password).fetch('/');
    assert.equal((await admitted(copy, password).fetch('/')).headers.get('x-platen-cache'), 'hit');
    for (const path of ['/', '/wp-login.php', '/wp-json/', '/wp-includes/css/dashicons.css', '/wp-cron.php']) {
      const response = await copy.fetch(path);
      assert.deepEqual(
        [response.status, response.headers.get('www-authenticate')],
        [401, 'Basic realm="Staging"'],
        path,
      );
      assert.equal((await admitted(copy, 'wrong').fetch(path)).status, 401);
    }
  });

  test('keeps that password encrypted, also if an earlier release did not', async () => {
    const isInTheClear = async () => (await panel.platen.sql('SELECT * FROM sites')).includes(password);
    assert.ok(!(await isInTheClear()));
    await panel.platen.sql(
      `UPDATE sites SET visitor_password = '${password}', sealed_visitor_password = '' WHERE slug = '${copy.slug}'`,
    );
    assert.ok(await isInTheClear());
    assert.equal(JSON.parse((await panel.platen.cli(['api', 'GET', copy.path])).stdout).visitorPassword, password);
    assert.ok(!(await isInTheClear()));
  });

  test('shows that password to Manage, and not to Read only', async () => {
    assert.equal((await panel.ok('GET', copy.path)).visitorPassword, password);
    const token = await panel.key();
    for (const path of [copy.path, '/api/jobs'])
      assert.ok(!String((await panel.api('GET', path, { token })).bytes).includes(password));
  });

  test('sends no mail and makes no request, as the live site does', async () => {
    assert.deepEqual(await reach(live), { mail: 2, requests: 2 });
    assert.deepEqual(await reach(admitted(copy, password)), { mail: 0, requests: 0 });
    assert.notEqual((await copy.shell(`php -r "exit(file_get_contents('${payments.url}') ? 0 : 1);"`)).exitCode, 0);
  });

  test('runs no cron, even when asked to', async () => {
    for (const site of [live, copy]) await site.wp('eval', `wp_schedule_single_event(time() - 60, 'renew');`);
    await admitted(copy, password).fetch('/wp-cron.php');
    await until(
      'the live site’s event runs',
      async () => (await runSchedule(panel, 'wp-cron')) && new Disk(live).has('renewed'),
    );
    assert.equal(new Disk(copy).has('renewed'), false);
  });

  test('has the gateway, with undo of a deleted file, and the REST relay', async () => {
    const call = async (...words) => {
      const { code, stdout, stderr } = await panel.platen.cli([...words, '--site', copy.slug, '--json']);
      assert.equal(code, 0, stdout + stderr);
      return stdout;
    };
    const id = await sitePhp(
      admitted(copy, password),
      `return wp_insert_attachment(['post_mime_type' => 'image/png'],
      wp_upload_bits('boat.png', null, base64_decode('${pixel}'))['file']);`,
    );
    assert.doesNotMatch(await call('call', 'blu-delete-media', JSON.stringify({ id })), /no_undo/);
    await call('undo', '--since', '1h');
    assert.equal((await panel.ok('POST', `${copy.path}/wp/rest`, { body: { route: 'wp/v2/media' } })).body.length, 1);
  });

  test('gets updates and new plugins from wordpress.org, for which none of its own is loaded', async () => {
    const charging = (slug) => pluginFiles(slug, '1.0', `@file_get_contents('${payments.url}/charge');`)[`${slug}.php`];
    await copy.write('wp-content/plugins/tides/tides.php', charging('tides'));
    await copy.write('wp-content/mu-plugins/billing.php', charging('billing'));
    await Promise.all(
      ['tides', 'charts'].map((slug) => directory.release('plugin', slug, '2.0', pluginFiles(slug, '2.0'))),
    );
    assert.match(JSON.stringify(await panel.ok('POST', `${copy.path}/wp/scan`)), /"billing"/);
    await panel.job('POST', `${copy.path}/wp/plugins`, { body: { source: { kind: 'wporg', slug: 'charts' } } });
    await panel.job('POST', `${copy.path}/wp/bulk`, {
      body: { ops: [{ kind: 'plugin', slug: 'tides', action: 'update' }], backupFirst: false },
    });
    assert.deepEqual(await pluginVersions(panel, copy), { billing: '1.0', charts: '2.0', renewals: '', tides: '2.0' });
    assert.deepEqual(await pluginVersions(panel, live), { renewals: '', tides: '1.0' });
    assert.ok(payments.requests.every(({ url }) => url.pathname !== '/charge'));
    new Disk(copy).remove('wp-content/mu-plugins/billing.php');
  });

  test('stays a staging copy at another domain', async () => {
    const { result } = await panel.job('PUT', `${copy.path}/domains`, { body: { domains: ['preview.localhost'] } });
    assert.deepEqual([(await copy.fetch(result.url)).status, (await panel.ok('GET', copy.path)).isLive], [401, false]);
  });

  test('goes live though Platen is killed meanwhile, and then mails, asks and runs cron', async () => {
    const { job } = await panel.ok('POST', `${copy.path}/go-live`, { body: { domains: ['marina.localhost'] } });
    await until('links are being rewritten', async () =>
      /Rewriting/.test(logOf(await panel.ok('GET', `/api/jobs/${job.id}`))),
    );
    await killTrees(panel.server.pid);
    await panel.restart();
    const ended = await panel.finished(job.id);
    assert.deepEqual(
      [ended.status, ended.result.canSendMail, ended.result.https],
      ['succeeded', true, false],
      ended.error,
    );
    assert.match(logOf(ended), /has no HTTPS/);

    const marina = new HostedSite(panel, { slug: copy.slug, url: ended.result.url });
    assert.ok((await (await marina.fetch('/hello-world/')).text()).includes(`${marina.url}/sample-page/">Later`));
    assert.deepEqual(await reach(marina), { mail: 2, requests: 2 });
    await until('its event runs', async () => (await runSchedule(panel, 'wp-cron')) && new Disk(copy).has('renewed'));
  });
});

test('a backup is restored into a new site, and leaves the live one alone', async () => {
  const [earlier, secret] = await clone({ slug: 'yesterday', backupId: earlyBackup });
  assert.doesNotMatch(await (await admitted(earlier, secret).fetch('/hello-world/')).text(), /Later/);
  assert.match(await (await live.fetch('/hello-world/')).text(), /Later/);
});

test('a clone that cannot be made is refused', async () => {
  const ask = (path, body) => panel.api('POST', `${path}/clone`, { body });
  assertRefused(await ask(live.path, { slug: 'rehearsal' }), 409, /already/);
  assertRefused(await ask(live.path, { slug: 'panel' }), 400, /reserved/);
  assertRefused(await ask(copy.path, { slug: 'other', backupId: earlyBackup }), 400, /not one of rehearsal/);
});

test('manageDns needs Full, and a provider', async () => {
  const ask = (token) =>
    panel.api('POST', `${live.path}/go-live`, { body: { domains: ['a.test'], manageDns: true }, token });
  assertRefused(await ask(await panel.key({ access: 'manage' })), 403, /Full/);
  assertRefused(await ask(), 409, /no DNS provider/);
});

test('a site with no domains is back at its development name', async () => {
  const job = await jobOf(panel, 'PUT', `${copy.path}/domains`, { domains: [] });
  assert.deepEqual([job.result.url, (await copy.fetch('/')).status], [copy.url, 200]);
});
