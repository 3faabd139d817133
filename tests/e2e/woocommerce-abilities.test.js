// The blu-wc-* and woocommerce-* abilities, and who may see what of a shop.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { portabilityFaults } from './support/portable-tools.js';
import { api, assertHas, ids, names, Shop, unknown } from './support/shop.js';
import { basicAuth, phpValue } from './support/wordpress.js';

const taxonomies = [
  { one: 'category', many: 'categories', taxonomy: 'product_cat', row: ['id', 'name', 'parent'] },
  { one: 'tag', many: 'tags', taxonomy: 'product_tag', row: ['id', 'name'] },
  { one: 'brand', many: 'brands', taxonomy: 'product_brand', row: ['id', 'name'] },
];
const totals = ['coupons', 'customers', 'orders', 'products', 'reviews'];
const shopAbilities = [
  ...['products-search', 'get-product', 'add-product', 'update-product', 'delete-product', 'orders-search'],
  ...taxonomies.flatMap(({ one, many }) => [
    `list-product-${many}`,
    ...['add', 'update', 'delete'].map((verb) => `${verb}-product-${one}`),
  ]),
  ...totals.map((report) => `reports-${report}-totals`),
  'reports-sales',
].map((name) => `blu-wc-${name}`);
const restAbilities = [
  ...['list', 'get', 'create', 'update', 'delete'].map((verb) => `woocommerce-products-${verb}`),
  ...['list', 'get', 'create', 'update'].map((verb) => `woocommerce-orders-${verb}`),
];

const shop = new Shop();
let legacy;

before(async () => {
  await shop.start();
  legacy = await shop.platen.stdioClient({ env: { PLATEN_GATEWAY_LEGACY: 'true' } });
});

after(() => shop.stop());

const tool = async (name, args) => (await shop.client.callTool({ name, arguments: args })).structuredContent.message;
const list = (filters) => tool('blu-list-abilities', filters);
const schemaOf = (name) => tool('blu-get-ability-schema', { ability_name: name });
const message = async (name, parameters) => (await shop.succeed(name, parameters)).message;
const sorted = (items) => names(items).sort();

describe('the catalog', () => {
  test('has the 24 blu-wc abilities and the nine woocommerce ones', async () => {
    assert.deepEqual(sorted(await list({ name_prefix: 'blu-wc' })), shopAbilities.toSorted());
    assert.deepEqual(sorted(await list({ name_prefix: 'woocommerce/' })), restAbilities.toSorted());
  });

  test('finds them by group', async () => {
    assert.equal((await list({ name_prefix: 'blu-wc-products' })).length, 17);
    assert.deepEqual(
      sorted(await list({ name_prefix: 'blu-wc-products', search: 'category' })),
      shopAbilities.filter((name) => name.includes('categor')).sort(),
    );
  });

  test('annotates them by what they do', async () => {
    const found = Object.fromEntries((await list({})).map(({ name, annotations }) => [name, annotations]));
    for (const name of shopAbilities) {
      const [, verb] = name.match(/^blu-wc-(add|update|delete)?/);
      assertHas(found[name], { readonly: !verb, destructive: verb === 'delete', idempotent: verb !== 'add' });
    }
    for (const name of restAbilities) assert.equal(found[name].readonly === true, /list|get/.test(name), name);
  });

  test("gives the woocommerce abilities their routes' arguments", async () => {
    const schema = async (name) => (await schemaOf(`woocommerce-${name}`)).input_schema;
    assert.ok((await schema('products-list')).properties.sku);
    assert.ok((await schema('orders-create')).properties.line_items);
    for (const name of ['products-get', 'products-update', 'products-delete', 'orders-get', 'orders-update']) {
      const { properties, required } = await schema(name);
      assert.deepEqual([properties.id.type, required], ['integer', ['id']]);
    }
  });

  test('has only schemas that every client takes, in both modes', async () => {
    const [{ tools: three }, { tools: all }] = [await shop.client.listTools(), await legacy.listTools()];
    assert.equal(three.length, 3);
    assert.deepEqual(
      [...shopAbilities, ...restAbilities].filter((name) => !names(all).includes(name)),
      [],
    );
    assert.deepEqual(portabilityFaults([...three, ...all]), []);
  });
});

