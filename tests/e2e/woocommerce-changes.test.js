// Safe changes in a shop: what is refused before it is sent, what is reported as dropped, previews and undo.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { api, assertHas, ids, names, Shop, unknown } from './support/shop.js';

const pixel = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
const sizes = { name: 'Size', options: ['S', 'M'], variation: true, visible: true };
const address = { first_name: 'Ada', address_1: '1 Quay Street', city: 'York', country: 'GB' };

const shop = new Shop();
/** Two of each, as `{id}`, under the names of a product's fields. */
const known = {};
let mug, bowl;

before(async () => {
  await shop.start();
  for (const field of ['categories', 'tags', 'brands']) {
    const { create } = await shop.rest('POST', `/products/${field}/batch`, { create: [{ name: 'A' }, { name: 'B' }] });
    known[field] = create.map(({ id }) => ({ id }));
  }
  known.images = [];
  for (const name of ['front', 'back']) {
    const headers = { 'content-type': 'image/png', 'content-disposition': `attachment; filename=${name}.png` };
    known.images.push({ id: (await shop.site.rest('POST', '/wp/v2/media', pixel, { headers })).body.id });
  }
  [mug, bowl] = [await shop.addProduct(), await shop.addProduct({ name: 'Bowl', regular_price: '6' })];
});

after(() => shop.stop());

const first = (field) => ({ [field]: known[field].slice(0, 1) });
const second = (field) => ({ [field]: known[field].slice(1) });
const paths = (entries = []) => entries.map(({ path }) => path);
const updateProduct = (id, fields) => shop.succeed('woocommerce-products-update', { id, ...fields });
const updateOrder = (id, fields) => shop.succeed('woocommerce-orders-update', { id, ...fields });

/** Undoes the change that an answer names, all of which must come back. */
async function undo({ change_id }) {
  const answer = await shop.succeed('platen-undo-change', { change_id });
  assertHas(answer, { not_applied: undefined });
  assert.deepEqual(answer.message.undone, [change_id]);
  return answer.message;
}

const newId = ({ restored }, oldId) => restored.find(({ old_id }) => old_id === oldId).new_id;

function without(keys, value) {
  return JSON.parse(JSON.stringify(value, (key, member) => (keys.includes(key) ? undefined : member)));
}

/** The whole item, less what no undo can keep: times of modification, and the ids of lines and custom fields. */
async function snapshot(route) {
  const item = without(['date_modified', 'date_modified_gmt', 'related_ids', '_links'], await shop.read(route));
  for (const key of ['meta_data', 'line_items', 'shipping_lines', 'fee_lines']) {
    if (item[key]) item[key] = without(['id'], item[key]);
  }
  item.meta_data?.sort((one, other) => one.key.localeCompare(other.key));
  return item;
}

/** What stays the same when an item comes back under a new id. */
const apartFromIds = (item) => without(['id', 'parent_id', 'permalink', 'variations'], item);

function addFullProduct(fields) {
  return shop.addProduct({
    name: 'Salt & pepper "mill" 🧂',
    description: '<p>Grinds <em>fine</em> &amp; coarse.</p>\n\nSecond part',
    short_description: 'A mill.',
    sale_price: '8',
    date_on_sale_to: '2099-01-01T00:00:00',
    manage_stock: true,
    stock_quantity: 4,
    weight: '0.5',
    dimensions: { length: '1', width: '2', height: '3' },
    reviews_allowed: false,
    upsell_ids: [bowl.id],
    attributes: [{ name: 'Wood', options: ['Oak', 'Ash'], visible: true }],
    meta_data: [
      { key: 'shelf', value: 'top' },
      { key: 'maker', value: { town: 'York' } },
    ],
    ...known,
    ...fields,
  });
}

async function addVariableProduct(statuses = ['publish', 'private']) {
  const product = await shop.add('/products', { name: 'Shirt', type: 'variable', attributes: [sizes] });
  for (const [index, status] of statuses.entries()) {
    await shop.add(`${product.route}/variations`, {
      status,
      sku: `shirt-${product.id}-${index}`,
      regular_price: `2${index}`,
      description: 'Cotton',
      attributes: [{ name: 'Size', option: sizes.options[index] }],
    });
  }
  return product;
}

