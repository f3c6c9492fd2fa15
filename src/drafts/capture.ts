// Stores the drafts that apps send, each with its final or feedback if it has any.

import { eq, sql } from "drizzle-orm";
import { Problem } from "../lib/errors.ts";
import { randomId, sha256 } from "../lib/text/hash.ts";
import { timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { TtlCache } from "../platform/db/cache.ts";
import {
  createBulkInserter,
  type Db,
  retryTransient,
  succeedsUnlessDuplicate,
  toD1Statement,
} from "../platform/db/client.ts";
import { drafts } from "../platform/db/schema/drafts.ts";
import { registerSkill } from "../skills/settings.ts";
import { inputColumns } from "./conversation.ts";
import {
  type FeedbackColumns,
  type FinalColumns,
  feedbackColumns,
  finalColumns,
  replaceFeedback,
  replaceFinal,
} from "./final.ts";
import { serializeFinalAndFeedback } from "./fingerprint.ts";
import type { DraftInput } from "./input.ts";
import { ADMIN_OWNER, canAccessDraft } from "./ownership.ts";
import { INTERNAL_APP, parseDraftOrigin, requireDraftVersions } from "./serve.ts";
import { concludeDecidedTrials } from "./trials/conclude.ts";

const MAX_WRITE_ATTEMPTS = 5;
const insertDrafts = createBulkInserter(drafts);
/**
 * A skill is registered (added to the list of known skills) when its first draft arrives. This cache's only entry is
 * the set of skills that this isolate has registered. The entry expires, because a skill can be deleted.
 */
const registeredSkillsCache = new TtlCache<Set<string>>();

export interface CaptureResult {
  id: string;
  /** False if the draft was already stored. */
  created: boolean;
}

interface Sender {
  /** The app that fetched the draft's prompt, for trials. It is `INTERNAL_APP` if Whetstone generated the draft. */
  app: string;
  /** The name of the app key that sent or requested the draft, or `ADMIN_OWNER`. It decides who has access. */
  owner: string;
}

interface IncomingDraft {
  row: typeof drafts.$inferInsert;
  final: FinalColumns | null;
  /** Feedback that came without a final. */
  feedback: FeedbackColumns | null;
  /** Such as "drafts[3].", so that an error names the draft's position in the batch. Empty for a single draft. */
  errorPrefix: string;
}

/** What is already stored under an incoming draft's id. */
interface ExistingDraft {
  /** Whether the stored draft has the same skill and text as the incoming one. Always false for another app's draft. */
  isSameDraft: boolean;
  /**
   * The hash of the last final or feedback that was sent with the draft. A request with the same hash is a retry, even
   * if the stored final has since been replaced.
   */
  sentFinalHash: string | null;
  trialId: string | null;
}

/** Stores the drafts atomically and idempotently. */
export async function captureDrafts(
  services: Services,
  inputs: DraftInput[],
  { app = INTERNAL_APP, owner = ADMIN_OWNER }: Partial<Sender> = {},
): Promise<CaptureResult[]> {
  const { db, env } = services;
  const incoming: IncomingDraft[] = [];
  for (const [index, input] of inputs.entries()) {
    incoming.push(await prepareIncomingDraft(input, { app, owner }, inputs.length > 1 ? `drafts[${index}].` : ""));
  }
  const skillRenames = await requireDraftVersions(
    services,
    incoming.map(({ row: { skill, version }, errorPrefix }) => ({ skill, version, errorPrefix })),
  );
  for (const { row } of incoming) row.skill = skillRenames.get(row.skill) ?? row.skill;
  const skills = [...new Set(incoming.map(({ row }) => row.skill))];
  const registeredSkills = await registeredSkillsCache.get("", async () => new Set());
  const unregisteredSkills = skills.filter((skill) => !registeredSkills?.has(skill));

  // Nearly every draft is new, so the first attempt inserts optimistically. If an id is taken, the stored drafts are
  // read and the writes are planned again.
  let existingById = new Map<string, ExistingDraft>();
  for (let attempt = 0; attempt < MAX_WRITE_ATTEMPTS; attempt++) {
    const { writes, results } = planWrites(services, incoming, existingById);
    writes.push(...unregisteredSkills.map((skill) => toD1Statement(env.DB, registerSkill(db, skill))));
    if (writes.length === 0 || (await succeedsUnlessDuplicate(retryTransient(() => env.DB.batch(writes))))) {
      for (const skill of unregisteredSkills) registeredSkills?.add(skill);
      await concludeDecidedTrials(
        services,
        incoming.map(({ row, final }) => final && (existingById.get(row.id)?.trialId ?? row.trial_id)),
      );
      return results;
    }
    existingById = await findExistingDrafts(db, incoming, owner);
  }
  throw new Problem("write_conflict", "Other requests are storing the same ids right now. Send these drafts again.");
}

async function prepareIncomingDraft(input: DraftInput, sender: Sender, errorPrefix: string): Promise<IncomingDraft> {
  const { human_final, skill, ai_draft, assignment, author, context, variables, model, metadata } = input;
  const format = input.format ?? "text";
  const final = typeof human_final === "string" ? finalColumns(ai_draft, format, { ...input, human_final }) : null;
  const feedback = final ? null : feedbackColumns(input);
  const finalOrFeedback = final ?? feedback;
  const row = {
    ...{
      id: input.id ?? randomId("draft"),
      skill,
      ai_draft,
      ...inputColumns(input.input),
      variables,
      model,
      metadata,
      assignment,
      ...sender,
      author,
      context,
      format,
    },
    ...finalOrFeedback,
    ...parseDraftOrigin(input, errorPrefix),
    sent_final_hash: finalOrFeedback && (await sha256(serializeFinalAndFeedback({ ...finalOrFeedback, human_final }))),
    created_at: final?.finalized_at ?? timestamp(),
    stored_at: timestamp(),
  };
  return { row, final, feedback, errorPrefix };
}

function planWrites(
  { db, env }: Services,
  incoming: IncomingDraft[],
  existingById: Map<string, ExistingDraft>,
): { writes: D1PreparedStatement[]; results: CaptureResult[] } {
  const newRows: IncomingDraft["row"][] = [];
  const replacements: D1PreparedStatement[] = [];
  const earlierRowsById = new Map<string, IncomingDraft["row"]>();
  const results = incoming.map(({ row, final, feedback, errorPrefix }) => {
    const { sent_final_hash } = row;
    const earlierRow = earlierRowsById.get(row.id);
    const existing = earlierRow
      ? {
          isSameDraft: earlierRow.skill === row.skill && earlierRow.ai_draft === row.ai_draft,
          sentFinalHash: earlierRow.sent_final_hash,
        }
      : existingById.get(row.id);
    earlierRowsById.set(row.id, row);

    if (!existing) newRows.push(row);
    else if (!existing.isSameDraft) {
      throw new Problem(
        "already_exists",
        `${errorPrefix}id: "${row.id}" belongs to another draft. Use a different id. Nothing was stored.`,
      );
    } else if (final && sent_final_hash !== existing.sentFinalHash)
      replacements.push(toD1Statement(env.DB, replaceFinal(db, row.id, { ...final, sent_final_hash })));
    else if (feedback && sent_final_hash !== existing.sentFinalHash)
      replacements.push(toD1Statement(env.DB, replaceFeedback(db, row.id, { ...feedback, sent_final_hash })));
    return { id: row.id, created: !existing };
  });
  return { writes: [...insertDrafts(env.DB, newRows), ...replacements], results };
}

/**
 * Compares the texts in SQL, since the stored texts could be far larger than the request. A text that retention has
 * deleted (`text_dropped_at`) counts as equal.
 */
async function findExistingDrafts(
  db: Db,
  incoming: IncomingDraft[],
  owner: string,
): Promise<Map<string, ExistingDraft>> {
  // Reversed so that, if an id repeats in the batch, the map keeps the result for its first occurrence.
  const [first, ...rest] = incoming.toReversed().map(({ row }) =>
    db
      .select({
        id: drafts.id,
        isSameDraft:
          sql`${drafts.skill} = ${row.skill} and (${drafts.ai_draft} = ${row.ai_draft} or ${drafts.text_dropped_at} is not null)`
            .mapWith(Boolean)
            .as("same"),
        sentFinalHash: drafts.sent_final_hash,
        trialId: drafts.trial_id,
        app: drafts.app,
        owner: drafts.owner,
      })
      .from(drafts)
      .where(eq(drafts.id, row.id)),
  );
  const queryResults = first ? await db.batch([first, ...rest]) : [];
  return new Map(
    queryResults
      .flat()
      .map((existing) => [
        existing.id,
        { ...existing, isSameDraft: existing.isSameDraft && canAccessDraft(owner, existing) },
      ]),
  );
}
