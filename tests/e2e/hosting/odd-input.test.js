// Text that means something to a shell, SQL, PHP or Caddy stays text, or is refused.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { Installation } from './support/installation.js';
import { startPanel } from './support/panel.js';
import { Disk, refusal } from './support/site-files.js';

const panel = await startPanel();
after(() => panel.stop());
const installation = new Installation(panel.dataDir);

// Were any part of this run, it would leave a file named "ran" in the site's folder.
const odd = `--exec=touch("ran"); '; touch ran; ' "$(touch ran)" \`touch ran\` {$HOME} {env.HOME} } { %s \\ \\' ?> # é`;
const site = await panel.createSite({ slug: 'harbour', title: odd, adminUser: '--user', adminPassword: odd });
const disk = new Disk(site);
const created = installation.inventory();

const create = (fields) =>
  panel.api('POST', '/api/sites', { body: { slug: 'other', title: 'Other', adminUser: 'admin', ...fields } });

async function assertNothingRan() {
  assert.deepEqual(await installation.find('-name', 'ran'), []);
}

async function signsIn(where, log, pwd) {
  const response = await where.fetch('/wp-login.php', { method: 'POST', body: new URLSearchParams({ log, pwd }) });
  return response.headers.getSetCookie().some((cookie) => cookie.startsWith('wordpress_logged_in_'));
}

