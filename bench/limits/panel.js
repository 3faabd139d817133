// The panel's limits. `attempt` gives an answer, which matches `past` only past the limit.
import { randomUUID } from 'node:crypto';

import { writeZip } from '../../tests/e2e/hosting/support/archives.js';
import { jobOf } from '../../tests/e2e/hosting/support/components.js';
import { Disk, mebibyte } from '../../tests/e2e/hosting/support/site-files.js';

const emptyFiles = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`${n}.txt`, '']));

export function panelEdges(panel, site) {
  const disk = new Disk(site);
  const call = async (method, path, options) => {
    const { status, body } = await panel.api(method, site.path + path, options);
    return body ?? { status };
  };
  const upload = (size, bytes) =>
    call('PUT', `/files/uploads/${randomUUID()}`, {
      query: { path: 'film.bin', offset: 0, size },
      body: Buffer.alloc(bytes),
    });
  const print = (bytes) => `echo str_repeat('a', ${bytes});`;
  const rest = (route) => call('POST', '/wp/rest', { body: { route } });
  const zipOf = async (count) => {
    const path = `${disk.folder()}/many.zip`;
    await writeZip(disk.path(path), emptyFiles(count));
    return path;
  };
  let scheduleCount = 0;
  const addSchedule = async () => {
    const body = { name: `Scan ${++scheduleCount}`, action: 'wp.scan', target: { kind: 'all' }, cron: '0 0 1 1 *' };
    return (await panel.api('POST', '/api/schedules', { body })).body;
  };

  return [
    {
      name: 'a JSON body',
      limit: 4 * mebibyte,
      attempt: (bytes) =>
        call('PUT', '/wp/maintenance', {
          body: Buffer.from('{"enabled": false}'.padEnd(bytes)),
          headers: { 'content-type': 'application/json' },
        }),
      past: /"error".*4 Mi?B/,
    },
    {
      name: 'a saved file',
      limit: 8 * mebibyte,
      attempt: (bytes) =>
        call('PUT', '/files/content', { query: { path: 'saved.txt' }, body: Buffer.alloc(bytes, 'line\n') }),
      past: /"error".*8 Mi?B/,
    },
    {
      name: 'a file that is read',
      limit: 8 * mebibyte,
      prepare: (bytes) => disk.put('read.txt', Buffer.alloc(bytes, 'line\n')),
      attempt: () => call('GET', '/files/content', { query: { path: 'read.txt' } }),
      past: /"error".*8 Mi?B/,
    },
    {
      name: 'a piece of an upload',
      limit: 8 * mebibyte,
      attempt: (bytes) => upload(9 * mebibyte, bytes),
      past: /"error".*8 Mi?B/,
    },
    { name: 'an upload', limit: 2 ** 31, attempt: (size) => upload(size, 1), past: /"error".*(2 GiB|2147483648)/ },
    {
      name: 'a path',
      limit: 2048,
      prepare: () => disk.put(`${'d'.repeat(199)}/`.repeat(10).slice(0, -1), null),
      attempt: (bytes) =>
        call('POST', '/files/mkdir', { body: { path: `${'d'.repeat(199)}/`.repeat(10).padEnd(bytes, 'e') } }),
      past: /"error".*2,?048/,
    },
    {
      name: "a folder's listing",
      limit: 10_000,
      prepare: (count) => disk.folder(emptyFiles(count)),
      attempt: (_, path) => call('GET', '/files', { query: { path } }),
      past: /"truncated":true/,
    },
    {
      name: 'matches of a search',
      limit: 1000,
      prepare: (count) => disk.folder(emptyFiles(count)),
      attempt: (_, path) => call('GET', '/files/search', { query: { path, q: '.txt' } }),
      past: /"truncated":true/,
    },
    {
      name: 'entries of a zip',
      limit: 200_000,
      prepare: zipOf,
      attempt: (_, path) => jobOf(panel, 'POST', `${site.path}/files/extract`, { path, to: `${path}-unpacked` }),
      past: /200,?000 entries/,
    },
    {
      name: 'those that go into a folder that exists',
      limit: 50_000,
      prepare: zipOf,
      attempt: (_, path) => jobOf(panel, 'POST', `${site.path}/files/extract`, { path }),
      past: /50,000/,
    },
    {
      name: 'the output of WP-CLI',
      limit: mebibyte,
      attempt: (bytes) => call('POST', '/wp/cli', { body: { args: ['eval', print(bytes)], checkpoint: false } }),
      past: /truncated":true/i,
    },
    {
      name: 'a relayed reply',
      limit: mebibyte,
      attempt: (bytes) => rest(`bulk/v1/list?item=1234567&bytes=${bytes}`),
      past: /"truncated":true/,
    },
    {
      name: "lines of a job's output",
      limit: 1000,
      attempt: (count) => site.shell(`yes $(printf %4000d 1) | head -n ${count}`),
      past: /left out/,
    },
    {
      name: 'schedules',
      limit: 100,
      async prepare(count) {
        while (scheduleCount < count - 1) await addSchedule();
      },
      attempt: addSchedule,
      past: /"error".*100/,
    },
  ];
}
