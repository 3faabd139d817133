// A shop for a test site: the stand-in plugin, or the real one if PLATEN_TEST_WOOCOMMERCE names its folder.
import { join } from 'node:path';

/** The real plugin's folder, if the tests are to use it. It needs WordPress 6.7 or later. */
export const realWooCommerce = process.env.PLATEN_TEST_WOOCOMMERCE || undefined;

const standIn = join(import.meta.dirname, '../plugins/woocommerce-stand-in');

/**
 * Installs and activates an empty shop, and adds `site.users.shop_manager`.
 *
 * @returns {Promise<string>} The plugin's name for WordPress, which is `woocommerce/woocommerce.php` for both.
 */
export async function installWooCommerce(site) {
  const plugin = await site.installPlugin(realWooCommerce ?? standIn, { name: 'woocommerce' });
  // WooCommerce finishes its set-up the first time that WordPress loads it, which is in this call.
  site.users.shop_manager = await site.php(`
    $login = 'shop_manager';
    $loginPassword = wp_generate_password(24, false);
    $id = wp_insert_user([
      'user_login' => $login, 'user_pass' => $loginPassword, 'user_email' => "$login@example.test", 'role' => $login,
    ]);
    [$password] = WP_Application_Passwords::create_new_application_password($id, ['name' => 'Platen']);
    $password = WP_Application_Passwords::chunk_password($password);
    return compact('id', 'login', 'password', 'loginPassword');`);
  return plugin;
}
