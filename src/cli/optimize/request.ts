import type { Input } from "../../client/index.ts";
import { readCases } from "../../evals/cases.ts";
import { casesFile, checklistFile, readOwn } from "../files/evals.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { Failure } from "../outcome.ts";

type Direction = "higher" | "lower";
export type Request = NonNullable<Input<"POST /skills/{name}/optimize">["body"]>;

export interface OptimizeFlags {
  skill?: string;
  checklist?: string;
  cases?: string;
  testInput?: string[];
  rounds?: number;
  targetScore?: number;
  consecutive?: number;
  minDelta?: number;
  modelExecute?: string;
  modelMutate?: string;
  modelJudge?: string;
  budget?: number;
  seed?: string;
  dryRun?: boolean;
  write?: boolean;
  resume?: string | true;
  strategy?: string;
  verify?: string;
  direction?: Direction;
  goal?: string;
  samples?: number;
  confirm?: boolean;
  confirmWithin?: number;
  finalPairs?: number;
  guard?: string;
  guardDirection?: Direction;
  guardTolerance?: number;
  timeout?: number;
}

/** Options that would be silently ignored without another. */
const COMPANY: [keyof OptimizeFlags, (keyof OptimizeFlags)[]][] = [
  ["verify", ["direction", "goal", "samples", "confirm", "confirmWithin", "finalPairs", "guard", "timeout"]],
  ["guard", ["guardDirection"]],
  ["guardDirection", ["guardTolerance"]],
  ["resume", ["strategy"]],
];

const flagOf = (name: string): string => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** Reads and checks every file, so that a fault shows before a server starts or a cent is spent. */
export function requestOf(skill: SkillFolder, flags: OptimizeFlags): Request {
  for (const [needed, dependants] of COMPANY) {
    const lonely = flags[needed] === undefined && dependants.find((name) => flags[name] !== undefined);
    if (lonely) throw new Failure(`${flagOf(lonely)} goes with ${flagOf(needed)}.`);
  }
  const shared = {
    rounds: flags.rounds,
    target_score: flags.targetScore,
    consecutive: flags.consecutive,
    min_delta: flags.minDelta,
    budget_usd: flags.budget,
    seed: flags.seed,
    dry_run: flags.dryRun,
    models: { execute: flags.modelExecute, mutate: flags.modelMutate, judge: flags.modelJudge },
  };
  if (flags.verify !== undefined) return { ...shared, metric: metricOf(flags) };

  const given = [...(flags.cases ? casesFile.read(flags.cases) : []), ...(flags.testInput ?? [])];
  return {
    ...shared,
    checklist: flags.checklist ? checklistFile.read(flags.checklist) : readOwn(skill, checklistFile),
    cases: given.length > 0 ? readCases(given) : readOwn(skill, casesFile),
  };
}

function metricOf(flags: OptimizeFlags): Request["metric"] {
  const { guard, guardDirection, guardTolerance, confirmWithin } = flags;
  return {
    goal: flags.goal,
    direction: flags.direction,
    samples: flags.samples,
    confirm: flags.confirm || confirmWithin !== undefined,
    confirm_within: confirmWithin,
    final_pairs: flags.finalPairs,
    guard: guardDirection ? { direction: guardDirection, tolerance: guardTolerance } : guard !== undefined,
  };
}
