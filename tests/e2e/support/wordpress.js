// A real, temporary WordPress for a test file. Every method is async unless it says otherwise.
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

import { root, run, start } from './process.js';

const phpFolder = join(import.meta.dirname, 'php');

/**
 * @typedef {object} User
 * @property {number} id
 * @property {string} login `admin` for the administrator, else the role's name.
 * @property {string} password An Application Password with spaces, as WordPress shows it.
 * @property {string} loginPassword The password for wp-login.php.
 */

/** The `Authorization` header for a user's Application Password. */
export function basicAuth({ login, password }) {
  return `Basic ${Buffer.from(`${login}:${password}`).toString('base64')}`;
}

/** A PHP expression for any JSON value, objects as arrays: `` site.php(`return strlen(${phpValue(text)});`) ``. */
export function phpValue(value) {
  return `json_decode('${JSON.stringify(value).replace(/[\\']/g, '\\$&')}', true)`;
}

class Site {
  /** @type {string} Such as `http://127.0.0.1:41234`, without a trailing slash. */
  url;
  /** @type {'7.1' | '6.1'} */
  version;
  /** @type {string} The WordPress folder. */
  dir;
  /** @type {Record<'administrator' | 'editor' | 'author' | 'contributor' | 'subscriber', User>} */
  users;

  #servers;
  #folder;
  #fileCount = 0;

  constructor(servers, url, folder, version) {
    this.#servers = servers;
    this.#folder = folder;
    this.url = url;
    this.version = version;
    this.dir = join(folder, 'wordpress');
  }

