// scripts/run, as a new user meets it: all that the tests know is what it prints.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { connectHttp, connectStdio } from './support/client.js';
import { binary, cleanEnvironment } from './support/platen.js';
import { freePort, root, run, start } from './support/process.js';
import { startMock } from './support/proxy.js';
import { visit } from './support/visit.js';

const script = join(root, 'scripts/run');
const transports = ['HTTP', 'stdio'];

function readInstructions(text) {
  const serversUnder = (heading) => JSON.parse(text.split(`${heading}\n`)[1].split('\n\n')[0]).mcpServers;
  const field = (name) => new RegExp(`^${name}: +(.+)$`, 'm').exec(text)[1];
  return {
    siteUrl: field('WordPress'),
    user: field('User'),
    password: field('Password'),
    stdio: serversUnder('Over stdio:'),
    HTTP: serversUnder('Over HTTP:'),
  };
}

/** Connects as an entry of `mcpServers` says, for as long as `use` takes. */
async function withClient(server, use) {
  const client = await (server.url ? connectHttp(server.url, server.headers) : connectStdio(server));
  return use(client).finally(() => client.close());
}

async function assertConfigurationsWork(instructions, { posts }) {
  for (const { platen, 'platen-panel': panel } of transports.map((name) => instructions[name])) {
    const search = (client) => client.ability('blu-posts-search', { search: 'Written' }, { site: 'local' });
    const found = await withClient(platen, search);
    assert.equal(found.total, posts, JSON.stringify(found));
    const record = await withClient(panel, (client) => client.tool('wpl7_api_get', { path: '/api/sites/local' }));
    assert.equal(record.body?.url, instructions.siteUrl, JSON.stringify(record));
  }
}

async function assertSignsIn({ siteUrl, user, password }) {
  const body = new URLSearchParams({ log: user, pwd: password });
  const response = await visit(`${siteUrl}/wp-login.php`, { method: 'POST', body });
  assert.equal(response.headers.get('location'), `${siteUrl}/wp-admin/`);
}

async function publishedTitles({ siteUrl }) {
  const posts = await (await visit(`${siteUrl}/wp-json/wp/v2/posts`)).json();
  return posts.map((post) => post.title.rendered);
}

/** Has the panel make a site, and gives its address. */
function createSite(server, slug) {
  return withClient(server, async (client) => {
    const body = { slug, title: slug, adminUser: 'admin', adminEmail: 'admin@example.test' };
    const created = await client.tool('wpl7_api_change', { method: 'POST', path: '/api/sites', body });
    assert.equal(created.status, 202, JSON.stringify(created));
    const { status, job } = await client.tool('wpl7_wait_for_job', { jobId: created.body.job.id, timeoutSeconds: 50 });
    assert.equal(status, 'succeeded', job.error);
    return job.result.url;
  });
}

async function isListening(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect').then(
    () => Boolean(socket.destroy()),
    () => false,
  );
}

/** The file of that name in /proc for a process, or '' once the process has ended. */
function processFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

function descendants(ancestor) {
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  const parents = new Map(pids.map((pid) => [pid, /^PPid:\s+(\d+)/m.exec(processFile(pid, 'status'))?.[1]]));
  const below = (parent) => pids.filter((pid) => parents.get(pid) === parent).flatMap((pid) => [pid, ...below(pid)]);
  return below(String(ancestor));
}

/** The script with a data folder and ports of its own. */
class Script {
  // The space checks the quoting of every path.
  folder = mkdtempSync(join(tmpdir(), 'platen run-'));
  settingsFile = join(this.folder, 'platen/platen.toml');
  env;
  running;

  async prepare() {
    // A variable would not reach the processes that a client starts.
    mkdirSync(join(this.folder, 'platen'), { mode: 0o700 });
    writeFileSync(this.settingsFile, 'offline = true\n');
    this.env = {
      ...cleanEnvironment(),
      PLATEN_BINARY: binary,
      PLATEN_RUN_DIR: this.folder,
      PLATEN_RUN_PORT: await freePort(),
      PLATEN_RUN_SITE_PORT: await freePort(),
    };
    return this;
  }

