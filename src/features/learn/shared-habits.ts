// Suggests rules that several other skills have learned. Only the habit is shared: no skill sees another's drafts.

import { and, desc, eq, inArray, ne, notExists, sql } from "drizzle-orm";
import type { Services } from "../../platform/config/env.ts";
import { isAmong } from "../../platform/db/client.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { proposals, removedRules, sharedHabits } from "../../platform/db/schema/skills.ts";
import type { Habit } from "./miner/habit.ts";
import { measureHabit } from "./miner/mine.ts";
import { assignScopes, type LearningSet, type ScopedFinding } from "./scoped-findings.ts";

const MIN_SKILLS_WITH_HABIT = 2;
const MAX_HABITS = 100;
/**
 * How many of this skill's drafts must show a shared habit before it is suggested. This is below the usual minimum,
 * because the other skills are evidence too.
 */
const MIN_DRAFTS = 2;
/** The minimum share of the drafts that a habit applies to (`applies`) in which people made its edit (`followed`). */
const MIN_FREQUENCY = 1 / 3;

/** Adds a rule's habit to the `sharedHabits` table if that rule has now been proposed in more than one skill. */
export async function recordSharedHabits({ db }: Services, ruleKeys: string[]): Promise<void> {
  const habit = sql`${proposals.evidence} -> 'habit'`;
  const sharedHabitsQuery = sql`select rule_key, ${habit} from ${proposals}
    where ${isAmong(proposals.rule_key, ruleKeys)} and ${habit} is not null
    group by rule_key having count(*) >= ${MIN_SKILLS_WITH_HABIT}`;
  await db.insert(sharedHabits).select(sharedHabitsQuery).onConflictDoNothing();
}

/** The habits whose rule is active in at least two other skills. */
export async function findSharedHabits({ db }: Services, skill: string): Promise<Habit[]> {
  const removalOfRule = db
    .select()
    .from(removedRules)
    .where(
      and(
        eq(removedRules.skill, proposals.skill),
        eq(removedRules.rule, sql`${proposals.changes} ->> '$[0].new_text'`),
      ),
    );
  // With the OFFSET, this subquery returns a row only if at least `MIN_SKILLS_WITH_HABIT` other skills have the rule.
  const activeInOtherSkills = db
    .select({ one: sql`1` })
    .from(proposals)
    .where(
      and(
        eq(proposals.rule_key, sharedHabits.key),
        inArray(proposals.status, ["applied", "approved"]),
        ne(proposals.skill, skill),
        notExists(removalOfRule),
      ),
    )
    .limit(1)
    .offset(MIN_SKILLS_WITH_HABIT - 1);
  const rows = await db
    .select({ habit: sharedHabits.habit })
    .from(sharedHabits)
    .where(sql`exists ${activeInOtherSkills}`)
    .orderBy(desc(rowidOf(sharedHabits)))
    .limit(MAX_HABITS);
  return rows.map(({ habit }) => habit as Habit);
}

/** Returns a finding for each shared habit whose edit people have also made in a few of this skill's drafts. */
export function suggestSharedHabits(habits: Habit[], learningSet: LearningSet): ScopedFinding[] {
  // Skip length habits, because any kind of deletion also makes a text shorter.
  return habits
    .filter(({ kind }) => kind !== "length")
    .flatMap((habit) => measureHabit(habit, learningSet.draftPairs, learningSet.language) ?? [])
    .flatMap((finding) => assignScopes(finding, learningSet, MIN_DRAFTS))
    .filter(({ followed, applies }) => followed / applies >= MIN_FREQUENCY)
    .map((finding) => ({ ...finding, found_by: "other_skills" }));
}
