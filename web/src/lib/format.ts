const relative = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });
const units = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
] as const;

export const number = (value: number | null | undefined): string => value?.toLocaleString('en') ?? '–';
export const count = (value: number, noun: string): string => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
export const day = (time: number): string => new Date(time).toLocaleDateString('en', { dateStyle: 'full' });
export const clock = (time: number): string => new Date(time).toLocaleTimeString('en', { timeStyle: 'short' });
export const moment = (time: number): string =>
  new Date(time).toLocaleString('en', { dateStyle: 'medium', timeStyle: 'short' });

export function ago(time: number): string {
  const distance = time - Date.now();
  const unit = units.find(([, size]) => Math.abs(distance) >= size);
  if (!unit) return distance > 0 ? 'in a moment' : 'just now';
  return relative.format(Math.round(distance / unit[1]), unit[0]);
}

export function bytes(size: number | null): string {
  if (size === null) return '–';
  const power = Math.min(4, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${['B', 'KB', 'MB', 'GB', 'TB'][power]}`;
}

export const sentence = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
export const words = (name: string): string => sentence(name.replaceAll('_', ' '));

/** The items of a list as people type it. */
export const listIn = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
