import { pluralize } from "../../../lib/text/strings.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { modelsFor } from "../../../platform/llm/catalog.ts";
import { hasModel } from "../../../platform/llm/gateway.ts";
import { type FailureKind, ModelError, type ModelFailure } from "../../../platform/llm/request.ts";
import { splitCondition } from "../../../skills/learned-rules.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import type { ModelReport } from "../analysis.ts";
import type { LoadedFinals } from "../evidence.ts";
import { areExplained, type FeedbackSet, findComplaints, fitWithFeedback, isCriticised } from "../feedback.ts";
import { type AnyDraft, isEdited, MIN_CORRECTIONS, type NearMiss } from "../finding.ts";
import { covers } from "../scope.ts";
import type { Fitted, LearningSet } from "../scoped-findings.ts";
import { type SkillState, textOf } from "../skill-state.ts";
import { evenSample, type MarkedDraft, markDrafts, showForMarking } from "./annotate.ts";
import { AnalysisCalls, OVER_CAP } from "./calls.ts";
import { countPattern, explainedBy, leastDraftsFor } from "./count.ts";
import { type Candidate, checkMeaning } from "./meaning.ts";
import { duplicateOf, nearMissOf, type Said, type SuspectedPattern, vetPatterns } from "./patterns.ts";
import { propose } from "./propose.ts";
import { applyVerdicts, hasFixedWording } from "./verdicts.ts";

/** These do not come from the evidence, so the same evidence may fare better next time. */
const PASSING_FAILURES: FailureKind[] = ["unavailable", "denied", "capped", "over_budget"];

export interface ModelPart {
  /** All that goes to the gate: the miner's findings that stand, the repeated comments, and the model's patterns. */
  findings: Fitted[];
  near_misses: NearMiss[];
  report: ModelReport;
  /** Whether the next run should read the same evidence again. */
  retry: boolean;
  /** What these calls cost. The review of rules shares their cap. */
  spent_usd: number;
}

/** The model's part of Analyze. Whatever goes wrong with the model is reported, and fails nothing. */
export async function askModel(
  job: Job,
  skill: SkillState,
  { mined, feedback, ...setting }: LoadedFinals & LearningSet & { mined: Fitted[] },
): Promise<ModelPart> {
  const set = { ...setting, drafts: [...setting.examples, ...feedback] };
  const findings = [...mined, ...findComplaints(set, mined)];
  const withoutCalls = (report: ModelReport): ModelPart => ({
    findings,
    near_misses: [],
    report,
    retry: report.status === "failed",
    spent_usd: 0,
  });
  if (!hasModel(job.env)) return withoutCalls({ status: "off", detail: "No model key is set." });
  if (!skill.settings.model_analysis)
    return withoutCalls({ status: "off", detail: "This skill has model analysis turned off." });
  if (set.drafts.filter((draft) => isEdited(draft) || isCriticised(draft)).length < MIN_CORRECTIONS)
    return withoutCalls({ status: "used" });

  // One author's rule may yet turn out to be another's too, so only the team's are ruled out.
  const knownRules = skill.rules.flatMap(({ layer, text, status }) =>
    layer ? [] : [{ text: splitCondition(text).bare, status }],
  );
  try {
    const calls = await AnalysisCalls.open(job, "analysis:price", modelsFor(job.env, skill.settings.models).analyse);
    const analysis = await analyseWithModel(calls, { ...set, findings, knownRules, content: textOf(skill, null) });
    return {
      findings: analysis.findings,
      near_misses: analysis.near_misses,
      report: reportOf(analysis),
      retry: analysis.lost.some((failure) => isWorthRetrying(failure, analysis)),
      spent_usd: calls.spentUsd,
    };
  } catch (error) {
    if (error instanceof ModelError) return withoutCalls({ status: "failed", detail: error.message });
    throw error;
  }
}

function reportOf({ hasReply, lost, unchecked }: ModelAnalysis): ModelReport {
  const [first] = [...lost, ...unchecked];
  if (!first) return { status: "used" };
  if (!hasReply) return { status: "failed", detail: first.message };
  const missing = [
    lost.length > 0 && `${pluralize(lost.length, "call")} gave no result.`,
    unchecked.length > 0 && `The meaning of ${pluralize(unchecked.length, "rule")} was not checked.`,
  ];
  return { status: "partial", detail: [...missing, first.message].filter(Boolean).join(" ") };
}

/** A reply that was cut, refused or unreadable would be paid for again every week. A refused request costs nothing. */
function isWorthRetrying(failure: ModelFailure, { hasReply }: ModelAnalysis): boolean {
  if (failure === OVER_CAP) return false;
  return PASSING_FAILURES.includes(failure.kind) || (failure.kind === "rejected" && !hasReply);
}

/** Marking leaves this share of the cap for the checks of meaning. */
const KEPT_FOR_CHECKS = 0.15;
const MAX_CITED = 15;

export interface ModelWork extends FeedbackSet, Omit<Said, "findings"> {
  /** What code has found. */
  findings: Fitted[];
}

export interface ModelAnalysis {
  findings: Fitted[];
  near_misses: NearMiss[];
  /** Whether the model answered at all. */
  hasReply: boolean;
  /** The calls that failed and so may have cost a pattern. */
  lost: ModelFailure[];
  /** The checks of meaning that failed. Their rules go to a person. */
  unchecked: ModelFailure[];
}

