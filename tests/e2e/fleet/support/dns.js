// A real DNS server, dnsmasq, and a stand-in for Cloudflare's API that edits its records.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

import { start } from '../../support/process.js';
import { resolver } from './network.js';

const newId = () => randomBytes(16).toString('hex');

function lineOf({ type, name, content }) {
  if (type === 'TXT')
    return `txt-record=${name},${content.startsWith('"') ? content.replaceAll('" "', '","') : `"${content}"`}`;
  if (type === 'MX') return `mx-host=${name},${content}`;
  if (type === 'PTR') return `ptr-record=${name},${content}`;
  if (type === 'CNAME') return `cname=${name},${content}`;
  return name.startsWith('*.') ? `address=/${name.slice(1)}/${content}` : `host-record=${name},${content}`;
}

/** It knows only `records`, and asks no other server. With `prefix` it runs on another machine's network. */
export async function startDns(prefix = []) {
  let server;
  let queue = Promise.resolve();
  async function restart() {
    await server?.stop();
    const options = ['no-resolv', 'no-hosts', 'bind-interfaces', `listen-address=${resolver}`, 'local=/#/'];
    const [command, ...args] = [...prefix, 'dnsmasq', '--no-daemon', '--conf-file=-'];
    server = start(command, args, { input: [...options, ...dns.records.map(lineOf)].join('\n') + '\n' });
    while (!server.stderr.includes('started')) {
      if (server.child.exitCode !== null) throw new Error(server.stderr);
      await sleep(5);
    }
  }
  const dns = {
    records: [],
    reload: () => (queue = queue.then(restart)),
    /** As someone other than Platen would. */
    add(type, name, content) {
      dns.records.push({ id: newId(), type, name, content, ttl: 1, proxied: false, comment: null });
      return dns.reload();
    },
    remove(name) {
      dns.records = dns.records.filter((record) => record.name !== name);
      return dns.reload();
    },
    at: (name) => dns.records.filter((record) => record.name === name),
    stop: () => server.stop(),
  };
  await dns.reload();
  return dns;
}

export const cloudflareToken = 'Tide-0123456789_abcdefghijklmnopqrstuvwxyz';

const refusal = (status, code, message) => ({
  status,
  body: { success: false, errors: [{ code, message }], result: null },
});
const success = (result, more) => ({ status: 200, body: { success: true, errors: [], messages: [], result, ...more } });

function page(items, query, usual, most) {
  const [number, size] = [Number(query.get('page') ?? 1), Number(query.get('per_page') ?? usual)];
  if (size > most) return refusal(400, 1004, 'per_page is out of range');
  const result = items.slice((number - 1) * size, number * size);
  const counts = { count: result.length, total_count: items.length, total_pages: Math.ceil(items.length / size) };
  return success(result, { result_info: { page: number, per_page: size, ...counts } });
}

/**
 * Written from Cloudflare's API reference. The zones that are named come after 120 others, so on the third page.
 * While `limited` is a list, each request takes a number from it, and is told to retry after so many seconds.
 */
export async function startCloudflare(dns, ...names) {
  const zones = [...Array.from({ length: 120 }, (_, index) => `a${index}.test`), ...names].map((name) => ({
    id: newId(),
    name,
    status: 'active',
  }));

  function write(record, earlier) {
    const others = dns.at(record.name).filter((other) => other !== earlier);
    const leads = ({ type }) => ['A', 'AAAA', 'CNAME'].includes(type);
    if (others.some((other) => leads(other) && leads(record) && [other.type, record.type].includes('CNAME'))) {
      return refusal(400, 81053, 'An A, AAAA, or CNAME record with that host already exists.');
    }
    if (others.some(({ type, content }) => type === record.type && content === record.content)) {
      return refusal(400, 81058, 'An identical record already exists.');
    }
    dns.records = [...dns.records.filter((other) => other !== earlier), record];
    return success(record);
  }

  function answer(method, { pathname, searchParams }, body) {
    const [, zoneId, id] = /^\/client\/v4\/zones(?:\/(\w+)\/dns_records(?:\/(\w+))?)?$/.exec(pathname) ?? [
      null,
      'none',
    ];
    if (!zoneId) return page(zones, searchParams, 20, 50);
    const zone = zones.find((one) => one.id === zoneId);
    if (!zone) return refusal(404, 7003, 'Could not route to the path');
    const own = dns.records.filter(({ name }) => `.${name}`.endsWith(`.${zone.name}`));
    const wanted = searchParams.get('name.exact');
    if (method === 'GET')
      return page(
        own.filter(({ name }) => !wanted || name === wanted),
        searchParams,
        100,
        5_000_000,
      );
    if (method === 'POST') return write({ comment: null, ...body, id: newId() });
    const earlier = own.find((record) => record.id === id);
    if (!earlier) return refusal(404, 81044, 'Record does not exist.');
    if (method !== 'DELETE')
      return write({ ...(method === 'PATCH' ? earlier : { comment: null }), ...body, id }, earlier);
    dns.records = dns.records.filter((record) => record !== earlier);
    return success({ id });
  }

  const cloudflare = { limited: [], writes: 0 };
  const server = createServer(async (request, response) => {
    const sent = await text(request);
    let reply = refusal(403, 9109, 'Invalid access token');
    if (cloudflare.limited.length > 0) {
      response.setHeader('retry-after', cloudflare.limited.shift());
      reply = refusal(429, 971, 'Please wait and consider throttling your request speed');
    } else if (request.headers.authorization === `Bearer ${cloudflareToken}`) {
      reply = answer(request.method, new URL(request.url, 'http://a'), sent && JSON.parse(sent));
      if (request.method !== 'GET') await (cloudflare.writes++, dns.reload());
    }
    response.writeHead(reply.status, { 'content-type': 'application/json' }).end(JSON.stringify(reply.body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(cloudflare, {
    env: { PLATEN_HOSTING_CLOUDFLARE: `http://127.0.0.1:${server.address().port}/client/v4` },
    stop: () => once(server.close().closeAllConnections() ?? server, 'close'),
  });
}
