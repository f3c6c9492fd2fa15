// The SVG building blocks of the dashboard's charts. Coordinates are percentages of the plot area, so a chart fits any
// width while its text and markers keep their size.

import type { FC, PropsWithChildren } from "hono/jsx";

export type Point = [x: number, y: number];

/** A chart's vertical axis. */
interface Scale {
  ticks: number[];
  /** The value's distance from the top of the plot, in percent. */
  y(value: number): number;
}

const TARGET_TICK_INTERVALS = 4;
/** The range from which the tick spacing is computed if all values are zero. */
const DEFAULT_RANGE = 0.2;
/** Keeps floating-point error from adding a tick at either end of a scale. */
const EPSILON = 1e-9;

export const toSvgPercent = (position: number): string => `${position.toFixed(2)}%`;

/** A linear scale that covers `low` to `high`, with ticks at round numbers. */
export function niceScale(low: number, high: number): Scale {
  const rawStep = (high - low || Math.abs(high) || DEFAULT_RANGE) / TARGET_TICK_INTERVALS;
  const magnitude = 10 ** Math.floor(Math.log10(rawStep));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= rawStep) ?? 10);
  const firstTickIndex = Math.floor(low / step + EPSILON);
  const intervalCount = Math.max(1, Math.ceil(high / step - EPSILON) - firstTickIndex);
  return {
    ticks: Array.from({ length: intervalCount + 1 }, (_, index) => (firstTickIndex + index) * step),
    y: (value) => 100 - (100 * (value / step - firstTickIndex)) / intervalCount,
  };
}

/** A line through the points, or the polygon that they enclose: a filled area or an error band. */
export const Polyline: FC<{ kind: "line" | "area" | "band"; points: Point[] }> = ({ kind, points }) => (
  <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
    <polyline class={kind} points={points.map(([x, y]) => `${x.toFixed(2)},${y.toFixed(2)}`).join(" ")} />
  </svg>
);

interface PlotProps {
  /** The text alternative for screen readers. */
  label: string;
  scale: Scale;
  format(value: number): string;
  xAxisLabels: [x: number, text: string][];
}

export const Plot: FC<PropsWithChildren<PlotProps>> = ({ label, scale, format, xAxisLabels, children }) => (
  <div class="plot">
    <svg role="img" aria-label={label}>
      {scale.ticks.map((tick) => (
        <>
          <line class="grid" x1="0" x2="100%" y1={toSvgPercent(scale.y(tick))} y2={toSvgPercent(scale.y(tick))} />
          <text x="-8" y={toSvgPercent(scale.y(tick))} dy="4" text-anchor="end">
            {format(tick)}
          </text>
        </>
      ))}
      {xAxisLabels.map(([x, text]) => (
        <text x={toSvgPercent(x)} y="100%" dy="20" text-anchor="middle">
          {text}
        </text>
      ))}
      {children}
    </svg>
  </div>
);

/** At most `max` of the items, evenly spaced. */
export function downsample<Item>(items: Item[], max: number): Item[] {
  return items.filter((_, index) => index % Math.ceil(items.length / max) === 0);
}

interface IntervalProps {
  label: string;
  value: number;
  low: number;
  /** Null if the interval has no upper bound. */
  high: number | null;
  /** The value under the null hypothesis, such as 0 for a difference or 1 for a ratio. */
  noDifferenceValue: number;
  better: "lower" | "higher";
  format(value: number): string;
}

/** A point estimate and its confidence interval, with a reference line at "no difference". */
export const IntervalChart: FC<IntervalProps> = ({ label, value, low, high, noDifferenceValue, better, format }) => {
  const axisMin = Math.min(low, noDifferenceValue, value);
  const axisMax = high === null ? 2 * Math.max(value, noDifferenceValue) : Math.max(high, noDifferenceValue, value);
  // The axis spans 18% to 82% of the width, which leaves room for a label on each side.
  const x = (position: number): string =>
    toSvgPercent(axisMax === axisMin ? 50 : 18 + (64 * (position - axisMin)) / (axisMax - axisMin));
  const highX = x(high ?? axisMax);
  const significantDirection =
    low > noDifferenceValue ? "higher" : high !== null && high < noDifferenceValue ? "lower" : null;
  const tone = significantDirection === null ? "unproven" : significantDirection === better ? "good" : "worse";
  return (
    <svg class={`interval ${tone}`} role="img" aria-label={label}>
      <line class="grid" x1="0" x2="100%" y1="34" y2="34" />
      <line class="reference" x1={x(noDifferenceValue)} x2={x(noDifferenceValue)} y1="22" y2="56" />
      <text x={x(noDifferenceValue)} y="70" text-anchor="middle">
        no difference
      </text>
      <line class="range" x1={x(low)} x2={highX} y1="34" y2="34" />
      <circle cx={x(value)} cy="34" r="6" />
      <text class="strong" x={x(value)} y="16" text-anchor="middle">
        {format(value)}
      </text>
      <text x={x(low)} dx="-8" y="28" text-anchor="end">
        {format(low)}
      </text>
      <text x={highX} dx="8" y="28">
        {high === null ? "unbounded" : format(high)}
      </text>
    </svg>
  );
};
