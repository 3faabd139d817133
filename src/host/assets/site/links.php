<?php

// Rewriting a site's address in a text, which may be serialised or JSON.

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
        $scheme = "(?:https?($colon)|(?<![\\w:/\\\\]))";
        $this->pattern = "#$scheme($slash$slash)(?:www\\.)?$place(?![\\w-]|\\.\\w|$colon\\d)#i";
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
}
