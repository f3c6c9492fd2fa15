// Job results and proposals quote the drafts that they are based on. This module removes those quotes when the drafts
// are erased, or when retention deletes their text.

import { and, type Column, eq, gt, inArray, isNotNull, not, or, type SQL, sql } from "drizzle-orm";
import { commit, type Db, isAmong, unindexed, type Write } from "../../platform/db/client.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { positionOfEmptyDraftIds, proposals } from "../../platform/db/schema/skills.ts";
import { outbox } from "../../platform/db/schema/system.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { MIN_OCCURRENCES } from "../../skills/gate.ts";
import type { Proposal } from "../../skills/proposals/proposal.ts";
import {
  hasCopyRisk,
  type RuleProvenance,
  redactRejection,
  ruleMightContainQuotes,
} from "../../skills/proposals/quoting.ts";
import { jobKindsHolding } from "./job-data.ts";

const ROWS_PER_STEP = 20;
const NEVER_LIVE_STATUSES: Proposal["status"][] = ["pending", "held", "rejected"];

/** Retention removes only the drafts' text. Erasure also removes their ids, authors and tags. */
type RemovalMode = "erasure" | "retention";

/** Whether a JSON column contains one of the ids, anywhere or only under `key`. */
export function containsId(json: Column | SQL, ids: string[], key?: string): SQL {
  const isUnderKey = key ? sql`key = ${key}` : sql`true`;
  return sql`exists (select 1 from json_tree(${json}) where ${isUnderKey} and atom in (select value from json_each(${JSON.stringify(ids)})))`;
}

/**
 * The stored record of where a rule came from. It is either a pattern in an analysis's result, or a proposal's evidence
 * plus the gate's reasons.
 */
interface RuleEvidence extends RuleProvenance {
  /** The author to whom the rule is limited, if any. */
  layer?: string | null;
  /** The context tag to which the rule is limited, if any. */
  condition?: unknown;
  /** What found the rule, such as the miner or a model. Absent if the proposal adds few-shot examples. */
  found_by?: string;
  draft_ids?: string[];
  /**
   * A pattern that the analysis found for the first time has an `outcome`, such as `applied`. A pattern that already
   * had a rule has that rule's `status`, which is `standing` if the rule is live.
   */
  outcome?: string;
  status?: string;
  /** If the rule went live and quotes erased drafts, the ids of the jobs that erased those drafts. */
  erasures?: string[];
}

/**
 * Whether the rule was learned from any of these drafts. An empty `draft_ids` means that the first release erased the
 * rule's drafts but left its quotes in place. For such a rule this is true whatever the ids, until an erasure has
 * handled the rule and added its own id to `erasures`.
 */
function isBasedOn({ draft_ids, erasures }: RuleEvidence, ids: Set<string>): boolean {
  return draft_ids?.length === 0 ? !erasures : Boolean(draft_ids?.some((id) => ids.has(id)));
}

/** Whether a rule is limited to an author or a tag, and was learned from these drafts alone. */
function isScopedRuleOnlyFrom({ layer, condition, draft_ids = [] }: RuleEvidence, ids: Set<string>): boolean {
  return Boolean(layer || condition) && draft_ids.length > 0 && draft_ids.every((id) => ids.has(id));
}

/**
 * Wording that also appears in enough other drafts is not personal data. If the rule only replaces words with others of
 * the same meaning, one other draft is enough. Few-shot examples, feedback comments and passages that a model copied
 * are never common wording, since each comes from a single draft.
 */
function isCommonWording({ basis, found_by, reasons = [], draft_ids = [] }: RuleEvidence, ids: Set<string>): boolean {
  if (!found_by || basis === "feedback" || (found_by === "model" && hasCopyRisk(reasons))) return false;
  return draft_ids.filter((id) => !ids.has(id)).length >= (basis === "same_meaning" ? 1 : MIN_OCCURRENCES);
}

function quotesDrafts(rule: RuleEvidence, ids: Set<string>): boolean {
  return isBasedOn(rule, ids) && ruleMightContainQuotes(rule) && !isCommonWording(rule, ids);
}

/**
 * Both modes remove a rule that quotes the drafts, except that retention keeps a pattern whose rule went live. Erasure
 * also removes a rule that is limited to an author or a tag, if it was learned from these drafts alone.
 */
function mustRemove(rule: RuleEvidence, ids: Set<string>, mode: RemovalMode): boolean {
  if (mode === "erasure") return quotesDrafts(rule, ids) || isScopedRuleOnlyFrom(rule, ids);
  return quotesDrafts(rule, ids) && rule.outcome !== "applied" && rule.status !== "standing";
}

