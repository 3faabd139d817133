// What the web server keeps from visitors, in the spellings that people and scanners use.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { after, describe, test } from 'node:test';

import { startPanel } from './support/panel.js';
import { Disk } from './support/site-files.js';

const panel = await startPanel();
after(() => panel.stop());
const site = await panel.createSite({ slug: 'harbour' });
const disk = new Disk(site);

const marker = 'planted marker';
const script = `<?php /* ${marker} */ echo 'script', ' ran';`;
const words = (list) => list.trim().split(/\s+/);

/** Requests a path exactly as it is written, which `fetch` would tidy first. */
async function answerTo(path, { method = 'GET', host = new URL(site.url).host } = {}) {
  const outgoing = request({ host: '127.0.0.1', port: panel.port, method, path, headers: { host }, agent: false });
  const [incoming] = await once(outgoing.end(), 'response');
  return text(incoming);
}

function spellingsOf(file) {
  const escaped = (character) => `%${character.charCodeAt(0).toString(16)}`;
  return [
    ...['/', '//', '/./', '/wp-admin/../', '/wp-admin/%2e%2e/', '/wp-admin/..%2f'].map((start) => start + file),
    ...['/', '/.', '/x.css', '/x.php', '/x/..', '?x.css', '%20', '.', '%00'].map((end) => `/${file}${end}`),
    `/${file.replaceAll('/', '//')}`,
    `/${file.replaceAll('/', '/./')}`,
    `/${file.replace(/./g, escaped)}`,
  ];
}

/** Plants the files, and gives the requests whose answers match. The first two are tried in every spelling. */
async function requestsShowing(pattern, files, content) {
  for (const file of files) disk.put(file, content);
  const paths = files.flatMap((file, index) => (index < 2 ? spellingsOf(file) : `/${encodeURI(file).replaceAll('#', '%23')}`));
  const showing = [];
  for (const path of paths) if (pattern.test(await answerTo(path))) showing.push(path);
  return showing;
}

const served = (files) => requestsShowing(new RegExp(marker), files, script);

// WordPress answers for what does not exist. Its page is not the subject here, and takes far longer.
disk.put('index.php', '<?php http_response_code(404);');

