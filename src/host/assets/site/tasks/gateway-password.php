<?php

// Returns a credential for the gateway: the given one if WordPress still has it, or else a new one.

declare(strict_types=1);

return static function (array $input): array {
    $name = 'Platen gateway';
    $user = Platen\administrator();
    foreach (WP_Application_Passwords::get_user_application_passwords($user->ID) as $stored) {
        if ($stored['name'] !== $name) {
            continue;
        }
        // WordPress 6.8 changed the hash.
        $check = method_exists(WP_Application_Passwords::class, 'check_password')
            ? WP_Application_Passwords::check_password(...)
            : wp_check_password(...);
        if ($user->user_login === $input['login'] && $check($input['password'], $stored['password'])) {
            return $input;
        }
        WP_Application_Passwords::delete_application_password($user->ID, $stored['uuid']);
    }
    [$password] = WP_Application_Passwords::create_new_application_password($user->ID, ['name' => $name]);
    return ['login' => $user->user_login, 'password' => $password];
};