/**
 * Clears what a model wrote about a rule, such as its reason for the rule. These remarks may quote the drafts, since
 * the gate checks only the rule itself for quotes.
 */
function withoutModelRemarks<Rule extends RuleEvidence>(rule: Rule, ids: Set<string>): Rule {
  const clearedRemarks = { name: "", change: "", reason: "", fallback_wording: undefined };
  const involvesModel = rule?.found_by === "model" || rule?.basis === "model_checked";
  return involvesModel && isBasedOn(rule, ids) ? { ...rule, ...clearedRemarks } : rule;
}

/** A deep copy of a JSON value, without the list items that quote these drafts. `key` is the value's property name. */
function withoutDrafts(value: unknown, ids: Set<string>, mode: RemovalMode, key?: string): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (!Array.isArray(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [name, withoutDrafts(inner, ids, mode, name)]),
    );
  }
  // Ids are removed only from `draft_ids`, since apps choose ids that may equal a word or number in another list.
  if (key === "draft_ids") return mode === "erasure" ? value.filter((id) => !ids.has(id)) : value;
  // A near miss may quote any draft that the model read, so an erasure removes every near miss.
  if (key === "near_misses")
    return mode === "erasure"
      ? []
      : value.filter(({ draft_ids = [] }: RuleEvidence) => !draft_ids.some((id) => ids.has(id)));
  const isRemoved = (item: { draft_id?: string; id?: string } & RuleEvidence): boolean =>
    ids.has(item?.draft_id ?? "") ||
    (item && ((mode === "erasure" && ids.has(item.id ?? "")) || mustRemove(item, ids, mode)));
  return value
    .filter((item) => !isRemoved(item))
    .map((item) => withoutDrafts(withoutModelRemarks(item, ids), ids, mode));
}

/** Removes the quotes of these drafts from a skill's job results and proposals. */
export async function removeQuotes(
  job: Job,
  stepKey: string,
  skill: string,
  draftIds: string[],
  mode: RemovalMode,
): Promise<void> {
  const hasNearMisses = mode === "erasure" ? sql`json_array_length(${jobs.result}, '$.near_misses') > 0` : undefined;
  const rowIds = await job.step(`${stepKey}:citing`, () =>
    findJobAndProposalIds(
      job,
      and(eq(jobs.skill, skill), or(containsId(jobs.result, draftIds), hasNearMisses)),
      and(eq(proposals.skill, skill), containsId(proposals.evidence, draftIds)),
    ),
  );
  await redactRows(job, stepKey, rowIds, draftIds, mode);
}

/** Erasure in the first release deleted drafts but left the quotes from them. This removes those, in every skill. */
export async function removeOrphanedQuotes(job: Job): Promise<void> {
  // These rows are recognised by an empty `draft_ids` list. The conditions repeat those of two partial indexes exactly.
  const hasEmptyDraftIds = (column: "evidence" | "result"): SQL => gt(positionOfEmptyDraftIds(column), sql`0`);
  // The stored step key "left" refers to the quotes that were left behind.
  const rowIds = await job.step("left", () =>
    findJobAndProposalIds(job, hasEmptyDraftIds("result"), hasEmptyDraftIds("evidence")),
  );
  await redactRows(job, "left", rowIds, [], "erasure");
}

async function findJobAndProposalIds(
  job: Job,
  jobFilter: SQL | undefined,
  proposalFilter: SQL | undefined,
): Promise<string[]> {
  const { db } = job;
  const holdsDrafts = inArray(unindexed(jobs.kind), jobKindsHolding(job, "drafts"));
  const rows = await db.batch([
    db.select({ id: jobs.id }).from(jobs).where(and(holdsDrafts, jobFilter)),
    db.select({ id: proposals.id }).from(proposals).where(proposalFilter),
  ]);
  return rows.flat().map(({ id }) => id);
}

async function redactRows(
  job: Job,
  stepKey: string,
  rowIds: string[],
  draftIds: string[],
  mode: RemovalMode,
): Promise<void> {
  const { db } = job;
  for (let offset = 0; offset < rowIds.length; offset += ROWS_PER_STEP) {
    const page = rowIds.slice(offset, offset + ROWS_PER_STEP);
    await job.step(`${stepKey}:quotes:${offset}`, async () => {
      const [jobRows, proposalRows] = await db.batch([
        db.select({ id: jobs.id, result: jobs.result }).from(jobs).where(isAmong(jobs.id, page)),
        db.select().from(proposals).where(isAmong(proposals.id, page)),
      ]);
      const ids = new Set([
        ...draftIds,
        ...(mode === "erasure" ? [] : await findExpiredDraftIds(job, [jobRows, proposalRows])),
      ]);
      await commit(db, [
        ...jobRows.map(({ id, result }) =>
          db
            .update(jobs)
            .set({ result: withoutDrafts(result, ids, mode) })
            .where(eq(jobs.id, id)),
        ),
        ...(proposalRows as Proposal[]).flatMap((proposal) => redactProposal(job, proposal, ids, mode)),
      ]);
    });
  }
}

