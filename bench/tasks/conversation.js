// An assistant's calls for one task. It may use no ability or endpoint that the tools have not named to it.
import assert from 'node:assert/strict';

import { countTokens } from '../support/measure.js';

export class Conversation {
  calls = 0;
  /** Of requests and answers, without the tool lists and instructions that every conversation starts with. */
  tokens = 0;
  lastChangeId;

  #clients;
  #heard;

  constructor(clients) {
    this.#clients = clients;
    this.#heard = clients.gateway.getInstructions() + clients.panel.getInstructions();
  }

  search(search) {
    return this.#call('gateway', 'blu-list-abilities', { search });
  }

  schema(name) {
    return this.#call('gateway', 'blu-get-ability-schema', { ability_name: this.#known(name) });
  }

  /** Gives the answer's `message`, or all of it if it has none. */
  async ability(name, parameters) {
    const answer = await this.#call('gateway', 'blu-call-ability', { ability_name: this.#known(name), parameters });
    assert.deepEqual(answer.not_applied ?? [], []);
    this.lastChangeId = answer.change_id;
    return answer.message ?? answer;
  }

  docs(query) {
    return this.#call('panel', 'wpl7_api_docs', { query });
  }

  /** Calls an endpoint such as `GET /api/sites/:slug`, and waits for its job if it has one. Gives the body or result. */
  async api(tool, endpoint, { query, body, ...values } = {}) {
    const [method, pattern] = this.#known(endpoint).split(' ');
    const path = pattern.replace(/:(\w+)/g, (_, name) => values[name]);
    const answer = await this.#call('panel', `wpl7_api_${tool}`, {
      path,
      query,
      body,
      ...(tool !== 'get' && { method }),
    });
    if (answer.status !== 202) return answer.body;
    for (;;) {
      const { done, status, job } = await this.#call('panel', 'wpl7_wait_for_job', { jobId: answer.body.job.id });
      if (!done) continue;
      assert.equal(status, 'succeeded', job.error);
      return job.result;
    }
  }

  file(verb, args) {
    return this.#call('panel', `wpl7_${verb}_site_file`, args);
  }

  #known(name) {
    assert.ok(this.#heard.includes(name), `No tool has named ${name}.`);
    return name;
  }

  async #call(client, name, args) {
    const { isError, content } = await this.#clients[client].callTool({ name, arguments: args });
    const [{ text }] = content;
    assert.ok(!isError, text);
    this.calls++;
    this.tokens += countTokens(name + JSON.stringify(args)) + countTokens(text);
    this.#heard += text;
    return JSON.parse(text);
  }
}
