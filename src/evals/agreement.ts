// The job that measures pairwise agreement between a checklist and people: how often the text that people preferred
// also gets the higher score. It compares each draft with its final, and rated drafts with each other.

import { and, desc, eq, gt, isNotNull, lte, or } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { cleanPair, isDiscarded } from "../lib/mail/clean.ts";
import { SCORE_TOLERANCE } from "../lib/stats/summary.ts";
import { maskContacts } from "../lib/text/mask.ts";
import { pluralize } from "../lib/text/strings.ts";
import type { Services } from "../platform/config/env.ts";
import { drafts } from "../platform/db/schema/drafts.ts";
import { defineJob, type Job } from "../platform/jobs/job.ts";
import { type JobView, startJob } from "../platform/jobs/jobs.ts";
import { modelsFor } from "../platform/llm/catalog.ts";
import { requireModels } from "../platform/llm/gateway.ts";
import { readSettings } from "../skills/settings.ts";
import { checkSchema, checksFor, isJudged, needsWorkspace, scoreOf } from "./checklist.ts";
import { judgeOutput } from "./judge.ts";
import { requireChecklist } from "./store.ts";

/** A draft is skipped if the draft and its final have more than this many characters in total. */
const MAX_PAIR_LENGTH = 40_000;

export const agreementOptions = z.strictObject({
  /** How many drafts to score. */
  count: z.int().min(1).max(100).default(30),
  budget_usd: z.number().positive().default(1),
});

const agreementInput = z.object({ count: z.int(), model: z.string(), checks: z.array(checkSchema) });
type AgreementInput = z.infer<typeof agreementInput>;

/** A draft's human rating and checklist scores. A score is null if judging failed or was not needed. */
const scoredDraftSchema = z.object({
  id: z.string(),
  rating: z.int().nullable(),
  draft_score: z.number().nullable(),
  final_score: z.number().nullable(),
});
export type ScoredDraft = z.infer<typeof scoredDraftSchema>;

const agreementSchema = z.object({
  agrees: z.int(),
  disagrees: z.int(),
  ties: z.int().describe("Comparisons in which people had a preference and the scores were equal."),
  rate: z.number().nullable().describe("The share of all comparisons that agree. Ties count in the denominator."),
});
export type Agreement = z.infer<typeof agreementSchema>;

/** `finals` compares each draft with its final. `ratings` compares drafts that people rated differently. */
const agreementReportSchema = z.object({
  finals: agreementSchema,
  ratings: agreementSchema,
  unscored: z.int().describe("Drafts that could not be judged. They count as neither agreement nor disagreement."),
  drafts: z.array(scoredDraftSchema),
});
export type AgreementReport = z.infer<typeof agreementReportSchema>;

export const checklistAgreementJob = defineJob({
  kind: "agreement",
  title: "Judge agreement check",
  input: agreementInput,
  result: agreementReportSchema,
  needsModel: true,
  personalData: { holds: ["drafts"] },
  outcome: {
    fields: ["finals", "ratings", "unscored"],
    describe: ({ finals, ratings, unscored }) => {
      const agrees = finals.agrees + ratings.agrees;
      const ties = finals.ties + ratings.ties;
      const comparisons = agrees + ties + finals.disagrees + ratings.disagrees;
      const unscoredNote = unscored > 0 ? ` ${pluralize(unscored, "draft")} got no score.` : "";
      return comparisons > 0
        ? {
            text: `The judge agreed with people in ${agrees} of ${pluralize(comparisons, "comparison")}, with ${pluralize(ties, "tie")}.${unscoredNote}`,
          }
        : { code: "unscored", text: `Nothing could be compared.${unscoredNote}` };
    },
  },
  run: runAgreement,
});

/** Starts a job that measures how often the checklist's scores agree with people's preferences. */
export async function startAgreementMeasurement(
  services: Services,
  skill: string,
  { count, budget_usd }: z.infer<typeof agreementOptions>,
): Promise<JobView> {
  const checks = checksFor(await requireChecklist(services.db, skill)).filter((check) => !needsWorkspace(check));
  const settings = await readSettings(services, skill);
  const model = modelsFor(services.env, settings.models).judge;
  if (checks.some(isJudged)) {
    if (!settings.model_analysis)
      throw new Problem(
        "invalid_state",
        "This job sends drafts to a model, but the skill has model_analysis turned off.",
      );
    requireModels(services.env, model);
  }
  return startJob(services, checklistAgreementJob, { skill, input: { count, model, checks }, budget_usd });
}

