// The site that every benchmark uses, with the ways to reach it.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { startPanel } from '../../tests/e2e/hosting/support/panel.js';
import { binary, newPlaten } from '../../tests/e2e/support/platen.js';
import { root } from '../../tests/e2e/support/process.js';
import { basicAuth, phpValue, startWordPress } from '../../tests/e2e/support/wordpress.js';
import { HttpClient, HttpSession, StdioSession } from './clients.js';
import { post, seededRandom } from './content.js';

// Both contenders run without their throttles, which would otherwise be what is measured.
const unthrottled = { PLATEN_LIMITS_REQUESTS_PER_MINUTE: '6000000' };

export class Stage {
  http = new HttpClient();
  platen = newPlaten({ env: unthrottled });
  site;

  #token;
  #cleanUps = [];

  /** A site of fifty 400-word posts, connected to Platen. */
  static async open() {
    const stage = new Stage();
    try {
      await stage.#prepare();
    } catch (error) {
      await stage.close();
      throw error;
    }
    return stage;
  }

  /** A plain REST call as the administrator. Gives the reply's text, and throws on a failure. */
  async rest(method, route, body) {
    const headers = { authorization: basicAuth(this.site.users.administrator) };
    const { status, text } = await this.http.send(method, `${this.site.url}/wp-json${route}`, headers, body);
    assert.ok(status < 300, text);
    return text;
  }

  /** A fresh `platen serve`. */
  async serve(options) {
    const server = await this.platen.serve(options);
    this.#cleanUps.push(() => server.stop());
    return server;
  }

  /** A session over HTTP with a fresh `platen serve`, at the Manage level. */
  async platenOverHttp(options) {
    const { mcpUrl } = await this.serve(options);
    return new HttpSession(this.http, mcpUrl, this.#token).initialize();
  }

  /** A Platen of its own that hosts sites, with a `session` on its /mcp at the Full level. */
  async panel() {
    const panel = await startPanel({ env: unthrottled });
    this.#cleanUps.push(() => panel.stop());
    const session = await new HttpSession(this.http, `${panel.url}/mcp`, panel.token).initialize();
    return Object.assign(panel, { session });
  }

  platenOverStdio() {
    return this.#overStdio({ command: binary, args: ['stdio'], env: this.platen.env });
  }

  mcpWordPress() {
    const { login, password } = this.site.users.administrator;
    return this.#overStdio({
      command: process.execPath,
      args: [join(root, 'node_modules/mcp-wordpress/bin/mcp-wordpress.js')],
      env: {
        PATH: process.env.PATH,
        WORDPRESS_SITE_URL: this.site.url,
        WORDPRESS_USERNAME: login,
        WORDPRESS_APP_PASSWORD: password,
        ALLOW_INSECURE_HTTP: 'true',
        ALLOW_PRIVATE_URLS: 'true',
        RATE_LIMIT: '6000000',
      },
    });
  }

  /** Ends the processes that a benchmark started, so that they do not weigh on the next. */
  async clear() {
    await Promise.all(this.#cleanUps.splice(0).map((cleanUp) => cleanUp()));
  }

  async close() {
    this.http.close();
    await this.clear();
    await this.platen.stop();
    await this.site?.stop();
  }

  async #prepare() {
    const random = seededRandom(50);
    const posts = Array.from({ length: 50 }, () => post(random));
    this.site = await startWordPress();
    await this.site.php(`
      wp_delete_post(1, true);
      foreach (${phpValue(posts)} as $post) {
        wp_insert_post(['post_title' => $post['title'], 'post_content' => $post['content'], 'post_status' => 'publish']);
      }`);
    await this.platen.connect(this.site);
    this.#token = await this.platen.createKey({ access: 'manage' });
  }

  #overStdio(server) {
    const session = new StdioSession(server);
    this.#cleanUps.push(() => session.close());
    return session.initialize();
  }
}
