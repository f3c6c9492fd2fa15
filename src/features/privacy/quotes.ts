// Analyses and proposals quote the drafts that they rest on. These take such quotes out again.

import { and, type Column, eq, gt, inArray, isNotNull, not, or, type SQL, sql } from "drizzle-orm";
import { commit, type Db, isAmong, unindexed, type Write } from "../../platform/db/client.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { emptyDraftIdsAt, proposals, sharedHabits } from "../../platform/db/schema/skills.ts";
import { outbox } from "../../platform/db/schema/system.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { MIN_OCCURRENCES } from "../../skills/gate.ts";
import type { Proposal } from "../../skills/proposals/proposal.ts";
import { hasCopyRisk, mayQuote, type RuleProvenance, redactRejection } from "../../skills/proposals/quoting.ts";
import { kindsHolding } from "./job-data.ts";

const ROWS_A_STEP = 20;
const NEVER_LIVE: Proposal["status"][] = ["pending", "held", "rejected"];

/** Whether a JSON column holds one of the ids: anywhere, or with `key`, under that key. */
export function mentions(json: Column | SQL, ids: string[], key?: string): SQL {
  const isUnderKey = key ? sql`key = ${key}` : sql`true`;
  return sql`exists (select 1 from json_tree(${json}) where ${isUnderKey} and atom in (select value from json_each(${JSON.stringify(ids)})))`;
}

/** A pattern in an analysis, or a proposal's evidence with its reasons. */
interface Learned extends RuleProvenance {
  layer?: string | null;
  condition?: unknown;
  found_by?: string;
  draft_ids?: string[];
  /** What became of a new pattern, and of the rule for a known one. */
  outcome?: string;
  status?: string;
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

/**
 * Words that enough other drafts show too are nobody's own, and for a plain replacement one draft is enough.
 * That is never so of examples, of a comment, or of a passage that a model copied: each comes from one draft.
 */
function isCommon({ basis, found_by, reasons = [], draft_ids = [] }: Learned, ids: Set<string>): boolean {
  if (!found_by || basis === "feedback" || (found_by === "model" && hasCopyRisk(reasons))) return false;
  return draft_ids.filter((id) => !ids.has(id)).length >= (basis === "same_meaning" ? 1 : MIN_OCCURRENCES);
}

function quotes(rule: Learned, ids: Set<string>): boolean {
  return restsOn(rule, ids) && mayQuote(rule) && !isCommon(rule, ids);
}

/** Retention keeps authors and tags, and the pattern of a rule that went live. */
function mustGo(rule: Learned, ids: Set<string>, isErasure: boolean): boolean {
  if (isErasure) return quotes(rule, ids) || isTheirsAlone(rule, ids);
  return quotes(rule, ids) && rule.outcome !== "applied" && rule.status !== "standing";
}

/** The gate checks a model's rule for quotes, but not what the model said about it. */
function withoutRemarks<Rule extends Learned>(rule: Rule, ids: Set<string>): Rule {
  const remarks = { name: "", change: "", reason: "", second_wording: undefined };
  const isModels = rule?.found_by === "model" || rule?.basis === "model_checked";
  return isModels && restsOn(rule, ids) ? { ...rule, ...remarks } : rule;
}

/** A copy without the list items that quote these drafts. With `isErasure`, their ids go too. */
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
    ids.has(item?.draft_id ?? "") || (item && ((isErasure && ids.has(item.id ?? "")) || mustGo(item, ids, isErasure)));
  return value.filter((item) => !goes(item)).map((item) => withoutDrafts(withoutRemarks(item, ids), ids, isErasure));
}

/** Takes these drafts out of a skill's analyses and proposals. */
export async function removeQuotes(
  job: Job,
  key: string,
  skill: string,
  draftIds: string[],
  isErasure: boolean,
): Promise<void> {
  const mayCiteInMiss = isErasure ? sql`json_array_length(${jobs.result}, '$.near_misses') > 0` : undefined;
  const citing = await job.step(`${key}:citing`, () =>
    findRows(
      job,
      and(eq(jobs.skill, skill), or(mentions(jobs.result, draftIds), mayCiteInMiss)),
      and(eq(proposals.skill, skill), mentions(proposals.evidence, draftIds)),
    ),
  );
  await cleanRows(job, key, citing, draftIds, isErasure);
}

/** Takes out, in every skill, the quotes that an erasure of the first release left without their drafts. */
export async function removeLeftQuotes(job: Job): Promise<void> {
  const left = await job.step("left", () =>
    findRows(job, gt(emptyDraftIdsAt("result"), sql`0`), gt(emptyDraftIdsAt("evidence"), sql`0`)),
  );
  await cleanRows(job, "left", left, [], true);
}

async function findRows(job: Job, isJob: SQL | undefined, isProposal: SQL | undefined): Promise<string[]> {
  const { db } = job;
  const holdsDrafts = inArray(unindexed(jobs.kind), kindsHolding(job, "drafts"));
  const found = await db.batch([
    db.select({ id: jobs.id }).from(jobs).where(and(holdsDrafts, isJob)),
    db.select({ id: proposals.id }).from(proposals).where(isProposal),
  ]);
  return found.flat().map(({ id }) => id);
}

