// Undoes one version, and keeps the later ones. A version can need undoing more than once, because a rollback can bring
// back a change whose proposal has the status `undone`.

import { and, asc, eq, gt, gte, inArray, lt, ne, sql } from "drizzle-orm";
import { alias } from "drizzle-orm/sqlite-core";
import { Problem } from "../../lib/errors.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { PUBLISHED_STATUSES, proposals, versions } from "../../platform/db/schema/skills.ts";
import type { Change } from "../change.ts";
import { splitLayerName } from "../layers.ts";
import { learnedRules, removeLearnedRule } from "../learned-rules.ts";
import { type PublishPlan, publish } from "../publish.ts";
import { revertChanges } from "../revert.ts";
import { requireVersion, SYSTEM_AUTHOR, type Version } from "../versions.ts";
import { presencePredicate, restoredChanges } from "./current-state.ts";
import type { DecisionOptions } from "./decide.ts";
import { baseContent, type Proposal } from "./proposal.ts";

export interface UndoPlan extends PublishPlan {
  /** Tells the person what could not be reverted. Empty if everything was. */
  warning: string;
}

/** Reverts the proposals that created a version of a skill or layer. `isChanged` is false if nothing was left to revert. */
export async function undoVersion(
  services: Services,
  name: string,
  version: number,
  options: DecisionOptions,
): Promise<{ live: Version; isChanged: boolean; warning: string }> {
  await requireVersion(services, name, version);
  let plan: UndoPlan = { warning: "" };
  const live = await publish(services, name, async (current) => {
    plan = await planUndo(services, current as Version, version, options);
    return plan;
  });
  return { live: live as Version, isChanged: plan.next !== undefined, warning: plan.warning };
}

export function describeNothingToUndo(version: number): string {
  return `The text is unchanged, because later versions had already removed or reworded the changes of version ${version}.`;
}

/** Also true if later edits block the undo, since trying it tells the person what to do instead. */
export function hasChangesToUndo(services: Services, live: Version, version: number): Promise<boolean> {
  return planUndo(services, live, version, { author: SYSTEM_AUTHOR }).then(
    ({ next }) => next !== undefined,
    (error: unknown) => {
      if (error instanceof Problem) return error.code === "edit_conflict";
      throw error;
    },
  );
}

/** The plan has no `next` version if the text would not change, so that a repeated undo does not end a trial. */
export async function planUndo(
  services: Services,
  live: Version,
  version: number,
  options: DecisionOptions,
): Promise<UndoPlan> {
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
  const isLive = await Promise.all(
    versionProposals.map(
      ({ status, decided_at }) => status !== "undone" || hasRollbackAcross(services, created, decided_at ?? ""),
    ),
  );
  const liveProposals = versionProposals.filter((_, index) => isLive[index]);
  if (liveProposals.length === 0) return { warning: "" };

  const isUnedited = live.content === created.content && version > 1;
  const changes = liveProposals.flatMap(({ status, changes }) =>
    status === "undone" ? restoredChanges(changes, live.content, base) : changes,
  );
  const content = isUnedited
    ? base
    : removeAddedRules(revertChanges(live.content, changes, base), base, created.content);
  const reason = options.reason ?? `Undid version ${version}`;
  const decision = { status: "undone", decided_by: options.author, decision_reason: reason } as const;
  const isChanged = content !== live.content;
  // A repeated undo that changes nothing must not overwrite the record of who undid the version.
  const proposalsToMark = and(isSourceOfVersion, isChanged ? undefined : ne(proposals.status, "undone"));
  return {
    next: isChanged ? { content, source: "rollback", author: options.author, reason } : undefined,
    // The time is taken after the new version's, so that this undo does not count as a later rollback.
    writesAfter: () => [
      db
        .update(proposals)
        .set({ ...decision, decided_at: timestamp() })
        .where(proposalsToMark),
    ],
    warning: isUnedited ? "" : describeMissingRules(changes, live.content),
  };
}

/**
 * Whether the skill has been rolled back to a text from between the version `created` and its undoing. Finding a
 * change's words in the live text is not enough, because a person may have written them.
 */
async function hasRollbackAcross({ db }: Services, created: Version, undoneAt: string): Promise<boolean> {
  const target = alias(versions, "target");
  const rollbacks = await db
    .select({ version: versions.version })
    .from(versions)
    .innerJoin(target, and(eq(target.skill, versions.skill), eq(target.content, versions.content)))
    .where(
      and(
        eq(versions.skill, created.skill),
        eq(versions.source, "rollback"),
        gt(versions.created_at, undoneAt),
        gte(target.version, created.version),
        lt(target.created_at, undoneAt),
      ),
    )
    .limit(1);
  return rollbacks.length > 0;
}

/** A learned rule that has no line of its own any more may have been removed, or may remain in other words. */
function describeMissingRules(changes: Change[], content: string): string {
  const isPresent = presencePredicate(content);
  const count = changes.filter((change) => change.kind === "learned_rule" && !isPresent(change)).length;
  return count > 0
    ? `Later edits had removed or reworded ${pluralize(count, "rule")} of that version, so check what is left in the text.`
    : "";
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
