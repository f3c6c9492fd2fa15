// Starts, stops and reads trials, which are A/B tests of two versions of a skill.

import { and, asc, count, eq, getTableColumns, inArray, isNotNull, lte, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import { randomId } from "../../lib/text/hash.ts";
import { DAY, timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { versionField } from "../../platform/config/fields.ts";
import { unindexed } from "../../platform/db/client.ts";
import { filterBy, type Page, type PageQuery, readPage, rowidOf } from "../../platform/db/page.ts";
import { drafts, trials } from "../../platform/db/schema/drafts.ts";
import { releaseHeld } from "../../skills/proposals/submit.ts";
import { publish } from "../../skills/publish.ts";
import { readSettings, settingsChanges } from "../../skills/settings.ts";
import { recentApps, startTrialWrite, type Trial } from "../../skills/trial-state.ts";
import { requireVersion } from "../../skills/versions.ts";
import { INTERNAL_APP } from "../serve.ts";
import { decideTrial, effectOf, type TrialEffect, type TrialVerdict } from "./verdict.ts";

/** A draft that has no final after this long counts as abandoned. */
const ABANDONED_AFTER = DAY;

export interface ArmStats {
  version: number;
  drafts: number;
  finals: number;
  edit_ratio: number | null;
  rating: number | null;
  abandoned_share: number | null;
}

export type TrialView = Omit<Trial, "effect" | "arms"> & {
  effect: TrialEffect;
  arms: Record<"control" | "candidate", ArmStats>;
};

async function requireTrial({ db }: Services, id: string): Promise<Trial> {
  const [trial] = await db.select().from(trials).where(eq(trials.id, id));
  if (!trial) throw new Problem("not_found", `There is no trial "${id}".`, { apiAdvice: "GET /v1/trials lists them." });
  return trial;
}

function draftsOfTrial(trial: Trial): SQL | undefined {
  return and(
    eq(drafts.trial_id, trial.id),
    eq(unindexed(drafts.skill), trial.skill),
    inArray(drafts.version, [trial.control, trial.candidate]),
  );
}

/** The verdict as of `now`. Finals that arrived after the trial ended do not count. */
export async function evaluateTrial({ db }: Services, trial: Trial, now: number): Promise<TrialVerdict> {
  const rows = await db
    .select({ version: drafts.version, author: drafts.author, edit_ratio: sql<number>`${drafts.edit_ratio}` })
    .from(drafts)
    .where(
      and(
        draftsOfTrial(trial),
        isNotNull(drafts.final_stored_at),
        lte(drafts.final_stored_at, trial.ended_at ?? trial.ends_at),
      ),
    )
    .orderBy(asc(drafts.final_stored_at), asc(rowidOf(drafts)))
    .limit(trial.max_finals);
  const finals = rows.map(
    (row) => ({ ...row, arm: row.version === trial.candidate ? "candidate" : "control" }) as const,
  );
  return decideTrial(finals, { maxFinals: trial.max_finals, isOverdue: timestamp(now) >= trial.ends_at });
}

export async function viewTrial(services: Services, id: string): Promise<TrialView> {
  const trial = await requireTrial(services, id);
  const isAbandoned = sql`${drafts.edit_ratio} is null and ${drafts.created_at} < ${timestamp(Date.now() - ABANDONED_AFTER)}`;
  const rows = await services.db
    .select({
      version: sql<number>`${drafts.version}`,
      drafts: count(),
      finals: count(drafts.edit_ratio),
      edit_ratio: sql<number | null>`avg(${drafts.edit_ratio})`,
      rating: sql<number | null>`avg(${drafts.feedback_rating})`,
      abandoned_share: sql<number | null>`avg(${isAbandoned})`,
    })
    .from(drafts)
    .where(draftsOfTrial(trial))
    .groupBy(drafts.version);
  const arm = (version: number): ArmStats =>
    rows.find((row) => row.version === version) ?? {
      version,
      drafts: 0,
      finals: 0,
      edit_ratio: null,
      rating: null,
      abandoned_share: null,
    };
  const effect =
    (trial.effect as TrialEffect | null) ?? effectOf((await evaluateTrial(services, trial, Date.now())).pairs);
  return { ...trial, effect, arms: { control: arm(trial.control), candidate: arm(trial.candidate) } };
}

export async function listTrials(
  { db }: Services,
  query: PageQuery & { skill?: string; status?: Trial["status"] },
): Promise<Page<Omit<Trial, "arms">>> {
  const where = [filterBy(trials.skill, query.skill), filterBy(trials.status, query.status)];
  const { arms: _, ...columns } = getTableColumns(trials);
  return readPage(db, query, { from: trials, columns, where });
}

export const trialInput = z
  .strictObject({
    control: versionField,
    candidate: versionField,
    max_days: settingsChanges.shape.trial_days.nullish(),
    max_finals: settingsChanges.shape.trial_finals.nullish(),
  })
  .refine(({ control, candidate }) => control !== candidate, {
    path: ["candidate"],
    error: "must differ from control",
  });

/** Starts a manual trial between any two versions. */
export async function startTrial(
  services: Services,
  skill: string,
  input: z.infer<typeof trialInput>,
  started_by: string,
): Promise<TrialView> {
  const { control, candidate } = input;
  await Promise.all([control, candidate].map((version) => requireVersion(services, skill, version)));
  const settings = await readSettings(services, skill);
  const limits = {
    trial_days: input.max_days ?? settings.trial_days,
    trial_finals: input.max_finals ?? settings.trial_finals,
  };
  // If no app sends assignments yet, the trial is open to any app that starts to.
  const { sending, ignoring } = await recentApps(services, skill);
  const apps = ignoring.length > 0 && sending.some((app) => app !== INTERNAL_APP) ? sending : null;
  const id = randomId("trial");
  await publish(services, skill, (_live, running) => {
    if (running)
      throw new Problem("invalid_state", "A trial of this skill is running.", {
        apiAdvice: `Wait for it, or POST /v1/trials/${running.id}/stop.`,
      });
    return {
      writesAfter: () => [startTrialWrite(services.db, { id, skill, control, candidate, started_by, apps }, limits)],
    };
  });
  return viewTrial(services, id);
}

/** Ends a trial without a verdict. The live version stays. */
export async function stopTrial(services: Services, id: string, author: string): Promise<TrialView> {
  const { skill } = await requireTrial(services, id);
  await publish(services, skill, (_live, running) =>
    running?.id === id ? { endTrial: { status: "inconclusive", reason: `Stopped by ${author}.` } } : {},
  );
  await releaseHeld(services, [skill]);
  return viewTrial(services, id);
}
