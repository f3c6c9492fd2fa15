import { and, desc, eq, sql } from "drizzle-orm";
import { type Page, type PageQuery, pageOf, pastCursor, positionIn } from "../../db/page.ts";
import { jobs } from "../../db/schema/jobs.ts";
import type { JobView } from "../../runner/jobs.ts";
import type { Services } from "../../services.ts";

/** One field of what a job was asked, as text. */
export async function askedOf({ db }: Services, id: string, path: `$.${string}`): Promise<string | null> {
  const [row] = await db
    .select({ value: sql<string | null>`${jobs.input} ->> ${path}` })
    .from(jobs)
    .where(eq(jobs.id, id));
  return row?.value ?? null;
}

/** Debates belong to no skill, which lets the index by skill and kind find them. */
export async function listDebates(
  { db }: Services,
  query: PageQuery,
): Promise<Page<Pick<JobView, "id" | "status" | "cost_usd" | "created_at"> & { task: string }>> {
  const { id, status, cost_usd, created_at } = jobs;
  const position = positionIn(jobs);
  const rows = await db
    .select({ id, status, cost_usd, created_at, position, task: sql<string>`substr(${jobs.input} ->> 'task', 1, 200)` })
    .from(jobs)
    .where(and(sql`${jobs.skill} is null`, eq(jobs.kind, "debate"), pastCursor(position, query)))
    .orderBy(desc(position))
    .limit(query.limit + 1);
  return pageOf(rows, query);
}
