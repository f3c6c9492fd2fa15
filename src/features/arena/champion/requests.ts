import { and, eq, inArray, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../../../lib/errors.ts";
import { randomId } from "../../../lib/text/hash.ts";
import type { Services } from "../../../platform/config/env.ts";
import { filledTextField, variablesField } from "../../../platform/config/fields.ts";
import { commit } from "../../../platform/db/client.ts";
import { jobs } from "../../../platform/db/schema/jobs.ts";
import { type JobView, OPEN_STATUSES, objectOfSkill, startJob } from "../../../platform/jobs/jobs.ts";
import { requireModels } from "../../../platform/llm/gateway.ts";
import { modelsOf, registerSkill } from "../../../skills/settings.ts";
import { requireLiveVersion } from "../../../skills/versions.ts";
import { type Axes, axesField, axesWrites, findAxes, jobOptions, resolveAxes, skillTypeField } from "../options.ts";
import { type ChampionView, type Title, type TitleChange, viewOf } from "./state.ts";
import type { TitleApi } from "./store.ts";

/** Initialisations and challenges are one kind of job, because the jobs of a kind run in turn for a skill. */
const KIND = "match";

const matchOptions = { ...jobOptions, variables: variablesField.nullish() };
const axesOptions = { axes: axesField.nullish(), skill_type: skillTypeField.nullish() };

export const seating = z.strictObject({
  output: filledTextField(),
  input: filledTextField().nullish(),
  ...axesOptions,
});

export const initialisation = z.strictObject({
  input: filledTextField(),
  outputs: z.array(filledTextField()).length(2, "must be two texts, A and B").nullish(),
  ...axesOptions,
  ...matchOptions,
});

export const challenge = z.strictObject({
  output: filledTextField(),
  input: filledTextField().nullish(),
  /** After a loss, has it rewritten from the judges' reasons and tried again. */
  improve: z.boolean().nullish(),
  ...matchOptions,
});

export type InitialisationInput = z.infer<typeof initialisation> &
  Pick<Title, "hand_seatings"> & {
    type: "initialisation";
    skill: string;
    /** The skill's axes when it was asked for. Missing in a job of a release that stored the new axes at once. */
    axes_before?: Axes | null;
  };
export type ChallengeInput = z.infer<typeof challenge> & { type: "challenge"; skill: string };

export function findTitle(services: Services, skill: string): Promise<Title | undefined> {
  return objectOfSkill<TitleApi>(services, skill).readTitle();
}

export function noChampion(skill: string, status: 404 | 409): Problem {
  const path = `/v1/skills/${skill}/champion`;
  return new Problem(status, `"${skill}" has no champion yet. Find one with POST ${path}, or seat one with PUT.`);
}

export async function requireChampion(services: Services, skill: string): Promise<ChampionView> {
  const title = await findTitle(services, skill);
  if (!title) throw noChampion(skill, 404);
  return viewOf(skill, title, Date.now());
}

async function actByHand(
  services: Services,
  skill: string,
  successor?: TitleChange["successor"],
): Promise<ChampionView> {
  const change: TitleChange = { id: randomId("act"), skill, event: "person_acted", successor };
  return viewOf(skill, await objectOfSkill<TitleApi>(services, skill).changeTitle(change), Date.now());
}

export async function seatChampion(
  services: Services,
  skill: string,
  seat: z.infer<typeof seating>,
): Promise<ChampionView> {
  const axes = await resolveAxes(services, skill, await withPendingAxes(services, skill, seat));
  await commit(services.db, axesWrites(services.db, { [skill]: axes }));
  return actByHand(services, skill, {
    id: randomId("champ"),
    output: seat.output,
    input: seat.input ?? null,
    init_method: "manual",
    benchmark_source: null,
    eval_axes_used: axes.axes,
  });
}

/** Keeps the champion and ends the hold. Without a hold it changes nothing. */
export async function releaseChampion(services: Services, skill: string): Promise<ChampionView> {
  const champion = await requireChampion(services, skill);
  return champion.status === "manual_intervention_required" ? actByHand(services, skill) : champion;
}

export async function startInitialisation(
  services: Services,
  skill: string,
  sent: z.infer<typeof initialisation>,
): Promise<JobView> {
  const request = await withPendingAxes(services, skill, sent);
  await resolveAxes(services, skill, request);
  if (!request.outputs) await requireLiveVersion(services, skill);
  const { write, analyse, judge } = await modelsOf(services, skill);
  requireModels(services.env, write, analyse, judge);
  const hand_seatings = (await findTitle(services, skill))?.hand_seatings ?? 0;
  const axes_before = (await findAxes(services, skill)) ?? null;
  const input: InitialisationInput = { type: "initialisation", skill, ...request, axes_before, hand_seatings };
  const job = { kind: KIND, skill, input, budget_usd: request.budget_usd };
  return startJob(services, job, [registerSkill(services.db, skill)]);
}

export async function startChallenge(
  services: Services,
  skill: string,
  request: z.infer<typeof challenge>,
): Promise<JobView> {
  const title = await findTitle(services, skill);
  // A challenge may queue behind the first initialisation, which may also end between these two looks.
  if (!title && !(await hasOpenMatch(services, skill)) && !(await findTitle(services, skill))) {
    throw noChampion(skill, 409);
  }
  requireModels(services.env, (await modelsOf(services, skill)).judge);
  const input: ChallengeInput = { type: "challenge", skill, ...request, input: request.input ?? title?.champion.input };
  return startJob(services, { kind: KIND, skill, input, budget_usd: request.budget_usd });
}

function isOpenMatch(skill: string): SQL | undefined {
  return and(eq(jobs.skill, skill), eq(jobs.kind, KIND), inArray(jobs.status, OPEN_STATUSES));
}

async function hasOpenMatch({ db }: Services, skill: string): Promise<boolean> {
  return (await db.$count(jobs, isOpenMatch(skill))) > 0;
}

/** A skill's first axes are stored only when its initialisation ends. Until then, a request may still leave them out. */
async function withPendingAxes<Request extends Pick<z.infer<typeof seating>, "axes" | "skill_type">>(
  services: Services,
  skill: string,
  request: Request,
): Promise<Request> {
  if (request.axes) return request;
  const [pending] = await services.db
    .select({ input: jobs.input })
    .from(jobs)
    .where(and(isOpenMatch(skill), sql`${jobs.input} ->> 'axes' is not null`))
    .limit(1);
  if (!pending || (await findAxes(services, skill))) return request;
  const { axes, skill_type } = pending.input as InitialisationInput;
  return { ...request, axes, skill_type: request.skill_type ?? skill_type };
}
