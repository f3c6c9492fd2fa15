// Reverts the changes of one version and keeps those of later versions, like `git revert`. A version may be undone more
// than once, because a rollback can bring its changes back while its proposals still have the status `undone`.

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

/** Reverts the proposals that created a version of a skill or layer. `isChanged` is false if the text is unchanged. */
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

/**
 * Whether to offer an undo. It is offered even if later edits would make it fail, because the resulting error tells the
 * person what to do instead.
 */
export function hasChangesToUndo(services: Services, live: Version, version: number): Promise<boolean> {
  return planUndo(services, live, version, { author: SYSTEM_AUTHOR }).then(
    ({ next }) => next !== undefined,
    (error: unknown) => {
      if (error instanceof Problem) return error.code === "edit_conflict";
      throw error;
    },
  );
}

/**
 * Plans the undo of `version`. If the text would not change, the plan has no `next` version, so that a repeated undo
 * does not end a trial.
 */
export async function planUndo(
  services: Services,
  live: Version,
  version: number,
  options: DecisionOptions,
): Promise<UndoPlan> {
  const { db } = services;
  const { skill, layer } = splitLayerName(live.skill);
  const didCreateVersion = and(
    eq(proposals.skill, skill),
    sql`${proposals.layer} is ${layer}`,
    eq(proposals.version, version),
    inArray(proposals.status, PUBLISHED_STATUSES),
    // A proposal whose rule was already in the skill has an empty diff. It records the version that was live when it
    // was approved, but did not create that version.
    ne(proposals.diff, ""),
  );
  const versionProposals = (await db
    .select()
    .from(proposals)
    .where(didCreateVersion)
    .orderBy(asc(rowidOf(proposals)))) as Proposal[];
  if (versionProposals.length === 0) {
    throw new Problem(
      "invalid_state",
      `Version ${version} was not created by a proposal. Roll back to an earlier version instead.`,
    );
  }

  const [base, created] = await Promise.all([
    textBeforeVersion(services, live.skill, version),
    requireVersion(services, live.skill, version),
  ]);
  const mayBeInEffect = await Promise.all(
    versionProposals.map(
      ({ status, decided_at }) => status !== "undone" || wasRestoredByRollback(services, created, decided_at ?? ""),
    ),
  );
  const proposalsToRevert = versionProposals.filter((_, index) => mayBeInEffect[index]);
  if (proposalsToRevert.length === 0) return { warning: "" };

  const isUnchangedSinceVersion = live.content === created.content && version > 1;
  const changes = proposalsToRevert.flatMap(({ status, changes }) =>
    status === "undone" ? restoredChanges(changes, live.content, base) : changes,
  );
  const content = isUnchangedSinceVersion
    ? base
    : removeAddedRules(revertChanges(live.content, changes, base), base, created.content);
  const reason = options.reason ?? `Undid version ${version}`;
  const decision = { status: "undone", decided_by: options.author, decision_reason: reason } as const;
  const isChanged = content !== live.content;
  // A repeated undo that changes nothing must not overwrite the record of who undid the version.
  const proposalsToMark = and(didCreateVersion, isChanged ? undefined : ne(proposals.status, "undone"));
  return {
    next: isChanged ? { content, source: "rollback", author: options.author, reason } : undefined,
    // `decided_at` must not precede the new version's `created_at`, or `wasRestoredByRollback` would mistake this undo
    // for a later rollback. So the timestamp is taken inside the callback.
    writesAfter: () => [
      db
        .update(proposals)
        .set({ ...decision, decided_at: timestamp() })
        .where(proposalsToMark),
    ],
    warning: isUnchangedSinceVersion ? "" : describeMissingRules(changes, live.content),
  };
}

/**
 * Whether a rollback has brought back the changes of the undone version `created`. Such a rollback comes after the
 * undo, and returns to `created` or to a version between `created` and the undo. Searching the live text for the
 * changes would not be enough, since a person may have typed the same words.
 */
async function wasRestoredByRollback({ db }: Services, created: Version, undoneAt: string): Promise<boolean> {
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

/** Warns about learned rules whose lines are gone. If a person reworded a rule, the undo cannot remove it. */
function describeMissingRules(changes: Change[], content: string): string {
  const isPresent = presencePredicate(content);
  const count = changes.filter((change) => change.kind === "learned_rule" && !isPresent(change)).length;
  return count > 0
    ? `Later edits had removed or reworded ${pluralize(count, "rule")} of that version, so check what is left in the text.`
    : "";
}

/**
 * Removes the learned rules that `after` has and `before` lacks. When a rule is reworded, its proposal keeps only the
 * new wording. So if a rollback has restored the original wording, reverting the proposal alone would miss the rule.
 */
function removeAddedRules(content: string, before: string, after: string): string {
  const earlierRules = new Set(learnedRules(before).map(({ text }) => text));
  return learnedRules(after)
    .filter(({ text }) => !earlierRules.has(text))
    .reduce((rest, { text }) => removeLearnedRule(rest, text), content);
}

/** The text that a version's changes were applied to. */
export async function textBeforeVersion(services: Services, name: string, version: number): Promise<string> {
  return baseContent(name, version > 1 ? await requireVersion(services, name, version - 1) : undefined);
}
