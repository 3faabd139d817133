// What WooCommerce's REST API does, silent faults included. These tests pass against the real plugin
// (PLATEN_TEST_WOOCOMMERCE) and against the stand-in, which is how the stand-in is held to it.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { installWooCommerce } from './support/woocommerce.js';
import { startWordPress } from './support/wordpress.js';

const unknown = 99999;
const words = (text) => text.trim().split(/\s+/);
const withGmt = (names) => words(names).flatMap((name) => [name, `${name}_gmt`]);

const goodsKeys = [
  ...withGmt('date_created date_modified date_on_sale_from date_on_sale_to'),
  ...words(`id name type status permalink description sku global_unique_id price regular_price sale_price on_sale
    purchasable virtual downloadable downloads download_limit download_expiry tax_status tax_class manage_stock
    stock_quantity stock_status backorders backorders_allowed backordered low_stock_amount weight dimensions
    shipping_class shipping_class_id attributes menu_order meta_data parent_id _links`),
];
const productKeys = [
  ...goodsKeys,
  ...words(`slug featured catalog_visibility short_description total_sales external_url button_text sold_individually
    shipping_required shipping_taxable reviews_allowed average_rating rating_count upsell_ids cross_sell_ids
    purchase_note categories brands tags images default_attributes variations grouped_products price_html
    related_ids has_options post_password`),
];
const orderKeys = [
  ...withGmt('date_created date_modified date_completed date_paid'),
  ...words(`id parent_id status currency version prices_include_tax discount_total discount_tax shipping_total
    shipping_tax cart_tax total total_tax customer_id order_key billing shipping payment_method payment_method_title
    transaction_id customer_ip_address customer_user_agent created_via customer_note cart_hash number meta_data
    line_items tax_lines shipping_lines fee_lines coupon_lines refunds payment_url is_editable needs_payment
    needs_processing currency_symbol _links`),
];

let site;

before(async () => {
  site = await startWordPress();
  await installWooCommerce(site);
});

after(() => site?.stop());

const call = (method, route, body, options) => site.rest(method, `/wc/v3${route}`, body, options);

async function succeed(status, ...request) {
  const reply = await call(...request);
  assert.equal(reply.status, status, JSON.stringify(reply.body));
  return reply.body;
}

async function refused(status, code, ...request) {
  const reply = await call(...request);
  assert.deepEqual([reply.status, reply.body.code], [status, code]);
  return reply.body;
}

const get = (route) => succeed(200, 'GET', route);
const create = (route, body) => succeed(201, 'POST', route, body);
const update = (route, body) => succeed(200, 'PUT', route, body);
const remove = (route) => succeed(200, 'DELETE', route);
const ids = (items) => items.map((item) => item.id);

/** Creates an item, and gives it with a `route` that does not show among its keys. */
async function add(collection, body) {
  const item = await create(collection, body);
  return Object.defineProperty(item, 'route', { value: `${collection}/${item.id}` });
}

const addProduct = (fields) => add('/products', { name: 'Mug', regular_price: '10', ...fields });

function assertKeys(item, keys) {
  assert.deepEqual(Object.keys(item).sort(), keys.toSorted());
}

function assertHas(item, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, item[key]])), expected);
}

