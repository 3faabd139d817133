<?php

// Runs WP-CLI with the words in PLATEN_WORDS, where other users of the machine cannot read them.

$argv = $_SERVER['argv'] = ['/opt/platen/wp-cli.phar', ...json_decode(getenv('PLATEN_WORDS'), true)];
$argc = $_SERVER['argc'] = count($argv);
putenv('PLATEN_WORDS');
ini_set('memory_limit', '-1');
// WP-CLI prints errors itself.
ini_set('error_log', '/dev/null');

require '/opt/platen/wp-cli.phar';
