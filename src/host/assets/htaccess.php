<?php

// Answers Caddy with 204 if the .htaccess files from the folder PLATEN_TOP down let everyone have the file PLATEN_FILE,
// and otherwise with 404. It reads them as Apache 2.4 with every module would, for a GET from a stranger.

declare(strict_types=1);

namespace Platen;

/** The directives of access in one folder, or in one of its <Files> sections. */
final class Rules
{
    /** By `Require`; null if there is none. */
    public ?bool $required = null;
    private ?string $order = null;
    private bool $allows = false;
    private bool $denies = false;

    public function add(string $directive, string $value): void
    {
        if ($directive === 'require' && !str_starts_with($value, 'not ')) {
            $this->required = $this->required || $value === 'all granted';
        } elseif ($directive === 'order') {
            $this->order = $value;
        } elseif ($directive === 'allow' || $directive === 'deny') {
            $this->order ??= 'deny,allow';
            $this->allows = $this->allows || "$directive $value" === 'allow from all';
            $this->denies = $this->denies || "$directive $value" === 'deny from all';
        }
    }

    /** By `Order`, `Allow` and `Deny`; null if there is none. */
    public function allowed(): ?bool
    {
        return match (true) {
            $this->order === null => null,
            str_starts_with($this->order, 'deny') => $this->allows || !$this->denies,
            default => $this->allows && !$this->denies,
        };
    }
}

function section_applies(string $section, string $argument, string $name): bool
{
    $pattern = trim(preg_replace('/^~\s*/', '', $argument), '"\'');
    return match ($section === 'files' && str_starts_with($argument, '~') ? 'filesmatch' : $section) {
        'files' => fnmatch($pattern, $name),
        'filesmatch' => @preg_match("\1$pattern\1", $name) === 1,
        'ifmodule' => !str_starts_with($pattern, '!'),
        'ifversion' => !preg_match('/^(<|!)/', $pattern),
        'limit' => stripos($argument, 'GET') !== false,
        'limitexcept' => stripos($argument, 'GET') === false,
        default => str_starts_with($section, 'require'),
    };
}

/** The folder's own rules, and then those of each <Files> section that this name matches. */
function rules_in(string $text, string $name): array
{
    $all = [new Rules()];
    // For each open section, where its directives go, or null if it does not apply.
    $open = [$all[0]];
    foreach (preg_split('/[\r\n]+/', str_replace("\u{FEFF}", '', $text)) as $line) {
        $rules = end($open);
        if (preg_match('#^\s*</#', $line) && count($open) > 1) {
            array_pop($open);
        } elseif (preg_match('/^\s*<(\w+)\s*(.*?)\s*>\s*(#.*)?$/', $line, $found)) {
            $section = strtolower($found[1]);
            $applies = $rules !== null && section_applies($section, $found[2], $name);
            $open[] = $applies ? (str_starts_with($section, 'files') ? $all[] = new Rules() : $rules) : null;
        } elseif (preg_match('/^\s*(\w+)\s+([^#]*)/', strtolower($line), $found)) {
            $rules?->add($found[1], preg_replace('/\s+/', ' ', trim($found[2])));
        }
    }
    return $all;
}

(static function (string $top, string $file): void {
    [$of_folders, $of_sections] = [[], []];
    for ($end = strlen($top); $end !== false; $end = strpos($file, '/', $end + 1)) {
        $text = @file_get_contents('/var/www/html' . substr($file, 0, $end) . '/.htaccess', length: 1 << 20);
        $all = rules_in((string) $text, basename($file));
        $of_folders[] = array_shift($all);
        array_push($of_sections, ...$all);
    }
    // The last word counts, in each of the two ways to say it.
    [$required, $allowed] = [true, true];
    foreach ([...$of_folders, ...$of_sections] as $rules) {
        [$required, $allowed] = [$rules->required ?? $required, $rules->allowed() ?? $allowed];
    }
    http_response_code($required && $allowed ? 204 : 404);
})($_SERVER['PLATEN_TOP'], $_SERVER['PLATEN_FILE']);
