<?php

namespace Platen\Shop;

/** The goods, shipping and fees of an order. */
final class OrderLines
{
    /** For each kind, the fields that can be written, with their defaults. */
    public const KINDS = [
        'line_items' => ['name' => '', 'quantity' => 1, 'subtotal' => '0', 'total' => '0'],
        'shipping_lines' => ['method_title' => '', 'method_id' => '', 'total' => '0'],
        'fee_lines' => ['name' => '', 'total' => '0'],
    ];

    /**
     * The lines, by id, after a write. One without an id is added, one that is left out stays, and a quantity
     * of 0 or a null name removes one. A new quantity does not change a line's total.
     */
    public static function changed(string $kind, array $lines, array $changes): array
    {
        foreach ($changes as $change) {
            $id = $change['id'] ?? 0;
            if ($id && !isset($lines[$id])) {
                throw new Failure('woocommerce_rest_invalid_item_id', 'The order has no item with this id.', 400);
            }
            $nulls = array_intersect(array_keys($change, null, true), ['product_id', 'method_id', 'name']);
            if ($nulls || ($change['quantity'] ?? null) === 0) {
                unset($lines[$id]);
                continue;
            }
            $line = $lines[$id] ?? ($kind === 'line_items' ? self::forProduct($change) : []) + self::KINDS[$kind];
            $meta = array_column($change['meta_data'] ?? [], 'value', 'key');
            $line['meta_data'] = array_filter(array_replace($line['meta_data'] ?? [], $meta), fn ($v) => $v !== null);
            $lines[$id ?: self::nextId()] = given($change, array_keys(self::KINDS[$kind])) + $line;
        }
        return $lines;
    }

    public static function present(string $kind, array $lines): array
    {
        $entry = fn (string $key, mixed $value) => ['id' => crc32($key), 'key' => $key, 'value' => $value];
        $present = fn (int $id, array $line) => [
            'id' => $id,
            ...$line,
            'total' => money((float) $line['total']),
            'total_tax' => '0.00',
            'taxes' => [],
            'meta_data' => array_map($entry, array_keys($line['meta_data']), $line['meta_data']),
            ...match ($kind) {
                'line_items' => self::productDetails($line),
                'shipping_lines' => ['instance_id' => '', 'tax_status' => 'taxable'],
                'fee_lines' => ['tax_class' => '', 'tax_status' => 'taxable', 'amount' => ''],
            },
        ];
        return array_map($present, array_keys($lines), $lines);
    }

    public static function sum(array $lines, string $key = 'total'): float
    {
        return array_sum(array_column($lines, $key));
    }

    /** The variation or product that a line is for. */
    public static function goodsOf(array $line): int
    {
        return $line['variation_id'] ?: $line['product_id'];
    }

    /** An unknown product makes a line with no name and no price. */
    private static function forProduct(array $change): array
    {
        $id = empty($change['sku'])
            ? (int) (($change['variation_id'] ?? 0) ?: $change['product_id'] ?? 0)
            : Goods::withSku($change['sku']);
        if ($id === 0 && empty($change['sku'])) {
            throw new Failure('woocommerce_rest_required_product_reference', 'Product ID or SKU is required.', 400);
        }
        $post = $id ? get_post($id) : null;
        if (!in_array($post?->post_type, ['product', 'product_variation'])) {
            return ['product_id' => 0, 'variation_id' => 0];
        }
        $isVariation = $post->post_type === 'product_variation';
        $total = money((float) Goods::present($id)['price'] * ($change['quantity'] ?? 1));
        return [
            'name' => $post->post_title,
            'product_id' => $isVariation ? $post->post_parent : $id,
            'variation_id' => $isVariation ? $id : 0,
            'subtotal' => $total,
            'total' => $total,
        ];
    }

    private static function productDetails(array $line): array
    {
        $goods = self::goodsOf($line);
        return [
            'tax_class' => '',
            'subtotal' => money((float) $line['subtotal']),
            'subtotal_tax' => '0.00',
            'sku' => $goods ? Goods::fields($goods)['sku'] : null,
            'price' => (float) $line['total'] / $line['quantity'],
            // The schema wants an integer id, so a line cannot be sent back as it was read.
            'image' => ['id' => '', 'src' => ''],
            'parent_name' => $line['variation_id'] ? get_the_title($line['product_id']) : null,
        ];
    }

    private static function nextId(): int
    {
        $id = (int) get_option('stand_in_last_line') + 1;
        update_option('stand_in_last_line', $id);
        return $id;
    }
}
