// Model analysis. The model gives a verdict on each of the miner's findings (keep, reject or rewrite), and proposes
// further patterns. It then annotates drafts: it says which patterns each draft shows, with a quote as evidence. Code
// verifies those quotes and does all the counting.

import { pluralize } from "../../../lib/text/strings.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { modelsFor } from "../../../platform/llm/catalog.ts";
import { hasModel } from "../../../platform/llm/gateway.ts";
import { type FailureKind, ModelError, type ModelFailure } from "../../../platform/llm/request.ts";
import { splitCondition } from "../../../skills/learned-rules.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import type { ModelReport } from "../analysis.ts";
import type { LoadedEvidence } from "../evidence.ts";
import {
  areExplainedByFindings,
  assignScopesWithFeedback,
  type FeedbackSet,
  findRepeatedComplaints,
  isCriticised,
} from "../feedback.ts";
import { type DraftWithOptionalFinal, isEdited, MIN_CORRECTED_DRAFTS, type NearMiss, nearMissOf } from "../finding.ts";
import { coversScope } from "../scope.ts";
import type { LearningSet, ScopedFinding } from "../scoped-findings.ts";
import { layerText, type SkillState } from "../skill-state.ts";
import { type AnnotatedDraft, annotateDrafts, renderForAnnotation, sampleEvenly } from "./annotate.ts";
import { AnalysisCalls, OVER_CAP_FAILURE } from "./calls.ts";
import { countPattern, findDuplicates, minDraftsFor } from "./count.ts";
import { checkMeaning, type UncheckedFinding } from "./meaning.ts";
import { type CandidatePattern, duplicateReason, type ExistingGuidance, filterPatterns } from "./patterns.ts";
import { proposePatterns } from "./propose.ts";
import { applyVerdicts, hasFixedWording } from "./verdicts.ts";

/** These failures do not depend on the drafts, so the same request may succeed in the next analysis. */
const TRANSIENT_FAILURES: FailureKind[] = ["unavailable", "denied", "capped", "over_budget"];

/** The share of an analysis's spend cap that is reserved for the meaning checks, which run after annotation. */
const MEANING_CHECK_SHARE = 0.15;
/** The most drafts that are annotated in addition to the sample, because the model cited them as evidence. */
const MAX_CITED_DRAFTS = 15;
const ANNOTATION_STEP = "analysis:annotations";

export interface ModelFindings {
  /**
   * The findings to pass to the gate. They are the model's patterns, plus the findings from the miner and from repeated
   * comments, except any that the model rejected or replaced.
   */
  findings: ScopedFinding[];
  near_misses: NearMiss[];
  report: ModelReport;
  /** Whether the next analysis should read the same drafts again, because a model call failed. */
  retry: boolean;
  /** What the model calls cost. The later review of existing rules counts towards the same spend cap. */
  spent_usd: number;
}

interface AnalysisInput extends FeedbackSet, Omit<ExistingGuidance, "findings"> {
  /** The findings from the miner and from repeated comments. */
  findings: ScopedFinding[];
}

interface ModelAnalysis {
  findings: ScopedFinding[];
  near_misses: NearMiss[];
  /** Whether any call for patterns or verdicts succeeded. */
  hasPatternOrVerdictReply: boolean;
  /** The failed calls other than meaning checks. Each may have caused a pattern to be missed. */
  failures: ModelFailure[];
  /** The meaning checks that failed. A rule whose check failed needs a person's approval. */
  meaningCheckFailures: ModelFailure[];
}

/** The annotated drafts that are used to count one pattern. */
interface Annotations {
  all: AnnotatedDraft[];
  /**
   * The drafts to compute the pattern's frequency from. To avoid selection bias, they exclude drafts that were
   * annotated only because the model cited them, unless the pattern needs approval whatever its frequency.
   */
  forFrequency: AnnotatedDraft[];
}

interface PatternDecision {
  /** The pattern as a finding, with one copy for each scope in which people follow it. */
  candidates?: UncheckedFinding[];
  /** The mined findings that this pattern supersedes. */
  replaces?: ScopedFinding[];
  nearMiss?: NearMiss;
}

