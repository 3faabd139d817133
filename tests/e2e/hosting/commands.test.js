// WP-CLI and shell lines on a hosted site, and the checkpoint before them.
import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';

import { run } from '../support/process.js';
import { until } from './support/held-job.js';
import { startPanel } from './support/panel.js';
import { argumentsOf } from './support/process-watch.js';
import { assertRefused, failedJob } from './support/refusals.js';
import { sitePhp } from './support/site-php.js';

let panel, site, other, overdue;

const unchecked = (body) => ({ body: { checkpoint: false, ...body } });
const cli = (body, which = site) => panel.api('POST', `${which.path}/wp/cli`, unchecked(body));
const messagesOf = ({ logs }) => logs.map(({ message }) => message);
const option = (name) => sitePhp(site, `return get_option('${name}');`);

/** A command that sleeps, and a count of the processes that are running it. */
function sleeper() {
  const line = `sleep 600.${randomInt(1e9)}`;
  return { line, count: () => readdirSync('/proc').filter((pid) => argumentsOf(pid).trim() === line).length };
}

before(async () => {
  panel = await startPanel();
  [site, other] = await Promise.all(['shop', 'blog'].map((slug) => panel.createSite({ slug })));
  // It takes 55 seconds, so it runs beside the other tests.
  overdue = sleeper();
  overdue.answer = cli({ args: ['eval', `system('${overdue.line}');`] }, other).catch((error) => error);
});

after(() => panel?.stop());

describe('WP-CLI', () => {
  test('changes the site, and takes each argument as it is', async () => {
    const value = `two  words; $(id) \`id\` "quoted" 'too' * é\nsecond line`;
    const { status, body } = await cli({ args: ['option', 'add', 'motto', value] });
    assert.equal(status, 200);
    assert.deepEqual(body, { stdout: "Success: Added 'motto' option.\n", stderr: '', exitCode: 0 });
    assert.equal(await option('motto'), value);
  });

  test('answers 200 for a command that fails, with its two outputs and its exit code', async () => {
    const { status, body } = await cli({ args: ['eval', 'echo "out \\xff"; fwrite(STDERR, "err"); exit(7);'] });
    assert.equal(status, 200);
    assert.deepEqual(body, { stdout: 'out \ufffd', stderr: 'err', exitCode: 7 });
  });

  test('reads stdin', async () => {
    const stdin = 'Zoë’s line\n'.repeat(4000).trim();
    assert.equal((await cli({ args: ['option', 'add', 'long'], stdin })).body.exitCode, 0);
    assert.equal(await option('long'), stdin);
  });

  test('does not wait for an answer to a question', async () => {
    const { body } = await cli({ args: ['site', 'empty'] });
    assert.match(body.stdout, /Are you sure/);
    assert.equal((await site.fetch('/hello-world/')).status, 200);
  });

  test("reaches the database with MariaDB's own tools", async () => {
    assert.match(await site.wp('db', 'export', '-', '--tables=wp_users'), /INSERT INTO `wp_users`[^]*'admin'/);
    assert.equal((await site.wp('db', 'query', 'SELECT 6 * 7', '--skip-column-names')).trim(), '42');
  });

  test('runs as a job, whose log has the output and never stdin', async () => {
    const body = { args: ['option', 'add', 'queued'], stdin: 'by the back stairs', async: true };
    const job = await panel.job('POST', `${site.path}/wp/cli`, unchecked(body));
    assert.partialDeepStrictEqual(job, { type: 'wp.cli', result: { exitCode: 0 } });
    assert.ok(messagesOf(job).includes("Success: Added 'queued' option."));
    assert.doesNotMatch(JSON.stringify(job), /back stairs/);
    assert.equal(await option('queued'), 'by the back stairs');
  });

  test('fails its job by a non-zero exit', async () => {
    const body = { args: ['option', 'get', 'kraken'], async: true };
    const job = await failedJob(panel, 'POST', `${site.path}/wp/cli`, unchecked(body));
    assert.equal(job.result.exitCode, 1);
    assert.match(messagesOf(job).join('\n'), /Could not get 'kraken' option/);
  });

  test('refuses what passes its limits', async () => {
    const args = ['core', 'version'];
    const cases = [
      [{ args: [] }, /args/],
      [{ args: 'core version' }, /args/],
      [{ args: Array(51).fill('a') }, /args/],
      [{ args: ['a'.repeat(501)] }, /args/],
      [{ args: ['a\0b'] }, /args/],
      [{ args, stdin: 'a'.repeat(65_537) }, /stdin/],
      [{ args, async: true, timeoutMin: 61 }, /timeoutMin/],
    ];
    for (const [body, pattern] of cases) assertRefused(await cli(body), 400, pattern);
  });
});

describe("WP-CLI's help", () => {
  const help = (command) => panel.api('GET', `${site.path}/wp/cli/help`, { query: { command } });

  test('lists the commands', async () => {
    assert.match((await help()).body.help, /^\s+plugin\s+Manages plugins/m);
  });

  test('explains one, without the global parameters', async () => {
    const { body } = await help('plugin install');
    assert.equal(body.command, 'plugin install');
    assert.match(body.help, /SYNOPSIS\s+wp plugin install [^]*--activate/);
    assert.doesNotMatch(body.help, /GLOBAL PARAMETERS|--skip-packages/);
  });

  test('is 404 for a command that is not there', async () => {
    assertRefused(await help('kraken'), 404, /kraken/);
    assertRefused(await help('plugin kraken'), 404, /kraken/);
  });

  test('takes six words at most, and no flags', async () => {
    assertRefused(await help('a b c d e f g'), 400, /command/);
    assertRefused(await help('plugin --debug'), 400, /command/);
  });
});