describe('finding products', () => {
  let lamps;

  before(async () => {
    const lamp = (_, index) => ({
      name: `Lamp ${index}`,
      regular_price: '5',
      description: 'A long story. '.repeat(50),
    });
    ({ create: lamps } = await shop.rest('POST', '/products/batch', { create: Array.from({ length: 11 }, lamp) }));
  });

  test('a search is paged, ten at a time unless told otherwise', async () => {
    const first = await shop.succeed('blu-wc-products-search', { search: 'lamp' });
    assertHas(first, { statusCode: 200, total: 11, page: 1, pages: 2 });
    assert.equal(first.message.length, 10);
    const last = await message('blu-wc-products-search', { search: 'lamp', per_page: '5', page: 3, orderby: 'id' });
    assert.deepEqual(ids(last), [lamps[0].id]);
    assert.deepEqual(await message('blu-wc-products-search', { search: 'lamp', page: 9 }), []);
  });

  test("a search takes a category's name, and refuses one that is unknown", async () => {
    const { id } = await shop.add('/products/categories', { name: 'Lanterns' });
    await shop.rest('PUT', `/products/${lamps[0].id}`, { categories: [{ id }] });
    assert.deepEqual(ids(await message('blu-wc-products-search', { category: 'lanterns' })), [lamps[0].id]);
    await shop.unwritten(400, 'blu-wc-products-search', { category: 'Candles' });
  });

  test("a write's shipping_class is sent as the slug that it is", async () => {
    const earlier = shop.site.requests().length;
    await shop.succeed('blu-wc-update-product', { id: lamps[0].id, shipping_class: 'heavy' });
    assert.doesNotMatch(JSON.stringify(shop.site.requests().slice(earlier)), /shipping_classes/);
  });

  test('a list of ten is at most a tenth of the whole reply', async () => {
    const rows = await message('blu-wc-products-search', { search: 'lamp' });
    assertHas(rows[0], { status: 'publish', price: '5', description: undefined, _links: undefined });
    assert.ok(JSON.stringify(rows).length * 10 <= JSON.stringify(await shop.read('/products?search=lamp')).length);
  });

  test('_fields picks other fields, or all', async () => {
    const [{ id, name, regular_price }] = lamps;
    const picked = { include: [id], _fields: 'name,regular_price' };
    assert.deepEqual(await message('blu-wc-products-search', picked), [{ name, regular_price }]);
    assert.deepEqual(await message('blu-wc-get-product', { id, _fields: 'name' }), { name });
    const whole = await message('blu-wc-get-product', { id, _fields: '*' });
    assert.ok(whole._links && whole.price_html);
  });

  test('one product has its raw texts, a null stock threshold and dates without a zone', async () => {
    const { id, date_created } = await shop.addProduct({ description: 'One\n\nTwo', manage_stock: true });
    const expected = { id, description: 'One\n\nTwo', low_stock_amount: null, date_created, _links: undefined };
    const answer = await shop.succeed('blu-wc-get-product', { id });
    assertHas(answer.message, { ...expected, price_html: undefined });
    assert.match(answer.version, /^\w+$/);
    assertHas(await shop.succeed('woocommerce-products-get', { id }), expected);
    // The client checks an answer against the output schema of the tool that it has listed.
    await legacy.listTools();
    const { structuredContent } = await legacy.callTool({ name: 'woocommerce-products-get', arguments: { id } });
    assertHas(structuredContent, expected);
  });

  for (const [what, name, parameters, status] of [
    ['an unknown product', 'blu-wc-get-product', { id: unknown }, 404],
    ['an unknown product, for an ability with bare answers', 'woocommerce-products-get', { id: unknown }, 404],
    ['an unknown order', 'woocommerce-orders-get', { id: unknown }, 404],
    ['a missing id', 'blu-wc-get-product', {}, 400],
    ['an id that is text', 'woocommerce-products-get', { id: 'mug' }, 400],
    ['a page of over 100', 'blu-wc-products-search', { per_page: 101 }, 400],
    ['a filter that the route lacks', 'blu-wc-products-search', { colour: 'red' }, 400],
    ['a status that orders lack', 'blu-wc-orders-search', { status: 'lost' }, 400],
    ['a period that reports lack', 'blu-wc-reports-sales', { period: 'aeon' }, 400],
    ['a product without a name', 'blu-wc-add-product', { regular_price: '5' }, 400],
    ['a status that products lack', 'blu-wc-add-product', { name: 'Mug', status: 'lost' }, 400],
  ]) {
    test(`${what} is ${status}, with a hint`, async () => {
      assert.match((await shop.unwritten(status, name, parameters)).hint, /\w/);
    });
  }
});