async function variationsOf(id) {
  const rows = await shop.read(`/products/${id}/variations`);
  const lasting = without(['date_created', 'date_created_gmt', 'date_modified', 'date_modified_gmt', '_links'], rows);
  return lasting.sort((one, other) => one.sku.localeCompare(other.sku));
}

function addOrder(fields) {
  return shop.add('/orders', {
    billing: address,
    shipping: address,
    line_items: [{ product_id: mug.id, quantity: 2 }],
    shipping_lines: [{ method_id: 'flat_rate', method_title: 'Post', total: '4' }],
    fee_lines: [{ name: 'Wrapping', total: '1.50' }],
    ...fields,
  });
}

describe('what WooCommerce would corrupt in silence is refused', () => {
  const productWrites = (fields) => [
    ['blu-wc-add-product', { name: 'New', ...fields }],
    ['blu-wc-update-product', { id: mug.id, ...fields }],
    ['woocommerce-products-create', fields],
    ['woocommerce-products-update', { id: mug.id, ...fields }],
    api('PATCH', mug.route, fields),
    api('POST', '/products/batch', { create: [{ name: 'Sound' }], update: [{ id: mug.id, ...fields }] }),
    [
      'blu-run-api-function',
      {
        method: 'POST',
        route: '/batch/v1',
        data: { requests: [{ method: 'POST', path: '/wc/v3/products', body: fields }] },
      },
    ],
  ];

  async function assertRefused(request, cause) {
    const answer = await shop.unwritten(400, ...request);
    assert.match(JSON.stringify(answer.message), cause);
    assert.match(answer.hint, /\w/);
  }

  for (const [what, fields, cause] of [
    ['a price that is text', { regular_price: 'abc' }, /regular_price/],
    ['a sale price with a comma', { sale_price: '1,50' }, /sale_price/],
    ['an unknown category', { categories: [{ id: unknown }] }, /99999/],
    ['an unknown tag', { tags: [{ id: unknown }] }, /99999/],
    ['an unknown brand', { brands: [{ id: unknown }] }, /99999/],
  ]) {
    test(`${what}, by every ability and in batches`, async () => {
      for (const request of productWrites(fields)) await assertRefused(request, cause);
    });
  }

  test('anything else that is not a price', async () => {
    for (const regular_price of ['$5', '5 USD', '1.2.3', '1 000', '1e3', '-5', -5, '.', '٥', true, ['5'], { a: 5 }]) {
      await assertRefused(api('PATCH', mug.route, { regular_price }), /regular_price/);
    }
  });

  test("a bad price in the route's query, or under another spelling of the route", async () => {
    await assertRefused(api('POST', `${mug.route}?regular_price=abc`), /regular_price/);
    await assertRefused(api('POST', `/PRODUCTS/0${mug.id}/`, { regular_price: 'abc' }), /regular_price/);
  });

  test('a bad amount for a coupon', () => assertRefused(api('POST', '/coupons', { code: 'a', amount: '5%' }), /amount/));

  test('a bad price for a variation', async () => {
    const { id, route } = await addVariableProduct(['publish']);
    const [variation] = await variationsOf(id);
    const bad = { regular_price: 'abc' };
    for (const request of [
      ['blu-wc-add-product', { name: 'New', variation_attributes: [{ name: 'Size', terms: ['S'] }], ...bad }],
      api('POST', `${route}/variations`, bad),
      api('PATCH', `${route}/variations/${variation.id}`, bad),
      api('POST', `${route}/variations/batch`, { update: [{ id: variation.id, ...bad }] }),
    ]) {
      await assertRefused(request, /regular_price/);
    }
  });

  test("a category that is given by name, or by a tag's id", async () => {
    await assertRefused(api('PATCH', mug.route, { categories: [{ name: 'A' }] }), /categories/);
    await assertRefused(api('PATCH', mug.route, { categories: [...known.categories, known.tags[0]] }), /categories/);
  });

  test('an order for an unknown product, variation or SKU', async () => {
    const { id } = await addOrder();
    for (const line of [{ product_id: unknown }, { product_id: mug.id, variation_id: unknown }, { sku: 'S99999' }]) {
      const fields = {
        line_items: [
          { product_id: mug.id, quantity: 1 },
          { ...line, quantity: 1 },
        ],
      };
      for (const request of [
        ['woocommerce-orders-create', fields],
        ['woocommerce-orders-update', { id, ...fields }],
        api('POST', '/orders/batch', { create: [fields] }),
      ]) {
        await assertRefused(request, /99999/);
      }
    }
    await assertRefused(['woocommerce-orders-update', { id, fee_lines: [{ name: 'Fee', total: '1,50' }] }], /total/);
  });

  test('a sale price above the regular one, if it would end a running sale', async () => {
    const { id, route } = await shop.addProduct({ sale_price: '8' });
    await assertRefused(['blu-wc-update-product', { id, sale_price: '11' }], /sale/);
    await assertRefused(api('PATCH', route, { regular_price: '5', sale_price: '7' }), /sale/);
    await shop.succeed('blu-wc-update-product', { id, regular_price: '20', sale_price: '11' });
    assertHas(await shop.read(route), { regular_price: '20', sale_price: '11' });
  });
});

