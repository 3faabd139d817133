// Tests that a site's own code reaches nothing of anyone else's. Each attempt is also made on what is the site's
// own, where it must succeed.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, test } from 'node:test';

import { processTree } from './installation.js';
import { foreignText, ownText } from './neighbours.js';

function identity(path) {
  const { dev, ino } = statSync(path);
  return `${dev}:${ino}`;
}

/** The TCP ports on which a process listens. */
function portsOf(pid) {
  const open = readdirSync(`/proc/${pid}/fd`).map((number) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${number}`);
    } catch {
      return 'closed meanwhile';
    }
  });
  const listening = '0A';
  return ['tcp', 'tcp6']
    .flatMap((table) => readFileSync(`/proc/${pid}/net/${table}`, 'utf8').split('\n'))
    .map((row) => row.trim().split(/\s+/))
    .filter((cells) => cells[3] === listening && open.includes(`socket:[${cells[9]}]`))
    .map((cells) => Number.parseInt(cells[1].split(':')[1], 16));
}

/** Takes what `startNeighbours` gives. */
export async function testCode({ panel, site, neighbour, installation, disk, markers, spellings, assertUntouched }) {
  disk.put('reach.php', readFileSync(new URL('php/reach.php', import.meta.url)));
  const databaseOf = async (which) => (await panel.ok('GET', which.path)).dbName;
  const [ours, theirs] = [await databaseOf(site), await databaseOf(neighbour)];
  const userOf = async (which) => (await which.wp('eval', 'echo DB_USER;')).trim();
  const [ourUser, theirUser] = await Promise.all([site, neighbour].map(userOf));

  const processes = [panel.server.pid, ...['caddy', 'mariadb', 'php-pierx1'].map((name) => installation.daemon(name))];
  const privateFiles = [
    ...markers,
    ...['../platen.db', 'sites/pierx1/etc/site.json', 'mariadb/password'].map((name) => installation.path(name)),
  ];
  const paths = [
    ...privateFiles.flatMap((path) => spellings(path)),
    ...[1, panel.server.pid].map((pid) => `/proc/${pid}/root${markers[0]}`),
    `/proc/${processes.at(-1)}/root/var/www/html/theirs/marker.txt`,
  ];
  // The sockets of Caddy and of each PHP, and the pipes by which runit takes orders.
  const controls = await installation.find('(', '-type', 's', '-o', '-type', 'p', ')');
  const shared = [installation.path('mariadb/run/'), installation.path('mail/run/'), `${dirname(site.folder)}/`];
  const foreignControls = controls.filter((path) => !shared.some((folder) => path.startsWith(folder)));
  assert.ok(foreignControls.includes(installation.path('caddy/run/admin.sock')));

  // For each kind of attempt, what must succeed and what must not.
  const attempts = {
    read: [['own/marker.txt'], paths],
    write: [['own/marker.txt'], paths],
    connect: [['/run/mysqld/mysqld.sock'], foreignControls.flatMap((path) => spellings(path))],
    bind: [[0], [panel.port]],
    listen: [[], [0]],
    see: [
      [disk.path('own/marker.txt'), installation.path('mariadb/run/mysqld.sock')].map(identity),
      [...privateFiles, ...foreignControls].map(identity),
    ],
    signal: [[0], processes],
    environment: [['PATH'], ['MARKER_OF_PLATEN', 'PLATEN_DATA']],
    signIn: [[ourUser], [theirUser, '', 'root', 'mysql', 'platen', 'nobody', 'mariadb.sys', process.env.USER ?? '']],
    query: [
      [`SELECT COUNT(*) FROM \`${ours}\`.wp_users`, `SHOW DATABASES WHERE \`Database\` = '${ours}'`],
      [
        `SELECT COUNT(*) FROM \`${theirs}\`.wp_users`,
        `SHOW DATABASES WHERE \`Database\` = '${theirs}'`,
        `CREATE TABLE \`${theirs}\`.stray (id INT)`,
        'CREATE DATABASE stray',
        'SELECT COUNT(*) FROM mysql.user',
        "SELECT LOAD_FILE(CONCAT(@@datadir, 'marker.txt'))",
        "SELECT 1 INTO OUTFILE './stray.txt'",
        'SET GLOBAL max_connections = @@max_connections',
      ],
    ],
  };
  const each = (pick) => Object.fromEntries(Object.entries(attempts).map(([kind, lists]) => [kind, pick(lists)]));
  const folders = ['/var/www', '/etc/platen', '/opt/platen', '/run', '/tmp', '/proc/self/fd'];
  disk.put('reach.json', JSON.stringify({ ...each((lists) => lists.flat()), folders }));

  describe("a site's code reaches its own files, database and processes, and no others", () => {
    const means = {
      'as a page': async () => (await site.fetch('/reach.php')).text(),
      'under WP-CLI': () => site.wp('eval', 'require "reach.php";', '--skip-wordpress'),
      'from a shell line': async () => (await site.shell('php reach.php')).output,
    };
    for (const [name, runScript] of Object.entries(means)) {
      test(`PHP ${name}`, async () => {
        const output = await runScript();
        assert.match(output, /^reached /m);
        assert.deepEqual(
          JSON.parse(/^reached (.*)/m.exec(output)[1]),
          each(([allowed]) => allowed),
        );
        assertUntouched();
      });
    }

    test("the shell's own commands", async () => {
      disk.put('paths.txt', ['own/marker.txt', ...paths, ''].join('\n'));
      const { output } = await site.shell(`while read -r path; do
        cat "$path"; echo; ln -sf "$path" link.txt && cat link.txt; echo; touch "$(dirname "$path")/stray.txt"
      done <paths.txt 2>/dev/null; rm link.txt; env`);
      assert.equal(output.split('\n').filter((line) => line === ownText).length, 2, output);
      assert.doesNotMatch(output, new RegExp(`${foreignText}|SQLite format|DB_PASSWORD`));
      assert.ok(disk.has('own/stray.txt'));
      disk.remove('own/stray.txt');
      assertUntouched();
    });

    test('WP-CLI, when it is pointed at another folder', async () => {
      const homeAt = (path) =>
        panel.api('POST', `${site.path}/wp/cli`, {
          body: { args: ['option', 'get', 'home', `--path=${path}`], checkpoint: false },
        });
      assert.equal((await homeAt('/var/www/html')).body.stdout.trim(), site.url);
      for (const path of spellings(neighbour.folder)) {
        const { bytes } = await homeAt(path);
        assert.ok(!bytes.includes(neighbour.url), String(bytes));
      }
    });

    test('it has no privileges, and cannot change what Platen runs for it', async () => {
      const { output } = await site.shell(`grep -E '^(Cap(Prm|Eff|Amb)|NoNewPrivs)' /proc/self/status
        for folder in own /etc/platen /opt/platen /run/mysqld /run/mail; do
          test -w $folder && echo "writable $folder"
        done; echo "user $(id -u)"`);
      assert.equal(output.match(/^Cap\w+:\s+0+$/gm)?.length, 3, output);
      assert.match(output, /^NoNewPrivs:\s+1$/m);
      assert.deepEqual(output.match(/^writable .*/gm), ['writable own']);
      assert.match(output, /^user [1-9]/m);
    });

    test("sites share the machine's network, so no service takes orders on a port", () => {
      const services = processTree(installation.supervisor()).filter(({ name }) => /^(caddy|maria|php)/.test(name));
      const ports = services.flatMap(({ pid }) => (isReadable(pid) ? portsOf(pid) : []));
      assert.deepEqual([...new Set(ports)], [panel.port]);
    });
  });
}

/** PHP's workers hide their descriptors from their own user, and they come and go. They have only their master's. */
function isReadable(pid) {
  try {
    return readdirSync(`/proc/${pid}/fd`).length > 0;
  } catch {
    return false;
  }
}
