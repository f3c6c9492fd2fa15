// Runs a challenge: a match in which the panel compares a submitted output with the skill's champion. If champions
// keep losing or have gone unchallenged for a long time, a re-initialisation (an automatic initialisation) runs first,
// and may replace the champion.

import { z } from "zod";
import { decisionSchema, type PanelDecision, votesForWinner } from "../../../evals/panel.ts";
import { stableId } from "../../../lib/text/hash.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import {
  buildInitialisationChange,
  compareWithChampion,
  findBestOutput,
  initialisationResultSchema,
} from "./initialise.ts";
import { proposeRecurringAdvice } from "./learnings.ts";
import {
  compareOutputs,
  improveOutputRequest,
  loadMatchConfig,
  type MatchConfig,
  type OutputWithInput,
  STEP_KEYS,
} from "./match.ts";
import type { ChallengeInput } from "./requests.ts";
import {
  type Champion,
  type ChampionChange,
  type ChampionState,
  championViewSchema,
  type ReinitReason,
  reinitReason,
  reinitReasonSchema,
  toChampionView,
} from "./state.ts";
import { commitChange, noChampionError, storedChampionState } from "./store.ts";

const MAX_REWRITES = 2;
/** What happened to the champion, for each result of the challenge. */
const EVENT_BY_WINNER = { champion: "defended", challenger: "beaten", undecided: "undecided" } as const;

const sideSchema = z.enum(["champion", "challenger"]);
type Side = z.infer<typeof sideSchema>;

const judgingResultSchema = z.object({
  winner: z.enum([...sideSchema.options, "undecided"]),
  reason: z.string().nullable(),
  retries: z.int().describe("How many times the challenger was rewritten and judged again."),
  note: z.string().nullable(),
  bouts: z.array(decisionSchema(sideSchema)).describe("The panel's pairwise comparisons, in order."),
});
type JudgingResult = z.infer<typeof judgingResultSchema>;

/** `due` is why the re-initialisation was needed, and `skipped` is why it could not be run. */
const reinitialisationSchema = z.union([
  initialisationResultSchema.omit({ output: true }).extend({ due: reinitReasonSchema }),
  z.object({ due: reinitReasonSchema, skipped: z.string() }),
]);
type Reinitialisation = z.infer<typeof reinitialisationSchema>;

export const challengeResultSchema = judgingResultSchema.extend({
  match_id: z.string(),
  initialisation: reinitialisationSchema
    .nullable()
    .describe("The re-initialisation that was due before this match, if any."),
  champion: championViewSchema,
  proposal_ids: z.array(z.string()),
});
export type ChallengeResult = z.infer<typeof challengeResultSchema>;

export async function runChallenge(job: Job, request: ChallengeInput): Promise<ChallengeResult> {
  const { skill } = request;
  const changes: ChampionChange[] = [];
  let initialisation: Reinitialisation | null = null;
  let input = request.input ?? null;

  // A result is valid only against the champion that was judged. If the champion changes during the match, the
  // match is repeated.
  for (let attempt = 1; ; attempt++) {
    const {
      champion,
      due: reasonToReinitialise,
      setting: matchConfig,
    } = await job.step(`${attempt}:read`, () => readMatchState(job, request));
    const config = { ...matchConfig, skill };
    const isSameChampion = (state: ChampionState | undefined): state is ChampionState =>
      state?.champion.id === champion.id;
    input ??= champion.input;

    if (reasonToReinitialise && changes.length === 0 && input !== null && config.prompt !== null) {
      const bestOutput = await findBestOutput(job, `${attempt}:init`, config, input);
      // The champion may have changed since it was read. A person may have set a new one, or this job may have set one
      // itself if it started under an earlier release of Whetstone.
      const isStillChampion = await job.step(`${attempt}:incumbent`, () =>
        isSameChampion(storedChampionState(job.storage)),
      );
      // In this step key, "final" means the initialisation's last comparison.
      const { output, ...initialisationResult } = await compareWithChampion(
        job,
        `${attempt}:final`,
        config,
        input,
        bestOutput,
        isStillChampion ? champion : null,
      );
      const change = await buildInitialisationChange(job, "reinitialised", config, input, {
        ...initialisationResult,
        output,
      });
      // `standing` is the stored name of the champion's status and streaks.
      const isReinitStillDue = (state: ChampionState | undefined): boolean =>
        isSameChampion(state) && !!reinitReason(state.standing, Date.now());
      if (await commitChange(job, `${attempt}:${STEP_KEYS.setChampion}`, change, isReinitStillDue)) {
        changes.push(change);
        initialisation = { due: reasonToReinitialise, ...initialisationResult };
      }
      continue;
    }
    if (reasonToReinitialise) {
      const cause = input === null ? "The challenge has no input" : "The skill has no version";
      initialisation ??= { due: reasonToReinitialise, skipped: `${cause} to generate outputs from.` };
    }

    const { output, ...judgingResult } = await judgeChallenger(job, `${attempt}`, config, champion, {
      ...request,
      input,
    });
    const change = await buildChallengeChange(job, config, judgingResult, { input, output });
    const state = await commitChange(job, `${attempt}:${STEP_KEYS.recordResult}`, change, isSameChampion);
    if (!state) continue;
    const proposal_ids = await proposeRecurringAdvice(job, skill, [...changes, change]);
    return {
      ...judgingResult,
      match_id: change.id,
      initialisation,
      champion: toChampionView(skill, state, Date.now()),
      proposal_ids,
    };
  }
}

