// A figure is one row of the results: a measurement, its baseline and its target.

const number = (value, digits) => value.toLocaleString('en-US', { maximumSignificantDigits: digits });
const quantity = (value, unit) => `${number(value, Number.isInteger(value) ? 21 : 3)} ${unit}`;
const ratioText = (ratio) => (ratio > 0 && ratio < 0.5 ? `1/${number(1 / ratio, 3)}` : `${number(ratio, 3)}×`);

/** A measurement beside a baseline named `against`. `atMost` or `atLeast` is the target for their ratio, if any. */
export function compared(name, { value, baseline, against, unit, atMost, atLeast }) {
  return {
    name,
    measured: quantity(value, unit),
    baseline: `${quantity(baseline, unit)} (${against})`,
    ratio: ratioText(value / baseline),
    ...(atMost !== undefined && { target: `at most ${ratioText(atMost)}`, met: value / baseline <= atMost }),
    ...(atLeast !== undefined && { target: `at least ${ratioText(atLeast)}`, met: value / baseline >= atLeast }),
  };
}

/** A measurement with a bound of its own: `atMost`, or `under`. */
export function bounded(name, { value, unit, atMost, under }) {
  const measured = quantity(value, unit);
  if (under !== undefined) return { name, measured, target: `under ${quantity(under, unit)}`, met: value < under };
  return { name, measured, target: atMost === 0 ? 'none' : `at most ${quantity(atMost, unit)}`, met: value <= atMost };
}

export function table(figures) {
  const verdicts = new Map([
    [true, 'met'],
    [false, '**missed**'],
  ]);
  const head = ['Figure', 'Measured', 'Baseline', 'Ratio', 'Target', 'Result'];
  const rows = figures.map((f) => [f.name, f.measured, f.baseline, f.ratio, f.target, verdicts.get(f.met)]);
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