describe('writing products', () => {
  test('a new product is a draft unless told otherwise, and the answer does not echo its texts', async () => {
    const fields = { name: 'Jug', description: 'Holds a litre.', short_description: 'A jug.', regular_price: '9.50' };
    const answer = await shop.succeed('blu-wc-add-product', { ...fields, sale_price: '8', sku: 'JUG' });
    assertHas(answer, { statusCode: 201, not_applied: undefined });
    assertHas(answer.message, { name: 'Jug', description: undefined });
    assertHas(await shop.read(`/products/${answer.message.id}`), {
      ...fields,
      price: '8',
      sku: 'JUG',
      status: 'draft',
    });
    const { id } = await message('blu-wc-add-product', { name: 'Jar', status: 'publish' });
    assert.equal((await shop.read(`/products/${id}`)).status, 'publish');
  });

  test('variation_attributes make a variable product with one variation for any choice', async () => {
    const variation_attributes = [
      { name: 'Size', terms: ['S', 'M'] },
      { name: 'Colour', terms: ['Red'] },
    ];
    const answer = await shop.succeed('blu-wc-add-product', { name: 'Shirt', regular_price: 20, variation_attributes });
    assertHas(answer, { statusCode: 200, not_applied: undefined });
    const { type, attributes } = await shop.read(`/products/${answer.message.id}`);
    assert.deepEqual([type, attributes.length], ['variable', 2]);
    for (const [position, { name, terms }] of variation_attributes.entries()) {
      assertHas(attributes[position], { id: 0, name, options: terms, position, visible: true, variation: true });
    }
    const variations = await shop.read(`/products/${answer.message.id}/variations`);
    assert.deepEqual(
      variations.map(({ regular_price, attributes }) => [regular_price, attributes]),
      [['20', []]],
    );
  });

  test('an empty variation_attributes makes a simple product', async () => {
    const answer = await shop.succeed('blu-wc-add-product', { name: 'Cap', variation_attributes: [] });
    assertHas(answer, { statusCode: 201, not_applied: undefined });
    assert.equal((await shop.read(`/products/${answer.message.id}`)).type, 'simple');
  });

  test('an update leaves the status as it is', async () => {
    const { id, route } = await shop.addProduct();
    assert.equal((await shop.succeed('blu-wc-update-product', { id, name: 'Cup' })).statusCode, 200);
    assertHas(await shop.read(route), { name: 'Cup', status: 'publish', regular_price: '10' });
  });

  test('an update adds terms, replace_terms sets them, and an empty list clears them', async () => {
    const [old, added] = [{}, {}];
    for (const { many } of taxonomies) {
      const { create } = await shop.rest('POST', `/products/${many}/batch`, { create: [{ name: 'A' }, { name: 'B' }] });
      [old[many], added[many]] = create.map(({ id }) => [{ id }]);
    }
    const { id, route } = await shop.addProduct(old);
    for (const [change, expected] of [
      [
        added,
        [
          ['A', 'B'],
          ['A', 'B'],
          ['A', 'B'],
        ],
      ],
      [{ ...added, replace_terms: true }, [['B'], ['B'], ['B']]],
      [{ categories: [], tags: [] }, [['Uncategorized'], [], ['B']]],
    ]) {
      await shop.succeed('blu-wc-update-product', { id, ...change });
      const product = await shop.read(route);
      assert.deepEqual(
        taxonomies.map(({ many }) => sorted(product[many])),
        expected,
      );
    }
  });

  test('a deleted product goes to the trash unless force is true', async () => {
    const { id, route } = await shop.addProduct();
    const trashed = await message('blu-wc-delete-product', { id, force: 'false' });
    assert.deepEqual([(await shop.read(route)).status, trashed.status], ['trash', 'trash']);
    assert.equal((await shop.client.ability('blu-wc-delete-product', { id })).statusCode, 410);
    await shop.succeed('blu-wc-delete-product', { id, force: true });
    assert.equal(await shop.exists(route), false);
  });

  test("WooCommerce's refusal keeps its status and code", async () => {
    await shop.addProduct({ sku: 'taken' });
    const answer = await shop.client.ability('blu-wc-add-product', { name: 'Twin', sku: 'taken' });
    assert.deepEqual([answer.statusCode, answer.message.code], [400, 'product_invalid_sku']);
  });
});

