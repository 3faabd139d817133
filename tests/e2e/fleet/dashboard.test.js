// The dashboard's pages for many servers, in Chromium. Each is checked by axe-core, and may log no error.
import { startMachine } from './support/network.js';

import assert from 'node:assert/strict';
import { after, afterEach, test } from 'node:test';

import { freePort } from '../support/process.js';
import { startBrowser } from '../hosting/support/browser.js';
import { allJobsEnd } from '../hosting/support/components.js';
import { assertSound, fill, openPage, press, signIn } from '../hosting/support/dashboard.js';
import { until } from '../hosting/support/held-job.js';
import { startPebble } from '../hosting/support/servers.js';
import { newAccount } from '../hosting/support/session.js';
import { cloudflareToken, startCloudflare, startDns } from './support/dns.js';
import { startFirstServer } from './support/fleet.js';
import { programAs, startReleases } from './support/releases.js';

const [dns, releases, machine, browser, port] = await Promise.all([
  startDns(),
  startReleases(),
  startMachine(),
  startBrowser(),
  freePort(),
]);
const [cloudflare, pebble] = await Promise.all([
  startCloudflare(dns, 'shop.test', 'agency.test'),
  startPebble(port, '127.0.0.53:53'),
]);
const panel = await startFirstServer({
  port,
  env: { ...cloudflare.env, ...releases.env, ...pebble.env },
  command: [releases.program],
});
after(async () => {
  await Promise.all([browser.close(), panel.stop()]);
  await Promise.all([machine, cloudflare, pebble, releases, dns].map((server) => server.stop()));
});
await panel.restart(); // At a port that it is told, and so takes again after an update.
await Promise.all([newAccount(panel, 'ana'), panel.createSite({ slug: 'shop' })]);

const page = await openPage(browser);
const dialog = page.getByRole('dialog');
const shows = (text, within = page) => within.getByText(text).first().waitFor();
const open = (name) => page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name }).click();
await page.goto(panel.url);
await signIn(page, 'ana');

afterEach(() => page.keyboard.press('Escape'));

async function submit(name, fields = {}) {
  await fill(dialog, fields);
  await press(dialog, name);
}

async function jobSucceeds() {
  await dialog.getByText(/^(Succeeded|Failed)$/).waitFor({ timeout: 120_000 });
  assert.match(await dialog.innerText(), /Succeeded/);
  await page.keyboard.press('Escape');
}

test('a server is added with the key that the page shows, and checked', async () => {
  await open('Servers');
  await press(page, 'Add a server');
  await machine.admit(await dialog.locator('code').innerText());
  await assertSound(page, 'add-server');
  await submit('Add server', {
    Name: 'north',
    'SSH host': machine.sshHost,
    'Development domain': 'north.agency.test',
    'Public IP': machine.publicIp,
  });
  await jobSucceeds();
  await page.getByText('Free disk').nth(1).waitFor();
  await assertSound(page, 'servers');
  await page.getByRole('button', { name: 'Check' }).last().click();
  await shows('It answers with the host key', dialog);
});

test('a token is stored, and the development names get HTTPS', async () => {
  await open('DNS');
  await press(page, 'Store a token');
  await submit('Check and store', { Token: cloudflareToken });
  await shows('reaches 122 zones');
  await page.getByRole('button', { name: 'Switch on' }).first().click();
  await submit('Get it');
  await jobSucceeds();
  await shows('Active');
  await assertSound(page, 'dns');
  await allJobsEnd(panel);
});

test('a site gets a login, goes live with its records, and is moved', async () => {
  await page.goto(`${panel.url}/sites/shop/sftp`);
  await press(page, 'New login');
  await submit('Create login', { 'User name': 'designer', Folder: 'wp-content/themes', Ends: '2099-01-31T09:30' });
  assert.equal((await dialog.locator('code').innerText()).length, 24);
  await page.keyboard.press('Escape');
  await shows('ftp.first.agency.test');
  await assertSound(page, 'logins');

  await page.goto(`${panel.url}/sites/shop`);
  await press(page, 'Go live');
  await dialog.getByLabel('Write their records').check();
  await submit('Go live', { Domains: 'shop.test' });
  await jobSucceeds();
  await press(page, 'Move to another server');
  await submit('Move');
  await jobSucceeds();
  await shows('On the server north');
  await assertSound(page, 'moved-site');
  assert.equal(dns.at('shop.test')[0].content, machine.publicIp);
});

test("a domain's mail records are published, a waiting mail discarded, and a site resumed", async () => {
  await dns.add('MX', 'asleep.test', 'mx.asleep.test');
  await dns.add('A', 'mx.asleep.test', '127.0.0.26');
  await panel.ok('PUT', '/api/sites/shop/mail-suspension', { body: { suspended: true } });
  await open('Mail');
  await press(page, 'Publish');
  await submit('Publish');
  await page.getByRole('row', { name: /shop\.test Ok Ok Ok/ }).waitFor();
  await press(page, 'Send a test');
  await submit('Send', { From: 'ana@shop.test', To: 'zoe@asleep.test' });
  await until('it is deferred', async () => (await panel.ok('GET', '/api/mail/queue')).items[0]?.queue === 'deferred');
  await press(page, 'Read the newest');
  await shows('Connection refused');
  await assertSound(page, 'mail');
  await page.getByRole('button', { name: /^Discard / }).click();
  await submit('Discard');
  await shows('Discarded by ana');
  await press(page, 'Resume it');
  await page.getByText('is suspended').waitFor({ state: 'detached' });
});

test('Platen is updated', async () => {
  await releases.publish(programAs('9.0.0'));
  await allJobsEnd(panel);
  await open('Platen updates');
  await press(page, 'Look for an update');
  await press(page, 'Update to 9.0.0');
  await submit('Update');
  await page.getByRole('heading', { name: 'Platen 9.0.0' }).waitFor();
  await shows('Switched');
  page.problems = page.problems.filter((text) => !/ERR_(CONNECTION|EMPTY)/.test(text)); // While it was away.
  await assertSound(page, 'releases');
  await allJobsEnd(panel);
});
