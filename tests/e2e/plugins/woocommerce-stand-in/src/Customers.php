<?php

namespace Platen\Shop;

use WP_REST_Response;
use WP_User;

/** Users seen as customers. They can be read, but not written. */
final class Customers extends Controller
{
    public function register(): void
    {
        $roles = ['all', ...array_keys(wp_roles()->roles)];
        $this->route('customers', 'GET', list_args('asc', ['name', 'id', 'include', 'registered_date']) + [
            'email' => field('string', 'Only the customer with this address.', format: 'email'),
            'role' => field('string', 'Only users with this role.', enum: $roles, default: 'customer'),
        ], $this->list(...));
        $this->route('customers/(?P<id>[\d]+)', 'GET', context_args(), $this->read(...));
    }

    public static function hasPaid(WP_User $user): bool
    {
        $paidBy = fn (array $order) => $order['customer_id'] === $user->ID && $order['date_paid'];
        $orders = get_posts(['post_type' => 'shop_order', 'post_status' => 'any', 'numberposts' => -1]);
        return (bool) array_filter(array_map(Orders::fields(...), array_column($orders, 'ID')), $paidBy);
    }

    private function list(array $query): WP_REST_Response
    {
        Failure::unlessAllowed('view', 'list_users');
        $users = get_users(given($query, ['include', 'exclude', 'order']) + [
            'role' => $query['role'] === 'all' ? '' : $query['role'],
            'search' => $query['email'] ?? (isset($query['search']) ? "*{$query['search']}*" : ''),
            'orderby' => str_replace('_date', '', $query['orderby']),
        ]);
        return $this->page($users, $query, $this->present(...));
    }

    private function read(array $parameters): WP_REST_Response
    {
        Failure::unlessAllowed('view', 'list_users');
        $user = get_userdata($parameters['id']);
        return $this->present($user ?: throw new Failure('woocommerce_rest_invalid_id', 'Invalid resource ID.', 404));
    }

    private function present(WP_User $user): WP_REST_Response
    {
        $address = fn (string $kind, array $keys) =>
            array_combine($keys, array_map(fn (string $key) => (string) $user->get("{$kind}_$key"), $keys));
        return $this->item([
            'id' => $user->ID,
            'email' => $user->user_email,
            'first_name' => $user->first_name,
            'last_name' => $user->last_name,
            'role' => current($user->roles),
            'username' => $user->user_login,
            'billing' => $address('billing', BILLING_ADDRESS),
            'shipping' => $address('shipping', SHIPPING_ADDRESS),
            'is_paying_customer' => self::hasPaid($user),
            'avatar_url' => get_avatar_url($user),
            'meta_data' => [],
            ...dates('date_created', $user->user_registered),
            ...dates('date_modified', null),
        ], 'customers');
    }
}
