// Analyses and proposals quote the drafts that they rest on. These take such quotes out again.
import { and, type Column, eq, inArray, or, type SQL, sql } from "drizzle-orm";
import { commit, isAmong } from "../../db/client.ts";
import { jobs } from "../../db/schema/jobs.ts";
import { proposals } from "../../db/schema/skills.ts";
import { outbox } from "../../db/schema/telegram.ts";
import type { Job } from "../../runner/job.ts";
import type { Risk } from "../../skills/gate.ts";

const ROWS_A_STEP = 20;
/** A rule that was risky for any other reason may itself hold something of a draft. */
const HARMLESS_RISKS = [
  "low_frequency",
  "category",
  "auto_apply_off",
  "too_many_rules",
  "contradiction",
  "other_skills",
];

/** Whether a JSON column holds one of the ids: anywhere, or with `key`, under that key. */
export function mentions(json: Column, ids: string[], key?: string): SQL {
  const isUnderKey = key ? sql`key = ${key}` : sql`true`;
  return sql`exists (select 1 from json_tree(${json}) where ${isUnderKey} and atom in (select value from json_each(${JSON.stringify(ids)})))`;
}

interface Quoting {
  layer?: string | null;
  condition?: unknown;
  reasons?: Risk[];
  basis?: string;
  draft_ids?: string[];
}

/** Whether a rule that never went live may itself quote one of these drafts. */
function mayQuote({ reasons = [], draft_ids = [], basis }: Quoting, ids: Set<string>): boolean {
  const isDoubtful = basis === "feedback" || reasons.some(({ code }) => !HARMLESS_RISKS.includes(code));
  return isDoubtful && draft_ids.some((id) => ids.has(id));
}

/** Whether a pattern names an author or a tag, and rests on these drafts alone. */
function isTheirsAlone({ layer, condition, draft_ids = [] }: Quoting, ids: Set<string>): boolean {
  return Boolean(layer || condition) && draft_ids.length > 0 && draft_ids.every((id) => ids.has(id));
}

function mustGo(rule: Quoting, ids: Set<string>): boolean {
  return mayQuote(rule, ids) || isTheirsAlone(rule, ids);
}

/** A copy without the list items that quote these drafts. With `isErasure`, their ids and such rules go too. */
export function withoutDrafts(value: unknown, ids: Set<string>, isErasure: boolean, key?: string): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (!Array.isArray(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [name, withoutDrafts(inner, ids, isErasure, name)]),
    );
  }
  // An app chooses its ids, so a word or a number in any other list may equal one by chance.
  if (key === "draft_ids") return isErasure ? value.filter((id) => !ids.has(id)) : value;
  // A near miss may quote any draft that the model read, and is not worth the doubt.
  if (key === "near_misses")
    return isErasure ? [] : value.filter(({ draft_ids = [] }: Quoting) => !draft_ids.some((id) => ids.has(id)));
  const goes = (item: { draft_id?: string; id?: string } & Quoting): boolean =>
    ids.has(item?.draft_id ?? "") || (isErasure && item && (ids.has(item.id ?? "") || mustGo(item, ids)));
  return value.filter((item) => !goes(item)).map((item) => withoutDrafts(item, ids, isErasure));
}

/** Takes these drafts out of a skill's analyses and proposals, a few rows a step. */
export async function removeQuotes(
  job: Job,
  key: string,
  skill: string,
  draftIds: string[],
  isErasure: boolean,
): Promise<void> {
  const { db } = job;
  const ids = new Set(draftIds);
  const cites = (json: Column): SQL => mentions(json, draftIds, isErasure ? undefined : "draft_id");
  const mayCiteInMiss = and(
    sql`json_array_length(${jobs.result}, '$.near_misses') > 0`,
    isErasure ? undefined : mentions(jobs.result, draftIds),
  );
  const citing = await job.step(`${key}:citing`, async () => {
    const [inJobs, inProposals] = await db.batch([
      db
        .select({ id: jobs.id })
        .from(jobs)
        .where(
          and(eq(jobs.skill, skill), inArray(jobs.kind, ["learn", "agreement"]), or(cites(jobs.result), mayCiteInMiss)),
        ),
      db
        .select({ id: proposals.id })
        .from(proposals)
        .where(and(eq(proposals.skill, skill), cites(proposals.evidence))),
    ]);
    return [...inJobs, ...inProposals].map(({ id }) => id);
  });

  for (let from = 0; from < citing.length; from += ROWS_A_STEP) {
    const page = citing.slice(from, from + ROWS_A_STEP);
    await job.step(`${key}:quotes:${from}`, async () => {
      const [results, offers] = await db.batch([
        db.select({ id: jobs.id, result: jobs.result }).from(jobs).where(isAmong(jobs.id, page)),
        db.select().from(proposals).where(isAmong(proposals.id, page)),
      ]);
      const going = offers.filter(
        ({ status, reasons, evidence }) =>
          isErasure &&
          ["pending", "held", "rejected"].includes(status) &&
          mustGo({ ...(evidence as Quoting), reasons: reasons as Risk[] }, ids),
      );
      const tellsOf = (some: { id: string }[]): SQL =>
        isAmong(
          outbox.id,
          some.flatMap(({ id }) => [`ask:${id}`, `applied:${id}`]),
        );
      // Only an excerpt of a draft is struck through. A message without one can still go out.
      const isWithdrawn = or(tellsOf(going), and(tellsOf(offers), sql`instr(${outbox.html}, '<s>') > 0`));
      await commit(db, [
        ...results.map(({ id, result }) =>
          db
            .update(jobs)
            .set({ result: withoutDrafts(result, ids, isErasure) })
            .where(eq(jobs.id, id)),
        ),
        ...offers.map(({ id, evidence }) =>
          going.some((gone) => gone.id === id)
            ? db.delete(proposals).where(eq(proposals.id, id))
            : db
                .update(proposals)
                .set({ evidence: withoutDrafts(evidence, ids, isErasure) })
                .where(eq(proposals.id, id)),
        ),
        db.update(outbox).set({ due_at: null, html: "" }).where(isWithdrawn),
      ]);
    });
  }
}
