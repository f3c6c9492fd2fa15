// How often a full run's cost lies in the range that its dry run gave, on the simulated model. The forecast was fitted
// to seeds 1 to 64 without thinking.
//
//   npm run bench:forecast -- [FIRST_SEED] [SEEDS_PER_WORLD]
import { resolveLimits } from "../src/features/optimize/options.ts";
import { median } from "../src/lib/stats/summary.ts";
import { createWorld, WORLDS } from "./model-sim.mjs";
import { optimizeInProcess } from "./optimize/in-process.ts";
import { answerScreening } from "./optimize/variants.ts";

const [firstSeed = 5001, seedCount = 5] = process.argv.slice(2).map(Number);
const PLAIN = { execute: "claude-sonnet-4-6", mutate: "claude-sonnet-4-6", judge: "claude-haiku-4-5-20251001" };
const THINKING = { execute: "claude-sonnet-5-6", mutate: "claude-sonnet-5-6", judge: "claude-haiku-5-5" };
const SETTINGS = [
  { rounds: 5, budget: 2, thinking: 0 },
  { rounds: 10, budget: 2, thinking: 0 },
  { rounds: 10, budget: 4, thinking: 400 },
  { rounds: 30, budget: 4, thinking: 0 },
  { rounds: 200, budget: 8, thinking: 0 },
];

let seed = firstSeed;
const rows = [];
for (const { rounds, budget, thinking } of SETTINGS) {
  const counts = { within: 0, below: 0, above: 0, out_of_budget: 0 };
  const ratios: number[] = [];
  for (const world of Object.keys(WORLDS).flatMap((name) => Array<string>(seedCount).fill(name))) {
    seed += 1;
    const run = (options: object) =>
      optimizeInProcess(answerScreening(createWorld({ world, seed, thinking })), budget, thinking ? THINKING : PLAIN, {
        seed,
        ...options,
      });
    const { cost_usd, cost_range_usd } = (await run({ dry_run: true })).scorer.forecast(resolveLimits({ rounds }));
    const full = await run({ rounds });
    const { usd } = full.world.usage;
    // What such a run needed is unknown, so it counts neither for nor against the range.
    if (full.reason === "budget") counts.out_of_budget += 1;
    else counts[usd < cost_range_usd.low ? "below" : usd > cost_range_usd.high ? "above" : "within"] += 1;
    ratios.push(usd / cost_usd);
  }
  rows.push({ rounds, budget, thinking, ...counts, cost_over_forecast: median(ratios).toFixed(2) });
}
console.table(rows);
