// Measures the optimiser through the HTTP API against a simulated model, beside GEPA. Every figure is simulated.
// GEPA runs where `python3` (or BENCH_PYTHON) can import it. Otherwise its recorded figures are used.
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { mean } from "../src/lib/stats/summary.ts";
import { type Figures, GEPA_TUNINGS, hasGepa, runGepa, type Setting, startWhetstone } from "./optimize/runs.ts";
import { WORDINGS, type Wording } from "./optimize/variants.ts";

const { values } = parseArgs({
  options: {
    // The search was tuned on seeds below 1000.
    "first-seed": { type: "string", default: "1001" },
    seeds: { type: "string", default: "40" },
    "flat-seeds": { type: "string", default: "200" },
    "timed-seeds": { type: "string", default: "4" },
    // Only these comparisons of scores, such as "standard:1,tangled:2", which leaves time for many more seeds.
    only: { type: "string" },
    // These apply with --only, and `Setting` explains them.
    overrides: { type: "string", default: "{}" },
    "more-samples": { type: "boolean", default: false },
    wording: { type: "string", default: "same" },
    keywords: { type: "boolean", default: false },
    "skip-screening": { type: "boolean", default: false },
    "time-scale": { type: "string", default: "0" },
    "in-process": { type: "boolean", default: false },
    lanes: { type: "string", default: String(Math.min(4, availableParallelism())) },
  },
});
const wording = values.wording as Wording;
if (!(wording in WORDINGS)) throw new Error(`--wording must be one of ${Object.keys(WORDINGS).join(", ")}.`);
if (values["in-process"] && (values["skip-screening"] || Number(values["time-scale"])))
  throw new Error("--skip-screening and --time-scale need the API, so leave out --in-process.");
const seeds = { firstSeed: Number(values["first-seed"]), seeds: Number(values.seeds) };
const timed = { ...seeds, seeds: Number(values["timed-seeds"]), timeScale: 0.02 };

const WORLDS = ["standard", "noisy", "tangled"];
/** Whetstone's budget against GEPA's. Matching it at half the budget is required, and at a third is a stretch goal. */
const BUDGET_PAIRS = [
  { own: 1, rival: 2, isStretchGoal: false },
  { own: 2, rival: 4, isStretchGoal: false },
  { own: 0.67, rival: 2, isStretchGoal: true },
  { own: 1.33, rival: 4, isStretchGoal: true },
];
/** GEPA 0.1.4 at its best tuning, on seeds 1001 to 1040, or 8001 to 8048 in the tangled world. */
const RECORDED: Record<string, number> = {
  "standard 2": 0.864,
  "standard 4": 0.898,
  "noisy 2": 0.621,
  "noisy 4": 0.643,
  "tangled 2": 0.79,
  "tangled 4": 0.85,
};
const RECORDED_AT_4 = { wasted_lines: 8, seconds: 35 };

type GepaResult = Pick<Figures, "score" | "wasted_lines"> & { tuning?: string };
const isGepaInstalled = hasGepa();
const limit = pLimit(Number(values.lanes));
const whetstone = await startWhetstone(Number(values.lanes), values["in-process"]);

function show<Row extends Figures>(name: string, { world, budget, timeScale }: Setting, row: Row): Row {
  const { score, se, usd, screening_usd, wasted_lines, seconds, improved, inconclusive = Number.NaN } = row;
  const figures = [
    `true score ${score.toFixed(3)} ± ${se.toFixed(3)}`,
    `$${usd.toFixed(2)} spent`,
    `${wasted_lines.toFixed(1)} wasted lines`,
  ];
  if (screening_usd) figures.push(`$${screening_usd.toFixed(2)} on screening`);
  if (timeScale) figures.push(`${seconds.toFixed(1)} s`);
  if (improved !== undefined) figures.push(`${(100 * improved).toFixed(1)}% improved`);
  if (!Number.isNaN(inconclusive)) figures.push(`${(100 * inconclusive).toFixed(1)}% of clear gains inconclusive`);
  if (row.coverage) figures.push(`${(100 * row.coverage).toFixed(1)}% of intervals hold the true effect`);
  console.log(`${world} at $${budget}: ${figures.join(", ")} (${name})`);
  return row;
}

async function bestOfGepa(setting: Setting): Promise<GepaResult> {
  if (!isGepaInstalled) return { ...RECORDED_AT_4, score: RECORDED[`${setting.world} ${setting.budget}`] as number };
  const rows = await limit.map(GEPA_TUNINGS, async (tuning) => ({
    ...show(`GEPA ${tuning}`, setting, await runGepa(setting, tuning)),
    tuning,
  }));
  return rows.reduce((best, row) => (row.score > best.score ? row : best));
}

