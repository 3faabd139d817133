import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';

export type Point = { ts: number } & Record<string, number | null>;

interface Props {
  label: string;
  points: Point[];
  /** The label of each field that is drawn. */
  series: Record<string, string>;
}

export function Chart({ label, points, series }: Props): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const drawn = import('./plot').then(({ plot }) => box.current && plot(box.current, points, series));
    return () => void drawn.then((erase) => erase?.());
  }, [points]);
  return <div class="chart" ref={box} role="img" aria-label={label} />;
}
