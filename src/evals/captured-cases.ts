import { and, desc, eq, isNotNull, sql } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import type { Services } from "../platform/config/env.ts";
import { labelField } from "../platform/config/fields.ts";
import { isAmong } from "../platform/db/client.ts";
import { positionIn } from "../platform/db/page.ts";
import { drafts } from "../platform/db/schema/drafts.ts";
import { capturedCases } from "../platform/db/schema/upkeep.ts";
import { CASE_LIMITS, casesOf } from "./cases/case.ts";
import { addCases } from "./store/cases.ts";

const MOST_CAPTURED = 200;

export const capturedCasesInput = z.strictObject({
  draft_ids: z.array(labelField).min(1).max(MOST_CAPTURED).optional(),
  count: z.int().min(1).max(MOST_CAPTURED).default(30),
});

/** Adds the inputs of these drafts, or of the newest ones, to a skill's cases. An input that is a case already stays one. */
export async function takeInputsAsCases(
  { db }: Services,
  skill: string,
  { draft_ids, count }: z.infer<typeof capturedCasesInput>,
): Promise<void> {
  const isUsable = sql`length(trim(${drafts.input})) between 1 and ${CASE_LIMITS.input}`;
  const rows = await db
    .select({ id: drafts.id, input: drafts.input })
    .from(drafts)
    .where(and(eq(drafts.skill, skill), isNotNull(drafts.input), isUsable, draft_ids && isAmong(drafts.id, draft_ids)))
    .orderBy(desc(positionIn(drafts)))
    .limit(draft_ids?.length ?? count);
  const missing = draft_ids?.find((id) => !rows.some((row) => row.id === id));
  if (missing)
    throw new Problem(422, `draft_ids: "${missing}" is not a draft of this skill with an input that fits a case.`);
  if (rows.length === 0) throw new Problem(409, `No draft of "${skill}" has an input. Send "input" with each draft.`);
  const entries = rows.map(({ id, input }) => ({ id, place: `The draft "${id}"`, value: input }));
  const links = entries.flatMap((entry) =>
    casesOf([entry]).map(({ id }) =>
      db.insert(capturedCases).values({ draft_id: entry.id, case_id: id }).onConflictDoNothing(),
    ),
  );
  await addCases(db, skill, casesOf(entries), links);
}
