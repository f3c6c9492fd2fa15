import { modelsFor } from "../model/catalog.ts";
import { hasModel } from "../model/gateway.ts";
import { ModelError } from "../model/request.ts";
import type { Job } from "../runner/job.ts";
import { languageOf, startingText } from "../skills/proposals/apply.ts";
import { submitProposals } from "../skills/proposals/submit.ts";
import { listRules } from "../skills/rules.ts";
import { readSettings } from "../skills/settings.ts";
import { promptOf } from "../skills/skill-file.ts";
import { findLive } from "../skills/versions.ts";
import { stableId } from "../text/hash.ts";
import { type Analysis, confidenceOf, type ModelReport, reasonToSkip, summarise } from "./analysis.ts";
import { analyseWithModel } from "./analyst/analyse.ts";
import { type Evidence, loadEvidence, markAnalysed, saveSummaries, selectEvidence } from "./evidence.ts";
import { type Evolution, planEvolution, proposalFor, type SkillState } from "./evolve.ts";
import type { Finding } from "./finding.ts";
import { mine } from "./miner/mine.ts";
import type { LearnOptions } from "./start.ts";

/** Analyze, then Evolve: finds the edits that repeat, and hands their rules to the gate. */
export async function runLearn(job: Job, options: LearnOptions): Promise<Analysis> {
  const skill = job.skill as string;
  const dry_run = options.dry_run ?? false;
  const start = await job.step("skill", () => readSkill(job, skill));
  const { ids, hasNew, through } = await job.step("select", () =>
    selectEvidence(job, skill, start.settings.window_days),
  );
  const known = { dry_run, finals: ids.length, confidence: confidenceOf(ids.length) };
  const skipped = reasonToSkip(ids.length, hasNew || Boolean(options.force));
  if (skipped) {
    return {
      ...known,
      status: "skipped",
      summary: skipped,
      patterns: [],
      known_patterns: [],
      model: null,
      version: null,
    };
  }

  const evidence = await job.step("evidence", () => loadEvidence(job, ids));
  const finals = evidence.examples.map(({ final }) => final);
  const language = languageOf(start.content, start.settings, finals.join("\n").slice(0, 20_000));
  const mined = await job.step("mine", () => mine(evidence.examples, language));
  const model = await job.step("model", () => askModel(job, { ...start, language, through }, evidence, mined));

  // The skill is read again, since a person may have edited it while the model worked.
  const plan = await job.step("plan", async () => {
    const now = await readSkill(job, skill);
    return { ...planEvolution([...mined, ...model.findings], now, finals), base_version: now.version };
  });
  const outcome = dry_run
    ? {
        version: null,
        patterns: plan.raised.map((pattern) => ({ ...pattern, outcome: "dry_run" as const, proposal_id: null })),
      }
    : await job.step("evolve", () => evolve(job, skill, plan));
  // After a failure the same finals count as new, so that the model gets another go at them.
  if (!dry_run && model.report.status !== "failed") await job.step("mark", () => markAnalysed(job, skill, through));

  const analysis = {
    ...known,
    ...outcome,
    status: "analysed" as const,
    known_patterns: plan.known,
    model: model.report,
  };
  const edited = evidence.examples.filter(({ draft, final }) => draft !== final).length;
  return { summary: summarise(analysis, edited), ...analysis };
}

async function readSkill(job: Job, skill: string): Promise<SkillState & { version: number | null }> {
  const live = await findLive(job, skill);
  const content = startingText(skill, live);
  const [settings, rules] = await Promise.all([readSettings(job, skill), listRules(job, skill, content)]);
  return { content, settings, rules, version: live?.version ?? null };
}

async function askModel(
  job: Job,
  skill: SkillState & { language: string; through: string },
  evidence: Evidence,
  mined: Finding[],
): Promise<{ findings: Finding[]; report: ModelReport }> {
  const without = (status: "off" | "failed", detail: string) => ({ findings: [], report: { status, detail } });
  if (!hasModel(job.env)) return without("off", "No model key is set.");
  if (!skill.settings.model_analysis) return without("off", "This skill has model analysis turned off.");
  try {
    const findings = await analyseWithModel(job, {
      ...evidence,
      knownRules: [...skill.rules, ...mined.map(({ rule }) => ({ text: rule, status: "pending" as const }))],
      guidelines: promptOf(skill.content),
      language: skill.language,
      model: modelsFor(job.env, skill.settings.models).analyse,
      saveSummaries: (summaries) => saveSummaries(job, summaries, skill.through),
    });
    return { findings, report: { status: "used" } };
  } catch (error) {
    if (error instanceof ModelError) return without("failed", error.message);
    throw error;
  }
}

async function evolve(
  job: Job,
  skill: string,
  { raised, base_version }: Evolution & { base_version: number | null },
): Promise<Pick<Analysis, "patterns" | "version">> {
  const offered = await Promise.all(
    raised.map(async (pattern) => proposalFor(await stableId("prop", job.id, pattern.key), pattern)),
  );
  const stored = await submitProposals(job, { skill, source: "learn", job_id: job.id, base_version }, offered);
  const patterns = raised.flatMap((pattern) => {
    const proposal = stored.find(({ rule_key }) => rule_key === pattern.key);
    if (!proposal) return [];
    const { classification, reasons, id } = proposal;
    return {
      ...pattern,
      classification,
      reasons,
      outcome: classification === "safe" ? "applied" : "proposed",
      proposal_id: id,
    } as const;
  });
  return { patterns, version: stored.find(({ classification }) => classification === "safe")?.version ?? null };
}
