// scripts/run, as a new user meets it: all that the tests know is what it prints.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { connectHttp, connectStdio } from './support/client.js';
import { binary, cleanEnvironment } from './support/platen.js';
import { freePort, root, run, start } from './support/process.js';
import { startMock } from './support/proxy.js';

const script = join(root, 'scripts/run');
const connectors = {
  HTTP: ({ http }) => connectHttp(http.url, http.headers),
  stdio: ({ stdio }) => connectStdio(stdio),
};

function readInstructions(text) {
  const serverUnder = (heading) => JSON.parse(text.split(`${heading}\n`)[1].split('\n\n')[0]).mcpServers.platen;
  const field = (name) => new RegExp(`^${name}: +(.+)$`, 'm').exec(text)[1];
  return {
    siteUrl: field('WordPress'),
    user: field('User'),
    password: field('Password'),
    stdio: serverUnder('Over stdio:'),
    http: serverUnder('Over HTTP:'),
  };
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

describe('scripts/run', () => {
  let folder, env, running, printed;

  async function startScript(changes) {
    running = start(script, [], { env: { ...env, ...changes } });
    await running.waitFor(/^Ready\./m);
    return readInstructions(running.stdout);
  }

  async function publishedTitles({ siteUrl }) {
    const posts = await (await fetch(`${siteUrl}/wp-json/wp/v2/posts`)).json();
    return posts.map((post) => post.title.rendered);
  }

  async function assertBothConfigurationsWork(instructions) {
    for (const connectClient of Object.values(connectors)) {
      const client = await connectClient(instructions);
      const found = await client.ability('blu-posts-search', { search: 'Written over' }).finally(() => client.close());
      assert.equal(found.total, 2, JSON.stringify(found));
    }
  }

  before(async () => {
    // The space checks the quoting of every path.
    folder = mkdtempSync(join(tmpdir(), 'platen run-'));
    env = {
      ...cleanEnvironment(),
      PLATEN_BINARY: binary,
      PLATEN_OFFLINE: '1',
      PLATEN_RUN_DIR: folder,
      PLATEN_RUN_PORT: await freePort(),
      PLATEN_RUN_SITE_PORT: await freePort(),
    };
    printed = await startScript();
  });

  after(async () => {
    await running?.stop();
    rmSync(folder, { recursive: true, force: true });
  });

  for (const [transport, connectClient] of Object.entries(connectors)) {
    test(`over ${transport}, a client finds an ability, reads its schema and creates a post`, async (t) => {
      const client = await connectClient(printed);
      t.after(() => client.close());
      const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent.message;

      const abilities = await call('blu-list-abilities', { name_prefix: 'blu-posts' });
      assert.ok(abilities.some(({ name }) => name === 'blu-add-post'));
      const { input_schema: schema } = await call('blu-get-ability-schema', { ability_name: 'blu-add-post' });
      assert.ok('title' in schema.properties);

      const title = `Written over ${transport}`;
      const created = await client.ability('blu-add-post', { title, content: 'High water at six.', status: 'publish' });
      assert.equal(created.statusCode, 201, JSON.stringify(created));
      assert.ok((await publishedTitles(printed)).includes(title));
    });
  }

  test('the printed user and password sign in to WordPress', async () => {
    const response = await fetch(`${printed.siteUrl}/wp-login.php`, {
      method: 'POST',
      body: new URLSearchParams({ log: printed.user, pwd: printed.password }),
      redirect: 'manual',
    });
    assert.equal(response.headers.get('location'), `${printed.siteUrl}/wp-admin/`);
  });

  test("secrets are in private files and in no process's arguments", () => {
    const commands = descendants(running.pid).map((pid) => processFile(pid, 'cmdline'));
    assert.ok(commands.some((command) => command.startsWith(binary)));
    for (const name of ['key', 'site/login-password', 'site/application-password']) {
      const file = join(folder, name);
      assert.equal(statSync(file).mode & 0o077, 0, name);
      assert.ok(!commands.join().includes(readFileSync(file, 'utf8').trim()), name);
    }
  });

  test('a second copy on the same data is refused, and the first goes on', async () => {
    const second = await run(script, [], { env: { ...env, PLATEN_RUN_PORT: 0, PLATEN_RUN_SITE_PORT: 0 } });
    assert.equal(second.code, 1);
    assert.match(second.stderr, /already running/);
    await assertBothConfigurationsWork(printed);
  });

  test('Ctrl-C stops all that it started', async () => {
    const started = descendants(running.pid);
    const { code, stderr } = await running.stop('SIGINT');
    assert.equal(code, 0, stderr);
    assert.equal(await isListening(env.PLATEN_RUN_PORT), false);
    assert.equal(await isListening(env.PLATEN_RUN_SITE_PORT), false);
    assert.deepEqual(started.map((pid) => processFile(pid, 'cmdline')).filter(Boolean), []);
  });

  test('a port that is taken is an error that names the setting', async (t) => {
    const occupant = await startMock(() => ({}));
    t.after(() => occupant.stop());
    for (const setting of ['PLATEN_RUN_PORT', 'PLATEN_RUN_SITE_PORT']) {
      const { code, stderr } = await run(script, [], { env: { ...env, [setting]: occupant.port } });
      assert.equal(code, 1);
      assert.match(stderr, new RegExp(`Port ${occupant.port} .* is taken.* ${setting} `));
    }
  });

  test('a second run keeps the posts, the password and the key', async () => {
    assert.deepEqual(await startScript(), printed);
    assert.ok((await publishedTitles(printed)).includes('Written over stdio'));
    await assertBothConfigurationsWork(printed);
  });

  test('a run on another port, after the key was revoked, prints configurations that work', async () => {
    await running.stop();
    const revoked = await run(binary, ['--data', join(folder, 'platen'), 'key', 'revoke', 'local-assistant'], { env });
    assert.equal(revoked.code, 0, revoked.stderr);

    const moved = await startScript({ PLATEN_RUN_SITE_PORT: await freePort() });
    assert.notDeepEqual(moved.http.headers, printed.http.headers);
    await assertBothConfigurationsWork(moved);
  });
});
