// A person's first day with the dashboard, in Chromium. Each page is checked by axe-core, and may log no error.
import assert from 'node:assert/strict';
import { after, afterEach, test } from 'node:test';

import jsQR from 'jsqr';
import { URI } from 'otpauth';

import { startBrowser } from './support/browser.js';
import { givePlugins, runSchedule } from './support/components.js';
import { assertSound, fill, openPage, press, signIn } from './support/dashboard.js';
import { HostedSite } from './support/hosted-site.js';
import { pluginFiles, startDirectory } from './support/outside.js';
import { startPanel } from './support/panel.js';
import { accountLink, password } from './support/session.js';
import { startStorage } from './support/servers.js';

const directory = await startDirectory();
const [panel, browser] = await Promise.all([startPanel({ env: directory.env }), startBrowser()]);
after(() => Promise.all([browser.close(), panel.stop(), directory.stop()]));

const page = await openPage(browser);
const dialog = page.getByRole('dialog');
const hostile = '<img src=x onerror=alert(1)>';
const shows = (text, within = page) => within.getByText(text).first().waitFor();
const follow = (name) => page.getByRole('link', { name }).first().click();
const tab = (name) => page.getByRole('navigation', { name: 'This site' }).getByRole('link', { name }).click();
let site, assistant;

afterEach(() => page.keyboard.press('Escape'));

/** Fills in the open dialog, and sends it. */
async function submit(name, fields = {}) {
  await fill(dialog, fields);
  await press(dialog, name);
}

async function jobSucceeds() {
  await dialog.getByText(/^(Succeeded|Failed)$/).waitFor({ timeout: 120_000 });
  assert.match(await dialog.innerText(), /Succeeded/);
}

/** For a call that is meant to be refused, which a browser logs. */
function expectRefusal(status) {
  assert.deepEqual(
    page.problems.splice(0).map((text) => /status of (\d+)/.exec(text)?.[1]),
    [String(status)],
  );
}

async function open(section, text) {
  await page.getByRole('navigation', { name: 'Main' }).getByRole('link', { name: section }).click();
  await shows(text, page.getByRole('main'));
}

test('the first run leads from a link to a site and an assistant', async () => {
  await page.goto(panel.url);
  await shows('platen account create');
  await assertSound(page, 'sign-in');
  await page.goto(String(await accountLink(panel, 'create', 'ana')));
  await fill(page, { 'New password': password, 'The same again': password });
  await assertSound(page, 'choose-password');
  await page.keyboard.press('Enter');
  await shows('Add a site');
  await assertSound(page, 'start');

  await press(page, 'New site');
  await fill(dialog, { Title: 'Harbour Bakery', 'Short name': 'harbour' });
  await assertSound(page, 'new-site');
  await press(dialog, 'Create site');
  await jobSucceeds();
  await assertSound(page, 'job');
  const [url, adminPassword] = await dialog.locator('code').allInnerTexts();
  site = new HostedSite(panel, { slug: 'harbour', url, adminUser: 'admin', adminPassword });
  assert.match(await (await site.fetch('/')).text(), /Harbour Bakery/);
  await press(dialog, 'Close');
  await shows('Open Harbour Bakery');

  await press(page, 'Connect an app');
  await shows('Waiting for one app');
  await assertSound(page, 'connect-app');
  await press(dialog, 'Stop waiting');
  await press(page, 'Make a key');
  await dialog.getByLabel('Manage').check();
  await submit('Make the key', { Name: 'Claude' });
  await shows('only this once');
  const [token, address] = await dialog.locator('code').allInnerTexts();
  assistant = await panel.platen.httpClient(address, { token });
});

