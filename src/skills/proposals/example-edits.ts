// Finds the example edits that a reviewer sees with a proposal. The proposal's evidence holds only the changed words,
// so this file looks up the whole sentence around them, and who edited it.

import { sql } from "drizzle-orm";
import { sentenceOfEdit, sideOfDiff } from "../../lib/diff/sentence.ts";
import { type DiffSegment, measureEdit, toSegments } from "../../lib/diff/word-diff.ts";
import { cleanPair } from "../../lib/mail/clean.ts";
import type { Services } from "../../platform/config/env.ts";
import { isAmong } from "../../platform/db/client.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import type { Edit } from "../gate.ts";
import type { Proposal } from "./proposal.ts";

const EDITS_PER_PROPOSAL = 3;
/** If a draft and its final are together longer than this, they are not diffed to find the sentence. */
const MAX_PAIR_BYTES = 16_000;

/** An edit, with the draft in which it was made and the person who made it. */
export type AuthoredEdit = Edit & { draft_id: string; author: string | null };

/**
 * A few example edits for each proposal, keyed by its id. Each edit is a whole sentence, or only the changed words if
 * the sentence is not found.
 */
export async function findExampleEdits({ db }: Services, proposals: Proposal[]): Promise<Map<string, AuthoredEdit[]>> {
  const examplesOf = ({ evidence }: Proposal) => evidence.examples?.slice(0, EDITS_PER_PROPOSAL) ?? [];
  const ids = proposals.flatMap(examplesOf).map(({ draft_id }) => draft_id);
  if (ids.length === 0) return new Map();
  const { id, author, format, ai_draft, human_final } = drafts;
  const isWithinLimit = sql`octet_length(${ai_draft}) + octet_length(${human_final}) <= ${MAX_PAIR_BYTES}`;
  const rows = await db
    .select({
      ...{ id, author, format },
      draft: sql<string>`iif(${isWithinLimit}, ${ai_draft}, '')`,
      final: sql<string>`iif(${isWithinLimit}, ${human_final}, '')`,
    })
    .from(drafts)
    .where(isAmong(id, ids));
  const draftsById = new Map(
    rows.map((row) => {
      const { draft, final } = cleanPair(row.draft, row.final, row.format);
      return [row.id, { author: row.author, diff: toSegments(draft, final, measureEdit(draft, final).runs) }];
    }),
  );
  const editsOf = (proposal: Proposal): AuthoredEdit[] =>
    examplesOf(proposal).map(({ draft_id, before, after }) => {
      const { author = null, diff = [] } = draftsById.get(draft_id) ?? {};
      const sentence = sentenceOfEdit(diff, { before, after });
      return { draft_id, author, ...(sentence ? toEdit(sentence) : { before, after }) };
    });
  return new Map(proposals.map((proposal) => [proposal.id, editsOf(proposal)]));
}

function toEdit(sentence: DiffSegment[]): Edit {
  return { before: sideOfDiff(sentence, "before"), after: sideOfDiff(sentence, "after") };
}
