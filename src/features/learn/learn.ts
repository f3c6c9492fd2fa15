// The job that analyses one skill. It selects drafts, finds habits in their edits (Analyze), and turns the habits into
// proposals (Evolve). It then proposes removing or merging existing rules.

import type { Job } from "../../platform/jobs/job.ts";
import { type Proposal, ruleLanguage } from "../../skills/proposals/proposal.ts";
import { releaseHeldProposals } from "../../skills/proposals/submit.ts";
import { type Analysis, confidenceOf, skipReason, summariseAnalysis } from "./analysis.ts";
import { runModelAnalysis } from "./analyst/analyse.ts";
import { withFactCorrections } from "./corrections.ts";
import { loadEvidence, markAnalysed, selectEvidence } from "./evidence.ts";
import { type EvolutionPlan, planEvolution } from "./evolve.ts";
import { proposeExamples } from "./examples/propose.ts";
import { isEdited } from "./finding.ts";
import { ruleKeyOf } from "./pattern.ts";
import { pretest } from "./pretest/pretest.ts";
import { reviewWithModel } from "./review/model-review.ts";
import { recheckLegacyRules } from "./review/recheck.ts";
import { reviewRules } from "./review/review.ts";
import { explainsMostEdits, mineEveryScope } from "./scoped-findings.ts";
import { findSharedHabits, suggestSharedHabits } from "./shared-habits.ts";
import { layerText, readSkillState } from "./skill-state.ts";
import type { LearnOptions } from "./start.ts";
import { submitMerges, submitPatterns } from "./submit.ts";

const EMPTY_RESULT = {
  patterns: [],
  known_patterns: [],
  near_misses: [],
  merges: [],
  examples: null,
  model: null,
  version: null,
};

// These step keys are in stored journals, so their values cannot change.
const MODEL_REVIEW_STEP = "review:marks";
const MARK_ANALYSED_STEP = "mark";

/** How many characters of each final are used to detect the language. */
const LANGUAGE_SAMPLE_LENGTH = 500;

