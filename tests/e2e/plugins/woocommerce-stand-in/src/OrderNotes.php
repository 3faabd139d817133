<?php

namespace Platen\Shop;

use WP_Comment;
use WP_REST_Response;

/** Adding and listing an order's notes. */
final class OrderNotes extends Controller
{
    public function register(): void
    {
        $path = 'orders/(?P<order_id>[\d]+)/notes';
        $this->route($path, 'GET', context_args(), $this->list(...));
        $this->route($path, 'POST', [
            'note' => field('string', 'The text.', required: true),
            'customer_note' => field('boolean', 'Whether the buyer sees it.', default: false),
        ], $this->create(...));
    }

    /** Notes that went to the trash with their order stay hidden when a new status brings it back. */
    private function list(array $parameters): array
    {
        Failure::unlessAllowed('view', 'read_private_shop_orders');
        $notes = get_comments(['post_id' => $this->order($parameters), 'type' => 'order_note', 'status' => 'approve']);
        return array_map(fn (WP_Comment $note) => $this->flatten($this->present($note)), $notes);
    }

    private function create(array $parameters): WP_REST_Response
    {
        Failure::unlessAllowed('create', 'publish_shop_orders');
        $response = $this->present(get_comment(wp_insert_comment([
            'comment_post_ID' => $this->order($parameters),
            'comment_type' => 'order_note',
            'comment_author' => 'WooCommerce',
            'comment_content' => wp_slash($parameters['note']),
            'comment_meta' => ['is_customer_note' => $parameters['customer_note']],
        ])));
        $response->set_status(201);
        return $response;
    }

    private function order(array $parameters): int
    {
        $id = (int) $parameters['order_id'];
        if (get_post_type($id) !== 'shop_order') {
            throw new Failure('woocommerce_rest_order_invalid_id', 'Invalid order ID.', 404);
        }
        return $id;
    }

    private function present(WP_Comment $note): WP_REST_Response
    {
        return $this->item([
            'id' => (int) $note->comment_ID,
            'author' => $note->comment_author,
            'note' => $note->comment_content,
            'customer_note' => (bool) get_comment_meta($note->comment_ID, 'is_customer_note', true),
            ...dates('date_created', $note->comment_date_gmt),
        ], "orders/$note->comment_post_ID/notes");
    }
}
