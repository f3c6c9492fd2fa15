// The erasure job, which deletes the drafts of an author or a context tag, and the data derived from them.

import { and, type Column, eq, gt, inArray, lte, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { eraseUnmatchedFinalsOfDrafts } from "../../drafts/finals/erase.ts";
import { requireDraftRow } from "../../drafts/read.ts";
import { Problem } from "../../lib/errors.ts";
import { pluralize } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { shortTextField, skillNameField } from "../../platform/config/fields.ts";
import { clearCaches } from "../../platform/db/cache.ts";
import { commit, type Db, isAmong, unindexed } from "../../platform/db/client.ts";
import { maxRowid, rowidOf } from "../../platform/db/page.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { decisions, proposals, removedRules, versions } from "../../platform/db/schema/skills.ts";
import { closeAllSnapshots } from "../../platform/db/snapshot.ts";
import { compactLocalDatabaseFiles } from "../../platform/db/storage.ts";
import { defineJob, type Job } from "../../platform/jobs/job.ts";
import { type JobView, startJob, waitForExclusiveTurn } from "../../platform/jobs/jobs.ts";
import { unregisterNameIfUnused } from "../../skills/names.ts";
import { removeOrphanedHabits } from "../../skills/rules.ts";
import { eraseDerivedData, eraseTasks } from "./derived-data.ts";
import { eraseUnmatchedFinals } from "./finals.ts";
import { jobKindsHolding } from "./job-data.ts";
import { describeLiveQuotes, liveQuoteSchema, proposeRemovals } from "./live-quotes.ts";
import { deleteProposals, removeOrphanedQuotes } from "./quotes.ts";
import {
  authorOfLayer,
  buildTagFilter,
  findAuthorSpellingsInDrafts,
  findAuthorSpellingsInLayers,
  isLayerName,
  matchingSpellings,
} from "./spellings.ts";

/** Tags have no index, so erasing by tag alone scans the drafts, this many per step. */
const DRAFTS_READ_PER_STEP = 5000;
const DRAFTS_ERASED_PER_STEP = 500;

export const erasureInput = z
  .strictObject({
    author: shortTextField.optional(),
    context: z
      .record(shortTextField, shortTextField)
      .refine((tags) => Object.keys(tags).length === 1, "must contain exactly one tag")
      .optional(),
    skill: skillNameField.optional(),
  })
  .refine(({ author, context }) => author || context, "give an author, a context tag, or both");

export type ErasureSelection = z.infer<typeof erasureInput>;
type ErasureJobInput = ErasureSelection | { skill: string; deleted_draft: string };

const erasureResultSchema = z.object({
  drafts: z.number(),
  tasks: z.number(),
  live_quotes: z
    .array(liveQuoteSchema)
    .optional()
    .describe("Changes that went live and quote the erased drafts. Omitted, as is `warning`, if there are none."),
  warning: z.string().optional(),
});
export type ErasureResult = z.infer<typeof erasureResultSchema>;

type DeletedCounts = Pick<ErasureResult, "drafts" | "tasks">;

export const erasureJob = defineJob({
  kind: "erase",
  title: "Erasing drafts",
  input: z.union([
    erasureInput,
    z.object({ skill: z.string(), deleted_draft: z.string() }),
    z.object({ erased: erasureResultSchema }),
  ]),
  result: erasureResultSchema,
  needsModel: false,
  // While this job runs, its input and journal name the author. The job clears both when it ends.
  personalData: { holds: [] },
  outcome: {
    fields: ["drafts", "tasks", "warning"],
    describe: (result) => ({
      code: result.warning ? "still_quoted" : "done",
      text: `Erased ${pluralize(result.drafts, "draft")} and ${pluralize(result.tasks, "task")}. ${result.warning ?? ""}`.trim(),
    }),
  },
  run: runErasure,
});

/** Repeating the call with the same `id` returns the same job. */
export function startErasure(services: Services, input: ErasureSelection, id?: string): Promise<JobView> {
  return startJob(services, erasureJob, { id, skill: null, input });
}

/** Deletes the draft immediately, and starts a job that removes the data derived from it. */
export async function deleteDraft(services: Services, id: string): Promise<void> {
  const { skill } = await requireDraftRow(services, id);
  const input: ErasureJobInput = { skill, deleted_draft: id };
  const { db } = services;
  await eraseUnmatchedFinalsOfDrafts(db, skill, [id]);
  const writes = [db.delete(drafts).where(eq(drafts.id, id)), unregisterNameIfUnused(db, skill)];
  await startJob(services, erasureJob, { skill: null, input }, writes);
  clearCaches();
}

async function runErasure(job: Job, jobInput: ErasureJobInput | { erased: ErasureResult }): Promise<ErasureResult> {
  const result = "erased" in jobInput ? jobInput.erased : await erase(job, jobInput);
  // The journal is cleared because it names the author and the drafts. A replay does not need it: `erase` has replaced
  // the job's input with the result, so the replay skips `erase`.
  job.clearJournal();
  // A backup export that is in progress reads from a snapshot, which still contains the deleted data.
  await closeAllSnapshots(job);
  await compactLocalDatabaseFiles(job);
  return result;
}

async function erase(job: Job, jobInput: ErasureJobInput): Promise<ErasureResult> {
  await waitForExclusiveTurn(job);
  // The input is read through the journal because an earlier release emptied an erasure's input in the `jobs` table.
  // A replay of such a job must not treat the empty input as "erase everything".
  const input = await job.step("input", () => jobInput);
  const counts =
    "deleted_draft" in input
      ? await cleanUpDeletedDraft(job, input.skill, input.deleted_draft)
      : await eraseSelection(job, input);
  await removeOrphanedQuotes(job);
  await job.step("habits", () => removeOrphanedHabits(job));
  const live_quotes = await proposeRemovals(job);
  const result = live_quotes.length > 0 ? { ...counts, live_quotes, warning: describeLiveQuotes(live_quotes) } : counts;
  // The input names the person whose data was erased, so it is replaced with the result.
  await commit(job.db, [
    job.db
      .update(jobs)
      .set({ input: { erased: result } })
      .where(eq(jobs.id, job.id)),
  ]);
  return result;
}

async function cleanUpDeletedDraft(job: Job, skill: string, id: string): Promise<DeletedCounts> {
  await eraseDerivedData(job, "draft", skill, [id]);
  return { drafts: 1, tasks: 0 };
}

/**
 * Selects the tasks that have the selection's author, tag and skill. Any kind of job whose input is a person's request
 * counts as a task here. An author or tag matches in every stored spelling: any case and any Unicode normal form.
 */
export async function taskFilter(
  job: Pick<Job, "db" | "kinds">,
  { author, context, skill }: ErasureSelection,
): Promise<SQL> {
  const { db } = job;
  const [tag] = Object.entries(context ?? {});
  const isTask = and(inArray(jobs.kind, jobKindsHolding(job, "request")), skill ? eq(jobs.skill, skill) : undefined);
  const from = sql`${jobs}`;
  const authorColumn = sql`${jobs.input} ->> 'author'`;
  const storedAuthors = (): Promise<{ value: unknown }[]> =>
    db.all(sql`select distinct ${authorColumn} as value from ${from} where ${isTask}`);
  return and(
    isTask,
    author ? isAmong(authorColumn, matchingSpellings(await storedAuthors(), author)) : undefined,
    tag && (await buildTagFilter(db, { from, where: isTask, context: sql`${jobs.input} -> 'context'` }, tag)),
  ) as SQL;
}

/** Selects the drafts that match `rowFilter` and the selection's skill and tag. The caller filters by author. */
export async function draftFilter(
  db: Db,
  { context, skill }: ErasureSelection,
  rowFilter: SQL | undefined,
): Promise<SQL | undefined> {
  const [tag] = Object.entries(context ?? {});
  const where = and(rowFilter, skill ? eq(unindexed(drafts.skill), skill) : undefined);
  return and(where, tag && (await buildTagFilter(db, { from: sql`${drafts}`, where, context: drafts.context }, tag)));
}

/** The first `DRAFTS_ERASED_PER_STEP` drafts that `draftFilter` selects. `position` is a draft's rowid. */
async function findDrafts(
  { db }: Job,
  selection: ErasureSelection,
  rowFilter: SQL | undefined,
): Promise<{ id: string; skill: string; position: number }[]> {
  const position = rowidOf(drafts);
  return db
    .select({ id: drafts.id, skill: drafts.skill, position })
    .from(drafts)
    .where(await draftFilter(db, selection, rowFilter))
    .orderBy(position)
    .limit(DRAFTS_ERASED_PER_STEP);
}

async function eraseSelection(job: Job, selection: ErasureSelection): Promise<DeletedCounts> {
  const { db } = job;
  const { author, context, skill } = selection;
  if (!author && !context) throw new Problem("invalid_input", "The erasure names no author and no tag.");
  // Unmatched finals are erased before the drafts, so that none can be matched to a draft in the meantime.
  // Erasing them is safe to repeat on replay, so it is not a journalled step.
  await eraseUnmatchedFinals(db, selection);
  const counts = {
    drafts: 0,
    tasks: await eraseTasks(job, "tasks", () => taskFilter(job, selection)),
  };

  const belongsToAuthor = author ? isAmong(drafts.author, await findAuthorSpellingsInDrafts(job, author)) : undefined;
  const rowid = rowidOf(drafts);
  const lastRowid = await job.step("last", () => maxRowid(db, drafts));
  for (let after = 0; after < lastRowid; ) {
    const end = author ? lastRowid : after + DRAFTS_READ_PER_STEP;
    const rowFilter = and(gt(rowid, after), lte(rowid, end), belongsToAuthor);
    const matchingDrafts = await job.step(`find:${after}`, () => findDrafts(job, selection, rowFilter));
    for (const [skill, skillDrafts] of Map.groupBy(matchingDrafts, ({ skill }) => skill)) {
      const ids = skillDrafts.map(({ id }) => id);
      await job.step(`delete:${after}:${skill}`, async () => {
        await eraseUnmatchedFinalsOfDrafts(db, skill, ids);
        return commit(db, [db.delete(drafts).where(isAmong(drafts.id, ids))]);
      });
      await eraseDerivedData(job, `traces:${after}:${skill}`, skill, ids);
    }
    counts.drafts += matchingDrafts.length;
    if (matchingDrafts.length > 0) await job.report(`progress:${after}`, counts);
    after = matchingDrafts[DRAFTS_ERASED_PER_STEP - 1]?.position ?? end;
  }
  if (author && !context) {
    await job.step("layers", async () => {
      for (const spelling of await findAuthorSpellingsInLayers(job, author)) await eraseLayers(job, spelling, skill);
    });
  }
  return counts;
}

/** Deletes the author's layers (personal rules). A layer is stored under the name "SKILL@AUTHOR". */
async function eraseLayers({ db }: Job, author: string, skill: string | undefined): Promise<void> {
  const belongsToAuthor = (name: Column | SQL): SQL =>
    skill ? sql`${name} = ${`${skill}@${author}`}` : sql`${isLayerName(name)} and ${authorOfLayer(name)} = ${author}`;
  // Earlier releases recorded each undo in the `decisions` table, with the id "undo:NAME:VERSION". This extracts NAME.
  const withoutVersion = sql`rtrim(${decisions.id}, '0123456789')`;
  const layerNameInUndoId = sql`substr(${withoutVersion}, 6, length(${withoutVersion}) - 6)`;
  await commit(db, [
    db.delete(versions).where(belongsToAuthor(versions.skill)),
    db.delete(removedRules).where(belongsToAuthor(removedRules.skill)),
    db.delete(decisions).where(and(sql`${decisions.id} glob 'undo:*'`, belongsToAuthor(layerNameInUndoId))),
    ...deleteProposals(db, and(eq(proposals.layer, author), skill ? eq(proposals.skill, skill) : undefined)),
  ]);
  clearCaches();
}
