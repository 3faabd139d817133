<?php

namespace Platen\Shop;

use WP_REST_Response;

/** Items that can be listed, read, created, updated and deleted, alone or in a batch. */
abstract class Collection extends Controller
{
    private const MAX_BATCH = 100;

    protected string $path;

    abstract protected function listArgs(): array;

    abstract protected function writeArgs(): array;

    /** Throws unless the user may do this to the item, or to the collection if there is none. */
    abstract protected function authorize(string $action, ?object $item = null): void;

    /** The item that `id` names. Throws if there is none. */
    abstract protected function find(array $parameters, string $action): object;

    abstract protected function search(array $query): array;

    abstract protected function present(object $item, array $parameters, bool $raw): WP_REST_Response;

    /** Creates an item if there is none, and returns it as it now is. */
    abstract protected function save(?object $item, array $parameters): object;

    abstract protected function remove(object $item, bool $force): void;

    public function register(): void
    {
        $id = ['id' => field('integer', 'The id of the item.')];
        $force = ['force' => field('boolean', 'Deletes it for good.', default: false)];
        $optional = fn (array $arg) => array_diff_key($arg, ['default' => 0, 'required' => 0]);
        // With these callbacks a null is not refused, but cast to the argument's type: to "", 0 or false.
        $lenient = [
            'validate_callback' => 'rest_validate_request_arg',
            'sanitize_callback' => 'rest_sanitize_request_arg',
        ];
        $createArgs = array_map(fn (array $arg) => $arg + $lenient, $this->writeArgs());
        $updateArgs = array_map($optional, $createArgs);
        $one = "$this->path/(?P<id>[\d]+)";
        $this->route($this->path, 'GET', $this->listArgs(), $this->list(...));
        $this->route($this->path, 'POST', $createArgs, $this->create(...));
        $this->route($one, 'GET', $id + context_args(), $this->read(...));
        $this->route($one, 'POST, PUT, PATCH', $id + $updateArgs, $this->update(...));
        $this->route($one, 'DELETE', $id + $force, $this->delete(...));
        $this->route("$this->path/batch", 'POST, PUT, PATCH', $updateArgs, $this->batch(...));
    }

    private function list(array $query): WP_REST_Response
    {
        $this->authorize('view');
        $present = fn (object $item) => $this->present($item, $query, $query['context'] === 'edit');
        return $this->page($this->search($query), $query, $present);
    }

    private function read(array $parameters): WP_REST_Response
    {
        return $this->present($this->reach($parameters, 'view'), $parameters, $parameters['context'] === 'edit');
    }

    private function create(array $parameters): WP_REST_Response
    {
        $this->authorize('create');
        $response = $this->present($this->save(null, $parameters), $parameters, true);
        $response->set_status(201);
        $response->header('Location', $response->get_links()['self'][0]['href']);
        return $response;
    }

    private function update(array $parameters): WP_REST_Response
    {
        return $this->present($this->save($this->reach($parameters, 'edit'), $parameters), $parameters, true);
    }

    /** The reply is the item as it was, so a trashed one still has its old status. */
    private function delete(array $parameters): WP_REST_Response
    {
        $item = $this->reach($parameters, 'delete');
        $response = $this->present($item, $parameters, true);
        $this->remove($item, $parameters['force']);
        return $response;
    }

    /** Always 200, with errors inside. Its items are not checked against the schema, and it never trashes. */
    private function batch(array $parameters): array
    {
        $this->authorize('batch');
        $lists = array_filter(given($parameters, ['create', 'update', 'delete']));
        if (array_sum(array_map('count', $lists)) > self::MAX_BATCH) {
            throw new Failure('woocommerce_rest_request_entity_too_large', 'The batch has too many items.', 413);
        }
        $results = [];
        foreach (['create', 'update', 'delete'] as $action) {
            foreach ($lists[$action] ?? [] as $item) {
                $item = $action === 'delete' ? ['id' => $item, 'force' => true] : $item;
                $results[$action][] = $this->batchItem($action, $item + given($parameters, ['product_id']));
            }
        }
        return $results;
    }

    private function batchItem(string $action, array $parameters): array
    {
        try {
            return $this->flatten($this->$action($parameters));
        } catch (Failure $failure) {
            $error = $failure->error;
            return ['id' => $parameters['id'] ?? 0, 'error' => [
                'code' => $error->get_error_code(),
                'message' => $error->get_error_message(),
                'data' => $error->get_error_data(),
            ]];
        }
    }

    private function reach(array $parameters, string $action): object
    {
        $item = $this->find(['id' => (int) ($parameters['id'] ?? 0)] + $parameters, $action);
        $this->authorize($action, $item);
        return $item;
    }
}