/** The model judges code's findings, proposes patterns and marks drafts. Code checks its quotes and does the counting. */
export async function analyseWithModel(calls: AnalysisCalls, work: ModelWork): Promise<ModelAnalysis> {
  const proposals = await propose(calls, { ...work, guidelines: promptOf(work.content) });
  const { standing, rejected } = applyVerdicts(work.findings, proposals.verdicts);
  const { kept, missed } = vetPatterns(proposals.patterns, { ...work, findings: standing });

  const marks = await markPatterns(calls, work.drafts, kept);
  const judged = kept.map((pattern, at) => judge(pattern, at + 1, marks.draftsFor(pattern), standing, work));
  const checked = await checkMeaning(
    calls,
    judged.flatMap(({ candidates = [] }) => candidates),
  );
  const replaced = new Set(judged.flatMap(({ replaces = [] }) => replaces));
  return {
    findings: [...standing.filter((finding) => !replaced.has(finding)), ...checked.findings],
    near_misses: [...rejected, ...missed, ...judged.flatMap(({ miss }) => miss ?? [])],
    hasReply: proposals.hasReply,
    lost: [...proposals.failures, ...marks.failures],
    unchecked: checked.failures,
  };
}

/**
 * Marks an even sample, and the drafts outside it that hold feedback or were cited for a rare pattern. Those were
 * picked for what they show, so they count only for a pattern that goes to a person anyway.
 */
async function markPatterns(
  calls: AnalysisCalls,
  drafts: AnyDraft[],
  patterns: SuspectedPattern[],
): Promise<{ draftsFor(pattern: SuspectedPattern): Marks; failures: ModelFailure[] }> {
  const even =
    patterns.length > 0 ? evenSample(drafts.filter((one) => one.final !== undefined || isCriticised(one))) : [];
  const isEven = ({ id }: AnyDraft): boolean => even.some(({ source }) => source.id === id);
  const isCited = (draft: AnyDraft): boolean =>
    patterns.some(({ cited, alwaysAsks }) => cited.includes(draft.id) && (alwaysAsks || isCriticised(draft)));
  const cited = drafts.filter((draft) => isCited(draft) && !isEven(draft)).slice(0, MAX_CITED);
  const shown = [...cited.map(showForMarking), ...even];
  const { marked, failures } = await markDrafts(calls, "analysis:marks", shown, patterns, KEPT_FOR_CHECKS);
  const fair = marked.filter(({ source }) => isEven(source));
  return {
    draftsFor: ({ alwaysAsks }) => ({ all: marked, fair: alwaysAsks ? marked : fair }),
    // The cap only makes the sample smaller, unless it leaves none.
    failures: failures.filter((failure) => failure !== OVER_CAP || marked.length === 0),
  };
}

interface Marks {
  all: MarkedDraft[];
  /** Those that the pattern's frequency may be taken from. */
  fair: MarkedDraft[];
}

interface Judged {
  candidates?: Candidate[];
  /** The findings of code that this pattern says better. */
  replaces?: Fitted[];
  miss?: NearMiss;
}

/** Counts one pattern, and decides whether and where it is raised. */
function judge(pattern: SuspectedPattern, number: number, marks: Marks, standing: Fitted[], work: ModelWork): Judged {
  if (marks.all.length === 0) return { miss: nearMissOf(pattern, "It was not counted, since no call marked drafts.") };
  const overAll = countPattern(pattern, number, marks.all);
  const counted = overAll.finding.basis === "feedback" ? overAll : countPattern(pattern, number, marks.fair);
  const { finding, shortfall } = counted;
  if (shortfall) return { miss: nearMissOf(finding, shortfall) };

  const least = leastDraftsFor(pattern);
  const same = explainedBy(counted, least, standing);
  // Changing the line that people keep undoing is better than a rule that swaps its words everywhere.
  const rival = finding.line_edit ? same.find(hasFixedWording) : same[0];
  if (rival) return { miss: nearMissOf(finding, duplicateOf(rival)) };
  const rules = finding.line_edit ? [] : work.knownRules.map(({ text }) => ({ rule: text, edits: [] }));
  const [known] = explainedBy(counted, least, rules);
  if (known) return { miss: nearMissOf(finding, `A known rule quotes the same words: ${known.rule}`) };

  // A fact is as wrong for everyone, whoever noticed it.
  const fitted = fitWithFeedback(finding, pattern.isFact ? { ...work, hasSeveralAuthors: false } : work, least);
  if (fitted.length === 0)
    return { miss: nearMissOf(finding, "Too few drafts tell for which authors or situations it holds.") };

  const isReplaced = (other: Fitted, own: Fitted): boolean => {
    if (!covers(own, other)) return false;
    const drafts = work.drafts.filter(({ id }) => other.draft_ids.includes(id));
    if (other.basis === "feedback") return areExplained(drafts, [own]);
    const marked = drafts.filter((draft) => marks.all.some(({ source }) => source === draft));
    return same.includes(other) && marked.filter(({ id }) => own.draft_ids.includes(id)).length * 2 > marked.length;
  };
  return {
    replaces: standing.filter((other) => fitted.some((own) => isReplaced(other, own))),
    candidates: fitted.map((own) => {
      const merged_keys = standing.filter((other) => isReplaced(other, own)).map(({ key }) => key);
      return { finding: merged_keys.length > 0 ? { ...own, merged_keys } : own, alwaysAsks: pattern.alwaysAsks };
    }),
  };
}
