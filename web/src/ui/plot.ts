// Loaded only by a page with a chart.
import uPlot from 'uplot';

import type { Point } from './chart';

/** These read well on both themes, as a canvas does not follow a change of theme. */
const colours = ['#0d9488', '#8b5cf6'];
const axis = { stroke: '#7d8794', grid: { stroke: '#7d879430', width: 1 }, ticks: { show: false } };

/** Returns the function that erases it. */
export function plot(box: HTMLElement, points: Point[], series: Record<string, string>): () => void {
  const size = (): { width: number; height: number } => ({ width: box.clientWidth, height: 220 });
  const lines = Object.values(series).map((label, index) => ({
    ...{ label, width: 2, stroke: colours[index], fill: `${colours[index]}1f`, points: { show: points.length < 2 } },
  }));
  const chart = new uPlot(
    {
      ...size(),
      series: [{ label: 'When' }, ...lines],
      axes: [axis, axis],
      scales: { y: { range: (_, _least, most) => [0, Math.max(5, most * 1.1)] } },
    },
    [
      points.map(({ ts }) => ts / 1000),
      ...Object.keys(series).map((name) => points.map((point) => point[name] ?? null)),
    ],
    box,
  );
  const observer = new ResizeObserver(() => chart.setSize(size()));
  observer.observe(box);
  return () => {
    observer.disconnect();
    chart.destroy();
  };
}
