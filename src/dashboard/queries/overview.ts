import { and, count, eq } from "drizzle-orm";
import { isInLastWeeks, type Trend, trendFigures } from "../../drafts/trend.ts";
import type { Services } from "../../platform/config/env.ts";
import { isAmong } from "../../platform/db/client.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import { trend } from "../../platform/db/schema/trend.ts";

export const WEEKS_SHOWN = 26;

export interface Glance {
  weeks: Trend["weeks"];
  waiting: number;
}

/** The recent weeks and the waiting proposals of many skills, in one trip. */
export async function glanceAt({ db }: Services, names: string[]): Promise<(skill: string) => Glance> {
  const [weeks, waiting] = await db.batch([
    db
      .select({ skill: trend.skill, week: trend.week, ...trendFigures })
      .from(trend)
      .where(and(isAmong(trend.skill, names), isInLastWeeks(WEEKS_SHOWN)))
      .groupBy(trend.skill, trend.week)
      .orderBy(trend.skill, trend.week),
    db
      .select({ skill: proposals.skill, count: count() })
      .from(proposals)
      .where(and(isAmong(proposals.skill, names), eq(proposals.status, "pending")))
      .groupBy(proposals.skill),
  ]);
  return (name) => ({
    weeks: weeks.filter(({ skill }) => skill === name),
    waiting: waiting.find(({ skill }) => skill === name)?.count ?? 0,
  });
}