describe('the shop', () => {
  test('is in the REST index, with the arguments of its routes', async () => {
    const { body: index } = await site.rest('GET', '/');
    assert.ok(index.namespaces.includes('wc/v3'));
    const args = (route, method) =>
      index.routes[`/wc/v3${route}`].endpoints.find(({ methods }) => methods.includes(method)).args;
    assertHas(args('/products', 'GET').per_page, { type: 'integer', default: 10, maximum: 100 });
    assertHas(args('/products', 'POST').status, { type: 'string', default: 'publish' });
    assert.equal(args('/products/(?P<id>[\\d]+)', 'PUT').status.default, undefined);
    assert.equal(args('/products/categories', 'POST').name.required, true);
    assert.equal(args('/orders', 'POST').line_items.items.properties.quantity.type, 'integer');
  });

  test('is open to administrators and shop managers only', async () => {
    const needed = words(`edit_products delete_products manage_product_terms delete_product_terms edit_shop_orders
      view_woocommerce_reports`);
    for (const as of ['administrator', 'shop_manager']) {
      const { body: user } = await site.rest('GET', '/wp/v2/users/me?context=edit', null, { as });
      assert.deepEqual(needed.filter((name) => !user.capabilities[name]), []);
    }
    for (const route of ['/products', '/products/tags', '/orders', '/customers', '/reports/sales']) {
      await succeed(200, 'GET', route, null, { as: 'shop_manager' });
      await refused(403, 'woocommerce_rest_cannot_view', 'GET', route, null, { as: 'editor' });
      await refused(401, 'woocommerce_rest_cannot_view', 'GET', route, null, { as: null });
    }
    const { route } = await addProduct();
    await refused(403, 'woocommerce_rest_cannot_create', 'POST', '/products', {}, { as: 'editor' });
    await refused(403, 'woocommerce_rest_cannot_edit', 'PUT', route, {}, { as: 'editor' });
    await refused(403, 'woocommerce_rest_cannot_delete', 'DELETE', route, null, { as: 'editor' });
  });
});

for (const [key, filter, moreKeys] of [
  ['categories', 'category', words('parent display image menu_order')],
  ['tags', 'tag', []],
  ['brands', 'brand', words('parent display image menu_order')],
]) {
  describe(key, () => {
    const collection = `/products/${key}`;

    test('are created, listed, updated and deleted', async () => {
      const term = await add(collection, { name: 'Salt & pepper' });
      assertKeys(term, [...words('id name slug description count _links'), ...moreKeys]);
      assertHas(term, { name: 'Salt &amp; pepper', slug: 'salt-pepper' });
      const { data } = await refused(400, 'term_exists', 'POST', collection, { name: 'Salt & pepper' });
      assert.equal(data.resource_id, term.id);
      await refused(400, 'rest_missing_callback_param', 'POST', collection, {});
      assert.deepEqual(ids(await get(`${collection}?include=${term.id},${unknown}`)), [term.id]);
      assertHas(await update(term.route, { name: 'Spices' }), { name: 'Spices', slug: 'salt-pepper' });
      await refused(501, 'woocommerce_rest_trash_not_supported', 'DELETE', term.route);
      assertHas(await remove(`${term.route}?force=true`), { id: term.id, name: 'Spices' });
      await refused(404, 'woocommerce_rest_term_invalid', 'GET', term.route);
    });

    test('filter products, and leave them when deleted', async () => {
      const term = await add(collection, { name: 'Kitchen' });
      const product = await addProduct({ [key]: [{ id: term.id }], status: 'draft' });
      assert.deepEqual(product[key], [{ id: term.id, name: 'Kitchen', slug: 'kitchen' }]);
      assert.deepEqual(ids(await get(`/products?${filter}=${term.id}`)), [product.id]);
      await remove(`${term.route}?force=true`);
      assert.deepEqual((await get(product.route))[key], []);
    });
  });
}

describe('the tree of categories', () => {
  test("a parent's filter finds its children's products, and its deletion moves them up", async () => {
    const parent = await add('/products/categories', { name: 'Home' });
    const child = await add('/products/categories', { name: 'Garden', parent: parent.id });
    const product = await addProduct({ categories: [{ id: child.id }] });
    assert.deepEqual(ids(await get(`/products?category=${parent.id}`)), [product.id]);
    await remove(`${parent.route}?force=true`);
    assert.equal((await get(child.route)).parent, 0);
  });

  test('some refusals are 500', async () => {
    const [fallback] = await get('/products/categories?slug=uncategorized');
    await refused(500, 'woocommerce_rest_cannot_delete', 'DELETE', `/products/categories/${fallback.id}?force=true`);
    const { route } = await add('/products/categories', { name: 'Odd' });
    await refused(500, 'missing_parent', 'PUT', route, { parent: unknown });
    await refused(500, 'duplicate_term_slug', 'PUT', route, { slug: 'uncategorized' });
  });
});

