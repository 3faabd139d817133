// The program under test, with a data folder of its own. Every method is async unless it says otherwise.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

import { connectHttp, connectStdio } from './client.js';
import { newDatabase } from './postgres.js';
import { root, start, succeed } from './process.js';

/** The program: `PLATEN_BINARY`, or `build/platen`. */
export const binary = resolve(root, process.env.PLATEN_BINARY ?? 'build/platen');

/** This process's environment without Platen's settings or a proxy, either of which would change what is tested. */
export function cleanEnvironment() {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^PLATEN_|_proxy$/i.test(name)));
}

class Platen {
  /** @type {string} The private data folder, where `platen.toml` goes. */
  dataDir = mkdtempSync(join(tmpdir(), 'platen-data-'));
  /** @type {Record<string, string>} The whole environment of every process that this object starts. */
  env;

  #clients = [];
  #processes = [];
  #keyCount = 0;
  #command;

  constructor(env, command) {
    this.#command = command;
    this.env = { ...cleanEnvironment(), PLATEN_DATA: this.dataDir, PLATEN_OFFLINE: '1', ...env };
    if (process.env.PLATEN_TEST_POSTGRES)
      this.env.PLATEN_DATABASE_URL ??= newDatabase(process.env.PLATEN_TEST_POSTGRES);
  }

  /** Runs SQL on the store, behind Platen's back, and gives a line for each row. */
  async sql(input, url = this.env.PLATEN_DATABASE_URL) {
    const [client, ...args] = url
      ? ['psql', '--quiet', '--no-align', '--tuples-only', '--set=ON_ERROR_STOP=1', url]
      : ['sqlite3', '-bail', '-cmd', '.timeout 10000', join(this.dataDir, 'platen.db')];
    return (
      await succeed(client, args, { input, env: { ...cleanEnvironment(), PGOPTIONS: '-c search_path=platen' } })
    ).trim();
  }

  /** All that someone who took the store could read in it. */
  async storedText() {
    if (this.env.PLATEN_DATABASE_URL) return succeed('pg_dump', [this.env.PLATEN_DATABASE_URL]);
    return ['platen.db', 'platen.db-wal'].map((name) => readFileSync(join(this.dataDir, name), 'utf8')).join('');
  }

  /** Starts `platen ARGS` and leaves it running, for a dialogue. Not async. See `start` in process.js. */
  spawn(args, { input, env, cwd } = {}) {
    const [program, ...leading] = this.#command;
    const running = start(program, [...leading, ...args], { input, cwd, env: { ...this.env, ...env } });
    this.#processes.push(running);
    return running;
  }

  /**
   * Runs `platen ARGS` to its end. A failure is not thrown.
   *
   * @param {string[]} args
   * @param {{input?: string, env?: object, cwd?: string}} [options]
   * @returns {Promise<{code: number | null, signal: string | null, stdout: string, stderr: string}>}
   */
  cli(args, { input = '', ...options } = {}) {
    return this.spawn(args, { input, ...options }).exited;
  }

  /**
   * Connects a site from `startWordPress`, and throws if that fails.
   *
   * @param {{name?: string, as?: string, url?: string}} [options] The slug (`main` by default), the role whose
   *   password is stored, and another address for the site, such as a proxy's.
   * @returns {Promise<string>} The slug.
   */
  async connect(site, { name = 'main', as = 'administrator', url = site.url } = {}) {
    const { login, password } = site.users[as];
    await this.#succeed(['site', 'connect', url, '--user', login, '--name', name], { input: `${password}\n` });
    return name;
  }

  /**
   * Creates a key. What is left out takes the command's default, so the level is `read` unless given.
   *
   * @param {{name?: string, access?: 'read' | 'manage' | 'full', sites?: string[], expires?: string}} [options]
   * @returns {Promise<string>} The token.
   */
  async createKey({ name = `key-${++this.#keyCount}`, access, sites = [], expires } = {}) {
    const args = ['key', 'create', name, ...sites.flatMap((slug) => ['--site', slug])];
    if (access) args.push('--access', access);
    if (expires) args.push('--expires', expires);
    return (await this.#succeed(args)).trim();
  }

  /**
   * Starts `platen serve` on a free loopback port, or on `port`.
   *
   * @param {{env?: object, port?: number}} [options]
   * @returns The process (`pid`, `stderr`, `exited`, `stop(signal)`), with `url` and `mcpUrl`.
   */
  async serve({ env, port = 0 } = {}) {
    const server = this.spawn(['serve', '--listen', `127.0.0.1:${port}`], { env });
    const [, url] = await server.waitFor(/^Listening on (http\S+)\n/m);
    return Object.assign(server, { url, mcpUrl: `${url}/wp-json/blu/mcp` });
  }

  /**
   * Starts `platen stdio ARGS` and connects to it. The process's id is `client.transport.pid`.
   *
   * @param {{args?: string[], env?: object}} [options]
   * @returns {Promise<import('./client.js').GatewayClient>}
   */
  async stdioClient({ args = [], env } = {}) {
    const [command, ...leading] = this.#command;
    const server = { command, args: [...leading, 'stdio', ...args], env: { ...this.env, ...env } };
    return this.#keep(await connectStdio(server));
  }

  /**
   * Connects to an MCP address, such as `mcpUrl`, with a bearer token or a whole `Authorization` header
   * (see `basicAuth` in wordpress.js).
   *
   * @param {{token?: string, authorization?: string}} [credential]
   * @returns {Promise<import('./client.js').GatewayClient>}
   */
  async httpClient(url, { token, authorization = token && `Bearer ${token}` } = {}) {
    return this.#keep(await connectHttp(url, authorization ? { authorization } : {}));
  }

  /** Ends every client and process that this object started, and removes the data folder. */
  async stop() {
    await Promise.all(this.#clients.splice(0).map((client) => client.close()));
    await Promise.all(this.#processes.splice(0).map((running) => running.stop()));
    rmSync(this.dataDir, { recursive: true, force: true });
  }

  #keep(client) {
    this.#clients.push(client);
    return client;
  }

  async #succeed(args, options) {
    const { code, signal, stdout, stderr } = await this.cli(args, options);
    if (code !== 0) throw new Error(`platen ${args.join(' ')} failed (${signal ?? code}):\n${stderr}${stdout}`);
    return stdout;
  }
}

/**
 * A Platen with an empty data folder, offline. Not async. Call `stop()` when done.
 *
 * @param {{env?: object, command?: string[]}} [options] Settings for all of its processes, and what starts them.
 */
export function newPlaten({ env, command = [binary] } = {}) {
  return new Platen(env, command);
}
