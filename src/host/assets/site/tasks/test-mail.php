<?php

declare(strict_types=1);

return static function (array $input): array {
    $failure = 'wp_mail() gave no reason.';
    add_action('wp_mail_failed', static function (WP_Error $error) use (&$failure): void {
        $failure = $error->get_error_message();
    });
    // PHP's mail() keeps to itself what the mail service answers.
    $answer = tempnam('/tmp', 'platen-mail');
    putenv("PLATEN_MAIL_ANSWER=$answer");
    $accepted = wp_mail($input['to'], 'A test by Platen', 'This is a test of the mail of ' . home_url() . ".\n");
    $said = trim(file_get_contents($answer));
    unlink($answer);
    $detail = $accepted ? 'WordPress has handed it over.' : ($said ?: $failure);
    return ['accepted' => (bool) $accepted, 'detail' => $detail];
};
