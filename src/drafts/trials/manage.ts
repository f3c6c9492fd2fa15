// Starts, stops and reads trials, which are A/B tests of two versions of a skill.

import { eq, getTableColumns } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import { randomId } from "../../lib/text/hash.ts";
import type { Services } from "../../platform/config/env.ts";
import { versionField } from "../../platform/config/fields.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../../platform/db/page.ts";
import { trials } from "../../platform/db/schema/drafts.ts";
import { releaseHeldProposals } from "../../skills/proposals/submit.ts";
import { publish } from "../../skills/publish.ts";
import { readSettings, settingsChangesSchema } from "../../skills/settings.ts";
import { measureTrial, type TrialResults } from "../../skills/trial-results.ts";
import { findAppsByAssignmentUse, startTrialWrite, type Trial } from "../../skills/trial-state.ts";
import { requireVersion } from "../../skills/versions.ts";
import { INTERNAL_APP } from "../serve.ts";

/** A trial with its results: each arm's statistics (`arms`), and the estimated difference between them (`effect`). */
export type TrialView = Omit<Trial, "effect" | "arms"> & TrialResults;

async function requireTrial({ db }: Services, id: string): Promise<Trial> {
  const [trial] = await db.select().from(trials).where(eq(trials.id, id));
  if (!trial) throw new Problem("not_found", `There is no trial "${id}".`, { apiAdvice: "GET /v1/trials lists them." });
  return trial;
}

export async function requireTrialView(services: Services, id: string): Promise<TrialView> {
  const trial = await requireTrial(services, id);
  if (trial.arms) return trial as TrialView;
  // The results are stored when a trial ends. This trial is still running, or an earlier release ended it without
  // storing `arms`.
  const { effect, arms } = await measureTrial(services, trial);
  return { ...trial, arms, effect: (trial.effect as TrialResults["effect"] | null) ?? effect };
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
    max_days: settingsChangesSchema.shape.trial_days.nullish(),
    max_finals: settingsChangesSchema.shape.trial_finals.nullish(),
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
  // A draft counts in a trial only if its app sends the assignment back. If some apps do and others do not, the trial
  // is limited to those that do. Otherwise `apps` is null, and every app takes part. `INTERNAL_APP` stands for the
  // drafts that Whetstone generates itself. They always have an assignment, but are not enough to limit the trial.
  const { sending: appsWithAssignments, ignoring: appsWithoutAssignments } = await findAppsByAssignmentUse(
    services,
    skill,
  );
  const apps =
    appsWithoutAssignments.length > 0 && appsWithAssignments.some((app) => app !== INTERNAL_APP)
      ? appsWithAssignments
      : null;
  const id = randomId("trial");
  await publish(services, skill, (_live, runningTrial) => {
    if (runningTrial)
      throw new Problem("invalid_state", "A trial of this skill is running.", {
        apiAdvice: `Wait for it to end, or POST /v1/trials/${runningTrial.id}/stop.`,
      });
    return {
      writesAfter: () => [startTrialWrite(services.db, { id, skill, control, candidate, started_by, apps }, limits)],
    };
  });
  return requireTrialView(services, id);
}

/** Ends a trial without a verdict. The live version does not change. */
export async function stopTrial(services: Services, id: string, author: string): Promise<TrialView> {
  const { skill } = await requireTrial(services, id);
  await publish(services, skill, (_live, runningTrial) =>
    runningTrial?.id === id ? { endTrial: { status: "inconclusive", reason: `Stopped by ${author}.` } } : {},
  );
  await releaseHeldProposals(services, [skill]);
  return requireTrialView(services, id);
}
