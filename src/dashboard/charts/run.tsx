import type { FC } from "hono/jsx";
import type { RoundRow } from "../../features/optimize/log.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { labelOf, type Tone, toneOf } from "../components/status.tsx";
import { at, Plot, type Point, Shape, scaleOver, thinned } from "./plot.tsx";

/** In pixels, above the plot. On the axis, a missing score would read as zero. */
const NO_SCORE_LANE = -16;

const LEGEND: [Tone, string][] = [
  ["good", "Kept"],
  ["plain", "Discarded"],
  ["busy", "Being tried"],
  ["failed", "Failed"],
  ["unscored", "Unscored"],
];

/** A round's `pending` means that it is being tried, not that it waits for a person. */
export function stateOf({ status }: RoundRow): string {
  return status === "pending" ? "trying" : status === "skipped" ? "unscored" : status;
}

const Mark: FC<{ tone: Tone }> = ({ tone }) =>
  tone === "failed" ? (
    <path class="verdict failed" d="M-4-4l8 8m0-8l-8 8" />
  ) : (
    <circle class={`verdict ${tone}`} r={tone === "good" ? 6 : 4.5} />
  );

interface RunChartProps {
  baseline: number;
  rounds: RoundRow[];
  /** Half the height of the noise band. */
  margin: number;
  /** The scores lie between 0 and 1. */
  isShare: boolean;
  format(score: number): string;
}

export const RunChart: FC<RunChartProps> = ({ baseline, rounds, margin, isShare, format }) => {
  const bounded = (score: number): number => (isShare ? Math.min(1, Math.max(0, score)) : score);
  // Several changes are tried at once, so their verdicts need not come in the order of their numbers.
  const ordered = rounds.toSorted(
    (a, b) => (a.decided_at ?? "9").localeCompare(b.decided_at ?? "9") || a.round - b.round,
  );
  const scores = [baseline, ...rounds.flatMap(({ score_after }) => score_after ?? [])];
  const scale = scaleOver(bounded(Math.min(...scores) - margin), bounded(Math.max(...scores) + margin));
  const x = (index: number): number => (100 * (index + 1)) / (ordered.length + 0.5);

  let best = baseline;
  const steps: [x: number, score: number][] = [[0, baseline]];
  ordered.forEach(({ status, score_before, score_after }, index) => {
    // A discarded change was measured against the best text too, so the line follows that newer figure.
    const score = status === "keep" ? score_after : status === "discard" ? score_before : null;
    if (score === null) return;
    steps.push([x(index), best], [x(index), score]);
    best = score;
  });
  steps.push([100, best]);
  const line = (shift: number): Point[] => steps.map(([x, score]) => [x, scale.y(bounded(score + shift))]);
  const kept = rounds.filter(({ status }) => status === "keep").length;
  return (
    <>
      <Plot
        label={`The best score went from ${format(baseline)} to ${format(best)} in ${pluralize(rounds.length, "round")}, of which ${kept} were kept. Each round is listed below.`}
        scale={scale}
        format={format}
        labels={thinned(
          ordered.map(({ round }, index): [number, string] => [x(index), `#${round}`]),
          7,
        )}
      >
        <Shape kind="band" points={[...line(margin), ...line(-margin).reverse()]} />
        <line class="reference" x1="0" x2="100%" y1={at(scale.y(baseline))} y2={at(scale.y(baseline))} />
        <text x="100%" y={at(scale.y(baseline))} dy="14" text-anchor="end">
          baseline
        </text>
        <Shape kind="line" points={line(0)} />
        {ordered.map((round, index) => (
          <svg
            x={at(x(index))}
            y={round.score_after === null ? NO_SCORE_LANE : at(scale.y(bounded(round.score_after)))}
          >
            <title>{`#${round.round}, ${labelOf(stateOf(round))}: ${round.description}`}</title>
            <Mark tone={toneOf(stateOf(round))} />
          </svg>
        ))}
      </Plot>
      <ul class="legend">
        {LEGEND.map(([tone, label]) => (
          <li>
            <svg viewBox="-6 -6 12 12" aria-hidden="true">
              <Mark tone={tone} />
            </svg>
            {label}
          </li>
        ))}
        {rounds.some(({ score_after }) => score_after === null) && (
          <li>A change with no score stands above the chart.</li>
        )}
      </ul>
    </>
  );
};
