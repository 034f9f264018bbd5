import { locale } from '.';

const formats = new Map<string, Intl.NumberFormat>();

function format(n: number, options: Intl.NumberFormatOptions): string {
  const key = locale() + JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat(locale(), options));
  return formats.get(key)!.format(n);
}

export const number = (n: number) =>
  format(n, Math.abs(n) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 });
export const short = (n: number) => format(n, { notation: 'compact', maximumSignificantDigits: 3 });
export const percent = (share: number) => format(share, { style: 'percent', maximumFractionDigits: 1 });

export function bytes(n: number): string {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(1, n)) / 10));
  return `${format(n / 1024 ** power, { maximumFractionDigits: 1 })} ${['B', 'KB', 'MB', 'GB', 'TB', 'PB'][power]}`;
}

export function duration(millis: number): string {
  const units = [
    ['day', 86_400_000],
    ['hour', 3_600_000],
    ['minute', 60_000],
    ['second', 1000],
  ] as const;
  const [unit, size] = units.find(([, length]) => millis >= length) ?? ['millisecond', 1];
  return format(millis / size, { style: 'unit', unit, maximumFractionDigits: size > 1 ? 1 : 0 }).replace(
    /\d(?=\p{sc=Han})/u,
    '$& ',
  );
}

/** A moment in the reader's time zone, as 2025-01-31 23:59:59. */
export function moment(millis: number): string {
  const local = new Date(millis - new Date(millis).getTimezoneOffset() * 60_000);
  return Number.isNaN(local.getTime()) ? String(millis) : local.toISOString().slice(0, -5).replace('T', ' ');
}