for (const { one, many, taxonomy, row } of taxonomies) {
  describe(`product ${many}`, () => {
    const collection = `/products/${many}`;
    const find = (patterns) => message(`blu-wc-list-product-${many}`, { patterns });
    const add = (given) => shop.client.ability(`blu-wc-add-product-${one}`, { [many]: given });

    before(() => {
      const terms = ['Écru', 'Salt & pepper', 'A/B (new)', ...Array.from({ length: 101 }, (_, n) => `Bin ${n}`)];
      return shop.site.php(`foreach (${phpValue(terms)} as $name) wp_insert_term($name, '${taxonomy}');`);
    });

    test('are listed from every page, in short rows', async () => {
      const rows = await find();
      assert.equal(rows.filter(({ name }) => name.startsWith('Bin')).length, 101);
      assert.deepEqual(Object.keys(rows[0]).sort(), row);
    });

    test('are found by any of several substrings and expressions, whatever the case', async () => {
      assert.deepEqual(sorted(await find(['éCRU', '/^bin 9[89]$/', 'salt & p', '/b (', 'bin 1.'])), [
        'A/B (new)',
        'Bin 98',
        'Bin 99',
        'Salt &amp; pepper',
        'Écru',
      ]);
      assert.deepEqual(await find(['/(/', 'nothing']), []);
      await shop.unwritten(400, `blu-wc-list-product-${many}`, { patterns: [...'abcdef'] });
    });

    test('are created in order, and those that exist are reported', async () => {
      const answer = await add([' Tea ', 'Salt & pepper', 'Coffee']);
      assertHas(answer, { statusCode: 201, not_applied: undefined });
      const { total, created, existing } = answer.message;
      assert.deepEqual([total, names(created), names(existing)], [3, ['Tea', 'Coffee'], ['Salt &amp; pepper']]);
      assert.deepEqual(names(await shop.read(`${collection}?include=${ids(created)}&orderby=id`)), ['Tea', 'Coffee']);

      const again = await add(['Tea']);
      assert.deepEqual(
        [again.statusCode, again.message.created, ids(again.message.existing)],
        [200, [], [created[0].id]],
      );
      await shop.unwritten(400, `blu-wc-add-product-${one}`, { [many]: [] });
    });

    test('are renamed, and deleted for good', async () => {
      const { id, route } = await shop.add(collection, { name: 'Old' });
      assertHas(await message(`blu-wc-update-product-${one}`, { id, name: 'New' }), { id, name: 'New' });
      assert.equal((await shop.read(route)).name, 'New');
      await shop.succeed(`blu-wc-delete-product-${one}`, { id });
      assert.equal(await shop.exists(route), false);
      await shop.unwritten(404, `blu-wc-delete-product-${one}`, { id });
    });
  });
}

