// The gateway's limits. `attempt` gives an answer, which matches `past` only past the limit.
import { addMuPlugin, sitePhp } from '../../tests/e2e/hosting/support/site-php.js';
import { mebibyte } from '../../tests/e2e/hosting/support/site-files.js';
import { abilityCall, HttpClient, HttpSession } from '../support/clients.js';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A route that answers with so many bytes of a list of one item. */
const bulkRoute = `add_action('rest_api_init', fn () => register_rest_route('bulk/v1', '/list', [
  'permission_callback' => '__return_true',
  'callback' => function ($request) {
    header('Content-Type: application/json');
    $item = $request['item'] . ',';
    exit(str_pad('[' . str_repeat($item, intdiv($request['bytes'] - 3, strlen($item))) . '0]', $request['bytes']));
  },
]));`;

export async function gatewayEdges(panel, site) {
  addMuPlugin(site, bulkRoute);
  const session = await new HttpSession(new HttpClient(), panel.server.mcpUrl, panel.token).initialize();
  const call = async (name, parameters) => {
    const reply = JSON.parse(await session.ability(name, parameters));
    return reply.result?.structuredContent ?? reply;
  };
  const route = (method, route, data) => call('blu-run-api-function', { method, route, data });
  const addPost = (content) =>
    sitePhp(
      site,
      `kses_remove_filters(); return wp_insert_post(['post_title' => 'Edge', 'post_content' => ${content}]);`,
    );
  const addMedia = (bytes, type) =>
    sitePhp(
      site,
      `$file = wp_upload_dir()['path'] . '/edge-${bytes}.${type.split('/')[1]}';
      file_put_contents($file, str_pad("GIF89a\\1\\0\\1\\0", ${bytes}, "\\0"));
      return wp_insert_attachment(['post_mime_type' => '${type}'], $file);`,
    );
  const list = (bytes, item) => route('GET', '/bulk/v1/list', { bytes, item });
  const row = JSON.stringify({ id: 1, title: 'Tides', content: 'High water at six. '.repeat(50) });

  return [
    {
      name: 'a request',
      limit: 32 * mebibyte,
      async attempt(bytes) {
        const message = {
          jsonrpc: '2.0',
          id: 1,
          method: 'tools/call',
          params: abilityCall('blu-get-post', { id: 1 }),
          padding: '',
        };
        message.padding = ' '.repeat(bytes - JSON.stringify(message).length);
        return JSON.parse(await session.send(message));
      },
      past: /32 MB/,
    },
    { name: "a site's reply", limit: 64 * mebibyte, attempt: (bytes) => list(bytes, row), past: /64 MB/ },
    { name: 'values in it', limit: 2_000_000, attempt: (count) => list(2 * count + 1, '0'), past: /2,000,000/ },
    {
      name: 'an image in an answer',
      limit: 750_000,
      prepare: (bytes) => addMedia(bytes, 'image/gif'),
      attempt: (_, id) => call('blu-get-media-file', { id }),
      past: /edge-\d+\.gif/,
    },
    {
      name: 'another file in an answer',
      limit: 28_000,
      prepare: (bytes) => addMedia(bytes, 'application/pdf'),
      attempt: (_, id) => call('blu-get-media-file', { id }),
      past: /edge-\d+\.pdf/,
    },
    {
      name: 'a deleted file that is kept for undo',
      limit: 64 * mebibyte,
      prepare: (bytes) => addMedia(bytes, 'application/pdf'),
      attempt: (_, id) => call('blu-delete-media', { id }),
      past: /no_undo/,
    },
    {
      name: 'a batch',
      limit: 25,
      attempt: (count) =>
        route('POST', '/batch/v1', {
          requests: times(count, (n) => ({ path: '/wp/v2/tags', body: { name: `Tag ${count} ${n}` } })),
        }),
      past: /"status":"error".*25/,
    },
    {
      name: 'edits in one call',
      limit: 200,
      prepare: () => addPost(`implode(' ', array_map(fn ($n) => "[$n]", range(0, 200)))`),
      attempt: (count, id) =>
        call('platen-edit-content', { id, edits: times(count, (n) => ({ find: `[${n}]`, replace: `(${n})` })) }),
      past: /"status":"error".*200/,
    },
    {
      name: 'block nesting',
      limit: 256,
      prepare: (depth) =>
        addPost(`str_repeat('<!-- wp:a/b -->', ${depth}) . 'deep' . str_repeat('<!-- /wp:a/b -->', ${depth})`),
      attempt: (_, id) => call('platen-edit-content', { id, edits: [{ find: 'deep', replace: 'deeper' }] }),
      past: /"status":"error".*256/,
    },
    {
      name: 'terms listed at once',
      limit: 2000,
      prepare: (count) =>
        sitePhp(site, `for ($n = wp_count_terms('category'); $n < ${count}; $n++) wp_insert_term("$n", 'category');`),
      attempt: () => call('blu-list-categories', { _fields: 'id' }),
      past: /Too many to list/,
    },
    {
      name: 'items that depend on a deleted one',
      limit: 2000,
      prepare: (count) =>
        sitePhp(
          site,
          `global $wpdb;
          $tag = wp_insert_term('Many ${count}', 'post_tag');
          $wpdb->query("INSERT INTO wp_posts (post_status, post_type, post_excerpt, post_content, post_title, to_ping, pinged, post_content_filtered, post_date)
            SELECT 'publish', 'post', '${count}', '', '', '', '', '', now() FROM seq_1_to_${count}");
          $wpdb->query("INSERT INTO wp_term_relationships SELECT ID, {$tag['term_taxonomy_id']}, 0 FROM wp_posts WHERE post_excerpt = '${count}'");
          return $tag['term_id'];`,
        ),
      attempt: (_, id) => call('blu-delete-tag', { id }),
      past: /no_undo/,
    },
  ];
}
