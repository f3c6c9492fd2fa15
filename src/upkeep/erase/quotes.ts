// Analyses and proposals quote the drafts that they rest on. These take such quotes out again.
import { and, type Column, eq, gt, inArray, or, type SQL, sql } from "drizzle-orm";
import { commit, type Db, isAmong, type Write } from "../../db/client.ts";
import { jobs } from "../../db/schema/jobs.ts";
import { proposals } from "../../db/schema/skills.ts";
import { outbox } from "../../db/schema/telegram.ts";
import type { Job } from "../../runner/job.ts";
import type { Proposal } from "../../skills/proposals/proposal.ts";
import { type LearnedRule, mayQuote } from "../../skills/proposals/quoting.ts";

const ROWS_A_STEP = 20;
const NEVER_LIVE: Proposal["status"][] = ["pending", "held", "rejected"];

/** Whether a JSON column holds one of the ids: anywhere, or with `key`, under that key. */
export function mentions(json: Column | SQL, ids: string[], key?: string): SQL {
  const isUnderKey = key ? sql`key = ${key}` : sql`true`;
  return sql`exists (select 1 from json_tree(${json}) where ${isUnderKey} and atom in (select value from json_each(${JSON.stringify(ids)})))`;
}

/** A pattern in an analysis, or a proposal's evidence with its reasons. */
interface Learned extends LearnedRule {
  layer?: string | null;
  condition?: unknown;
  draft_ids?: string[];
  /** The erasures that found it live. */
  erasures?: string[];
}

/** One with no drafts left lost them to an erasure of the first release, which left such quotes in place. */
function restsOn({ draft_ids, erasures }: Learned, ids: Set<string>): boolean {
  return draft_ids?.length === 0 ? !erasures : Boolean(draft_ids?.some((id) => ids.has(id)));
}

/** Whether a pattern names an author or a tag, and rests on these drafts alone. */
function isTheirsAlone({ layer, condition, draft_ids = [] }: Learned, ids: Set<string>): boolean {
  return Boolean(layer || condition) && draft_ids.length > 0 && draft_ids.every((id) => ids.has(id));
}

function mustGo(rule: Learned, ids: Set<string>): boolean {
  return (restsOn(rule, ids) && mayQuote(rule)) || isTheirsAlone(rule, ids);
}

/** A plain word for another is nobody's own while other drafts show it too, and is no reason to remove a live rule. */
function needsRemoval(rule: Learned, ids: Set<string>): boolean {
  const isCommon = rule.basis === "same_meaning" && rule.draft_ids?.some((id) => !ids.has(id));
  return mustGo(rule, ids) && !isCommon;
}

/** The gate checks a model's rule for quotes, but not what the model said about it. */
function withoutRemarks<Rule extends Learned>(rule: Rule, ids: Set<string>): Rule {
  const remarks = { name: "", change: "", reason: "", second_wording: undefined };
  return rule?.basis === "model_checked" && restsOn(rule, ids) ? { ...rule, ...remarks } : rule;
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
    return isErasure ? [] : value.filter(({ draft_ids = [] }: Learned) => !draft_ids.some((id) => ids.has(id)));
  const goes = (item: { draft_id?: string; id?: string } & Learned): boolean =>
    ids.has(item?.draft_id ?? "") || (isErasure && item && (ids.has(item.id ?? "") || mustGo(item, ids)));
  return value
    .filter((item) => !goes(item))
    .map((item) => withoutDrafts(isErasure ? withoutRemarks(item, ids) : item, ids, isErasure));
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
  const lacksDrafts = (json: Column): SQL =>
    sql`exists (select 1 from json_tree(${json}) where key = 'draft_ids' and value = '[]')`;
  const cites = (json: Column): SQL | undefined =>
    isErasure ? or(mentions(json, draftIds), lacksDrafts(json)) : mentions(json, draftIds, "draft_id");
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
      await commit(db, [
        ...results.map(({ id, result }) =>
          db
            .update(jobs)
            .set({ result: withoutDrafts(result, ids, isErasure) })
            .where(eq(jobs.id, id)),
        ),
        ...(offers as Proposal[]).flatMap((offer) => (isErasure ? eraseFrom : expireIn)(job, offer, ids)),
      ]);
    });
  }
}

function expireIn({ db }: Job, { id, evidence }: Proposal, ids: Set<string>): Write[] {
  const update = db.update(proposals).set({ evidence: withoutDrafts(evidence, ids, false) });
  return [update.where(eq(proposals.id, id)), withdrawMessages(db, isQuoting(id))];
}

/** A proposal that went live and quotes the drafts is marked with the erasure, which later proposes its removal. */
function eraseFrom(job: Job, { id, reasons, changes, evidence }: Proposal, ids: Set<string>): Write[] {
  const { db } = job;
  const rule = { ...evidence, reasons } as Learned;
  const kept = withoutRemarks(evidence as Learned, ids);
  const erasures = needsRemoval(rule, ids) ? [...(rule.erasures ?? []), job.id] : rule.erasures;
  const update = db.update(proposals).set({
    evidence: { ...(withoutDrafts(kept, ids, true) as object), erasures },
    ...(kept !== evidence && { changes: changes.map((change) => ({ ...change, description: "" })) }),
  });
  return [
    update.where(eq(proposals.id, id)),
    withdrawMessages(db, isQuoting(id)),
    ...(mustGo(rule, ids) ? deleteProposals(db, isNeverLive(id)) : []),
  ];
}

/** Tested in the statement, since a person may approve the proposal at any moment. */
export function isNeverLive(id: string): SQL | undefined {
  return and(eq(proposals.id, id), inArray(proposals.status, NEVER_LIVE));
}

/** Deletes proposals, and the unsent messages about them. */
export function deleteProposals(db: Db, which: SQL | undefined): Write[] {
  const isAboutOne = sql`exists (select 1 from ${proposals} where ${which} and instr(${outbox.id}, ${proposals.id}) > 0)`;
  return [withdrawMessages(db, isAboutOne), db.delete(proposals).where(which)];
}

/** A message of the first release does not say what it quotes, but its id names its proposal. */
function isQuoting(proposalId: string): SQL {
  return sql`instr(coalesce(${outbox.quoted_proposals}, ${outbox.id}), ${proposalId}) > 0`;
}

function withdrawMessages(db: Db, which: SQL): Write {
  return db
    .update(outbox)
    .set({ due_at: null, html: "" })
    .where(and(gt(outbox.due_at, ""), which));
}