describe('several product terms at once', () => {
  /** Adds categories, and gives each new one's name with its parent's. */
  async function addTree(parameters) {
    const { created, existing } = await message('blu-wc-add-product-category', parameters);
    const stored = await shop.read(`/products/categories?include=${ids([...created, ...existing])}&orderby=id`);
    const nameOf = (id) => stored.find((term) => term.id === id)?.name ?? '';
    return stored.filter(({ id }) => ids(created).includes(id)).map(({ name, parent }) => `${nameOf(parent)}/${name}`);
  }

  test('hierarchical makes each a child of the one before, even of one that exists', async () => {
    await shop.add('/products/categories', { name: 'Home' });
    const tree = await addTree({ categories: ['Home', 'Garden', 'Tools'], hierarchical: true });
    assert.deepEqual(tree, ['Home/Garden', 'Garden/Tools']);
  });

  test("is_google_tax builds each entry's chain from the top", async () => {
    const tree = await addTree({ categories: ['Pets > Dogs > Food', 'Pets>Cats>Food', 'Toys'], is_google_tax: true });
    assert.deepEqual(tree, ['/Pets', 'Pets/Dogs', 'Dogs/Food', 'Pets/Cats', 'Cats/Food', '/Toys']);
  });

  test('a failure stops the run, and what was made before it can be undone', async (t) => {
    const refuse = `fn ($name) => $name === 'Run 2' ? new WP_Error('no_room', 'No room.') : $name`;
    t.after(shop.site.addMuPlugin('refuse-term', `add_filter('pre_insert_term', ${refuse});`));
    const answer = await shop.client.ability('blu-wc-add-product-tag', { tags: ['Run 1', 'Run 2', 'Run 3'] });
    assert.deepEqual([answer.statusCode, answer.message.code], [400, 'no_room']);
    assert.deepEqual(names(await shop.read('/products/tags?search=Run')), ['Run 1']);
    await shop.succeed('platen-undo-change', { change_id: answer.change_id });
    assert.deepEqual(await shop.read('/products/tags?search=Run'), []);
  });
});

describe('the woocommerce abilities', () => {
  test('create, list, update and trash a product, with bare answers', async () => {
    const created = await shop.succeed('woocommerce-products-create', {
      name: 'Kettle',
      sku: 'K1',
      regular_price: '30',
    });
    assertHas(created, { name: 'Kettle', statusCode: undefined, not_applied: undefined });
    const { id } = created;
    assert.deepEqual(ids((await shop.succeed('woocommerce-products-list', { sku: 'K1' })).data), [id]);
    assertHas(await shop.succeed('woocommerce-products-update', { id, regular_price: '25' }), { id, price: '25' });
    assertHas(await shop.read(`/products/${id}`), { status: 'publish', regular_price: '25' });
    await shop.succeed('woocommerce-products-delete', { id });
    assert.equal((await shop.read(`/products/${id}`)).status, 'trash');
  });

  test('create, read, update and list an order, with bare answers', async () => {
    const product = await shop.addProduct();
    const line_items = [{ product_id: product.id, quantity: 2 }];
    const created = await shop.succeed('woocommerce-orders-create', { line_items, billing: { city: 'York' } });
    assertHas(created, { status: 'pending', total: '20.00', statusCode: undefined, not_applied: undefined });
    const { id } = created;
    const order = await shop.succeed('woocommerce-orders-get', { id });
    assertHas(order.line_items[0], line_items[0]);
    assert.deepEqual([order.billing.city, order.total, order._links], ['York', '20.00', undefined]);
    assertHas(await shop.succeed('woocommerce-orders-update', { id, status: 'on-hold' }), { id, status: 'on-hold' });
    assert.equal((await shop.read(`/orders/${id}`)).status, 'on-hold');
    assert.deepEqual(ids((await shop.succeed('woocommerce-orders-list', { status: ['on-hold'] })).data), [id]);
  });
});

describe('orders and reports', () => {
  let completed;

  before(async () => {
    const line_items = [{ product_id: (await shop.addProduct()).id, quantity: 3 }];
    completed = await shop.add('/orders', { status: 'completed', line_items });
    await shop.add('/orders', { line_items });
  });

  test('orders are found by status, in short rows', async () => {
    const answer = await shop.succeed('blu-wc-orders-search', { status: 'completed' });
    assertHas(answer, { total: 1, page: 1, pages: 1 });
    assertHas(answer.message[0], { id: completed.id, total: '30.00', line_items: undefined, order_key: undefined });
    assert.equal((await message('blu-wc-orders-search', { per_page: 1, page: 2 })).length, 1);
  });

  for (const report of totals) {
    test(`the totals of ${report} are the shop's`, async () => {
      assert.deepEqual(
        await message(`blu-wc-reports-${report}-totals`),
        await shop.rest('GET', `/reports/${report}/totals`),
      );
    });
  }

  test('sales are reported for a period, or between dates', async () => {
    const [year] = await message('blu-wc-reports-sales', { period: 'year' });
    const [{ total_sales, total_orders }] = await shop.rest('GET', '/reports/sales?period=year');
    assertHas(year, { total_sales, total_orders, _links: undefined });
    assert.ok(total_orders > 0);
    const [past] = await message('blu-wc-reports-sales', { date_min: '2020-01-01', date_max: '2020-01-02' });
    assert.equal(past.total_orders, 0);
  });
});

