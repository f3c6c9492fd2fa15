import { and, eq, isNotNull } from "drizzle-orm";
import { proposals, removedRules } from "../db/schema/skills.ts";
import type { Services } from "../services.ts";
import type { Change } from "./change.ts";
import { learnedRules } from "./rule-lines.ts";

export interface Rule {
  text: string;
  status: "standing" | "pending" | "rejected";
  /** Null for a rule that came with the file, or that a person reworded in it. */
  key: string | null;
  proposal_id: string | null;
}

/**
 * Every rule that a skill has, or was offered. The text decides what stands, so a rule that a person takes out
 * counts as rejected, and stands again if a rollback brings it back.
 */
export async function listRules({ db }: Services, skill: string, content: string): Promise<Rule[]> {
  const [offered, removed] = await db.batch([
    db
      .select({ id: proposals.id, key: proposals.rule_key, status: proposals.status, changes: proposals.changes })
      .from(proposals)
      .where(and(eq(proposals.skill, skill), isNotNull(proposals.rule_key))),
    db.select({ text: removedRules.rule }).from(removedRules).where(eq(removedRules.skill, skill)),
  ]);
  const standing = new Set(learnedRules(content).map(({ text }) => text));
  const rule = (text: string, origin?: (typeof offered)[number]): Rule => ({
    text,
    status: standing.has(text) ? "standing" : origin?.status === "pending" ? "pending" : "rejected",
    key: origin?.key ?? null,
    proposal_id: origin?.id ?? null,
  });
  const proposed = offered.map((origin) => rule((origin.changes as Change[])[0]?.new_text ?? "", origin));
  const others = new Set([...standing, ...removed.map(({ text }) => text)]).difference(
    new Set(proposed.map(({ text }) => text)),
  );
  return [...proposed, ...[...others].map((text) => rule(text))];
}
