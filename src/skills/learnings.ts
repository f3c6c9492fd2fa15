// Reads learnings: the judges' reasons why an output won a match, stored as advice for a skill.

import { getTableColumns } from "drizzle-orm";
import { oneLine } from "../lib/text/strings.ts";
import type { Services } from "../platform/config/env.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../platform/db/page.ts";
import { learnings } from "../platform/db/schema/arena.ts";

export type Learning = typeof learnings.$inferSelect;

const EXPORT_PAGE_SIZE = 1000;
/** Learnings often repeat each other, so more rows are read than are needed after deduplication. */
const OVERFETCH_FACTOR = 5;

/** Newest first. */
export async function listLearnings({ db }: Services, query: PageQuery & { skill?: string }): Promise<Page<Learning>> {
  return readPage(db, query, {
    from: learnings,
    columns: getTableColumns(learnings),
    where: [filterBy(learnings.skill, query.skill)],
  });
}

/** A learning on one line: its general advice (`lesson`) if it has any, or else the judge's reason (`text`). */
export function adviceOf({ lesson, text }: Pick<Learning, "lesson" | "text">): string {
  return oneLine(lesson ?? text);
}

/** A skill's most recent distinct advice. It comes from models and web pages, so prompts must treat it as untrusted. */
export async function recentLearnings(services: Services, skill: string, limit = 10): Promise<string[]> {
  const { items } = await listLearnings(services, { skill, limit: limit * OVERFETCH_FACTOR });
  return [...new Set(items.map(adviceOf))].filter(Boolean).slice(0, limit);
}

/** Streams learnings as JSON Lines, newest first, reading one page at a time. */
export function exportLearnings(services: Services, skill?: string): ReadableStream<Uint8Array> {
  let cursor: number | undefined;
  return new ReadableStream({
    async pull(controller) {
      const { items, next_cursor } = await listLearnings(services, { skill, cursor, limit: EXPORT_PAGE_SIZE });
      controller.enqueue(new TextEncoder().encode(items.map((item) => `${JSON.stringify(item)}\n`).join("")));
      if (next_cursor === null) controller.close();
      cursor = Number(next_cursor);
    },
  });
}
