// The dashboard in a real browser.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import axe from 'axe-core';

import { password } from './session.js';

/** A page whose `problems` are its console's errors and its uncaught exceptions. */
export async function openPage(browser, options) {
  const page = await (await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options })).newPage();
  page.setDefaultTimeout(60_000);
  page.problems = [];
  page.on('console', (message) => message.type() === 'error' && page.problems.push(message.text()));
  page.on('pageerror', (error) => page.problems.push(error.stack));
  return page;
}

export const press = (within, name) => within.getByRole('button', { name, exact: true }).click();

export async function fill(within, fields) {
  for (const [label, value] of Object.entries(fields)) await within.getByLabel(new RegExp(`^${label}`)).fill(value);
}

export async function signIn(page, username) {
  await fill(page, { 'User name': username, Password: password });
  await press(page, 'Sign in');
}

const looks = {
  light: [{ width: 1280, height: 800 }, 'light'],
  'dark-phone': [{ width: 375, height: 740 }, 'dark'],
};

/**
 * Asserts that the page as it stands has no error, no serious finding of axe-core's and nothing wider than the screen:
 * light on a desk, and dark on a phone. If PLATEN_TEST_SCREENSHOTS names a folder, each look is saved there.
 */
export async function assertSound(page, name) {
  await page.locator('.loading').first().waitFor({ state: 'detached' });
  await page.evaluate(axe.source);
  for (const [look, [size, colorScheme]] of Object.entries(looks).reverse()) {
    await page.setViewportSize(size);
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
    const folder = process.env.PLATEN_TEST_SCREENSHOTS;
    if (folder) await page.screenshot({ path: join(folder, `${name}.${look}.png`) });
    const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
    assert.deepEqual(
      serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
      [],
      `${name}, ${look}`,
    );
    assert.ok(
      (await page.evaluate('document.documentElement.scrollWidth')) <= size.width,
      `${name} is too wide, ${look}`,
    );
  }
  assert.deepEqual(page.problems, [], name);
}
