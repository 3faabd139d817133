import { ownAddress, resolver } from './network.js';

import { visit } from '../../support/visit.js';
import { startPanel } from '../../hosting/support/panel.js';

/** A panel whose own machine is a public server of the test's network, with sites at SLUG.first.agency.test. */
export async function startFirstServer({ env, ...options } = {}) {
  const settings = { PLATEN_HOSTING_DOMAIN: 'first.agency.test', PLATEN_HOSTING_RESOLVER: resolver, ...env };
  const panel = await startPanel({ env: settings, ...options });
  await panel.ok('PATCH', '/api/servers/1', { body: { publicIp: ownAddress } });
  return panel;
}

/** A visit past the page cache, by someone whose DNS leads to `address`. */
export function visitAt(address, url, init = {}) {
  return visit(url, { ...init, headers: { 'cache-control': 'no-cache', ...init.headers }, connectTo: address });
}