describe('products', () => {
  test('are published by default, and have raw texts only in the edit context', async () => {
    const product = await addProduct({ description: 'One\n\nTwo' });
    assertKeys(product, [...productKeys, 'permalink_template', 'generated_slug']);
    assertHas(product, { status: 'publish', type: 'simple', price: '10', description: 'One\n\nTwo' });
    const shown = await get(product.route);
    assertKeys(shown, productKeys);
    assert.equal(shown.description, '<p>One</p>\n<p>Two</p>\n');
    assert.equal((await get(`${product.route}?context=edit`)).description, 'One\n\nTwo');
  });

  test('are searched and paged', async () => {
    const first = await addProduct({ name: 'Lantern one' });
    const second = await addProduct({ name: 'Lantern two', status: 'draft' });
    const { headers, body } = await call('GET', '/products?search=lantern&orderby=id&per_page=1&page=2');
    assertHas(headers, { 'x-wp-total': '2', 'x-wp-totalpages': '2' });
    assert.deepEqual(ids(body), [first.id]);
    assert.deepEqual(ids(await get('/products?search=lantern&status=draft')), [second.id]);
    assert.deepEqual(await get('/products?page=99'), []);
    await refused(400, 'rest_invalid_param', 'GET', '/products?per_page=101');
  });

  test('_links survives _fields on one item, but not in a list', async () => {
    const { id, route } = await addProduct();
    assertKeys(await get(`${route}?_fields=id,name`), ['id', 'name', '_links']);
    assert.deepEqual(await get(`/products?include=${id}&_fields=id,name`), [{ id, name: 'Mug' }]);
  });

  test('bad requests are refused', async () => {
    await refused(400, 'rest_invalid_param', 'POST', '/products', { regular_price: 9.5 });
    await refused(400, 'rest_invalid_param', 'POST', '/products', { type: 'nope' });
    await refused(400, 'woocommerce_product_invalid_image_id', 'POST', '/products', { images: [{ id: unknown }] });
    await refused(404, 'woocommerce_rest_product_invalid_id', 'GET', `/products/${unknown}`);
    await refused(400, 'woocommerce_rest_product_invalid_id', 'PUT', `/products/${unknown}`, { name: 'x' });
    const { id } = await addProduct({ sku: 'taken' });
    const { data } = await refused(400, 'product_invalid_sku', 'POST', '/products', { sku: 'taken' });
    assert.equal(data.resource_id, id);
    await refused(400, 'woocommerce_rest_product_exists', 'POST', '/products', { id });
  });

  const onSale = { sale_price: '8' };
  const dated = { date_on_sale_to: '2099-01-01T00:00:00' };
  for (const [fault, initial, change, result] of [
    ['a price that is text blanks both', onSale, { regular_price: 'abc' }, { regular_price: '', sale_price: '' }],
    ['a comma in a price is dropped', {}, { regular_price: '1,50' }, { regular_price: '150' }],
    ['a sale price above the regular one is dropped', {}, { sale_price: '11' }, { sale_price: '', price: '10' }],
    ['a lower regular price ends a sale', onSale, { regular_price: '8' }, { sale_price: '', on_sale: false }],
    ['a variable product takes no price', { type: 'variable' }, { regular_price: '5' }, { regular_price: '' }],
    ['null blanks a price', {}, { regular_price: null }, { regular_price: '' }],
    ['null is a quantity of 0', { manage_stock: true }, { stock_quantity: null }, { stock_quantity: 0 }],
    ['null does not clear a date', dated, { date_on_sale_to: null }, dated],
    ['an empty string clears a date', dated, { date_on_sale_to: '' }, { date_on_sale_to: null }],
    ['stock that is not counted takes no quantity', {}, { stock_quantity: 5 }, { stock_quantity: null }],
    ['counted stock sets the status', {}, { manage_stock: true, stock_quantity: 0 }, { stock_status: 'outofstock' }],
    ['a virtual product loses its weight', { weight: '2' }, { virtual: true }, { weight: '' }],
    ['an unknown tag is dropped', {}, { tags: [{ id: unknown }] }, { tags: [] }],
    ['frames and backslashes are lost', {}, { description: 'a\\b & <iframe></iframe>' }, { description: 'ab &amp; ' }],
  ]) {
    test(fault, async () => {
      const { route } = await addProduct(initial);
      assertHas(await update(route, change), result);
    });
  }

  test('an unknown category becomes Uncategorized', async () => {
    const category = await add('/products/categories', { name: 'Known' });
    const { route } = await addProduct({ categories: [{ id: category.id }] });
    const { categories } = await update(route, { categories: [{ id: unknown }] });
    assert.deepEqual(categories.map(({ name }) => name), ['Uncategorized']);
  });

  test('an empty list of brands is ignored, and the id 0 clears it', async () => {
    const brand = await add('/products/brands', { name: 'Acme' });
    const { route } = await addProduct({ brands: [{ id: brand.id }] });
    assert.deepEqual(ids((await update(route, { brands: [] })).brands), [brand.id]);
    assert.deepEqual((await update(route, { brands: [{ id: 0 }] })).brands, []);
  });

  test('meta data is merged by key, and null removes one', async () => {
    const { route } = await addProduct({ meta_data: [{ key: 'a', value: 1 }, { key: 'b', value: 2 }] });
    const { meta_data } = await update(route, { meta_data: [{ key: 'a', value: null }] });
    assert.deepEqual(meta_data.map(({ key, value }) => [key, value]), [['b', '2']]);
  });

  test('trashing replies with the old status, and a new status brings one back', async () => {
    const { id, route } = await addProduct({ name: 'Vase' });
    assert.equal((await remove(route)).status, 'publish');
    const trashed = await get(route);
    assertHas(trashed, { status: 'trash', slug: 'vase__trashed' });
    const added = words('_wp_trash_meta_status _wp_trash_meta_time _wp_desired_post_slug');
    assert.deepEqual(trashed.meta_data.map(({ key }) => key), added);
    assert.deepEqual(await get(`/products?include=${id}`), []);
    assert.deepEqual(ids(await get(`/products?include=${id}&status=trash`)), [id]);
    await refused(410, 'woocommerce_rest_already_trashed', 'DELETE', route);
    assertHas(await update(route, { status: 'publish' }), { status: 'publish', slug: 'vase' });
    assert.equal((await remove(`${route}?force=true`)).id, id);
    await refused(404, 'woocommerce_rest_product_invalid_id', 'GET', route);
  });

  test('a batch is 200 with errors inside, takes a number as a price, and deletes for good', async () => {
    const [kept, doomed] = [await addProduct(), await addProduct()];
    const result = await succeed(200, 'POST', '/products/batch', {
      create: [{ name: 'Bowl', regular_price: 5 }],
      update: [{ id: kept.id, name: 'Cup' }, { id: unknown, name: 'x' }],
      delete: [doomed.id],
    });
    assertHas(result.create[0], { name: 'Bowl', regular_price: '5', status: 'publish' });
    assert.equal(result.update[0].name, 'Cup');
    assertHas(result.update[1].error, { code: 'woocommerce_rest_product_invalid_id', data: { status: 400 } });
    await refused(404, 'woocommerce_rest_product_invalid_id', 'GET', doomed.route);
  });
});

