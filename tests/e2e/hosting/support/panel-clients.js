// Each way in which an official client reaches the panel's tools.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

import { binary } from '../../support/platen.js';

export const statelessRevision = '2026-07-28';

const stdioArguments = (access) => ['--panel', '--access', access];

async function stateless(t, transport) {
  const client = new Client({ name: 'tests', version: '1' }, { versionNegotiation: { mode: { pin: statelessRevision } } });
  t.after(() => client.close());
  await client.connect(transport);
  return { client, call: (name, args, options) => client.callTool({ name, arguments: args }, options) };
}

function withHandshake(t, client) {
  t.after(() => client.close());
  return { client, call: (name, args, options) => client.callTool({ name, arguments: args }, undefined, options) };
}

/**
 * By name, a function of a test, the panel and a level. It gives `{client, call}`, where `call(name, args, options)`
 * takes the SDKs' request options and gives the raw result.
 */
export const ways = {
  'HTTP with a handshake': async (t, panel, access) =>
    withHandshake(t, await panel.mcp({ token: await panel.key({ access }) })),
  'stdio with a handshake': async (t, panel, access) =>
    withHandshake(t, await panel.platen.stdioClient({ args: stdioArguments(access) })),
  'stateless HTTP': async (t, panel, access) => {
    const headers = { authorization: `Bearer ${await panel.key({ access })}` };
    return stateless(t, new StreamableHTTPClientTransport(new URL(`${panel.url}/mcp`), { requestInit: { headers } }));
  },
  'stateless stdio': (t, panel, access) =>
    stateless(t, new StdioClientTransport({ command: binary, args: ['stdio', ...stdioArguments(access)], env: panel.platen.env })),
};

/** The JSON of a result's text. */
export const answerOf = (result) => JSON.parse(result.content[0].text);
