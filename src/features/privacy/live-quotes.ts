// Only a person may remove text from a skill. So if a skill's live text quotes erased drafts, the erasure reports that
// text and proposes its removal.

import { and, eq, inArray, sql } from "drizzle-orm";
import { z } from "zod";
import { stableId } from "../../lib/text/hash.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { positionOfErasures, proposals } from "../../platform/db/schema/skills.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { applyPatch, type Change } from "../../skills/change.ts";
import { classifyRisks } from "../../skills/gate.ts";
import { layerName } from "../../skills/layers.ts";
import { learnedRules, stripRuleMarkup, withDateStamp } from "../../skills/learned-rules.ts";
import type { Proposal } from "../../skills/proposals/proposal.ts";
import { ERASURE_SOURCE } from "../../skills/proposals/quoting.ts";
import { submitProposals } from "../../skills/proposals/submit.ts";
import { findLiveVersion } from "../../skills/versions.ts";
import { containsId } from "./quotes.ts";

const REMOVAL_SUMMARY = "Remove text that quotes erased drafts.";
const RESTORE_SUMMARY =
  "Restore the earlier line, since the current one quotes erased drafts. Check that the earlier line is still right.";
const REMOVAL_RISK = { code: "removes_rule", detail: "Removing text from a skill needs a person's approval." };
const EXAMPLE_BLOCK = /<example>[\s\S]*?<\/example>/g;

/** A live change (a rule, a changed line or examples) that quotes erased drafts. */
export const liveQuoteSchema = z.object({
  skill: z.string(),
  layer: z.string().nullable(),
  proposal_id: z.string(),
  since_version: z
    .number()
    .nullable()
    .describe("The first version that contains the change. Stored versions keep the text even after its removal."),
  removal_id: z
    .string()
    .nullable()
    .describe("The proposal that removes the change. Null if the live version no longer has its exact text."),
});
export type LiveQuote = z.infer<typeof liveQuoteSchema>;

/**
 * Proposes removing each live change that quotes erased drafts. Earlier steps of the erasure marked the proposals of
 * those changes, by adding the job's id to `evidence.erasures`.
 */
export async function proposeRemovals(job: Job): Promise<LiveQuote[]> {
  // This repeats the condition of a partial index on proposals exactly, so that SQLite uses the index.
  const hasErasuresField = sql`${positionOfErasures} > 0`;
  const markedProposals = await job.step("live", () =>
    job.db
      .select({ id: proposals.id })
      .from(proposals)
      .where(and(hasErasuresField, containsId(sql`${proposals.evidence} -> 'erasures'`, [job.id])))
      .orderBy(proposals.version, rowidOf(proposals)),
  );
  const quotes: LiveQuote[] = [];
  for (const { id } of markedProposals) quotes.push(...(await job.step(`live:${id}`, () => proposeRemoval(job, id))));
  return quotes;
}

export function describeLiveQuotes(quotes: LiveQuote[]): string {
  const removalCount = new Set(quotes.flatMap(({ removal_id }) => removal_id ?? [])).size;
  const notFoundCount = quotes.filter(({ removal_id }) => !removal_id).length;
  return [
    `The erased drafts are quoted by ${pluralize(quotes.length, "change")} that went live.`,
    removalCount > 0 &&
      `The erasure left the text live, and proposed ${pluralize(removalCount, "removal")} for you to approve.`,
    notFoundCount > 0 && `${notFoundCount} of the changes could not be found word for word in the live version.`,
    notFoundCount > 0 && "Check whether the skill still contains a reworded copy.",
    "Earlier versions, their diffs, these proposals and the list of removed rules still contain the text.",
  ]
    .filter(Boolean)
    .join(" ");
}

async function proposeRemoval(job: Job, id: string): Promise<LiveQuote[]> {
  const { db } = job;
  const [proposal] = (await db.select().from(proposals).where(eq(proposals.id, id))) as Proposal[];
  if (!proposal) return [];
  const { skill, layer } = proposal;
  const quote = { skill, layer, proposal_id: id, since_version: proposal.version, removal_id: null };
  const mergesAndRemovals = (await db
    .select()
    .from(proposals)
    .where(
      and(
        eq(proposals.skill, skill),
        sql`${proposals.layer} is ${layer}`,
        inArray(proposals.source, ["merge", ERASURE_SOURCE]),
      ),
    )
    .orderBy(rowidOf(proposals))) as Proposal[];
  const liveVersion = await findLiveVersion(job, layerName(skill, layer));
  // A merge is a proposal that combines several rules into one.
  const merges = mergesAndRemovals.filter(({ source, status }) => source === "merge" && status === "approved");
  const changes = proposal.changes.flatMap((change) => revertChange(change, liveVersion?.content ?? "", merges));
  if (!liveVersion || changes.length === 0) return [quote];

  const hasSameChanges = (other: Proposal): boolean => JSON.stringify(other.changes) === JSON.stringify(changes);
  const pendingRemoval = mergesAndRemovals.find((other) => other.status === "pending" && hasSameChanges(other));
  if (pendingRemoval) return [{ ...quote, removal_id: pendingRemoval.id }];
  const removal = {
    id: await stableId("prop", job.id, id),
    summary: changes.some(({ new_text }) => new_text) ? RESTORE_SUMMARY : REMOVAL_SUMMARY,
    changes,
    verdict: classifyRisks([REMOVAL_RISK]),
    // `figures` is the stored name of the text that summarises the evidence.
    evidence: { figures: "Drafts from which this text was learned have been erased.", rule_proposal_id: id },
  };
  const origin = { skill, layer, source: ERASURE_SOURCE, job_id: job.id, base_version: liveVersion.version };
  await submitProposals(job, origin, [removal]);
  return [{ ...quote, removal_id: removal.id }];
}

/** Returns the changes that revert whatever part of this change is still in `content`. */
function revertChange({ kind, old_text, new_text }: Change, content: string, merges: Proposal[]): Change[] {
  const replaceIfPresent = (from: string, to = ""): Change[] => {
    const description = to ? RESTORE_SUMMARY : REMOVAL_SUMMARY;
    const change: Change = { kind: to ? "reword" : "delete_rule", description, old_text: from, new_text: to };
    return from && applyPatch(content, change).ok ? [change] : [];
  };
  if (kind === "add_example") {
    // Any earlier examples that this change replaced are not restored, since they may have been erased too.
    const fullRemoval = replaceIfPresent(new_text);
    return fullRemoval.length > 0
      ? fullRemoval
      : (new_text.match(EXAMPLE_BLOCK) ?? []).flatMap((block) => replaceIfPresent(block));
  }
  // A rule may since have been merged into another, so the rule that resulted from the merge is removed too.
  const ruleTexts = [stripRuleMarkup(new_text)];
  for (const { evidence, changes } of merges) {
    const isMerged = (evidence.merged_rules as string[]).some((rule) => ruleTexts.includes(rule));
    if (isMerged) ruleTexts.push(stripRuleMarkup(changes[0]?.new_text ?? ""));
  }
  const liveRules = learnedRules(content).filter(({ text }) => ruleTexts.includes(text));
  if (liveRules.length > 0) return liveRules.flatMap(({ text, date }) => replaceIfPresent(withDateStamp(text, date)));
  return kind === "learned_rule" ? [] : replaceIfPresent(new_text, old_text);
}
