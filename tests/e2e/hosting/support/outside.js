// Loopback stand-ins for the services that Platen and its sites ask: wordpress.org, the feed, and webhooks.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

import { writeZip } from './archives.js';

/**
 * Starts a server. `answer(url, body)` gives JSON, a Buffer, or undefined for 404. While the server's `fault` is set,
 * every reply is that: `{status, body}`, or 'hang up'. Its `requests` are `{url, body}`. Call `stop()` when done.
 */
export async function startService(answer) {
  const service = { requests: [], fault: null };
  const server = createServer(async (request, response) => {
    const [url, body] = [new URL(request.url, service.url), await text(request).catch(() => '')];
    const { fault } = service;
    service.requests.push({ url, body, refused: fault !== null });
    if (fault === 'hang up') return request.socket.destroy();
    if (fault) return response.writeHead(fault.status).end(fault.body);
    const reply = await answer(url, body);
    response.writeHead(reply === undefined ? 404 : 200).end(Buffer.isBuffer(reply) ? reply : JSON.stringify(reply));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  service.url = `http://127.0.0.1:${server.address().port}`;
  service.stop = () => once(server.close().closeAllConnections() ?? server, 'close');
  return service;
}

/** The ways in which a service fails, for `fault`. */
export const faults = {
  'an error': { status: 503, body: '<h1>Service Unavailable</h1>' },
  'an empty reply': { status: 200, body: '' },
  'no reply': 'hang up',
};

/** The files of a plugin whose main file goes on with `code`. */
export function pluginFiles(slug, version, code = '', headers = '') {
  return { [`${slug}.php`]: `<?php\n/*\nPlugin Name: ${slug}\nVersion: ${version}\n${headers}*/\n${code}\n` };
}

/** The files of a theme whose functions.php has `code`. */
export function themeFiles(slug, version, code = '') {
  return {
    'style.css': `/*\nTheme Name: ${slug}\nVersion: ${version}\n*/`,
    'index.php': `<html><?php wp_head(); ?><body>${slug} ${version}<?php wp_footer(); ?></body></html>`,
    'functions.php': `<?php ${code}`,
  };
}

/**
 * The API of wordpress.org, as WordPress's own update.php and plugins_api() read it.
 * `release(kind, slug, version, files)` publishes a release; without `files`, its download is 404. `core` is
 * `{version, zip}` or null. `holdDownload(slug)` gives `{asked, release}`.
 */
export async function startDirectory() {
  const releases = { plugin: new Map(), theme: new Map() };
  const holds = new Map();
  const link = (kind, slug) => `${directory.url}/download/${kind}/${slug}.zip`;

  function offers(kind, installed) {
    const reply = { [`${kind}s`]: {}, no_update: {}, translations: [] };
    for (const [key, { Version }] of Object.entries(installed)) {
      const slug = key.split('/')[0];
      const { version } = releases[kind].get(slug) ?? {};
      const offer = { slug, [kind]: key, new_version: version, package: link(kind, slug) };
      if (version) reply[version === Version ? 'no_update' : `${kind}s`][key] = offer;
    }
    return reply;
  }

  function coreOffers(installed) {
    const version = directory.core?.version ?? installed;
    const packages = { full: link('core', 'wordpress'), no_content: false, new_bundled: false, partial: false };
    const needs = { php_version: '7.4', mysql_version: '5.5.5', new_bundled: '6.7', partial_version: false };
    const response = version === installed ? 'latest' : 'upgrade';
    return {
      offers: [{ response, download: packages.full, locale: 'en_US', packages, current: version, version, ...needs }],
    };
  }

  const describe = (slug) => ({
    name: `${slug} &#8211; for tides`,
    slug,
    version: releases.plugin.get(slug).version,
    author: '<a href="https://example.test/">Harbour &amp; Co</a>',
    requires: '6.0',
    requires_php: false,
    rating: 90,
    num_ratings: 4,
    active_installs: 1000,
    short_description: 'Shows the tides.',
    download_link: link('plugin', slug),
    icons: [],
  });

  function information({ searchParams }) {
    const asked = (name) => searchParams.get(`request[${name}]`);
    if (searchParams.get('action') === 'plugin_information') {
      return releases.plugin.has(asked('slug')) ? describe(asked('slug')) : { error: 'Plugin not found.' };
    }
    const found = [...releases.plugin.keys()].filter((slug) => slug.includes(asked('search')));
    const [page, size] = [Number(asked('page')), Number(asked('per_page'))];
    return {
      info: { page, pages: Math.ceil(found.length / size), results: found.length },
      plugins: found.slice((page - 1) * size, page * size).map(describe),
    };
  }

  const directory = await startService(async (url, body) => {
    const [, area, what, name] = url.pathname.split('/');
    const kind = area.replace(/s$/, '');
    if (what === 'update-check') return offers(kind, JSON.parse(new URLSearchParams(body).get(area))[area]);
    if (what === 'version-check') return coreOffers(url.searchParams.get('version'));
    if (area === 'plugins' && what === 'info') return information(url);
    if (area !== 'download' || !name.endsWith('.zip')) return undefined;
    const slug = name.slice(0, -4);
    await holds.get(slug)?.();
    return what === 'core' ? directory.core.zip : releases[what].get(slug).zip;
  });

  return Object.assign(directory, {
    core: null,
    env: { PLATEN_FEEDS_WORDPRESS_ORG: directory.url },
    async release(kind, slug, version, files) {
      releases[kind].set(slug, { version, zip: files && (await zipOf(slug, files)) });
    },
    holdDownload(slug) {
      const [asked, released] = [Promise.withResolvers(), Promise.withResolvers()];
      holds.set(slug, () => (asked.resolve(), released.promise));
      return { asked: asked.promise, release: () => (holds.delete(slug), released.resolve()) };
    },
  });
}

async function zipOf(folder, files) {
  const scratch = mkdtempSync(join(tmpdir(), 'platen-zip-'));
  const inFolder = Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]);
  await writeZip(join(scratch, 'a.zip'), Object.fromEntries(inFolder));
  const bytes = readFileSync(join(scratch, 'a.zip'));
  rmSync(scratch, { recursive: true });
  return bytes;
}

