// Runs Platen without privileges when the tests themselves run as root.
import { spawnSync } from 'node:child_process';
import { chmodSync, chownSync, cpSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

const nobody = 65534;

/** The user `nobody`, with a home of its own. Call `remove()` when done. */
export class OrdinaryUser {
  /** Put before a command, runs it as this user. A change of user clears the parent's death signal, hence the last. */
  prefix = ['setpriv', `--reuid=${nobody}`, `--regid=${nobody}`, '--clear-groups', '--pdeathsig=TERM'];
  env;

  #folder = mkdtempSync(join(tmpdir(), 'platen-user-'));

  constructor() {
    const home = join(this.#folder, 'home');
    chmodSync(this.#folder, 0o755);
    mkdirSync(home);
    this.own(home);
    this.env = { HOME: home, USER: 'nobody', LOGNAME: 'nobody' };
  }

  own(path) {
    chownSync(path, nobody, nobody);
  }

  /** The path, or a copy's where the user cannot read it, as in a checkout under /root. */
  readable(path) {
    const [command, ...args] = this.prefix;
    if (spawnSync(command, [...args, 'test', '-r', path]).status === 0) return path;
    const copy = join(this.#folder, basename(path));
    cpSync(path, copy, { recursive: true, dereference: true, preserveTimestamps: true });
    spawnSync('chmod', ['-R', 'a+rX', copy]);
    return copy;
  }

  remove() {
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
