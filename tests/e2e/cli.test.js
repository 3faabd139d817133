// The command line: help, exit codes, `call`, `client-config`, settings and the data folder.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { messagesIn, request } from './json-rpc.js';
import { connectHttp, connectStdio } from './support/client.js';
import { cleanEnvironment, newPlaten } from './support/platen.js';
import { run } from './support/process.js';
import { startWordPress } from './support/wordpress.js';

let site, platen;

const words = (line) => line.split(' ').filter(Boolean);

/** A Platen with an empty data folder, for one test. */
function fresh(t, settings) {
  const own = newPlaten();
  t.after(() => own.stop());
  if (settings !== undefined) writeFileSync(join(own.dataDir, 'platen.toml'), settings);
  return own;
}

before(async () => {
  site = await startWordPress();
  platen = newPlaten();
  // A printed command must quote the folder's name.
  platen.env.PLATEN_DATA = join(platen.dataDir, `Ana's "données" $HOME`);
  await platen.connect(site);
});

after(async () => {
  await platen?.stop();
  await site?.stop();
});

describe('help and exit codes', () => {
  const commands = ['site connect', 'site list', 'site disconnect', 'key create', 'key list', 'key revoke'];
  for (const command of [...commands, 'client-config', 'stdio', 'serve', 'call', 'doctor', 'reference']) {
    test(`${command} --help has an example`, async () => {
      const { code, stdout } = await platen.cli([...words(command), '--help']);
      assert.equal(code, 0);
      assert.match(stdout, new RegExp(`Examples:\n +platen ${command}`));
    });
  }

  test('--help and --version create no data folder', async (t) => {
    const own = fresh(t);
    const folder = join(own.dataDir, 'unmade');
    assert.match((await own.cli(['--data', folder, '--help'])).stdout, /platen site connect/);
    assert.match((await own.cli(['--data', folder, '--version'])).stdout, /\d+\.\d+\.\d+/);
    assert.equal(existsSync(folder), false);
  });

  const mistakes = [
    ['', /--help|site connect/],
    ['sevre', /sevre/],
    ['site', /--help|connect/],
    ['site conect', /conect/],
    ['site connect', /URL/],
    ['key list --verbose', /--verbose/],
    ['client-config emacs', /claude-code/],
    ['client-config cursor --site shop', /shop/],
    ['client-config claude-desktop --url 127.0.0.1:7780', /--url/],
    ['doctor shop', /shop/],
    ['serve --listen 7780', /HOST:PORT/],
    ['stdio --access root', /read.*manage.*full/],
    ['call blu-get-post {id:1}', /JSON object/],
    ['call blu-get-post [1]', /JSON object/],
  ];
  for (const [line, reason] of mistakes) {
    test(`"platen ${line}" fails, and says why on standard error`, async () => {
      const { code, stdout, stderr } = await platen.cli(words(line));
      assert.ok(code > 0, `exit code ${code}`);
      assert.equal(stdout, '');
      assert.match(stderr, reason);
    });
  }

  for (const option of ['--access', '--site']) {
    test(`an empty ${option} is refused, and does not mean the widest access`, async () => {
      assert.ok((await platen.cli(['stdio', option, ''])).code > 0);
    });
  }

  test('a port that is taken is named', async () => {
    const { host } = new URL(site.url);
    const { code, stderr } = await platen.cli(['serve', '--listen', host]);
    assert.equal(code, 1);
    assert.match(stderr, new RegExp(`${host}.*--listen`, 's'));
  });

  test('key create prints the token and nothing else', async () => {
    assert.match((await platen.cli(['key', 'create', 'plain'])).stdout, /^[\w-]{32,}\n$/);
  });
});

describe('--json', () => {
  const cases = [
    ['--json site list', 0, (sites) => sites[0].slug, 'main'],
    ['site list --json', 0, (sites) => sites[0].user, 'admin'],
    ['key create robot --access full --json', 0, (key) => key.access, 'full'],
    ['key list --json', 0, (keys) => keys.at(-1).name, 'robot'],
    ['key revoke robot --json', 0, (key) => key.state, 'revoked'],
    ['doctor main --json', 0, (findings) => findings.every(({ status }) => status === 'ok'), true],
    ['client-config claude-code --json', 0, ({ text }) => text.startsWith('claude mcp add'), true],
    ['site disconnect shop --json', 1, ({ error }) => error.message.includes('shop'), true],
  ];
  for (const [line, expectedCode, pick, expected] of cases) {
    test(`"platen ${line}" prints one JSON value`, async () => {
      const { code, stdout } = await platen.cli(words(line));
      assert.deepEqual([code, pick(JSON.parse(stdout))], [expectedCode, expected]);
    });
  }
});

