// The response schemas for optimiser runs and their schedule.

import { z } from "zod";
import { preflightSchema } from "../../features/optimize/preflight.ts";
import { roundEffectSchema } from "../../features/optimize/search/effect.ts";
import { anyJson, component, dateTime, page, strings } from "./common.ts";
import { Job } from "./jobs.ts";

export const OptimizeJob = component("OptimizeJob", "An optimiser run that has just started.", {
  ...Job.shape,
  warnings: preflightSchema.shape.warnings,
});

export const OptimizePreflight = component(
  "OptimizePreflight",
  "The warnings and the minimum budget for an optimiser run that has not started.",
  preflightSchema.shape,
);

const roundFields = {
  round: z.int().describe("0 is the baseline."),
  status: z
    .enum(["baseline", "pending", "interrupted", "keep", "discard", "crash", "skipped", "metric-error"])
    .describe(
      "`crash`: the editor gave no usable change. `skipped`: the round's model calls failed. `metric-error`: the " +
        "user's metric command returned no number.",
    ),
  verdict: z.string().nullable().describe("A code for why the round has its status."),
  reason: z.string().nullable().describe("The verdict, explained in words."),
  diagnosis: z.string().nullable().describe("The editor's explanation of the problem that the change addresses."),
  check_id: z.string().nullable().describe("The check that the change aims to improve."),
  patch: z.object({ old_text: z.string(), new_text: z.string() }).nullable(),
  commit: z.string().nullable().describe("The SHA-256 of the text that was tried."),
  score_before: z.number().nullable(),
  score_after: z.number().nullable(),
  effect: roundEffectSchema.nullable(),
  items_detail: anyJson.describe("The results for each check."),
  guard: z.enum(["pass", "fail"]).nullable().describe("The result of the guards on the text that was tried."),
  guard_metric: z.number().nullable().describe("The value from the user's guard command, if it measures a number."),
  strategy: z.string().nullable().describe("The approach that the editor was asked to take, if any."),
  repairs: z.int().describe("How many times the change was rewritten because it failed validation."),
  reworks: z.int().describe("How many times the change was rewritten because it made a guard's results worse."),
  tokens: z.number(),
  cost_usd: z.number(),
};

export const Round = component("Round", "One change that an optimiser run tried.", {
  job_id: z.string(),
  ...roundFields,
  kind: z.string().nullable().describe("The kind of change."),
  description: z.string(),
  started_at: dateTime,
  decided_at: dateTime.nullable(),
});
export const RoundPage = page(Round);

export const Sample = component("Sample", "One output from running a skill on a case, with its scores.", {
  job_id: z.string(),
  sample: z.int().describe("The sample's number within the run."),
  phase: z
    .enum(["baseline", "search", "test_original", "test_best"])
    .describe(
      "`test_original` and `test_best` are the final test's samples of the original text and of the best text.",
    ),
  case_id: z.string(),
  input: z.string().nullable().describe("The first 4,000 characters of the case's input, as it was run."),
  rounds: z.array(z.int()).describe("The rounds whose changes were in the prompt that produced this sample."),
  output: z.string().nullable(),
  results: anyJson.describe("The result of each check."),
  score: z.number().nullable(),
  failure: z.string().nullable().describe("Why there is no score."),
  cost_usd: z.number(),
});
export const SamplePage = page(Sample);

export const RunExport = component("RunExport", "The finished rounds of an optimiser run, with the run's totals.", {
  skill: z.string().nullable(),
  started_at: dateTime,
  rounds: z.array(
    z.object({
      ...roundFields,
      mutation_type: z.string().nullable().describe("The kind of change."),
      mutation_description: z.string(),
      decision: z.enum(["KEEP", "REVERT"]),
      timestamp: dateTime.nullable(),
      seconds: z.number(),
    }),
  ),
  baseline_score: z.number().nullable(),
  final_score: z.number().nullable(),
  total_rounds: z.int(),
  kept: z.int(),
  reverted: z.int(),
  verdict: z.string().nullable(),
  stop_reason: z.string().nullable(),
  cost_usd: z.number(),
});

export const MeasurementRequest = component(
  "MeasurementRequest",
  "An optimiser run's request to measure a text with the user's metric command or guard command.",
  {
    key: z
      .string()
      .describe(
        "Send this key back with the measurement, so that a late measurement is not attributed to another text.",
      ),
    wants: z
      .enum(["metric", "guard", "guard_metric"])
      .describe("What to measure. `guard` needs a pass or a fail. The others need a number."),
    round: z.int().nullable().describe("0 for the baseline. Null if the measurement is not part of a round."),
    commit: z.string().describe("The SHA-256 of `content`."),
    content: z.string(),
  },
);

export const Schedule = component("Schedule", "The schedule on which optimiser runs start automatically.", {
  skills: strings,
  hours: z.array(z.int()).describe("The hours of the day at which a batch starts."),
  time_zone: z.string(),
  rounds: z.int().describe("The maximum number of rounds for each skill in a batch."),
  budget_usd: z.number().describe("The budget of one batch, shared by all of its skills."),
});

export const SavedSchedule = component("SavedSchedule", "A schedule that has just been saved.", {
  ...Schedule.shape,
  warnings: strings.describe(
    "Warnings about skills that cannot run, and about problems such as missing files or unfilled placeholders.",
  ),
});