/**
 * Finds the drafts that these rows cite and whose text has already expired. A rule's drafts expire on different days,
 * and those that expired earlier must not count as evidence that its wording is common.
 */
async function findExpiredDraftIds({ db }: Job, rows: unknown): Promise<string[]> {
  const isExpired = and(isAmong(drafts.id, [...new Set(draftIdsIn(rows))]), isNotNull(drafts.text_dropped_at));
  return (await db.select({ id: drafts.id }).from(drafts).where(isExpired)).map(({ id }) => id);
}

function draftIdsIn(value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => (key === "draft_ids" ? inner : draftIdsIn(inner)));
}

/**
 * Removes the quotes from a proposal's evidence. If the proposal's change went live and quotes the drafts, the erasure
 * job's id is added to `erasures`, so that `proposeRemovals` later proposes removing the change.
 */
function redactProposal(job: Job, proposal: Proposal, ids: Set<string>, mode: RemovalMode): Write[] {
  const { db } = job;
  const { id, reasons, changes, evidence } = proposal;
  const rule = { ...evidence, reasons } as RuleEvidence;
  const needsRemoval = mustRemove(rule, ids, mode);
  const redactedEvidence = withoutModelRemarks(evidence as RuleEvidence, ids);
  const erasures = needsRemoval && mode === "erasure" ? [...(rule.erasures ?? []), job.id] : rule.erasures;
  const update = db.update(proposals).set({
    evidence: { ...(withoutDrafts(redactedEvidence, ids, mode) as object), erasures },
    ...(redactedEvidence !== evidence && { changes: changes.map((change) => ({ ...change, description: "" })) }),
  });
  return [
    update.where(eq(proposals.id, id)),
    cancelUnsentMessages(db, messageQuotesProposal(proposal)),
    ...(needsRemoval ? removeIfNeverLive(db, proposal) : []),
  ];
}

/**
 * Deletes the proposal if it never went live. A rejected proposal is kept, redacted, if it is needed to stop the same
 * rule or examples from being proposed again.
 */
function removeIfNeverLive(db: Db, proposal: Proposal): Write[] {
  const blocksReproposal = sql`(${proposals.status} = 'rejected' and (${proposals.rule_key} is not null or ${proposals.source} = 'examples'))`;
  return [
    cancelMessagesAboutProposals(db, wasNeverLive(proposal.id)),
    db.delete(proposals).where(and(wasNeverLive(proposal.id), not(blocksReproposal))),
    db.update(proposals).set(redactRejection(proposal)).where(wasNeverLive(proposal.id)),
  ];
}

/**
 * Matches the proposal if it never went live. A person may approve it at any moment, so the status must be checked in
 * the same SQL statement as the write.
 */
export function wasNeverLive(id: string): SQL | undefined {
  return and(eq(proposals.id, id), inArray(proposals.status, NEVER_LIVE_STATUSES));
}

/** Deletes proposals, and the unsent messages about them. */
export function deleteProposals(db: Db, condition: SQL | undefined): Write[] {
  return [cancelMessagesAboutProposals(db, condition), db.delete(proposals).where(condition)];
}

function cancelMessagesAboutProposals(db: Db, condition: SQL | undefined): Write {
  const isAboutProposal = sql`exists (select 1 from ${proposals} where ${condition} and instr(${outbox.id}, ${proposals.id}) > 0)`;
  return cancelUnsentMessages(db, isAboutProposal);
}

/**
 * Matches the outbox messages that quote this proposal. A message from the first release has no `quoted_proposals`, but
 * its id contains the id of one proposal. If that message's id starts with `applied:`, the message announces a new
 * version, and so quotes every proposal that went into that version.
 */
function messageQuotesProposal({ id, skill, layer, version }: Proposal): SQL {
  const announcesVersion = sql`quoted_proposals is null and exists (select 1 from ${proposals}
    where proposals.id = replace(outbox.id, 'applied:', '') and skill = ${skill} and layer is ${layer} and version = ${version})`;
  return sql`(instr(coalesce(${outbox.quoted_proposals}, ${outbox.id}), ${id}) > 0 or ${announcesVersion})`;
}

/** Cancels the matching outbox messages that are still unsent, and clears their text. */
function cancelUnsentMessages(db: Db, condition: SQL): Write {
  return db
    .update(outbox)
    .set({ due_at: null, html: "" })
    .where(and(gt(outbox.due_at, ""), condition));
}
