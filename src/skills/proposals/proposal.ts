import { and, eq, getTableColumns } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../../platform/db/page.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import type { Change } from "../change.ts";
import type { Edit, Risk } from "../gate.ts";

/** Why a change is worth making. A feature may add fields of its own. */
export interface Evidence {
  /** The figures in one sentence, which quotes no draft. */
  figures: string;
  /** Passages of drafts and finals. They reach Telegram only if the skill opts in. */
  examples?: (Edit & { draft_id: string })[];
  [more: string]: unknown;
}

export type Proposal = Omit<typeof proposals.$inferSelect, "reasons" | "changes" | "evidence"> & {
  reasons: Risk[];
  changes: Change[];
  evidence: Evidence;
};

export const PROPOSAL_STATUSES = proposals.status.enumValues;

export async function requireProposal({ db }: Services, id: string): Promise<Proposal> {
  const [proposal] = await db.select().from(proposals).where(eq(proposals.id, id));
  if (!proposal) throw new Problem(404, `There is no proposal "${id}". GET /v1/proposals lists them.`);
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
