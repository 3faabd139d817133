<?php

// The shop's post types, taxonomies and roles.

namespace Platen\Shop;

const ORDER_STATUSES = [
    'pending' => 'Pending payment',
    'processing' => 'Processing',
    'on-hold' => 'On hold',
    'completed' => 'Completed',
    'cancelled' => 'Cancelled',
    'refunded' => 'Refunded',
    'failed' => 'Failed',
    'checkout-draft' => 'Draft',
];

function register_types(): void
{
    register_post_type('product', [
        'label' => 'Products',
        'public' => true,
        'show_in_rest' => true,
        'supports' => ['title', 'editor', 'excerpt', 'thumbnail', 'custom-fields'],
        'capability_type' => 'product',
        'map_meta_cap' => true,
    ]);
    register_post_type('product_variation', ['capability_type' => 'product', 'map_meta_cap' => true]);
    register_post_type('shop_order', ['capability_type' => 'shop_order', 'map_meta_cap' => true]);
    foreach (ORDER_STATUSES as $status => $label) {
        register_post_status("wc-$status", ['label' => $label, 'protected' => true]);
    }
    $labels = ['product_cat' => 'Product categories', 'product_tag' => 'Product tags', 'product_brand' => 'Brands'];
    foreach ($labels as $taxonomy => $label) {
        register_taxonomy($taxonomy, 'product', [
            'label' => $label,
            'hierarchical' => $taxonomy !== 'product_tag',
            'show_in_rest' => true,
            'capabilities' => [
                'manage_terms' => 'manage_product_terms',
                'edit_terms' => 'edit_product_terms',
                'delete_terms' => 'delete_product_terms',
                'assign_terms' => 'assign_product_terms',
            ],
        ]);
    }
}

function shop_capabilities(): array
{
    $patterns = [
        'edit_%s', 'read_%s', 'delete_%s', 'edit_%ss', 'delete_%ss', 'publish_%ss', 'read_private_%ss',
        'edit_others_%ss', 'edit_private_%ss', 'edit_published_%ss',
        'delete_others_%ss', 'delete_private_%ss', 'delete_published_%ss',
        'manage_%s_terms', 'edit_%s_terms', 'delete_%s_terms', 'assign_%s_terms',
    ];
    $capabilities = ['manage_woocommerce', 'view_woocommerce_reports', 'create_customers'];
    foreach (['product', 'shop_order', 'shop_coupon'] as $type) {
        array_push($capabilities, ...str_replace('%s', $type, $patterns));
    }
    return $capabilities;
}

function install(): void
{
    $beyondEditors = [...shop_capabilities(), 'list_users', 'edit_theme_options', 'import', 'export'];
    $manager = get_role('editor')->capabilities + array_fill_keys($beyondEditors, true);
    unset($manager['unfiltered_html']);
    add_role('shop_manager', 'Shop manager', $manager);
    add_role('customer', 'Customer', ['read' => true]);
    foreach (shop_capabilities() as $capability) {
        get_role('administrator')->add_cap($capability);
    }

    register_types();
    if (!get_option('default_product_cat')) {
        update_option('default_product_cat', wp_insert_term('Uncategorized', 'product_cat')['term_id']);
    }
}