  async start(changes) {
    this.running = start(script, [], { env: { ...this.env, ...changes } });
    await this.running.waitFor(/^Ready\./m);
    return readInstructions(this.running.stdout);
  }

  async platen(args, input) {
    const { code, stdout, stderr } = await run(binary, ['--data', join(this.folder, 'platen'), ...args], {
      env: this.env,
      input,
    });
    assert.equal(code, 0, stderr);
    return stdout;
  }

  /** Those of the script, and the hosted sites' services, which are not its children. */
  processes() {
    const supervisor = readFileSync(join(this.folder, 'platen/hosting/supervisor.pid'), 'utf8').trim();
    return [...descendants(this.running.pid), supervisor, ...descendants(supervisor)];
  }

  async remove() {
    await this.running?.stop();
    await this.platen(['down']);
    rmSync(this.folder, { recursive: true, force: true });
  }
}

describe('scripts/run', () => {
  let local, printed;

  before(async () => {
    local = await new Script().prepare();
    printed = await local.start();
  });

  after(() => local?.remove());

  for (const transport of transports) {
    test(`over ${transport}, a client finds an ability, reads its schema and creates a post`, () =>
      withClient(printed[transport].platen, async (client) => {
        const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent.message;

        const abilities = await call('blu-list-abilities', { name_prefix: 'blu-posts' });
        assert.ok(abilities.some(({ name }) => name === 'blu-add-post'));
        const { input_schema: schema } = await call('blu-get-ability-schema', { ability_name: 'blu-add-post' });
        assert.ok('title' in schema.properties);

        const title = `Written over ${transport}`;
        const created = await client.ability('blu-add-post', {
          title,
          content: 'High water at six.',
          status: 'publish',
        });
        assert.equal(created.statusCode, 201, JSON.stringify(created));
        assert.ok((await publishedTitles(printed)).includes(title));
      }));
  }

  test('over stdio, where no variable is set, the panel makes a second site on the same port', async () => {
    const url = await createSite(printed.stdio['platen-panel'], 'second');
    assert.equal(url, `http://second.localhost:${local.env.PLATEN_RUN_SITE_PORT}`);
    assert.equal((await visit(url)).status, 200);
  });

  test('the printed user and password sign in to WordPress', () => assertSignsIn(printed));

  test("secrets are in private files and in no process's arguments", () => {
    const commands = local.processes().map((pid) => processFile(pid, 'cmdline'));
    assert.ok(commands.some((command) => command.startsWith(binary)));
    for (const name of ['key', 'login-password']) {
      const file = join(local.folder, name);
      assert.equal(statSync(file).mode & 0o077, 0, name);
      assert.ok(!commands.join().includes(readFileSync(file, 'utf8').trim()), name);
    }
  });

  test('a second copy on the same data is refused, and the first goes on', async () => {
    const second = await run(script, [], { env: local.env });
    assert.equal(second.code, 1);
    assert.match(second.stderr, /already running/);
    await assertConfigurationsWork(printed, { posts: 2 });
  });

  test('Ctrl-C stops all that it started', async () => {
    const started = local.processes();
    const { code, stderr } = await local.running.stop('SIGINT');
    assert.equal(code, 0, stderr);
    assert.equal(await isListening(local.env.PLATEN_RUN_PORT), false);
    assert.equal(await isListening(local.env.PLATEN_RUN_SITE_PORT), false);
    assert.deepEqual(started.map((pid) => processFile(pid, 'cmdline')).filter(Boolean), []);
  });

  test('a port that is taken is an error that names the setting', async (t) => {
    const occupant = await startMock(() => ({}));
    t.after(() => occupant.stop());
    for (const setting of ['PLATEN_RUN_PORT', 'PLATEN_RUN_SITE_PORT']) {
      const { code, stderr } = await run(script, [], { env: { ...local.env, [setting]: occupant.port } });
      assert.equal(code, 1);
      assert.match(stderr, new RegExp(`Port ${occupant.port} .* is taken.* ${setting} `));
    }
  });

  test("a second run keeps the posts, the password, the key and the user's own settings", async () => {
    const settings = `${readFileSync(local.settingsFile, 'utf8')}domain = "localhost"\n\n[journal]\ndays = 30\n`;
    writeFileSync(local.settingsFile, settings);
    assert.deepEqual(await local.start(), printed);
    assert.ok((await publishedTitles(printed)).includes('Written over stdio'));
    await assertConfigurationsWork(printed, { posts: 2 });
    assert.equal(readFileSync(local.settingsFile, 'utf8'), settings);
  });

  test('a run after one that was killed takes over the sites that it left', async () => {
    await local.running.stop('SIGKILL');
    assert.deepEqual(await local.start(), printed);
    await assertSignsIn(printed);
  });

  test('a run on another port, after the key and the password were lost, prints what works', async () => {
    await local.running.stop();
    await local.platen(['key', 'revoke', 'local-assistant']);
    rmSync(join(local.folder, 'login-password'));

    const port = await freePort();
    const moved = await local.start({ PLATEN_RUN_SITE_PORT: port });
    assert.equal(moved.siteUrl, `http://local.localhost:${port}`);
    assert.notDeepEqual(moved.HTTP.platen.headers, printed.HTTP.platen.headers);
    await assertConfigurationsWork(moved, { posts: 2 });
    await assertSignsIn(moved);
  });
});

