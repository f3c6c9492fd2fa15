import { and, eq, type SQL, sql } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import { commit, type Db, isAmong, type Write } from "../../platform/db/client.ts";
import { positionIn } from "../../platform/db/page.ts";
import { cases } from "../../platform/db/schema/evals.ts";
import { casesOf } from "../cases/case.ts";
import type { Case } from "../cases.ts";

export const CASE_STATUSES = cases.status.enumValues;
export type CaseStatus = (typeof CASE_STATUSES)[number];

const among = (skill: string, status: CaseStatus): SQL | undefined =>
  and(eq(cases.skill, skill), eq(cases.status, status));

export async function findCases(db: Db, skill: string, status: CaseStatus): Promise<Case[]> {
  const rows = await db.select({ data: cases.data }).from(cases).where(among(skill, status)).orderBy(positionIn(cases));
  return rows.map(({ data }) => data as Case);
}

/** One statement and one parameter for any number of cases, since D1 allows only 100 parameters. */
function upsert(db: Db, skill: string, status: CaseStatus, list: Case[]): Write {
  const rows = sql`select ${skill}, value ->> 'id', ${status}, value from json_each(${JSON.stringify(list)}) where true`;
  const insert = db.insert(cases).select(rows);
  // A drafted case never displaces one that a person gave.
  if (status === "drafted") return insert.onConflictDoNothing();
  return insert.onConflictDoUpdate({ target: [cases.skill, cases.id], set: { status, data: sql`excluded.data` } });
}

/** The writes that make these the skill's cases. Drafted ones go on waiting. */
export function replaceCasesWrites(db: Db, skill: string, list: Case[]): Write[] {
  return [db.delete(cases).where(among(skill, "accepted")), upsert(db, skill, "accepted", list)];
}

/** The write that offers cases for a person to accept. */
export function draftedCasesWrite(db: Db, skill: string, list: Case[]): Write {
  return upsert(db, skill, "drafted", list);
}

/** Adds to the accepted cases. Repeats, ids and limits are checked over the old and the new together. */
export async function addCases(db: Db, skill: string, added: Case[], also: Write[] = []): Promise<void> {
  const stored = await findCases(db, skill, "accepted");
  const all = casesOf([
    ...stored.map((value) => ({ place: "A stored case", value })),
    ...added.map((value, index) => ({ place: `new case ${index + 1}`, value })),
  ]);
  const unchanged = new Set(stored.map((one) => JSON.stringify(one)));
  const changed = all.filter((one) => !unchanged.has(JSON.stringify(one)));
  await commit(db, [...also, upsert(db, skill, "accepted", changed)]);
}

/** Accepts the drafted cases with these ids, or all of them. Accepting a case twice changes nothing. */
export async function acceptCases(db: Db, skill: string, ids?: string[]): Promise<void> {
  const [drafted, accepted] = await Promise.all([findCases(db, skill, "drafted"), findCases(db, skill, "accepted")]);
  const known = new Set([...drafted, ...accepted].map(({ id }) => id));
  const unknown = ids?.find((id) => !known.has(id));
  if (unknown !== undefined) throw noSuchCase(skill, unknown);
  const chosen = drafted.filter(({ id }) => ids?.includes(id) ?? true);
  if (chosen.length === 0) return;
  const chosenIds = chosen.map(({ id }) => id);
  await addCases(db, skill, chosen, [
    db.delete(cases).where(and(among(skill, "drafted"), isAmong(cases.id, chosenIds))),
  ]);
}

export async function removeCase(db: Db, skill: string, id: string): Promise<void> {
  const removed = await db
    .delete(cases)
    .where(and(eq(cases.skill, skill), eq(cases.id, id)))
    .returning({ id: cases.id });
  if (removed.length === 0) throw noSuchCase(skill, id);
}

export async function removeCases(db: Db, skill: string, status: CaseStatus): Promise<void> {
  await db.delete(cases).where(among(skill, status));
}

function noSuchCase(skill: string, id: string): Problem {
  return new Problem(404, `"${skill}" has no case "${id}". GET /v1/skills/${skill}/cases lists them.`);
}
