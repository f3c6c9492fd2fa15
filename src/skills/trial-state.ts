// Finds a skill's running trial, and builds the writes that start and end one. The writes are returned instead of run,
// so that they can be committed atomically with a new version.

import { and, desc, eq } from "drizzle-orm";
import { DAY, timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { pagePaths } from "../platform/config/pages.ts";
import type { Db, Write } from "../platform/db/client.ts";
import { rowidOf } from "../platform/db/page.ts";
import { drafts, trials } from "../platform/db/schema/drafts.ts";
import { enqueue, html, lines } from "../platform/notify/outbox.ts";
import type { SkillSettings } from "./settings.ts";
import { measureTrial } from "./trial-results.ts";

export type Trial = typeof trials.$inferSelect;

export interface TrialEnding {
  status: Exclude<Trial["status"], "running">;
  reason: string;
}

/** An assignment ends in this if the app asked for a label or version. Such an app cannot take part in a trial. */
export const PINNED_SUFFIX = ".pinned";

/** How many of a skill's newest drafts `findAppsByAssignmentUse` examines. */
const RECENT_DRAFT_COUNT = 50;
const OUTCOME_LABELS = { kept: "the candidate wins", rolled_back: "the candidate loses", inconclusive: "no verdict" };

function isRunningFor(skill: string): ReturnType<typeof and> {
  return and(eq(trials.skill, skill), eq(trials.status, "running"));
}

export async function findRunningTrial({ db }: Services, skill: string): Promise<Trial | undefined> {
  const [trial] = await db.select().from(trials).where(isRunningFor(skill));
  return trial;
}

/**
 * Splits the apps that recorded the skill's recent drafts into those that sent an assignment back with at least half of
 * their drafts (`sending`), and the rest (`ignoring`). A pinned assignment counts as no assignment.
 */
export async function findAppsByAssignmentUse(
  { db }: Services,
  skill: string,
): Promise<{ sending: string[]; ignoring: string[] }> {
  const recent = await db
    .select({ app: drafts.app, assignment: drafts.assignment })
    .from(drafts)
    .where(eq(drafts.skill, skill))
    .orderBy(desc(rowidOf(drafts)))
    .limit(RECENT_DRAFT_COUNT);
  const apps = { sending: [] as string[], ignoring: [] as string[] };
  for (const [app, appDrafts] of Map.groupBy(recent, ({ app }) => app)) {
    const assigned = appDrafts.filter(({ assignment }) => assignment && !assignment.endsWith(PINNED_SUFFIX));
    apps[assigned.length * 2 >= appDrafts.length ? "sending" : "ignoring"].push(app);
  }
  return apps;
}

export function startTrialWrite(
  db: Db,
  trial: Pick<Trial, "id" | "skill" | "control" | "candidate" | "started_by" | "apps">,
  { trial_days, trial_finals }: Pick<SkillSettings, "trial_days" | "trial_finals">,
): Write {
  const limits = {
    max_finals: trial_finals,
    started_at: timestamp(),
    ends_at: timestamp(Date.now() + trial_days * DAY),
  };
  return db.insert(trials).values({ ...trial, ...limits, status: "running" });
}

export async function endTrialWrites(services: Services, trial: Trial, ending: TrialEnding): Promise<Write[]> {
  const results = await measureTrial(services, trial);
  const message = lines(
    html`<b>${trial.skill}: trial of version ${trial.candidate} against ${trial.control}, ${OUTCOME_LABELS[ending.status]}</b>`,
    ending.reason,
  );
  return [
    services.db
      .update(trials)
      .set({ ...ending, ...results, ended_at: timestamp() })
      .where(eq(trials.id, trial.id)),
    ...enqueue(services, `trial:${trial.id}`, message, [], pagePaths.trial(trial.id)),
  ];
}
