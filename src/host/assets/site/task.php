<?php

// Runs one file of tasks/ inside WordPress. Standard input is {task, bare, input}, and the last line that
// begins with the mark below holds {result} or {status, message}, whatever plugins print around it.

declare(strict_types=1);

$platen_request = json_decode(stream_get_contents(STDIN), true);
$platen_home = parse_url(json_decode(file_get_contents(__DIR__ . '/site.json'), true)['constants']['WP_HOME']);
$_SERVER['SERVER_NAME'] = $platen_home['host'];
$_SERVER['HTTP_HOST'] = $platen_home['host'] . (isset($platen_home['port']) ? ":{$platen_home['port']}" : '');
$_SERVER['REQUEST_URI'] = '/';
$_SERVER['REQUEST_METHOD'] = 'GET';

// WordPress then loads no plugin and no theme, so the task works on a site that one of them has broken.
if ($platen_request['bare']) {
    define('WP_INSTALLING', true);
}
// Its own handlers would print a page and end with exit code 0.
define('WP_DISABLE_FATAL_ERROR_HANDLER', true);
require_once '/var/www/html/wp-includes/plugin.php';
add_filter('wp_die_handler', static fn (): Closure => static function (mixed $message): void {
    fwrite(STDERR, strip_tags($message instanceof WP_Error ? $message->get_error_message() : $message));
    exit(1);
});

require '/var/www/html/wp-load.php';
wp_installing($platen_request['task'] === 'install');

try {
    $platen_answer = ['result' => (require __DIR__ . "/tasks/{$platen_request['task']}.php")($platen_request['input'])];
} catch (DomainException $refusal) {
    $platen_answer = ['status' => $refusal->getCode(), 'message' => $refusal->getMessage()];
}
echo "\nplaten-answer ", json_encode($platen_answer, JSON_INVALID_UTF8_SUBSTITUTE), "\n";
