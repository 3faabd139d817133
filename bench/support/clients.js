// Thin clients. Platen and REST share one, so that a ratio holds no SDK's overhead. They give a reply as text,
// which leaves parsing out of the time.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { createInterface } from 'node:readline';

const protocolVersion = '2025-11-25';

/** HTTP over connections that stay open. */
export class HttpClient {
  #agent = new http.Agent({ keepAlive: true });

  /** @returns {Promise<{status: number, headers: object, text: string}>} */
  send(method, url, headers, json) {
    return new Promise((resolve, reject) => {
      const request = http.request(url, { method, headers, agent: this.#agent }, (response) => {
        let text = '';
        response.setEncoding('utf8').on('error', reject);
        response.on('data', (part) => (text += part));
        response.on('end', () => resolve({ status: response.statusCode, headers: response.headers, text }));
      });
      if (json) request.setHeader('content-type', 'application/json');
      request.on('error', reject).end(json && JSON.stringify(json));
    });
  }

  close() {
    this.#agent.destroy();
  }
}

/** An MCP session. A subclass supplies `send(message)`. */
class Session {
  #lastId = 0;

  request(method, params = {}) {
    return this.send({ jsonrpc: '2.0', id: ++this.#lastId, method, params });
  }

  async initialize() {
    const clientInfo = { name: 'platen-bench', version: '1.0.0' };
    resultOf(await this.request('initialize', { protocolVersion, capabilities: {}, clientInfo }));
    await this.send({ jsonrpc: '2.0', method: 'notifications/initialized' });
    return this;
  }

  callTool(name, args) {
    return this.request('tools/call', { name, arguments: args });
  }

  ability(name, parameters) {
    return this.request('tools/call', abilityCall(name, parameters));
  }
}

export class HttpSession extends Session {
  #client;
  #url;
  #headers;

  constructor(client, url, token) {
    super();
    this.#client = client;
    this.#url = url;
    this.#headers = {
      authorization: `Bearer ${token}`,
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': protocolVersion,
    };
  }

  async send(message) {
    const { headers, text } = await this.#client.send('POST', this.#url, this.#headers, message);
    if (headers['mcp-session-id']) this.#headers['mcp-session-id'] = headers['mcp-session-id'];
    return text;
  }
}

/** A server on standard input and output, given one request at a time. */
export class StdioSession extends Session {
  #child;
  #closed;
  #lines;
  #stderr = '';

  constructor({ command, args, env }) {
    super();
    this.#child = spawn(command, args, { env });
    this.#closed = once(this.#child, 'close');
    this.#child.stderr.on('data', (text) => (this.#stderr += text));
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
    this.pid = this.#child.pid;
  }

  async send(message) {
    this.#child.stdin.write(`${JSON.stringify(message)}\n`);
    if (message.id === undefined) return '';
    const { value, done } = await this.#lines.next();
    assert.ok(!done, `The server ended:\n${this.#stderr}`);
    return value;
  }

  async close() {
    this.#child.kill();
    await this.#closed;
  }
}

/** What a model writes to call an ability. */
export function abilityCall(name, parameters) {
  return { name: 'blu-call-ability', arguments: { ability_name: name, parameters } };
}

/** The result in a JSON-RPC reply. Throws on an error of the protocol or of a tool. */
export function resultOf(reply) {
  const { result } = JSON.parse(reply);
  assert.ok(result && !result.isError, reply);
  return result;
}

/** The text that a model reads in a tool's reply. */
export function textOf(reply) {
  return resultOf(reply).content[0].text;
}

/** The gateway's `{statusCode, message, ...}` in a tool's reply. */
export function answerOf(reply) {
  return resultOf(reply).structuredContent;
}
