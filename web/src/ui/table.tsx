import type { ComponentChildren, JSX } from 'preact';

import { number } from '../lib/format';

export const pageSize = 50;

interface Props<Row> {
  rows: Row[];
  /** By heading. The column "Actions" shows none. */
  columns: Record<string, (row: Row) => ComponentChildren>;
  empty?: JSX.Element;
}

export function Table<Row>({ rows, columns, empty }: Props<Row>): JSX.Element | null {
  if (rows.length === 0) return empty ?? null;
  return (
    <table>
      <thead>
        <tr>
          {Object.keys(columns).map((name) => (
            <th key={name}>{name === 'Actions' ? <span class="unseen">{name}</span> : name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={index}>
            {Object.entries(columns).map(([name, cell]) => (
              <td key={name} data-label={name}>
                <div class={name === 'Actions' ? 'actions' : undefined}>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export function Pager(props: {
  offset: number;
  total: number;
  onChange: (offset: number) => void;
}): JSX.Element | null {
  const { offset, total, onChange } = props;
  if (total <= pageSize && offset === 0) return null;
  return (
    <div class="pager">
      <span class="quiet">
        {number(offset + 1)}–{number(Math.min(offset + pageSize, total))} of {number(total)}
      </span>
      <button disabled={offset === 0} onClick={() => onChange(offset - pageSize)}>
        Previous
      </button>
      <button disabled={offset + pageSize >= total} onClick={() => onChange(offset + pageSize)}>
        Next
      </button>
    </div>
  );
}
