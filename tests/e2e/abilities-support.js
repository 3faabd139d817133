// What the tests of abilities share: a connected site, and calls that check the shape of every result.
import assert from 'node:assert/strict';
import { after } from 'node:test';

import { newPlaten } from './support/platen.js';
import { phpValue, startWordPress } from './support/wordpress.js';

/** An id that nothing has. */
export const unknownId = 999_999;

/** A one-pixel image. */
export const png = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

export const ids = (items) => items.map((item) => item.id);
export const keys = (object) => Object.keys(object).sort();
export const pick = (object, ...names) => Object.fromEntries(names.map((name) => [name, object[name]]));
export const paragraph = (text) => `<!-- wp:paragraph -->\n<p>${text}</p>\n<!-- /wp:paragraph -->`;
const brief = (value) => JSON.stringify(value)?.slice(0, 800);

/** Ways to call an ability through a client. Each takes the ability's name, its parameters and `{site}`. */
export function callsOf(client) {
  /** Gives the tool's whole result. */
  const callRaw = (name, parameters, { site } = {}) =>
    client.callTool({ name: 'blu-call-ability', arguments: { ability_name: name, parameters, site } });

  /** Gives the wrapper, after checking what holds for every one. */
  async function call(name, parameters, options) {
    const result = await callRaw(name, parameters, options);
    const answer = result.structuredContent;
    assert.ok(answer, `${name} gave no wrapper: ${brief(result)}`);
    assert.equal(result.content.length, 1);
    const { text } = result.content[0];
    assert.deepEqual(JSON.parse(text), answer);
    assert.ok(text.length <= 40_000, `${name} answered with ${text.length} characters`);
    const failed = answer.statusCode >= 400;
    assert.deepEqual([answer.status, result.isError ?? false], [failed ? 'error' : 'success', failed]);
    if (failed) assert.ok(answer.hint?.length > 0, `${name} failed without a hint: ${brief(answer)}`);
    return answer;
  }

  async function succeed(name, parameters, options) {
    const answer = await call(name, parameters, options);
    assert.equal(answer.status, 'success', `${name} ${brief(parameters)} gave ${brief(answer)}`);
    return answer;
  }

  /** Takes the expected status first. */
  async function refuse(status, name, parameters, options) {
    const answer = await call(name, parameters, options);
    assert.equal(answer.statusCode, status, `${name} ${brief(parameters)} gave ${brief(answer)}`);
    return answer;
  }

  /** Expects the refusal of bad parameters, with a reason that names `culprit`. */
  async function refuseInput(name, parameters, culprit) {
    const { message } = await refuse(400, name, parameters);
    const opening = `Ability "${name.replace('-', '/')}" has invalid input. Reason: `;
    assert.ok(message.startsWith?.(opening) && message.includes(culprit, opening.length), brief(message));
  }

  return { callRaw, call, succeed, refuse, refuseInput };
}

/** Ways to see and arrange a site without Platen. */
export function viewsOf(site) {
  return {
    /** What the administrator reads at a route under `/wp/v2`, in edit context. */
    async stored(route) {
      return (await site.rest('GET', `/wp/v2/${route}${route.includes('?') ? '&' : '?'}context=edit`)).body;
    },

    /** Creates an item at a route under `/wp/v2`. */
    async create(route, fields, options) {
      const { status, body } = await site.rest('POST', `/wp/v2/${route}`, fields, options);
      assert.equal(status, 201, brief(body));
      return body;
    },

    /** Inserts rows as `wp_insert_post` takes them, published unless they say otherwise, and gives their ids. */
    insertPosts(rows) {
      return site.php(`return array_map(
        fn($row) => wp_insert_post(wp_slash($row + ['post_status' => 'publish']), true), ${phpValue(rows)});`);
    },

    /** The requests that reach WordPress while `action` runs. */
    async requestsDuring(action) {
      const earlier = site.requests().length;
      await action();
      return site.requests().slice(earlier);
    },
  };
}

/**
 * Starts a WordPress and a Platen that is connected to it as the administrator, for the rest of the test file.
 *
 * @param {{plugin?: string, stdioArgs?: string[]}} [options] `plugin` is PHP that the site runs from the start.
 * @returns `{site, platen, client}`, with the functions of `viewsOf(site)` and `callsOf(client)`.
 */
export async function startGateway({ plugin, stdioArgs } = {}) {
  const site = await startWordPress();
  const platen = newPlaten();
  after(async () => {
    await platen.stop();
    await site.stop();
  });
  if (plugin) site.addMuPlugin('fixture', plugin);
  await platen.connect(site);
  const client = await platen.stdioClient({ args: stdioArgs });
  return { site, platen, client, ...viewsOf(site), ...callsOf(client) };
}
