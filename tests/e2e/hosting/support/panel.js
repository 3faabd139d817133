// A Platen that hosts sites, and a client of its panel. Every method is async.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { binary, newPlaten } from '../../support/platen.js';
import { freePort, root } from '../../support/process.js';
import { HostedSite } from './hosted-site.js';
import { OrdinaryUser } from './ordinary-user.js';

/** What sites are made from. `scripts/test hosting` fetches both. */
export const wordpressFolder = join(root, '.cache/wordpress/7.1');
export const wpCliFile = join(root, '.cache/wp-cli.phar');

function encode(body) {
  if (body === undefined || body instanceof FormData) return { body };
  if (Buffer.isBuffer(body)) return { body, type: 'application/octet-stream' };
  return { body: JSON.stringify(body), type: 'application/json' };
}

class Panel {
  /** The program: see `newPlaten`. */
  platen;
  /** The running `platen serve`. */
  server;
  /** @type {string} The panel's address, such as `http://127.0.0.1:41234`. */
  url;
  /** @type {number} The port of the sites. */
  port;
  /** @type {string} A Full key, which every call uses unless given another. */
  token;
  /** @type {string} */
  dataDir;

  #user;

  constructor({ env, port, user, command }) {
    const readable = (path) => user?.readable(path) ?? path;
    this.#user = user;
    this.port = port;
    this.platen = newPlaten({
      command: command ?? [...(user?.prefix ?? []), readable(binary)],
      env: {
        ...user?.env,
        PLATEN_HOSTING_WORDPRESS: readable(wordpressFolder),
        PLATEN_HOSTING_WP_CLI: readable(wpCliFile),
        PLATEN_HOSTING_HTTP_PORT: String(port),
        ...env,
      },
    });
    this.dataDir = this.platen.dataDir;
    user?.own(this.dataDir);
  }

  /**
   * Calls the REST API. A failure is not thrown.
   *
   * @param {{query?: object, body?: object | Buffer | FormData, token?: string | null, headers?: object}} [options]
   *   With `token: null` no key is sent.
   * @returns {Promise<{status: number, headers: Record<string, string>, body: any, bytes: Buffer}>} Header names are
   *   in lower case. The body is null unless it is JSON.
   */
  async api(method, path, { query = {}, body, token = this.token, headers } = {}) {
    const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== undefined));
    const content = encode(body);
    const response = await fetch(this.url + path + (search.size ? `?${search}` : ''), {
      method,
      body: content.body,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(content.type && { 'content-type': content.type }),
        ...headers,
      },
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const isJson = bytes.length > 0 && response.headers.get('content-type')?.startsWith('application/json');
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      cookies: response.headers.getSetCookie(),
      body: isJson ? JSON.parse(bytes) : null,
      bytes,
    };
  }

  /** A call that must succeed. Gives the body. */
  async ok(method, path, options) {
    const { status, body, bytes } = await this.api(method, path, options);
    if (status < 200 || status > 299) assert.fail(`${method} ${path} answered ${status}: ${bytes}`);
    return body;
  }

  /** Waits for a job to end, however it ends, and gives it with its whole log as `logs`. */
  async finished(jobId) {
    const logs = [];
    for (let logAfter = 0; ;) {
      const page = await this.ok('GET', `/api/jobs/${jobId}`, { query: { logAfter } });
      logs.push(...page.logs);
      logAfter = page.lastSeq;
      if (page.job.finishedAt && page.logs.length === 0) return { ...page.job, logs };
      // Often enough to add little to a short job, and seldom enough for the limit on requests.
      if (!page.job.finishedAt) await sleep(100);
    }
  }

  /** A call that must start a job, which must succeed. Gives the job, as `finished` does. */
  async job(method, path, options) {
    const { status, body, bytes } = await this.api(method, path, options);
    assert.equal(status, 202, `${method} ${path} answered ${status}: ${bytes}`);
    const job = await this.finished(body.job.id);
    const log = job.logs.map(({ message }) => message).join('\n');
    assert.equal(job.status, 'succeeded', `${job.type} ${job.status}: ${job.error}\n${log}`);
    return job;
  }

  /** Creates a key and gives its token. The options are those of `createKey`: the level is `read` unless given. */
  key(options) {
    return this.platen.createKey(options);
  }

  /** The official SDK's client on /mcp. See `tool` in client.js. */
  mcp({ token = this.token } = {}) {
    return this.platen.httpClient(`${this.url}/mcp`, { token });
  }

  /**
   * Creates a site, with its slug for a title and the user `admin` unless the fields say otherwise.
   *
   * @returns {Promise<HostedSite>}
   */
  async createSite({ slug, ...fields } = {}) {
    const body = { slug, title: slug, adminUser: 'admin', ...fields };
    const { siteSlug, result } = await this.job('POST', '/api/sites', { body });
    return new HostedSite(this, { ...body, ...result, slug: siteSlug });
  }

  /** Ends `platen serve` with the signal, unless it has ended, and starts it again at the same address. */
  async restart({ signal, env } = {}) {
    await this.server.stop(signal);
    this.server = await this.platen.serve({ port: Number(new URL(this.url).port), env });
  }

  /** Stops Platen and all that it hosts, and removes its data. */
  async stop() {
    await this.server?.stop();
    const { code, stderr } = await this.platen.cli(['down']);
    await this.platen.stop();
    this.#user?.remove();
    assert.equal(code, 0, `platen down failed:\n${stderr}`);
  }
}

/**
 * Starts `platen serve`, offline and with no sites. Call `stop()` when done.
 *
 * @param {{env?: object, user?: boolean, port?: number, command?: string[], prepare?: Function}} [options] With
 *   `user`, nothing runs as root. `port` is that of the sites, and `command` what starts Platen. `prepare` is given
 *   the panel while its data folder is still empty.
 * @returns {Promise<Panel>}
 */
export async function startPanel({ env, user = false, port, command, prepare } = {}) {
  const ordinaryUser = user && process.getuid() === 0 ? new OrdinaryUser() : null;
  const panel = new Panel({ env, port: port ?? (await freePort()), user: ordinaryUser, command });
  try {
    await prepare?.(panel);
    panel.token = await panel.key({ name: 'tests', access: 'full' });
    panel.server = await panel.platen.serve();
    panel.url = panel.server.url;
    await panel.ok('PUT', '/api/settings', { body: { defaultAdminEmail: 'admin@example.test' } });
    return panel;
  } catch (error) {
    // The first failure is the one to report.
    await panel.stop().catch(() => {});
    throw error;
  }
}