/** WPVulnerability's API. `known` maps a subject such as `plugin/tides` to its `data`; any other has none. */
export async function startFeed(known) {
  const feed = await startService(({ pathname }) => {
    const [, kind, slug] = pathname.split('/');
    const data = known[`${kind}/${slug}`];
    return {
      error: 0,
      message: null,
      data: data ? { name: slug, [kind]: slug, vulnerability: null, ...data } : { name: null, vulnerability: null },
    };
  });
  return Object.assign(feed, { env: { PLATEN_FEEDS_VULNERABILITIES: feed.url } });
}

/** One of the feed's advisories, for the versions in `range`. */
export function advisory(id, range, { score = '7.5', severity = 'h' } = {}) {
  return {
    uuid: id,
    name: `Flaw ${id} &lt; fixed`,
    operator: { min_version: null, min_operator: null, max_version: null, max_operator: null, unfixed: '0', ...range },
    source: [{ id: `CVE-2026-${id}`, link: `https://example.test/${id}`, date: '2026-03-01' }],
    impact: severity ? { cvss: { score, severity } } : [],
  };
}

/** A webhook that the panel posts its alerts to. `alerts()` gives those that it took. */
export async function startWebhook(panel) {
  const webhook = await startService(() => ({}));
  await panel.ok('PUT', '/api/settings', { body: { alertWebhook: `${webhook.url}/hooks/secret-path` } });
  const alerts = () => webhook.requests.filter(({ refused }) => !refused).map(({ body }) => JSON.parse(body));
  return Object.assign(webhook, { alerts });
}
