// Reads and writes a skill's checklist and cases.

import { and, desc, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { sha256 } from "../lib/text/hash.ts";
import type { Services } from "../platform/config/env.ts";
import { shortTextField } from "../platform/config/fields.ts";
import { commit, type Db, isAmong, type Write } from "../platform/db/client.ts";
import { rowidOf } from "../platform/db/page.ts";
import { drafts } from "../platform/db/schema/drafts.ts";
import { cases, checklists } from "../platform/db/schema/evals.ts";
import { caseDraftLinks } from "../platform/db/schema/system.ts";
import type { AttachedFile } from "../skills/attached-file.ts";
import { readAttachedFiles } from "../skills/files.ts";
import { CASE_LIMITS, type Case, parseCases } from "./cases.ts";
import type { Checklist } from "./checklist.ts";
import { findUnmetDependencies, type UnmetDependencies } from "./dependencies.ts";

/** Everything that is stored for evaluating a skill. It is always small enough to store as one job step's result. */
export interface EvalSuite {
  checklist: Checklist | null;
  /** Only the accepted cases, not those that a model drafted and that still wait for review. */
  cases: Case[];
  files: AttachedFile[];
}

export async function loadEvalSuite(db: Db, skill: string): Promise<EvalSuite> {
  const [checklist, cases, files] = await Promise.all([
    findChecklist(db, skill),
    findCases(db, skill, "accepted"),
    readAttachedFiles(db, skill),
  ]);
  return { checklist, cases, files };
}

export function unmetDependenciesOfSkill(
  content: string,
  { cases, files }: Pick<EvalSuite, "cases" | "files">,
): UnmetDependencies {
  const attached = files.map(({ path }) => path);
  return findUnmetDependencies(
    content,
    attached,
    cases.flatMap((item) => item.files ?? []),
  );
}

/** A hash of the skill's text, checks, cases and files. It ignores ids, order and the checklist's name. */
export function evalSuiteFingerprint(content: string, { checklist, cases, files }: EvalSuite): Promise<string> {
  const canonicalize = (list: object[]): string[] => list.map((item) => JSON.stringify({ ...item, id: null })).sort();
  return sha256(
    JSON.stringify([content, canonicalize(checklist?.items ?? []), canonicalize(cases), canonicalize(files)]),
  );
}

export async function findChecklist(db: Db, skill: string): Promise<Checklist | null> {
  const [row] = await db.select().from(checklists).where(eq(checklists.skill, skill));
  return row ? (row.checklist as Checklist) : null;
}

/** The checklist's YAML or JSON text, as a person last wrote it. The checklist may have changed since. */
export async function findChecklistSource(db: Db, skill: string): Promise<string | null> {
  const [row] = await db.select({ source: checklists.source }).from(checklists).where(eq(checklists.skill, skill));
  return row?.source ?? null;
}

export async function requireChecklist(db: Db, skill: string): Promise<Checklist> {
  const checklist = await findChecklist(db, skill);
  if (!checklist)
    throw new Problem("not_found", `"${skill}" has no checklist.`, {
      apiAdvice: `Store one with PUT /v1/skills/${skill}/checklist.`,
    });
  return checklist;
}

/**
 * The write that sets a skill's checklist, or deletes it if given null. Without a `source`, the stored source text is
 * kept.
 */
export function checklistWrite(db: Db, skill: string, checklist: Checklist | null, source?: string): Write {
  if (!checklist) return db.delete(checklists).where(eq(checklists.skill, skill));
  return db
    .insert(checklists)
    .values({ skill, checklist, source })
    .onConflictDoUpdate({ target: checklists.skill, set: { checklist, source } });
}

/** A `drafted` case was written by a model and waits for a person's review. Only `accepted` cases are run. */
export const CASE_STATUSES = cases.status.enumValues;
export type CaseStatus = (typeof CASE_STATUSES)[number];

const withStatus = (skill: string, status: CaseStatus): SQL | undefined =>
  and(eq(cases.skill, skill), eq(cases.status, status));

export async function findCases(db: Db, skill: string, status: CaseStatus): Promise<Case[]> {
  const rows = await db
    .select({ data: cases.data })
    .from(cases)
    .where(withStatus(skill, status))
    .orderBy(rowidOf(cases));
  return rows.map(({ data }) => data as Case);
}

/** Passes all cases as one JSON parameter, since D1 allows only 100 parameters per statement. */
function upsertCases(db: Db, skill: string, status: CaseStatus, list: Case[]): Write {
  // SQLite needs `where true` to parse an `on conflict` clause after a select.
  const rows = sql`select ${skill}, value ->> 'id', ${status}, value from json_each(${JSON.stringify(list)}) where true`;
  const insert = db.insert(cases).select(rows);
  // A drafted case never overwrites an accepted one.
  if (status === "drafted") return insert.onConflictDoNothing();
  return insert.onConflictDoUpdate({ target: [cases.skill, cases.id], set: { status, data: sql`excluded.data` } });
}

/** The writes that replace the skill's accepted cases. Drafted cases are kept. */
export function replaceCasesWrites(db: Db, skill: string, list: Case[]): Write[] {
  return [db.delete(cases).where(withStatus(skill, "accepted")), upsertCases(db, skill, "accepted", list)];
}

/** The write that stores drafted cases for a person to review. */
export function draftedCasesWrite(db: Db, skill: string, list: Case[]): Write {
  return upsertCases(db, skill, "drafted", list);
}

/**
 * Adds to the accepted cases, and returns how many are new. Duplicates, ids and limits are checked across the old and
 * new cases together.
 */
export async function addCases(db: Db, skill: string, added: Case[], extraWrites: Write[] = []): Promise<number> {
  const stored = await findCases(db, skill, "accepted");
  const all = parseCases([
    ...stored.map((value) => ({ location: "A stored case", value })),
    ...added.map((value, index) => ({ location: `new case ${index + 1}`, value })),
  ]);
  const storedJson = new Set(stored.map((item) => JSON.stringify(item)));
  const changed = all.filter((item) => !storedJson.has(JSON.stringify(item)));
  await commit(db, [...extraWrites, upsertCases(db, skill, "accepted", changed)]);
  return all.length - stored.length;
}

/** Accepts the drafted cases with these ids, or all of them. Accepting a case twice changes nothing. */
export async function acceptCases(db: Db, skill: string, ids?: string[]): Promise<void> {
  const [drafted, accepted] = await Promise.all([findCases(db, skill, "drafted"), findCases(db, skill, "accepted")]);
  const knownIds = new Set([...drafted, ...accepted].map(({ id }) => id));
  const unknownId = ids?.find((id) => !knownIds.has(id));
  if (unknownId !== undefined) throw noSuchCaseError(skill, unknownId);
  const chosen = drafted.filter(({ id }) => ids?.includes(id) ?? true);
  if (chosen.length === 0) return;
  const chosenIds = chosen.map(({ id }) => id);
  await addCases(db, skill, chosen, [
    db.delete(cases).where(and(withStatus(skill, "drafted"), isAmong(cases.id, chosenIds))),
  ]);
}

export async function removeCase(db: Db, skill: string, id: string): Promise<void> {
  const removed = await db
    .delete(cases)
    .where(and(eq(cases.skill, skill), eq(cases.id, id)))
    .returning({ id: cases.id });
  if (removed.length === 0) throw noSuchCaseError(skill, id);
}

export async function removeCases(db: Db, skill: string, status: CaseStatus): Promise<void> {
  await db.delete(cases).where(withStatus(skill, status));
}

function noSuchCaseError(skill: string, id: string): Problem {
  return new Problem("not_found", `"${skill}" has no case "${id}".`, {
    apiAdvice: `GET /v1/skills/${skill}/cases lists them.`,
  });
}

const MAX_CASES_FROM_DRAFTS = 200;

export const casesFromDraftsOptions = z.strictObject({
  draft_ids: z.array(shortTextField).min(1).max(MAX_CASES_FROM_DRAFTS).optional(),
  count: z.int().min(1).max(MAX_CASES_FROM_DRAFTS).default(30),
});

/**
 * Makes a case from the input of each draft in `draft_ids`, or else of the `count` newest drafts, and returns how many
 * cases were new. These are drafts that apps recorded, and are unrelated to `drafted` cases.
 */
export async function addDraftInputsAsCases(
  { db }: Services,
  skill: string,
  { draft_ids, count }: z.infer<typeof casesFromDraftsOptions>,
): Promise<number> {
  const isUsable = sql`length(trim(${drafts.input})) between 1 and ${CASE_LIMITS.input}`;
  const rows = await db
    .select({ id: drafts.id, input: drafts.input, variables: drafts.variables })
    .from(drafts)
    .where(and(eq(drafts.skill, skill), isNotNull(drafts.input), isUsable, draft_ids && isAmong(drafts.id, draft_ids)))
    .orderBy(desc(rowidOf(drafts)))
    .limit(draft_ids?.length ?? count);
  const missingId = draft_ids?.find((id) => !rows.some((row) => row.id === id));
  if (missingId)
    throw new Problem(
      "invalid_input",
      `draft_ids: "${missingId}" is not a draft of this skill with an input that can be used as a case.`,
    );
  if (rows.length === 0)
    throw new Problem("invalid_state", `No draft of "${skill}" has an input.`, {
      apiAdvice: 'Send "input" with each draft.',
    });
  const entries = rows.map(({ id, ...value }) => ({ id, location: `The draft "${id}"`, value }));
  // Records which draft each case came from, so that erasing the draft can find the case.
  const draftLinkWrites = entries.flatMap((entry) =>
    parseCases([entry]).map(({ id }) =>
      db.insert(caseDraftLinks).values({ draft_id: entry.id, case_id: id }).onConflictDoNothing(),
    ),
  );
  return addCases(db, skill, parseCases(entries), draftLinkWrites);
}
