// A hosted site's mail, sent through the user's own provider.
import assert from 'node:assert/strict';
import { after, before, beforeEach, test } from 'node:test';

import { startPanel } from './support/panel.js';
import { sitePhp } from './support/site-php.js';
import { startSmtp } from './support/smtp.js';

const password = 'pigeon-post "with" \\ $signs # and spaces';
let panel, provider, site;

async function useProvider(changes = {}) {
  const smtp = {
    host: '127.0.0.1',
    port: provider.port,
    tls: 'none',
    user: 'agency',
    password,
    from: 'post@agency.test',
  };
  const { jobs } = await panel.ok('PUT', '/api/settings', { body: { smtp: changes && { ...smtp, ...changes } } });
  await Promise.all(jobs.map(({ id }) => panel.finished(id)));
}

const send = () => sitePhp(site, `return wp_mail('ann@example.test', 'Tides', 'High water at six.');`);
const phpLog = async () => (await panel.ok('GET', `${site.path}/logs`)).lines.join('\n');

before(async () => {
  provider = await startSmtp(password);
  panel = await startPanel();
  site = await panel.createSite({ slug: 'shop' });
});

beforeEach(() => {
  provider.mail.length = 0;
  provider.passwordsTried.length = 0;
});

after(async () => {
  await panel?.stop();
  await provider?.stop();
});

test('without a provider wp_mail() fails, and the log says what to set', async () => {
  assert.equal(await send(), false);
  assert.match(await phpLog(), /smtp/i);
});

test("wp_mail() reaches each recipient through the provider, from the provider's address", async () => {
  await useProvider();
  const code = `return wp_mail('ann@example.test', 'Tides', "High water.\n.\nLow water.",
    ['Cc: bob@example.test', 'Bcc: cy@example.test', 'Reply-To: desk@example.test']);`;
  assert.equal(await sitePhp(site, code), true);

  assert.equal(provider.mail.length, 1);
  const [{ user, from, to, text }] = provider.mail;
  assert.deepEqual([user, from], ['agency', 'post@agency.test']);
  assert.deepEqual(to.sort(), ['ann@example.test', 'bob@example.test', 'cy@example.test']);
  assert.match(text, /^From: .*post@agency\.test/m);
  assert.match(text, /^Subject: Tides$/m);
  assert.match(text, /^Reply-To: desk@example\.test$/m);
  assert.match(text, /\n\nHigh water\.\n\.\nLow water\./);
  assert.doesNotMatch(text, /cy@example/);
});

test("WP-CLI and PHP's own mail() send too", async () => {
  await site.wp('eval', `wp_mail('dee@example.test', 'From WP-CLI', 'Ahoy.');`);
  assert.equal(await sitePhp(site, `return mail('eve@example.test', 'From PHP', 'Ahoy.');`), true);
  assert.deepEqual(
    provider.mail.flatMap(({ to }) => to),
    ['dee@example.test', 'eve@example.test'],
  );
});

test("the provider's password is in nothing that the site can read, nor in the settings", async () => {
  // The brackets keep grep from finding its own arguments. The planted copy shows that the search works.
  await site.write('planted.txt', password);
  const places = '/etc /opt /run /tmp /var /proc/[0-9]*/environ /proc/[0-9]*/cmdline';
  const { output } = await site.shell(`grep -rls '[p]igeon-post' ${places} | sed 's/^/Found: /'`);
  assert.deepEqual(output.match(/^Found: .*/gm), ['Found: /var/www/html/planted.txt']);
  assert.doesNotMatch(JSON.stringify(await panel.ok('GET', '/api/settings')), /pigeon/);
});

test('a change that leaves the password out keeps it', async () => {
  await useProvider({ password: undefined, from: 'desk@agency.test' });
  assert.equal(await send(), true);
  assert.equal(provider.mail[0].from, 'desk@agency.test');
});

test("the provider's refusal fails wp_mail(), and is in the site's log", async () => {
  await useProvider({ password: 'stale-password' });
  assert.equal(await send(), false);
  assert.deepEqual(provider.mail, []);
  assert.match(await phpLog(), /Wrong password/);
  assert.doesNotMatch(await phpLog(), /stale-password/);
});

test('with STARTTLS, a provider that lacks it is not told the password', async () => {
  await useProvider({ tls: 'starttls' });
  assert.equal(await send(), false);
  assert.deepEqual(provider.passwordsTried, []);
});

test('once the provider is removed, nothing is sent', async () => {
  await useProvider();
  await useProvider(null);
  assert.equal(await send(), false);
  assert.deepEqual(provider.passwordsTried, []);
});
