// The latency and the tokens of a search that finds ten posts.
import { compared } from './support/figures.js';
import { countTokens, median, race } from './support/measure.js';
import { mcpWordPressSearch, platenSearch, restSearch } from './support/searches.js';

export async function search(stage) {
  const { platen, lean, whole, rival } = await race(
    {
      platen: platenSearch(await stage.platenOverHttp()),
      lean: restSearch(stage, 'id,title,status,date,link'),
      whole: restSearch(stage),
      rival: mcpWordPressSearch(await stage.mcpWordPress()),
    },
    { rounds: 200, warmUp: 20 },
  );
  const tokens = ({ checked }) => Math.round(median(checked.map((text) => countTokens(text))));
  const time = (baseline, against, atMost) =>
    compared('Ten-post search', { value: platen.ms, baseline: baseline.ms, against, unit: 'ms', atMost });
  const size = (baseline, against, atMost) =>
    compared('Its text', { value: tokens(platen), baseline: tokens(baseline), against, unit: 'tokens', atMost });
  return [
    time(lean, 'REST, same fields', 1.1),
    time(whole, 'REST, whole reply'),
    time(rival, 'mcp-wordpress'),
    size(whole, 'REST, whole reply', 1 / 15),
    size(rival, 'mcp-wordpress'),
  ];
}
