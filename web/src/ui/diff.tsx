import type { JSX } from 'preact';

import type { Difference } from '../lib/types';

function textOf(value: unknown): string[] {
  if (value === null || value === undefined || value === '') return [];
  return (typeof value === 'string' ? value : JSON.stringify(value, null, 2)).split('\n');
}

function linesOf({ patch, from, to }: Difference): string[] {
  if (patch !== undefined)
    return patch
      .replace(/^@@.*\n/, '')
      .replace(/\n$/, '')
      .split('\n');
  return [...textOf(from).map((line) => `-${line}`), ...textOf(to).map((line) => `+${line}`)];
}

/** A line in three parts, of which the middle one has the words that `other` does not. */
function around(line: string, other?: string): [string, string, string] {
  if (other === undefined) return [line, '', ''];
  const [own, others] = [line.split(/\b/), other.split(/\b/)];
  const most = Math.min(own.length, others.length);
  let [start, end] = [0, 0];
  while (start < most && own[start] === others[start]) ++start;
  while (start + end < most && own.at(-1 - end) === others.at(-1 - end)) ++end;
  return [
    own.slice(0, start).join(''),
    own.slice(start, own.length - end).join(''),
    own.slice(own.length - end).join(''),
  ];
}

/** For each line that is changed, the one that it replaces or is replaced by. */
function partners(lines: string[]): Map<number, string | undefined> {
  const found = new Map<number, string | undefined>();
  const signs = lines.map((line) => line[0] ?? ' ').join('');
  for (const { 1: gone = '', 2: come = '', index } of signs.matchAll(/(-+)(\+*)/g)) {
    for (let step = 0; gone.length === come.length && step < gone.length; ++step) {
      const [before, after] = [index + step, index + step + gone.length];
      found.set(before, lines[after]?.slice(1)).set(after, lines[before]?.slice(1));
    }
  }
  return found;
}

function Lines({ lines }: { lines: string[] }): JSX.Element[] {
  const others = partners(lines);
  return lines.map((line, index) => {
    if (line.startsWith('@@'))
      return (
        <div key={index} class="gap">
          ⋯
        </div>
      );
    const Tag = line[0] === '+' ? 'ins' : line[0] === '-' ? 'del' : 'div';
    const [before, changed, after] = around(line.slice(1), others.get(index));
    return (
      <Tag key={index}>
        {before}
        {changed && <mark>{changed}</mark>}
        {after}
      </Tag>
    );
  });
}

export function Diff({ of }: { of: Difference[] }): JSX.Element {
  return (
    <div class="diff">
      {of.map((difference, index) => (
        <figure key={index}>
          <figcaption>{difference.path}</figcaption>
          <Lines lines={linesOf(difference)} />
        </figure>
      ))}
      {of.length === 0 && <p class="quiet">No text or field differs.</p>}
    </div>
  );
}
