import { and, type Column, eq, gt, lte, max, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { commit, isAmong, unindexed } from "../../db/client.ts";
import { positionIn } from "../../db/page.ts";
import { drafts } from "../../db/schema/drafts.ts";
import { jobs } from "../../db/schema/jobs.ts";
import { decisions, proposals, removedRules, sharedHabits, versions } from "../../db/schema/skills.ts";
import { tasks } from "../../db/schema/tasks.ts";
import { requireDraftRow } from "../../drafts/read.ts";
import { labelField, skillNameField } from "../../fields.ts";
import { Problem } from "../../problem.ts";
import type { Job } from "../../runner/job.ts";
import { type JobView, startJob } from "../../runner/jobs.ts";
import type { Services } from "../../services.ts";
import { forgetLivePrompts } from "../../skills/live-prompt.ts";
import { eraseTasks, eraseTraces } from "./traces.ts";

/** An index serves an author. None serves a tag, so for a tag alone the drafts are read through, this many a step. */
const DRAFTS_READ_A_STEP = 5000;
const DRAFTS_ERASED_A_STEP = 500;

export const erasureInput = z
  .strictObject({
    author: labelField.optional(),
    context: z
      .record(labelField, labelField)
      .refine((tags) => Object.keys(tags).length === 1, "must hold one tag")
      .optional(),
    skill: skillNameField.optional(),
  })
  .refine(({ author, context }) => author || context, "give an author, a context tag, or both");

type Selection = z.infer<typeof erasureInput>;
type ErasureInput = Selection | { skill: string; deleted_draft: string };

export interface Erasure {
  drafts: number;
  tasks: number;
}

export function startErasure(services: Services, input: Selection): Promise<JobView> {
  return startJob(services, { kind: "erase", skill: null, input });
}

/** The draft is gone at once. A job then removes what was derived from it. */
export async function deleteDraft(services: Services, id: string): Promise<void> {
  const { skill } = await requireDraftRow(services, id);
  const input: ErasureInput = { skill, deleted_draft: id };
  await startJob(services, { kind: "erase", skill: null, input }, [
    services.db.delete(drafts).where(eq(drafts.id, id)),
  ]);
}

export async function runErasure(job: Job, given: ErasureInput): Promise<Erasure> {
  // The last step empties the job's input, and a pass after that must not take an empty selection for everything.
  const input = await job.step("input", () => given);
  const erased =
    "deleted_draft" in input
      ? await afterDelete(job, input.skill, input.deleted_draft)
      : await eraseSelection(job, input);
  await job.step("habits", () => eraseLoneHabits(job));
  // Who asked to be erased is itself something to forget.
  await job.step("forget", () => commit(job.db, [job.db.update(jobs).set({ input: {} }).where(eq(jobs.id, job.id))]));
  return erased;
}

/** A shared habit is a copy from proposals, with their words and their author or tag, so it goes with the last of them. */
async function eraseLoneHabits({ db }: Job): Promise<void> {
  const isLone = sql`not exists (select 1 from ${proposals} where rule_key = shared_habits.key)`;
  await commit(db, [db.delete(sharedHabits).where(isLone)]);
}

async function afterDelete(job: Job, skill: string, id: string): Promise<Erasure> {
  await eraseTraces(job, "draft", skill, [id]);
  return { drafts: 1, tasks: 0 };
}

function isSelected(
  { author, context, skill }: Selection,
  row: Record<"skill" | "author" | "context", Column | SQL>,
): SQL | undefined {
  const [[key, value] = []] = Object.entries(context ?? {});
  return and(
    skill ? eq(unindexed(row.skill), skill) : undefined,
    author ? sql`${row.author} = ${author}` : undefined,
    key ? sql`exists (select 1 from json_each(${row.context}) where key = ${key} and value = ${value})` : undefined,
  );
}

async function eraseSelection(job: Job, selection: Selection): Promise<Erasure> {
  const { db } = job;
  if (!selection.author && !selection.context) throw new Problem(422, "The erasure names no author and no tag.");
  const asked = {
    skill: tasks.skill,
    author: sql`${jobs.input} ->> 'author'`,
    context: sql`${jobs.input} -> 'context'`,
  };
  const erased = {
    drafts: 0,
    tasks: await eraseTasks(job, "tasks", and(eq(jobs.kind, "task"), isSelected(selection, asked))),
  };

  const position = positionIn(drafts);
  const last = await job.step(
    "last",
    async () => (await db.select({ last: max(position).mapWith(Number) }).from(drafts))[0]?.last ?? 0,
  );
  for (let after = 0; after < last; ) {
    const end = selection.author ? last : after + DRAFTS_READ_A_STEP;
    const found = await job.step(`find:${after}`, () =>
      db
        .select({ id: drafts.id, skill: drafts.skill, position })
        .from(drafts)
        .where(and(gt(position, after), lte(position, end), isSelected(selection, drafts)))
        .orderBy(position)
        .limit(DRAFTS_ERASED_A_STEP),
    );
    for (const [skill, own] of Map.groupBy(found, ({ skill }) => skill)) {
      const ids = own.map(({ id }) => id);
      await job.step(`delete:${after}:${skill}`, () => commit(db, [db.delete(drafts).where(isAmong(drafts.id, ids))]));
      await eraseTraces(job, `traces:${after}:${skill}`, skill, ids);
    }
    erased.drafts += found.length;
    after = found[DRAFTS_ERASED_A_STEP - 1]?.position ?? end;
  }
  if (selection.author && !selection.context)
    await job.step("layers", () => eraseLayers(job, selection.author as string, selection.skill));
  return erased;
}

async function eraseLayers({ db }: Job, author: string, skill: string | undefined): Promise<void> {
  const isTheirs = (name: Column | SQL): SQL =>
    skill
      ? sql`${name} = ${`${skill}@${author}`}`
      : sql`instr(${name}, '@') > 0 and substr(${name}, instr(${name}, '@') + 1) = ${author}`;
  // The NAME in "undo:NAME:VERSION".
  const withoutVersion = sql`rtrim(${decisions.id}, '0123456789')`;
  const undone = sql`substr(${withoutVersion}, 6, length(${withoutVersion}) - 6)`;
  await commit(db, [
    db.delete(versions).where(isTheirs(versions.skill)),
    db.delete(removedRules).where(isTheirs(removedRules.skill)),
    db.delete(decisions).where(and(sql`${decisions.id} glob 'undo:*'`, isTheirs(undone))),
    db.delete(proposals).where(and(eq(proposals.layer, author), skill ? eq(proposals.skill, skill) : undefined)),
  ]);
  forgetLivePrompts();
}
