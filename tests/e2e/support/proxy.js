// Loopback HTTP servers that stand in for a site, or for what a host puts in front of one.
import { once } from 'node:events';
import http from 'node:http';
import { buffer } from 'node:stream/consumers';

/**
 * @typedef {object} Request
 * @property {string} method
 * @property {string} url The path and query.
 * @property {Record<string, string>} headers Names are in lower case.
 * @property {Buffer} body
 *
 * @typedef {object} Reply
 * @property {number} [status] 200 by default.
 * @property {Record<string, string | string[]>} [headers] Names are in lower case. The length is set for you.
 * @property {Buffer | string | object} [body] An object or array is sent as JSON.
 *
 * @typedef {object} Server
 * @property {string} url Such as `http://127.0.0.1:41234`.
 * @property {number} port
 * @property {Request[]} requests What it has received so far, as it arrived.
 * @property {Function} handler May be replaced while the server runs.
 * @property {() => Promise<void>} stop Also throws the first error that a handler threw.
 */

/** Return this from a handler to close the connection without a reply. */
export const DROP = Symbol('drop');

// Bodies are held whole and may be changed, so the sender's framing no longer applies.
function withLength(headers, body) {
  const framing = /^(content-length|transfer-encoding|connection|keep-alive|expect)$/i;
  const kept = Object.entries(headers).filter(([name, value]) => value !== undefined && !framing.test(name));
  return { ...Object.fromEntries(kept), 'content-length': Buffer.byteLength(body) };
}

function send(response, { status = 200, headers = {}, body = '' }) {
  const isJson = typeof body !== 'string' && !Buffer.isBuffer(body);
  const bytes = isJson ? JSON.stringify(body) : body;
  response.writeHead(status, withLength({ ...(isJson && { 'content-type': 'application/json' }), ...headers }, bytes));
  response.end(bytes);
}

async function forward(targetUrl, { method, url, headers, body }) {
  const outgoing = http.request(targetUrl, { method, path: url, headers: withLength(headers, body), agent: false });
  const [incoming] = await once(outgoing.end(body), 'response');
  return { status: incoming.statusCode, headers: incoming.headers, body: await buffer(incoming) };
}

/**
 * Starts a server whose handler gives a Reply or `DROP`. A handler that gives nothing answers through Node's own
 * `response`, or never.
 *
 * @param {(request: Request, response: http.ServerResponse) => Reply | symbol | void | Promise<any>} handler
 * @returns {Promise<Server>}
 */
export async function startMock(handler) {
  const errors = [];
  const mock = { handler, requests: [], stop };
  const server = http.createServer(async (incoming, response) => {
    const body = await buffer(incoming).catch(() => null);
    if (!body) return; // The caller went away.
    const request = { method: incoming.method, url: incoming.url, headers: incoming.headers, body };
    mock.requests.push({ ...request, headers: { ...request.headers } });
    try {
      const reply = await mock.handler(request, response);
      if (reply === DROP) response.destroy();
      else if (reply && reply !== response) send(response, reply);
    } catch (error) {
      errors.push(error);
      response.destroy();
    }
  });
  // Closing an idle connection just as the caller reuses it would be a fault that no test asked for.
  server.keepAliveTimeout = 0;

  async function stop() {
    server.close();
    server.closeAllConnections();
    if (errors.length > 0) throw errors[0];
  }

  await once(server.listen(0, '127.0.0.1'), 'listening');
  mock.port = server.address().port;
  mock.url = `http://127.0.0.1:${mock.port}`;
  return mock;
}

/**
 * Starts a proxy to `targetUrl`. The handler gets the request and `forward(request?)`, which gives the target's
 * Reply (its body a Buffer). It returns a Reply, `DROP`, or nothing to pass the request on as it now stands.
 *
 *     (request) => { delete request.headers.authorization; }               // change the request
 *     () => ({ status: 403, body: '<h1>Blocked</h1>' })                    // answer it
 *     async () => { await setTimeout(500); }                               // delay it
 *     async (request, forward) => ({ ...(await forward()), status: 500 })  // change the reply
 *     async (request, forward) => { await forward(); return DROP; }        // lose the reply
 *
 * `Host` is passed on as it came. WordPress still names its own address in links and redirects, so with
 * `rewrite: true` the target's address becomes the proxy's in reply headers and text, and the other way round in
 * `Host`: the proxy then looks like the site itself.
 *
 * @param {string} targetUrl
 * @param {(request: Request, forward: (request?: Request) => Promise<Reply>) => any} [handler]
 * @param {{rewrite?: boolean}} [options]
 * @returns {Promise<Server>}
 */
export async function startProxy(targetUrl, handler = () => {}, { rewrite = false } = {}) {
  const targetHost = new URL(targetUrl).host;
  const proxy = { handler };

  async function pass(request) {
    // Handlers read and change reply bodies, so those must not be compressed.
    const headers = { ...request.headers, 'accept-encoding': undefined, ...(rewrite && { host: targetHost }) };
    const reply = await forward(targetUrl, { ...request, headers }).catch((error) => ({
      status: 502,
      headers: { 'content-type': 'text/plain' },
      body: Buffer.from(`Bad gateway: ${error.message}`),
    }));
    return rewrite ? replaceHost(reply, targetHost, new URL(proxy.url).host) : reply;
  }

  const { url, port, requests, stop } = await startMock(async (request) => {
    let forwarded;
    const reply = await proxy.handler(request, (changed = request) => (forwarded = pass(changed)));
    // A request that the handler has forwarded is not sent a second time.
    return reply ?? forwarded ?? pass(request);
  });
  return Object.assign(proxy, { url, port, requests, stop });
}

function replaceHost({ status, headers, body }, from, to) {
  const isText = /json|text|xml/.test(headers['content-type'] ?? '');
  return {
    status,
    headers: JSON.parse(JSON.stringify(headers).replaceAll(from, to)),
    body: isText ? Buffer.from(body.toString('latin1').replaceAll(from, to), 'latin1') : body,
  };
}