/** Runs each setting, and returns a function that looks up a result by world and budget. */
async function measure<Row>(
  settings: Setting[],
  run: (setting: Setting) => Promise<Row>,
): Promise<(world: string, budget: number) => Row> {
  const rows = new Map<string, Row>();
  for (const setting of settings) rows.set(`${setting.world} ${setting.budget}`, await run(setting));
  return (world, budget) => rows.get(`${world} ${budget}`) as Row;
}

if (values.only) {
  const overrides = JSON.parse(values.overrides);
  const options = {
    overrides,
    wording,
    listsKeywords: values.keywords,
    buysSamples: values["more-samples"],
    skipsScreening: values["skip-screening"],
    timeScale: Number(values["time-scale"]),
  };
  for (const [world = "", budget] of values.only.split(",").map((pair) => pair.split(":"))) {
    const setting = { ...seeds, ...options, world, budget: Number(budget) };
    const [own, rival] = await Promise.all([
      whetstone.run(setting),
      bestOfGepa({ ...setting, budget: 2 * setting.budget }),
    ]);
    show("Whetstone, simulated", setting, own);
    // The recorded figures hold for the worlds as they are, without overrides.
    if (rival.score !== undefined && (isGepaInstalled || Object.keys(overrides).length === 0))
      console.log(
        `GEPA's ${isGepaInstalled ? "best" : "recorded"} score at twice the budget: ${rival.score.toFixed(3)}`,
      );
  }
  await whetstone.close();
  process.exit();
}

const grid = (budgets: number[]): Setting[] =>
  WORLDS.flatMap((world) => budgets.map((budget) => ({ ...seeds, world, budget })));
const flat = { ...seeds, seeds: Number(values["flat-seeds"]), world: "flat", budget: 2 };
const ownSettings = [...grid([1, 2]), flat, ...grid([0.67, 1.33])];
const [ours, gepa] = await Promise.all([
  measure(ownSettings, async (setting) => show("Whetstone", setting, await whetstone.run(setting))),
  measure(grid([2, 4]), bestOfGepa),
]);

const table: Record<string, string>[] = [];
function compare(figure: string, value: number, sign: ">=" | "<=", threshold: number, isStretchGoal = false): void {
  const isMet = sign === ">=" ? value >= threshold : value <= threshold;
  table.push({
    figure,
    whetstone: value.toFixed(3),
    threshold: `${sign} ${threshold.toFixed(3)}`,
    result: isMet ? "met" : "MISSED",
  });
  if (!isMet && !isStretchGoal) process.exitCode = 1;
}

for (const world of WORLDS) {
  for (const { own, rival, isStretchGoal } of BUDGET_PAIRS) {
    const figure = `${world}: score at $${own}, GEPA's at $${rival} less 0.01${isStretchGoal ? " (stretch goal)" : ""}`;
    compare(figure, ours(world, own).score, ">=", gepa(world, rival).score - 0.01, isStretchGoal);
  }
  const { wasted_lines, tuning } = gepa(world, 4);
  compare(`${world}: wasted lines at $2, 60% of GEPA's at $4`, ours(world, 2).wasted_lines, "<=", 0.6 * wasted_lines);
  if (values["in-process"]) continue;
  // Timed last and one run at a time, so that nothing else slows it down.
  const { seconds } = await whetstone.run({ ...timed, world, budget: 2 });
  const rival = tuning ? await runGepa({ ...timed, world, budget: 4 }, tuning) : RECORDED_AT_4;
  compare(`${world}: seconds at $2, half of GEPA's at $4`, seconds, "<=", rival.seconds / 2);
}
compare("standard: share improved at $2", ours("standard", 2).improved, ">=", 0.9);
const inconclusive = mean(WORLDS.map((world) => ours(world, 1).inconclusive));
compare("all worlds: share of clear gains that are inconclusive at $1", inconclusive, "<=", 0.25);
compare("flat: share improved at $2", ours("flat", 2).improved, "<=", 0.05);
const overBudget = ownSettings.map(({ world, budget }) => ours(world, budget).overBudget);
compare("largest share of runs over budget", Math.max(...overBudget), "<=", 0);
await whetstone.close();

console.log(
  `\nSimulated, from seed ${seeds.firstSeed}. GEPA's figures are ${isGepaInstalled ? "from this run" : "recorded"}.`,
);
console.table(table);