describe('roles', () => {
  let manager, editor;

  before(async () => {
    const { mcpUrl } = await shop.platen.serve();
    const connect = (role) => shop.platen.httpClient(mcpUrl, { authorization: basicAuth(shop.site.users[role]) });
    [manager, editor] = [await connect('shop_manager'), await connect('editor')];
  });

  test('a shop manager runs the shop, and undoes their own change', async () => {
    const { id, route } = await shop.addProduct();
    const { change_id } = await shop.succeed('blu-wc-update-product', { id, regular_price: '12' }, manager);
    assert.equal((await shop.read(route)).regular_price, '12');
    await shop.succeed('platen-undo-change', { change_id }, manager);
    assert.equal((await shop.read(route)).regular_price, '10');
    for (const name of ['blu-wc-orders-search', 'blu-wc-reports-sales', 'blu-wc-list-product-tags']) {
      assert.equal((await manager.ability(name)).statusCode, 200);
    }
  });

  test('an editor has no permission for any shop ability', async () => {
    const { id } = await shop.addProduct();
    for (const name of [...shopAbilities, ...restAbilities]) {
      const { required = [] } = (await schemaOf(name)).input_schema;
      const sample = (key) => ({ id, name: 'Mug' })[key] ?? ['Mugs'];
      const answer = await editor.ability(name, Object.fromEntries(required.map((key) => [key, sample(key)])));
      assert.equal(answer.statusCode, 403, `${name}: ${JSON.stringify(answer)}`);
      if (name.startsWith('blu')) {
        assert.equal(answer.message, `Ability "${name.replace('-', '/')}" does not have necessary permission.`);
      }
    }
  });

  test('an editor neither sees nor undoes a change to an order', async () => {
    const { id, route } = await shop.add('/orders', { billing: { city: 'Whitby' } });
    const { change_id } = await shop.succeed('woocommerce-orders-update', { id, billing: { city: 'Filey' } });
    assert.doesNotMatch(JSON.stringify(await editor.ability('platen-list-changes', { id: change_id })), /Whitby|Filey/);
    assert.equal((await editor.ability('platen-undo-change', { change_id })).status, 'error');
    assert.equal((await shop.read(route)).billing.city, 'Filey');
  });
});