  /**
   * Calls the REST API directly, whatever the permalinks are.
   *
   * @param {string} method
   * @param {string} route Such as `/wp/v2/posts?status=draft`.
   * @param {object | Buffer} [body] An object is sent as JSON, and a Buffer as it is.
   * @param {{as?: string | User | null, headers?: object}} [options] `as` is a role, a user, or null for a visitor.
   * @returns {Promise<{status: number, headers: Record<string, string>, body: any}>} Header names are in lower
   *   case. The body is parsed if it is JSON, else text.
   */
  async rest(method, route, body, { as = 'administrator', headers = {} } = {}) {
    const asJson = body !== undefined && body !== null && !Buffer.isBuffer(body);
    const response = await fetch(`${this.url}/?rest_route=${route.replace('?', '&')}`, {
      method,
      headers: {
        ...(as && { authorization: basicAuth(typeof as === 'string' ? this.users[as] : as) }),
        ...(asJson && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: asJson ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    return { status: response.status, headers: Object.fromEntries(response.headers), body: parseIfJson(text) };
  }

  /**
   * Runs PHP (no `<?php`) as the administrator, with WordPress, its admin functions and `$wpdb` loaded, and gives
   * what the code returns: `await site.php('return get_option("blogname");')`. Throws on a PHP error or a
   * returned WP_Error. It is not an HTTP request, so `requests()` does not list it.
   */
  async php(code) {
    const resultFile = join(this.#folder, `result-${++this.#fileCount}.json`);
    const compiled = join(this.#folder, 'opcache');
    mkdirSync(compiled, { recursive: true });
    const settings = [
      'opcache.enable_cli=1',
      'opcache.file_cache_only=1',
      `opcache.file_cache=${compiled}`,
      'opcache.optimization_level=0',
    ];
    const script = [join(phpFolder, 'evaluate.php'), this.dir, new URL(this.url).host, resultFile];
    const { stdout, stderr } = await run('php8.2', [...settings.map((s) => `-d${s}`), ...script], { input: code });
    if (!existsSync(resultFile)) throw new Error(`PHP failed:\n${stderr}${stdout}`);
    return JSON.parse(readFileSync(resultFile, 'utf8'));
  }

  /**
   * Adds a must-use plugin, which holds from the next request on. Not async. `<?php` is optional.
   *
   * @returns {() => void} Removes it.
   */
  addMuPlugin(name, php) {
    // A path is never used twice, so opcache cannot serve an earlier plugin of the same name.
    const file = join(this.dir, 'wp-content/mu-plugins', `${basename(name, '.php')}-${++this.#fileCount}.php`);
    writeFileSync(file, php.trimStart().startsWith('<?php') ? php.trimStart() : `<?php\n${php}`);
    return () => rmSync(file, { force: true });
  }

  /**
   * Copies a plugin's folder into the site and activates it.
   *
   * @param {string} folder
   * @param {{name?: string}} [options] The folder's name in the site, if not its own.
   * @returns {Promise<string>} Its name for WordPress, such as `shop/shop.php`.
   */
  async installPlugin(folder, { name = basename(folder) } = {}) {
    cpSync(folder, join(this.dir, 'wp-content/plugins', name), {
      recursive: true,
      dereference: true,
      preserveTimestamps: true,
    });
    return this.php(`
      $name = ${phpValue(name)};
      $file = array_key_first(get_plugins("/$name")) ?? throw new RuntimeException("$name holds no plugin.");
      return activate_plugin("$name/$file") ?? "$name/$file";`);
  }

  /**
   * The HTTP requests that have reached WordPress so far, oldest first, those of `rest()` included. Not async.
   *
   * @returns {{method: string, uri: string}[]}
   */
  requests() {
    return this.#readLog('requests.jsonl');
  }

  /**
   * The mail that WordPress tried to send, oldest first. Not async.
   *
   * @returns {{to: string | string[], subject: string, message: string}[]}
   */
  mail() {
    return this.#readLog('mail.jsonl');
  }

  /** Stops the servers and removes the site. */
  async stop() {
    await this.#servers.stop();
  }

  #readLog(name) {
    const file = join(this.#folder, 'logs', name);
    if (!existsSync(file)) return [];
    // What follows the last newline is empty, or still being written.
    const lines = readFileSync(file, 'utf8').split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }
}

function parseIfJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

async function createUsers(site, folder) {
  const others = await site.php(`
    foreach (['editor', 'author', 'contributor', 'subscriber'] as $role) {
      $loginPassword = wp_generate_password(24, false);
      $id = wp_insert_user([
        'user_login' => $role, 'user_pass' => $loginPassword, 'user_email' => "$role@example.test", 'role' => $role,
      ]);
      [$password] = WP_Application_Passwords::create_new_application_password($id, ['name' => 'Platen']);
      $password = WP_Application_Passwords::chunk_password($password);
      $users[$role] = ['id' => $id, 'login' => $role, 'password' => $password, 'loginPassword' => $loginPassword];
    }
    return $users;`);
  const read = (name) => readFileSync(join(folder, name), 'utf8');
  const passwords = { password: read('application-password'), loginPassword: read('login-password') };
  return { administrator: { id: 1, login: 'admin', ...passwords }, ...others };
}

/**
 * Starts a fresh WordPress with a block theme and one user for each role. Call `stop()` when done.
 *
 * @param {{version?: '7.1' | '6.1', permalinks?: boolean, title?: string}} [options] With `permalinks: false` they
 *   are plain, and `/wp-json/` is not the REST API.
 * @returns {Promise<Site>}
 */
export async function startWordPress({
  version = process.env.PLATEN_TEST_WORDPRESS ?? '7.1',
  permalinks = true,
  title = 'Test site',
} = {}) {
  const servers = start(join(root, 'scripts/wordpress'), ['--version', version, '--title', title]);
  try {
    const [, url, folder] = await servers.waitFor(/^(http\S+) (.+)\n/m);
    const site = new Site(servers, url, folder, version);
    site.users = await createUsers(site, folder);
    if (!permalinks) await site.php(`update_option('permalink_structure', ''); delete_option('rewrite_rules');`);
    // The name sorts first, so that a plugin which ends the request cannot hide it from the log.
    site.addMuPlugin('0-request-log', readFileSync(join(phpFolder, 'request-log.php'), 'utf8'));
    return site;
  } catch (error) {
    await servers.stop();
    throw error;
  }
}
