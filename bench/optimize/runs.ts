// Runs Whetstone and GEPA against the simulated model. Each gets a simulator of its own.
import { execFile, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { mean, sumOfSquaredDeviations } from "../../src/lib/stats/summary.ts";
import { createWorld, serve } from "../model-sim.mjs";
import { startServer } from "../server.ts";
import { optimizeInProcess } from "./in-process.ts";
import { answerScreening, varyWording, type Wording } from "./variants.ts";

export interface Setting {
  world: string;
  budget: number;
  firstSeed: number;
  seeds: number;
  /** The share of a real model's time that each call takes. */
  timeScale?: number;
  /** Other options of the simulator, such as `thinking`. */
  overrides?: { thinking?: number };
  /** Buys the suggested test samples for as long as a result is inconclusive. */
  buysSamples?: boolean;
  wording?: Wording;
  /** Fills in the optional `keywords` of each change, which the simulator leaves out. */
  listsKeywords?: boolean;
  /** Leaves the screening calls unanswered and free, as the simulator alone does. */
  skipsScreening?: boolean;
}

/** Means over the seeds. `se` is the standard error of the true score. */
export interface Figures {
  score: number;
  se: number;
  usd: number;
  screening_usd?: number;
  wasted_lines: number;
  seconds: number;
  improved?: number;
  /** The share of the runs with a true gain over 0.1 that were inconclusive. */
  inconclusive?: number;
  /** The share of the rounds whose interval held the change's true effect. It is measured only in process. */
  coverage?: number;
}

export interface Whetstone {
  run(setting: Setting): Promise<Figures & { improved: number; inconclusive: number; overBudget: number }>;
  close(): Promise<void>;
}

const MODELS = { execute: "claude-sonnet-4-6", mutate: "claude-sonnet-4-6", judge: "claude-haiku-4-5-20251001" };
const THINKING_MODELS = { execute: "claude-sonnet-5-6", mutate: "claude-sonnet-5-6", judge: "claude-haiku-5-5" };
const CLEAR_GAIN = 0.1;
const PYTHON = process.env.BENCH_PYTHON || "python3";
const BASELINES = fileURLToPath(new URL("../baselines.py", import.meta.url));

type Row = Record<string, number>;

interface Lane {
  run(setting: Setting, seed: number): Promise<Row>;
  close(): Promise<void>;
}

const modelsFor = ({ overrides }: Setting): typeof MODELS => (overrides?.thinking ? THINKING_MODELS : MODELS);

function wrap<World>(world: World, { wording = "same", listsKeywords, skipsScreening }: Setting, seed: number): World {
  if (wording !== "same" || listsKeywords) varyWording(world, seed, wording, listsKeywords);
  return skipsScreening ? world : answerScreening(world);
}

function rowOf({ truth, usage, baseline }, { content, verdict }, budget: number, started: number): Row {
  const figures = truth(content);
  return {
    ...figures,
    usd: usage.usd,
    screening_usd: usage.screening_usd ?? 0,
    seconds: (performance.now() - started) / 1000,
    improved: Number(verdict === "improved"),
    inconclusive: figures.score - baseline > CLEAR_GAIN ? Number(verdict === "inconclusive") : Number.NaN,
    overBudget: Number(usage.usd > budget),
  };
}

const IN_PROCESS_LANE: Lane = {
  async run(setting, seed) {
    const world = wrap(createWorld({ world: setting.world, seed, ...setting.overrides }), setting, seed);
    const started = performance.now();
    const result = await optimizeInProcess(world, setting.budget, modelsFor(setting), { seed }, setting.buysSamples);
    return { ...rowOf(world, result, result.budget.budgetUsd, started), coverage: result.coverage };
  },
  async close() {},
};

/** A simulator holds one world at a time, so each parallel lane has its own simulator and server. */
async function startLane(): Promise<Lane> {
  const sim = await serve();
  const server = await startServer({
    ANTHROPIC_API_KEY: "none",
    ANTHROPIC_BASE_URL: sim.url,
    MONTHLY_BUDGET_USD: "100000",
  });
  let runs = 0;
  return {
    async run(setting, seed) {
      const { budget, timeScale = 0, overrides, buysSamples } = setting;
      const world = wrap(sim.reset({ world: setting.world, seed, timeScale, ...overrides }), setting, seed);
      const { content, checklist, cases } = world.task;
      const path = `/v1/skills/run-${++runs}`;
      await server.call("PUT", path, { content });
      const started = performance.now();
      const options = { checklist, cases, budget_usd: budget, models: modelsFor(setting), seed };
      let job = await server.finish(await server.call("POST", `${path}/optimize`, options));
      while (buysSamples && job.result?.more_samples)
        job = await server.finish(await server.call("POST", `/v1/jobs/${job.id}/more-samples`, {}));
      if (job.status !== "done")
        throw new Error(`Seed ${seed} of ${setting.world} ended as ${job.status}: ${job.error}`);
      return rowOf(world, job.result, job.budget_usd, started);
    },
    async close() {
      await server.close();
      sim.close();
    },
  };
}

export async function startWhetstone(laneCount: number, isInProcess: boolean): Promise<Whetstone> {
  const lanes = isInProcess ? [IN_PROCESS_LANE] : await Promise.all(Array.from({ length: laneCount }, startLane));
  return {
    async run(setting) {
      const seeds = Array.from({ length: setting.seeds }, (_, index) => setting.firstSeed + index).values();
      const rows: Row[] = [];
      await Promise.all(
        lanes.slice(0, setting.timeScale ? 1 : laneCount).map(async (lane) => {
          for (const seed of seeds) rows.push(await lane.run(setting, seed));
        }),
      );
      const column = (name: string): number[] => rows.map((row) => row[name] as number);
      const meanOf = (name: string): number => mean(column(name));
      return {
        score: meanOf("score"),
        se: Math.sqrt(sumOfSquaredDeviations(column("score")) / (rows.length - 1) / rows.length),
        usd: meanOf("usd"),
        screening_usd: meanOf("screening_usd"),
        wasted_lines: meanOf("wasted_lines"),
        seconds: meanOf("seconds"),
        improved: meanOf("improved"),
        inconclusive: mean(column("inconclusive").filter((value) => !Number.isNaN(value))),
        coverage: meanOf("coverage"),
        overBudget: meanOf("overBudget"),
      };
    },
    async close() {
      await Promise.all(lanes.map((lane) => lane.close()));
    },
  };
}

export function hasGepa(): boolean {
  return spawnSync(PYTHON, ["-c", "import gepa"]).status === 0;
}

export const GEPA_TUNINGS = [5, 10, 15].flatMap((cases) =>
  ["current_best", "pareto"].map((selection) => `--validation ${cases} --selection ${selection}`),
);

export async function runGepa(
  { world, budget, firstSeed, seeds, timeScale = 0, overrides }: Setting,
  tuning: string,
): Promise<Figures> {
  const sim = await serve();
  const options = `--world ${world} --budgets ${budget} --first-seed ${firstSeed} --seeds ${seeds} ${tuning}`;
  try {
    const args = [
      BASELINES,
      sim.url,
      ...options.split(" "),
      "--overrides",
      JSON.stringify({ timeScale, ...overrides }),
    ];
    return JSON.parse((await promisify(execFile)(PYTHON, args)).stdout);
  } finally {
    sim.close();
  }
}
