// Runs an initialisation: a match that chooses a skill's champion. The panel picks the better of two outputs, a review
// lists that output's gaps (weaknesses), and a model rewrites it to fix them. The best of these outputs must then beat
// the current champion, if there is one.

import { z } from "zod";
import { decisionSchema } from "../../../evals/panel.ts";
import { stableId } from "../../../lib/text/hash.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { type Axes, findAxes } from "../options.ts";
import { findGaps } from "./gap-review.ts";
import { proposeRecurringAdvice } from "./learnings.ts";
import {
  compareOutputs,
  generateOutputRequest,
  improveOutputRequest,
  loadMatchConfig,
  type MatchConfig,
  STEP_KEYS,
} from "./match.ts";
import type { InitialisationInput } from "./requests.ts";
import {
  type Champion,
  type ChampionChange,
  type ChampionState,
  championViewSchema,
  gapSourceSchema,
  learningContentSchema,
  timesSetManually,
  toChampionView,
} from "./state.ts";
import { commitChange, storedChampionState } from "./store.ts";

export const initialisationResultSchema = z.object({
  /** `a` and `b` are the two initial outputs, and `improved` is the rewrite of the better one. */
  winner: z
    .enum(["a", "b", "improved", "champion"])
    .describe("The output that won, or `champion` if the current champion stays."),
  output: z.string().describe("The best of the new outputs."),
  /**
   * How the gaps were found: by web search or by a second model. `graceful_degradation` means that the review or the
   * rewrite failed or was skipped, or that the web search found nothing useful.
   */
  benchmark_source: gapSourceSchema,
  gaps: z.array(learningContentSchema),
  note: z.string().nullable().describe("Why no improved output won, if none did."),
  bouts: z.array(decisionSchema(z.string())).describe("The panel's pairwise comparisons, in order."),
});
export type InitialisationResult = z.infer<typeof initialisationResultSchema>;

/**
 * Finds the best output for one input: picks the better of two outputs, then tries to fix its weaknesses. Stores
 * nothing.
 */
export async function findBestOutput(
  job: Job,
  key: string,
  config: MatchConfig,
  input: string,
  providedOutputs?: string[] | null,
): Promise<InitialisationResult> {
  const generate = (name: string): Promise<string> => job.ask(`${key}:${name}`, generateOutputRequest(config, input));
  const [a, b] = (providedOutputs ?? (await job.all([generate("a"), generate("b")]))) as [string, string];
  const initialDecision = await compareOutputs(job, `${key}:pick`, config, [
    { name: "a", text: a, input },
    { name: "b", text: b, input },
  ]);
  const winner = initialDecision.winner ?? "a";
  const selected = { input, output: { a, b }[winner] };

  const { source, gaps, note } = await findGaps(job, key, config, selected);
  const unimproved: InitialisationResult = {
    winner,
    output: selected.output,
    benchmark_source: source,
    gaps,
    note,
    bouts: [initialDecision],
  };
  if (gaps.length === 0) return unimproved;

  const feedback = gaps.map(({ text, lesson }) => `${text} ${lesson ?? ""}`);
  const improved = await job.tryAsk(`${key}:improve`, improveOutputRequest(config, selected, feedback));
  if (!improved.ok) return { ...unimproved, benchmark_source: "graceful_degradation", note: improved.failure.message };
  const improvementDecision = await compareOutputs<InitialisationResult["winner"]>(
    job,
    `${key}:${STEP_KEYS.compareImproved}`,
    config,
    [
      { name: winner, text: selected.output, input },
      { name: "improved", text: improved.value, input },
    ],
  );
  const comparisons = [initialDecision, improvementDecision];
  return improvementDecision.winner === "improved"
    ? { ...unimproved, winner: "improved", output: improved.value, bouts: comparisons }
    : { ...unimproved, note: "The improved output did not beat the original.", bouts: comparisons };
}

/** The best new output must beat the current champion, like any challenger. */
export async function compareWithChampion(
  job: Job,
  key: string,
  config: MatchConfig,
  input: string,
  bestOutput: InitialisationResult,
  champion: Champion | null,
): Promise<InitialisationResult> {
  if (!champion) return bestOutput;
  const decision = await compareOutputs(job, key, config, [
    { name: "champion", text: champion.output, input: champion.input },
    { name: bestOutput.winner, text: bestOutput.output, input },
  ]);
  const comparisons = [...bestOutput.bouts, decision];
  if (decision.winner === bestOutput.winner) return { ...bestOutput, bouts: comparisons };
  return {
    ...bestOutput,
    winner: "champion",
    note: "No new output beat the champion, so it stayed.",
    bouts: comparisons,
  };
}