/** Runs model analysis if it is enabled. A model error is reported in the result and never fails the job. */
export async function runModelAnalysis(
  job: Job,
  skill: SkillState,
  { mined, feedback: feedbackOnlyDrafts, ...learningSet }: LoadedEvidence & LearningSet & { mined: ScopedFinding[] },
): Promise<ModelFindings> {
  const feedbackSet = { ...learningSet, drafts: [...learningSet.draftPairs, ...feedbackOnlyDrafts] };
  const findings = [...mined, ...findRepeatedComplaints(feedbackSet, mined)];
  const resultWithoutModel = (report: ModelReport): ModelFindings => ({
    findings,
    near_misses: [],
    report,
    retry: report.status === "failed",
    spent_usd: 0,
  });
  if (!hasModel(job.env)) return resultWithoutModel({ status: "off", detail: "No model key is set." });
  if (!skill.settings.model_analysis)
    return resultWithoutModel({ status: "off", detail: "This skill has model analysis turned off." });
  // `MIN_CORRECTED_DRAFTS`, the minimum for a pattern that corrects a fact, is the lowest minimum of any pattern. With
  // fewer drafts nothing could be proposed, so the model is not called, although the status is still "used".
  if (feedbackSet.drafts.filter((draft) => isEdited(draft) || isCriticised(draft)).length < MIN_CORRECTED_DRAFTS)
    return resultWithoutModel({ status: "used" });

  // The model is told not to propose a known rule again. Only team-wide rules count as known, since a rule in one
  // author's layer may turn out to suit other authors too.
  const knownRules = skill.rules.flatMap(({ layer, text, status }) =>
    layer ? [] : [{ text: splitCondition(text).unconditionalText, status }],
  );
  try {
    const calls = await AnalysisCalls.open(job, "analysis:price", modelsFor(job.env, skill.settings.models).analyse);
    const analysis = await analyseWithModel(calls, {
      ...feedbackSet,
      findings,
      knownRules,
      content: layerText(skill, null), // The team's skill, without any author's layer.
    });
    return {
      findings: analysis.findings,
      near_misses: analysis.near_misses,
      report: reportOf(analysis),
      retry: analysis.failures.some((failure) => isWorthRetrying(failure, analysis)),
      spent_usd: calls.spentUsd,
    };
  } catch (error) {
    if (error instanceof ModelError) return resultWithoutModel({ status: "failed", detail: error.message });
    throw error;
  }
}

function reportOf({ hasPatternOrVerdictReply, failures, meaningCheckFailures }: ModelAnalysis): ModelReport {
  const [firstFailure] = [...failures, ...meaningCheckFailures];
  if (!firstFailure) return { status: "used" };
  if (!hasPatternOrVerdictReply) return { status: "failed", detail: firstFailure.message };
  const missing = [
    failures.length > 0 && `${pluralize(failures.length, "call")} gave no result.`,
    meaningCheckFailures.length > 0 &&
      `The meaning of ${pluralize(meaningCheckFailures.length, "rule")} was not checked.`,
  ];
  return { status: "partial", detail: [...missing, firstFailure.message].filter(Boolean).join(" ") };
}

/**
 * Whether the next analysis should repeat a failed call. A truncated, refused or invalid reply is not retried, since
 * every weekly analysis would pay for it again. A request that the provider rejects costs nothing, so it is retried if
 * no call for patterns or verdicts succeeded.
 */
function isWorthRetrying(failure: ModelFailure, { hasPatternOrVerdictReply }: ModelAnalysis): boolean {
  if (failure === OVER_CAP_FAILURE) return false;
  return TRANSIENT_FAILURES.includes(failure.kind) || (failure.kind === "rejected" && !hasPatternOrVerdictReply);
}

async function analyseWithModel(calls: AnalysisCalls, input: AnalysisInput): Promise<ModelAnalysis> {
  const response = await proposePatterns(calls, { ...input, guidelines: promptOf(input.content) });
  const { remaining: remainingFindings, rejected } = applyVerdicts(input.findings, response.verdicts);
  const { kept, dropped } = filterPatterns(response.patterns, { ...input, findings: remainingFindings });

  const annotations = await annotatePatterns(calls, input.drafts, kept);
  const decisions = kept.map((pattern, index) =>
    decidePattern(pattern, index + 1, annotations.draftsFor(pattern), remainingFindings, input),
  );
  const checked = await checkMeaning(
    calls,
    decisions.flatMap(({ candidates = [] }) => candidates),
  );
  const replaced = new Set(decisions.flatMap(({ replaces = [] }) => replaces));
  return {
    findings: [...remainingFindings.filter((finding) => !replaced.has(finding)), ...checked.findings],
    near_misses: [...rejected, ...dropped, ...decisions.flatMap(({ nearMiss }) => nearMiss ?? [])],
    hasPatternOrVerdictReply: response.hasPatternOrVerdictReply,
    failures: [...response.failures, ...annotations.failures],
    meaningCheckFailures: checked.failures,
  };
}

/**
 * Annotates an unbiased sample, plus the other drafts that the model cited for a pattern. Cited drafts would inflate a
 * frequency (selection bias), so they count only towards patterns that need a person's approval whatever their
 * frequency.
 */