async function runAgreement(job: Job, { count, model, checks }: AgreementInput): Promise<AgreementReport> {
  const draftsToScore = await job.step("drafts", () => findDraftsToScore(job, count));
  if (draftsToScore.length === 0)
    throw new Problem("invalid_state", "No draft of this skill has been edited or rated yet.");
  const score = async (key: string, input: string, output: string | null): Promise<number | null> => {
    const result = output === null ? null : await judgeOutput(job, key, { model, checks, input, output });
    return result?.ok ? scoreOf(checks, result.value) : null;
  };
  const scoredDrafts = await job.all(
    draftsToScore.map(async ({ id, rating, input, draft, final }, index): Promise<ScoredDraft> => {
      const [draft_score = null, final_score = null] = await job.all([
        score(`draft:${index}`, input, draft),
        score(`final:${index}`, input, final),
      ]);
      return { id, rating, draft_score, final_score };
    }),
  );
  const unscored = scoredDrafts.filter(
    (draft, index) =>
      draft.draft_score === null || (draftsToScore[index]?.final !== null && draft.final_score === null),
  ).length;
  return {
    finals: agreementWithFinals(scoredDrafts),
    ratings: agreementWithRatings(scoredDrafts),
    unscored,
    drafts: scoredDrafts,
  };
}

/** The newest drafts that were edited or rated, with mail boilerplate removed and contact details masked. */
async function findDraftsToScore(
  { db, skill }: Job,
  count: number,
): Promise<{ id: string; rating: number | null; input: string; draft: string; final: string | null }[]> {
  const isEditedOrRated = or(gt(drafts.edit_ratio, 0), isNotNull(drafts.feedback_rating));
  const rows = await db
    .select()
    .from(drafts)
    .where(
      and(
        eq(drafts.skill, skill as string),
        isNotNull(drafts.finalized_at),
        isEditedOrRated,
        lte(drafts.pair_length, MAX_PAIR_LENGTH),
      ),
    )
    .orderBy(desc(drafts.finalized_at))
    .limit(count);
  return rows.flatMap(({ id, feedback_rating, input, ai_draft, human_final, edit_ratio, format }) => {
    const pair = cleanPair(ai_draft, human_final ?? "", format);
    const isEdited = Boolean(edit_ratio) && pair.final !== pair.draft;
    // A row that an earlier release of Whetstone stored can match the query even though its author discarded the draft
    // or only added a signature.
    if (isDiscarded(pair) || (!isEdited && feedback_rating === null)) return [];
    return {
      id,
      rating: feedback_rating,
      input: maskContacts((input ?? "").slice(0, MAX_PAIR_LENGTH).toWellFormed()),
      draft: maskContacts(pair.draft),
      final: isEdited ? maskContacts(pair.final) : null,
    };
  });
}

/** Each difference is the score of the text that people preferred, minus the score of the other text. */
function countAgreement(differences: number[]): Agreement {
  const [agrees, disagrees] = [1, -1].map(
    (sign) => differences.filter((difference) => difference * sign > SCORE_TOLERANCE).length,
  ) as [number, number];
  const { length } = differences;
  return { agrees, disagrees, ties: length - agrees - disagrees, rate: length > 0 ? agrees / length : null };
}

/** Assumes that people prefer their final to the draft that they edited. */
function agreementWithFinals(scoredDrafts: ScoredDraft[]): Agreement {
  return countAgreement(
    scoredDrafts.flatMap(({ draft_score, final_score }) =>
      draft_score === null || final_score === null ? [] : final_score - draft_score,
    ),
  );
}

/** Assumes that, of any two drafts, people prefer the one that they rated higher. */
function agreementWithRatings(scoredDrafts: ScoredDraft[]): Agreement {
  const rated = scoredDrafts.flatMap(({ rating, draft_score }) =>
    rating === null || draft_score === null ? [] : { rating, draft_score },
  );
  return countAgreement(
    rated.flatMap((preferred) =>
      rated
        .filter((other) => other.rating < preferred.rating)
        .map((other) => preferred.draft_score - other.draft_score),
    ),
  );
}
