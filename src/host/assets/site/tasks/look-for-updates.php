<?php

// Has WordPress ask for updates of these kinds now. Returns why it got no answer, or null.

declare(strict_types=1);

return static function (array $kinds): ?string {
    $failure = null;
    add_action('http_api_debug', static function (mixed $reply, mixed ...$more) use (&$failure): void {
        if (!preg_match('#/(version|update)-check/1\.\d/#', $more[3])) {
            return;
        }
        $status = wp_remote_retrieve_response_code($reply);
        $failure = match (true) {
            is_wp_error($reply) => 'it does not answer',
            $status !== 200 => "it answers $status",
            !is_array(json_decode(wp_remote_retrieve_body($reply), true)) => 'its answer is not JSON',
            default => $failure,
        };
    }, 10, 5);

    foreach ($kinds as $kind) {
        // What is known stays, should no answer come.
        $name = $kind === 'core' ? 'update_core' : "update_{$kind}s";
        $known = get_site_transient($name);
        if (is_object($known)) {
            $known->last_checked = 0;
            set_site_transient($name, $known);
        }
        $earlier = $failure;
        $failure = null;
        @($kind === 'core' ? 'wp_version_check' : "wp_$name")();
        if ($failure !== null && is_object($known)) {
            set_site_transient($name, $known);
        }
        $failure ??= $earlier;
    }
    return $failure;
};
