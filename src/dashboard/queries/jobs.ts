import { eq, sql } from "drizzle-orm";
import type { Services } from "../../platform/config/env.ts";
import { type Page, type PageQuery, readPage } from "../../platform/db/page.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import type { JobView } from "../../platform/jobs/jobs.ts";

/** One field of what a job was asked, as text. */
export async function askedOf({ db }: Services, id: string, path: `$.${string}`): Promise<string | null> {
  const [row] = await db
    .select({ value: sql<string | null>`${jobs.input} ->> ${path}` })
    .from(jobs)
    .where(eq(jobs.id, id));
  return row?.value ?? null;
}

export async function listDebates(
  { db }: Services,
  query: PageQuery,
): Promise<Page<Pick<JobView, "id" | "status" | "cost_usd" | "created_at"> & { task: string }>> {
  const { id, status, cost_usd, created_at } = jobs;
  const task = sql<string>`substr(${jobs.input} ->> 'task', 1, 200)`;
  return readPage(db, query, {
    from: jobs,
    columns: { id, status, cost_usd, created_at, task },
    where: [eq(jobs.kind, "debate")],
  });
}
