// Rules that travel between skills. Only the habit travels: no skill ever sees another's drafts.
import { and, desc, eq, inArray, ne, notExists, sql } from "drizzle-orm";
import type { Services } from "../../platform/config/env.ts";
import { isAmong } from "../../platform/db/client.ts";
import { positionIn } from "../../platform/db/page.ts";
import { proposals, removedRules, sharedHabits } from "../../platform/db/schema/skills.ts";
import type { Habit } from "./miner/habit.ts";
import { measure } from "./miner/mine.ts";
import { type Fitted, fitToScopes, type LearningSet } from "./scoped-findings.ts";

const SKILLS_NEEDED = 2;
const MAX_HABITS = 100;
/** Signs of a habit: too few to learn it from, but more than a slip. */
const SIGNS_NEEDED = 2;
const LEAST_FREQUENCY = 1 / 3;

/** Notes which of these habits have now been raised in more than one skill. */
export async function noteSharedHabits({ db }: Services, keys: string[]): Promise<void> {
  const habit = sql`${proposals.evidence} -> 'habit'`;
  const shared = sql`select rule_key, ${habit} from ${proposals}
    where ${isAmong(proposals.rule_key, keys)} and ${habit} is not null group by rule_key having count(*) >= ${SKILLS_NEEDED}`;
  await db.insert(sharedHabits).select(shared).onConflictDoNothing();
}

/** The habits whose rule stands in at least two other skills. */
export async function findSharedHabits({ db }: Services, skill: string): Promise<Habit[]> {
  const removal = db
    .select()
    .from(removedRules)
    .where(
      and(
        eq(removedRules.skill, proposals.skill),
        eq(removedRules.rule, sql`${proposals.changes} ->> '$[0].new_text'`),
      ),
    );
  const standing = db
    .select({ one: sql`1` })
    .from(proposals)
    .where(
      and(
        eq(proposals.rule_key, sharedHabits.key),
        inArray(proposals.status, ["applied", "approved"]),
        ne(proposals.skill, skill),
        notExists(removal),
      ),
    )
    .limit(1)
    .offset(SKILLS_NEEDED - 1);
  const rows = await db
    .select({ habit: sharedHabits.habit })
    .from(sharedHabits)
    .where(sql`exists ${standing}`)
    .orderBy(desc(positionIn(sharedHabits)))
    .limit(MAX_HABITS);
  return rows.map(({ habit }) => habit as Habit);
}

/** Those of the habits that this skill's drafts show signs of. */
export function signsOf(habits: Habit[], setting: LearningSet): Fitted[] {
  // Any habit of cutting leaves a text shorter, so length alone is a sign of nothing.
  return habits
    .filter(({ kind }) => kind !== "length")
    .flatMap((habit) => measure(habit, setting.examples, setting.language) ?? [])
    .flatMap((finding) => fitToScopes(finding, setting, SIGNS_NEEDED))
    .filter(({ followed, applies }) => followed / applies >= LEAST_FREQUENCY)
    .map((finding) => ({ ...finding, found_by: "other_skills" }));
}