describe('a price as a number', () => {
  test('is stored as it was meant, by every ability', async () => {
    const { id, route } = await shop.addProduct();
    for (const [request, price] of [
      [['blu-wc-update-product', { id, regular_price: 19.99 }], '19.99'],
      [['woocommerce-products-update', { id, regular_price: 1250000 }], '1250000'],
      [api('PATCH', route, { regular_price: 0.00001 }), '0.00001'],
      [api('POST', '/products/batch', { update: [{ id, regular_price: 0 }] }), '0'],
    ]) {
      assertHas(await shop.succeed(...request), { not_applied: undefined });
      assert.equal((await shop.read(route)).regular_price, price);
    }
  });
});

describe('not_applied', () => {
  for (const [what, initial, fields, path] of [
    ['a sale price above the regular one', {}, { sale_price: '11' }, 'sale_price'],
    ['a price for a variable product', { type: 'variable' }, { regular_price: '5' }, 'regular_price'],
    ['a quantity of stock that is not counted', {}, { stock_quantity: 5 }, 'stock_quantity'],
    ['a status that counted stock overrules', { manage_stock: true }, { stock_status: 'instock' }, 'stock_status'],
    ['a weight with a comma', {}, { weight: '1,5' }, 'weight'],
    ['a frame in a description', {}, { description: 'See <iframe src="/map"></iframe>' }, 'description'],
    ['a field that products lack', {}, { colour: 'red' }, 'colour'],
    ['a field that cannot be written', {}, { price: '3' }, 'price'],
  ]) {
    test(`names ${what}`, async () => {
      const { id } = await shop.addProduct(initial);
      const { not_applied } = await updateProduct(id, { name: 'Cup', ...fields });
      assert.deepEqual(paths(not_applied), [path]);
      assert.match(not_applied[0].reason, /\w/);
    });
  }

  test('names a sale price above the regular one on a new product', async () => {
    const answer = await shop.succeed('blu-wc-add-product', { name: 'Jug', regular_price: '5', sale_price: '6' });
    assert.deepEqual(paths(answer.not_applied), ['sale_price']);
  });

  test('names a sale that a lower regular price has ended, unless that is refused', async () => {
    const { id, route } = await shop.addProduct({ sale_price: '8' });
    const answer = await shop.client.ability('blu-wc-update-product', { id, regular_price: '7' });
    const ended = (await shop.read(route)).sale_price === '';
    assert.match(JSON.stringify(ended ? (answer.not_applied ?? []) : answer.message), /sale/);
  });

  test('names an empty list of brands, unless that clears them', async () => {
    const { id, route } = await shop.addProduct(first('brands'));
    const answer = await updateProduct(id, { brands: [] });
    assert.deepEqual(paths(answer.not_applied), (await shop.read(route)).brands.length > 0 ? ['brands'] : []);
    assertHas(await updateProduct(id, { brands: [{ id: 0 }] }), { not_applied: undefined });
    assert.deepEqual((await shop.read(route)).brands, []);
  });

  test("names a variation's attribute that its product lacks", async () => {
    const { route } = await addVariableProduct([]);
    const attributes = [
      { name: 'Size', option: 'S' },
      { name: 'Colour', option: 'Red' },
    ];
    assert.match(
      String(paths((await shop.succeed(...api('POST', `${route}/variations`, { attributes }))).not_applied)),
      /^attributes/,
    );
  });

  test('names the failures inside a batch, whose other writes arrive', async () => {
    const { id, route } = await shop.addProduct({ sku: 'held' });
    const answer = await shop.succeed(
      ...api('POST', '/products/batch', {
        create: [{ name: 'Twin', sku: 'held' }],
        update: [
          { id: unknown, name: 'Ghost' },
          { id, name: 'Cup', sale_price: '11' },
        ],
      }),
    );
    assert.deepEqual(paths(answer.not_applied), ['create[0]', 'update[0]', 'update[1].sale_price']);
    assert.equal((await shop.read(route)).name, 'Cup');
  });

  test('is absent for an ordinary product', async () => {
    const fields = {
      name: `Salt & pepper "mill" <3 🧂 l'été`,
      description: '<!-- wp:paragraph {"className":"a-b"} --><p>R&D<br>"quoted" 🧂</p><!-- /wp:paragraph -->\n\nMore',
      short_description: 'Fish & chips',
      purchase_note: 'Thanks & goodbye',
      sku: 'S&P-1',
      regular_price: '10.50',
      sale_price: 9,
      date_on_sale_from: '2099-01-01',
      date_on_sale_to: '2099-02-01T12:00:00',
      manage_stock: 'true',
      stock_quantity: '7',
      dimensions: { width: '2' },
      categories: known.categories.toReversed(),
      tags: [known.tags[1], { name: 'Made & new' }],
      brands: known.brands,
      images: known.images.toReversed(),
      attributes: [{ name: 'Wood & finish', options: ['Oak & wax', 'Ash'] }],
      meta_data: [
        { key: 'count', value: 3 },
        { key: 'maker', value: { town: 'York' } },
      ],
    };
    const created = await shop.succeed('woocommerce-products-create', fields);
    assertHas(created, { not_applied: undefined });
    const cleared = { sale_price: '', date_on_sale_from: '', tags: [], images: [], attributes: [], sku: '' };
    const meta_data = [{ key: 'count', value: null }];
    assertHas(await updateProduct(created.id, { ...cleared, meta_data }), { not_applied: undefined });
  });

  test('is absent when a product is sent back as it was read', async () => {
    const { id, route } = await addFullProduct();
    const earlier = await snapshot(route);
    const { message, version } = await shop.succeed('blu-wc-get-product', { id });
    const answer = await shop.succeed('blu-wc-update-product', { ...message, sku: 'mill', if_version: version });
    assertHas(answer, { not_applied: undefined });
    assert.deepEqual(await snapshot(route), { ...earlier, sku: 'mill' });
  });

  test('is absent for an ordinary variation and an ordinary term', async () => {
    const { route } = await addVariableProduct([]);
    const variation = {
      description: 'Small & light',
      image: known.images[0],
      attributes: [{ name: 'Size', option: 'S' }],
    };
    const term = { name: 'Fish & "chips" 🐟', description: 'Hot & salty', image: known.images[0] };
    for (const request of [api('POST', `${route}/variations`, variation), api('POST', '/products/categories', term)]) {
      assertHas(await shop.succeed(...request), { not_applied: undefined });
    }
  });

  test('is absent for an ordinary order', async () => {
    const created = await shop.succeed('woocommerce-orders-create', {
      billing: { ...address, company: 'Smith & Sons', email: 'ada@example.test' },
      customer_note: 'Knock & wait 🚪',
      line_items: [
        { product_id: mug.id, quantity: 2 },
        { product_id: bowl.id, quantity: '1', total: 5 },
      ],
      shipping_lines: [{ method_id: 'flat_rate', method_title: 'Post & packing', total: 4 }],
      fee_lines: [{ name: 'Discount', total: '-1.5' }],
    });
    assertHas(created, { total: '27.50', not_applied: undefined });
    const [one, other] = ids((await shop.read(`/orders/${created.id}`)).line_items);
    const line_items = [
      { id: one, quantity: 0 },
      { id: other, quantity: 2, total: '10' },
      { product_id: mug.id, quantity: 1 },
    ];
    assertHas(await updateOrder(created.id, { line_items, set_paid: true }), { not_applied: undefined });
  });
});

