<?php

namespace Platen\Shop;

use DatePeriod;
use DateInterval;
use DateTimeImmutable;

final class Reports extends Controller
{
    public function register(): void
    {
        $isDate = fn ($text) => (bool) DateTimeImmutable::createFromFormat('Y-m-d', $text);
        $range = [
            'period' => field('string', 'The time to cover.', enum: ['week', 'month', 'last_month', 'year']),
            'date_min' => field('string', 'The first day, as YYYY-MM-DD.', validate_callback: $isDate),
            'date_max' => field('string', 'The last day, as YYYY-MM-DD.', validate_callback: $isDate),
        ];
        $reports = [
            'sales' => [$this->sales(...), $range],
            'top_sellers' => [$this->topSellers(...), $range],
            'orders/totals' => [$this->orders(...), []],
            'products/totals' => [$this->products(...), []],
            'customers/totals' => [$this->customers(...), []],
            'coupons/totals' => [$this->coupons(...), []],
            'reviews/totals' => [$this->reviews(...), []],
        ];
        foreach ($reports as $slug => [$report, $args]) {
            $this->report("reports/$slug", $args, $report);
        }
        $entry = fn (string $slug) => ['slug' => $slug, 'description' => "The $slug report."];
        $this->report('reports', [], fn () => array_map($entry, array_keys($reports)));
    }

    private function report(string $path, array $args, callable $report): void
    {
        $args['context'] = field('string', 'The only context.', enum: ['view'], default: 'view');
        $this->route($path, 'GET', $args, function (array $query) use ($report): array {
            Failure::unlessAllowed('view', 'view_woocommerce_reports');
            return $report($query);
        });
    }

    /** One row for each name, with the number of times that its slug occurs. */
    private function totals(array $names, array $occurrences): array
    {
        $counts = array_count_values($occurrences);
        $row = fn (string $slug, string $name) => ['slug' => $slug, 'name' => $name, 'total' => $counts[$slug] ?? 0];
        return array_map($row, array_keys($names), $names);
    }

    private function orders(): array
    {
        $orders = get_posts(['post_type' => 'shop_order', 'post_status' => 'any', 'numberposts' => -1]);
        return $this->totals(ORDER_STATUSES, str_replace('wc-', '', array_column($orders, 'post_status')));
    }

    private function products(): array
    {
        $ids = get_posts(['post_type' => 'product', 'numberposts' => -1, 'fields' => 'ids']);
        return $this->totals([
            'external' => 'External/Affiliate product',
            'grouped' => 'Grouped product',
            'simple' => 'Simple product',
            'variable' => 'Variable product',
        ], array_map(fn (int $id) => Products::fields($id)['type'], $ids));
    }

    private function customers(): array
    {
        $users = get_users(['role__not_in' => ['administrator', 'shop_manager']]);
        $kinds = array_map(fn ($user) => Customers::hasPaid($user) ? 'paying' : 'non_paying', $users);
        return $this->totals(['paying' => 'Paying customer', 'non_paying' => 'Non-paying customer'], $kinds);
    }

    private function coupons(): array
    {
        return $this->totals([
            'percent' => 'Percentage discount',
            'fixed_cart' => 'Fixed cart discount',
            'fixed_product' => 'Fixed product discount',
        ], []);
    }

    private function reviews(): array
    {
        $names = [];
        foreach (range(1, 5) as $stars) {
            $names["rated_{$stars}_out_of_5"] = "Rated $stars out of 5";
        }
        return $this->totals($names, []);
    }

    private function sales(array $query): array
    {
        $groups = $this->soldOrders($query);
        $all = $this->figures(array_merge(...array_values($groups)));
        $net = (float) $all['sales'] - (float) $all['shipping'];
        return [[
            'total_sales' => $all['sales'],
            'net_sales' => money($net),
            'average_sales' => money($net / max(1, count($groups))),
            'total_orders' => $all['orders'],
            'total_items' => $all['items'],
            'total_tax' => $all['tax'],
            'total_shipping' => $all['shipping'],
            'total_refunds' => 0,
            'total_discount' => $all['discount'],
            'totals_grouped_by' => ($query['period'] ?? '') === 'year' ? 'month' : 'day',
            'totals' => array_map($this->figures(...), $groups),
            'total_customers' => $all['customers'],
            '_links' => ['about' => [['href' => rest_url('wc/v3/reports')]]],
        ]];
    }

    private function topSellers(array $query): array
    {
        $orders = array_merge(...array_values($this->soldOrders($query)));
        $rows = [];
        foreach (array_merge(...array_column($orders, 'line_items')) as $line) {
            $id = $line['product_id'];
            $rows[$id] ??= ['name' => $line['name'], 'product_id' => $id, 'quantity' => 0];
            $rows[$id]['quantity'] += $line['quantity'];
        }
        return wp_list_sort($rows, 'quantity', 'DESC');
    }

    private function figures(array $orders): array
    {
        return [
            'sales' => money(array_sum(array_map(Orders::total(...), $orders))),
            'orders' => count($orders),
            'items' => (int) OrderLines::sum(array_merge(...array_column($orders, 'line_items')), 'quantity'),
            'tax' => '0.00',
            'shipping' => money(OrderLines::sum(array_merge(...array_column($orders, 'shipping_lines')))),
            'discount' => '0.00',
            'customers' => 0,
        ];
    }

    /** The fields of the sold orders, for each day of the range, or each month of a year. */
    private function soldOrders(array $query): array
    {
        $period = $query['period'] ?? '';
        [$first, $last] = array_map(fn (string $day) => new DateTimeImmutable($day, wp_timezone()), match ($period) {
            'week' => ['6 days ago midnight', 'today'],
            'month' => ['first day of this month midnight', 'today'],
            'last_month' => ['first day of last month midnight', 'last day of last month midnight'],
            'year' => ['first day of January midnight', 'today'],
            '' => [$query['date_min'] ?? 'today', $query['date_max'] ?? 'today'],
        });
        $format = $period === 'year' ? 'Y-m' : 'Y-m-d';
        $groups = [];
        foreach (new DatePeriod($first, new DateInterval('P1D'), $last->modify('+1 day')) as $day) {
            $groups[$day->format($format)] = [];
        }
        $statuses = array_map(Orders::postStatus(...), Orders::SOLD);
        foreach (get_posts(['post_type' => 'shop_order', 'post_status' => $statuses, 'numberposts' => -1]) as $post) {
            $group = mysql2date($format, $post->post_date);
            if (isset($groups[$group])) {
                $groups[$group][] = Orders::fields($post->ID);
            }
        }
        return $groups;
    }
}