/**
 * The result is stored in the job's journal, so its field names cannot change. `due` is the reason to re-initialise
 * first, or null, and `setting` is the match's configuration.
 */
async function readMatchState(
  job: Job,
  request: ChallengeInput,
): Promise<{ champion: Champion; due: ReinitReason | null; setting: MatchConfig }> {
  const state = storedChampionState(job.storage);
  if (!state) throw noChampionError(request.skill, "invalid_state");
  return {
    champion: state.champion,
    due: reinitReason(state.standing, Date.now()),
    setting: await loadMatchConfig(job, request),
  };
}

/**
 * Judges the challenger, rewriting it after a loss if `improve` is set. However many rewrites are judged, the
 * challenge counts as at most one win or loss for the champion.
 */
async function judgeChallenger(
  job: Job,
  key: string,
  config: MatchConfig,
  champion: Champion,
  { input, output, improve }: OutputWithInput & Pick<ChallengeInput, "improve">,
): Promise<JudgingResult & { output: string }> {
  const comparisons: PanelDecision<Side>[] = [];
  let note: string | null = null;
  for (let retries = 0; ; retries++) {
    const decision = await compareOutputs<Side>(job, `${key}:bout:${retries}`, config, [
      { name: "champion", text: champion.output, input: champion.input },
      { name: "challenger", text: output, input },
    ]);
    comparisons.push(decision);
    if (decision.winner !== "champion" || !improve || retries === MAX_REWRITES) break;
    // The model that rewrites the challenger sees the judges' reasons but not the champion, so it cannot copy the
    // champion.
    const reasons = votesForWinner(decision).map(({ reason }) => reason);
    const rewrite = await job.tryAsk(
      `${key}:improve:${retries}`,
      improveOutputRequest(config, { input, output }, reasons),
    );
    if (!rewrite.ok) {
      note = `The challenger could not be improved. ${rewrite.failure.message}`;
      break;
    }
    output = rewrite.value;
  }
  const lastDecided = comparisons.findLast(({ winner }) => winner !== null);
  const reason = (lastDecided && votesForWinner(lastDecided)[0]?.reason) ?? null;
  return {
    winner: lastDecided?.winner ?? "undecided",
    reason,
    retries: comparisons.length - 1,
    note,
    bouts: comparisons,
    output,
  };
}

async function buildChallengeChange(
  job: Job,
  { skill, axes }: MatchConfig,
  { winner, bouts: comparisons }: JudgingResult,
  challenger: OutputWithInput,
): Promise<ChampionChange> {
  const challengerWon = winner === "challenger";
  const votes = challengerWon ? votesForWinner(comparisons.at(-1) as PanelDecision).slice(0, 1) : [];
  // `lesson` is the judge's reason, restated as advice that applies to any input.
  const learnings = votes.map(({ reason, lesson }) => ({ text: reason, lesson, urls: [] }));
  const championId = await stableId("champ", job.id, "challenge");
  return {
    id: await stableId("match", job.id, "challenge"),
    skill,
    event: EVENT_BY_WINNER[winner],
    ...(challengerWon && {
      newChampion: {
        id: championId,
        ...challenger,
        init_method: "challenge",
        benchmark_source: null,
        eval_axes_used: axes,
      },
    }),
    match: { job_id: job.id, kind: "challenge", winner, bouts: comparisons, learnings },
  };
}