describe('previews and versions', () => {
  test('dry_run shows what an update would change', async () => {
    const { id, route } = await shop.addProduct();
    const fields = { name: 'Mug', regular_price: 12 };
    for (const request of [
      ['blu-wc-update-product', { id, ...fields, dry_run: true }],
      ['woocommerce-products-update', { id, ...fields, dry_run: true }],
      api('PATCH', route, fields, { dry_run: true }),
    ]) {
      const diff = [{ path: 'regular_price', from: '10', to: '12' }];
      assertHas(await shop.unwritten(200, ...request), { diff, change_id: undefined });
    }
  });

  test('dry_run writes nothing, whatever the ability', async () => {
    const order = await addOrder();
    const dry_run = true;
    for (const [request, shown] of [
      [
        ['blu-wc-add-product', { name: 'Shirt', variation_attributes: [{ name: 'Size', terms: ['S'] }], dry_run }],
        /Shirt/,
      ],
      [['blu-wc-delete-product', { id: mug.id, force: true, dry_run }], /Mug/],
      [['woocommerce-products-delete', { id: mug.id, dry_run }], /trash/],
      [['blu-wc-add-product-category', { categories: ['Top > Below'], is_google_tax: true, dry_run }], /Top.*Below/],
      [['blu-wc-delete-product-brand', { ...known.brands[0], dry_run }], /"A"/],
      [['woocommerce-orders-update', { id: order.id, status: 'completed', dry_run }], /pending.*completed/],
      [
        api('POST', '/products/batch', { update: [{ id: mug.id, name: 'Cup' }], delete: [bowl.id] }, { dry_run }),
        /Cup.*Bowl/,
      ],
    ]) {
      assert.match(JSON.stringify((await shop.unwritten(200, ...request)).diff), shown);
    }
    await shop.unwritten(400, 'blu-wc-update-product', { id: mug.id, regular_price: 'abc', dry_run });
  });

  for (const [what, add, read, write, field] of [
    ['a product', () => shop.addProduct(), 'blu-wc-get-product', 'blu-wc-update-product', 'name'],
    ['an order', () => addOrder(), 'woocommerce-orders-get', 'woocommerce-orders-update', 'customer_note'],
  ]) {
    test(`if_version refuses a write to ${what} that has changed since it was read`, async () => {
      const { id, route } = await add();
      const { version } = await shop.succeed(read, { id });
      const written = await shop.succeed(write, { id, [field]: 'Ours', if_version: version });
      assert.equal((await shop.succeed(read, { id })).version, written.version);
      await shop.rest('PUT', route, { [field]: 'Theirs' });
      await shop.unwritten(409, write, { id, [field]: 'Ours again', if_version: written.version });
    });
  }
});

