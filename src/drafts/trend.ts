// Reads a skill's trend: its edit ratio, ratings and spend, by week and by version. The `trend` table holds running
// totals, which SQL triggers keep up to date.

import { and, desc, eq, gte, type SQL, sql } from "drizzle-orm";
import { DAY, dateOf, WEEK } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { trend } from "../platform/db/schema/drafts.ts";

const MAX_VERSIONS = 100;

/** `edit_ratio` and `rating` are means. They and `unchanged_share` are null if there are no values to average. */
export interface TrendStats {
  finals: number;
  edit_ratio: number | null;
  /** The fraction of finals that were sent without any edit. */
  unchanged_share: number | null;
  rating: number | null;
  spend_usd: number;
}

export interface Trend {
  /** Oldest first. Weeks with no activity are omitted. */
  weeks: (TrendStats & { week: string })[];
  /** Oldest first, over all time. Drafts that were sent without a version are grouped under null. */
  versions: (TrendStats & { version: number | null })[];
}

const mean = (total: SQL, count: SQL): SQL<number | null> => sql`round(total(${total}) / nullif(sum(${count}), 0), 6)`;

/** The aggregates over a group of `trend` rows. */
export const trendStats = {
  finals: sql<number>`sum(${trend.finals})`.as("finals"),
  edit_ratio: mean(sql`${trend.edit_ratio_sum}`, sql`${trend.finals}`).as("edit_ratio"),
  unchanged_share: mean(sql`${trend.unchanged}`, sql`${trend.finals}`).as("unchanged_share"),
  rating: mean(sql`${trend.rating_sum}`, sql`${trend.ratings}`).as("rating"),
  spend_usd: sql<number>`total(${trend.spend_usd})`.as("spend_usd"),
};

/** Selects the `trend` rows of the last `weeks` weeks, including the current one. */
export function isInLastWeeks(weeks: number): SQL {
  // `trend.week` is the date of a Monday. Adding a day makes the range `weeks` * 7 dates long, including today.
  return gte(trend.week, dateOf(Date.now() - weeks * WEEK + DAY));
}

export async function readTrend({ db }: Services, skill: string, weeks: number): Promise<Trend> {
  const hasActivity = sql`sum(${trend.finals}) > 0 or total(${trend.spend_usd}) > 0`;
  const [byWeek, byVersion] = await db.batch([
    db
      .select({ week: trend.week, ...trendStats })
      .from(trend)
      .where(and(eq(trend.skill, skill), isInLastWeeks(weeks)))
      .groupBy(trend.week)
      .having(hasActivity)
      .orderBy(trend.week),
    db
      .select({ version: trend.version, ...trendStats })
      .from(trend)
      .where(eq(trend.skill, skill))
      .groupBy(trend.version)
      .having(hasActivity)
      .orderBy(desc(trend.version))
      .limit(MAX_VERSIONS),
  ]);
  // The table stores a missing version as 0.
  return { weeks: byWeek, versions: byVersion.reverse().map((row) => ({ ...row, version: row.version || null })) };
}
