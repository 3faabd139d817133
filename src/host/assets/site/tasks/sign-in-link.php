<?php

declare(strict_types=1);

return static function (array $input): array {
    $user = Platen\administrator();
    Platen\allow_sign_in($input['token'], $input['seconds']);
    return ['user' => $user->user_login];
};