describe('undoing a creation', () => {
  test('takes away a product with its variation', async () => {
    const variation_attributes = [{ name: 'Size', terms: ['S'] }];
    const answer = await shop.succeed('blu-wc-add-product', { name: 'Smock', regular_price: 5, variation_attributes });
    await undo(answer);
    assert.deepEqual(await shop.read('/products?search=Smock'), []);
    assert.deepEqual(await variationsOf(answer.message.id), []);
  });

  test('takes away the new terms, and not those that existed', async () => {
    const earlier = await shop.read('/products/categories?per_page=100');
    await undo(
      await shop.succeed('blu-wc-add-product-category', { categories: ['A', 'A1', 'A2'], hierarchical: true }),
    );
    assert.deepEqual(await shop.read('/products/categories?per_page=100'), earlier);
  });

  test('takes away an order, and gives back the stock that it took', async () => {
    const { id, route } = await shop.addProduct({ manage_stock: true, stock_quantity: 10 });
    const order = await shop.succeed('woocommerce-orders-create', {
      line_items: [{ product_id: id, quantity: 3 }],
      set_paid: true,
    });
    assert.equal((await shop.read(route)).stock_quantity, 7);
    await undo(order);
    assert.deepEqual(await shop.read(`/orders?include=${order.id}`), []);
    assert.equal((await shop.read(route)).stock_quantity, 10);
  });
});