describe('variations', () => {
  async function addVariation(fields) {
    const attributes = [{ name: 'Size', options: ['S', 'M'], variation: true, visible: true }];
    const product = await addProduct({ type: 'variable', attributes });
    return [product, await add(`${product.route}/variations`, { regular_price: '12', ...fields })];
  }

  test('give their product its price, and drop attributes that it lacks', async () => {
    const attributes = [{ name: 'Size', option: 'S' }, { name: 'Colour', option: 'Red' }];
    const [product, variation] = await addVariation({ attributes });
    assertKeys(variation, [...goodsKeys, 'image']);
    assert.deepEqual(variation.attributes, [{ id: 0, name: 'Size', slug: 'size', option: 'S' }]);
    await update(variation.route, { regular_price: '14' });
    assertHas(await get(product.route), { price: '14', regular_price: '', variations: [variation.id] });
    assert.deepEqual(ids(await get(`${product.route}/variations`)), [variation.id]);
  });

  test('never give their description raw', async () => {
    const [, variation] = await addVariation({ description: 'Small' });
    assert.equal((await get(`${variation.route}?context=edit`)).description, '<p>Small</p>\n');
  });

  test('stay in the trash when their product comes back', async () => {
    const [product, variation] = await addVariation();
    await remove(product.route);
    assert.deepEqual((await update(product.route, { status: 'publish' })).variations, []);
    assert.equal((await get(variation.route)).status, 'trash');
    await update(variation.route, { status: 'publish' });
    assert.deepEqual((await get(product.route)).variations, [variation.id]);
  });

  test('are deleted for good when their product changes type', async () => {
    const [product, variation] = await addVariation();
    await update(product.route, { type: 'simple' });
    await refused(404, 'woocommerce_rest_product_variation_invalid_id', 'GET', variation.route);
  });
});

