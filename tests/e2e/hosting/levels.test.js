// Every endpoint at every level, by REST and by each tool. The panel has no sites, so no call can do harm.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';

import { absent, allows, endpoints, levelNames, levels, pathOf, pathTools } from './support/endpoints.js';
import { startPanel } from './support/panel.js';

const callers = {};
let panel;

const byName = (rows) => Object.fromEntries(rows.map(([endpoint, value]) => [endpoint.name, value]));
const reachable = endpoints.filter(({ tool }) => tool in pathTools);

/** What an answer shows of the gate: that it passed, or which refusal it met. */
function verdict({ status, error }, level, endpoint) {
  const missedRoute = status === 404 && !new RegExp(`${absent.slug}|${absent.id}`).test(error.message);
  // The scan of an earlier call may not have ended.
  if (endpoint.name === 'POST /api/wp/scan' && error?.code === 'job_conflict') return 'passed';
  if ([200, 202, 204, 400, 404].includes(status) && !missedRoute) return 'passed';
  if (status !== 403 || error.code !== 'forbidden') return `${status} ${error?.message}`;
  const says = (...words) => words.every((word) => error.message.includes(word));
  if (level !== endpoint.level && says(levelNames[level], levelNames[endpoint.level])) return 'level too low';
  if (says('signed in', 'no key')) return 'needs a session';
  if (endpoint.tool === 'files') return says('_site_file') ? 'wrong tool' : error.message;
  return endpoint.tool === 'none' || says(pathTools[endpoint.tool]) ? 'wrong tool' : error.message;
}

const rest = (endpoint, options) =>
  panel.api(endpoint.method, pathOf(endpoint), {
    body: ['POST', 'PUT'].includes(endpoint.method) ? {} : undefined,
    ...options,
  });

before(async () => {
  panel = await startPanel();
  for (const access of levels) {
    const token = await panel.key({ access });
    callers[access] = { token, client: await panel.mcp({ token }) };
  }
});

after(() => panel?.stop());

test('the table has 212 endpoints', () => {
  assert.equal(new Set(endpoints.map(({ name }) => name)).size, 212);
});

test('without a key, only the health check and the ways to sign in answer', async () => {
  const opened = [];
  for (const endpoint of endpoints) {
    const { status } = await fetch(panel.url + pathOf(endpoint), { method: endpoint.method });
    if (status !== 401) opened.push([endpoint.name, status]);
  }
  assert.deepEqual(
    opened,
    endpoints.filter(({ isPublic }) => isPublic).map(({ name, method }) => [name, method === 'GET' ? 200 : 400]),
  );
});

