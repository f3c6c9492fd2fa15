import { and, eq, inArray, sql } from "drizzle-orm";
import type { Services } from "../../platform/config/env.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import type { Proposal } from "../../skills/proposals/proposal.ts";

/** The proposals that went into one version of a skill or a layer. */
export function proposalsIn(
  { db }: Services,
  { skill, layer, version }: Pick<Proposal, "skill" | "layer"> & { version: number },
): Promise<(Pick<Proposal, "id" | "summary" | "status"> & { figures: string })[]> {
  const { id, summary, status } = proposals;
  return db
    .select({ id, summary, status, figures: sql<string>`${proposals.evidence} ->> 'figures'` })
    .from(proposals)
    .where(
      and(
        eq(proposals.skill, skill),
        inArray(status, ["applied", "approved", "undone"]),
        sql`${proposals.layer} is ${layer}`,
        eq(proposals.version, version),
      ),
    );
}