describe('scripts/run, with the folder that it left before Platen could host', () => {
  let local, earlier, printed;

  before(async () => {
    local = await new Script().prepare();
    const folder = join(local.folder, 'site');
    const read = (name) => readFileSync(join(folder, name), 'utf8');
    const wordpress = start(join(root, 'scripts/wordpress'), [
      '--dir',
      folder,
      '--port',
      local.env.PLATEN_RUN_SITE_PORT,
    ]);
    try {
      const [, siteUrl] = await wordpress.waitFor(/^(http\S+) /m);
      await local.platen(
        ['site', 'connect', siteUrl, '--user', 'admin', '--name', 'local'],
        read('application-password'),
      );
      const key = await local.platen(['key', 'create', 'local-assistant', '--access', 'manage']);
      writeFileSync(join(local.folder, 'connected-url'), `${siteUrl}\n`);
      writeFileSync(join(local.folder, 'key'), key);

      const stdio = JSON.parse(await local.platen(['client-config', 'cursor'])).mcpServers.platen;
      const post = { title: 'Written earlier', content: 'Low water.', status: 'publish' };
      const { change_id: changeId } = await withClient(stdio, (client) => client.ability('blu-add-post', post));
      earlier = { siteUrl, password: read('login-password'), key: key.trim(), stdio, changeId };
    } finally {
      await wordpress.stop();
    }
    printed = await local.start();
  });

  after(() => local?.remove());

  test("keeps the site's address, posts and password, and an assistant's set-up", async () => {
    assert.deepEqual([printed.siteUrl, printed.password], [earlier.siteUrl, earlier.password]);
    assert.deepEqual(printed.stdio.platen, earlier.stdio);
    assert.equal(printed.HTTP.platen.headers.Authorization, `Bearer ${earlier.key}`);
    await assertSignsIn(printed);
    await assertConfigurationsWork(printed, { posts: 1 });
  });

  test('hosts new sites beside it', async () => {
    assert.equal((await visit(await createSite(printed.HTTP['platen-panel'], 'newer'))).status, 200);
    assert.ok((await publishedTitles(printed)).includes('Written earlier'));
  });

  test('can still undo an earlier change', async () => {
    await local.platen(['undo', String(earlier.changeId)]);
    assert.deepEqual(await publishedTitles(printed), ['Hello world!']);
  });

  test('makes a hosted "local" once that folder is moved away', async () => {
    await local.running.stop();
    renameSync(join(local.folder, 'site'), join(local.folder, 'site-kept'));
    const hosted = await local.start();
    assert.equal(hosted.siteUrl, `http://local.localhost:${local.env.PLATEN_RUN_SITE_PORT}`);
    await assertSignsIn(hosted);
    await assertConfigurationsWork(hosted, { posts: 0 });
  });
});
