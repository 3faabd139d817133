<?php

// Stores the site's address, for any tool that reads its database, and whether search engines are welcome.

declare(strict_types=1);

return static function (array $input): void {
    global $wpdb;
    foreach (['home', 'siteurl'] as $name) {
        $wpdb->update($wpdb->options, ['option_value' => $input['url']], ['option_name' => $name]);
    }
    if ($input['public'] !== null) {
        update_option('blog_public', $input['public'] ? '1' : '0');
    }
};
