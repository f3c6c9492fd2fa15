import type { Job } from "../runner/job.ts";
import { findLiveLayers } from "../skills/layers.ts";
import { languageOf } from "../skills/proposals/apply.ts";
import type { Proposal } from "../skills/proposals/proposal.ts";
import { submitProposals } from "../skills/proposals/submit.ts";
import { publish } from "../skills/publish.ts";
import { listRules } from "../skills/rules.ts";
import { readSettings } from "../skills/settings.ts";
import { WHETSTONE } from "../skills/versions.ts";
import { stableId } from "../text/hash.ts";
import { type Analysis, confidenceOf, reasonToSkip, summarise } from "./analysis.ts";
import { askModel } from "./ask-model.ts";
import { loadEvidence, markAnalysed, selectEvidence } from "./evidence.ts";
import { type Evolution, planEvolution, proposalFor, ruleKeyOf, type SkillState, textOf } from "./evolve.ts";
import { fitToScopes, mineEveryScope } from "./fit.ts";
import { reviewRules } from "./review/review.ts";
import { findSharedHabits, noteSharedHabits, signsOf } from "./shared.ts";
import type { LearnOptions } from "./start.ts";

const NOTHING_DONE = { patterns: [], known_patterns: [], removals: [], model: null, version: null };

/** Analyze, then Evolve: finds the edits that repeat and where they hold, and hands their rules to the gate. */
export async function runLearn(job: Job, options: LearnOptions): Promise<Analysis> {
  const name = job.skill as string;
  const dry_run = options.dry_run ?? false;
  const skill = await job.step("skill", () => readSkill(job, name));
  const { ids, hasNew, through, hasSeveralAuthors } = await job.step("select", () =>
    selectEvidence(job, name, skill.settings.window_days),
  );
  const size = { dry_run, finals: ids.length, confidence: confidenceOf(ids.length) };
  const skipped = reasonToSkip(ids.length, hasNew || Boolean(options.force || options.review));
  if (skipped) return { status: "skipped", summary: skipped, ...size, ...NOTHING_DONE };

  const evidence = await job.step("evidence", () => loadEvidence(job, ids));
  const { examples } = evidence;
  const language = languageOf(
    textOf(skill, null),
    skill.settings,
    examples.map(({ final }) => final.slice(0, 500)).join("\n"),
  );
  const setting = { examples, language, rules: skill.rules, hasSeveralAuthors };
  const mined = await job.step("mine", () => mineEveryScope(setting));
  const model = await job.step("model", () => askModel(job, skill, { ...evidence, through, language, mined }));

  // The skill is read again, since a person may have edited it while the model worked.
  const plan = await job.step("plan", async () => {
    const now = await readSkill(job, name);
    const own = [...mined, ...model.findings.flatMap((finding) => fitToScopes(finding, setting))];
    const borrowed = signsOf(await findSharedHabits(job, name), setting).filter(
      ({ key }) => !own.some((found) => found.key === key),
    );
    return { skill: now, ...planEvolution([...own, ...borrowed], now, examples, language) };
  });
  const stored = dry_run ? [] : await evolve(job, plan.skill, plan.raised);
  const removals = dry_run
    ? []
    : await job.step("review", async () =>
        reviewRules(job, await readSkill(job, name), examples, Boolean(options.review)),
      );
  // After a failure the same finals count as new, so that the model gets another go at them.
  if (!dry_run && model.report.status !== "failed") await job.step("mark", () => markAnalysed(job, name, through));

  const analysis: Omit<Analysis, "summary"> = {
    status: "analysed",
    ...size,
    patterns: plan.raised.map((pattern) =>
      withOutcome(
        pattern,
        stored.find(({ rule_key }) => rule_key === ruleKeyOf(pattern)),
      ),
    ),
    known_patterns: plan.known,
    removals,
    model: model.report,
    version: stored.find(({ layer, classification }) => !layer && classification === "safe")?.version ?? null,
  };
  return { summary: summarise(analysis, examples.filter(({ draft, final }) => draft !== final).length), ...analysis };
}

async function readSkill(job: Job, name: string): Promise<SkillState> {
  const [layers, settings, rules] = await Promise.all([
    findLiveLayers(job, name),
    readSettings(job, name),
    listRules(job, name),
  ]);
  return { name, layers, settings, rules };
}

/** The layers go first, since the skill's own version may start a trial that they would have to wait for. */
async function evolve(job: Job, skill: SkillState, raised: Evolution["raised"]): Promise<Proposal[]> {
  const stored: Proposal[] = [];
  for (const [layer, patterns] of Map.groupBy(
    raised.toSorted((a, b) => Number(!a.layer) - Number(!b.layer)),
    ({ layer }) => layer,
  )) {
    const base_version = skill.layers.find((live) => live.layer === layer)?.version ?? null;
    const submit = async (): Promise<Proposal[]> => {
      const offered = await Promise.all(
        patterns.map(async (pattern) => proposalFor(await stableId("prop", job.id, ruleKeyOf(pattern)), pattern)),
      );
      return submitProposals(job, { skill: skill.name, layer, source: "learn", job_id: job.id, base_version }, offered);
    };
    stored.push(...(await job.step(`evolve:${layer ?? ""}`, submit)));
  }
  await job.step("evolved", async () => {
    await noteSharedHabits(job, raised.map(ruleKeyOf));
    // A layer is served with its skill, so a skill that has only drafts needs a first version beside it.
    const next = { content: textOf(skill, null), source: "auto_evolve", author: WHETSTONE, job_id: job.id } as const;
    if (raised.some(({ layer }) => layer)) await publish(job, skill.name, (live) => (live ? {} : { next }));
  });
  return stored;
}

function withOutcome(
  pattern: Evolution["raised"][number],
  proposal: Proposal | undefined,
): Analysis["patterns"][number] {
  if (!proposal) return { ...pattern, outcome: "dry_run", proposal_id: null };
  const { id, status, classification, reasons } = proposal;
  const outcome = classification === "risky" ? "proposed" : status === "held" ? "held" : "applied";
  return { ...pattern, classification, reasons, outcome, proposal_id: id };
}
