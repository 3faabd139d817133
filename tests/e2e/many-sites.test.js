// Two sites behind one connection: choosing one, being held to one, and one not holding up the other.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';

import { callsOf, viewsOf } from './abilities-support.js';
import { newPlaten } from './support/platen.js';
import { DROP, startProxy } from './support/proxy.js';
import { basicAuth, startWordPress } from './support/wordpress.js';

const [blog, shop] = await Promise.all([startWordPress({ title: 'Blog' }), startWordPress({ title: 'Shop' })]);
const shopProxy = await startProxy(shop.url, undefined, { rewrite: true });
const platen = newPlaten();
after(async () => {
  await platen.stop();
  await Promise.all([shopProxy.stop(), blog.stop(), shop.stop()]);
});
await platen.connect(blog, { name: 'blog' });
await platen.connect(shop, { name: 'shop', url: shopProxy.url });
const server = await platen.serve();
const everySite = await platen.createKey({ access: 'manage' });
const shopOnly = await platen.createKey({ access: 'manage', sites: ['shop'] });
const client = await platen.stdioClient();
const { callRaw, succeed, refuse } = callsOf(client);

const overHttp = (token, path = '/wp-json/blu/mcp') => platen.httpClient(server.url + path, { token });
const titleOf = async (through, site) =>
  (await callsOf(through).succeed('blu-get-general-settings', {}, { site })).message.title;
const postsNamed = (site, title) => viewsOf(site).stored(`posts?status=any&search=${title}`);

/** Makes the shop's proxy handle requests in another way, for one test. */
function interceptShop(t, handler) {
  const earlier = shopProxy.handler;
  shopProxy.handler = handler;
  t.after(() => (shopProxy.handler = earlier));
}

describe('a caller who reaches both', () => {
  test('sees the same three tools, each with an optional site', async () => {
    const { tools } = await client.listTools();
    assert.equal(tools.length, 3);
    for (const { inputSchema } of tools) {
      assert.deepEqual(
        [inputSchema.properties.site.type, inputSchema.required?.includes('site') ?? false],
        ['string', false],
      );
      assert.ok(inputSchema.properties.site.description);
    }
  });

  test('lists them without naming one', async () => {
    assert.deepEqual((await succeed('platen-list-sites')).message, [
      { site: 'blog', title: 'Blog', url: blog.url },
      { site: 'shop', title: 'Shop', url: shopProxy.url },
    ]);
  });

  test('gets answers that name their site, errors too', async () => {
    for (const [site, title] of Object.entries({ blog: 'Blog', shop: 'Shop' })) {
      const answer = await succeed('blu-get-general-settings', {}, { site });
      assert.deepEqual([answer.site, answer.message.title], [site, title]);
      assert.equal((await refuse(404, 'blu-get-post', { id: 404 }, { site })).site, site);
    }
  });

  for (const [what, site, status] of [
    ['no site', undefined, 400],
    ['an empty site', '', 400],
    ['an unknown site', 'sho', 404],
  ]) {
    test(`is given the choices for ${what}, and nothing is written`, async () => {
      const answer = await refuse(status, 'blu-add-post', { title: 'Astray', content: 'Lost' }, { site });
      assert.match(JSON.stringify(answer), /blog.*shop/);
      assert.deepEqual([await postsNamed(blog, 'Astray'), await postsNamed(shop, 'Astray')], [[], []]);
    });
  }

  for (const [where, title, parameters, options] of [
    ['beside the parameters', 'Beside', {}, { site: 'shop' }],
    ['among the parameters', 'Among', { site: 'shop' }, {}],
    ['in both places', 'Twice', { site: 'shop' }, { site: 'shop' }],
  ]) {
    test(`writes to the site that is named ${where}, which never sees that argument`, async () => {
      const earlier = shopProxy.requests.length;
      const answer = await succeed('blu-add-post', { title, content: 'Text', ...parameters }, options);
      assert.deepEqual([answer.site, answer.not_applied], ['shop', undefined]);
      for (const { url, body } of shopProxy.requests.slice(earlier))
        assert.doesNotMatch(url + body, /[?&]site=|"site"/);
      assert.deepEqual([(await postsNamed(shop, title)).length, await postsNamed(blog, title)], [1, []]);
    });
  }

  test('is refused when the two places name different sites', async () => {
    const result = await callRaw('blu-add-post', { title: 'Torn', content: 'Text', site: 'blog' }, { site: 'shop' });
    assert.equal(result.isError, true);
    assert.match(result.content[0].text, /site/);
    assert.deepEqual([await postsNamed(blog, 'Torn'), await postsNamed(shop, 'Torn')], [[], []]);
  });

  test('is refused a site that is not a string', async () => {
    const { isError, content } = await callRaw('blu-posts-search', {}, { site: ['blog', 'shop'] });
    assert.equal(isError, true);
    assert.match(content[0].text, /invalid input\. Reason: .*site/);
  });

  test("finds each site's own routes and post types", async (t) => {
    t.after(
      shop.addMuPlugin('crates', `add_action('init', fn() => register_post_type('crate', ['show_in_rest' => true]));`),
    );
    await succeed('blu-cpt-search', { post_type: 'crate' }, { site: 'shop' });
    await refuse(400, 'blu-cpt-search', { post_type: 'crate' }, { site: 'blog' });
    await succeed('blu-get-function-details', { route: '/wp/v2/crate', method: 'GET' }, { site: 'shop' });
    await refuse(404, 'blu-get-function-details', { route: '/wp/v2/crate', method: 'GET' }, { site: 'blog' });
  });

  test('names the site of each tool in legacy mode too', async () => {
    const legacy = await platen.stdioClient({ env: { PLATEN_GATEWAY_LEGACY: 'true' } });
    const name = 'blu-get-general-settings';
    const { tools } = await legacy.listTools();
    assert.equal(tools.find((tool) => tool.name === name).inputSchema.properties.site.type, 'string');
    const { structuredContent } = await legacy.callTool({ name, arguments: { site: 'shop' } });
    assert.deepEqual([structuredContent.site, structuredContent.message.title], ['shop', 'Shop']);
    assert.equal((await legacy.callTool({ name })).isError, true);
  });
});

