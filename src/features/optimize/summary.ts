import type { OptimizeResult } from "./result.ts";
import { STOP_REASONS } from "./search/stop.ts";

const figure = (value: number): string => String(Number(value.toPrecision(Math.abs(value) < 1 ? 2 : 4)));
const signed = (value: number): string => (value > 0 ? `+${figure(value)}` : figure(value));

/** A result in a few sentences, which quote no case and no output. */
export function summaryOf(result: Omit<OptimizeResult, "summary">): string {
  const { kept, skipped, total_rounds, stop_reason, test } = result;
  const tally = `${kept} of ${total_rounds} changes kept${skipped > 0 ? `, and ${skipped} skipped because calls failed` : ""}`;
  if (!stop_reason) return `So far ${tally}. No final test has been made.`;
  return [
    outcomeOf(result),
    test?.interval &&
      test.basis === "fresh_samples" &&
      "No cases were held out, so any gain is shown for these inputs only.",
    test?.worse_guards.length && `These guards were worse: ${test.worse_guards.join(", ")}.`,
    test?.lost_samples &&
      `More calls failed with the new text than with the original: ${test.lost_samples} more, which the figures leave out.`,
    result.verdict === "no_gain" && kept > 0 && "The original stands.",
    `${tally}; stopped because ${STOP_REASONS[stop_reason]}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function outcomeOf({ verdict, test, dry_run, skipped, total_rounds }: Omit<OptimizeResult, "summary">): string {
  if (dry_run) return "A dry run makes no final test and proposes nothing.";
  if (skipped > 0 && skipped === total_rounds) return "Nothing could be measured, so the original stands.";
  const word = { improved: "Improved", no_gain: "No gain", inconclusive: "Inconclusive" }[verdict];
  if (!test?.interval) return verdict === "no_gain" ? `${word}.` : `${word}: the final test has too little data.`;
  const { gain, interval, pairs, basis } = test;
  const units = basis === "held_out" ? "held-out cases" : "fresh pairs";
  return `${word}: ${signed(gain ?? 0)} (95% interval ${signed(interval.low)} to ${signed(interval.high)}) on ${pairs} ${units}.`;
}