describe('call', () => {
  async function call(args, options) {
    const { code, stdout } = await platen.cli(['call', ...args], options);
    return { code, ...JSON.parse(stdout) };
  }

  test('it takes parameters from the command line, or from standard input as Windows saves them', async () => {
    const given = await call(['blu/add-post', '{"title": "Ebb", "content": "x"}']);
    const piped = await call(['blu-add-post', '-'], { input: '\uFEFF{\r\n"title": "Flöd", "content": "x"\r\n}\r\n' });
    for (const [{ code, message }, title] of [
      [given, 'Ebb'],
      [piped, 'Flöd'],
    ]) {
      assert.deepEqual([code, (await site.rest('GET', `/wp/v2/posts/${message.id}`)).body.title.rendered], [0, title]);
    }
  });

  test('it lists and describes abilities', async () => {
    assert.equal((await call(['blu-list-abilities', '{"name_prefix": "blu-posts"}'])).message.length, 5);
    assert.equal(
      (await call(['blu-get-ability-schema', '{"ability_name": "blu/get-post"}'])).message.name,
      'blu-get-post',
    );
  });

  test('a failure is printed, with exit code 1', async () => {
    const missing = await call(['blu-get-post', '{"id": 99999}']);
    assert.deepEqual([missing.code, missing.statusCode], [1, 404]);
    const mistyped = await call(['blu-get-psot']);
    assert.deepEqual([mistyped.code, mistyped.did_you_mean[0]], [1, 'blu-get-post']);
  });

  test('--access read writes nothing', async () => {
    const { code, statusCode } = await call(['blu-add-tag', '{"name": "Unwritten"}', '--access', 'read']);
    assert.deepEqual([code, statusCode, (await site.rest('GET', '/wp/v2/tags')).body], [1, 403, []]);
  });
});

describe('client-config', () => {
  const config = async (...args) => (await platen.cli(['client-config', ...args])).stdout;
  const tomlValue = (text, key) => JSON.parse(new RegExp(`^${key} = (.*)$`, 'm').exec(text)[1]);

  /** The arguments that a shell would give to `claude`. */
  async function claudeArguments(line) {
    const { stdout } = await run('bash', ['-c', `claude() { printf '%s\\n' "$@"; }; ${line}`]);
    return stdout.trimEnd().split('\n');
  }

  const commandIn = {
    'claude-code': async (text) => {
      const given = await claudeArguments(text);
      assert.deepEqual(given.slice(0, 4), ['mcp', 'add', 'platen', '--']);
      return { command: given[4], args: given.slice(5) };
    },
    'claude-desktop': (text) => JSON.parse(text).mcpServers.platen,
    cursor: (text) => JSON.parse(text).mcpServers.platen,
    vscode: (text) => JSON.parse(text).servers.platen,
    codex: (text) => ({ command: tomlValue(text, 'command'), args: tomlValue(text, 'args') }),
  };

  async function start(t, { command, args }) {
    const client = await connectStdio({ command, args, cwd: '/', env: { PLATEN_OFFLINE: '1' } });
    t.after(() => client.close());
    return client;
  }

  for (const [name, read] of Object.entries(commandIn)) {
    test(`the command for ${name} works from any folder, without this shell's settings`, async (t) => {
      const client = await start(t, await read(await config(name)));
      const { message } = await client.ability('blu-add-category', { name });
      assert.equal((await site.rest('GET', `/wp/v2/categories/${message.id}`)).body.name, name);
    });
  }

  test('--access is carried into the command', async (t) => {
    const client = await start(t, commandIn.cursor(await config('cursor', '--access', 'read', '--site', 'main')));
    assert.equal((await client.ability('blu-add-category', { name: 'Unwritten' })).statusCode, 403);
  });

  const addressIn = {
    'claude-code': async (text) => (await claudeArguments(text)).find((word) => word.startsWith('http:')),
    cursor: (text) => JSON.parse(text).mcpServers.platen.url,
    vscode: (text) => JSON.parse(text).servers.platen.url,
    codex: (text) => tomlValue(text, 'url'),
  };
  for (const [name, read] of Object.entries(addressIn)) {
    test(`with --url, ${name} gets an address that works and a variable for the key`, async (t) => {
      const server = await platen.serve();
      const text = await config(name, '--url', `${server.url}/`);
      assert.match(text, /PLATEN_TOKEN/);
      const client = await connectHttp(await read(text), { authorization: `Bearer ${await platen.createKey()}` });
      t.after(() => client.close());
      assert.equal((await client.ability('blu-get-post', { id: 1 })).statusCode, 200);
    });
  }
});