/**
 * Builds the change that records an initialisation, and makes its output the champion if it won. The gaps that the
 * review found are stored as learnings only if the winner is the rewrite that fixes them. `event` is `manual_action` if
 * a person requested the initialisation, and `reinitialised` if it ran automatically.
 */
export async function buildInitialisationChange(
  job: Job,
  event: "manual_action" | "reinitialised",
  { skill, axes }: MatchConfig,
  input: string,
  { winner, output, benchmark_source, gaps, bouts: comparisons }: InitialisationResult,
): Promise<ChampionChange> {
  return {
    id: await stableId("match", job.id, "initialisation"),
    skill,
    event,
    newChampion:
      winner === "champion"
        ? undefined
        : {
            id: await stableId("champ", job.id, "initialisation"),
            output,
            input,
            // The stored value for "won an initialisation".
            init_method: "full_benchmark",
            benchmark_source,
            eval_axes_used: axes,
          },
    match: {
      job_id: job.id,
      kind: "initialisation",
      winner,
      bouts: comparisons,
      learnings: winner === "improved" ? gaps : [],
    },
  };
}

/**
 * Null if there is no champion. Also null if a person set the champion after this job was requested, because that
 * champion must not be replaced.
 */
async function readChampionToBeat(job: Job, request: InitialisationInput): Promise<Champion | null> {
  const state = storedChampionState(job.storage);
  // If this job started under an earlier release of Whetstone, it may already have made its own output the champion.
  const isFromThisJob = state?.champion.id === (await stableId("champ", job.id, "initialisation"));
  return state && !isFromThisJob && timesSetManually(state) === timesSetManually(request) ? state.champion : null;
}

/**
 * Returns the request's axes, to be stored as the skill's axes. Returns undefined if the request has none, or if a
 * person has stored other axes since the request was made. Axes that another initialisation has stored in the meantime
 * may be overwritten. `axes_before` holds the skill's axes at the time of the request.
 */
async function axesToStore(
  job: Job,
  request: InitialisationInput,
  { skill, axes, skill_type }: MatchConfig,
): Promise<Axes | undefined> {
  if (request.axes_before === undefined || !(request.axes || request.skill_type)) return undefined;
  const stored = (await findAxes(job, skill)) ?? null;
  const isUnchanged = JSON.stringify(stored) === JSON.stringify(request.axes_before);
  const isFromInitialisation =
    JSON.stringify(stored?.axes) === JSON.stringify(storedChampionState(job.storage)?.champion.eval_axes_used);
  return isUnchanged || isFromInitialisation ? { axes, skill_type } : undefined;
}

export const initialisationJobResultSchema = initialisationResultSchema.extend({
  seated: z.boolean().describe("Whether a new champion was set."),
  champion: championViewSchema.optional(),
  proposal_ids: z.array(z.string()),
});

export async function runInitialisation(
  job: Job,
  request: InitialisationInput,
): Promise<z.infer<typeof initialisationJobResultSchema>> {
  const { skill, input, outputs } = request;
  const config = { ...(await job.step(STEP_KEYS.loadConfig, () => loadMatchConfig(job, request))), skill };
  const bestOutput = await findBestOutput(job, "init", config, input, outputs);
  // A champion that was set manually after the request is never replaced.
  const wasSetManuallySinceRequest = (state: ChampionState | undefined): boolean =>
    timesSetManually(state) !== timesSetManually(request);

  // If this job fails, a challenge can replace the champion before the job is resumed. The comparison is then repeated
  // against the new champion.
  for (let attempt = 1; ; attempt++) {
    const champion = await job.step(`${attempt}:incumbent`, () => readChampionToBeat(job, request));
    // In this step key, "final" means the initialisation's last comparison.
    const result = await compareWithChampion(job, `${attempt}:final`, config, input, bestOutput, champion);
    const axes = await job.step(`${attempt}:axes`, () => axesToStore(job, request, config));
    const change = { ...(await buildInitialisationChange(job, "manual_action", config, input, result)), axes };
    const precondition = (state: ChampionState | undefined): boolean =>
      !wasSetManuallySinceRequest(state) && state?.champion.id === champion?.id;
    const key = attempt === 1 ? STEP_KEYS.setChampion : `${attempt}:${STEP_KEYS.setChampion}`;
    const committedState = await commitChange(job, key, change, precondition);
    const state = committedState ?? storedChampionState(job.storage);
    if (!committedState && !wasSetManuallySinceRequest(state)) continue;
    return {
      ...result,
      ...(!committedState && {
        note: "A champion was set manually after this initialisation was requested, so it was not replaced.",
      }),
      seated: committedState !== null && result.winner !== "champion",
      champion: state && toChampionView(skill, state, Date.now()),
      proposal_ids: committedState ? await proposeRecurringAdvice(job, skill, [change]) : [],
    };
  }
}
