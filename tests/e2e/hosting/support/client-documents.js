// A program for a network namespace of its own, where this machine has an address that counts as public and no way out.
// It publishes apps' metadata there, asks a Platen that is not offline about each, and prints what came of that.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { succeed } from '../../support/process.js';
import { startPanel } from './panel.js';
import { authorization, newAccount, postForm } from './session.js';

const [outside, inside] = ['11.0.0.1', '10.0.0.1'];
await succeed('ip', ['link', 'set', 'lo', 'up']);
for (const address of [outside, inside]) await succeed('ip', ['address', 'add', address, 'dev', 'lo']);

const folder = mkdtempSync(join(tmpdir(), 'platen-documents-'));
const making = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out app.pem -subj /CN=app';
const names = `subjectAltName=IP:${outside},IP:${inside},IP:127.0.0.1,DNS:localhost`;
await succeed('openssl', [...making.split(' '), '-addext', names], { cwd: folder });
await succeed('openssl', ['rehash', folder]);

const redirect_uri = 'https://app.test/back';
const reached = new Set();
const server = createServer(
  { key: readFileSync(join(folder, 'key')), cert: readFileSync(join(folder, 'app.pem')) },
  (request, response) => {
    const own = {
      client_id: `https://${request.headers.host}${request.url}`,
      client_name: 'Quill',
      redirect_uris: [redirect_uri],
    };
    const changes = { '/other': { client_id: 'https://app.test/app' }, '/large': { padding: ' '.repeat(20_000) } };
    if (request.url === '/moved') response.writeHead(302, { location: `https://${inside}:8443/app` });
    response.end(JSON.stringify({ ...own, ...changes[request.url] }));
  },
);
server.on('connection', (socket) => reached.add(socket.localAddress));
await once(server.listen(8443, '0.0.0.0'), 'listening');

const panel = await startPanel({ env: { PLATEN_OFFLINE: 'false', PLATEN_SITES_CA_FOLDER: folder } });
try {
  const owner = await newAccount(panel, 'ana');
  const request = (host, path) => authorization({ client_id: `https://${host}:8443${path}`, redirect_uri });
  const check = (...place) => owner.ok('POST', '/api/oauth/authorize/check', { query: request(...place).query });
  const found = { unasked: await check(outside, '/app'), reachedUnasked: [...reached], refused: {} };
  await owner.ok('POST', '/api/mcp/connect-window');
  for (const host of [inside, '127.0.0.1', 'localhost']) found.refused[host] = (await check(host, '/app')).message;
  for (const path of ['/other', '/large', '/moved']) found.refused[path] = (await check(outside, path)).message;
  found.asked = await check(outside, '/app');

  const { query, verifier } = request(outside, '/app');
  const { redirectTo } = await owner.ok('POST', '/api/oauth/authorize/decision', { query, approve: true });
  const { access_token } = await postForm(`${panel.url}/oauth/token`, {
    ...{ grant_type: 'authorization_code', client_id: `https://${outside}:8443/app` },
    ...{ code: new URL(redirectTo).searchParams.get('code'), code_verifier: verifier },
  });
  found.tools = (await (await panel.mcp({ token: access_token })).listTools()).tools.length;
  found.again = [(await owner.ok('GET', '/api/mcp')).window, (await check(outside, '/app')).status];
  console.log(JSON.stringify({ ...found, reached: [...reached] }));
} finally {
  await panel.stop();
  server.close();
  rmSync(folder, { recursive: true });
}
