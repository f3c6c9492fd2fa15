// Asks about putting a few finals into the skill as examples, and about renewing them.

import { and, desc, eq } from "drizzle-orm";
import { stableId } from "../../../lib/text/hash.ts";
import { normalizeNewlines, pluralize } from "../../../lib/text/strings.ts";
import { DAY, timestamp } from "../../../lib/time.ts";
import { positionIn } from "../../../platform/db/page.ts";
import { proposals } from "../../../platform/db/schema/skills.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import type { Change } from "../../../skills/change.ts";
import { classifyRisks, SAFE_PERCENT } from "../../../skills/gate.ts";
import { isOpposed } from "../../../skills/guidelines/conflicts.ts";
import { type Proposal, tryApplyChanges } from "../../../skills/proposals/proposal.ts";
import { submitProposals } from "../../../skills/proposals/submit.ts";
import type { DatedExample } from "../evidence.ts";
import type { Evolution } from "../evolve.ts";
import type { Habit } from "../miner/habit.ts";
import { breaks, observe } from "../miner/observe.ts";
import { stanceOf } from "../miner/stance.ts";
import { phrasebookFor } from "../miner/wording/describe.ts";
import { EVERYWHERE, isSame } from "../scope.ts";
import { type SkillState, textOf, versionOf } from "../skill-state.ts";
import { chooseExamples } from "./choose.ts";

const SOURCE = "examples";
/** Fewer finals do not show what is typical. */
const LEAST_FINALS = 10;
/** Examples are renewed after this long, and a no stands for as long. */
const LIFETIME = 90 * DAY;
const BLOCKS =
  /<example>\n(?:(?!<\/example>)[\s\S])*<\/example>(?:\s*<example>\n(?:(?!<\/example>)[\s\S])*<\/example>)*/;
const HOLDS_FINALS = {
  code: "examples",
  detail:
    "It puts people's own texts into the skill. Code replaces the names, figures and contact details that it finds, but it can miss some, and it cannot tell what else is private. Read each one.",
};

/** Gives the new proposal's id, if one is due. Without any habit in the edits, the finals have nothing to teach. */
export async function proposeExamples(
  job: Job,
  skill: SkillState,
  plan: Evolution,
  examples: DatedExample[],
  language: string,
): Promise<string | null> {
  // What people have come to do outweighs an earlier habit that it goes against.
  const isOvertaken = ({ habit }: { habit?: unknown }): boolean =>
    Boolean(habit) && plan.raised.some(({ stance }) => isOpposed(stance, stanceOf(habit as Habit)));
  const earlier = [
    ...plan.known.filter(({ status }) => status !== "rejected"),
    ...skill.rules.filter(({ status, key }) => status === "standing" && key),
  ];
  const rules = [...plan.raised, ...earlier.filter((rule) => !isOvertaken(rule))];
  const [team = [], others = []] = [true, false].map((isTeam) =>
    rules.filter((rule) => isSame(rule, EVERYWHERE) === isTeam),
  );
  if (examples.length < LEAST_FINALS || team.length === 0) return null;
  const isFirm = (rule: (typeof rules)[number]): boolean =>
    !("frequency" in rule) || rule.frequency * 100 >= SAFE_PERCENT;
  const habitsOf = (some: typeof rules): Habit[] =>
    some.filter(isFirm).flatMap(({ habit }) => (habit as Habit | undefined) ?? []);

  const [last] = (await job.db
    .select()
    .from(proposals)
    .where(and(eq(proposals.skill, skill.name), eq(proposals.source, SOURCE)))
    .orderBy(desc(positionIn(proposals)))
    .limit(1)) as Proposal[];
  if (last?.job_id === job.id) return last.id;
  const content = textOf(skill, null);
  const [heading, lead] = phrasebookFor(language).examples;
  const standing = standingExamples(normalizeNewlines(content), heading, last);
  const why = reasonToPropose(last, standing, habitsOf(team), examples);
  if (why === null) return null;

  // What one author or one situation does differently is no example for all.
  const personal = habitsOf(others).filter(({ kind }) => kind !== "sign_off");
  const typical = examples.filter((example) => !personal.some((habit) => observe(habit, example) === "followed"));
  const chosen = chooseExamples(typical, habitsOf(team), content.replace(BLOCKS, ""));
  const blocks = chosen.map(({ text }) => `<example>\n${text}\n</example>`).join("\n\n");
  if (chosen.length === 0 || blocks === standing) return null;

  const summary = standing
    ? `Replace the examples with ${pluralize(chosen.length, "recent final")}.`
    : `Add ${pluralize(chosen.length, "final")} as examples.`;
  const new_text = standing ? blocks : `\n## ${heading}\n\n${lead}\n\n${blocks}`;
  const changes: Change[] = [{ kind: "add_example", description: summary, old_text: standing ?? "", new_text }];
  if (!tryApplyChanges(content, changes, skill.settings).ok) return null;
  const evidence = {
    figures: `${why}They are typical of the last ${examples.length} finals, and differ from each other.`,
    draft_ids: chosen.map(({ draft_id }) => draft_id),
    basis: "quoted",
  };
  const origin = { skill: skill.name, source: SOURCE, job_id: job.id, base_version: versionOf(skill, null) };
  const offer = {
    id: await stableId("prop", job.id, SOURCE),
    summary,
    changes,
    verdict: classifyRisks([HOLDS_FINALS]),
    evidence,
  };
  return (await submitProposals(job, origin, [offer]))[0]?.id ?? null;
}

/** The example blocks that came from an earlier proposal, as they stand now. The owner's own are never touched. */
function standingExamples(content: string, heading: string, last: Proposal | undefined): string | undefined {
  const approved =
    last?.status === "approved" ? BLOCKS.exec(normalizeNewlines(last.changes[0]?.new_text ?? ""))?.[0] : undefined;
  if (approved && content.includes(approved)) return approved;
  const section = content.split(/^(?=#{1,6} )/m).find((part) => part.split("\n", 1)[0]?.endsWith(heading));
  return BLOCKS.exec(section ?? "")?.[0];
}

/** Why new examples are due, as the start of the proposal's figures, or null if they are not. */
function reasonToPropose(
  last: Proposal | undefined,
  standing: string | undefined,
  habits: Habit[],
  examples: DatedExample[],
): string | null {
  if (last?.status === "pending") return null;
  const decidedAt = last?.decided_at ?? "";
  const isOld = decidedAt < timestamp(Date.now() - LIFETIME);
  if (!isOld && (last?.status !== "approved" || !standing)) return null;
  if (!standing) return "";
  const texts = standing
    .split(/<\/?example>/)
    .map((text) => text.trim())
    .filter(Boolean);
  // A sign-off that was left out of an example, or a sentence that it lacks, is no reason to replace it.
  const testable = habits.filter(({ kind }) => kind !== "add");
  const isOutdated = (text: string): boolean =>
    testable.some(
      (habit) => breaks(habit, text) && (habit.kind !== "sign_off" || breaks({ kind: "sign_off", to: "" }, text)),
    );
  const newer = examples.filter(({ created_at }) => created_at > decidedAt).length;
  if (newer > 0 && texts.some(isOutdated)) return "The skill's examples go against how people write now. ";
  return last && isOld && newer >= LEAST_FINALS ? "The skill's examples are over three months old. " : null;
}
