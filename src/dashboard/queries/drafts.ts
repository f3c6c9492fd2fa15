import { getTableColumns, isNull, sql } from "drizzle-orm";
import { type DraftView, viewOf } from "../../drafts/read.ts";
import type { Services } from "../../platform/config/env.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../../platform/db/page.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";

/** A longer pair is listed by its opening, and shows its redline on its own page. */
const MAX_LISTED_BYTES = 16_000;

/** Newest first, with their redlines. `openOnly` needs a skill, since only then an index serves it. */
export async function listRedlines(
  { db }: Services,
  query: PageQuery & { skill?: string; openOnly?: boolean },
): Promise<Page<DraftView>> {
  const isLong = sql`octet_length(${drafts.ai_draft}) + coalesce(octet_length(${drafts.human_final}), 0) > ${MAX_LISTED_BYTES}`;
  const { items, next_cursor } = await readPage(db, query, {
    from: drafts,
    columns: {
      ...getTableColumns(drafts),
      input: sql<string | null>`substr(${drafts.input}, 1, 200)`,
      ai_draft: sql<string>`iif(${isLong}, substr(${drafts.ai_draft}, 1, 1000), ${drafts.ai_draft})`,
      human_final: sql<string | null>`iif(${isLong}, null, ${drafts.human_final})`,
      edit_runs: sql`iif(${isLong}, null, ${drafts.edit_runs})`.mapWith(drafts.edit_runs),
    },
    where: [
      filterBy(drafts.skill, query.skill),
      query.skill && query.openOnly ? isNull(drafts.finalized_at) : undefined,
    ],
  });
  return { items: items.map(viewOf), next_cursor };
}
