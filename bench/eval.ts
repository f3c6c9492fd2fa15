// The error rates of `whetstone eval --against`, by simulation. It exits with 1 if either promise is broken.

import { parseArgs } from "node:util";
import { seededRandom } from "../src/lib/stats/random.ts";
import { mean } from "../src/lib/stats/summary.ts";
import { SCENARIOS, simulateComparison, simulateCoverage } from "./eval/simulation.ts";

const { values } = parseArgs({ options: { trials: { type: "string", default: "4000" } } });
const random = seededRandom("eval");
const repeat = <Value>(work: () => Value): Value[] => Array.from({ length: Number(values.trials) }, work);
const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;
const failRate = (trials: { fails: boolean }[]): number => mean(trials.map(({ fails }) => Number(fails)));
const meanRepeats = (trials: { repeats: number }[]): string => mean(trials.map(({ repeats }) => repeats)).toFixed(1);

console.log(
  "| Simulated skill | False alarms on 5, 30 and 100 cases | Drop caught | Runs per case: identical, dropped | Interval's coverage |",
);
console.log("|-|-|-|-|-|");
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  const identical = [5, 30, 100].map((cases) => repeat(() => simulateComparison(scenario, cases, false, random)));
  const dropped = repeat(() => simulateComparison(scenario, 30, true, random));
  const coverage = mean(repeat(() => Number(simulateCoverage(scenario, 30, random))));
  const cells = [
    name,
    identical.map(failRate).map(percent).join(", "),
    percent(failRate(dropped)),
    `${meanRepeats(identical[1] ?? [])}, ${meanRepeats(dropped)}`,
    percent(coverage),
  ];
  console.log(`| ${cells.join(" | ")} |`);
  if (identical.some((trials) => failRate(trials) > 0.05) || failRate(dropped) < 0.9) process.exitCode = 1;
}