describe('orders', () => {
  async function addOrder(fields) {
    const product = await addProduct({ manage_stock: true, stock_quantity: 10 });
    return [await add('/orders', { line_items: [{ product_id: product.id, quantity: 2 }], ...fields }), product];
  }

  test('are priced from their lines, and their addresses are merged', async () => {
    const [order, product] = await addOrder({
      billing: { first_name: 'Ada' },
      shipping: { city: 'Leeds' },
      shipping_lines: [{ method_id: 'flat_rate', total: '4' }],
    });
    assertKeys(order, orderKeys);
    assertHas(order, { status: 'pending', total: '24.00', shipping_total: '4.00' });
    assertHas(order.line_items[0], { name: 'Mug', product_id: product.id, quantity: 2, total: '20.00', price: 10 });
    const { billing, shipping } = await update(order.route, { billing: { city: 'York' } });
    assertHas(billing, { first_name: 'Ada', city: 'York', email: '' });
    assert.equal(shipping.city, 'Leeds');
    assert.deepEqual(ids(await get(`/orders?status=pending&product=${product.id}`)), [order.id]);
    assert.deepEqual(await get(`/orders?status=completed&include=${order.id}`), []);
  });

  test('one for an unknown product is created', async () => {
    const order = await create('/orders', { line_items: [{ product_id: unknown, quantity: 1 }] });
    assertHas(order.line_items[0], { product_id: 0, name: '', total: '0.00' });
  });

  test('bad requests are refused', async () => {
    const [{ route }] = await addOrder();
    await refused(400, 'rest_invalid_param', 'PUT', route, { status: 'trash' });
    await refused(400, 'woocommerce_rest_invalid_customer_id', 'PUT', route, { customer_id: unknown });
    await refused(400, 'woocommerce_rest_invalid_item_id', 'PUT', route, { line_items: [{ id: unknown }] });
    await refused(400, 'woocommerce_rest_required_product_reference', 'PUT', route, { line_items: [{ quantity: 1 }] });
    await refused(404, 'woocommerce_rest_shop_order_invalid_id', 'GET', `/orders/${unknown}`);
  });

  test('lines and an empty e-mail address cannot be sent back as they were read', async () => {
    const [{ route, line_items, billing }] = await addOrder();
    await refused(400, 'rest_invalid_param', 'PUT', route, { line_items });
    await refused(400, 'rest_invalid_param', 'PUT', route, { billing });
    await update(route, { billing: { email: 'ada@example.test' } });
    assert.equal((await update(route, { billing: { email: null } })).billing.email, '');
  });

  test('lines are added unless they have an id, and a new quantity keeps the old total', async () => {
    const [order, product] = await addOrder();
    const [{ id }] = order.line_items;
    const change = (line) => update(order.route, { line_items: [line] });
    assertHas((await change({ id, quantity: 3 })).line_items[0], { quantity: 3, total: '20.00' });
    assert.equal((await change({ product_id: product.id, quantity: 1 })).total, '30.00');
    assert.equal((await change({ id, quantity: 0 })).total, '10.00');
  });

  test('a status moves stock and sends mail, and going back leaves the dates', async () => {
    const [order, product] = await addOrder({ billing: { email: 'buyer@example.test' } });
    await update(order.route, { status: 'completed' });
    assert.equal((await get(product.route)).stock_quantity, 8);
    assert.ok(site.mail().some(({ to }) => to === 'buyer@example.test'));
    const { date_paid, date_completed } = await update(order.route, { status: 'pending' });
    assert.ok(date_paid && date_completed);
    assert.equal((await get(product.route)).stock_quantity, 10);
  });

  test('are trashed, brought back and deleted', async () => {
    const [{ route }] = await addOrder({ set_paid: true });
    assert.equal((await remove(route)).status, 'processing');
    assert.equal((await get(route)).status, 'trash');
    await refused(410, 'woocommerce_rest_already_trashed', 'DELETE', route);
    assert.equal((await update(route, { status: 'processing' })).status, 'processing');
    await remove(`${route}?force=true`);
    await refused(404, 'woocommerce_rest_shop_order_invalid_id', 'GET', route);
  });
});

