// The `Proposal` type, the queries that read proposals, and helpers that apply a proposal's changes to a text.

import { and, eq, getTableColumns } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import { detectLanguage } from "../../lib/text/language.ts";
import { dateOf } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../../platform/db/page.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import { applyChanges, type Change, type PatchResult } from "../change.ts";
import type { Edit, Risk } from "../gate.ts";
import { splitLayerName } from "../layers.ts";
import type { SkillSettings } from "../settings.ts";
import { newSkillFile, promptOf } from "../skill-file.ts";
import type { Version } from "../versions.ts";

/** The evidence for a change. A feature may add its own fields. */
export interface ProposalEvidence {
  /** One sentence with the numbers that support the change. It must not quote a draft. */
  figures: string;
  /** Passages of drafts and finals. They reach Telegram only if the skill opts in. */
  examples?: (Edit & { draft_id: string })[];
  [field: string]: unknown;
}

export type Proposal = Omit<typeof proposals.$inferSelect, "reasons" | "changes" | "evidence"> & {
  reasons: Risk[];
  changes: Change[];
  evidence: ProposalEvidence;
};

export const PROPOSAL_STATUSES = proposals.status.enumValues;

export function noSuchProposal(id: string): Problem {
  return new Problem("not_found", `There is no proposal "${id}".`, { apiAdvice: "GET /v1/proposals lists them." });
}

export async function requireProposal({ db }: Services, id: string): Promise<Proposal> {
  const [proposal] = await db.select().from(proposals).where(eq(proposals.id, id));
  if (!proposal) throw noSuchProposal(id);
  return proposal as Proposal;
}

export async function listProposals(
  { db }: Services,
  query: PageQuery & { skill?: string; status?: Proposal["status"] },
): Promise<Page<Proposal>> {
  const where = [filterBy(proposals.skill, query.skill), filterBy(proposals.status, query.status)];
  return (await readPage(db, query, { from: proposals, columns: getTableColumns(proposals), where })) as Page<Proposal>;
}

export function countPending({ db }: Services, skill?: string): Promise<number> {
  return db.$count(proposals, and(eq(proposals.status, "pending"), skill ? eq(proposals.skill, skill) : undefined));
}

/** The text that changes are applied to: the live version, or a minimal file if there is no version yet. */
export function baseContent(name: string, live: Pick<Version, "content"> | undefined): string {
  if (live) return live.content;
  const { skill, layer } = splitLayerName(name);
  return layer
    ? "# This writer's own preferences\n"
    : newSkillFile(skill, `Guidelines for ${skill}, learned from edits.`, `# ${skill}`);
}

/**
 * The language to write rules in. If none is configured, it is detected from the skill's prose, or from `fallbackText`
 * if the skill has no prose.
 */
export function ruleLanguage(content: string, settings: SkillSettings, fallbackText: string): string {
  const prose = promptOf(content).replace(/^#.*$/gm, "").trim();
  return settings.language ?? detectLanguage(prose || fallbackText);
}

export function tryApplyChanges(content: string, changes: Change[], settings: SkillSettings): PatchResult {
  const language = ruleLanguage(content, settings, changes.map((change) => change.new_text).join("\n"));
  return applyChanges(content, changes, { date: dateOf(), language });
}

export function applyChangesOrThrow(content: string, changes: Change[], settings: SkillSettings): string {
  const result = tryApplyChanges(content, changes, settings);
  if (!result.ok)
    throw new Problem(
      "edit_conflict",
      `This change no longer applies to the skill's current text. ${result.reason} Reject it, or edit the skill by hand.`,
    );
  return result.content;
}

/**
 * The `source` to record in the version history. A trial only ever proposes a rollback. A learned change is
 * `review_suggestion` if a person approved it, and `auto_evolve` if it was applied automatically.
 */
export function versionSourceOf(proposalSource: string, wasReviewed: boolean): Version["source"] {
  if (proposalSource === "optimize") return "optimize";
  if (proposalSource === "trial") return "rollback";
  return wasReviewed ? "review_suggestion" : "auto_evolve";
}