describe('what is served', () => {
  test('ordinary files are, in many spellings', async () => {
    const files = words(`
      notes.txt wp-content/uploads/2026/01/photo.jpg wp-content/uploads/brochure.zip wp-content/uploads/sql-guide.pdf
      wp-content/uploads/my.photo.png wp-content/plugins/mysql/logo.svg wp-content/uploads/php-logo.png
      .well-known/security.txt .well-known/acme-challenge/token`);
    const showing = await served(files);
    for (const path of [...files, '/notes.txt', './notes.txt', 'wp-admin/../notes.txt']) {
      assert.ok(showing.includes(`/${path}`), path);
    }
  });

  test("wp-config.php's source is not", async () => {
    assert.match(disk.text('wp-config.php'), /table_prefix/);
    for (const path of spellingsOf('wp-config.php')) assert.doesNotMatch(await answerTo(path), /table_prefix/, path);
  });

  test('copies of wp-config.php are not', async () => {
    const files = words(`
      wp-config.php.bak wp-config.php~ wp-config.php.old wp-config.php.orig wp-config.php.save wp-config.php.save.1
      wp-config.php.swp .wp-config.php.swp #wp-config.php# wp-config.php.txt wp-config.php_backup wp-config.php.1
      wp-config.bak wp-config.old wp-config.txt wp-config-backup.txt wp-config.php.zip WP-CONFIG.PHP.BAK
      old/wp-config.php.bak _wp-config.php.bak backup.wp-config.php.txt`);
    assert.deepEqual(await served([...files, 'Copy of wp-config.php.txt']), []);
  });

  test('the source of other PHP is not', async () => {
    const files = words(`
      wp-content/themes/mine/functions.php settings.php.bak settings.php~ settings.php.orig shouting.PHP page.phtml
      tool.phar legacy.php5`);
    assert.deepEqual(await served(files), []);
  });

  test('dotfiles are not, nor anything in a folder that is one', async () => {
    const files = words(`
      .env .git/config .env.production .htaccess .htpasswd .DS_Store .svn/entries .ssh/id_rsa .platen-draft
      wp-content/.env wp-content/plugins/mine/.git/HEAD wp-content/uploads/.hidden/notes.txt .well-known/.env
      .well-known/.git/config .well-known-not/notes.txt`);
    assert.deepEqual(await served(files), []);
  });

  test('dumps and logs are not', async () => {
    const files = words(`
      dump.sql wp-content/uploads/backup.sql.gz DUMP.SQL db.sql.zip db.sql.bz2 db.sql.xz db.sql.zst db.sql.tar.gz
      db.sql.bak db.sql~ wp-content/mysql.sql site.dump site.sqlite site.sqlite3 wp-content/debug.log error_log`);
    assert.deepEqual(await served(files), []);
  });

  test("a folder's names are not", async () => {
    disk.put('wp-content/uploads/invoices/planted-name.txt', '');
    assert.doesNotMatch(await answerTo('/wp-content/uploads/invoices/'), /planted-name/);
  });

  test('nothing is under a name that no site has', async () => {
    disk.put('named.txt', marker);
    assert.equal(await answerTo('/named.txt'), marker);
    for (const host of ['127.0.0.1', 'localhost', 'other.localhost', 'x.harbour.localhost']) {
      for (const path of ['/named.txt', '/harbour/html/named.txt']) {
        assert.notEqual(await answerTo(path, { host: `${host}:${panel.port}` }), marker);
      }
    }
  });
});

describe('what a plugin closes with .htaccess', () => {
  const both = (older, newer) =>
    `<IfModule !mod_authz_core.c>\n${older}\n</IfModule>\n<IfModule mod_authz_core.c>\n${newer}\n</IfModule>`;
  const closed = both('Order Deny,Allow\nDeny from all', 'Require all denied');
  const cases = {
    'everything, in the older words': ['deny from all', []],
    'everything, with a BOM, CRLF and a comment': ['\uFEFFDENY  FROM  ALL # Keep out\r\n', []],
    'everything, in both kinds of words': [closed, []],
    'everything, by the order alone': ['Order Allow,Deny', []],
    'everything but for one address': ['Order Deny,Allow\nDeny from all\nAllow from 192.0.2.1', []],
    'everything but for a password': ['AuthType Basic\nRequire valid-user', []],
    'every file': ['<Files *>\n  Deny from all\n</Files>', []],
    'all but pictures, in the older words': [
      "deny from all\n<FilesMatch '\\.(jpg|png)$'>\nOrder Allow,Deny\nAllow from all\n</FilesMatch>",
      ['cover.jpg'],
    ],
    'all but pictures': [`<Files ~ "\\.jpg$">\n${both('Allow from all', 'Require all granted')}\n</Files>\n${closed}`, ['cover.jpg']],
    'one file': ['<Files "book.pdf">\nRequire all denied\n</Files>', ['cover.jpg']],
    'only scripts': ['Options -Indexes\n<Files *.php>\ndeny from all\n</Files>\n# deny from all', ['book.pdf', 'cover.jpg']],
    'only one address': ['<RequireAll>\nRequire all granted\nRequire not ip 192.0.2.1\n</RequireAll>', ['book.pdf', 'cover.jpg']],
    'only other methods': ['<LimitExcept GET HEAD>\nRequire all denied\n</LimitExcept>', ['book.pdf', 'cover.jpg']],
  };
  for (const [index, [name, [rules, open]]] of Object.entries(cases).entries()) {
    test(name, async () => {
      const folder = `wp-content/uploads/shop-${index}`;
      disk.put(`${folder}/.htaccess`, rules);
      const shown = [];
      for (const file of ['book.pdf', 'cover.jpg']) {
        disk.put(`${folder}/2026/01/${file}`, marker);
        if ((await answerTo(`/${folder}/2026/01/${file}`)) === marker) shown.push(file);
      }
      assert.deepEqual(shown, open);
    });
  }

  test('stays closed in any spelling and wherever it lies, unless a folder below opens it', async () => {
    const folders = ['wp-content/uploads/a [1]', 'private', 'wp-content/vault', 'wp-content/plugins/mine/data/港'];
    for (const folder of folders) disk.put(`${folder}/.htaccess`, closed);
    const files = ['private/list.csv', 'wp-content/vault/a/b/c/d/e/f/list.csv', ...folders.map((one) => `${one}/index.html`)];
    assert.deepEqual(await served(files), []);
    assert.doesNotMatch(await answerTo('/private/'), /planted/);
    disk.put('private/open/.htaccess', 'Require all granted');
    assert.ok((await served(['private/open/list.csv'])).includes('/private/open/list.csv'));
  });
});

