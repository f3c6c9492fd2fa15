import { modelsFor } from "../model/catalog.ts";
import { hasModel } from "../model/gateway.ts";
import { ModelError } from "../model/request.ts";
import type { Job } from "../runner/job.ts";
import { splitCondition } from "../skills/conditions.ts";
import { promptOf } from "../skills/skill-file.ts";
import type { ModelReport } from "./analysis.ts";
import { analyseWithModel } from "./analyst/analyse.ts";
import { type LoadedFinals, saveSummaries } from "./evidence.ts";
import type { Finding } from "./finding.ts";
import { type SkillState, textOf } from "./skill-state.ts";

export interface ModelPart {
  findings: Finding[];
  report: ModelReport;
}

/** The model's part of Analyze. Whatever goes wrong with the model is reported, and fails nothing. */
export async function askModel(
  job: Job,
  skill: SkillState,
  { through, language, mined, ...evidence }: LoadedFinals & { through: string; language: string; mined: Finding[] },
): Promise<ModelPart> {
  const without = (status: "off" | "failed", detail: string): ModelPart => ({
    findings: [],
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
      language,
      model: modelsFor(job.env, skill.settings.models).analyse,
      saveSummaries: (summaries) => saveSummaries(job, summaries, through),
    });
    return { findings, report: { status: "used" } };
  } catch (error) {
    if (error instanceof ModelError) return without("failed", error.message);
    throw error;
  }
}
