// The ten-post search, as each contender makes it. Each `check` gives the text that a model would read.
import assert from 'node:assert/strict';

import { answerOf, textOf } from './clients.js';
import { query } from './content.js';

export function platenSearch(session) {
  return {
    run: (round) => session.ability('blu-posts-search', { search: query(round) }),
    check(reply) {
      assert.equal(answerOf(reply).message.length, 10);
      return textOf(reply);
    },
  };
}

/** The request that Platen makes, with `fields` or for the whole reply. */
export function restSearch(stage, fields) {
  const fixed = { status: 'publish,future,draft,pending,private', ...(fields && { _fields: fields }) };
  return {
    run: (round) => stage.rest('GET', `/wp/v2/posts?${new URLSearchParams({ search: query(round), ...fixed })}`),
    check(text) {
      assert.equal(JSON.parse(text).length, 10);
      return text;
    },
  };
}

export function mcpWordPressSearch(session) {
  return {
    run: (round) => session.callTool('wp_list_posts', { search: query(round) }),
    check(reply) {
      assert.equal(textOf(reply).match(/^- ID \d+/gm)?.length, 10, reply);
      return textOf(reply);
    },
  };
}
