import type { FC, PropsWithChildren } from "hono/jsx";

// Places are percentages of the plot, so a chart fits any width while its text and marks keep their size.

export type Point = [x: number, y: number];

export interface Scale {
  ticks: number[];
  /** From the top, in percent. */
  y(value: number): number;
}

export const at = (place: number): string => `${place.toFixed(2)}%`;

/** A scale with round ticks that holds both values. */
export function scaleOver(low: number, high: number): Scale {
  const rough = (high - low || Math.abs(high) || 0.2) / 4;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= rough) ?? 10);
  const first = Math.floor(low / step + 1e-9);
  const steps = Math.max(1, Math.ceil(high / step - 1e-9) - first);
  return {
    ticks: Array.from({ length: steps + 1 }, (_, index) => (first + index) * step),
    y: (value) => 100 - (100 * (value / step - first)) / steps,
  };
}

/** A line through the points, or the area inside them. */
export const Shape: FC<{ kind: "line" | "area" | "band"; points: Point[] }> = ({ kind, points }) => (
  <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
    <polyline class={kind} points={points.map(([x, y]) => `${x.toFixed(2)},${y.toFixed(2)}`).join(" ")} />
  </svg>
);

interface PlotProps {
  /** The chart in words. */
  label: string;
  scale: Scale;
  format(value: number): string;
  labels: [x: number, text: string][];
}

export const Plot: FC<PropsWithChildren<PlotProps>> = ({ label, scale, format, labels, children }) => (
  <div class="plot">
    <svg role="img" aria-label={label}>
      {scale.ticks.map((tick) => (
        <>
          <line class="grid" x1="0" x2="100%" y1={at(scale.y(tick))} y2={at(scale.y(tick))} />
          <text x="-8" y={at(scale.y(tick))} dy="4" text-anchor="end">
            {format(tick)}
          </text>
        </>
      ))}
      {labels.map(([x, text]) => (
        <text x={at(x)} y="100%" dy="20" text-anchor="middle">
          {text}
        </text>
      ))}
      {children}
    </svg>
  </div>
);

/** At most `most` of the items, evenly spaced. */
export function thinned<Item>(items: Item[], most: number): Item[] {
  return items.filter((_, index) => index % Math.ceil(items.length / most) === 0);
}
