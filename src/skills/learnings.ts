import { getTableColumns } from "drizzle-orm";
import { oneLine } from "../lib/text/strings.ts";
import type { Services } from "../platform/config/env.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../platform/db/page.ts";
import { learnings } from "../platform/db/schema/arena.ts";

export type Learning = typeof learnings.$inferSelect;

const EXPORT_PAGE = 1000;

/** Newest first. */
export async function listLearnings({ db }: Services, query: PageQuery & { skill?: string }): Promise<Page<Learning>> {
  return readPage(db, query, {
    from: learnings,
    columns: getTableColumns(learnings),
    where: [filterBy(learnings.skill, query.skill)],
  });
}

/** What a learning advises, on one line. */
export function adviceOf({ lesson, text }: Pick<Learning, "lesson" | "text">): string {
  return oneLine(lesson ?? text);
}

/** The newest advice for a skill, each piece once. It comes from models and web pages, so a prompt must fence it. */
export async function recentLearnings(services: Services, skill: string, most = 10): Promise<string[]> {
  const { items } = await listLearnings(services, { skill, limit: most * 5 });
  return [...new Set(items.map(adviceOf))].filter(Boolean).slice(0, most);
}

/** JSON Lines, newest first, read a page at a time as the stream is taken. */
export function exportLearnings(services: Services, skill?: string): ReadableStream<Uint8Array> {
  let cursor: number | undefined;
  return new ReadableStream({
    async pull(stream) {
      const { items, next_cursor } = await listLearnings(services, { skill, cursor, limit: EXPORT_PAGE });
      stream.enqueue(new TextEncoder().encode(items.map((item) => `${JSON.stringify(item)}\n`).join("")));
      if (next_cursor === null) stream.close();
      cursor = Number(next_cursor);
    },
  });
}