test('an assistant’s edit is seen, read as a diff and undone, and so is a run of them', async () => {
  const title = () => site.wp('post', 'get', '1', '--field=post_title').then((text) => text.trim());
  const hours = (close) =>
    `<p>We bake sourdough every morning. The shop is open from seven until ${close}, Tuesday to Sunday.</p>`;
  const { id } = (await assistant.ability('blu-add-page', { title: 'Opening hours', content: hours('three') })).message;
  await assistant.ability('blu-update-post', { id: 1, title: 'Fresh from the oven' });
  await assistant.ability('blu-update-page', { id, title: 'Summer hours', content: hours('six') });
  await open('Activity', 'made 3 changes');
  await page.getByRole('button', { name: /^Update .*hours/ }).click();
  await page.locator('ins').first().waitFor();
  assert.deepEqual((await page.locator('mark').allInnerTexts()).sort(), ['Opening', 'Summer', 'six', 'three']);
  await assertSound(page, 'activity');

  await press(page.getByRole('listitem').filter({ hasText: 'Hello world' }), 'Undo');
  await submit('Undo');
  await shows(/^Undone\.$/);
  assert.equal(await title(), 'Hello world!');
  await press(page, 'Undo all 2');
  await submit('Undo');
  await shows(/ana\s*made 3 changes/);
  assert.equal((await assistant.ability('blu-get-page', { id })).statusCode, 404);

  await assistant.ability('blu-update-post', { id: 1, title: hostile });
  await site.wp('post', 'update', '1', '--post_title=By hand');
  await page.reload();
  await page
    .getByRole('button', { name: /^Update post 1 / })
    .first()
    .click();
  await shows(hostile);
  await press(page.getByRole('listitem').first(), 'Undo');
  await submit('Undo');
  await submit('Overwrite and undo');
  await shows(/^Undone\.$/);
  expectRefusal(409);
  assert.equal(await title(), 'Hello world!');
});

test('one held call is approved, and another refused', async () => {
  const deletion = await assistant.ability('blu-delete-page', { id: 2 });
  const newUser = await assistant.ability('blu-add-user', {
    username: 'mole',
    email: 'mole@example.test',
    password,
    roles: ['administrator'],
  });
  await open('Approvals', 'mole@example.test');
  await assertSound(page, 'approvals');
  await press(page.locator('section').filter({ hasText: 'blu-delete-page' }), 'Approve');
  await shows('by ana');
  await press(page.locator('section').filter({ hasText: 'blu-add-user' }), 'Refuse');
  await shows('Nothing is waiting');
  await assertSound(page, 'approvals-done');
  const outcome = async ({ approval_id }) =>
    (await assistant.ability('platen-wait-for-approval', { id: approval_id })).statusCode;
  assert.deepEqual([await outcome(deletion), await outcome(newUser)], [200, 403]);
  assert.equal((await site.wp('post', 'get', '2', '--field=post_status')).trim(), 'trash');
  assert.equal((await site.wp('user', 'list', '--field=user_login')).trim(), 'admin');
});

test('a site is scanned and updated, and shows its traffic', async () => {
  await givePlugins(site, 'tides');
  await directory.release('plugin', 'tides', '2.0', pluginFiles('tides', '2.0'));
  await open('Sites', 'harbour.localhost');
  await follow('Harbour Bakery');
  await shows('Response time');
  await assertSound(page, 'site');
  await tab('Updates');
  await press(page, 'Scan now');
  await shows('2.0 available');
  await assertSound(page, 'site-updates');
  await press(page, 'Install 1 update');
  await submit('Update');
  await jobSucceeds();
  await press(dialog, 'Close');
  await page.getByText('2.0 available').waitFor({ state: 'detached' });

  await site.fetch('/hello-world/', {
    headers: { 'user-agent': 'Mozilla/5.0 (X11; Linux) Firefox/128.0', referer: 'https://news.test/' },
  });
  await runSchedule(panel, 'traffic');
  await tab('Traffic');
  await page.locator('canvas').waitFor();
  await shows('news.test');
  await assertSound(page, 'site-traffic');
});

