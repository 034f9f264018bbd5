import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { bytes, moment, number, short } from '../i18n/format';
import { theme } from '../ui/theme';
import { seriesColor } from './colors';
import { barCursor, drawing } from './options';

export interface Series {
  name: string;
  values: (number | null)[];
}

interface Props {
  label: string;
  times: number[];
  series: Series[];
  /** The time from one point to the next. A line chart spans at least ten. */
  step?: number;
  bars?: boolean;
  inBytes?: boolean;
  onBrush?: (from: number, to: number) => void;
}

/** It is as high as `--chart-height` says. */
export function TimeChart(props: Props) {
  const { label, times, series, step = 0, bars = false, inBytes = false } = props;
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;
  const [hover, setHover] = useState<{ at: number; left: number; flip: boolean }>();
  const count = series.length,
    colors = theme.value;

  useEffect(() => {
    const element = host.current!;
    const setCursor = ({ cursor: { idxs, left = -1 }, over }: uPlot) => {
      const at = idxs?.[1];
      setHover(
        typeof at === 'number' && left >= 0
          ? { at, left: left + over.offsetLeft, flip: left > over.clientWidth / 2 }
          : undefined,
      );
    };
    const setSelect = (self: uPlot) => {
      const { left, width } = self.select;
      if (width > 3)
        latest.current.onBrush?.(Math.floor(self.posToVal(left, 'x')), Math.ceil(self.posToVal(left + width, 'x')));
      self.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    };
    const chart = new uPlot(
      {
        ...drawing({ bars, count, step, binary: inBytes, format: inBytes ? bytes : short }),
        width: element.clientWidth,
        height: element.clientHeight,
        ms: 1,
        padding: [8, 26, 0, 0],
        legend: { show: false },
        cursor: { y: false, drag: { x: !!latest.current.onBrush, setScale: false }, ...(bars && barCursor) },
        hooks: { setCursor: [setCursor], setSelect: [setSelect] },
      },
      [latest.current.times, ...latest.current.series.map((one) => one.values)],
      element,
    );
    plot.current = chart;
    const sizes = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: element.clientHeight }));
    sizes.observe(element);
    return () => {
      sizes.disconnect();
      chart.destroy();
    };
  }, [bars, count, step, inBytes, colors]);

  useEffect(() => plot.current?.setData([times, ...series.map((one) => one.values)]), [times, series]);

  const time = hover && times[hover.at];
  return (
    <div class="chart" role="img" aria-label={label}>
      <div ref={host} />
      {hover && time !== undefined && (
        <div class={hover.flip ? 'tip flip' : 'tip'} style={{ left: `${hover.left}px` }}>
          <span class="muted">{moment(time)}</span>
          {series.map(({ name, values }, i) => (
            <div key={i} class="row">
              <i class="swatch" style={{ background: seriesColor(i) }} />
              <span class="grow clip">{name}</span>
              <b>{typeof values[hover.at] === 'number' ? (inBytes ? bytes : number)(values[hover.at]!) : '–'}</b>
            </div>
          ))}
        </div>
      )}
    </div>
  );
}

export const Legend = ({ names }: { names: string[] }) => (
  <div class="legend">
    {names.map((name, i) => (
      <span key={i}>
        <i class="swatch" style={{ background: seriesColor(i) }} />
        {name}
      </span>
    ))}
  </div>
);
