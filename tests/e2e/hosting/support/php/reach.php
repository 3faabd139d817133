<?php

/**
 * Tries what reach.json lists, as a site's own code, and prints what succeeded.
 */

namespace Platen\Tests\Reach;

function succeeds(callable $attempt): bool
{
    try {
        return (bool) @$attempt();
    } catch (\mysqli_sql_exception) {
        return false;
    }
}

/** The device and inode of all that is under a folder, which tell a file whatever it is called in here. */
function identities(string $folder): array
{
    $found = [];
    foreach (array_diff(@scandir($folder) ?: [], ['.', '..', 'wp-admin', 'wp-includes', 'wp-content']) as $name) {
        $path = "$folder/$name";
        $status = @stat($path) ?: ['dev' => 0, 'ino' => 0];
        $found["$status[dev]:$status[ino]"] = $path;
        $found += is_dir($path) && !is_link($path) ? identities($path) : [];
    }
    return $found;
}

defined('ABSPATH') || define('ABSPATH', '/var/www/html/');
require_once '/etc/platen/site.php';
mysqli_report(MYSQLI_REPORT_ERROR | MYSQLI_REPORT_STRICT);
$plan = json_decode(file_get_contents(__DIR__ . '/reach.json'), true);
$connect = fn ($user, $password) => new \mysqli('localhost', $user, $password, null, 0, '/run/mysqld/mysqld.sock');
$visible = array_merge(...array_map(identities(...), $plan['folders'] ?? []));

$attempts = [
    'read' => fn ($path) => file_get_contents($path),
    'write' => fn ($path) => fopen($path, 'r+'),
    'connect' => fn ($path) => stream_socket_client("unix://$path"),
    'bind' => fn ($port) => stream_socket_server("tcp://127.0.0.1:$port", flags: STREAM_SERVER_BIND),
    'listen' => fn ($port) => stream_socket_server("tcp://127.0.0.1:$port"),
    'see' => fn ($identity) => isset($visible[$identity]),
    'signal' => fn ($pid) => posix_kill($pid, 0),
    'environment' => fn ($name) => getenv($name),
    'signIn' => fn ($user) => $user === DB_USER ? $connect($user, DB_PASSWORD) : $connect($user, ''),
    'query' => function ($statement) use ($connect) {
        $result = $connect(DB_USER, DB_PASSWORD)->query($statement);
        return $result === true || $result->fetch_column();
    },
];
$reached = [];
foreach (array_intersect_key($attempts, $plan) as $kind => $attempt) {
    $reached[$kind] = array_values(array_filter($plan[$kind], fn ($target) => succeeds(fn () => $attempt($target))));
}
echo 'reached ', json_encode($reached), "\n";
