import { and, asc, eq, inArray, ne, sql } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { positionIn } from "../../platform/db/page.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import { applyPatch, type Change } from "../change.ts";
import { splitLayerName } from "../layers.ts";
import { decideOnce, type Plan, publish } from "../publish.ts";
import { removeLearnedRule } from "../rule-lines.ts";
import { requireVersion, type Version } from "../versions.ts";
import type { Decider } from "./decide.ts";
import type { Proposal } from "./proposal.ts";

/** Takes back the proposals that made a version of a skill or a layer, and spares whatever has been changed since. */
export async function undoVersion(
  services: Services,
  name: string,
  version: number,
  decider: Decider,
): Promise<Version> {
  await requireVersion(services, name, version);
  return (await publish(services, name, (live) => planUndo(services, live as Version, version, decider))) as Version;
}

export async function planUndo(services: Services, live: Version, version: number, decider: Decider): Promise<Plan> {
  const { db } = services;
  const { skill, layer } = splitLayerName(live.skill);
  const madeIt = and(
    eq(proposals.skill, skill),
    sql`${proposals.layer} is ${layer}`,
    eq(proposals.version, version),
    inArray(proposals.status, ["applied", "approved", "undone"]),
    // An approval of what already stood names the version that was live, but had no part in it.
    ne(proposals.diff, ""),
  );
  const made = (await db
    .select()
    .from(proposals)
    .where(madeIt)
    .orderBy(asc(positionIn(proposals)))) as Proposal[];
  if (made.length === 0) {
    throw new Problem(409, `No proposal made version ${version}. Roll back to an earlier version instead.`);
  }
  if (made.every(({ status }) => status === "undone")) return {};

  const isUntouched = live.version === version && version > 1;
  const content = isUntouched
    ? (await requireVersion(services, live.skill, version - 1)).content
    : made.flatMap(({ changes }) => changes).reduceRight(withoutChange, live.content);
  const reason = decider.reason ?? `Undid version ${version}`;
  const decision = { decided_by: decider.author, decided_at: timestamp(), decision_reason: reason };
  return {
    next: { content, source: "rollback", author: decider.author, reason },
    also: () => [
      decideOnce(db, `undo:${live.skill}:${version}`),
      db
        .update(proposals)
        .set({ status: "undone", ...decision })
        .where(madeIt),
    ],
  };
}

function withoutChange(content: string, change: Change): string {
  // A rule that a person has since removed or reworded is theirs now, and is left as it is.
  if (change.kind === "learned_rule") return removeLearnedRule(content, change.new_text);
  const { old_text, new_text } = change;
  const result = new_text === "" ? null : applyPatch(content, { old_text: new_text, new_text: old_text });
  if (result?.ok) return result.content;
  throw new Problem(
    409,
    "Later edits touch the same lines, so this cannot be undone alone. Edit the skill or roll it back.",
  );
}