describe('undoing an update of a product', () => {
  const plain = () => shop.addProduct();
  const colours = { name: 'Colour', options: ['Red'] };

  for (const [what, add, change] of [
    ['texts', addFullProduct, () => ({ name: 'Cup', slug: 'cup', description: '', short_description: 'New' })],
    ['prices', addFullProduct, () => ({ regular_price: '30', sale_price: '25' })],
    ['no price, which ends the sale too', addFullProduct, () => ({ regular_price: '' })],
    ['a new sale with dates', plain, () => ({ sale_price: '8', date_on_sale_to: '2099-01-01T00:00:00' })],
    ['the end of a sale', addFullProduct, () => ({ sale_price: '', date_on_sale_to: '' })],
    ['counting stock', plain, () => ({ manage_stock: true, stock_quantity: 0, low_stock_amount: 2 })],
    ['no longer counting stock', addFullProduct, () => ({ manage_stock: false })],
    ['a first stock threshold', addFullProduct, () => ({ low_stock_amount: 2 })],
    ['virtual, which drops the weight', addFullProduct, () => ({ virtual: true })],
    ['status and visibility', plain, () => ({ status: 'draft', featured: true, catalog_visibility: 'hidden' })],
    [
      'first terms, with brands back to none',
      plain,
      () => ({ ...first('categories'), ...first('tags'), ...first('brands') }),
    ],
    ['fewer terms', addFullProduct, () => ({ categories: [], ...second('tags'), brands: [{ id: 0 }] })],
    ['first images', plain, () => ({ images: known.images })],
    ['the order of images', addFullProduct, () => ({ images: known.images.toReversed() })],
    ["an image's alternative text", addFullProduct, () => ({ images: [{ ...known.images[0], alt: 'Front' }] })],
    ['first attributes', plain, () => ({ attributes: [colours] })],
    ['other attributes', addFullProduct, () => ({ attributes: [colours] })],
    ['related products and a size', addFullProduct, () => ({ upsell_ids: [], dimensions: { width: '9' } })],
    ['the type', addFullProduct, () => ({ type: 'variable' })],
    [
      'custom fields that were added, changed and removed',
      addFullProduct,
      () => ({
        meta_data: [
          { key: 'new', value: '1' },
          { key: 'maker', value: { age: 3 } },
          { key: 'shelf', value: null },
        ],
      }),
    ],
  ]) {
    test(`puts back all of it after ${what}`, async () => {
      const { id, route } = await add();
      const earlier = await snapshot(route);
      const answer = await updateProduct(id, change());
      assert.notDeepEqual(await snapshot(route), earlier);
      await undo(answer);
      assert.deepEqual(await snapshot(route), earlier);
    });
  }

  test('keeps a later edit of another field, and overwrites one of the same field only by force', async () => {
    const { id, route } = await shop.addProduct({ manage_stock: true, stock_quantity: 10 });
    const { change_id } = await updateProduct(id, { regular_price: '12' });
    await shop.rest('PUT', route, { stock_quantity: 9, regular_price: '13' });
    await shop.unwritten(409, 'platen-undo-change', { change_id });
    await shop.succeed('platen-undo-change', { change_id, force: true });
    assertHas(await shop.read(route), { regular_price: '10', stock_quantity: 9 });
  });

  test('puts back a variation', async () => {
    const product = await addVariableProduct(['publish']);
    const earlier = await variationsOf(product.id);
    const fields = {
      sale_price: 15,
      description: 'Linen',
      image: known.images[0],
      attributes: [{ name: 'Size', option: 'M' }],
    };
    await undo(await shop.succeed(...api('PATCH', `${product.route}/variations/${earlier[0].id}`, fields)));
    assert.deepEqual(await variationsOf(product.id), earlier);
  });

  test('brings back the variations that a change of type deleted', async () => {
    const { id } = await addVariableProduct();
    const earlier = await variationsOf(id);
    await undo(await updateProduct(id, { type: 'simple' }));
    assert.deepEqual(apartFromIds(await variationsOf(id)), apartFromIds(earlier));
  });
});

describe('undoing the deletion of a product', () => {
  test('takes it out of the trash as it was', async () => {
    const { id, route } = await addFullProduct({ sku: 'trashed' });
    const earlier = await snapshot(route);
    await undo(await shop.succeed('blu-wc-delete-product', { id }));
    assert.deepEqual(await snapshot(route), earlier);
  });

  test('makes it again under a new id, which earlier changes follow', async () => {
    const { id, route } = await addFullProduct({ sku: 'deleted', date_created: '2020-02-03T04:05:06' });
    const earlier = await snapshot(route);
    const update = await updateProduct(id, { regular_price: '11' });
    const restored = await undo(await shop.succeed('blu-wc-delete-product', { id, force: true }));
    await undo(update);
    assert.deepEqual(apartFromIds(await snapshot(`/products/${newId(restored, id)}`)), apartFromIds(earlier));
  });

  for (const statuses of [['publish', 'private'], ['draft']]) {
    test(`takes its variations out of the trash too (${statuses})`, async () => {
      const { id, route } = await addVariableProduct(statuses);
      const earlier = [await snapshot(route), await variationsOf(id)];
      await undo(await shop.succeed('woocommerce-products-delete', { id }));
      assert.deepEqual([await snapshot(route), await variationsOf(id)], earlier);
    });

    test(`makes its variations again too (${statuses})`, async () => {
      const { id, route } = await addVariableProduct(statuses);
      const earlier = apartFromIds([await snapshot(route), await variationsOf(id)]);
      const again = newId(await undo(await shop.succeed('blu-wc-delete-product', { id, force: true })), id);
      assert.deepEqual(apartFromIds([await snapshot(`/products/${again}`), await variationsOf(again)]), earlier);
    });
  }
});

