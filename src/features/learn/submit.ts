// Stores the Evolve stage's plan as proposals. Also proposes merging rules when a skill is near its rule limit (the
// maximum number of learned rules).

import { and, eq, inArray } from "drizzle-orm";
import { stableId } from "../../lib/text/hash.ts";
import { dateOf, timestamp } from "../../lib/time.ts";
import { commitUnlessDuplicate } from "../../platform/db/client.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { classifyRisks, MAX_LEARNED_RULES, MAX_RULE_LENGTH } from "../../skills/gate.ts";
import { layerName } from "../../skills/layers.ts";
import { learnedRules, splitCondition, stripRuleMarkup, withDateStamp } from "../../skills/learned-rules.ts";
import { stableIdInSkill } from "../../skills/names.ts";
import { type Proposal, tryApplyChanges } from "../../skills/proposals/proposal.ts";
import { type NewProposal, submitProposals } from "../../skills/proposals/submit.ts";
import { idempotencyKeyWrite, publish } from "../../skills/publish.ts";
import { SYSTEM_AUTHOR } from "../../skills/versions.ts";
import type { EvolutionPlan } from "./evolve.ts";
import { proposalFor, ruleKeyOf } from "./pattern.ts";
import { recordSharedHabits } from "./shared-habits.ts";
import { layerText, liveVersionNumberOf, type SkillState, servedText } from "./skill-state.ts";

const RULE_COUNT_TO_START_MERGING = MAX_LEARNED_RULES - 2;
/**
 * Captures the text before a rule's first quoted phrase, the text from there to the end of its last quoted phrase, and
 * the rest.
 */
