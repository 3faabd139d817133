// A person's session, without a browser.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';

export const password = 'tide & harbour 7';

/** Calls the API as the dashboard does, and keeps its cookies. */
export class Session {
  cookies = new Map();

  constructor(panel, headers = {}) {
    Object.assign(this, { panel, headers });
  }

  async api(method, path, body, headers) {
    const cookie = [...this.cookies].map((pair) => pair.join('=')).join('; ');
    const options = { body, token: null, headers: { cookie, 'x-csrf': '1', ...this.headers, ...headers } };
    const answer = await this.panel.api(method, path, options);
    for (const line of answer.cookies) this.cookies.set(...line.split(';')[0].split('='));
    return answer;
  }

  async ok(...call) {
    const { status, body, bytes } = await this.api(...call);
    assert.ok(status < 300, `${call[0]} ${call[1]} answered ${status}: ${bytes}`);
    return body;
  }

  signIn(username, secret = password) {
    return this.api('POST', '/api/auth/login', { username, password: secret });
  }

  async isOpen() {
    return (await this.api('GET', '/api/auth/me')).status === 200;
  }
}

/** The link that `platen account …` prints. */
export async function accountLink(panel, ...words) {
  const { code, stdout, stderr } = await panel.platen.cli(['account', ...words]);
  assert.equal(code, 0, stderr);
  return new URL(stdout.trim());
}

/** Makes an account, of which the first is the owner, and signs in to it. The session has its `id` and `path`. */
export async function newAccount(panel, username, headers) {
  const session = new Session(panel, headers);
  const token = (await accountLink(panel, 'create', username)).hash.slice(1);
  await session.ok('POST', '/api/auth/reset-password', { token, newPassword: password });
  assert.equal((await session.signIn(username)).status, 200);
  const { id } = (await session.ok('GET', '/api/auth/me')).user;
  return Object.assign(session, { id, path: `/api/users/${id}` });
}

/** The query of an authorisation request, and its verifier. A field that is undefined is left out. */
export function authorization(fields) {
  const verifier = randomBytes(32).toString('base64url');
  const code_challenge = createHash('sha256').update(verifier).digest('base64url');
  const all = { response_type: 'code', code_challenge, code_challenge_method: 'S256', state: 'a b&c', ...fields };
  return {
    verifier,
    query: String(new URLSearchParams(Object.entries(all).filter(([, value]) => value !== undefined))),
  };
}

export async function postForm(url, fields) {
  const response = await fetch(url, { method: 'POST', body: new URLSearchParams(fields) });
  return { status: response.status, ...(await response.json()) };
}