/** The title as a visitor reads it. WordPress stores it as HTML. */
async function titleOf(where) {
  const { name } = await (await where.fetch('/wp-json/?_fields=name')).json();
  const entities = { '&quot;': '"', '&#039;': "'", '&gt;': '>', '&lt;': '<', '&amp;': '&' };
  return name.replace(/&#?\w+;/g, (entity) => entities[entity]);
}

describe('a new site', () => {
  test('has its odd title as text', async () => {
    assert.equal((await panel.ok('GET', site.path)).title, odd);
    assert.equal(await titleOf(site), odd);
    await assertNothingRan();
  });

  test('lets its administrator in with an odd name and password, and with no other', async () => {
    assert.ok(await signsIn(site, '--user', odd));
    assert.ok(!(await signsIn(site, '--user', odd.slice(1))));
  });

  test('takes that name as a name in later calls', async () => {
    const reset = await panel.ok('POST', `${site.path}/wp/users/reset-password`, { body: { user: '--user' } });
    assert.ok(await signsIn(site, '--user', reset.newPassword));
    assert.equal((await panel.ok('POST', `${site.path}/wp/admin-login`)).user, '--user');
  });

  const label = 'a'.repeat(64);
  const refused = {
    slug: ['-flag', 'a b c', '../up', 'a/b/c', 'abc\n', 'abc\nd', "a'b", 'a`b', '$(id)', '{abc}', 'a.b', 'a_b', 'a%b'],
    domains: [
      ...['a.test {', 'a.test }', 'a.test\n', 'a.test\nb.test', 'a.test b.test', 'a.test,b.test', '"a.test"', "a'.test"],
      ...['{$HOME}.test', '{env.HOME}', '$(touch ran).test', '-a.test', '*.test', '*', 'a.test:81', ':81', 'a.test/x'],
      ...['http://a.test', 'a..test', '#a.test', 'a.test\0', '', `${label}.test`],
    ].map((domain) => [domain]),
    adminUser: ["o'brien", '"admin"', 'a\nb', '$(touch ran)', '{admin}', 'a\0b', '<b>', ' '],
    adminEmail: ['a@example.test\nBcc: b@example.test', '--url=a', 'a b@example.test'],
    adminPassword: ['0123456789\0abc'],
    title: ['a\0b'],
    locale: ['../en_US', "en_US'", 'en_US\n', '--info'],
    phpVersion: ['8.2; touch ran', '../8.2', '8.2\n'],
  };
  for (const [field, values] of Object.entries(refused)) {
    test(`is refused when "${field}" cannot be what it says`, async () => {
      const taken = [];
      for (const value of values) {
        const answer = await create({ [field]: value, ...(field === 'domains' && { domainMode: 'custom' }) });
        if (answer.status !== 400) taken.push(value);
        if (answer.status === 202 && (await panel.finished(answer.body.job.id)).status === 'succeeded') {
          await panel.job('DELETE', `/api/sites/${answer.body.job.siteSlug}`, { query: { finalBackup: false } });
        }
      }
      assert.deepEqual(taken, []);
      assert.deepEqual(installation.inventory().databases, created.databases);
    });
  }

  test("cannot take another site's name for a domain, in any case", async () => {
    for (const domain of ['harbour.localhost', 'HARBOUR.localhost', 'harbour.localhost.']) {
      const { status, bytes } = await create({ domainMode: 'custom', domains: [domain] });
      assert.ok([400, 409].includes(status), `${domain}: ${bytes}`);
    }
  });

  test('keeps a line break in its title and password, or is refused', async () => {
    const text = 'one\n}\nrespond "two"\nthree';
    const answer = await create({ title: text, adminPassword: text });
    if (answer.status !== 202) return void refusal(answer, 400);
    const { result, error } = await panel.finished(answer.body.job.id);
    assert.equal(error, null);
    const other = { fetch: (path, init) => site.fetch(result.url + path, init) };
    assert.equal(await titleOf(other), text);
    assert.ok(await signsIn(other, 'admin', text));
  });
});

describe('later calls', () => {
  test('WP-CLI gets each argument as one word', async () => {
    const value = `${odd.slice(2)}\nsecond line`;
    await site.wp('option', 'update', 'odd', value);
    assert.equal(await site.wp('option', 'get', 'odd'), `${value}\n`);
    await assertNothingRan();
  });

  test("a plugin's, a theme's or a user's name is never an option", async () => {
    for (const name of ['--all', '--exec=touch("ran");', '$(touch ran)']) {
      const calls = [
        ['POST', `plugins/${encodeURIComponent(name)}/activate`],
        ['DELETE', `themes/${encodeURIComponent(name)}`],
        ['POST', 'plugins', { source: { kind: 'wporg', slug: name } }],
        ['POST', 'users/reset-password', { user: name }],
      ];
      for (const [method, path, body] of calls) {
        const answer = await panel.api(method, `${site.path}/wp/${path}`, { body });
        const outcome = answer.status === 202 ? (await panel.finished(answer.body.job.id)).status : answer.status;
        assert.match(String(outcome), /^(400|404|failed)$/, `${method} ${path} ${name}`);
      }
    }
    await assertNothingRan();
  });

  test("a file's name is only a name", async () => {
    const names = ['-rf', '--help', '$(touch ran)', `'; touch ran; "`, '*', '@list'];
    const folder = disk.folder(Object.fromEntries([...names, 'bystander'].map((name) => [name, name])));
    const paths = names.map((name) => `${folder}/${name}`);
    await panel.job('POST', `${site.path}/files/compress`, { body: { paths, to: `${folder}.zip` } });
    await panel.ok('POST', `${site.path}/files/delete`, { body: { paths } });
    assert.deepEqual(disk.names(folder), ['bystander']);
    const unpacked = disk.folder();
    await panel.job('POST', `${site.path}/files/extract`, { body: { path: `${folder}.zip`, to: unpacked } });
    assert.deepEqual(disk.tree(unpacked), Object.fromEntries(names.map((name) => [name, name])));
    await assertNothingRan();
  });

  test("a backup's note is only a note", async () => {
    await panel.job('POST', `${site.path}/backups`, { body: { note: odd } });
    assert.equal((await panel.ok('GET', `${site.path}/backups`)).items[0].note, odd);
    await assertNothingRan();
  });

  test("the mail provider's settings take no second line", async () => {
    const smtp = { host: '127.0.0.1', port: panel.port, user: 'a', password: 'b', from: 'a@example.test', tls: 'none' };
    for (const field of ['host', 'user', 'password', 'from']) {
      const body = { smtp: { ...smtp, [field]: `${smtp[field]}\npasswordeval touch ran` } };
      refusal(await panel.api('PUT', '/api/settings', { body }), 400);
    }
  });
});

describe("WP-CLI's help, for a Read only key", async () => {
  const token = await panel.key({ access: 'read' });
  const help = (command) => panel.api('GET', `${site.path}/wp/cli/help`, { query: { command }, token });
  disk.put(
    'wp-content/mu-plugins/mark.php',
    `<?php if (defined('WP_CLI')) WP_CLI::add_command('mark', fn () => touch('ran'), ['shortdesc' => 'Leaves a mark.']);`,
  );

  test('describes a command without running it', async () => {
    assert.match((await help('mark')).body.help, /Leaves a mark/);
    await assertNothingRan();
    await site.wp('mark');
    assert.ok(disk.has('ran'));
    disk.remove('ran');
  });

  test("runs no command that is given with its arguments, or as another's", async () => {
    for (const command of ['mark now', 'option delete blogname', 'help mark', 'cli mark']) {
      assert.ok([200, 404].includes((await help(command)).status), command);
    }
    assert.equal(await titleOf(site), odd);
    await assertNothingRan();
  });

  test('takes no option, alias, path or shell syntax', async () => {
    const commands = [
      ...['--exec=touch("ran");', 'mark --exec=touch("ran");', '--require=wp-config.php', '-h', 'mark --', '--info'],
      ...['@all', '@self mark', '../mark', 'mark; wp mark', 'mark && wp mark', 'mark | sh', '$(wp mark)', '`wp mark`'],
      ...['mark\n--info', 'mark\t--info', 'mark\0', 'a b c d e f g'],
    ];
    for (const command of commands) assert.equal((await help(command)).status, 400, command);
    await assertNothingRan();
  });
});