const RULE_WITH_QUOTES = /^([^"]*)(".*")([^"]*)$/;
/** Splits a rule such as "Do not use emoji." into three parts too: "Do not use ", "emoji" and the full stop. */
const DO_NOT_USE_RULE = /^(Do not use )([^.,:"]+)(\.)$/;
const MERGE_RISK = { code: "changes_line", detail: "Merging several rules into one always needs a person's approval." };

/**
 * Withdraws obsolete proposals, then submits each new pattern as a proposal. Proposals for authors' layers go first,
 * because a new version of the team's skill may start a trial, which would delay the changes to the layers. In this
 * file, a null layer means the team's skill.
 */
export async function submitPatterns(
  job: Job,
  skill: SkillState,
  { newPatterns, proposalsToWithdraw }: EvolutionPlan,
): Promise<Proposal[]> {
  await job.step("submit:withdraw", () => withdraw(job, proposalsToWithdraw));
  const submittedProposals: Proposal[] = [];
  for (const [layer, patterns] of Map.groupBy(
    newPatterns.toSorted((a, b) => Number(!a.layer) - Number(!b.layer)),
    ({ layer }) => layer,
  )) {
    const base_version = liveVersionNumberOf(skill, layer);
    const submit = async (): Promise<Proposal[]> => {
      const newProposals = await Promise.all(
        patterns.map(async (pattern) => proposalFor(await stableId("prop", job.id, ruleKeyOf(pattern)), pattern)),
      );
      return submitProposals(
        job,
        { skill: skill.name, layer, source: "learn", job_id: job.id, base_version },
        newProposals,
      );
    };
    submittedProposals.push(...(await job.step(`submit:layer:${layer ?? ""}`, submit)));
  }
  await job.step("submit:done", async () => {
    await recordSharedHabits(job, newPatterns.map(ruleKeyOf));
    // A layer is served together with its skill, so a skill that has no version yet needs one now.
    const firstVersion = {
      content: layerText(skill, null),
      source: "auto_evolve",
      author: SYSTEM_AUTHOR,
      job_id: job.id,
    } as const;
    if (newPatterns.some(({ layer }) => layer))
      await publish(job, skill.name, (live) => (live ? {} : { next: firstVersion }));
  });
  return submittedProposals;
}

/**
 * Closes obsolete proposals, and clears `rule_key`, which would otherwise stop the same habit from being proposed
 * again. If a person has just decided on a proposal, their decision is kept.
 */
async function withdraw({ db }: Job, withdrawals: EvolutionPlan["proposalsToWithdraw"]): Promise<void> {
  for (const { id, isContradicted } of withdrawals) {
    const decision_reason = isContradicted
      ? "Newer edits contradict this rule."
      : "This skill has since learned the rule from its own drafts.";
    const decision = {
      status: "rejected",
      decided_by: SYSTEM_AUTHOR,
      decided_at: timestamp(),
      decision_reason,
      rule_key: null,
    } as const;
    await commitUnlessDuplicate(db, [
      idempotencyKeyWrite(db, `proposal:${id}`),
      db
        .update(proposals)
        .set(decision)
        .where(and(eq(proposals.id, id), inArray(proposals.status, ["pending", "held"]))),
    ]);
  }
}

/** Proposes merges for the skill and for each layer that is near the rule limit. Returns the new proposals' ids. */
export async function submitMerges(job: Job, skill: SkillState): Promise<string[]> {
  const pendingProposals = await job.db
    .select({ changes: proposals.changes })
    .from(proposals)
    .where(and(eq(proposals.skill, skill.name), eq(proposals.status, "pending")));
  // Do not merge a rule that a pending proposal would change or remove.
  const rulesWithPendingChanges = pendingProposals.flatMap(({ changes }) =>
    (changes as Proposal["changes"]).map(({ old_text }) => stripRuleMarkup(old_text)),
  );
  const createdIds: string[] = [];
  for (const { layer, content } of skill.layers) {
    const servedContent = servedText(skill, layer);
    const origin = {
      skill: skill.name,
      layer,
      source: "merge",
      job_id: job.id,
      base_version: liveVersionNumberOf(skill, layer),
    };
    for (const proposal of await buildMergeProposals(
      job,
      layerName(skill.name, layer),
      content,
      servedContent,
      rulesWithPendingChanges,
    )) {
      if (!tryApplyChanges(content, proposal.changes, skill.settings).ok) continue;
      const [storedProposal] = await submitProposals(job, origin, [proposal]);
      if (storedProposal?.job_id === job.id) createdIds.push(storedProposal.id);
    }
  }
  return createdIds;
}

/**
 * Builds proposals to merge rules that differ only in their quoted phrases: `Avoid "a".` and `Avoid "b".` become
 * `Avoid "a", "b".` Returns none unless `servedContent` (the skill's text plus the layer's) is near the rule limit.
 */
async function buildMergeProposals(
  job: Job,
  skillOrLayerName: string,
  layerContent: string,
  servedContent: string,
  rulesWithPendingChanges: string[],
): Promise<NewProposal[]> {
  const ruleCount = learnedRules(servedContent).length;
  if (ruleCount < RULE_COUNT_TO_START_MERGING) return [];
  const mergeableRules = learnedRules(layerContent).flatMap((rule) => {
    const [, prefix = "", middle, suffix = ""] =
      RULE_WITH_QUOTES.exec(rule.text) ?? DO_NOT_USE_RULE.exec(rule.text) ?? [];
    const isMergeable = !splitCondition(rule.text).condition && !rulesWithPendingChanges.includes(rule.text);
    return middle && isMergeable ? [{ ...rule, prefix, middle, suffix }] : [];
  });
  // Rules can be merged if they have the same prefix, the same suffix and the same words between their quoted phrases.
  // Those words are compared only up to the first comma, so `Avoid "a", "b".` can be merged with `Avoid "c".`
  const groups = Map.groupBy(
    mergeableRules,
    ({ prefix, middle, suffix }) => `${prefix}\n${middle.replace(/"[^"]*"/g, "").split(",")[0]}\n${suffix}`,
  );
  const merges: NewProposal[] = [];
  for (const group of groups.values()) {
    const mergedText = (rules: typeof group): string =>
      `${group[0]?.prefix}${rules.map(({ middle }) => middle).join(", ")}${group[0]?.suffix}`;
    const rules = group.filter((_, index) => mergedText(group.slice(0, index + 1)).length <= MAX_RULE_LENGTH);
    if (rules.length < 2) continue;
    const mergedRule = mergedText(rules);
    const description = `Merge ${rules.length} rules into one: ${mergedRule}`;
    const id = await stableIdInSkill(job, "prop", skillOrLayerName, mergedRule);
    merges.push({
      id,
      rule_key: `merge:${id}`,
      summary: description,
      changes: rules.map(({ text, date }, index) => ({
        kind: index === 0 ? "reword" : "delete_rule",
        description: index === 0 ? description : `Remove: ${text}`,
        old_text: withDateStamp(text, date),
        new_text: index === 0 ? withDateStamp(mergedRule, dateOf()) : "",
      })),
      verdict: classifyRisks([MERGE_RISK]),
      evidence: {
        // `figures` is the stored name of the sentences that summarise the evidence.
        figures: `The skill has ${ruleCount} of at most ${MAX_LEARNED_RULES} learned rules. This makes room for ${rules.length - 1} more.`,
        merged_rules: rules.map(({ text }) => text),
      },
    });
  }
  return merges;
}
