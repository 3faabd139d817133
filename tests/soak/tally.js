// How the soak's calls ended.

/** What Platen says of a fault of its own, which none of the soak's faults should be taken for. */
const unexplained = /internal_error|Internal error|Ability execution failed/;

export class Tally {
  #done = new Map();
  #failures = new Map();

  /** Gives what `call` gives, or undefined if it throws. */
  async attempt(name, call) {
    const count = (counts, key) => counts.set(key, (counts.get(key) ?? 0) + 1);
    try {
      const result = await call();
      count(this.#done, name);
      return result;
    } catch (error) {
      count(
        this.#failures,
        `${name}: ${error.message
          .split('\n')[0]
          .replace(/(?<!answered |Code":|\d)\d+/g, 'N')
          .slice(0, 300)}`,
      );
      return undefined;
    }
  }

  report() {
    const lines = (counts) => [...counts].sort().map(([name, count]) => `${String(count).padStart(6)} ${name}`);
    return ['Acknowledged:', ...lines(this.#done), 'Failed:', ...lines(this.#failures)].join('\n');
  }

  problems() {
    return [...this.#failures.keys()]
      .filter((text) => unexplained.test(text))
      .map((text) => `No cause is named. ${text}`);
  }
}