describe('a shell line', () => {
  test("runs as the site's user in its folder, with wp at hand", async () => {
    const command = 'wp option get blogname | tr a-z A-Z > name.txt && pwd && printf "no newline" >&2';
    const job = await panel.job('POST', `${site.path}/shell`, unchecked({ command }));
    assert.partialDeepStrictEqual(job, { type: 'site.shell', result: { exitCode: 0 } });
    assert.ok(
      ['/var/www/html', 'no newline'].every((line) => messagesOf(job).includes(line)),
      String(messagesOf(job)),
    );
    assert.equal(await (await site.fetch('/name.txt')).text(), 'SHOP\n');
    assert.equal(statSync(join(site.folder, 'name.txt')).uid, statSync(site.folder).uid);
  });

  test('fails its job by a non-zero exit', async () => {
    assert.partialDeepStrictEqual(await site.shell('exit 3'), { status: 'failed', exitCode: 3 });
  });

  test('logs 1,000 lines, says that there were more, and still runs to its end', async () => {
    const job = await panel.job('POST', `${site.path}/shell`, unchecked({ command: 'seq 50000 && touch counted' }));
    assert.equal(messagesOf(job).filter((line) => /^\d+$/.test(line)).length, 1000);
    assert.match(messagesOf(job).join('\n'), /49,?000|1,?000 lines/);
    assert.ok(existsSync(join(site.folder, 'counted')));
  });

  test('has 4,000 characters at most', async () => {
    for (const command of ['', ':'.repeat(4001)]) {
      assertRefused(await panel.api('POST', `${site.path}/shell`, unchecked({ command })), 400, /command/);
    }
  });

  test('leaves nothing running behind it', async () => {
    const { line, count } = sleeper();
    assert.equal((await site.shell(`${line} &`)).status, 'succeeded');
    await until('the process has ended', () => count() === 0);
  });
});

describe('cancelling', () => {
  const commands = {
    shell: (line) => ({ command: `trap '' TERM; setsid ${line} & ${line}; touch went-on` }),
    'wp/cli': (line) => ({ args: ['eval', `system('setsid ${line} & ${line}'); touch('went-on');`], async: true }),
  };
  for (const [endpoint, bodyFor] of Object.entries(commands)) {
    test(`a job of ${endpoint} ends all of its processes`, async () => {
      const { line, count } = sleeper();
      const { job } = await panel.ok('POST', `${site.path}/${endpoint}`, unchecked(bodyFor(line)));
      await until('both processes run', () => count() === 2);
      const error = assertRefused(await panel.api('POST', `/api/jobs/${job.id}/cancel`), 409);
      assert.equal(error.details.cancelRequested, true);
      assert.equal((await panel.finished(job.id)).status, 'canceled');
      await until('both have ended', () => count() === 0);
      assert.equal(existsSync(join(site.folder, 'went-on')), false);
      assert.equal((await site.fetch('/')).status, 200);
    });
  }
});

describe('the checkpoint', () => {
  const backups = async (which) => (await panel.ok('GET', `${which.path}/backups`)).items;
  let backupId;

  test('is not taken when declined, nor for help', async () => {
    assert.deepEqual(await backups(site), []);
  });

  test('is taken before WP-CLI, and named in the answer', async () => {
    const body = await panel.ok('POST', `${site.path}/wp/cli`, { body: { args: ['post', 'delete', '1', '--force'] } });
    backupId = body.checkpointBackupId;
    assert.partialDeepStrictEqual(await backups(site), [{ id: backupId, type: 'checkpoint', status: 'complete' }]);
    assert.equal((await site.fetch('/hello-world/')).status, 404);
  });

  test('is not taken again while a backup is recent', async () => {
    const answer = await panel.ok('POST', `${site.path}/shell`, { body: { command: 'true' } });
    await panel.finished(answer.job.id);
    assert.equal(answer.checkpointBackupId, undefined);
    assert.equal((await backups(site)).length, 1);
  });

  test('brings back what the command destroyed', async () => {
    await panel.job('POST', `/api/backups/${backupId}/restore`, { body: { skipPreRestoreBackup: true } });
    assert.equal((await site.fetch('/hello-world/')).status, 200);
  });

  test('is taken before a shell line once the last backup is 15 minutes old', async () => {
    const ageing = 'UPDATE backups SET created_at = created_at - 15 * 60000';
    await panel.platen.sql(ageing);
    const answer = await panel.ok('POST', `${site.path}/shell`, { body: { command: 'rm name.txt' } });
    assert.equal((await panel.finished(answer.job.id)).status, 'succeeded');
    const { bytes } = await panel.api('GET', `/api/backups/${answer.checkpointBackupId}/download?part=files`);
    const { stdout } = await run('tar', ['-xzO', '--wildcards', '*name.txt'], { input: bytes });
    assert.deepEqual([stdout, existsSync(join(site.folder, 'name.txt'))], ['SHOP\n', false]);
  });
});

test('WP-CLI that is still running after 55 seconds is ended, and answered with 504', async () => {
  assertRefused(await overdue.answer, 504, /async/);
  await until('the process has ended', () => overdue.count() === 0);
});

test("WP-CLI's output is whole up to 1 MiB, and cut past it", async () => {
  for (const more of [0, 1]) {
    const body = { args: ['eval', `echo str_repeat('a', ${2 ** 20 + more});`], checkpoint: false };
    const { stdout, truncated = false } = await panel.ok('POST', `${site.path}/wp/cli`, { body });
    assert.deepEqual([stdout.length, truncated], [2 ** 20, more === 1]);
  }
});
