// Bundles the dashboard, and writes its files as the C++ source that is named on the command line.
import { readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';

import { build } from 'esbuild';

const { outputFiles } = await build({
  entryPoints: ['src/main.tsx', 'src/styles/main.css', 'src/icon.svg'],
  entryNames: '[name]-[hash]',
  chunkNames: 'part-[hash]',
  loader: { '.svg': 'copy' },
  outdir: 'assets',
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  target: ['chrome123', 'firefox121', 'safari17.5'],
  write: false,
});

const files = outputFiles.map(({ path, contents }) => [`/assets/${basename(path)}`, contents]);
const withHash = (_, name, ending) =>
  files.find(([path]) => path.startsWith(`/assets/${name}-`) && path.endsWith(ending))[0];
const page = readFileSync('src/index.html', 'utf8').replace(/\/assets\/(\w+)(\.\w+)/g, withHash);
files.push(['/index.html', Buffer.from(page)]);

function literal(bytes) {
  const escape = (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
  const text = Buffer.from(bytes).toString('latin1');
  return `{"${text.replace(/[^ -~]|["\\?]/g, escape)}", ${bytes.length}}`;
}

const rows = files.map(([path, bytes]) => `{"${path}", ${literal(bytes)}, ${literal(gzipSync(bytes, { level: 9 }))}}`);
writeFileSync(
  process.argv[2],
  `#include "dashboard/files.h"

std::span<const platen::dashboard::File> platen::dashboard::files() {
  static constexpr File all[]{${rows.join(',\n')}};
  return all;
}
`,
);
