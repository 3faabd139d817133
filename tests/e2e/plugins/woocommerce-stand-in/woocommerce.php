<?php

/**
 * Plugin Name: WooCommerce
 * Description: A stand-in for tests. It answers the main wc/v3 routes as WooCommerce 9.9 does, faults included.
 * Version: 9.9.5
 * Requires PHP: 8.1
 */

// woocommerce-behaviour.test.js holds this plugin to the real one. It has no shop front, taxes, coupons,
// refunds, reviews, downloads or global attributes.

namespace Platen\Shop;

require __DIR__ . '/src/setup.php';
require __DIR__ . '/src/values.php';
require __DIR__ . '/src/schemas.php';

spl_autoload_register(function (string $class): void {
    if (str_starts_with($class, __NAMESPACE__ . '\\')) {
        require __DIR__ . '/src/' . substr($class, strlen(__NAMESPACE__) + 1) . '.php';
    }
});

register_activation_hook(__FILE__, install(...));
add_action('init', register_types(...));
add_action('rest_api_init', function (): void {
    $controllers = [
        new Products(),
        new Variations(),
        new Terms('product_cat', 'products/categories'),
        new Terms('product_tag', 'products/tags'),
        new Terms('product_brand', 'products/brands'),
        new Orders(),
        new OrderNotes(),
        new Customers(),
        new Reports(),
    ];
    foreach ($controllers as $controller) {
        $controller->register();
    }
});