for (const level of levels) {
  describe(levelNames[level], () => {
    const expected = (endpoint) =>
      !allows(level, endpoint) ? 'level too low' : endpoint.needsSession ? 'needs a session' : 'passed';

    test('REST refuses what is above it, naming both levels, and nothing else', async () => {
      const found = [];
      for (const endpoint of endpoints) {
        const { status, body } = await rest(endpoint, { token: callers[level].token });
        found.push([endpoint, verdict({ status, error: body?.error }, level, endpoint)]);
      }
      assert.deepEqual(byName(found), byName(endpoints.map((endpoint) => [endpoint, expected(endpoint)])));
    });

    for (const [tool, name] of Object.entries(pathTools)) {
      const asked = endpoints.filter(({ method }) => (method === 'GET') === (tool === 'get'));
      const call = (endpoint) =>
        callers[level].client.tool(name, {
          path: pathOf(endpoint),
          ...(tool !== 'get' && { method: endpoint.method }),
        });

      if (level === 'read' && tool !== 'get') {
        test(`${name} reaches nothing`, async () => {
          for (const endpoint of asked) await assert.rejects(call(endpoint), { code: -32602 }, endpoint.name);
        });
        continue;
      }

      test(`${name} reaches its own endpoints up to this level, and no others`, async () => {
        const [found, wanted] = [[], []];
        for (const endpoint of asked) {
          const answer = await call(endpoint);
          assert.equal(answer.endpoint, endpoint.name);
          assert.equal(Boolean(answer.isError), answer.status >= 400, endpoint.name);
          const met = verdict(answer, level, endpoint);
          // Either refusal is right for a call that has earned both.
          const earnedBoth = endpoint.tool !== tool && !allows(level, endpoint);
          found.push([endpoint, earnedBoth && met === 'level too low' ? 'wrong tool' : met]);
          wanted.push([endpoint, endpoint.tool === tool ? expected(endpoint) : 'wrong tool']);
        }
        assert.deepEqual(byName(found), byName(wanted));
      });

      if (tool === 'get') continue;
      test(`${name} takes no GET`, async () => {
        const answer = await callers[level].client.tool(name, { method: 'GET', path: '/api/sites' });
        assert.deepEqual([answer.isError, answer.error.code], [true, 'validation_error']);
      });
    }

    test(`the file tools ${level === 'read' ? 'are not there' : 'get as far as looking for the site'}`, async () => {
      const file = { site: absent.slug, path: 'index.php' };
      const calls = { wpl7_read_site_file: file, wpl7_write_site_file: { ...file, content: '', createOnly: true } };
      for (const [name, args] of Object.entries(calls)) {
        const answer = callers[level].client.tool(name, args);
        if (level === 'read') await assert.rejects(answer, { code: -32602 });
        else assert.equal((await answer).status, 404);
      }
    });

    test('wpl7_api_docs lists just what the tools reach, and marks what is above the level', async () => {
      const docs = (args) => callers[level].client.tool('wpl7_api_docs', args);
      const { groups } = await docs({});
      const listed = [];
      for (const group of Object.keys(groups)) listed.push(...(await docs({ group })).matches);
      assert.deepEqual(
        listed.map(({ endpoint, tool, needs, job }) => [endpoint, tool, needs, job === true]).sort(),
        reachable
          .map((one) => [one.name, pathTools[one.tool], allows(level, one) ? undefined : one.level, one.isJob])
          .sort(),
      );
    });
  });
}

test('wpl7_api_docs gives the level of each endpoint that the tools reach, and knows no other', async () => {
  for (const endpoint of endpoints.filter(({ tool }) => tool !== 'files')) {
    const entry = await callers.read.client.tool('wpl7_api_docs', { endpoint: endpoint.name });
    if (endpoint.tool === 'none') assert.ok(entry.error, endpoint.name);
    else assert.deepEqual([entry.endpoint, entry.level], [endpoint.name, endpoint.level]);
  }
});

describe('/api/openapi.json', () => {
  let document, operations;

  before(async () => {
    document = await panel.ok('GET', '/api/openapi.json', { token: callers.read.token });
    operations = Object.entries(document.paths).flatMap(([path, methods]) =>
      Object.entries(methods).map(([method, operation]) => ({
        ...operation,
        name: `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`,
      })),
    );
  });

  test('it has the table, no more and no less', () => {
    const toolOf = ({ method, tool }) =>
      tool === 'files' ? `wpl7_${method === 'GET' ? 'read' : 'write'}_site_file` : (pathTools[tool] ?? null);
    assert.deepEqual(
      byName(operations.map((one) => [one, [one['x-level'], one['x-tool'], one['x-job'] === true]])),
      byName(endpoints.map((one) => [one, [one.level, toolOf(one), one.isJob]])),
    );
  });

  test('it is OpenAPI 3.1, with a summary, a success and the path parameters of each operation', () => {
    assert.match(document.openapi, /^3\.1\.\d+$/);
    for (const { name, summary, parameters = [], responses, 'x-job': isJob } of operations) {
      assert.ok(summary, name);
      assert.ok(
        Object.keys(responses).some((status) => status.startsWith(isJob === true ? '202' : '2')),
        name,
      );
      assert.deepEqual(
        parameters.filter((one) => one.in === 'path' && one.required).map((one) => `:${one.name}`),
        name.match(/:\w+/g) ?? [],
      );
    }
  });

  test('Read only gets the same document as Full, with no schema masked', async () => {
    assert.deepEqual(document, await panel.ok('GET', '/api/openapi.json'));
  });
});

test('all of this made no site or plugin, and no job but those that find nothing to do', async () => {
  for (const list of ['sites', 'plugins']) {
    assert.deepEqual((await panel.ok('GET', `/api/${list}`)).items, [], list);
  }
  const { items } = await panel.ok('GET', '/api/jobs');
  assert.deepEqual([...new Set(items.map(({ type }) => type))].sort(), ['system.postUpdate', 'wp.scanAll']);
});
