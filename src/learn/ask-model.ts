import { modelsFor } from "../model/catalog.ts";
import { hasModel } from "../model/gateway.ts";
import { ModelError } from "../model/request.ts";
import type { Job } from "../runner/job.ts";
import { splitCondition } from "../skills/conditions.ts";
import { promptOf } from "../skills/skill-file.ts";
import { timestamp } from "../time.ts";
import type { ModelReport } from "./analysis.ts";
import { analyseWithModel } from "./analyst/analyse.ts";
import { type LoadedFinals, saveSummaries } from "./evidence.ts";
import type { NearMiss } from "./finding.ts";
import { type Fitted, fitToScopes, type LearningSet } from "./fit.ts";
import { type SkillState, textOf } from "./skill-state.ts";

export interface ModelPart {
  /** All that goes to the gate: the miner's findings that stand, and the model's. */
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
  { mined, ...evidence }: LoadedFinals & LearningSet & { mined: Fitted[] },
): Promise<ModelPart> {
  const without = (status: "off" | "failed", detail: string): ModelPart => ({
    findings: mined,
    near_misses: [],
    retry: status === "failed",
    spent_usd: 0,
    report: { status, detail },
  });
  if (!hasModel(job.env)) return without("off", "No model key is set.");
  if (!skill.settings.model_analysis) return without("off", "This skill has model analysis turned off.");
  // One author's rule may yet turn out to be another's too, so only the team's are ruled out.
  const teamRules = skill.rules.flatMap(({ layer, text, status }) =>
    layer ? [] : [{ text: splitCondition(text).bare, status }],
  );
  try {
    const findings = await analyseWithModel(job, {
      ...evidence,
      knownRules: [...teamRules, ...mined.map(({ rule }) => ({ text: rule, status: "pending" as const }))],
      guidelines: promptOf(textOf(skill, null)),
      model: modelsFor(job.env, skill.settings.models).analyse,
      saveSummaries: (summaries) => saveSummaries(job, summaries, timestamp()),
    });
    const fitted = findings.flatMap((finding) => fitToScopes(finding, evidence));
    return {
      findings: [...mined, ...fitted],
      near_misses: [],
      report: { status: "used" },
      retry: false,
      spent_usd: job.spent(),
    };
  } catch (error) {
    if (error instanceof ModelError) return without("failed", error.message);
    throw error;
  }
}
