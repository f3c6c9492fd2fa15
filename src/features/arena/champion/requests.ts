// What the API and the dashboard can do with a skill's champion: read it, set it manually, or start a match. A match is
// either an initialisation, which chooses a champion, or a challenge, which compares a new output with the champion.

import { and, eq, inArray, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { randomId } from "../../../lib/text/hash.ts";
import type { Services } from "../../../platform/config/env.ts";
import { nonEmptyTextField, variablesField } from "../../../platform/config/fields.ts";
import { commit } from "../../../platform/db/client.ts";
import { jobs } from "../../../platform/db/schema/jobs.ts";
import { defineJob } from "../../../platform/jobs/job.ts";
import { durableObjectForSkill, type JobView, startJob, UNFINISHED_JOB_STATUSES } from "../../../platform/jobs/jobs.ts";
import { requireModels } from "../../../platform/llm/gateway.ts";
import { requireNoRenameOrDeletion } from "../../../skills/names.ts";
import { modelsForSkill, registerSkill } from "../../../skills/settings.ts";
import { requireLiveVersion } from "../../../skills/versions.ts";
import { axesField, axesWrites, findAxes, judgingJobOptions, resolveAxes, skillTypeField } from "../options.ts";
import { challengeResultSchema, runChallenge } from "./challenge.ts";
import { initialisationJobResultSchema, runInitialisation } from "./initialise.ts";
import { describeMatch, matchOutcomeCode, matchOutcomeOf } from "./outcome.ts";
import {
  type ChampionChange,
  type ChampionState,
  type ChampionView,
  timesSetManually,
  toChampionView,
} from "./state.ts";
import { type ChampionRpc, noChampionError } from "./store.ts";

const matchOptions = { ...judgingJobOptions, variables: variablesField.nullish() };
/** `skill_type` says how an initialisation finds weaknesses: by web search (`business`) or by a model (`system`). */
const axesOptions = { axes: axesField.nullish(), skill_type: skillTypeField.nullish() };

export const setChampionBody = z.strictObject({
  output: nonEmptyTextField(),
  input: nonEmptyTextField().nullish(),
  ...axesOptions,
});

export const initialisationBody = z.strictObject({
  input: nonEmptyTextField(),
  outputs: z.array(nonEmptyTextField()).length(2, "must be two texts, A and B").nullish(),
  ...axesOptions,
  ...matchOptions,
});

export const challengeBody = z.strictObject({
  output: nonEmptyTextField(),
  input: nonEmptyTextField().nullish(),
  /** If the challenger loses, a model rewrites it from the judges' reasons, and it is judged again. */
  improve: z.boolean().nullish(),
  ...matchOptions,
});

const initialisationInput = initialisationBody.extend({
  type: z.literal("initialisation"),
  skill: z.string(),
  /**
   * How many times a champion had been set manually when the request was made. The field is stored in job inputs, so it
   * cannot be renamed.
   */
  hand_seatings: z.int(),
  /**
   * The skill's axes at the time of the request. Missing in jobs from older releases, which replaced the skill's axes
   * before the job ran.
   */
  axes_before: z.object({ axes: z.array(z.string()), skill_type: skillTypeField }).nullish(),
});
export type InitialisationInput = z.infer<typeof initialisationInput>;

const challengeInput = challengeBody.extend({ type: z.literal("challenge"), skill: z.string() });
export type ChallengeInput = z.infer<typeof challengeInput>;

/** Initialisations and challenges share a job kind, so that a skill's matches run one at a time. */
export const matchJob = defineJob({
  kind: "match",
  title: "Champion match",
  input: z.discriminatedUnion("type", [challengeInput, initialisationInput]),
  result: z.union([challengeResultSchema, initialisationJobResultSchema]),
  needsModel: true,
  personalData: { holds: [] },
  outcome: {
    // Stored field names: `bouts` holds the pairwise comparisons, and `seated` says whether a new champion was set.
    fields: ["winner", "bouts", "seated", "retries", "initialisation"],
    describe: (result) => {
      const outcome = matchOutcomeOf(result);
      return { code: matchOutcomeCode(outcome), text: describeMatch(outcome) };
    },
  },
  run: (job, input) => (input.type === "challenge" ? runChallenge(job, input) : runInitialisation(job, input)),
});

export function findChampionState(services: Services, skill: string): Promise<ChampionState | undefined> {
  return durableObjectForSkill<ChampionRpc>(services, skill).readChampionState();
}

export async function requireChampion(services: Services, skill: string): Promise<ChampionView> {
  const state = await findChampionState(services, skill);
  if (!state) throw noChampionError(skill, "not_found");
  return toChampionView(skill, state, Date.now());
}

async function applyManualChange(
  services: Services,
  skill: string,
  newChampion?: ChampionChange["newChampion"],
): Promise<ChampionView> {
  await requireNoRenameOrDeletion(services, skill);
  const change: ChampionChange = { id: randomId("act"), skill, event: "manual_action", newChampion };
  return toChampionView(
    skill,
    await durableObjectForSkill<ChampionRpc>(services, skill).changeChampionState(change),
    Date.now(),
  );
}

export async function setChampion(
  services: Services,
  skill: string,
  body: z.infer<typeof setChampionBody>,
): Promise<ChampionView> {
  const axes = await resolveAxes(services, skill, await withPendingAxes(services, skill, body));
  await commit(services.db, axesWrites(services.db, { [skill]: axes }));
  return applyManualChange(services, skill, {
    id: randomId("champ"),
    output: body.output,
    input: body.input ?? null,
    init_method: "manual",
    // This field says how an initialisation found the output's weaknesses, and no initialisation ran.
    benchmark_source: null,
    eval_axes_used: axes.axes,
  });
}

/** Keeps the champion, and clears the status `manual_intervention_required`, which blocks automatic initialisations. */
export async function clearManualIntervention(services: Services, skill: string): Promise<ChampionView> {
  const champion = await requireChampion(services, skill);
  return champion.status === "manual_intervention_required" ? applyManualChange(services, skill) : champion;
}

export async function startInitialisation(
  services: Services,
  skill: string,
  body: z.infer<typeof initialisationBody>,
  id?: string,
): Promise<JobView> {
  const request = await withPendingAxes(services, skill, body);
  // Throws now, rather than in the job, if neither the request nor the skill has axes.
  await resolveAxes(services, skill, request);
  if (!request.outputs) await requireLiveVersion(services, skill);
  const { write, analyse, judge } = await modelsForSkill(services, skill);
  requireModels(services.env, write, analyse, judge);
  const manualSetCount = timesSetManually(await findChampionState(services, skill));
  const axes_before = (await findAxes(services, skill)) ?? null;
  const input: InitialisationInput = {
    type: "initialisation",
    skill,
    ...request,
    axes_before,
    hand_seatings: manualSetCount,
  };
  const job = { id, skill, input, budget_usd: request.budget_usd };
  return startJob(services, matchJob, job, [registerSkill(services.db, skill)]);
}

export async function startChallenge(
  services: Services,
  skill: string,
  request: z.infer<typeof challengeBody>,
  id?: string,
): Promise<JobView> {
  const state = await findChampionState(services, skill);
  // A challenge is allowed without a champion if it can queue behind the skill's first initialisation. That job may
  // finish between the read of `state` and the check for an unfinished match, so the champion is read a second time.
  if (!state && !(await hasUnfinishedMatch(services, skill)) && !(await findChampionState(services, skill))) {
    throw noChampionError(skill, "invalid_state");
  }
  requireModels(services.env, (await modelsForSkill(services, skill)).judge);
  const input: ChallengeInput = { type: "challenge", skill, ...request, input: request.input ?? state?.champion.input };
  return startJob(services, matchJob, { id, skill, input, budget_usd: request.budget_usd });
}

function isUnfinishedMatch(skill: string): SQL | undefined {
  return and(eq(jobs.skill, skill), eq(jobs.kind, matchJob.kind), inArray(jobs.status, UNFINISHED_JOB_STATUSES));
}

async function hasUnfinishedMatch({ db }: Services, skill: string): Promise<boolean> {
  return (await db.$count(jobs, isUnfinishedMatch(skill))) > 0;
}

/**
 * The axes sent with a skill's first initialisation are stored only when that job ends. Until then, a request without
 * axes uses the axes in that job's input.
 */
async function withPendingAxes<Request extends Pick<z.infer<typeof setChampionBody>, "axes" | "skill_type">>(
  services: Services,
  skill: string,
  request: Request,
): Promise<Request> {
  if (request.axes) return request;
  const [unfinishedJob] = await services.db
    .select({ input: jobs.input })
    .from(jobs)
    .where(and(isUnfinishedMatch(skill), sql`${jobs.input} ->> 'axes' is not null`))
    .limit(1);
  if (!unfinishedJob || (await findAxes(services, skill))) return request;
  const { axes, skill_type } = unfinishedJob.input as InitialisationInput;
  return { ...request, axes, skill_type: request.skill_type ?? skill_type };
}