describe('undoing a change to a product term', () => {
  for (const [one, many] of [
    ['category', 'categories'],
    ['tag', 'tags'],
    ['brand', 'brands'],
  ]) {
    test(`gives a ${one} its name again, and puts a deleted one back on its products`, async () => {
      const { id, route } = await shop.add(`/products/${many}`, { name: 'Pots & pans', description: 'Iron' });
      const products = [
        await shop.addProduct({ [many]: [{ id }] }),
        await shop.addProduct({ [many]: [{ id }, known[many][0]], status: 'draft' }),
      ];
      const state = async (termRoute) => {
        const holders = await shop.read(`/products?include=${ids(products)}&orderby=id`);
        return [without(['id', 'count'], await snapshot(termRoute)), holders.map((product) => names(product[many]))];
      };
      const earlier = await state(route);
      await undo(await shop.succeed(`blu-wc-update-product-${one}`, { id, name: 'Woks' }));
      assert.deepEqual(await state(route), earlier);
      const restored = await undo(await shop.succeed(`blu-wc-delete-product-${one}`, { id }));
      assert.deepEqual(await state(`/products/${many}/${newId(restored, id)}`), earlier);
    });
  }

  test('gives a deleted category its image, parent and children again', async () => {
    const fields = { name: 'Middle', parent: known.categories[0].id, image: known.images[0], display: 'both' };
    const { id, route } = await shop.add('/products/categories', fields);
    const child = await shop.add('/products/categories', { name: 'Leaf', parent: id });
    const earlier = await snapshot(route);
    const again = newId(await undo(await shop.succeed('blu-wc-delete-product-category', { id })), id);
    assert.deepEqual(await snapshot(`/products/categories/${again}`), { ...earlier, id: again });
    assert.equal((await shop.read(child.route)).parent, again);
  });
});

