// Charts and captions that show how a skill's edit ratio changes from week to week.

import type { FC } from "hono/jsx";
import { pluralize } from "../../lib/text/strings.ts";
import { WEEK } from "../../lib/time.ts";
import { percent, shortDate } from "../format.ts";
import { downsample, niceScale, Plot, type Point, Polyline, toSvgPercent } from "./plot.tsx";

/** The chart marks where each version went live. Versions closer together than this share one marker. */
const MIN_MARKER_GAP_PERCENT = 9;
const MAX_X_AXIS_LABELS = 5;

interface EditRatioWeek {
  /** The date on which the week starts. */
  week: string;
  /** How many finals the edit ratio is based on. */
  finals: number;
  edit_ratio: number;
}

export function weeksWithEditRatio<Week extends { edit_ratio: number | null }>(
  weeks: Week[],
): (Week & { edit_ratio: number })[] {
  return weeks.filter((week): week is Week & { edit_ratio: number } => week.edit_ratio !== null);
}

function describeTrend(weeks: EditRatioWeek[]): string {
  const firstAndLast = [...new Set([weeks[0], weeks.at(-1)])] as EditRatioWeek[];
  return `Share of words edited: ${firstAndLast.map(({ week, edit_ratio }) => `${percent(edit_ratio)} in the week of ${shortDate(week)}`).join(", and ")}.`;
}

function areaUnder(points: Point[]): Point[] {
  return [[points[0]?.[0] ?? 0, 100], ...points, [points.at(-1)?.[0] ?? 0, 100]];
}

/** How much people edit, week by week, with a marker where each version went live. */
export const EditRatioChart: FC<{ weeks: EditRatioWeek[]; versions: { version: number; created_at: string }[] }> = ({
  weeks,
  versions,
}) => {
  const start = Date.parse(weeks[0]?.week ?? "");
  const durationMs = Math.ceil((Date.now() + 1 - start) / WEEK) * WEEK;
  const x = (time: number): number => (100 * (time - start)) / durationMs;
  const weekMidpointX = ({ week }: EditRatioWeek): number => x(Date.parse(week) + WEEK / 2);
  const scale = niceScale(0, Math.max(...weeks.map(({ edit_ratio }) => edit_ratio)));
  const points = weeks.map((week): Point => [weekMidpointX(week), scale.y(week.edit_ratio)]);

  const markers: { x: number; firstVersion: number; lastVersion: number }[] = [];
  for (const { version, created_at } of versions.toSorted((a, b) => a.version - b.version)) {
    const [position, previous] = [x(Date.parse(created_at)), markers.at(-1)];
    if (previous && position - previous.x < MIN_MARKER_GAP_PERCENT) previous.lastVersion = version;
    else if (position >= 0) markers.push({ x: position, firstVersion: version, lastVersion: version });
  }
  return (
    <Plot
      label={describeTrend(weeks)}
      scale={scale}
      format={percent}
      xAxisLabels={downsample(weeks, MAX_X_AXIS_LABELS).map((week) => [weekMidpointX(week), shortDate(week.week)])}
    >
      <Polyline kind="area" points={areaUnder(points)} />
      {markers.map(({ x, firstVersion, lastVersion }) => (
        <>
          <line class="reference" x1={toSvgPercent(x)} x2={toSvgPercent(x)} y1="-4" y2="100%" />
          <text class="strong" x={toSvgPercent(x)} y="-10" text-anchor="middle">
            {firstVersion === lastVersion ? `v${firstVersion}` : `v${firstVersion}–${lastVersion}`}
          </text>
        </>
      ))}
      <Polyline kind="line" points={points} />
      {weeks.map((week) => (
        <circle class="dot" cx={toSvgPercent(weekMidpointX(week))} cy={toSvgPercent(scale.y(week.edit_ratio))} r="4">
          <title>{`Week of ${shortDate(week.week)}: ${percent(week.edit_ratio)} over ${pluralize(week.finals, "final")}`}</title>
        </circle>
      ))}
    </Plot>
  );
};

export const Sparkline: FC<{ weeks: EditRatioWeek[] }> = ({ weeks }) => {
  // The minimum of 0.01 avoids a division by zero when nothing was edited.
  const maxRatio = Math.max(0.01, ...weeks.map(({ edit_ratio }) => edit_ratio));
  const points = weeks.map(
    ({ edit_ratio }, index): Point => [(100 * index) / (weeks.length - 1), 100 - (100 * edit_ratio) / maxRatio],
  );
  return (
    <svg class="sparkline" role="img" aria-label={describeTrend(weeks)}>
      <Polyline kind="area" points={areaUnder(points)} />
      <Polyline kind="line" points={points} />
    </svg>
  );
};

/** If either week has fewer finals than this, their difference is too noisy to be coloured as better or worse. */
const MIN_FINALS_FOR_COLOUR = 10;

/** Compares the latest week's edit ratio with that of the first week shown. */
export const EditRatioChange: FC<{ weeks: EditRatioWeek[] }> = ({ weeks }) => {
  const [first, last] = [weeks[0], weeks.at(-1)];
  if (!first || !last) return <>No recent finals</>;
  if (first === last) return <>in the week of {shortDate(last.week)}</>;
  if (percent(first.edit_ratio) === percent(last.edit_ratio)) return <>the same as on {shortDate(first.week)}</>;
  const isDown = last.edit_ratio < first.edit_ratio;
  const fewestFinals = Math.min(first.finals, last.finals);
  return (
    <span class={fewestFinals < MIN_FINALS_FOR_COLOUR ? undefined : isDown ? "positive" : "negative"}>
      {isDown ? "down" : "up"} from {percent(first.edit_ratio)} on {shortDate(first.week)}
      {fewestFinals < MIN_FINALS_FOR_COLOUR && `, based on only ${pluralize(fewestFinals, "final")}`}
    </span>
  );
};