test('a file is edited, and keeps its BOM and line breaks; names and content show as text', async () => {
  await site.write('wp-content/hours.php', `\uFEFF<?php\r\n// ${hostile}\r\necho 'Open';\r\n`);
  await site.write(`wp-content/${hostile}.txt`, 'a');
  await tab('Files');
  await follow('wp-content');
  await shows(`${hostile}.txt`);
  await assertSound(page, 'site-files');
  await follow('hours.php');
  await shows(`// ${hostile}`);
  await page.getByRole('textbox').click();
  await page.keyboard.press('Control+End');
  await page.keyboard.type('echo 1');
  await press(page, 'Save');
  await page.getByRole('alert').waitFor();
  expectRefusal(422);
  await assertSound(page, 'site-editor');
  await page.getByRole('textbox').pressSequentially(';\n');
  await press(page, 'Save');
  await shows('Saved.');
  assert.equal(await site.read('wp-content/hours.php'), `\uFEFF<?php\r\n// ${hostile}\r\necho 'Open';\r\necho 1;\r\n`);

  await follow('wp-content');
  await press(page, 'Upload');
  await dialog
    .getByLabel('File')
    .setInputFiles({ name: 'a b.txt', mimeType: 'text/plain', buffer: Buffer.from('sent') });
  await submit('Upload');
  await press(page, 'Rename a b.txt');
  await submit('Save', { Name: 'c.txt' });
  await shows('c.txt');
  assert.equal(await site.read('wp-content/c.txt'), 'sent');
});

test('a site is backed up and restored, and its download is imported', async () => {
  await tab('Backups');
  await press(page, 'Back up now');
  await submit('Back up', { Note: 'Before the summer' });
  await jobSucceeds();
  await press(dialog, 'Close');
  await site.write('wp-content/c.txt', 'later');
  const row = page.getByRole('row').filter({ hasText: 'Before the summer' });
  await press(row, 'Restore');
  await submit('Restore');
  await jobSucceeds();
  await press(dialog, 'Close');
  assert.equal(await site.read('wp-content/c.txt'), 'sent');
  await assertSound(page, 'site-backups');

  const download = await row.getByRole('link', { name: 'Download' }).getAttribute('href');
  await open('Sites', 'harbour.localhost');
  await press(page, 'Import');
  for (const [label, part] of [
    ['Its files', 'files'],
    ['Its database', 'database'],
  ]) {
    const { bytes } = await panel.api('GET', download, { query: { part } });
    await dialog.getByLabel(label).setInputFiles({ name: `${part}.gz`, mimeType: 'application/gzip', buffer: bytes });
  }
  await submit('Import', { 'Short name': 'moved' });
  await jobSucceeds();
});

test('a site is cloned, and the copy goes live; another is connected', async () => {
  await page.goto(`${panel.url}/sites/harbour`);
  await press(page, 'Make a staging copy');
  await submit('Make the copy');
  await jobSucceeds();
  await page.goto(`${panel.url}/sites/harbour-staging`);
  await shows('Visiting this copy');
  await press(page, 'Go live');
  await submit('Go live', { Domains: 'bakery.localhost\n www.bakery.localhost\n' });
  await jobSucceeds();
  await press(dialog, 'Close');
  await shows('Change domains');

  const live = await panel.ok('GET', '/api/sites/harbour-staging');
  assert.deepEqual([live.primaryDomain, live.isStaging], ['bakery.localhost', false]);
  const applicationPassword = await site.wp('user', 'application-password', 'create', 'admin', 'other', '--porcelain');
  const other = await startPanel();
  try {
    const second = await openPage(browser);
    await second.goto(String(await accountLink(other, 'create', 'ben')));
    await fill(second, { 'New password': password, 'The same again': password });
    await press(second, 'Save and sign in');
    await press(second, 'Connect');
    await fill(second, {
      Address: site.url,
      'WordPress user': 'admin',
      'Application Password': applicationPassword.trim(),
    });
    await press(second.getByRole('dialog'), 'Connect');
    await shows('Disconnect', second);
    await assertSound(second, 'site-connected');
  } finally {
    await other.stop();
  }
  await open('Sites', 'bakery.localhost');
  await assertSound(page, 'sites');
});

