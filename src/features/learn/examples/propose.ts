// Proposes adding a few finals to the skill as examples, and replacing them when they are out of date.

import { and, desc, eq } from "drizzle-orm";
import { stableId } from "../../../lib/text/hash.ts";
import { normalizeNewlines, pluralize } from "../../../lib/text/strings.ts";
import { DAY, timestamp } from "../../../lib/time.ts";
import { rowidOf } from "../../../platform/db/page.ts";
import { proposals } from "../../../platform/db/schema/skills.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import type { Change } from "../../../skills/change.ts";
import { classifyRisks, MIN_SAFE_FREQUENCY_PERCENT } from "../../../skills/gate.ts";
import { stancesConflict } from "../../../skills/guidelines/conflicts.ts";
import { type Proposal, tryApplyChanges } from "../../../skills/proposals/proposal.ts";
import { submitProposals } from "../../../skills/proposals/submit.ts";
import type { DatedDraftPair } from "../evidence.ts";
import type { EvolutionPlan } from "../evolve.ts";
import type { Habit } from "../miner/habit.ts";
import { observeHabit, violatesRule } from "../miner/observe.ts";
import { stanceOf } from "../miner/stance.ts";
import { templatesFor } from "../miner/wording/describe.ts";
import { GLOBAL_SCOPE, isSameScope } from "../scope.ts";
import { layerText, liveVersionNumberOf, type SkillState } from "../skill-state.ts";
import { chooseExamples, MAX_RECENT_FINALS } from "./choose.ts";

const PROPOSAL_SOURCE = "examples";
/** With fewer finals than this, the typical ones cannot be identified. */
const MIN_FINALS = 10;
/**
 * The age at which examples are replaced. It is also the time to wait after a rejection before proposing examples
 * again.
 */
const RENEWAL_INTERVAL = 90 * DAY;
/** One or more consecutive `<example>` blocks. */
const EXAMPLE_BLOCKS =
  /<example>\n(?:(?!<\/example>)[\s\S])*<\/example>(?:\s*<example>\n(?:(?!<\/example>)[\s\S])*<\/example>)*/;
const EXAMPLES_RISK = {
  code: "examples",
  detail:
    "It puts people's own texts into the skill. Names, numbers and contact details are masked automatically, but some may be missed and other details may be private too. Read each example.",
};

/**
 * Returns the new proposal's id, or null if none is due. Examples are proposed only once a team-wide habit is known.
 */
export async function proposeExamples(
  job: Job,
  skill: SkillState,
  plan: EvolutionPlan,
  draftPairs: DatedDraftPair[],
  language: string,
): Promise<string | null> {
  // A new habit supersedes an earlier one that it contradicts. Only rules that the miner found have a `habit`.
  const isSuperseded = ({ habit }: { habit?: unknown }): boolean =>
    Boolean(habit) && plan.newPatterns.some(({ stance }) => stancesConflict(stance, stanceOf(habit as Habit)));
  // `plan.known` holds the habits that were found again but already have a rule. A "standing" rule is one that is in
  // the skill. It has no `key` if it was imported or edited by hand.
  const earlierRules = [
    ...plan.known.filter(({ status }) => status !== "rejected"),
    ...skill.rules.filter(({ status, key }) => status === "standing" && key),
  ];
  const rules = [...plan.newPatterns, ...earlierRules.filter((rule) => !isSuperseded(rule))];
  const [teamRules = [], scopedRules = []] = [true, false].map((isTeamWide) =>
    rules.filter((rule) => isSameScope(rule, GLOBAL_SCOPE) === isTeamWide),
  );
  if (draftPairs.length < MIN_FINALS || teamRules.length === 0) return null;
  // Frequent enough for the gate to treat as safe. A rule from the skill has no `frequency`, and always counts.
  const isFrequent = (rule: (typeof rules)[number]): boolean =>
    !("frequency" in rule) || rule.frequency * 100 >= MIN_SAFE_FREQUENCY_PERCENT;
  const frequentHabitsOf = (subset: typeof rules): Habit[] =>
    subset.filter(isFrequent).flatMap(({ habit }) => (habit as Habit | undefined) ?? []);

  const [lastProposal] = (await job.db
    .select()
    .from(proposals)
    .where(and(eq(proposals.skill, skill.name), eq(proposals.source, PROPOSAL_SOURCE)))
    .orderBy(desc(rowidOf(proposals)))
    .limit(1)) as Proposal[];
  // This job made the proposal already, before a restart.
  if (lastProposal?.job_id === job.id) return lastProposal.id;
  // The layer `null` is the team's skill.
  const content = layerText(skill, null);
  const [heading, introduction] = templatesFor(language).examplesSection;
  const currentBlocks = currentExamples(normalizeNewlines(content), heading, lastProposal);
  const reason = reasonToPropose(lastProposal, currentBlocks, frequentHabitsOf(teamRules), draftPairs);
  if (reason === null) return null;

  // Exclude finals that show a habit of just one author or context, since the examples are served to everyone.
  // Sign-offs are exempt, because `chooseExamples` removes a sign-off that most finals do not share.
  const scopedHabits = frequentHabitsOf(scopedRules).filter(({ kind }) => kind !== "sign_off");
  const eligiblePairs = draftPairs.filter(
    (draftPair) => !scopedHabits.some((habit) => observeHabit(habit, draftPair) === "followed"),
  );
  const examples = chooseExamples(eligiblePairs, frequentHabitsOf(teamRules), content.replace(EXAMPLE_BLOCKS, ""));
  const blocks = examples.map(({ text }) => `<example>\n${text}\n</example>`).join("\n\n");
  if (examples.length === 0 || blocks === currentBlocks) return null;

  const summary = currentBlocks
    ? `Replace the examples with ${pluralize(examples.length, "recent final")}.`
    : `Add ${pluralize(examples.length, "final")} as ${examples.length === 1 ? "an example" : "examples"}.`;
  const new_text = currentBlocks ? blocks : `\n## ${heading}\n\n${introduction}\n\n${blocks}`;
  const changes: Change[] = [{ kind: "add_example", description: summary, old_text: currentBlocks ?? "", new_text }];
  if (!tryApplyChanges(content, changes, skill.settings).ok) return null;
  const typicalOfFinals = `typical of ${pluralize(Math.min(eligiblePairs.length, MAX_RECENT_FINALS), "recent final")}`;
  const evidence = {
    // `figures` is the stored name of the sentence that summarises the evidence.
    figures:
      reason +
      (examples.length === 1
        ? `It is ${typicalOfFinals}.`
        : `They are ${typicalOfFinals}, and differ from each other.`),
    draft_ids: examples.map(({ draft_id }) => draft_id),
    // "quoted" means that the change copies people's own words, so its effect on meaning is unverified.
    basis: "quoted",
  };
  const origin = {
    skill: skill.name,
    source: PROPOSAL_SOURCE,
    job_id: job.id,
    base_version: liveVersionNumberOf(skill, null),
  };
  const proposal = {
    id: await stableId("prop", job.id, PROPOSAL_SOURCE),
    summary,
    changes,
    verdict: classifyRisks([EXAMPLES_RISK]),
    evidence,
  };
  return (await submitProposals(job, origin, [proposal]))[0]?.id ?? null;
}

