<?php

// Sets the password of a user, given by login, e-mail address or id, and signs them out everywhere.

declare(strict_types=1);

return static function (array $input): array {
    $name = $input['user'];
    $user = get_user_by('login', $name) ?: get_user_by('email', $name);
    if (!$user && ctype_digit($name)) {
        $user = get_user_by('id', (int) $name);
    }
    if (!$user) {
        throw new DomainException("The site has no user with the login, e-mail address or id $name.", 404);
    }
    wp_set_password($input['password'], $user->ID);
    WP_Session_Tokens::get_instance($user->ID)->destroy_all();
    return ['user' => $user->user_login];
};
