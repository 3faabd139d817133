<?php

// Rewriting a site's address in stored text. WP-CLI's search-replace passes over serialised objects whose plugin is not
// loaded and tables without a key, and overwrites what a visitor writes meanwhile.

declare(strict_types=1);

namespace Platen;

final class Links
{
    /** What every link to the old address has in it. */
    public readonly string $host;
    private readonly string $pattern;

    public function __construct(string $from, private readonly string $to)
    {
        $old = parse_url($from);
        $this->host = preg_replace('/^www\./i', '', $old['host']);
        // Slashes may be escaped as in JSON, and a link may be encoded inside another.
        [$slash, $colon] = ['(?:\\\\*/|%2F)', '(?::|%3A)'];
        $place = preg_quote($this->host, '#') . (isset($old['port']) ? $colon . $old['port'] : '');
        foreach (array_filter(explode('/', $old['path'] ?? '')) as $folder) {
            $place .= $slash . preg_quote($folder, '#');
        }
        // It may have either scheme or none. A longer name or another port is another address.
        $this->pattern = "#(?:https?($colon)|(?<![\\w:/\\\\]))($slash$slash)(?:www\\.)?$place(?![\\w-]|\\.\\w|$colon\\d)#i";
    }

    public function rewrite(string $text): string
    {
        return is_serialized($text, false) ? $this->rewriteSerialised($text) : $this->rewritePlain($text);
    }

    private function rewritePlain(string $text): string
    {
        [$scheme, $authority] = explode('://', $this->to);
        return preg_replace_callback($this->pattern, static function (array $found) use ($scheme, $authority): string {
            [, $colon, $slashes] = $found;
            $is_encoded = $slashes[0] === '%';
            return ($colon ? $scheme . $colon : '') . $slashes . ($is_encoded ? rawurlencode($authority) : $authority);
        }, $text) ?? $text;
    }

    /** It mends each length, and never makes an object of the text. */
    private function rewriteSerialised(string $text): string
    {
        $done = '';
        $offset = 0;
        while (preg_match('/(s:|C:\d+:"[^"]*":)(\d+):(["{])/', $text, $found, PREG_OFFSET_CAPTURE, $offset)) {
            [[$head, $start], [$kind], [$length], [$opening]] = $found;
            $inside = $start + strlen($head);
            if (($text[$inside + (int) $length] ?? '') !== ($opening === '"' ? '"' : '}')) {
                // It is text that only looks so, or PHP could not read it before either.
                return $this->rewritePlain($text);
            }
            $content = substr($text, $inside, (int) $length);
            $content = $opening === '"' ? $this->rewrite($content) : $this->rewriteSerialised($content);
            $done .= substr($text, $offset, $start - $offset) . $kind . strlen($content) . ":$opening$content";
            $offset = $inside + (int) $length;
        }
        return $done . substr($text, $offset);
    }

    /** Rewrites each column of text but for GUIDs. Returns how many values changed, and by column how many could not. */
    public function rewriteDatabase(\mysqli $database): array
    {
        mysqli_report(MYSQLI_REPORT_ERROR | MYSQLI_REPORT_STRICT);
        $database->query("SET sql_mode = 'STRICT_ALL_TABLES'");
        $columns = $database->query(
            "SELECT table_name, column_name, column_key = 'PRI', data_type REGEXP 'char|text' AND is_generated = 'NEVER'
            FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
            WHERE table_schema = database() AND table_type = 'BASE TABLE'",
        )->fetch_all();
        $quoted = static fn (string $name): string => '`' . str_replace('`', '``', $name) . '`';

        $outcome = ['changed' => 0, 'refused' => []];
        foreach ($columns as [$table, $column, , $is_text]) {
            if ($is_text && $column !== 'guid') {
                $key = array_filter($columns, static fn (array $one): bool => $one[0] === $table && $one[2]);
                $key = array_map($quoted, array_column($key, 1) ?: [$column]);
                [$changed, $refused] = $this->rewriteColumn($database, $quoted($table), $quoted($column), $key);
                $outcome['changed'] += $changed;
                $outcome['refused'] += $refused ? ["$table.$column" => $refused] : [];
            }
        }
        return $outcome;
    }

    private function rewriteColumn(\mysqli $database, string $table, string $column, array $key): array
    {
        $of_row = implode(' = ? AND ', $key) . ' = ?';
        $find = $database->prepare('SELECT DISTINCT ' . implode(', ', $key) . " FROM $table WHERE instr($column, ?)");
        $find->execute([$this->host]);
        $rows = $find->get_result();
        $read = $database->prepare("SELECT $column FROM $table WHERE $of_row");
        // A value that has changed since it was read is left as its writer wanted it.
        $charset = $database->character_set_name();
        $exactly = "CONVERT($column USING $charset) COLLATE {$charset}_bin";
        $write = $database->prepare("UPDATE $table SET $column = ? WHERE $of_row AND $exactly = ?");

        [$changed, $refused] = [0, 0];
        while ($row = $rows->fetch_row()) {
            $read->execute($row);
            foreach (array_unique(array_column($read->get_result()->fetch_all(), 0)) as $old) {
                $new = $this->rewrite((string) $old);
                try {
                    $is_written = $new !== (string) $old && $write->execute([$new, ...$row, $old]);
                    $changed += $is_written ? $write->affected_rows : 0;
                } catch (\mysqli_sql_exception $error) {
                    // Too long for its column, or the same as another that must be unique.
                    $refused += in_array($error->getCode(), [1406, 1062], true) ? 1 : throw $error;
                }
            }
        }
        return [$changed, $refused];
    }
}
