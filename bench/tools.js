// The tokens of `tools/list`, which a client puts in every conversation.
import { resultOf } from './support/clients.js';
import { bounded, compared } from './support/figures.js';
import { countTokens } from './support/measure.js';

async function listTokens(session) {
  return countTokens(JSON.stringify(resultOf(await session.request('tools/list'))));
}

export async function tools(stage) {
  const value = await listTokens(await stage.platenOverHttp());
  const legacy = await listTokens(await stage.platenOverHttp({ env: { PLATEN_GATEWAY_LEGACY: 'true' } }));
  const rival = await listTokens(await stage.mcpWordPress());
  const panel = await listTokens((await stage.panel()).session);
  return [
    bounded('`tools/list`', { value, unit: 'tokens', atMost: 450 }),
    compared('`tools/list`', { value, baseline: legacy, against: 'legacy mode', unit: 'tokens' }),
    compared('`tools/list`', { value, baseline: rival, against: 'mcp-wordpress', unit: 'tokens' }),
    bounded("The panel's `tools/list`, with all seven tools", { value: panel, unit: 'tokens', atMost: 1500 }),
  ];
}