describe('settings', () => {
  const limitOf = (megabytes) => `[limits]\nrequest_megabytes = ${megabytes}\n`;

  /** Whether a line of 1.5 MB is served, which shows if the limit in force is over 1 MB. */
  async function takesLongLine(own, env) {
    const input = JSON.stringify(request(1, 'ping')).padEnd(1_500_000);
    const { code, stdout, stderr } = await own.cli(['stdio'], { input, env });
    assert.equal(code, 0, stderr);
    return 'result' in messagesIn(stdout)[0];
  }

  const files = {
    'plain lines': limitOf(1),
    'CRLF, a byte order mark and a comment': `\uFEFF# Größe\n${limitOf(1)}`.replaceAll('\n', '\r\n'),
    'a dotted name and no last line end': 'limits.request_megabytes = 1',
    'a number in quotes': limitOf('"1"'),
  };
  for (const [name, text] of Object.entries(files)) {
    test(`a file with ${name} is read`, async (t) => {
      assert.equal(await takesLongLine(fresh(t, text)), false);
    });
  }

  test('an empty file leaves the defaults', async (t) => {
    assert.equal(await takesLongLine(fresh(t, '')), true);
  });

  test('the environment overrides the file', async (t) => {
    assert.equal(await takesLongLine(fresh(t, limitOf(1)), { PLATEN_LIMITS_REQUEST_MEGABYTES: '2' }), true);
  });

  const mistakes = [
    ['a mistyped name', '[gateway]\nlegasy = true', /line 2.*gateway\.legasy.*gateway\.legacy/s],
    ['a name outside its section', 'legacy = true', /line 1.*(gateway\.legacy|reference settings)/s],
    ['text for a number', limitOf('"lots"'), /line 2.*limits\.request_megabytes.*number/],
    ['a negative number', limitOf(-1), /line 2.*number/],
    ['a fraction', limitOf(1.5), /line 2.*whole number/],
    ['a list for a switch', '[gateway]\nlegacy = ["a", "b"]', /line 2.*true or false/],
    ['a switch for a list', '[gateway]\nnamespaces = true', /line 2.*gateway\.namespaces/],
    ['curly quotes', '[jwt]\nissuer = “me”', /line 2.*straight quotes/s],
    ['UTF-16', Buffer.from(`\uFEFF${limitOf(1)}`, 'utf16le'), /UTF-8/],
  ];
  for (const [name, text, reason] of mistakes) {
    test(`a file with ${name} stops the command, and the message says where`, async (t) => {
      const { code, stderr } = await fresh(t, text).cli(['site', 'list']);
      assert.equal(code, 1);
      assert.match(stderr, /platen\.toml/);
      assert.match(stderr, reason);
    });
  }

  test('a wrong value in the environment names its variable', async () => {
    const { code, stderr } = await platen.cli(['site', 'list'], { env: { PLATEN_GATEWAY_LEGACY: 'maybe' } });
    assert.equal(code, 1);
    assert.match(stderr, /PLATEN_GATEWAY_LEGACY.*true or false/);
  });
});

describe('the data folder', () => {
  test('it is --data, else PLATEN_DATA, else the XDG folder, else in the home folder', async (t) => {
    const own = fresh(t);
    const inside = (path) => join(own.dataDir, path);
    own.env = { ...cleanEnvironment(), PLATEN_OFFLINE: '1', HOME: inside('home'), XDG_DATA_HOME: '' };
    for (const [args, env, folder] of [
      [['--data', inside('option')], { PLATEN_DATA: inside('variable') }, 'option'],
      [[], { PLATEN_DATA: inside('variable'), XDG_DATA_HOME: inside('xdg') }, 'variable'],
      [[], { XDG_DATA_HOME: inside('xdg') }, 'xdg/platen'],
      [[], {}, 'home/.local/share/platen'],
    ]) {
      await own.cli([...args, 'key', 'create', 'first'], { env });
      assert.ok(existsSync(inside(`${folder}/platen.db`)), folder);
    }
  });

  const unusable = {
    'a newer release': [(own) => own.sql('PRAGMA journal_mode = DELETE; PRAGMA user_version = 999'), /newer.*Upgrade/s],
    'another program': [(own) => writeFileSync(join(own.dataDir, 'platen.db'), 'Notes\n'.repeat(999)), /platen\.db/],
  };
  for (const [name, [write, reason]] of Object.entries(unusable)) {
    test(`a store from ${name} is refused, and left untouched`, async (t) => {
      const own = fresh(t);
      await own.createKey();
      await write(own);
      const bytes = () => readFileSync(join(own.dataDir, 'platen.db'));
      const earlier = bytes();
      for (const line of ['key create second', 'stdio', 'doctor']) {
        const { code, stdout, stderr } = await own.cli(words(line));
        assert.equal(code, 1);
        assert.match(stdout + stderr, reason);
      }
      assert.ok(bytes().equals(earlier), 'the file has changed');
    });
  }

  test('a file in place of the folder is named', async (t) => {
    const own = fresh(t, '');
    const { code, stderr } = await own.cli(['--data', join(own.dataDir, 'platen.toml'), 'site', 'list']);
    assert.equal(code, 1);
    assert.match(stderr, /platen\.toml.*--data/s);
  });

  test('several processes may open one new store at once', async (t) => {
    for (let round = 0; round < 5; ++round) {
      const own = fresh(t);
      await Promise.all(Array.from({ length: 12 }, () => own.createKey()));
      assert.equal(await own.sql('SELECT count(*) FROM keys'), '12');
    }
  });

  test('sites that are connected at once to a new store all keep their passwords', async (t) => {
    const own = fresh(t);
    const names = ['one', 'two', 'three', 'four'];
    await Promise.all(names.map((name) => own.connect(site, { name })));
    for (const name of names) assert.equal((await own.cli(['call', 'blu-list-tags', '--site', name])).code, 0);
  });
});
