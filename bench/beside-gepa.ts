// Runs Whetstone's optimiser and GEPA on the same tasks with real models, and scores their results on fresh inputs.
// It calls no address but the two given. See docs/internals/performance.md.

import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import { mean, sumOfSquaredDeviations } from "../src/lib/stats/summary.ts";
import { splitLines } from "../src/lib/text/strings.ts";
import { countWords } from "../src/lib/text/words.ts";
import { Meter } from "./beside-gepa/meter.ts";
import { type Optimized, PYTHON, runGepa, runWhetstone } from "./beside-gepa/optimizers.ts";
import { scoreOutput, TASKS, type Task } from "./beside-gepa/tasks.ts";

const USAGE =
  "Usage: npm run bench:gepa -- --writer URL --editor URL [--budget USD] [--rounds N] [--seeds N] [--first-seed N] [--parallel N] [--out DIR]";

const { values } = parseArgs({
  options: {
    /** The base URLs of two Chat Completions servers, or the same one twice. */
    writer: { type: "string" },
    editor: { type: "string" },
    /** Whetstone's limits. GEPA gets twice what Whetstone then spends. */
    budget: { type: "string", default: "0.17" },
    rounds: { type: "string", default: "12" },
    /** Each task is run with this many seeds. */
    seeds: { type: "string", default: "1" },
    "first-seed": { type: "string", default: "1" },
    /** How many runs share the servers at once. */
    parallel: { type: "string", default: "3" },
    /** The folder for each run's texts, log and editor replies. */
    out: { type: "string" },
  },
});
const { writer, editor } = values;
const numbers = [values.budget, values.rounds, values.seeds, values["first-seed"], values.parallel].map(Number);
const [budgetUsd, rounds, seeds, firstSeed, parallel] = numbers;
if (!writer || !editor || !(budgetUsd > 0) || !numbers.slice(1).every((n) => Number.isInteger(n) && n > 0)) {
  console.error(USAGE);
  process.exit(2);
}
if (spawnSync(PYTHON, ["-c", "import gepa"]).status !== 0) {
  console.error(`${PYTHON} cannot import gepa. Run "pip install gepa==0.1.4", or set BENCH_PYTHON.`);
  process.exit(2);
}
const out = values.out ?? mkdtempSync(join(tmpdir(), "beside-gepa-"));
mkdirSync(out, { recursive: true });
const newMeter = (): Meter => new Meter({ writer, editor });

const freshScores = new Map<string, Promise<number[]>>();

/** A text's score on each fresh input. Each text is measured once, so equal texts get equal scores. */
function scoreFresh(task: Task, text: string): Promise<number[]> {
  const key = `${task.name}\n${text.trim()}`;
  const score = async (input: string): Promise<number> => scoreOutput(task, await newMeter().write(text, input)).score;
  if (!freshScores.has(key)) freshScores.set(key, pLimit(6).map(task.fresh, score));
  return freshScores.get(key) as Promise<number[]>;
}

function withError(sample: number[]): string {
  const error = Math.sqrt(sumOfSquaredDeviations(sample) / (sample.length - 1) / sample.length);
  return `${mean(sample).toFixed(3)} ± ${error.toFixed(3)}`;
}

type Scored = Optimized & { scores: number[]; addedLines: number; addedWords: number };

async function scoreResult(task: Task, result: Optimized): Promise<Scored> {
  const addedLines = splitLines(result.text).filter((line) => line.trim() !== "" && line !== task.skill).length;
  const addedWords = countWords(result.text) - countWords(task.skill);
  return { ...result, scores: await scoreFresh(task, result.text), addedLines, addedWords };
}

async function compare({ task, seed }: { task: Task; seed: number }): Promise<Record<string, Scored>> {
  const save = (name: string, data: object): void =>
    writeFileSync(join(out, `${task.name}-${seed}-${name}.json`), JSON.stringify(data, null, 1));
  const [ourMeter, theirMeter] = [newMeter(), newMeter()];
  const { log, ...ours } = await runWhetstone(task, seed, { budget_usd: budgetUsd, rounds }, ourMeter);
  save("whetstone", { ...ours, log, transcript: ourMeter.transcript });
  console.log(`${task.name} ${seed}, Whetstone: ${log.job.result?.summary ?? JSON.stringify(log.job.error)}`);
  const theirs = await runGepa(task, seed, [ours.usd, 2 * ours.usd], theirMeter);
  save("gepa", { ...theirs, transcript: theirMeter.transcript });

  const original = { text: task.skill, usd: 0, calls: { writer: 0, editor: 0 }, seconds: 0 };
  const scored = {
    Original: await scoreResult(task, original),
    Whetstone: await scoreResult(task, ours),
    "GEPA at 1x": await scoreResult(task, theirs.results[0]),
    "GEPA at 2x": await scoreResult(task, theirs.results[1]),
  };
  save("scores", scored);
  const figures = Object.entries(scored).map(([name, { scores }]) => `${name} ${withError(scores)}`);
  console.log(`${task.name} ${seed}: ${figures.join(", ")}`);
  return scored;
}

console.log(`Writing each run's details to ${out}`);
const plan = Array.from({ length: seeds }, (_, at) => TASKS.map((task) => ({ task, seed: firstSeed + at }))).flat();
const runs = await pLimit(parallel).map(plan, compare);

const summary = Object.keys(runs[0]).map((name) => {
  const meanOf = (figure: (result: Scored) => number, digits = 0): number =>
    Number(mean(runs.map((run) => figure(run[name]))).toFixed(digits));
  const row = {
    score: withError(runs.map((run) => mean(run[name].scores))),
    "minus Whetstone": withError(runs.map((run) => mean(run[name].scores) - mean(run.Whetstone.scores))),
    usd: meanOf(({ usd }) => usd, 3),
    samples: meanOf(({ calls }) => calls.writer),
    "editor calls": meanOf(({ calls }) => calls.editor, 1),
    "added lines": meanOf(({ addedLines }) => addedLines, 1),
    "added words": meanOf(({ addedWords }) => addedWords),
    seconds: meanOf(({ seconds }) => seconds),
  };
  return [name, row];
});
console.table(Object.fromEntries(summary));
