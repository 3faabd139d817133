<?php

namespace Platen\Shop;

use Exception;
use WP_Error;

/** Ends a request, or one item of a batch, with a REST error. */
final class Failure extends Exception
{
    public readonly WP_Error $error;

    /** Without a status, WordPress answers 500. */
    public function __construct(string $code, string $message, ?int $status, array $data = [])
    {
        parent::__construct($message);
        $this->error = new WP_Error($code, $message, $status ? ['status' => $status] + $data : '');
    }

    /** Throws unless the user has the capability. The action is view, create, edit, delete or batch. */
    public static function unlessAllowed(string $action, string $capability, int ...$id): void
    {
        if (!current_user_can($capability, ...$id)) {
            $message = "Sorry, you are not allowed to $action this resource.";
            throw new self("woocommerce_rest_cannot_$action", $message, rest_authorization_required_code());
        }
    }
}
