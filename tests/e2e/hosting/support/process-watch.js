// Argument lists, as any user of the machine can read them.
import { readdirSync, readFileSync } from 'node:fs';

/** The argument list of a process with spaces between its words, or '' if it has ended. */
export function argumentsOf(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
  } catch {
    return '';
  }
}

/**
 * Collects the argument lists of the processes that run from now on. A process is read again and again while it is
 * young, since that is when it replaces its program. `stop()` gives the lists.
 */
export function watchArguments() {
  const firstSeen = new Map();
  const lists = new Set();
  const timer = setInterval(() => {
    for (const pid of readdirSync('/proc').filter(Number)) {
      if (!firstSeen.has(pid)) firstSeen.set(pid, Date.now());
      if (Date.now() - firstSeen.get(pid) < 500) lists.add(argumentsOf(pid));
    }
  }, 4).unref();
  return {
    stop() {
      clearInterval(timer);
      return [...lists];
    },
  };
}
