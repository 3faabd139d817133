// A WordPress that Platen did not make, as another host would export it.
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

import { succeed } from '../../support/process.js';
import { startWordPress } from '../../support/wordpress.js';

export const pixel = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
export const oldHome = 'https://www.old-harbour.test';

/** It has the old address in each form in which WordPress and its plugins store one. */
const furnish = `
  global $wpdb;
  $old = '${oldHome}';
  $file = wp_upload_bits('boat.png', null, base64_decode('${pixel}'));
  $path = wp_parse_url($file['url'], PHP_URL_PATH);
  $image = wp_insert_attachment(['post_mime_type' => 'image/png', 'guid' => $old . $path], $file['file']);
  kses_remove_filters();
  $post = wp_insert_post(['post_title' => 'Tides 🌊', 'post_name' => 'tides', 'post_status' => 'publish', 'post_content' =>
    "<p><img src='$old$path'><img src='//www.old-harbour.test$path'><a href='http://old-harbour.test/hello-world/'>a</a>"
    . "<a href='https://www.old-harbour.test.example/x'>b</a> COLLATE utf8mb4_0900_ai_ci, DEFINER=\`a\`@\`b\`</p>"]);
  set_post_thumbnail($post, $image);
  update_post_meta($post, '_elementor_data', wp_slash(json_encode([['url' => "$old/tides/"]])));
  update_post_meta($post, '_elementor_css', ['status' => 'file']);
  update_option('blogname', 'Old &amp; Harbour');
  update_option('links', ['logo' => $old . $path, 'share' => 'https://social.example/?u=' . rawurlencode("$old/tides/"),
    'nested' => serialize([(object) ['to' => "$old/shop/"]])]);
  $wpdb->query("UPDATE $wpdb->options SET option_value = '$old' WHERE option_name IN ('home', 'siteurl')");
  $wpdb->query("INSERT INTO $wpdb->options VALUES (NULL, 'abandoned', 'O:4:\\"Gone\\":1:{s:3:\\"url\\";s:28:\\"$old\\";}', 'no')");
  $wpdb->query("CREATE TABLE {$wpdb->prefix}keyless (link TEXT CHARACTER SET latin1, tight VARCHAR(20))");
  $wpdb->query("INSERT INTO {$wpdb->prefix}keyless VALUES ('$old/café', '//old-harbour.test/a'), ('$old/CAFÉ', '')");
  $wpdb->query("CREATE TABLE {$wpdb->prefix}many (shelf INT, place INT, link VARCHAR(60), PRIMARY KEY (shelf, place))");
  $wpdb->query("INSERT INTO {$wpdb->prefix}many SELECT seq % 7, seq,
    if(seq = 150, rpad('//old-harbour.test/', 60, 'x'), concat('$old/', seq)) FROM seq_1_to_250");
  return ['image' => $path, 'folder' => ABSPATH, 'database' => [DB_NAME, DB_USER, DB_PASSWORD, DB_HOST], 'prefix' => $wpdb->prefix];`;

const config = `<?php
// $table_prefix = 'wp_';
define( 'DB_NAME', 'old_host_db' );
define( 'DB_PASSWORD', 'old-host-password' );
define( "AUTH_KEY", 'it\\'s {the} old $key' );
/* define( 'SHOP_MODE', 'off' ); */
define( 'SHOP_MODE', 'on' );
define( 'WP_HOME', '${oldHome}' );
define( 'WP_CACHE', true );
define( 'WP_ENVIRONMENT_TYPE', 'production' );
$table_prefix = 'hb7_';
require '/home/old/host-only.php';
`.replaceAll('\n', '\r\n');

/**
 * Gives `{folder, site, sql, image, user, remove}`. `site` is the WordPress folder, some way below `folder`. `sql` is
 * its dump as MySQL 8 writes one, with the table prefix `hb7_`.
 */
export async function makeExport() {
  const source = await startWordPress({ version: '7.1' });
  const folder = mkdtempSync(join(tmpdir(), 'platen-export-'));
  const site = join(folder, 'backup 1/public_html');
  try {
    const { image, database, prefix, folder: files } = await source.php(furnish);
    const [name, user, password, host] = database;
    const options = [`--socket=${host.split(':')[1]}`, `--user=${user}`, `--password=${password}`];
    const dump = await succeed('mariadb-dump', ['--no-defaults', ...options, '--databases', name]);
    const sql = dump
      .replace(
        new RegExp(`([\`'])${prefix}(?!page_for|attachment_pages|calendar|force_|notes_)`, 'g'),
        (whole, quote, offset) =>
          quote === '`' || /^(user_roles|capabilities|user_level)/.test(dump.slice(offset + whole.length, offset + 40))
            ? `${quote}hb7_`
            : whole,
      )
      .replace(/^(\) ENGINE=.*COLLATE=)\w+/gm, '$1utf8mb4_0900_ai_ci')
      .replace(
        /^USE .*/m,
        `$&\nSET @@SESSION.SQL_LOG_BIN= 0;\nSET @@GLOBAL.GTID_PURGED=/*!80000 '+'*/ 'a:1-5,\nb:1-2';`,
      );

    cpSync(files, site, { recursive: true, dereference: true });
    rmSync(join(site, 'wp-content/mu-plugins'), { recursive: true });
    const extras = {
      'wp-config.php': config,
      '.user.ini': 'auto_prepend_file = /home/old/wordfence-waf.php',
      'wp-content/object-cache.php': '<?php new Redis_Of_The_Old_Host();',
      'wp-content/uploads/elementor/css/post-1.css': `a { background: url(${oldHome}${image}) }`,
      'wp-content/uploads/oxygen/css/1.css': `a { background: url(${oldHome}${image}) }`,
    };
    for (const [path, content] of Object.entries(extras)) {
      mkdirSync(dirname(join(site, path)), { recursive: true });
      writeFileSync(join(site, path), content);
    }
    return {
      folder,
      site,
      sql,
      image,
      user: source.users.administrator,
      remove: () => rmSync(folder, { recursive: true }),
    };
  } finally {
    await source.stop();
  }
}
