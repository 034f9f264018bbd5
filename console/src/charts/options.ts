import uPlot from 'uplot';
import { moment } from '../i18n/format';
import { resolve, seriesToken } from './colors';

export interface Look {
  bars: boolean;
  count: number;
  step: number;
  binary: boolean;
  format: (value: number) => string;
}

/** The part of a moment that tells ticks this far apart from each other. */
function tickText(at: number, gap: number): string {
  const text = moment(at);
  if (gap >= 28 * 86_400_000) return text.slice(0, 7);
  if (gap >= 86_400_000 || text.endsWith('00:00:00')) return text.slice(5, 10);
  return text.slice(11, gap >= 60_000 ? 16 : 19);
}

const powersOfTwo = Array.from({ length: 60 }, (_, i) => 2 ** i);
const decimals = Array.from({ length: 30 }, (_, i) => [1, 2, 5].map((digit) => Number(`${digit}e${i - 9}`))).flat();

/** Counts get no ticks between whole numbers. */
const isWhole = ({ data }: uPlot) =>
  data.every((values) => Array.from(values).every((value) => Number.isInteger(value ?? 0)));

/** The axes and series of a chart over time, in the present theme. */
export function drawing({
  bars,
  count,
  step,
  binary,
  format,
}: Look): Pick<uPlot.Options, 'axes' | 'series' | 'scales'> {
  const axis = { stroke: resolve('--muted'), font: `11px ${resolve('--font')}`, ticks: { show: false } };
  return {
    scales: {
      x: {
        range: ({ data: [times] }) => {
          const first = times[0] ?? Date.now(),
            last = times[times.length - 1] ?? first;
          return bars ? [first, last + step] : [Math.min(first, last - Math.max(1000, 10 * step)), last];
        },
      },
      y: { range: (_, min, max) => [Math.min(0, min * 1.1), max > 0 ? max * 1.15 : 1] },
    },
    axes: [
      {
        ...axis,
        size: 26,
        gap: 9,
        space: 76,
        grid: { show: false },
        values: (_, ticks, _axis, _space, gap) => ticks.map((at) => tickText(at, gap)),
      },
      {
        ...axis,
        size: binary ? 58 : 46,
        space: 28,
        incrs: (plot) => (binary ? powersOfTwo : decimals.filter((gap) => gap >= 1 || !isWhole(plot))),
        grid: { stroke: resolve('--line'), width: 1 },
        values: (_, ticks) => ticks.map(format),
      },
    ],
    series: [
      {},
      ...Array.from({ length: count }, (_, i): uPlot.Series => {
        const color = resolve(seriesToken(i));
        return bars
          ? {
              fill: color,
              stroke: color,
              width: 0,
              points: { show: false },
              paths: uPlot.paths.bars!({ align: 1, size: [0.9, Infinity], gap: 1, radius: 0.15 }),
            }
          : {
              stroke: color,
              width: 1.75,
              fill: count === 1 ? `${color}1f` : undefined,
              points: { show: (plot) => plot.data[0].length === 1, size: 5, fill: color },
            };
      }),
    ],
  };
}

/** A bar starts at its time, so the one under the pointer is not always the nearest. */
export const barCursor: uPlot.Cursor = {
  points: { show: false },
  dataIdx: (plot, _, nearest, at) => Math.max(0, nearest - Number(plot.data[0][nearest]! > at)),
};