async function cleanRows(job: Job, key: string, rows: string[], draftIds: string[], isErasure: boolean): Promise<void> {
  const { db } = job;
  for (let from = 0; from < rows.length; from += ROWS_A_STEP) {
    const page = rows.slice(from, from + ROWS_A_STEP);
    await job.step(`${key}:quotes:${from}`, async () => {
      const [results, offers] = await db.batch([
        db.select({ id: jobs.id, result: jobs.result }).from(jobs).where(isAmong(jobs.id, page)),
        db.select().from(proposals).where(isAmong(proposals.id, page)),
      ]);
      const ids = new Set([...draftIds, ...(isErasure ? [] : await findExpired(job, [results, offers]))]);
      await commit(db, [
        ...results.map(({ id, result }) =>
          db
            .update(jobs)
            .set({ result: withoutDrafts(result, ids, isErasure) })
            .where(eq(jobs.id, id)),
        ),
        ...(offers as Proposal[]).flatMap((offer) => cleanProposal(job, offer, ids, isErasure)),
      ]);
    });
  }
}

/** A rule's drafts expire on different days, and those that did so earlier no longer show its words. */
async function findExpired({ db }: Job, rows: unknown): Promise<string[]> {
  const isExpired = and(isAmong(drafts.id, [...new Set(draftIdsIn(rows))]), isNotNull(drafts.text_dropped_at));
  return (await db.select({ id: drafts.id }).from(drafts).where(isExpired)).map(({ id }) => id);
}

function draftIdsIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => (key === "draft_ids" ? inner : draftIdsIn(inner)));
}

/** An erasure marks a proposal that went live and quotes the drafts, and later proposes its removal. */
function cleanProposal(job: Job, proposal: Proposal, ids: Set<string>, isErasure: boolean): Write[] {
  const { db } = job;
  const { id, reasons, changes, evidence } = proposal;
  const rule = { ...evidence, reasons } as Learned;
  const goes = mustGo(rule, ids, isErasure);
  const kept = withoutRemarks(evidence as Learned, ids);
  const erasures = goes && isErasure ? [...(rule.erasures ?? []), job.id] : rule.erasures;
  const update = db.update(proposals).set({
    evidence: { ...(withoutDrafts(kept, ids, isErasure) as object), erasures },
    ...(kept !== evidence && { changes: changes.map((change) => ({ ...change, description: "" })) }),
  });
  return [
    update.where(eq(proposals.id, id)),
    withdrawMessages(db, isQuoting(proposal)),
    ...(goes ? dropNeverLive(db, proposal) : []),
  ];
}

/** A rejection that keeps a rule or examples from being proposed again stays, without its words. */
function dropNeverLive(db: Db, proposal: Proposal): Write[] {
  const isRefusal = sql`(${proposals.status} = 'rejected' and (${proposals.rule_key} is not null or ${proposals.source} = 'examples'))`;
  return [
    withdrawMessagesAbout(db, isNeverLive(proposal.id)),
    db.delete(proposals).where(and(isNeverLive(proposal.id), not(isRefusal))),
    db.update(proposals).set(redactRejection(proposal)).where(isNeverLive(proposal.id)),
  ];
}

/** A shared habit is a copy from proposals, with their words and their author or tag, so it goes with the last of them. */
export async function removeLoneHabits({ db }: Job): Promise<void> {
  const isLone = sql`not exists (select 1 from ${proposals} where rule_key = shared_habits.key)`;
  await commit(db, [db.delete(sharedHabits).where(isLone)]);
}

/** Tested in the statement, since a person may approve the proposal at any moment. */
export function isNeverLive(id: string): SQL | undefined {
  return and(eq(proposals.id, id), inArray(proposals.status, NEVER_LIVE));
}

/** Deletes proposals, and the unsent messages about them. */
export function deleteProposals(db: Db, which: SQL | undefined): Write[] {
  return [withdrawMessagesAbout(db, which), db.delete(proposals).where(which)];
}

function withdrawMessagesAbout(db: Db, which: SQL | undefined): Write {
  const isAboutOne = sql`exists (select 1 from ${proposals} where ${which} and instr(${outbox.id}, ${proposals.id}) > 0)`;
  return withdrawMessages(db, isAboutOne);
}

/**
 * Matches the messages that quote this proposal. The first release did not store `quoted_proposals`. Its message ids
 * name one proposal, and an `applied:` message also quotes the others that went into the same version.
 */
function isQuoting({ id, skill, layer, version }: Proposal): SQL {
  const announcesVersion = sql`quoted_proposals is null and exists (select 1 from ${proposals}
    where proposals.id = replace(outbox.id, 'applied:', '') and skill = ${skill} and layer is ${layer} and version = ${version})`;
  return sql`(instr(coalesce(${outbox.quoted_proposals}, ${outbox.id}), ${id}) > 0 or ${announcesVersion})`;
}

function withdrawMessages(db: Db, which: SQL): Write {
  return db
    .update(outbox)
    .set({ due_at: null, html: "" })
    .where(and(gt(outbox.due_at, ""), which));
}
