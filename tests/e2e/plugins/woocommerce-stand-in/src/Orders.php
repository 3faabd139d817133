<?php

namespace Platen\Shop;

use WP_Post;
use WP_REST_Response;

final class Orders extends Posts
{
    public const CURRENCIES = ['EUR' => '€', 'GBP' => '£', 'JPY' => '¥', 'USD' => '$'];
    /** In these statuses an order's goods are out of stock, and it counts as a sale. */
    public const SOLD = ['processing', 'on-hold', 'completed'];

    private const PLAIN = [
        'parent_id' => 0,
        'currency' => 'USD',
        'customer_id' => 0,
        'customer_note' => '',
        'payment_method' => '',
        'payment_method_title' => '',
        'transaction_id' => '',
        'created_via' => 'rest-api',
    ];

    protected string $path = 'orders';
    protected string $type = 'shop_order';

    public static function fields(int $id): array
    {
        return stored_fields($id) + self::PLAIN + array_fill_keys(array_keys(OrderLines::KINDS), []) + [
            'billing' => array_fill_keys(BILLING_ADDRESS, ''),
            'shipping' => array_fill_keys(SHIPPING_ADDRESS, ''),
            'order_key' => 'wc_order_' . wp_generate_password(13, false),
            'date_paid' => null,
            'date_completed' => null,
            'stock_taken' => false,
        ];
    }

    public static function total(array $fields): float
    {
        return OrderLines::sum([...$fields['line_items'], ...$fields['shipping_lines'], ...$fields['fee_lines']]);
    }

    public static function postStatus(string $status): string
    {
        return isset(ORDER_STATUSES[$status]) ? "wc-$status" : $status;
    }

    protected function listArgs(): array
    {
        $status = ['type' => 'string', 'enum' => ['any', 'trash', 'auto-draft', ...array_keys(ORDER_STATUSES)]];
        return post_list_args() + [
            'status' => field('array', 'Only orders with these statuses.', items: $status, default: 'any'),
            'customer' => field('integer', 'Only the orders of this customer.'),
            'product' => field('integer', 'Only orders for this product.'),
        ];
    }

    protected function writeArgs(): array
    {
        return order_args();
    }

    protected function search(array $query): array
    {
        $statuses = array_map(self::postStatus(...), wp_parse_list($query['status']));
        $fits = function (WP_Post $post) use ($query): bool {
            $fields = self::fields($post->ID);
            $products = array_column($fields['line_items'], 'product_id');
            $words = [$post->ID, ...$fields['billing'], ...array_column($fields['line_items'], 'name')];
            return ($query['customer'] ?? $fields['customer_id']) === $fields['customer_id']
                && (!isset($query['product']) || in_array($query['product'], $products))
                && stripos(implode(' ', $words), $query['search'] ?? '') !== false;
        };
        return array_filter($this->posts($query, ['post_status' => $statuses, 's' => '']), $fits);
    }

    protected function present(object $item, array $parameters, bool $raw): WP_REST_Response
    {
        $fields = self::fields($item->ID);
        $status = self::statusOf($item);
        $data = [
            'id' => $item->ID,
            'number' => (string) $item->ID,
            'status' => $status,
            'version' => '9.9.5',
            'total' => money(self::total($fields)),
            'shipping_total' => money(OrderLines::sum($fields['shipping_lines'])),
            'currency_symbol' => self::CURRENCIES[$fields['currency']],
            'prices_include_tax' => false,
            'payment_url' => home_url("/checkout/order-pay/$item->ID/?key={$fields['order_key']}"),
            'is_editable' => in_array($status, ['pending', 'on-hold', 'auto-draft']),
            'needs_payment' => in_array($status, ['pending', 'failed']) && self::total($fields) > 0,
            'needs_processing' => (bool) $fields['line_items'],
            'meta_data' => meta_data($item->ID),
            ...given($fields, [...array_keys(self::PLAIN), 'order_key', 'billing', 'shipping']),
            ...post_dates($item),
            ...dates('date_paid', $fields['date_paid']),
            ...dates('date_completed', $fields['date_completed']),
            ...array_fill_keys(['discount_total', 'discount_tax', 'shipping_tax', 'cart_tax', 'total_tax'], '0.00'),
            ...array_fill_keys(['customer_ip_address', 'customer_user_agent', 'cart_hash'], ''),
            ...array_fill_keys(['tax_lines', 'coupon_lines', 'refunds'], []),
        ];
        foreach (array_keys(OrderLines::KINDS) as $kind) {
            $data[$kind] = OrderLines::present($kind, $fields[$kind]);
        }
        return $this->item($data, $this->path);
    }

    protected function save(?object $item, array $parameters): object
    {
        $fields = given($parameters, array_keys(self::PLAIN)) + self::fields($item->ID ?? 0);
        if ($fields['customer_id'] && !get_userdata($fields['customer_id'])) {
            throw new Failure('woocommerce_rest_invalid_customer_id', 'Customer ID is invalid.', 400);
        }
        foreach (given($parameters, ['billing', 'shipping']) as $key => $address) {
            $address = array_map('strval', array_intersect_key($address, $fields[$key]));
            $fields[$key] = array_replace($fields[$key], $address);
        }
        foreach (given($parameters, array_keys(OrderLines::KINDS)) as $kind => $changes) {
            $fields[$kind] = OrderLines::changed($kind, $fields[$kind], $changes);
        }
        $oldStatus = $item ? self::statusOf($item) : 'pending';
        $status = $parameters['status'] ?? $oldStatus;
        if (!empty($parameters['set_paid']) && in_array($status, ['pending', 'failed'])) {
            $status = 'processing';
        }
        $columns = ['post_title' => 'Order', 'post_status' => self::postStatus($status)];
        $id = $this->savePost($item, $columns, $parameters);
        store_fields($id, $status === $oldStatus ? $fields : $this->enter($status, $fields));
        store_meta_data($id, $parameters['meta_data'] ?? []);
        return get_post($id);
    }

    private static function statusOf(WP_Post $order): string
    {
        return preg_replace('/^wc-/', '', $order->post_status);
    }

    /** What a change of status sets off. Going back returns the stock, but not the dates or the mail. */
    private function enter(string $status, array $fields): array
    {
        $taken = in_array($status, self::SOLD)
            || ($fields['stock_taken'] && !in_array($status, ['pending', 'cancelled']));
        if ($taken !== $fields['stock_taken']) {
            foreach ($fields['line_items'] as $line) {
                Goods::addStock(OrderLines::goodsOf($line), $taken ? -$line['quantity'] : $line['quantity']);
            }
        }
        if (in_array($status, self::SOLD) && $fields['billing']['email'] !== '') {
            wp_mail($fields['billing']['email'], 'Your order', 'Its status is now: ' . ORDER_STATUSES[$status]);
        }
        if (in_array($status, ['processing', 'completed'])) {
            $fields['date_paid'] ??= current_time('mysql', true);
        }
        if ($status === 'completed') {
            $fields['date_completed'] = current_time('mysql', true);
        }
        return ['stock_taken' => $taken] + $fields;
    }
}
