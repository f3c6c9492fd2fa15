import type { FC } from "hono/jsx";
import { pluralize } from "../../lib/text/strings.ts";
import { WEEK } from "../../lib/time.ts";
import { percent, shortDay } from "../format.ts";
import { at, Plot, type Point, Shape, scaleOver, thinned } from "./plot.tsx";

/** Versions that are closer than this share of the width get one mark. */
const MARK_WIDTH = 9;

export interface EditedWeek {
  week: string;
  finals: number;
  edit_ratio: number;
}

export function editedWeeks<Week extends { edit_ratio: number | null }>(
  weeks: Week[],
): (Week & { edit_ratio: number })[] {
  return weeks.filter((week): week is Week & { edit_ratio: number } => week.edit_ratio !== null);
}

function describe(weeks: EditedWeek[]): string {
  const ends = [...new Set([weeks[0], weeks.at(-1)])] as EditedWeek[];
  return `Share of words edited: ${ends.map(({ week, edit_ratio }) => `${percent(edit_ratio)} in the week of ${shortDay(week)}`).join(", and ")}.`;
}

function areaUnder(points: Point[]): Point[] {
  return [[points[0]?.[0] ?? 0, 100], ...points, [points.at(-1)?.[0] ?? 0, 100]];
}

/** How much people edit, week by week, with a mark where each version went live. */
export const EditingChart: FC<{ weeks: EditedWeek[]; versions: { version: number; created_at: string }[] }> = ({
  weeks,
  versions,
}) => {
  const start = Date.parse(weeks[0]?.week ?? "");
  const span = Math.ceil((Date.now() + 1 - start) / WEEK) * WEEK;
  const x = (time: number): number => (100 * (time - start)) / span;
  const xOf = ({ week }: EditedWeek): number => x(Date.parse(week) + WEEK / 2);
  const scale = scaleOver(0, Math.max(...weeks.map(({ edit_ratio }) => edit_ratio)));
  const points = weeks.map((week): Point => [xOf(week), scale.y(week.edit_ratio)]);

  const marks: { x: number; first: number; last: number }[] = [];
  for (const { version, created_at } of versions.toSorted((a, b) => a.version - b.version)) {
    const [place, near] = [x(Date.parse(created_at)), marks.at(-1)];
    if (near && place - near.x < MARK_WIDTH) near.last = version;
    else if (place >= 0) marks.push({ x: place, first: version, last: version });
  }
  return (
    <Plot
      label={describe(weeks)}
      scale={scale}
      format={percent}
      labels={thinned(weeks, 5).map((week) => [xOf(week), shortDay(week.week)])}
    >
      <Shape kind="area" points={areaUnder(points)} />
      {marks.map(({ x, first, last }) => (
        <>
          <line class="reference" x1={at(x)} x2={at(x)} y1="-4" y2="100%" />
          <text class="strong" x={at(x)} y="-10" text-anchor="middle">
            {first === last ? `v${first}` : `v${first}–${last}`}
          </text>
        </>
      ))}
      <Shape kind="line" points={points} />
      {weeks.map((week) => (
        <circle class="dot" cx={at(xOf(week))} cy={at(scale.y(week.edit_ratio))} r="4">
          <title>{`Week of ${shortDay(week.week)}: ${percent(week.edit_ratio)} over ${pluralize(week.finals, "final")}`}</title>
        </circle>
      ))}
    </Plot>
  );
};

export const Sparkline: FC<{ weeks: EditedWeek[] }> = ({ weeks }) => {
  const top = Math.max(0.01, ...weeks.map(({ edit_ratio }) => edit_ratio));
  const points = weeks.map(
    ({ edit_ratio }, index): Point => [(100 * index) / (weeks.length - 1), 100 - (100 * edit_ratio) / top],
  );
  return (
    <svg class="sparkline" role="img" aria-label={describe(weeks)}>
      <Shape kind="area" points={areaUnder(points)} />
      <Shape kind="line" points={points} />
    </svg>
  );
};

/** A week with fewer finals than this swings too much to be coloured as better or worse. */
const ENOUGH_FINALS = 10;

/** The latest week against the first one shown. */
export const EditingChange: FC<{ weeks: EditedWeek[] }> = ({ weeks }) => {
  const [first, last] = [weeks[0], weeks.at(-1)];
  if (!first || !last) return <>No recent finals</>;
  if (first === last) return <>in the week of {shortDay(last.week)}</>;
  if (percent(first.edit_ratio) === percent(last.edit_ratio)) return <>the same as on {shortDay(first.week)}</>;
  const isDown = last.edit_ratio < first.edit_ratio;
  const fewest = Math.min(first.finals, last.finals);
  return (
    <span class={fewest < ENOUGH_FINALS ? undefined : isDown ? "positive" : "negative"}>
      {isDown ? "down" : "up"} from {percent(first.edit_ratio)} on {shortDay(first.week)}
      {fewest < ENOUGH_FINALS && `, by only ${pluralize(fewest, "final")}`}
    </span>
  );
};
