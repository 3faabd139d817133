// The abilities for the site as a whole: its settings, its theme and its summary.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { keys, pick, startGateway } from './abilities-support.js';

const { site, stored, create, succeed, refuse, refuseInput } = await startGateway();

const facts = await site.php(`
  file_put_contents(WP_PLUGIN_DIR . '/tides.php', "<?php\\n/* Plugin Name: Tides\\nVersion: 2.1 */");
  activate_plugin('tides.php');
  mkdir($spare = get_theme_root() . '/spare');
  file_put_contents("$spare/style.css", "/*\\nTheme Name: Spare\\nVersion: 0.3\\nAuthor: Ann\\n*/");
  touch("$spare/index.php");
  delete_site_transient('theme_roots');
  add_role('pilot', 'Pilot', ['read' => true]);
  foreach (range(1, 120) as $n) {
    $wpdb->insert($wpdb->users, ['user_login' => "pilot$n", 'user_nicename' => "pilot$n", 'display_name' => "pilot$n"]);
    add_user_meta($wpdb->insert_id, $wpdb->prefix . 'capabilities', ['pilot' => true]);
  }
  $theme = wp_get_theme();
  return [
    'version' => get_bloginfo('version'),
    'stylesheet' => get_stylesheet(),
    'theme' => ['name' => $theme->get('Name'), 'version' => $theme->get('Version'), 'author' => $theme->get('Author')],
  ];`);

describe('blu-get-site-info', () => {
  test('it sums up the site, with null for what REST does not reveal', async () => {
    const { plugins, ...rest } = (await succeed('blu-get-site-info')).message;
    assert.deepEqual(rest, {
      site_name: 'Test site',
      site_url: site.url,
      site_description: (await stored('settings')).description,
      site_admin_email: 'admin@example.test',
      wordpress_version: site.version === '6.1' ? null : facts.version,
      language: 'en-US',
      themes: {
        active: facts.theme,
        all: { [facts.stylesheet]: facts.theme, spare: { name: 'Spare', version: '0.3', author: 'Ann' } },
      },
      users: {
        total: 125,
        roles: { administrator: 1, editor: 1, author: 1, contributor: 1, subscriber: 1, pilot: 120 },
      },
    });
    assert.deepEqual(
      plugins,
      (await stored('plugins')).map(({ name, version }) => ({ name, version, active: name === 'Tides' })),
    );
  });

  test('it shows a new title at once', async () => {
    await site.rest('POST', '/wp/v2/settings', { title: 'Renamed', description: 'Afresh' });
    const { message } = await succeed('blu-get-site-info');
    assert.deepEqual([message.site_name, message.site_description], ['Renamed', 'Afresh']);
  });

  test('a route that a plugin has removed makes its field null, and the rest stays', async (t) => {
    const php = `add_filter('rest_endpoints', fn($routes) => array_diff_key($routes, ['/wp/v2/plugins' => 1]));`;
    t.after(site.addMuPlugin('hardening', php));
    const { message } = await succeed('blu-get-site-info');
    assert.deepEqual([message.plugins, message.themes.active], [null, facts.theme]);
  });
});

describe('settings', () => {
  test('blu-get-general-settings gives them all, or those in _fields', async () => {
    const settings = await stored('settings');
    assert.deepEqual((await succeed('blu-get-general-settings')).message, settings);
    assert.deepEqual(
      (await succeed('blu-get-general-settings', { _fields: 'title' })).message,
      pick(settings, 'title'),
    );
  });

  test('blu-update-general-settings stores each declared setting, and answers with all of them', async () => {
    const fields = {
      title: 'Harbour',
      description: 'Tides and times',
      date_format: 'Y-m-d',
      time_format: 'H\\hi',
      start_of_week: 0,
      default_category: (await create('categories', { name: 'News' })).id,
      default_post_format: 'aside',
      posts_per_page: 7,
      default_comment_status: 'closed',
      default_ping_status: 'closed',
    };
    const answer = await succeed('blu-update-general-settings', { ...fields, timezone_string: 'Europe/Lisbon' });
    const settings = await stored('settings');
    assert.deepEqual(pick(settings, ...keys(fields), 'timezone'), { ...fields, timezone: 'Europe/Lisbon' });
    assert.deepEqual([answer.message, answer.not_applied], [settings, undefined]);
  });

  test('a setting that is switched off counts as applied, though WordPress then reads it as null', async () => {
    const { not_applied } = await succeed('blu-update-general-settings', { use_smilies: false });
    assert.deepEqual([await site.php(`return (bool) get_option('use_smilies');`), not_applied], [false, undefined]);
  });

  test('strings serve as numbers and booleans, and settings that only the route declares are passed on', async () => {
    await succeed('blu-update-general-settings', { posts_per_page: '5', use_smilies: 'true', show_on_front: 'page' });
    const expected = { posts_per_page: 5, use_smilies: true, show_on_front: 'page' };
    assert.deepEqual(pick(await stored('settings'), ...keys(expected)), expected);
  });

  for (const [name, value] of [
    ['harbour_master', 'Ann'],
    ['language', 'fr_FR'],
    ['timezone_string', 'Atlantis/Harbour'],
  ]) {
    test(`${name} "${value}", which WordPress passes over in silence, is reported`, async () => {
      const before = await stored('settings');
      const { not_applied } = await succeed('blu-update-general-settings', { [name]: value });
      assert.equal(not_applied.length, 1);
      assert.ok(name.startsWith(not_applied[0].path), not_applied[0].path);
      assert.deepEqual(await stored('settings'), before);
    });
  }

  test('a value of the wrong kind is refused', async () => {
    await refuseInput('blu-update-general-settings', { use_smilies: 'often' }, 'use_smilies');
    const { message } = await refuse(400, 'blu-update-general-settings', { default_comment_status: 'ajar' });
    assert.equal(message.code, 'rest_invalid_param');
  });
});

describe('blu-get-active-theme', () => {
  test('it gives an array that holds the active theme alone', async () => {
    for (const parameters of [undefined, { status: 'active' }]) {
      const { message } = await succeed('blu-get-active-theme', parameters);
      assert.deepEqual(
        message.map((theme) => [theme.stylesheet, theme.name.raw, theme.version, theme._links]),
        [[facts.stylesheet, facts.theme.name, facts.theme.version, undefined]],
      );
    }
  });

  test('it takes no other status', () => refuseInput('blu-get-active-theme', { status: 'inactive' }, 'status'));
});
