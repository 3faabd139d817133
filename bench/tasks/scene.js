// A pottery's site with a shop, and a second site that is down, as an assistant finds them.
import { cpSync } from 'node:fs';
import { join } from 'node:path';

import { givePlugins, putComponent } from '../../tests/e2e/hosting/support/components.js';
import { pixel } from '../../tests/e2e/hosting/support/export.js';
import { sitePhp } from '../../tests/e2e/hosting/support/site-php.js';
import { root, succeed } from '../../tests/e2e/support/process.js';
import { realWooCommerce } from '../../tests/e2e/support/woocommerce.js';
import { phpValue } from '../../tests/e2e/support/wordpress.js';
import { paragraph, post, seededRandom } from '../support/content.js';

const block = (text) => `<!-- wp:paragraph -->\n<p>${text}</p>\n<!-- /wp:paragraph -->`;

function content() {
  const random = seededRandom(20);
  const posts = Array.from({ length: 24 }, () => post(random));
  for (const index of [3, 11, 19]) posts[index].content += `\n\n${block('You will recieve a note when it is fired.')}`;
  const pages = [
    {
      title: 'About',
      content: [paragraph(random), block('We open at 9 and close at 5.'), paragraph(random)].join('\n\n'),
    },
    { title: 'Contact', content: block('Call 555 0100.') },
  ];
  return { posts, pages };
}

async function addShop(site) {
  const folder = join(site.folder, 'wp-content/plugins/woocommerce');
  cpSync(realWooCommerce ?? join(root, 'tests/e2e/plugins/woocommerce-stand-in'), folder, { recursive: true });
  await succeed('chown', ['-R', `--reference=${site.folder}`, folder]);
  await site.wp('plugin', 'activate', 'woocommerce');
  await sitePhp(
    site,
    `
    wp_set_current_user(1);
    $add = function ($route, $fields) {
      $request = new WP_REST_Request('POST', "/wc/v3/$route");
      $request->set_body_params($fields);
      return rest_do_request($request)->get_data()['id'];
    };
    $mugs = [['id' => $add('products/categories', ['name' => 'Mugs'])]];
    foreach (['Blue mug' => 20, 'Tall mug' => 25, 'Tiny mug' => 10, 'Vase' => 60, 'Bowl' => 30] as $name => $price) {
      $product = $add('products', ['name' => $name, 'regular_price' => "$price", 'manage_stock' => true, 'stock_quantity' => 5,
        'categories' => str_contains($name, 'mug') ? $mugs : []]);
    }
    foreach (['Okafor' => 'completed', 'Lind' => 'processing', 'Moreau' => 'processing'] as $name => $status) {
      $add('orders', ['status' => $status, 'billing' => ['last_name' => $name], 'line_items' => [['product_id' => $product, 'quantity' => 1]]]);
    }`,
  );
}

/** Gives the two sites, `pottery` and `studio`. */
export async function setScene(panel) {
  const pottery = await panel.createSite({ slug: 'pottery' });
  await sitePhp(
    pottery,
    `
    wp_set_current_user(1);
    $editor = wp_insert_user(['user_login' => 'sam', 'user_pass' => wp_generate_password(), 'user_email' => 'sam@example.test', 'role' => 'editor']);
    foreach (${phpValue(content())} as $kind => $items) {
      foreach ($items as $index => $item) {
        wp_insert_post(['post_type' => rtrim($kind, 's'), 'post_title' => $item['title'], 'post_content' => $item['content'],
          'post_status' => 'publish', 'post_author' => $index % 6 ? 1 : $editor]);
      }
    }
    wp_insert_term('News', 'category');
    foreach (['Lovely glaze!', 'Cheap pills here', 'Win at the casino'] as $text) {
      wp_insert_comment(['comment_post_ID' => 1, 'comment_author' => 'A visitor', 'comment_content' => $text, 'comment_approved' => 0]);
    }
    wp_insert_post(['post_type' => 'wp_navigation', 'post_title' => 'Navigation', 'post_status' => 'publish',
      'post_content' => '<!-- wp:navigation-link {"label":"About","url":"/about/"} /-->']);
    foreach (['kiln' => '', 'wheel' => 'A wheel'] as $name => $alt) {
      $file = wp_upload_bits("$name.png", null, base64_decode('${pixel}'))['file'];
      update_post_meta(wp_insert_attachment(['post_title' => $name, 'post_mime_type' => 'image/png'], $file), '_wp_attachment_image_alt', $alt);
    }`,
  );
  await addShop(pottery);

  const studio = await panel.createSite({ slug: 'studio' });
  await givePlugins(studio, 'bookings', 'gallery');
  putComponent(studio, 'plugin', 'gallery', { 'gallery.php': '<?php\n/* Plugin Name: gallery */\nshow_pictures();\n' });
  return { pottery, studio };
}
