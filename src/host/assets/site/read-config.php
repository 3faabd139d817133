<?php

// Reads another host's wp-config.php without running it. Prints {prefix, constants}: the table prefix, and the source
// of each constant that is a plain value.

declare(strict_types=1);

$source = php_strip_whitespace($argv[1]);
$value = '\'(?:[^\'\\\\]|\\\\.)*+\'|"(?:[^"\\\\$]|\\\\.|\$(?![a-zA-Z_{]))*+"|true|false|-?\d+';
preg_match_all("/\\bdefine ?\\( ?['\"](\\w+)['\"] ?, ?($value) ?\\)/si", $source, $found, PREG_SET_ORDER);
$constants = [];
foreach ($found as [, $name, $text]) {
    $constants[$name] ??= $text;
}
preg_match('/\$table_prefix ?= ?[\'"](\w*)[\'"]/', $source, $prefix);
echo json_encode(['prefix' => $prefix[1] ?? null, 'constants' => $constants], JSON_INVALID_UTF8_SUBSTITUTE);
