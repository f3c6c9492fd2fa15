// Undoes one version, and keeps the later ones. The live text decides what is left to undo, because a rollback or an
// edit can bring back a change whose proposal has the status `undone`.

import { and, asc, eq, inArray, ne, sql } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { PUBLISHED_STATUSES, proposals } from "../../platform/db/schema/skills.ts";
import { splitLayerName } from "../layers.ts";
import { learnedRules, removeLearnedRule } from "../learned-rules.ts";
import { type PublishPlan, publish } from "../publish.ts";
import { revertChanges } from "../revert.ts";
import { requireVersion, SYSTEM_AUTHOR, type Version } from "../versions.ts";
import { restoredChanges } from "./current-state.ts";
import type { DecisionOptions } from "./decide.ts";
import { baseContent, type Proposal } from "./proposal.ts";

/** Reverts the proposals that created a version of a skill or layer. `isChanged` is false if nothing was left to revert. */
export async function undoVersion(
  services: Services,
  name: string,
  version: number,
  options: DecisionOptions,
): Promise<{ live: Version; isChanged: boolean }> {
  await requireVersion(services, name, version);
  let previous: Version | undefined;
  const published = (await publish(services, name, (live) => {
    previous = live;
    return planUndo(services, live as Version, version, options);
  })) as Version;
  return { live: published, isChanged: published.version !== previous?.version };
}

export function describeNothingToUndo(version: number): string {
  return `The text is unchanged, because later versions had already removed or reworded the changes of version ${version}.`;
}

/** Also true if later edits block the undo, since trying it tells the person what to do instead. */
export function hasChangesToUndo(services: Services, live: Version, version: number): Promise<boolean> {
  return planUndo(services, live, version, { author: SYSTEM_AUTHOR }).then(
    ({ next }) => next !== undefined && next.content !== live.content,
    (error: unknown) => {
      if (error instanceof Problem) return error.code === "edit_conflict";
      throw error;
    },
  );
}

export async function planUndo(
  services: Services,
  live: Version,
  version: number,
  options: DecisionOptions,
): Promise<PublishPlan> {
  const { db } = services;
  const { skill, layer } = splitLayerName(live.skill);
  const isSourceOfVersion = and(
    eq(proposals.skill, skill),
    sql`${proposals.layer} is ${layer}`,
    eq(proposals.version, version),
    inArray(proposals.status, PUBLISHED_STATUSES),
    // Approving a rule that was already present records the live version, although the proposal did not create that
    // version.
    ne(proposals.diff, ""),
  );
  const versionProposals = (await db
    .select()
    .from(proposals)
    .where(isSourceOfVersion)
    .orderBy(asc(rowidOf(proposals)))) as Proposal[];
  if (versionProposals.length === 0) {
    throw new Problem(
      "invalid_state",
      `Version ${version} was not created by a proposal. Roll back to an earlier version instead.`,
    );
  }

  const [base, created] = await Promise.all([
    textBefore(services, live.skill, version),
    requireVersion(services, live.skill, version),
  ]);
  const changes = versionProposals.flatMap(({ status, changes }) =>
    status === "undone" ? restoredChanges(changes, live.content, base) : changes,
  );
  const content =
    live.version === version && version > 1
      ? base
      : removeAddedRules(revertChanges(live.content, changes, base), base, created.content);
  // Repeating an undo must not end a trial, or overwrite the record of who undid the version.
  if (content === live.content && versionProposals.every(({ status }) => status === "undone")) return {};

  const reason = options.reason ?? `Undid version ${version}`;
  const decision = { decided_by: options.author, decided_at: timestamp(), decision_reason: reason };
  return {
    next: { content, source: "rollback", author: options.author, reason },
    writesAfter: () => [
      db
        .update(proposals)
        .set({ status: "undone", ...decision })
        .where(isSourceOfVersion),
    ],
  };
}

/**
 * Removes the learned rules that `after` has and `before` lacks. A reworded rule's proposal has only the newest wording,
 * so reverting the proposal misses the first wording if a rollback has brought that back.
 */
function removeAddedRules(content: string, before: string, after: string): string {
  const earlierRules = new Set(learnedRules(before).map(({ text }) => text));
  return learnedRules(after)
    .filter(({ text }) => !earlierRules.has(text))
    .reduce((rest, { text }) => removeLearnedRule(rest, text), content);
}

/** The text that a version's changes were applied to. */
export async function textBefore(services: Services, name: string, version: number): Promise<string> {
  return baseContent(name, version > 1 ? await requireVersion(services, name, version - 1) : undefined);
}
