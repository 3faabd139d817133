// A visitor who keeps posting comments, and remembers which were accepted.
import assert from 'node:assert/strict';

import { until } from '../../hosting/support/held-job.js';
import { visitAt } from './fleet.js';

/** WordPress would take such a visitor for a flood. */
export function allowFloods(site) {
  return site.write(
    'wp-content/mu-plugins/floods.php',
    "<?php add_filter('comment_flood_filter', '__return_false', 99);",
  );
}

let commentCount = 0;

/** Its DNS leads to `address` throughout. Like a browser, it follows a 307. */
export function startCommenting(site, address) {
  const commenter = { accepted: [], refusals: [], longestGap: 0 };
  let [stopped, lastAccepted] = [false, Date.now()];
  async function post() {
    const comment = `Comment ${++commentCount}`;
    const body = new URLSearchParams({ comment, author: 'Ana', email: 'ana@example.test', comment_post_ID: 1 });
    let response;
    do {
      response = await visitAt(address, `${site.url}/wp-comments-post.php`, { method: 'POST', body });
    } while (response.status === 307);
    if (response.status !== 302) return commenter.refusals.push(response.status);
    commenter.accepted.push(comment);
    commenter.longestGap = Math.max(commenter.longestGap, Date.now() - lastAccepted);
    lastAccepted = Date.now();
  }
  const running = (async () => {
    while (!stopped) {
      await post().catch((error) => commenter.refusals.push(error.code));
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  })();
  return Object.assign(commenter, {
    async someMore() {
      const wanted = commenter.accepted.length + 3;
      await until('comments are accepted', () => commenter.accepted.length >= wanted);
    },
    stop: () => ((stopped = true), running),
    /** Stops, and checks that the site has each accepted comment. */
    async assertNoneLost() {
      await commenter.stop();
      const stored = new Set((await site.wp('comment', 'list', '--field=comment_content')).split('\n'));
      assert.deepEqual(
        commenter.accepted.filter((comment) => !stored.has(comment)),
        [],
      );
    },
  });
}
