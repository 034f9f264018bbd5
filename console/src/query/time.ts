import { t } from '../i18n';
import { moment } from '../i18n/format';

/** Each end is `now`, `now-15m`, an ISO time, or empty for no limit. */
export interface TimeRange {
  from: string;
  to: string;
}

export const presets = [
  ['', 'All time'],
  ['now-15m', 'Last 15 minutes'],
  ['now-1h', 'Last hour'],
  ['now-24h', 'Last 24 hours'],
  ['now-7d', 'Last 7 days'],
  ['now-30d', 'Last 30 days'],
  ['now-365d', 'Last year'],
] as const;

const units = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function lengthOf(interval: string): number {
  const [, count, unit] = /^(\d+)(ms|s|m|h|d)$/.exec(interval) ?? [];
  return Number(count) * units[unit as keyof typeof units];
}

export function toMillis(end: string, now = Date.now()): number | undefined {
  const at = end === 'now' ? now : end.startsWith('now-') ? now - lengthOf(end.slice(4)) : Date.parse(end);
  return Number.isNaN(at) ? undefined : at;
}

export const between = (from: number, to: number): TimeRange => ({
  from: new Date(from).toISOString(),
  to: new Date(to).toISOString(),
});

export function describeRange({ from, to }: TimeRange): string {
  const preset = presets.find(([start]) => start === from && to === (from && 'now'));
  if (preset) return t(preset[1]);
  const brief = (toMillis(to) ?? Infinity) - (toMillis(from) ?? -Infinity) < units.h;
  const show = (end: string) =>
    toMillis(end) === undefined ? end || '…' : moment(toMillis(end)!).slice(0, brief ? 19 : 16);
  const [start, end] = [show(from), show(to)];
  return `${start} → ${end.length > 11 && start.startsWith(end.slice(0, 11)) ? end.slice(11) : end}`;
}

const steps = '1ms 10ms 100ms 1s 5s 10s 30s 1m 5m 10m 30m 1h 3h 6h 12h 1d 2d 7d 30d 90d 365d'.split(' ').map(lengthOf);

/** The shortest round interval that cuts a span into no more than `most` parts. */
export const stepFor = (span: number, most: number): number =>
  steps.find((step) => span / step <= most) ?? Math.ceil(span / most / units.d) * units.d;
