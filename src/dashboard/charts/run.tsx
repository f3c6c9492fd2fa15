// The progress chart of an optimiser run: a marker for each round's score, and a step line for the best score so far.

import type { FC } from "hono/jsx";
import type { DisplayedRound } from "../../features/optimize/current-result.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { statusLabel, statusTone, type Tone } from "../components/status.tsx";
import { downsample, niceScale, Plot, type Point, Polyline, toSvgPercent } from "./plot.tsx";

/** Unscored rounds are drawn above the plot, because on the axis they would look like a score of zero. */
const UNSCORED_MARKER_Y_PX = -16;
const MAX_X_AXIS_LABELS = 7;
/** The sort key of a round that is still being tested. It sorts after any ISO timestamp. */
const UNDECIDED_SORT_KEY = "9";

const LEGEND: [Tone, string][] = [
  ["good", "Kept"],
  ["plain", "Discarded"],
  ["busy", "Being tested"],
  ["failed", "Failed"],
  ["unscored", "Unscored"],
];

/**
 * Maps a round's status to the status that its badge shows. A `pending` badge would read "needs review", as it does for
 * a proposal, but a pending round is one that is still being tested.
 */
export function roundBadgeStatus({ status }: DisplayedRound): string {
  return status === "pending" ? "testing" : status === "skipped" ? "unscored" : status;
}

const Marker: FC<{ tone: Tone }> = ({ tone }) =>
  tone === "failed" ? (
    <path class="round-marker failed" d="M-4-4l8 8m0-8l-8 8" />
  ) : (
    <circle class={`round-marker ${tone}`} r={tone === "good" ? 6 : 4.5} />
  );

interface RunChartProps {
  baseline: number;
  rounds: DisplayedRound[];
  /** The baseline's margin of error, which is drawn as a band above and below the line of the best score. */
  margin: number;
  /** True if scores lie between 0 and 1, as a checklist's do. A custom metric's scores can have any range. */
  isZeroToOne: boolean;
  format(score: number): string;
}

export const RunChart: FC<RunChartProps> = ({ baseline, rounds, margin, isZeroToOne, format }) => {
  const clamp = (score: number): number => (isZeroToOne ? Math.min(1, Math.max(0, score)) : score);
  // Several changes are tested concurrently, so rounds can be decided out of order. Undecided rounds sort last.
  const sortedRounds = rounds.toSorted(
    (a, b) =>
      (a.decided_at ?? UNDECIDED_SORT_KEY).localeCompare(b.decided_at ?? UNDECIDED_SORT_KEY) || a.round - b.round,
  );
  const scores = [baseline, ...rounds.flatMap(({ score_after }) => score_after ?? [])];
  const [low, high] = [clamp(Math.min(...scores) - margin), clamp(Math.max(...scores) + margin)];
  // If all scores are equal, use the range 0 to 1, because a scale built from one value could extend past 100%.
  const scale = isZeroToOne && low === high ? niceScale(0, 1) : niceScale(low, high);
  const x = (index: number): number => (100 * (index + 1)) / (sortedRounds.length + 0.5);

  let bestScore = baseline;
  const steps: [x: number, score: number][] = [[0, baseline]];
  sortedRounds.forEach(({ status, score_before, score_after }, index) => {
    // Each round scores the best text without the proposed change (`score_before`) and with it (`score_after`). So even
    // a round whose change was discarded gives a fresh measurement of the best text.
    const score = status === "keep" ? score_after : status === "discard" ? score_before : null;
    if (score === null) return;
    steps.push([x(index), bestScore], [x(index), score]);
    bestScore = score;
  });
  steps.push([100, bestScore]);
  const bestScoreLine = (offset: number): Point[] => steps.map(([x, score]) => [x, scale.y(clamp(score + offset))]);
  const keptCount = rounds.filter(({ status }) => status === "keep").length;
  return (
    <>
      <Plot
        label={`The best score went from ${format(baseline)} to ${format(bestScore)} in ${pluralize(rounds.length, "round")}, of which ${keptCount} ${keptCount === 1 ? "was" : "were"} kept. Each round is listed below.`}
        scale={scale}
        format={format}
        xAxisLabels={downsample(
          sortedRounds.map(({ round }, index): [number, string] => [x(index), `#${round}`]),
          MAX_X_AXIS_LABELS,
        )}
      >
        <Polyline kind="band" points={[...bestScoreLine(margin), ...bestScoreLine(-margin).reverse()]} />
        <line
          class="reference"
          x1="0"
          x2="100%"
          y1={toSvgPercent(scale.y(baseline))}
          y2={toSvgPercent(scale.y(baseline))}
        />
        <text x="100%" y={toSvgPercent(scale.y(baseline))} dy="14" text-anchor="end">
          baseline
        </text>
        <Polyline kind="line" points={bestScoreLine(0)} />
        {sortedRounds.map((round, index) => (
          <svg
            x={toSvgPercent(x(index))}
            y={round.score_after === null ? UNSCORED_MARKER_Y_PX : toSvgPercent(scale.y(clamp(round.score_after)))}
          >
            <title>{`#${round.round}, ${statusLabel(roundBadgeStatus(round))}: ${round.description}`}</title>
            <Marker tone={statusTone(roundBadgeStatus(round))} />
          </svg>
        ))}
      </Plot>
      <ul class="legend">
        {LEGEND.filter(([tone]) => tone !== "busy" || rounds.some(({ status }) => status === "pending")).map(
          ([tone, label]) => (
            <li>
              <svg viewBox="-6 -6 12 12" aria-hidden="true">
                <Marker tone={tone} />
              </svg>
              {label}
            </li>
          ),
        )}
        {rounds.some(({ score_after }) => score_after === null) && (
          <li>Changes without a score are shown above the chart.</li>
        )}
      </ul>
    </>
  );
};
