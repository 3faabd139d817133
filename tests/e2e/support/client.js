// The official MCP SDK client, with short ways to call an ability and a tool of the panel.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

/** The SDK's `Client`. For a raw result use its own `callTool({name, arguments})`. */
export class GatewayClient extends Client {
  /** What the server has written to standard error, over stdio. */
  stderr = '';

  constructor() {
    super({ name: 'platen-tests', version: '1.0.0' });
  }

  /**
   * Calls an ability through `blu-call-ability` and gives `structuredContent`: as a rule
   * `{statusCode, status, message}`, for failures too. Throws if the result has none (an image, a tool failure).
   */
  async ability(name, parameters, { site } = {}) {
    const result = await this.callTool({
      name: 'blu-call-ability',
      arguments: { ability_name: name, parameters, site },
    });
    if (!result.structuredContent) throw new Error(`${name} gave no structuredContent: ${JSON.stringify(result)}`);
    return result.structuredContent;
  }

  /** Calls one of the panel's tools, and gives `isError` beside the fields of the JSON that it answered with. */
  async tool(name, args = {}) {
    const { isError = false, content } = await this.callTool({ name, arguments: args });
    return { isError, ...JSON.parse(content[0].text) };
  }
}

/** Starts a server and connects to it over stdio. `server` is `{command, args, env}`. */
export async function connectStdio(server) {
  const client = new GatewayClient();
  const transport = new StdioClientTransport({ ...server, stderr: 'pipe' });
  transport.stderr.on('data', (text) => (client.stderr += text));
  try {
    await client.connect(transport);
  } catch (cause) {
    throw new Error(`${server.command} did not answer over stdio:\n${client.stderr}`, { cause });
  }
  return client;
}

/** Connects over Streamable HTTP, sending `headers` with every request, through `fetch` if that is given. */
export async function connectHttp(url, headers, { fetch } = {}) {
  const client = new GatewayClient();
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch }));
  return client;
}
