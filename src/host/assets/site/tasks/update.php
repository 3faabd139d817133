<?php

// Updates core, a plugin or a theme, as wp-admin does. Returns {} or {error, output, untouched}.

declare(strict_types=1);

return static function (array $input): array {
    require_once ABSPATH . 'wp-admin/includes/admin.php';
    require_once ABSPATH . 'wp-admin/includes/class-wp-upgrader.php';
    ['kind' => $kind, 'slug' => $key] = $input;
    wp_set_current_user(Platen\administrator()->ID);
    $unanswered = $input['refresh'] ? (require __DIR__ . '/look-for-updates.php')([$kind]) : null;
    $no_offer = [
        'error' => $unanswered ? "wordpress.org cannot be asked: $unanswered." : 'No update is on offer.',
        'untouched' => true,
    ];
    $skin = new WP_Ajax_Upgrader_Skin();

    if ($kind === 'core') {
        $offer = get_core_updates(['dismissed' => true])[0] ?? null;
        if (($offer->response ?? '') !== 'upgrade') {
            return $offer && !$unanswered ? [] : $no_offer;
        }
        $result = (new Core_Upgrader($skin))->upgrade($offer);
    } else {
        foreach ($kind === 'plugin' ? array_keys(get_plugins()) : [] as $file) {
            $key = $file === "{$input['slug']}.php" || dirname($file) === $input['slug'] ? $file : $key;
        }
        $known = get_site_transient("update_{$kind}s");
        if (!isset($known->response[$key])) {
            return isset($known->no_update[$key]) && !$unanswered ? [] : $no_offer;
        }
        $upgrader = $kind === 'plugin' ? new Plugin_Upgrader($skin) : new Theme_Upgrader($skin);
        // Unlike upgrade(), this leaves a plugin active. The offers for the others are kept.
        $result = $upgrader->bulk_upgrade([$key], ['clear_update_cache' => false])[$key] ?? false;
    }

    if ($result && !is_wp_error($result) && !$skin->get_errors()->has_errors()) {
        return [];
    }
    // The message may name a download's address, with a licence key in it.
    $error = is_wp_error($result) ? $result : $skin->get_errors();
    $code = $error->get_error_code();
    return [
        'untouched' => preg_match('/^(download_failed|no_package|incompatible_|.*_not_compatible)/', "$code") === 1,
        'error' => 'WordPress could not install it (' . ($code ?: 'no reason given') . ').',
        'output' => wp_strip_all_tags(implode("\n", [...$error->get_error_messages(), $skin->get_error_messages()])),
    ];
};
