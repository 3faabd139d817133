// The abilities for global styles: reading them, merging a change, and the report of what was applied.
import assert from 'node:assert/strict';
import { beforeEach, describe, test } from 'node:test';

import { startGateway, unknownId } from './abilities-support.js';

const { site, stored, succeed, refuse, refuseInput } = await startGateway();

const { id, stylesheet } = await site.php(
  `return ['id' => WP_Theme_JSON_Resolver::get_user_global_styles_post_id(), 'stylesheet' => get_stylesheet()];`,
);
const theme = await stored(`global-styles/themes/${stylesheet}`);
const themeFont = theme.settings.typography.fontFamilies.theme[0].slug;

const record = () => stored(`global-styles/${id}`);
const store = (trees) => site.rest('POST', `/wp/v2/global-styles/${id}`, { settings: {}, styles: {}, ...trees });
const update = (parameters) => succeed('blu-update-global-styles', parameters);
const colour = (slug, color = '#123456') => ({ slug, color, name: slug });
const text = (value) => ({ styles: { color: { text: value } } });

beforeEach(() => store());

/** Makes WordPress store something other than it was sent, as a plugin or its own sanitising may. */
function alterOnSave(t, php) {
  t.after(
    site.addMuPlugin(
      'alter-styles',
      `add_filter('wp_insert_post_data', function ($post) {
        if ($post['post_type'] !== 'wp_global_styles') return $post;
        $json = json_decode(wp_unslash($post['post_content']), true);
        ${php}
        return ['post_content' => wp_slash(wp_json_encode($json))] + $post;
      });`,
    ),
  );
}

describe('reading', () => {
  test("blu-get-active-global-styles-id gives the id of the active theme's record", async () => {
    assert.deepEqual((await succeed('blu-get-active-global-styles-id')).message, { id });
  });

  test("blu-get-global-styles gives the user's changes without the theme's defaults", async () => {
    await store(text('#111111'));
    const { message } = await succeed('blu-get-global-styles', { id });
    assert.deepEqual([message.id, message.styles, message.settings], [id, text('#111111').styles, {}]);
    assert.equal(message._links, undefined);
    await refuse(404, 'blu-get-global-styles', { id: unknownId });
  });

  test("blu-get-active-global-styles gives the theme's styles with the user's over them", async () => {
    await store(text('#111111'));
    const { message } = await succeed('blu-get-active-global-styles');
    assert.deepEqual(message, { ...theme.styles, color: { ...theme.styles.color, text: '#111111' } });
  });

  test('platen-get-design gives the presets in effect, each once', async () => {
    const [first, ...others] = theme.settings.color.palette.theme.map(({ slug, color, name }) => ({ slug, color, name }));
    await update({ settings: { color: { palette: [{ slug: first.slug, color: '#123456' }, colour('sea')] } } });
    await update(text('#111111'));
    const { palette, fontFamilies, styles } = (await succeed('platen-get-design')).message;
    assert.deepEqual(palette, [{ ...first, color: '#123456' }, ...others, colour('sea')]);
    assert.equal(fontFamilies[0].slug, themeFont);
    assert.deepEqual(styles.color, { ...theme.styles.color, text: '#111111' });
  });

  test('with no styles from the theme or the user, there are no active styles', async (t) => {
    const php = `add_filter('rest_post_dispatch', function ($response, $server, $request) {
      if (str_contains($request->get_route(), '/global-styles/themes/')) $response->set_data(['styles' => []]);
      return $response;
    }, 10, 3);`;
    t.after(site.addMuPlugin('no-styles', php));
    assert.equal((await refuse(404, 'blu-get-active-global-styles')).message, 'No active global styles found.');
  });

  test('a theme that links to no record is reported by each ability', async (t) => {
    const php = `add_filter('rest_prepare_theme', function ($response) {
      $response->remove_link('https://api.w.org/user-global-styles');
      return $response;
    });`;
    t.after(site.addMuPlugin('no-link', php));
    assert.equal((await refuse(404, 'blu-get-active-global-styles-id')).message, 'No active global styles ID found.');
    assert.equal(
      (await refuse(500, 'blu-update-global-styles', text('red'))).message,
      'Could not find global styles post',
    );
  });
});

