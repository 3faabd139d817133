// A site's database, reached through the site's own PHP, which is much quicker than WP-CLI.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

const script = `<?php
define('SHORTINIT', true);
require __DIR__ . '/wp-load.php';
function sql(string $query): array {
  global $wpdb;
  $rows = $wpdb->get_results($query, ARRAY_N);
  return $wpdb->last_error ? throw new RuntimeException($wpdb->last_error) : $rows;
}
try {
  echo json_encode(eval(file_get_contents('php://input')));
} catch (Throwable $error) {
  http_response_code(500);
  echo $error->getMessage();
}`;

export class Database {
  #site;
  #disk;
  #loopCount = 0;

  /** Adds a script to the site's files, so backups taken from now on have it. */
  constructor(site, disk) {
    this.#site = site;
    this.#disk = disk;
    disk.put('database.php', script);
  }

  /** Runs statements on one connection, and gives the rows of the last as arrays of strings. */
  query(...statements) {
    return this.#php(`${calls(statements)} return $rows;`);
  }

  async value(statement) {
    return (await this.query(statement))[0]?.[0];
  }

  /**
   * Runs `first` and then keeps running `repeated`, all on one connection.
   *
   * @returns {Promise<() => Promise<void>>} Once `first` has run, a function that closes the connection.
   */
  async keepRunning({ first = [], repeated = [] }) {
    const flag = `running-${++this.#loopCount}`;
    const ended = this.#php(`
      ${calls(first)}
      for (touch('${flag}'); file_exists('${flag}'); clearstatcache()) { ${calls(repeated)} usleep(1000); }`);
    while (!this.#disk.has(flag)) await Promise.race([ended, sleep(10)]);
    return async () => {
      this.#disk.remove(flag);
      await ended;
    };
  }

  /** Holds up any backup at its dump, until the function that this gives is called. */
  holdUpDumps() {
    return this.keepRunning({ first: ['CREATE TABLE IF NOT EXISTS held (id INT)', 'LOCK TABLES held WRITE'] });
  }

  async #php(code) {
    const response = await this.#site.fetch('/database.php', { method: 'POST', body: code });
    const text = await response.text();
    assert.equal(response.status, 200, text);
    return JSON.parse(text);
  }
}

function calls(statements) {
  return statements.map((text) => `$rows = sql(hex2bin('${Buffer.from(text).toString('hex')}'));`).join('\n');
}