describe('customers and reports', () => {
  test('customers are the users with that role', async () => {
    const user = { username: 'cleo', email: 'cleo@example.test', password: 'unused', roles: ['customer'] };
    const { id } = (await site.rest('POST', '/wp/v2/users', user)).body;
    assert.deepEqual(ids(await get('/customers')), [id]);
    assertHas(await get(`/customers/${id}`), { username: 'cleo', email: user.email, is_paying_customer: false });
    await refused(404, 'woocommerce_rest_invalid_id', 'GET', `/customers/${unknown}`);
  });

  test('totals have a row for each kind', async () => {
    for (const [report, slugs] of Object.entries({
      coupons: words('percent fixed_cart fixed_product'),
      customers: words('paying non_paying'),
      orders: words('pending processing on-hold completed cancelled refunded failed checkout-draft'),
      products: words('external grouped simple variable'),
      reviews: [1, 2, 3, 4, 5].map((stars) => `rated_${stars}_out_of_5`),
    })) {
      const rows = await get(`/reports/${report}/totals`);
      assert.deepEqual(rows.map(({ slug }) => slug), slugs);
      assertKeys(rows[0], ['slug', 'name', 'total']);
    }
  });

  test('a completed order counts in the sales and the totals', async () => {
    const figures = async () => {
      const [sales] = await get('/reports/sales?period=week');
      const completed = (await get('/reports/orders/totals')).find(({ slug }) => slug === 'completed');
      return [Number(sales.total_sales), sales.total_orders, sales.total_items, completed.total];
    };
    const earlier = await figures();
    const product = await addProduct();
    await create('/orders', { status: 'completed', line_items: [{ product_id: product.id, quantity: 3 }] });
    assert.deepEqual((await figures()).map((figure, index) => figure - earlier[index]), [30, 1, 3, 1]);
  });

  test('a bad period or date is refused', async () => {
    await refused(400, 'rest_invalid_param', 'GET', '/reports/sales?period=nope');
    await refused(400, 'rest_invalid_param', 'GET', '/reports/sales?date_min=yesterday');
  });
});
