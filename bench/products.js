// The tokens of a list of ten WooCommerce products.
import assert from 'node:assert/strict';

import { installWooCommerce } from '../tests/e2e/support/woocommerce.js';
import { answerOf, textOf } from './support/clients.js';
import { seededRandom, words } from './support/content.js';
import { compared } from './support/figures.js';
import { countTokens } from './support/measure.js';

export async function products(stage) {
  await installWooCommerce(stage.site);
  const random = seededRandom(10);
  for (let n = 1; n <= 10; n++) {
    await stage.rest('POST', '/wc/v3/products', {
      name: words(random, 3),
      sku: `SHOP-${n}`,
      regular_price: `${n * 4}.50`,
      short_description: `${words(random, 15)}.`,
      description: `${words(random, 80)}.`,
    });
  }

  const session = await stage.platenOverHttp();
  const reply = await session.ability('blu-wc-products-search', {});
  const whole = await stage.rest('GET', '/wc/v3/products');
  assert.equal(answerOf(reply).message.length, 10);
  assert.equal(JSON.parse(whole).length, 10);

  const plugin = process.env.PLATEN_TEST_WOOCOMMERCE ? 'real WooCommerce' : 'stand-in for WooCommerce';
  return [
    compared(`Ten-product list (${plugin})`, {
      value: countTokens(textOf(reply)),
      baseline: countTokens(whole),
      against: 'REST, whole reply',
      unit: 'tokens',
      atMost: 1 / 10,
    }),
  ];
}
