<?php

namespace Platen\Shop;

use WP_REST_Response;

/** Adding a note to an order. */
final class OrderNotes extends Controller
{
    public function register(): void
    {
        $this->route('orders/(?P<order_id>[\d]+)/notes', 'POST', [
            'note' => field('string', 'The text.', required: true),
            'customer_note' => field('boolean', 'Whether the buyer sees it.', default: false),
        ], $this->create(...));
    }

    private function create(array $parameters): WP_REST_Response
    {
        Failure::unlessAllowed('create', 'publish_shop_orders');
        $order = (int) $parameters['order_id'];
        if (get_post_type($order) !== 'shop_order') {
            throw new Failure('woocommerce_rest_order_invalid_id', 'Invalid order ID.', 404);
        }
        $note = get_comment(wp_insert_comment([
            'comment_post_ID' => $order,
            'comment_type' => 'order_note',
            'comment_author' => 'WooCommerce',
            'comment_content' => wp_slash($parameters['note']),
        ]));
        $response = $this->item([
            'id' => (int) $note->comment_ID,
            'author' => $note->comment_author,
            'note' => $note->comment_content,
            'customer_note' => $parameters['customer_note'],
            ...dates('date_created', $note->comment_date_gmt),
        ], "orders/$order/notes");
        $response->set_status(201);
        return $response;
    }
}
