<?php

// The maintenance page.

declare(strict_types=1);

http_response_code(503);
header('Retry-After: 600');
header('Cache-Control: no-store');
header('X-Platen-Maintenance: 1');
header('Content-Type: text/html; charset=utf-8');
exit('<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Maintenance</title>'
    . '<body style="font: 1.25rem system-ui; margin: 30vh 1rem; text-align: center">'
    . '<p>This site is down for maintenance. Please come back soon.</p></body></html>');
