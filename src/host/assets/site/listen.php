<?php

// Usage: php listen.php FOLDER COMMAND...
// Runs the command with a socket that listens at FOLDER/php.sock as its descriptor 8. This runs outside the sandbox,
// as nothing inside may listen.

declare(strict_types=1);

$before = getcwd();
// A socket's path must be short.
chdir($argv[1]) || exit(1);
@unlink('php.sock');
$mask = umask(0111);
// A new descriptor takes the lowest free number.
fclose(STDIN);
$socket = stream_socket_server('unix://php.sock', context: stream_context_create(['socket' => ['backlog' => 4096]]));
$socket || exit(1);
umask($mask);
chdir($before);
pcntl_exec('/bin/sh', ['-c', 'exec "$@" 8<&0 </dev/null', 'sh', ...array_slice($argv, 2)]);