export async function runLearnJob(job: Job, options: LearnOptions): Promise<Analysis> {
  const skillName = job.skill as string;
  const dry_run = options.dry_run ?? false;
  // A person may have just ended a trial by changing the skill. Apply the proposals that were held during that trial
  // before making new ones.
  if (!dry_run) await job.step("release", () => releaseHeldProposals(job, [skillName]));
  // Propose removing rules that an older Whetstone applied automatically, but that the gate now classifies as risky.
  const legacyRemovals = dry_run ? [] : await job.step("recheck", () => recheckLegacyRules(job, skillName));
  // Whetstone's first release used the step keys "skill", "select", "evidence", "mine", "model" and "plan". Do not
  // reuse them, since its stored journals hold values of a different shape under those keys.
  const skill = { ...(await job.step("read:skill", () => readSkillState(job, skillName))), name: skillName };
  const selection = await job.step("read:selection", () => selectEvidence(job, skillName, skill.settings.window_days));
  const { ids, finals: finalCount, candidates: candidateCount, hasNew, watermark, hasSeveralAuthors } = selection;
  const commonFields = { dry_run, finals: finalCount, confidence: confidenceOf(finalCount) };
  const skipMessage = skipReason(ids.length, hasNew || Boolean(options.force || options.review));
  if (skipMessage)
    return { status: "skipped", summary: skipMessage, ...commonFields, ...EMPTY_RESULT, removals: legacyRemovals };

  const evidence = await job.step("read:evidence", () => loadEvidence(job, ids));
  const { draftPairs } = evidence;
  // The layer `null` is the team's skill.
  const teamText = layerText(skill, null);
  const language = ruleLanguage(
    teamText,
    skill.settings,
    draftPairs.map(({ final }) => final.slice(0, LANGUAGE_SAMPLE_LENGTH)).join("\n"),
  );
  const learningSet = { draftPairs, language, rules: skill.rules, hasSeveralAuthors };
  const mined = await job.step("find:miner", () =>
    withFactCorrections(mineEveryScope(learningSet), draftPairs, teamText, language),
  );
  const modelAnalysis = await job.step("find:model", () =>
    runModelAnalysis(job, skill, { ...evidence, ...learningSet, mined }),
  );

  // The skill is read again, since a person may have edited it while the model worked.
  const planBeforePretest = await job.step("plan:gate", async () => {
    const currentSkill = await readSkillState(job, skillName);
    // These include the miner's findings, except any that the model rejected or replaced.
    const findingsFromOwnDrafts = modelAnalysis.findings;
    // Also suggest habits that other skills have learned, unless this skill's findings cover the same edits.
    const suggestions = suggestSharedHabits(await findSharedHabits(job, skillName), learningSet).filter(
      (suggestion) =>
        !findingsFromOwnDrafts.some(
          (finding) =>
            finding.key === suggestion.key ||
            explainsMostEdits(suggestion, finding) ||
            explainsMostEdits(finding, suggestion),
        ),
    );
    return {
      skill: currentSkill,
      ...planEvolution([...findingsFromOwnDrafts, ...suggestions], currentSkill, draftPairs, language),
    };
  });
  // The name in the journal is out of date if the skill was renamed while the job was suspended.
  planBeforePretest.skill.name = skillName;
  // The pretest tries each new rule on past inputs, to see whether the model follows it.
  const plan = {
    ...planBeforePretest,
    newPatterns: await job.step("plan:pretest", () =>
      pretest(job, planBeforePretest.skill, planBeforePretest.newPatterns, draftPairs),
    ),
  };
  // Propose examples before rules, so that the rules come first in lists that are sorted newest first.
  const examplesProposalId = dry_run
    ? null
    : await job.step("examples", () => proposeExamples(job, plan.skill, plan, draftPairs, language));
  const proposals = dry_run ? [] : await submitPatterns(job, plan.skill, plan);
  // Rule review measures whether the existing rules still work. `options.review` runs it even if it is not due.
  const isReviewRequested = Boolean(options.review);
  const canReviewWithModel = !dry_run && modelAnalysis.report.status === "used";
  const modelReviews = canReviewWithModel
    ? await job.step(MODEL_REVIEW_STEP, () =>
        reviewWithModel(job, plan.skill, draftPairs, isReviewRequested, modelAnalysis.spent_usd),
      )
    : {};
  const removals = dry_run
    ? []
    : await job.step("review", async () =>
        reviewRules(job, await readSkillState(job, skillName), draftPairs, { isReviewRequested, modelReviews }),
      );
  const merges = dry_run
    ? []
    : await job.step("merges", async () => submitMerges(job, await readSkillState(job, skillName)));
  // After a transient model failure, leave the finals marked as new, so that the next analysis reads them again.
  if (!dry_run && !modelAnalysis.retry)
    await job.step(MARK_ANALYSED_STEP, () => markAnalysed(job, skillName, watermark));

  const analysis: Omit<Analysis, "summary"> = {
    status: "analysed",
    ...commonFields,
    // This can be less than the number of finals selected. An older release stored discarded drafts as finals, and
    // `loadEvidence` drops those.
    finals: draftPairs.length,
    patterns: plan.newPatterns.map((pattern) =>
      withOutcome(
        pattern,
        proposals.find(({ rule_key }) => rule_key === ruleKeyOf(pattern)),
      ),
    ),
    known_patterns: plan.known,
    near_misses: [...modelAnalysis.near_misses, ...plan.near_misses],
    removals: [...legacyRemovals, ...removals],
    merges,
    examples: examplesProposalId,
    model: modelAnalysis.report,
    version: proposals.find(({ layer, classification }) => !layer && classification === "safe")?.version ?? null,
  };
  const editedCount = draftPairs.filter(isEdited).length;
  return {
    summary: summariseAnalysis(analysis, {
      edited: editedCount,
      withoutFinal: ids.length - finalCount,
      sampledFrom: candidateCount > finalCount ? candidateCount : null,
    }),
    ...analysis,
  };
}

/** Adds what became of the pattern: it was applied, held or proposed for review, or only reported in a dry run. */
function withOutcome(
  pattern: EvolutionPlan["newPatterns"][number],
  proposal: Proposal | undefined,
): Analysis["patterns"][number] {
  if (!proposal) return { ...pattern, outcome: "dry_run", proposal_id: null };
  const { id, status, classification, reasons } = proposal;
  const outcome = classification === "risky" ? "proposed" : status === "held" ? "held" : "applied";
  return { ...pattern, classification, reasons, outcome, proposal_id: id };
}