describe('a caller who is held to one', () => {
  const shopAdministrator = { authorization: basicAuth(shop.users.administrator) };

  for (const [how, connect] of [
    ['--site', () => platen.stdioClient({ args: ['--site', 'shop'] })],
    ['the path', () => overHttp(everySite, '/sites/shop/mcp')],
    ['its key', () => overHttp(shopOnly)],
    ['an Application Password', () => platen.httpClient(`${server.url}/sites/shop/mcp`, shopAdministrator)],
  ]) {
    test(`by ${how} needs no site argument, and neither sees nor reaches the other`, async () => {
      const held = await connect();
      const { call, succeed } = callsOf(held);
      const requests = await viewsOf(blog).requestsDuring(async () => {
        assert.ok((await held.listTools()).tools.every((tool) => !tool.inputSchema.properties.site));
        assert.deepEqual([await titleOf(held), await titleOf(held, 'shop')], ['Shop', 'Shop']);
        assert.doesNotMatch(JSON.stringify(await succeed('platen-list-sites')), /blog/i);
        const other = await call('blu-posts-search', {}, { site: 'blog' });
        const unknown = await call('blu-posts-search', {}, { site: 'none' });
        assert.equal(other.status, 'error');
        assert.equal(JSON.stringify(other).replaceAll('blog', 'none'), JSON.stringify(unknown));
        assert.deepEqual(await call('blu-posts-search', { site: 'blog' }), other);
      });
      assert.deepEqual(requests, []);
    });
  }

  test("cannot connect at another site's path, which looks like that of no site", async () => {
    const statusAt = (path) => overHttp(shopOnly, path).then(assert.fail, (error) => error.code);
    const status = await statusAt('/sites/blog/mcp');
    assert.ok([401, 403, 404].includes(status), `${status}`);
    assert.equal(await statusAt('/sites/none/mcp'), status);
  });

  test('an Application Password is not tried on a site that the path does not name', async () => {
    const requests = await viewsOf(blog).requestsDuring(() =>
      assert.rejects(platen.httpClient(server.mcpUrl, shopAdministrator), /\/sites\//),
    );
    assert.deepEqual(requests, []);
  });
});

describe('one site in trouble', () => {
  for (const [transport, connect] of [
    ['stdio', () => platen.stdioClient()],
    ['HTTP', () => overHttp(everySite)],
  ]) {
    test(`does not hold up the other while it is slow, over ${transport}`, async (t) => {
      const caller = await connect();
      const [arrived, released] = [Promise.withResolvers(), Promise.withResolvers()];
      t.after(released.resolve);
      interceptShop(t, async () => {
        arrived.resolve();
        await released.promise;
      });
      const waiting = Array.from({ length: 20 }, () => titleOf(caller, 'shop'));
      await arrived.promise;
      assert.equal(await titleOf(caller, 'blog'), 'Blog');
      assert.equal((await caller.listTools()).tools.length, 3);
      const listed = await caller.callTool({ name: 'blu-list-abilities', arguments: { site: 'blog' } });
      assert.equal(listed.structuredContent.status, 'success');
      released.resolve();
      assert.deepEqual(await Promise.all(waiting), Array(20).fill('Shop'));
    });
  }

  test('is named in the error while it is down, and the other still works', async (t) => {
    interceptShop(t, () => DROP);
    assert.equal((await refuse(502, 'blu-posts-search', {}, { site: 'shop' })).site, 'shop');
    assert.equal(await titleOf(client, 'blog'), 'Blog');
  });
});
