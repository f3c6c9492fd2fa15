import { count } from "../../lib/text/count.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { modelsFor } from "../../platform/llm/catalog.ts";
import { hasModel } from "../../platform/llm/gateway.ts";
import { type Failure, type FailureKind, ModelError } from "../../platform/llm/request.ts";
import { splitCondition } from "../../skills/conditions.ts";
import type { ModelReport } from "./analysis.ts";
import { analyseWithModel, type ModelAnalysis } from "./analyst/analyse.ts";
import { AnalysisCalls, OVER_CAP } from "./analyst/calls.ts";
import type { LoadedFinals } from "./evidence.ts";
import { findComplaints } from "./feedback/complaints.ts";
import { isCriticised, isEdited } from "./feedback/opinion.ts";
import { MIN_CORRECTIONS, type NearMiss } from "./finding.ts";
import type { Fitted, LearningSet } from "./fit.ts";
import { type SkillState, textOf } from "./skill-state.ts";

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
    lost.length > 0 && `${count(lost.length, "call")} gave no result.`,
    unchecked.length > 0 && `The meaning of ${count(unchecked.length, "rule")} was not checked.`,
  ];
  return { status: "partial", detail: [...missing, first.message].filter(Boolean).join(" ") };
}

/** A reply that was cut, refused or unreadable would be paid for again every week. A refused request costs nothing. */
function isWorthRetrying(failure: Failure, { hasReply }: ModelAnalysis): boolean {
  if (failure === OVER_CAP) return false;
  return PASSING_FAILURES.includes(failure.kind) || (failure.kind === "rejected" && !hasReply);
}