describe('merging', () => {
  test('objects merge by key, and the answer holds the stored record', async () => {
    await store({
      styles: { color: { text: '#111111', background: '#eeeeee' } },
      settings: { color: { link: false } },
    });
    const { message } = await update({ styles: { color: { text: '#222222' }, typography: { lineHeight: '1.7' } } });
    const { styles, settings } = await record();
    assert.deepEqual(styles, { color: { text: '#222222', background: '#eeeeee' }, typography: { lineHeight: '1.7' } });
    assert.deepEqual(settings, { color: { link: false } });
    assert.deepEqual([message.id, message.styles, message.settings], [id, styles, settings]);
  });

  test("a theme palette starts from the theme's own colours, and merges by slug", async () => {
    await update({ settings: { color: { palette: { theme: [colour('sea')] } } } });
    await update({ settings: { color: { palette: { theme: [colour('base', '#fafafa')] } } } });
    const own = theme.settings.color.palette.theme.map((old) =>
      old.slug === 'base' ? colour('base', '#fafafa') : old,
    );
    assert.deepEqual((await record()).settings.color.palette.theme, [...own, colour('sea')]);
  });

  test('a flat palette merges into custom', async () => {
    await store({ settings: { color: { palette: { custom: [colour('sand'), colour('sea')] } } } });
    const answer = await update({ settings: { color: { palette: [colour('sea', '#0000ff'), colour('kelp')] } } });
    const custom = [colour('sand'), colour('sea', '#0000ff'), colour('kelp')];
    assert.deepEqual([(await record()).settings.color.palette, answer.not_applied], [{ custom }, []]);
  });

  test('null removes a value, and counts as applied', async () => {
    await store({ styles: { color: { text: '#111111', background: '#eeeeee' } } });
    assert.deepEqual((await update(text(null))).applied, ['styles.color.text']);
    assert.deepEqual((await record()).styles, { color: { background: '#eeeeee' } });
  });

  test('only settings and styles are sent', async () => {
    const { title } = await record();
    await update({ ...text('#111111'), title: 'Renamed', id: unknownId });
    const after = await record();
    assert.deepEqual([after.title, after.styles], [title, text('#111111').styles]);
  });

  for (const [parameters, culprit] of [
    [{}, 'styles'],
    [{ styles: 'red' }, 'styles'],
    [{ settings: { color: { palette: { theme: [{ slug: 'sea', name: 'Sea' }] } } } }, 'color'],
  ]) {
    test(`${JSON.stringify(parameters)} is refused`, () =>
      refuseInput('blu-update-global-styles', parameters, culprit));
  }
});

