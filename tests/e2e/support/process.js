// Child processes for tests: run one to its end, or keep one running.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';

/** The project's folder. */
export const root = fileURLToPath(new URL('../../..', import.meta.url)).replace(/\/$/, '');

/**
 * Starts a program, which the kernel ends if the test's own process dies first.
 *
 * The result has `child`, `pid`, `stdout` and `stderr` (the text so far), `exited` (a promise of
 * `{code, signal, stdout, stderr}`), `waitFor(regExp)` (the match, once standard output has one) and
 * `stop(signal)`. Standard input stays open unless `input` is given.
 *
 * @param {string} command
 * @param {string[]} args
 * @param {{input?: string | Buffer, env?: object, cwd?: string}} [options] `env` is the whole environment.
 */
export function start(command, args, { input, env, cwd } = {}) {
  const child = spawn('setpriv', ['--pdeathsig', 'TERM', command, ...args], { env, cwd });
  const running = { child, pid: child.pid, stdout: '', stderr: '', waitFor, stop };
  child.stdout.setEncoding('utf8').on('data', (text) => (running.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (running.stderr += text));
  // A program may end without reading its input.
  child.stdin.on('error', () => {});
  if (input !== undefined) child.stdin.end(input);
  running.exited = once(child, 'close').then(([code, signal]) => ({
    code,
    signal,
    stdout: running.stdout,
    stderr: running.stderr,
  }));

  function waitFor(pattern) {
    return new Promise((resolve, reject) => {
      const check = () => {
        const match = pattern.exec(running.stdout);
        if (!match) return;
        child.stdout.off('data', check);
        resolve(match);
      };
      child.stdout.on('data', check);
      check();
      running.exited.then(({ code, signal, stdout, stderr }) => {
        reject(new Error(`${command} ended (${signal ?? code}) before it printed ${pattern}:\n${stdout}${stderr}`));
      }, reject);
    });
  }

  async function stop(signal = 'SIGTERM') {
    child.kill(signal);
    const lastResort = setTimeout(() => child.kill('SIGKILL'), 20_000);
    return running.exited.finally(() => clearTimeout(lastResort));
  }

  return running;
}

/** Runs a program to its end and gives `{code, signal, stdout, stderr}`. The options are those of `start`. */
export function run(command, args, { input = '', ...options } = {}) {
  return start(command, args, { input, ...options }).exited;
}

/** The same for a program that must succeed. Gives its standard output. */
export async function succeed(command, args, options) {
  const { code, stdout, stderr } = await run(command, args, options);
  assert.equal(code, 0, `${command} failed:\n${stderr}${stdout}`);
  return stdout;
}

/** It is below the ports that the kernel hands out, so no connection takes it before its server starts. */
export async function freePort() {
  for (;;) {
    const port = 15_000 + Math.floor(Math.random() * 17_000);
    const server = createServer().listen(port, '127.0.0.1');
    try {
      await once(server, 'listening');
      await once(server.close(), 'close');
      return port;
    } catch (error) {
      if (error.code !== 'EADDRINUSE') throw error;
    }
  }
}