test('a body of unknown length is refused at once, and holds up no PHP', async () => {
  disk.put('echo.php', '<?php echo "got ", file_get_contents("php://input");');
  async function post(headers, send) {
    const options = { host: '127.0.0.1', port: panel.port, method: 'POST', path: '/echo.php', agent: false };
    const outgoing = request({ ...options, headers: { host: new URL(site.url).host, ...headers } });
    send(outgoing);
    const [incoming] = await once(outgoing, 'response');
    return `${incoming.statusCode} ${await text(incoming)}`;
  }
  const chunked = { 'transfer-encoding': 'chunked' };
  assert.match(await post(chunked, (outgoing) => outgoing.end('tides')), /^411 .*Content-Length/);
  assert.equal(await post({}, (outgoing) => outgoing.end('tides')), '200 got tides');
  const bare = (outgoing) => {
    for (const name of ['content-length', 'transfer-encoding']) outgoing.removeHeader(name);
    outgoing.end();
  };
  assert.equal(await post({}, bare), '200 got ');
});

describe('what is run', () => {
  test("a plugin's PHP is, in many spellings", async () => {
    const file = 'wp-content/plugins/mine/run.php';
    const showing = await requestsShowing(/script ran/, [file], script);
    for (const path of [file, `/${file}`, `${file}/x.css`]) assert.ok(showing.includes(`/${path}`), path);
  });

  test('PHP among the uploads is not, and is not shown either', async () => {
    const files = words(`
      run.php 2026/01/index.php run.PHP run.pHp run.phtml run.phar run.php5 run.php7 folder.php/run.php
      sites/2/run.php`).map((name) => `wp-content/uploads/${name}`);
    assert.deepEqual(await requestsShowing(new RegExp(`script ran|${marker}`), files, script), []);
    for (const path of ['2026/01/', '2026/01', '2026/01/missing']) {
      assert.doesNotMatch(await answerTo(`/wp-content/uploads/${path}`), /script ran/, path);
    }
    assert.doesNotMatch(await answerTo(`/${files[0]}`, { method: 'POST' }), /script ran/);
  });

  test('a picture with PHP in it is not, whatever follows its name', async () => {
    const files = ['wp-content/uploads/picture.jpg', 'wp-content/uploads/picture.php.jpg', 'logo.png'];
    assert.deepEqual(await requestsShowing(/script ran/, files, script), []);
    for (const path of files.flatMap((file) => [`/${file}/.php`, `/${file}/index.php`, `/${file}%00.php`])) {
      assert.doesNotMatch(await answerTo(path), /script ran/, path);
    }
  });

  test('PHP in a hidden folder is not', async () => {
    assert.deepEqual(await requestsShowing(/script ran/, ['.git/hook.php', '.hidden.php'], script), []);
  });
});
