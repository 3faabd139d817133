import { addServer, ownAddress, resolver } from './support/network.js';

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { globSync, readFileSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { dirname, join } from 'node:path';
import { after, before, describe, it } from 'node:test';

import { freePort, run, succeed } from '../support/process.js';
import { allJobsEnd, logOf, runSchedule } from '../hosting/support/components.js';
import { until } from '../hosting/support/held-job.js';
import { assertRefused } from '../hosting/support/refusals.js';
import { getSecurely, startPebble } from '../hosting/support/servers.js';
import { cloudflareToken, startCloudflare, startDns } from './support/dns.js';
import { startFirstServer, visitAt } from './support/fleet.js';

let panel, dns, cloudflare, pebble, north, site, draft;
const contentsAt = (name) => dns.at(name).map(({ type, content }) => `${type} ${content}`);
const statusAt = async (address, url) =>
  (await getSecurely(url, pebble.root, { 'cache-control': 'no-cache' }, address)).status;

before(async () => {
  dns = await startDns();
  cloudflare = await startCloudflare(dns, 'shop.test', 'agency.test');
  const port = await freePort();
  pebble = await startPebble(port, `${resolver}:53`);
  panel = await startFirstServer({ port, env: { ...cloudflare.env, ...pebble.env } });
  site = await panel.createSite({ slug: 'shop' });
});
after(async () => {
  await panel?.stop();
  await Promise.all([north, pebble, cloudflare, dns].map((server) => server?.stop()));
});

describe('the token', () => {
  it('is stored only if it works, and never shown', async () => {
    const wrong = { token: 'w'.repeat(40) };
    assertRefused(await panel.api('PUT', '/api/dns/token', { body: wrong }), 400, /Invalid access token/);
    assert.equal((await panel.ok('POST', '/api/dns/check', { body: wrong })).ok, false);
    assert.equal((await panel.ok('GET', '/api/dns')).tokenSet, false);

    await panel.ok('PUT', '/api/dns/token', { body: { token: ` Bearer ${cloudflareToken}\r\n` } });
    const { ok, zoneCount, devDomains } = await panel.ok('POST', '/api/dns/check');
    assert.deepEqual([ok, zoneCount, devDomains[0].zone], [true, 122, 'agency.test']);
    assert.equal((await panel.ok('GET', '/api/dns')).tokenSet, true);
    assert.equal(
      (await run('grep', ['-rlF', cloudflareToken, panel.dataDir, '--exclude-dir=sites', '--devices=skip'])).stdout,
      '',
    );
  });

  it('waits out a short rate limit, and reports a long one', async () => {
    cloudflare.limited = [1];
    assert.equal((await panel.ok('POST', '/api/dns/check')).ok, true);
    cloudflare.limited = [300];
    assert.match((await panel.ok('POST', '/api/dns/check')).error, /no more requests/);
  });
});

describe('going live with manageDns', () => {
  const body = { domains: ['shop.test', 'www.shop.test'], manageDns: true };

  it("replaces no one's record before it has said so", async () => {
    await dns.add('A', 'shop.test', '192.0.2.1');
    await dns.add('AAAA', 'shop.test', '2001:db8::1');
    await dns.add('MX', 'shop.test', 'mx.other.test');
    await dns.add('CNAME', 'www.shop.test', 'shop.test');
    const refused = await panel.api('POST', `${site.path}/go-live`, { body });
    assertRefused(refused, 409, /replaceDns/);
    assert.deepEqual(
      refused.body.error.details.conflicts.map(({ type }) => type),
      ['A', 'AAAA', 'CNAME'],
    );
    assertRefused(
      await panel.api('POST', `${site.path}/go-live`, { body: { ...body, domains: ['elsewhere.test'] } }),
      409,
      /no zone/,
    );
    assert.equal(cloudflare.writes, 0);
  });

  it('writes unproxied records, and the site gets its certificate', async () => {
    const job = await panel.job('POST', `${site.path}/go-live`, { body: { ...body, replaceDns: true } });
    assert.deepEqual(
      [contentsAt('shop.test'), contentsAt('www.shop.test')],
      [['MX mx.other.test', `A ${ownAddress}`], [`A ${ownAddress}`]],
    );
    assert.deepEqual([dns.at('www.shop.test')[0].ttl, dns.at('www.shop.test')[0].proxied], [300, false]);
    assert.match(logOf(job), /"replaced":.*192\.0\.2\.1/);
    site.url = job.result.url;
    assert.equal(await statusAt(ownAddress, site.url), 200);
  });

  it('follows a move, after which both servers serve HTTPS', async () => {
    north = await addServer(panel, 'north', { dnsProvider: 'cloudflare' });
    assert.deepEqual(contentsAt('*.north.agency.test'), [`A ${north.publicIp}`]);
    dns.at('shop.test').find(({ type }) => type === 'A').proxied = true;
    // A pipe among the certificates holds them up, until the new server's Caddy has asked for its own in vain.
    const pipe = join(globSync(`${panel.platen.dataDir}/hosting/caddy/data/caddy/certificates/*/shop.test`)[0], 'pipe');
    await succeed('mkfifo', [pipe]);
    const moving = panel.job('POST', `${site.path}/move`, { body: { targetServerId: north.id } });
    const held = await open(pipe, 'w');
    draft = await panel.createSite({ slug: 'draft', serverId: north.id });
    const caddyLog = 'cat /var/lib/platen/hosting/logs/caddy/current';
    await until('it has asked', async () => /will retry/.test(await north.sh(caddyLog)));
    await held.close();
    rmSync(pipe);
    await moving;
    assert.deepEqual(contentsAt('www.shop.test'), [`A ${north.publicIp}`]);
    assert.partialDeepStrictEqual(dns.at('shop.test'), [{ content: north.publicIp, proxied: true }]);
    await site.write('moved.txt', 'Only on the new server');
    assert.deepEqual(
      [
        await statusAt(north.publicIp, site.url),
        await statusAt(ownAddress, site.url),
        await statusAt(ownAddress, `${site.url}/moved.txt`),
      ],
      [200, 200, 200],
    );
    await panel.job('POST', `${site.path}/move/finalize`);
  });
});

describe('a wildcard certificate', () => {
  const toggle = async (on) => {
    const { job } = await panel.ok('PUT', `/api/dns/servers/${north.id}/wildcard`, { body: { on } });
    const ended = await panel.finished(job.id);
    assert.equal(ended.status, 'succeeded', ended.error);
    await allJobsEnd(panel);
    return (await panel.ok('GET', '/api/dns')).servers[1].wildcard;
  };

  it("gives a server's development names HTTPS, and is not renewed before its time", async () => {
    const wildcard = await toggle(true);
    assert.deepEqual([wildcard.state, wildcard.expiresAt > Date.now()], ['active', true]);
    const { url } = await panel.ok('GET', draft.path);
    assert.equal(url, `https://draft.north.agency.test:${pebble.httpsPort}`);
    assert.equal(await statusAt(north.publicIp, url), 200);
    assert.deepEqual(dns.at('_acme-challenge.north.agency.test'), []);
    const { writes } = cloudflare;
    await runSchedule(panel, 'renewals');
    assert.equal(cloudflare.writes, writes);
  });

  it('is got again by the schedule when it is missing, and can be switched off', async () => {
    await panel.platen.sql("UPDATE servers SET sealed_wildcard = ''");
    await runSchedule(panel, 'renewals');
    assert.equal((await panel.ok('GET', '/api/dns')).servers[1].wildcard.state, 'active');
    assert.equal((await toggle(false)).state, 'off');
    assert.equal((await visitAt(north.publicIp, draft.url)).status, 200);
    assert.equal((await panel.ok('DELETE', '/api/dns/token')).tokenSet, false);
    assertRefused(
      await panel.api('PUT', `/api/dns/servers/${north.id}/wildcard`, { body: { on: true } }),
      409,
      /no DNS provider/,
    );
  });
});

it("passes the gateway's address on a remote site to the panel's public one", async (t) => {
  // The certificate of Pebble's own address, which Platen is told to trust, is also for "localhost".
  const file = pebble.env.PLATEN_HOSTING_ACME_ROOT;
  const keys = { cert: readFileSync(file), key: readFileSync(join(dirname(file), 'key.pem')) };
  const balancer = createServer(keys, (incoming, outgoing) => {
    const { method, headers } = incoming;
    incoming.pipe(
      request(panel.url + incoming.url, { method, headers }, (reply) =>
        reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
      ),
    );
  });
  await once(balancer.listen(8443, ownAddress), 'listening');
  t.after(() => balancer.close().closeAllConnections());
  await north.sh(
    `setsid socat TCP-LISTEN:8443,fork,bind=127.0.0.1 TCP:${ownAddress}:8443 </dev/null >/dev/null 2>&1 &`,
  );
  await panel.restart({ env: { PLATEN_SERVER_URL: 'https://localhost:8443', PLATEN_SERVER_BEHIND_PROXY: '1' } });
  await panel.job('POST', '/api/sites/draft/reconcile');

  const response = await visitAt(north.publicIp, `http://draft.north.agency.test:${panel.port}/wp-json/blu/mcp`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${panel.token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    },
    body: JSON.stringify({
      jsonrpc: '2.0',
      id: 1,
      method: 'initialize',
      params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'a', version: '1' } },
    }),
  });
  assert.match(await response.text(), /serverInfo/);
});
