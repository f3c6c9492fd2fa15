// The options of an optimiser run: their schema, their limits and their defaults.

import { z } from "zod";
import { agentOptions } from "../../evals/agent.ts";
import { casesInputSchema } from "../../evals/cases.ts";
import { checklistInputSchema } from "../../evals/checklist.ts";
import { shortTextField, textField } from "../../platform/config/fields.ts";

export const DEFAULT_BUDGET_USD = 2;
export const MAX_ROUNDS = 200;
const MAX_CHANGES_AT_ONCE = 16;
const DEFAULT_METRIC_ROUNDS = 50;
const DEFAULT_CHECKLIST_TARGET_SCORE = 0.95;
const DEFAULT_CHECKLIST_MIN_DELTA = 0.005;
const DEFAULT_CONSECUTIVE_AT_TARGET = 3;

/** Whether a higher or a lower value is better. */
const direction = z.enum(["higher", "lower"]);

/** Options for scoring a run with external commands instead of a checklist. */
const metricOptions = z.strictObject({
  /** What the metric measures. This is the editor's only description of the goal. */
  goal: textField(2000).optional(),
  direction: direction.default("higher"),
  /** Each measurement is the median of this many values. */
  samples: z.int().min(1).max(15).default(1),
  /** If true, a second measurement must agree with the first before a change is kept. */
  confirm: z.boolean().default(false),
  /** The two measurements agree if their relative difference is at most this. */
  confirm_within: z.number().min(0).max(1).default(0.01),
  /**
   * A second command that a change must pass: `true` for a pass/fail guard, or an object for a numeric guard. A numeric
   * guard passes unless it is worse than its baseline value by more than the fraction `tolerance`.
   */
  guard: z.union([z.boolean(), z.strictObject({ direction, tolerance: z.number().min(0).default(0) })]).default(false),
  /** How many times the final test measures each of its two texts. With fewer than four, no gain can be significant. */
  final_pairs: z.int().min(4).max(50).default(5),
});
export type MetricOptions = z.output<typeof metricOptions>;

export const optimizeOptions = z
  .strictObject({
    checklist: checklistInputSchema.nullish(),
    cases: casesInputSchema.nullish(),
    metric: metricOptions.nullish(),
    agent: agentOptions.nullish(),
    max_runs: z
      .int()
      .min(30, "must be at least 30, for the baseline, one change and the final test")
      .nullish()
      .describe("The maximum number of times that the agent may run the skill."),
    budget_usd: z.number().positive().nullish(),
    // `SearchLimits` describes the options from `rounds` to `changes_at_once`.
    rounds: z.int().min(1).max(MAX_ROUNDS).nullish(),
    target_score: z.number().nullish(),
    consecutive: z.int().min(1).max(100).nullish(),
    min_delta: z.number().min(0).nullish(),
    changes_at_once: z.int().min(1).max(MAX_CHANGES_AT_ONCE).nullish(),
    dry_run: z.boolean().nullish(),
    /** Makes the search's random choices reproducible. */
    seed: z.union([shortTextField, z.number()]).nullish(),
    /** `execute` is the model that runs the skill, and `mutate` is the editor, which suggests changes. */
    models: z
      .strictObject({ execute: shortTextField, mutate: shortTextField, judge: shortTextField })
      .partial()
      .nullish(),
  })
  .superRefine((options, context) => {
    const addIssue = (field: string, message: string): void =>
      context.addIssue({ code: "custom", path: [field], message });
    if (options.max_runs && !options.agent) addIssue("max_runs", "applies only to a run with an agent");
    if (options.metric) {
      if (options.agent) addIssue("metric", "cannot be combined with agent; send one or the other");
      if (options.checklist || options.cases)
        addIssue("metric", "cannot be combined with checklist or cases; send one or the other");
      if ((options.changes_at_once ?? 1) > 1) addIssue("changes_at_once", "must be 1 with an external metric");
      return;
    }
    for (const field of ["target_score", "min_delta"] as const) {
      const value = options[field] ?? 0;
      if (value < 0 || value > 1) addIssue(field, "must be from 0 to 1, the range of a checklist score");
    }
  });
export type OptimizeOptions = z.output<typeof optimizeOptions>;

/** The options that control the search, with defaults applied. */
export interface SearchLimits {
  /** The maximum number of rounds. */
  rounds: number;
  /** The score at which the search stops. With an external metric there is no default, so it can be null. */
  target_score: number | null;
  /** How many measurements in a row must reach `target_score` for the search to stop. */
  consecutive: number;
  /** A change must improve the score by more than this to count as a gain. */
  min_delta: number;
  /** The maximum number of changes that are under test at the same time. They share the same samples. */
  changes_at_once: number;
  dry_run: boolean;
}

export function resolveLimits(options: OptimizeOptions): SearchLimits {
  const { metric, dry_run } = options;
  return {
    rounds: dry_run ? 1 : (options.rounds ?? (metric ? DEFAULT_METRIC_ROUNDS : MAX_ROUNDS)),
    target_score: options.target_score ?? (metric ? null : DEFAULT_CHECKLIST_TARGET_SCORE),
    consecutive: options.consecutive ?? DEFAULT_CONSECUTIVE_AT_TARGET,
    min_delta: options.min_delta ?? (metric ? 0 : DEFAULT_CHECKLIST_MIN_DELTA),
    changes_at_once: metric ? 1 : (options.changes_at_once ?? MAX_CHANGES_AT_ONCE),
    dry_run: dry_run ?? false,
  };
}
