<?php

// Rewriting the text in a database. WP-CLI's search-replace passes over serialised objects whose plugin is not loaded
// and tables without a key, and overwrites what a visitor writes meanwhile.

declare(strict_types=1);

namespace Platen;

final class Column
{
    // One statement takes this much, as each waits for the disk and holds its rows meanwhile.
    private const BATCH_ROWS = 100;
    private const BATCH_BYTES = 1 << 20;

    public int $changed = 0;
    /** Values that would be too long, or the same as another that must be unique. */
    public int $refused = 0;

    private readonly string $table;
    private readonly string $column;
    /** The columns of the primary key, or this one if there is none. */
    private readonly string $key;
    private readonly string $of_row;
    private readonly int $most_rows;

    /** Each column of text but for GUIDs, by "table.column". */
    public static function all(\mysqli $database): \Generator
    {
        mysqli_report(MYSQLI_REPORT_ERROR | MYSQLI_REPORT_STRICT);
        $database->query("SET sql_mode = 'STRICT_ALL_TABLES'");
        $columns = $database->query(
            "SELECT table_name, column_name, column_key = 'PRI', data_type REGEXP 'char|text' AND is_generated = 'NEVER'
            FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
            WHERE table_schema = database() AND table_type = 'BASE TABLE'",
        )->fetch_all();
        foreach ($columns as [$table, $column, , $is_text]) {
            if ($is_text && $column !== 'guid') {
                $key = array_filter($columns, static fn (array $one): bool => $one[0] === $table && $one[2]);
                yield "$table.$column" => new self($database, $table, $column, array_column($key, 1));
            }
        }
    }

    private function __construct(private readonly \mysqli $database, string $table, string $column, array $key)
    {
        $quoted = static fn (string $name): string => '`' . str_replace('`', '``', $name) . '`';
        [$this->table, $this->column] = [$quoted($table), $quoted($column)];
        $this->most_rows = $key ? self::BATCH_ROWS : 1;
        $key = array_map($quoted, $key ?: [$column]);
        $this->key = implode(', ', $key);
        $this->of_row = implode(' = ? AND ', $key) . ' = ?';
    }

    public function rewrite(Links $links): void
    {
        $find = "SELECT DISTINCT $this->key, length($this->column) FROM $this->table WHERE instr($this->column, ?)";
        $found = $this->run($find, [$links->host])->get_result();
        [$keys, $bytes] = [[], 0];
        while ($row = $found->fetch_row()) {
            $bytes += array_pop($row);
            $keys[] = $row;
            if (count($keys) === $this->most_rows || $bytes > self::BATCH_BYTES) {
                $this->write($this->editsOf($keys, $links));
                [$keys, $bytes] = [[], 0];
            }
        }
        $keys && $this->write($this->editsOf($keys, $links));
    }

    /** Gives [key, old value, new value] for each that changes. */
    private function editsOf(array $keys, Links $links): array
    {
        $any = implode(' OR ', array_fill(0, count($keys), $this->of_row));
        $read = $this->run("SELECT $this->key, $this->column FROM $this->table WHERE $any", array_merge(...$keys));
        $edits = [];
        foreach ($read->get_result()->fetch_all() as $row) {
            $old = (string) array_pop($row);
            $new = $links->rewrite($old);
            if ($new !== $old) {
                $edits[serialize($row)] = [$row, $old, $new];
            }
        }
        return $edits;
    }

    private function write(array $edits): void
    {
        $charset = $this->database->character_set_name();
        // A value that has changed since it was read is left as its writer wanted it.
        $unchanged = "$this->of_row AND CONVERT($this->column USING $charset) COLLATE {$charset}_bin = ?";
        foreach (array_chunk($edits, $this->most_rows) as $some) {
            $cases = str_repeat(" WHEN $this->of_row THEN ?", count($some));
            $any = implode(' OR ', array_fill(0, count($some), $unchanged));
            $with = static fn (int $place): array => array_merge(
                ...array_map(static fn (array $edit): array => [...$edit[0], $edit[$place]], $some),
            );
            try {
                $update = "UPDATE $this->table SET $this->column = CASE$cases END WHERE $any";
                $this->changed += $this->run($update, [...$with(2), ...$with(1)])->affected_rows;
            } catch (\mysqli_sql_exception $error) {
                if (count($some) > 1) {
                    array_walk($some, fn (array $edit) => $this->write([$edit]));
                } else {
                    $this->refused += in_array($error->getCode(), [1406, 1062], true) ? 1 : throw $error;
                }
            }
        }
    }

    private function run(string $sql, array $values): \mysqli_stmt
    {
        $statement = $this->database->prepare($sql);
        $statement->execute($values);
        return $statement;
    }
}