describe('the report', () => {
  const leaves = (path) => ['slug', 'color', 'name'].map((key) => `${path}.${key}`);
  const typography = (values) => ({ styles: { typography: values } });

  for (const [what, input, applied] of [
    [
      'each leaf, in the order of the input',
      { styles: { typography: { lineHeight: 1.5 }, color: { text: '#111', background: '#eee' } } },
      ['styles.typography.lineHeight', 'styles.color.text', 'styles.color.background'],
    ],
    ['nothing for empty containers', { styles: { color: {} }, settings: { color: { gradients: [] } } }, []],
    [
      'list items by slug',
      { settings: { color: { palette: { theme: [colour('sea_2-b')] } } } },
      leaves('settings.color.palette.theme[slug=sea_2-b]'),
    ],
    [
      'list items by index when the slug is unusual',
      { settings: { color: { palette: [colour('sea'), colour('deep.sea')] } } },
      [...leaves('settings.color.palette[slug=sea]'), ...leaves('settings.color.palette[1]')],
    ],
    [
      'a list of strings by index',
      { settings: { spacing: { units: ['px', 'em'] } } },
      ['settings.spacing.units[0]', 'settings.spacing.units[1]'],
    ],
    [
      'booleans that share a name with a style',
      { settings: { color: { text: false }, typography: { lineHeight: true } } },
      ['settings.color.text', 'settings.typography.lineHeight'],
    ],
    ['appearanceTools, which WordPress expands', { settings: { appearanceTools: true } }, ['settings.appearanceTools']],
    ["a theme's colour in the short spelling", text('var:preset|color|base'), ['styles.color.text']],
    ["a theme's colour in the CSS spelling", text('var(--wp--preset--color--base)'), ['styles.color.text']],
    [
      "a theme's font and size",
      typography({ fontFamily: `var:preset|font-family|${themeFont}`, fontSize: 'var:preset|font-size|large' }),
      ['styles.typography.fontFamily', 'styles.typography.fontSize'],
    ],
    [
      'a preset that the same call registers',
      { settings: { color: { palette: [colour('sea')] } }, ...text('var:preset|color|sea') },
      [...leaves('settings.color.palette[slug=sea]'), 'styles.color.text'],
    ],
    [
      'a preset of a kind that is not checked',
      { styles: { spacing: { padding: { top: 'var:preset|spacing|none' } } } },
      ['styles.spacing.padding.top'],
    ],
  ]) {
    test(`applied lists ${what}`, async () => {
      const answer = await update(input);
      assert.deepEqual([answer.applied, answer.not_applied], [applied, []]);
    });
  }

  test("a preset in the stored record is known, a block's too", async () => {
    const palette = (slug) => ({ color: { palette: { custom: [colour(slug)] } } });
    await store({ settings: { ...palette('sea'), blocks: { 'core/quote': palette('ink') } } });
    const quote = { color: { text: 'var:preset|color|ink', background: 'var:preset|color|sea' } };
    const answer = await update({ styles: { blocks: { 'core/quote': quote } } });
    assert.deepEqual([answer.applied.length, answer.not_applied], [2, []]);
  });

  test('each style under settings is misplaced, and the reason names its place under styles', async () => {
    const given = (names) => Object.fromEntries(names.split(' ').map((name) => [name, 'inherit']));
    const misplaced = {
      typography: given(
        'fontFamily fontSize fontStyle fontWeight lineHeight letterSpacing textDecoration textTransform',
      ),
      color: given('background text gradient'),
    };
    const { applied, not_applied } = await update({ settings: { ...misplaced, blocks: { 'core/quote': misplaced } } });
    const paths = Object.entries(misplaced).flatMap(([group, values]) =>
      Object.keys(values).map((k) => `${group}.${k}`),
    );
    const expected = [...paths, ...paths.map((path) => `blocks.core/quote.${path}`)];
    assert.deepEqual([applied, not_applied.length], [[], expected.length]);
    for (const [n, { path, reason }] of not_applied.entries()) {
      assert.equal(path, `settings.${expected[n]}`);
      assert.ok(reason.includes(`styles.${expected[n]}`), reason);
    }
  });

  for (const [input, path, reason] of [
    [typography({ fontFamily: 'var:preset|font|inter' }), 'typography.fontFamily', /var:preset\|font-family\|inter/],
    [
      typography({ fontFamily: 'var(--wp--preset--font--inter)' }),
      'typography.fontFamily',
      /preset\|font-family\|inter/,
    ],
    [typography({ fontFamily: 'var:preset|font-family|none' }), 'typography.fontFamily', /"fontFamilies".*"none"/],
    [typography({ fontSize: 'var(--wp--preset--font-size--vast)' }), 'typography.fontSize', /"fontSizes".*"vast"/],
    [text('var:preset|color|kelp'), 'color.text', /"palette".*"kelp"/],
  ]) {
    test(`${JSON.stringify(input.styles)} is a bad preset, and the reason gives the fix`, async () => {
      const { applied, not_applied } = await update(input);
      assert.deepEqual([applied, not_applied.length, not_applied[0].path], [[], 1, `styles.${path}`]);
      assert.match(not_applied[0].reason, reason);
    });
  }

  test('what WordPress drops is reported, beside what it keeps', async () => {
    const answer = await update({
      styles: { color: { glow: 'red', text: '#111' }, blocks: { 'none/such': { color: { text: 'red' } } } },
    });
    assert.deepEqual(answer.applied, ['styles.color.text']);
    assert.deepEqual(
      answer.not_applied.map((entry) => entry.path),
      ['styles.color.glow', 'styles.blocks.none/such.color.text'],
    );
  });

  test('a value that was changed is shown as stored, and cut when it is long', async (t) => {
    alterOnSave(t, `$json['styles']['color'] = ['text' => '#abcdef', 'background' => str_repeat('é', 900)];`);
    const { applied, not_applied } = await update({ styles: { color: { text: '#111', background: '#eee' } } });
    assert.deepEqual(applied, []);
    assert.match(not_applied[0].reason, /#abcdef/);
    assert.match(not_applied[1].reason, /[^é]é{20,100}([^é\ufffd]|$)/);
  });

  test('a write that fails has no report', async (t) => {
    const php = `add_filter('rest_request_before_callbacks', fn($reply, $handler, $request) =>
      $request->get_method() === 'GET' ? $reply : new WP_Error('frozen', 'Frozen.', ['status' => 423]), 10, 3);`;
    t.after(site.addMuPlugin('frozen', php));
    const answer = await refuse(423, 'blu-update-global-styles', text('#111'));
    assert.deepEqual([answer.message.code, answer.applied, answer.not_applied], ['frozen', undefined, undefined]);
  });
});
