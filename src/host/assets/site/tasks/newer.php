<?php

// Counts what visitors have added: the orders, users and comments past the ids in `after`. It also gives the
// highest ids, which a backup keeps. Ids are used because an import or a clock can make dates lie.

declare(strict_types=1);

return static function (array $input): array {
    global $wp_version, $wpdb;
    $own_table = "{$wpdb->prefix}wc_orders";
    $has_own_table = $wpdb->get_var($wpdb->prepare('SHOW TABLES LIKE %s', $wpdb->esc_like($own_table))) !== null;
    $ids = [
        'orders' => "SELECT ID AS id FROM $wpdb->posts WHERE post_type = 'shop_order'"
            . ($has_own_table ? " UNION SELECT id FROM $own_table WHERE type = 'shop_order'" : ''),
        'users' => "SELECT ID AS id FROM $wpdb->users",
        'comments' => "SELECT comment_ID AS id FROM $wpdb->comments WHERE comment_approved IN ('0', '1')"
            . " AND comment_type NOT IN ('order_note', 'action_log')",
    ];

    $answer = ['wpVersion' => $wp_version];
    foreach ($ids as $kind => $query) {
        $after = (int) ($input['after'][$kind] ?? 0);
        $row = $wpdb->get_row("SELECT count(*) AS newer, max(id) AS highest FROM ($query) AS ids WHERE id > $after");
        $answer['counts'][$kind] = (int) ($row->newer ?? 0);
        $answer['marks'][$kind] = (int) ($row->highest ?? $after);
    }
    return $answer;
};