test('a destination is added, and its passphrase asked about until it is stored', async (t) => {
  const server = await startStorage('webdav');
  t.after(() => server.stop());
  await open('Off-site backups', 'only on this server');
  await press(page, 'Add a destination');
  await dialog.getByLabel('Provider').selectOption('webdav');
  const { config, secrets } = server.destination;
  await submit('Test and add', {
    Name: 'Vault',
    Address: config.url,
    'User name': config.user,
    Password: secrets.pass,
  });
  await shows('The passphrase of Vault');
  await press(dialog, 'Cancel');
  await page.reload();
  await shows('WebDAV');
  await assertSound(page, 'destinations');
  await press(page, 'Store it now');
  await submit('I have stored it');
  await page.getByText('Store it now').waitFor({ state: 'detached' });
  await page.getByText(/^[1-9]\d* backups?, /).waitFor({ timeout: 120_000 });
  await press(page, 'Pause');
  await shows('Paused');
});

test('a schedule is made, a setting saved, and the jobs and keys are listed', async () => {
  await open('Schedules', 'Built in');
  await press(page, 'New schedule');
  await submit('Create schedule', { Name: 'Nightly updates' });
  await shows('Daily at 03:30');
  await assertSound(page, 'schedules');

  await open('Settings', 'Scheduled backups kept');
  await fill(page, { 'Scheduled backups kept': '14' });
  const before = (await panel.ok('GET', '/api/settings')).settings;
  for (const button of await page.getByRole('button', { name: 'Save' }).all()) {
    const [response] = await Promise.all([
      page.waitForResponse((one) => one.request().method() === 'PUT'),
      button.click(),
    ]);
    assert.equal(response.status(), 200);
  }
  assert.deepEqual((await panel.ok('GET', '/api/settings')).settings, { ...before, backupRetention: 14 });
  await assertSound(page, 'settings');
  await open('Jobs', 'Create harbour');
  await assertSound(page, 'jobs');
  await open('Keys', 'Asks first');
  await assertSound(page, 'keys');
});

test('a second factor is set up from its QR code, and then asked for', async () => {
  await open('Accounts', 'Your account');
  await assertSound(page, 'accounts');
  await press(page, 'Set up');
  await submit('Confirm', { 'Your current password': password });
  const pixels = await dialog.getByRole('img', { name: /QR code/ }).evaluate(async (image) => {
    await image.decode();
    const canvas = new globalThis.OffscreenCanvas(300, 300).getContext('2d');
    canvas.drawImage(image, 0, 0, 300, 300);
    return [...canvas.getImageData(0, 0, 300, 300).data];
  });
  const app = URI.parse(jsQR(Uint8ClampedArray.from(pixels), 300, 300).data);
  await assertSound(page, 'second-factor');
  await submit('Switch on', { 'The code': app.generate() });
  await shows('Your recovery codes');
  await press(dialog, 'Close');
  await press(page, 'Sign out');
  await shows('Forgot your password?');
  // A reading that was under way as the session ended is refused.
  page.problems = page.problems.filter((text) => !text.includes('status of 401'));
  await signIn(page, 'ana');
  await fill(page, { Code: app.generate({ timestamp: Date.now() + 30_000 }) });
  await press(page, 'Sign in');
  await shows('New recovery codes');
  assert.deepEqual(page.problems, []);
});

test('a page says when Platen does not answer, and goes on when it does', async () => {
  await page.route('**/api/**', (route) => route.abort());
  await open('Jobs', 'Platen does not answer');
  page.problems.length = 0;
  await page.unroute('**/api/**');
  await shows('Create harbour');
});

test('the first page loads under 60 KB, so neither the editor nor the charts', async () => {
  const fresh = await page
    .context()
    .browser()
    .newContext({ storageState: await page.context().storageState() });
  const first = await fresh.newPage();
  await first.goto(`${panel.url}/sites`);
  await shows('harbour.localhost', first);
  const loaded = await first.evaluate(() =>
    performance
      .getEntries()
      .filter((one) => 'transferSize' in one)
      .map((one) => one.transferSize),
  );
  const total = loaded.reduce((sum, size) => sum + size, 0);
  assert.ok(total > 10_000 && total < 60_000, `${total} bytes`);
});
