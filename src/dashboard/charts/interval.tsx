import type { FC } from "hono/jsx";
import { at } from "./plot.tsx";

interface IntervalProps {
  label: string;
  value: number;
  low: number;
  /** Null where the interval has no upper limit. */
  high: number | null;
  /** The value that means no difference. */
  even: number;
  better: "lower" | "higher";
  format(value: number): string;
}

/** An estimate with its interval, against the line of no difference. */
export const IntervalChart: FC<IntervalProps> = ({ label, value, low, high, even, better, format }) => {
  const from = Math.min(low, even, value);
  const to = high === null ? 2 * Math.max(value, even) : Math.max(high, even, value);
  const x = (place: number): string => at(to === from ? 50 : 18 + (64 * (place - from)) / (to - from));
  const end = x(high ?? to);
  const side = low > even ? "higher" : high !== null && high < even ? "lower" : null;
  const tone = side === null ? "unproven" : side === better ? "good" : "worse";
  return (
    <svg class={`interval ${tone}`} role="img" aria-label={label}>
      <line class="grid" x1="0" x2="100%" y1="34" y2="34" />
      <line class="mark" x1={x(even)} x2={x(even)} y1="22" y2="56" />
      <text x={x(even)} y="70" text-anchor="middle">
        no difference
      </text>
      <line class="range" x1={x(low)} x2={end} y1="34" y2="34" />
      <circle cx={x(value)} cy="34" r="6" />
      <text class="strong" x={x(value)} y="16" text-anchor="middle">
        {format(value)}
      </text>
      <text x={x(low)} dx="-8" y="28" text-anchor="end">
        {format(low)}
      </text>
      <text x={end} dx="8" y="28">
        {high === null ? "no limit" : format(high)}
      </text>
    </svg>
  );
};
