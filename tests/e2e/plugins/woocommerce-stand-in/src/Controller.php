<?php

namespace Platen\Shop;

use WP_REST_Request;
use WP_REST_Response;

abstract class Controller
{
    abstract public function register(): void;

    /** Each handler takes the request's parameters, and checks the user's capabilities itself. */
    protected function route(string $path, string $methods, array $args, callable $handler): void
    {
        register_rest_route('wc/v3', $path, [[
            'methods' => $methods,
            'args' => $args,
            'permission_callback' => '__return_true',
            'callback' => function (WP_REST_Request $request) use ($handler) {
                try {
                    return $handler($request->get_url_params() + $request->get_params());
                } catch (Failure $failure) {
                    return $failure->error;
                }
            },
        ]]);
    }

    /** The links are added whatever `_fields` says, so on a single item they survive it. */
    protected function item(array $data, string $collection): WP_REST_Response
    {
        $response = new WP_REST_Response($data);
        $response->add_link('self', rest_url("wc/v3/$collection/{$data['id']}"));
        $response->add_link('collection', rest_url("wc/v3/$collection"));
        return $response;
    }

    protected function flatten(WP_REST_Response $item): array
    {
        return rest_get_server()->response_to_data($item, false);
    }

    /** One page of all that matched. A page past the end is empty, not an error. */
    protected function page(array $matches, array $query, callable $present): WP_REST_Response
    {
        $size = $query['per_page'];
        $shown = array_slice($matches, $query['offset'] ?? ($query['page'] - 1) * $size, $size);
        return new WP_REST_Response(array_map(fn ($match) => $this->flatten($present($match)), $shown), 200, [
            'X-WP-Total' => count($matches),
            'X-WP-TotalPages' => (int) ceil(count($matches) / $size),
        ]);
    }
}