async function annotatePatterns(
  calls: AnalysisCalls,
  drafts: DraftWithOptionalFinal[],
  patterns: CandidatePattern[],
): Promise<{ draftsFor(pattern: CandidatePattern): Annotations; failures: ModelFailure[] }> {
  const sample =
    patterns.length > 0 ? sampleEvenly(drafts.filter((draft) => draft.final !== undefined || isCriticised(draft))) : [];
  const isSampled = ({ id }: DraftWithOptionalFinal): boolean => sample.some(({ source }) => source.id === id);
  const isCited = (draft: DraftWithOptionalFinal): boolean =>
    patterns.some(
      ({ citedDraftIds, needsApproval }) => citedDraftIds.includes(draft.id) && (needsApproval || isCriticised(draft)),
    );
  const cited = drafts.filter((draft) => isCited(draft) && !isSampled(draft)).slice(0, MAX_CITED_DRAFTS);
  const rendered = [...cited.map(renderForAnnotation), ...sample];
  const { annotated, failures } = await annotateDrafts(calls, ANNOTATION_STEP, rendered, patterns, MEANING_CHECK_SHARE);
  const unbiased = annotated.filter(({ source }) => isSampled(source));
  return {
    draftsFor: ({ needsApproval }) => ({ all: annotated, forFrequency: needsApproval ? annotated : unbiased }),
    // Reaching the spend cap only reduces the sample size. It counts as a failure if no draft was annotated.
    failures: failures.filter((failure) => failure !== OVER_CAP_FAILURE || annotated.length === 0),
  };
}

/** Counts the drafts that show one pattern, and decides whether to propose it and in which scopes. */
function decidePattern(
  pattern: CandidatePattern,
  patternNumber: number,
  annotations: Annotations,
  remainingFindings: ScopedFinding[],
  input: AnalysisInput,
): PatternDecision {
  if (annotations.all.length === 0)
    return { nearMiss: nearMissOf(pattern, "It was not counted, because the model did not annotate any drafts.") };
  const countInAllDrafts = countPattern(pattern, patternNumber, annotations.all);
  // A finding that is based on feedback always needs approval, so selection bias in its frequency does no harm.
  const patternCount =
    countInAllDrafts.finding.basis === "feedback"
      ? countInAllDrafts
      : countPattern(pattern, patternNumber, annotations.forFrequency);
  const { finding, tooFewDraftsReason } = patternCount;
  if (tooFewDraftsReason) return { nearMiss: nearMissOf(finding, tooFewDraftsReason) };

  const minDrafts = minDraftsFor(pattern);
  const overlappingFindings = findDuplicates(patternCount, minDrafts, remainingFindings);
  // A pattern that edits a line of the skill (`line_edit`) takes precedence over a mined rule about the same words,
  // unless the mined rule is one that the model is not allowed to reword (see `hasFixedWording`).
  const duplicate = finding.line_edit ? overlappingFindings.find(hasFixedWording) : overlappingFindings[0];
  if (duplicate) return { nearMiss: nearMissOf(finding, duplicateReason(duplicate)) };
  const knownRules = finding.line_edit ? [] : input.knownRules.map(({ text }) => ({ rule: text, edits: [] }));
  const [knownRule] = findDuplicates(patternCount, minDrafts, knownRules);
  if (knownRule) return { nearMiss: nearMissOf(finding, `A known rule quotes the same words: ${knownRule.rule}`) };

  // A corrected fact applies to every author, whoever made the correction.
  const scopedPatterns = assignScopesWithFeedback(
    finding,
    pattern.isFact ? { ...input, hasSeveralAuthors: false } : input,
    minDrafts,
  );
  if (scopedPatterns.length === 0)
    return {
      nearMiss: nearMissOf(finding, "There are too few drafts to tell which authors or contexts it applies to."),
    };

  const isReplacedBy = (other: ScopedFinding, scopedPattern: ScopedFinding): boolean => {
    if (!coversScope(scopedPattern, other)) return false;
    const drafts = input.drafts.filter(({ id }) => other.draft_ids.includes(id));
    if (other.basis === "feedback") return areExplainedByFindings(drafts, [scopedPattern]);
    const annotated = drafts.filter((draft) => annotations.all.some(({ source }) => source === draft));
    // The pattern must appear in more than half of the other finding's annotated drafts.
    return (
      overlappingFindings.includes(other) &&
      annotated.filter(({ id }) => scopedPattern.draft_ids.includes(id)).length * 2 > annotated.length
    );
  };
  return {
    replaces: remainingFindings.filter((other) =>
      scopedPatterns.some((scopedPattern) => isReplacedBy(other, scopedPattern)),
    ),
    candidates: scopedPatterns.map((scopedPattern) => {
      const merged_keys = remainingFindings.filter((other) => isReplacedBy(other, scopedPattern)).map(({ key }) => key);
      return {
        finding: merged_keys.length > 0 ? { ...scopedPattern, merged_keys } : scopedPattern,
        needsApproval: pattern.needsApproval,
      };
    }),
  };
}