/** The current text of the example blocks that an earlier proposal added. Hand-written examples are not included. */
function currentExamples(content: string, heading: string, lastProposal: Proposal | undefined): string | undefined {
  const approvedBlocks =
    lastProposal?.status === "approved"
      ? EXAMPLE_BLOCKS.exec(normalizeNewlines(lastProposal.changes[0]?.new_text ?? ""))?.[0]
      : undefined;
  if (approvedBlocks && content.includes(approvedBlocks)) return approvedBlocks;
  const section = content.split(/^(?=#{1,6} )/m).find((part) => part.split("\n", 1)[0]?.endsWith(heading));
  return EXAMPLE_BLOCKS.exec(section ?? "")?.[0];
}

/**
 * The sentence that explains why new examples are due (empty if the skill has no examples yet), or null if they are not
 * due.
 */
function reasonToPropose(
  lastProposal: Proposal | undefined,
  currentBlocks: string | undefined,
  habits: Habit[],
  draftPairs: DatedDraftPair[],
): string | null {
  if (lastProposal?.status === "pending") return null;
  const decidedAt = lastProposal?.decided_at ?? "";
  const isRenewalDue = decidedAt < timestamp(Date.now() - RENEWAL_INTERVAL);
  if (!isRenewalDue && (lastProposal?.status !== "approved" || !currentBlocks)) return null;
  if (!currentBlocks) return "";
  const texts = currentBlocks
    .split(/<\/?example>/)
    .map((text) => text.trim())
    .filter(Boolean);
  // An example is not out of date just because it has no sign-off, or lacks a phrase that people usually add.
  const habitsToTest = habits.filter(({ kind }) => kind !== "add");
  // This habit stands for the rule "write no sign-off", so a text violates it exactly if it has a sign-off.
  const hasSignOff = (text: string): boolean => Boolean(violatesRule({ kind: "sign_off", to: "" }, text));
  const isOutdated = (text: string): boolean =>
    habitsToTest.some((habit) => violatesRule(habit, text) && (habit.kind !== "sign_off" || hasSignOff(text)));
  const newerDraftCount = draftPairs.filter(({ created_at }) => created_at > decidedAt).length;
  if (newerDraftCount > 0 && texts.some(isOutdated)) return "The skill's examples no longer match how people write. ";
  return lastProposal && isRenewalDue && newerDraftCount >= MIN_FINALS
    ? "The skill's examples are over three months old. "
    : null;
}
