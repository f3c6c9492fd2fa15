import type { Job } from "../runner/job.ts";
import { languageOf } from "../skills/proposals/apply.ts";
import type { Proposal } from "../skills/proposals/proposal.ts";
import { releaseHeld } from "../skills/proposals/release.ts";
import { type Analysis, confidenceOf, reasonToSkip, summarise } from "./analysis.ts";
import { askModel } from "./ask-model.ts";
import { loadEvidence, markAnalysed, selectEvidence } from "./evidence.ts";
import { type Evolution, planEvolution } from "./evolve.ts";
import { mineEveryScope } from "./fit.ts";
import { ruleKeyOf } from "./pattern.ts";
import { raise } from "./raise.ts";
import { reviewByMarks } from "./review/marked.ts";
import { reviewRules } from "./review/review.ts";
import { findSharedHabits, signsOf } from "./shared.ts";
import { readSkill, textOf } from "./skill-state.ts";
import type { LearnOptions } from "./start.ts";

const NOTHING_DONE = { patterns: [], known_patterns: [], near_misses: [], removals: [], model: null, version: null };

/** Analyze, then Evolve: finds the edits that repeat and where they hold, and hands their rules to the gate. */
export async function runLearn(job: Job, options: LearnOptions): Promise<Analysis> {
  const name = job.skill as string;
  const dry_run = options.dry_run ?? false;
  // Changes whose trial a person's edit has just ended keep their turn, ahead of this run's.
  if (!dry_run) await job.step("release", () => releaseHeld(job, [name]));
  const skill = await job.step("skill", () => readSkill(job, name));
  const { ids, finals, hasNew, through, hasSeveralAuthors } = await job.step("select", () =>
    selectEvidence(job, name, skill.settings.window_days),
  );
  const size = { dry_run, finals, confidence: confidenceOf(finals) };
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
  const model = await job.step("model", () => askModel(job, skill, { ...evidence, ...setting, mined }));

  // The skill is read again, since a person may have edited it while the model worked.
  const plan = await job.step("plan", async () => {
    const now = await readSkill(job, name);
    const own = model.findings;
    const borrowed = signsOf(await findSharedHabits(job, name), setting).filter(
      ({ key }) => !own.some((found) => found.key === key),
    );
    return { skill: now, ...planEvolution([...own, ...borrowed], now, examples, language) };
  });
  const stored = dry_run ? [] : await raise(job, plan.skill, plan);
  const isAsked = Boolean(options.review);
  const mayMark = !dry_run && model.report.status === "used";
  const marked = mayMark
    ? await job.step("review:marks", () => reviewByMarks(job, plan.skill, examples, isAsked, model.spent_usd))
    : {};
  const removals = dry_run
    ? []
    : await job.step("review", async () => reviewRules(job, await readSkill(job, name), examples, { isAsked, marked }));
  // After a failure that may pass, the same finals count as new, so that the model gets another go at them.
  if (!dry_run && !model.retry) await job.step("mark", () => markAnalysed(job, name, through));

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
    near_misses: model.near_misses,
    removals,
    model: model.report,
    version: stored.find(({ layer, classification }) => !layer && classification === "safe")?.version ?? null,
  };
  const edited = examples.filter(({ draft, final }) => draft !== final).length;
  return { summary: summarise(analysis, edited, ids.length - finals), ...analysis };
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