describe('undoing a change to an order', () => {
  for (const [what, change] of [
    ['a status', () => ({ status: 'on-hold' })],
    ['addresses', () => ({ billing: { city: 'Hull', email: 'ada@example.test' }, shipping: { address_1: '' } })],
    ['a note and a custom field', () => ({ customer_note: 'Knock', meta_data: [{ key: 'gift', value: 'yes' }] })],
    ['an added line', () => ({ line_items: [{ product_id: bowl.id, quantity: 1 }] })],
    ['a line that is added a second time', () => ({ line_items: [{ product_id: mug.id, quantity: 2 }] })],
    [
      'a changed line',
      ({ line_items: [{ id }] }) => ({ line_items: [{ id, quantity: 3, subtotal: '30', total: '27' }] }),
    ],
    ['a removed line', ({ line_items: [{ id }] }) => ({ line_items: [{ id, quantity: 0 }] })],
    [
      'added shipping and fees',
      () => ({ shipping_lines: [{ method_id: 'local_pickup', total: '1' }], fee_lines: [{ name: 'Tip', total: 2 }] }),
    ],
    [
      'changed shipping and fees',
      ({ shipping_lines: [post], fee_lines: [fee] }) => ({
        shipping_lines: [{ id: post.id, method_title: 'Courier', total: '9' }],
        fee_lines: [{ id: fee.id, total: '3' }],
      }),
    ],
    [
      'removed shipping and fees',
      ({ shipping_lines: [post], fee_lines: [fee] }) => ({
        shipping_lines: [{ id: post.id, method_id: null }],
        fee_lines: [{ id: fee.id, name: null }],
      }),
    ],
  ]) {
    test(`puts back all of it after ${what}`, async () => {
      const order = await addOrder();
      const earlier = await snapshot(order.route);
      const answer = await updateOrder(order.id, change(order));
      assertHas(answer, { not_applied: undefined });
      assert.notDeepEqual(await snapshot(order.route), earlier);
      await undo(answer);
      assert.deepEqual(await snapshot(order.route), earlier);
    });
  }

  test('gives a removed line its custom fields again', async () => {
    const meta_data = [{ key: 'Engraving', value: 'For Ada' }];
    const { id, route, line_items } = await addOrder({ line_items: [{ product_id: mug.id, quantity: 1, meta_data }] });
    await undo(await updateOrder(id, { line_items: [{ id: line_items[0].id, quantity: 0 }] }));
    const [line] = (await shop.read(route)).line_items;
    assert.deepEqual(
      line.meta_data.map(({ key, value }) => ({ key, value })),
      meta_data,
    );
  });

  test('puts back a status and its stock, and says beforehand that mail cannot be taken back', async () => {
    const product = await shop.addProduct({ manage_stock: true, stock_quantity: 10 });
    const line_items = [{ product_id: product.id, quantity: 2 }];
    const { id, route } = await addOrder({ line_items, billing: { email: 'buyer@example.test' } });
    assert.match((await updateOrder(id, { status: 'completed', dry_run: true })).no_undo, /mail/);
    const answer = await updateOrder(id, { status: 'completed' });
    assert.match(answer.no_undo, /mail/);
    await undo(answer);
    assert.deepEqual(
      [(await shop.read(route)).status, (await shop.read(product.route)).stock_quantity],
      ['pending', 10],
    );
  });

  test('takes it out of the trash as it was', async () => {
    const { route } = await addOrder({ status: 'on-hold' });
    const earlier = await snapshot(route);
    await undo(await shop.succeed(...api('DELETE', route)));
    assert.deepEqual(await snapshot(route), earlier);
  });

  test('gives a trashed one its notes again, unless it warned that they stay hidden', async () => {
    const { route } = await addOrder();
    const note = await shop.add(`${route}/notes`, { note: 'Rang the buyer.' });
    const answer = await shop.succeed(...api('DELETE', route));
    await undo(answer);
    const shown = ids(await shop.rest('GET', `${route}/notes`)).includes(note.id);
    assert.equal(/notes/.test(answer.no_undo ?? ''), !shown);
  });

  test('makes a deleted one again under a new number, as it warned', async () => {
    const { id, route } = await addOrder({ customer_note: 'Knock' });
    const own = ['id', 'number', 'order_key', 'payment_url', 'date_created', 'date_created_gmt'];
    const earlier = without(own, await snapshot(route));
    const answer = await shop.succeed(...api('DELETE', route, { force: true }));
    assert.match(answer.no_undo, /number/);
    assert.deepEqual(without(own, await snapshot(`/orders/${newId(await undo(answer), id)}`)), earlier);
  });
});

describe('undoing a batch', () => {
  test('takes back its creations, updates and deletions as one change', async () => {
    const [kept, doomed] = [await addFullProduct(), await addFullProduct()];
    const earlier = [await snapshot(kept.route), apartFromIds(await snapshot(doomed.route))];
    const answer = await shop.succeed(
      ...api('POST', '/products/batch', {
        create: [{ name: 'Ladle', regular_price: 3 }],
        update: [
          { id: kept.id, regular_price: 40 },
          { id: unknown, name: 'Ghost' },
          { id: kept.id, regular_price: 50 },
        ],
        delete: [doomed.id],
      }),
    );
    assert.deepEqual([(await shop.read(kept.route)).regular_price, await shop.exists(doomed.route)], ['50', false]);
    const again = newId(await undo(answer), doomed.id);
    assert.deepEqual([await snapshot(kept.route), apartFromIds(await snapshot(`/products/${again}`))], earlier);
    assert.deepEqual(await shop.read('/products?search=Ladle'), []);
  });

  test('puts back several orders', async () => {
    const orders = [await addOrder(), await addOrder()];
    const state = () => Promise.all(orders.map(({ route }) => snapshot(route)));
    const earlier = await state();
    const update = orders.map(({ id }) => ({ id, shipping: { city: 'Hull' } }));
    const answer = await shop.succeed(...api('POST', '/orders/batch', { update }));
    assert.deepEqual(
      (await state()).map(({ shipping }) => shipping.city),
      ['Hull', 'Hull'],
    );
    await undo(answer);
    assert.deepEqual(await state(), earlier);
  });
});
