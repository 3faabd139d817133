// A WordPress with a shop, and a Platen that is connected to it.
import assert from 'node:assert/strict';

import { newPlaten } from './platen.js';
import { installWooCommerce } from './woocommerce.js';
import { startWordPress } from './wordpress.js';

/** An id that nothing has. */
export const unknown = 99999;

export const ids = (items) => items.map(({ id }) => id);
export const names = (items) => items.map(({ name }) => name);

/** Asserts that `item` has these keys with these values, whatever else it has. */
export function assertHas(item, expected) {
  const found = Object.fromEntries(Object.keys(expected).map((key) => [key, item[key]]));
  assert.deepEqual(found, expected, `Expected ${JSON.stringify(expected)} in ${JSON.stringify(item)}`);
}

/** Create it, then `await start()`, and call `stop()` when done. Routes are relative to `/wc/v3`. */
export class Shop {
  site;
  platen = newPlaten();
  /** @type {import('./client.js').GatewayClient} Platen over stdio, as the administrator. */
  client;
  /** @type {string} The plugin's name for WordPress. */
  plugin;

  async start() {
    this.site = await startWordPress();
    this.plugin = await installWooCommerce(this.site);
    await this.platen.connect(this.site);
    this.client = await this.platen.stdioClient();
  }

  async stop() {
    await this.platen.stop();
    await this.site?.stop();
  }

  /** Calls the shop directly, and gives the body of a reply that must be a success. */
  async rest(method, route, body) {
    const reply = await this.site.rest(method, `/wc/v3${route}`, body);
    assert.ok(reply.status < 300, `${method} ${route}: ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  /** Reads an item or a list directly, with raw texts. */
  read(route) {
    return this.rest('GET', `${route}${route.includes('?') ? '&' : '?'}context=edit`);
  }

  async exists(route) {
    return (await this.site.rest('GET', `/wc/v3${route}`)).status !== 404;
  }

  /** Creates an item directly, and gives it with a `route` that does not show among its keys. */
  async add(collection, fields) {
    const item = await this.rest('POST', collection, fields);
    return Object.defineProperty(item, 'route', { value: `${collection}/${item.id}` });
  }

  addProduct(fields) {
    return this.add('/products', { name: 'Mug', regular_price: '10', ...fields });
  }

  /** Calls an ability that must succeed. */
  async succeed(name, parameters, client = this.client) {
    const answer = await client.ability(name, parameters);
    assert.ok(!(answer.statusCode >= 400), `${name} failed: ${JSON.stringify(answer)}`);
    return answer;
  }

  /** Calls an ability that must answer with `status`, and must send no write to the site. */
  async unwritten(status, name, parameters, client = this.client) {
    const earlier = this.site.requests().length;
    const answer = await client.ability(name, parameters);
    assert.equal(answer.statusCode, status, JSON.stringify(answer));
    const writes = this.site
      .requests()
      .slice(earlier)
      .filter(({ method }) => !['GET', 'OPTIONS'].includes(method));
    assert.deepEqual(writes, []);
    return answer;
  }
}

/** The name and parameters of the ability that sends a request to the shop: `client.ability(...api('GET', route))`. */
export function api(method, route, data, options) {
  return ['blu-run-api-function', { method, route: `/wc/v3${route}`, data, ...options }];
}