describe('a Read only key', () => {
  const address = { address_1: '12 Quay Street', city: 'Staithes', postcode: 'ZZ9 9ZZ', phone: '555-0142' };
  const email = 'cleo@example.test';
  const personal = /Quay Street|Staithes|ZZ9|555-01|cleo@|wc_order_|open sesame/;
  let reader, order, customerId;

  before(async () => {
    customerId = await shop.site.php(`
      $id = wp_create_user('${email}', wp_generate_password(), '${email}');
      get_userdata($id)->set_role('customer');
      foreach (${phpValue({ ...address, email })} as $key => $value) {
        update_user_meta($id, "billing_$key", $value);
        update_user_meta($id, "shipping_$key", $value);
      }
      return $id;`);
    order = await shop.add('/orders', {
      customer_id: customerId,
      billing: { first_name: 'Cleo', email, ...address },
      shipping: address,
      customer_note: 'Ring 555-0142 at the door.',
      meta_data: [{ key: 'gift_to', value: '12 Quay Street' }],
    });
    const { mcpUrl } = await shop.platen.serve();
    reader = await shop.platen.httpClient(mcpUrl, { token: await shop.platen.createKey({ access: 'read' }) });
  });

  for (const [what, request] of [
    ['a search of orders', (more) => ['blu-wc-orders-search', more]],
    ['a list of orders', (more) => ['woocommerce-orders-list', more]],
    ['an order', (more) => ['woocommerce-orders-get', { id: order.id, ...more }]],
    ["an order's route", (more) => api('GET', order.route, { context: 'edit', ...more })],
    ['the route of orders', (more) => api('GET', '/ORDERS/', { customer: customerId, _embed: 1, ...more })],
    ['the route of customers', (more) => api('GET', '/customers', more)],
    ["a customer's route", (more) => api('GET', `/customers/${customerId}`, more)],
  ]) {
    test(`sees ${what} without addresses, e-mail or phone`, async () => {
      for (const _fields of [undefined, '*', 'id,billing.email,billing.city,shipping.phone,email,meta_data']) {
        const [name, parameters] = request({ _fields });
        const result = await reader.callTool({
          name: 'blu-call-ability',
          arguments: { ability_name: name, parameters },
        });
        assert.ok(!result.isError, result.content[0].text);
        assert.match(result.content[0].text, new RegExp(`"id":(${order.id}|${customerId})\\b`));
        assert.doesNotMatch(JSON.stringify(result), personal);
      }
    });
  }

  test('sees none of them in the history of changes', async () => {
    const change = { id: order.id, billing: { phone: '555-0199', city: 'Staithes End' } };
    const { change_id } = await shop.succeed('woocommerce-orders-update', change);
    assert.match(JSON.stringify(await shop.succeed('platen-list-changes', { id: change_id })), /555-0199/);
    for (const parameters of [{}, { id: change_id }]) {
      assert.doesNotMatch(JSON.stringify(await reader.ability('platen-list-changes', parameters)), personal);
    }
  });

  test('sees a product without its password', async () => {
    const { id } = await shop.addProduct({ post_password: 'open sesame' });
    const answer = await shop.succeed('blu-wc-get-product', { id }, reader);
    assert.equal(answer.message.regular_price, '10');
    assert.doesNotMatch(JSON.stringify(answer), personal);
  });

  test('cannot read settings, webhooks, payment gateways or the notes of orders', async () => {
    const routes = ['/settings', '/settings/general', '/webhooks', '/payment_gateways', '/Payment_Gateways/bacs'];
    const earlier = shop.site.requests().length;
    for (const route of [...routes, '/system_status', `${order.route}/notes`]) {
      await shop.unwritten(403, ...api('GET', route), reader);
    }
    assert.deepEqual(
      shop.site
        .requests()
        .slice(earlier)
        .filter(({ uri }) => /wc(\/|%2F)v3/i.test(uri)),
      [],
    );
  });

  test('cannot write', async () => {
    const { id, route } = await shop.addProduct();
    for (const request of [
      ['blu-wc-add-product', { name: 'Mug' }],
      ['blu-wc-update-product', { id, name: 'Cup' }],
      ['blu-wc-add-product-tag', { tags: ['Mugs'] }],
      ['woocommerce-products-delete', { id }],
      ['woocommerce-orders-update', { id: order.id, status: 'completed', dry_run: true }],
      api('DELETE', route),
      api('POST', '/products/batch', { delete: [id] }),
    ]) {
      await shop.unwritten(403, ...request, reader);
    }
  });
});

describe('switching WooCommerce off and on', () => {
  const listed = async () => names(await list({})).filter((name) => /^(blu-wc|woocommerce)-/.test(name));

  test('takes its abilities away and brings them back, without a restart', async () => {
    await shop.site.php(`deactivate_plugins('${shop.plugin}', true);`);
    assert.equal((await shop.client.ability('blu-wc-products-search')).statusCode, 404);
    assert.deepEqual(await listed(), []);
    for (const name of ['blu-wc-products-search', 'woocommerce-orders-list']) {
      assertHas(await shop.client.ability(name), { statusCode: 404, message: 'Ability not found or not available.' });
    }

    await shop.site.php(`activate_plugin('${shop.plugin}', '', false, true);`);
    assert.equal((await shop.client.ability('blu-wc-products-search')).statusCode, 200);
    assert.equal((await listed()).length, 33);
  });
});
