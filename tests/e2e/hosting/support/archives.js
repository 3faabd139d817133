// Archives, made and opened without Platen.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { succeed } from '../../support/process.js';

/** Unpacks a tar or a tar.gz into a folder that goes when the test `t` ends, and gives the folder. */
export async function untar(t, bytes, members = []) {
  const folder = mkdtempSync(join(tmpdir(), 'platen-untar-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const gzip = bytes.readUInt16BE(0) === 0x1f8b ? ['--gzip'] : [];
  await succeed('tar', ['--extract', '--preserve-permissions', ...gzip, '-C', folder, ...members], { input: bytes });
  return folder;
}

/** Writes a zip of `tree`, which has the form that `treeOf` gives. The names are stored as they are. */
export async function writeZip(file, tree) {
  const code = `
    $zip = new ZipArchive();
    $zip->open($argv[1], ZipArchive::CREATE);
    foreach (json_decode(stream_get_contents(STDIN)) as [$name, $content]) {
      $isLink = str_starts_with($content ?? '', '-> ');
      $content === null ? $zip->addEmptyDir($name) : $zip->addFromString($name, substr($content, $isLink ? 3 : 0));
      if ($content !== null) {
        $zip->setExternalAttributesName($name, ZipArchive::OPSYS_UNIX, ($isLink ? 0120777 : 0100644) << 16);
      }
    }
    exit($zip->close() ? 0 : 1);`;
  await succeed('php8.2', ['-r', code, file], { input: JSON.stringify(Object.entries(tree)) });
}

/** What a zip holds, in the form that `treeOf` gives. */
export async function readZip(file) {
  const code = `
    $zip = new ZipArchive();
    $zip->open($argv[1], ZipArchive::RDONLY) === true || exit(1);
    for ($i = 0; $i < $zip->numFiles; $i++) {
      $name = $zip->getNameIndex($i);
      $tree[rtrim($name, '/')] = str_ends_with($name, '/') ? null : $zip->getFromIndex($i);
    }
    echo json_encode($tree);`;
  return JSON.parse(await succeed('php8.2', ['-r', code, file]));
}
