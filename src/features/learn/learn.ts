import type { Job } from "../../platform/jobs/job.ts";
import { type Proposal, ruleLanguage } from "../../skills/proposals/proposal.ts";
import { releaseHeld } from "../../skills/proposals/submit.ts";
import { type Analysis, confidenceOf, reasonToSkip, summarise } from "./analysis.ts";
import { askModel } from "./analyst/analyse.ts";
import { withCorrections } from "./corrections.ts";
import { loadEvidence, markAnalysed, selectEvidence } from "./evidence.ts";
import { type Evolution, planEvolution } from "./evolve.ts";
import { proposeExamples } from "./examples/propose.ts";
import { ruleKeyOf } from "./pattern.ts";
import { pretest } from "./pretest/pretest.ts";
import { reviewByMarks } from "./review/model-review.ts";
import { recheckFirstGate } from "./review/recheck.ts";
import { reviewRules } from "./review/review.ts";
import { explains, mineEveryScope } from "./scoped-findings.ts";
import { findSharedHabits, signsOf } from "./shared-habits.ts";
import { readSkill, textOf } from "./skill-state.ts";
import type { LearnOptions } from "./start.ts";
import { raise, raiseMerges } from "./submit.ts";

const NOTHING_DONE = {
  patterns: [],
  known_patterns: [],
  near_misses: [],
  merges: [],
  examples: null,
  model: null,
  version: null,
};

/** Analyze, then Evolve: finds the edits that repeat and where they hold, and hands their rules to the gate. */
export async function runLearn(job: Job, options: LearnOptions): Promise<Analysis> {
  const name = job.skill as string;
  const dry_run = options.dry_run ?? false;
  // Changes whose trial a person's edit has just ended keep their turn, ahead of this run's.
  if (!dry_run) await job.step("release", () => releaseHeld(job, [name]));
  const rechecked = dry_run ? [] : await job.step("recheck", () => recheckFirstGate(job, name));
  // A job from the first release has steps of other shapes in its journal, so these have keys that it did not use.
  const skill = await job.step("read:skill", () => readSkill(job, name));
  const { ids, finals, candidates, hasNew, through, hasSeveralAuthors } = await job.step("read:selection", () =>
    selectEvidence(job, name, skill.settings.window_days),
  );
  const size = { dry_run, finals, confidence: confidenceOf(finals) };
  const skipped = reasonToSkip(ids.length, hasNew || Boolean(options.force || options.review));
  if (skipped) return { status: "skipped", summary: skipped, ...size, ...NOTHING_DONE, removals: rechecked };

  const evidence = await job.step("read:evidence", () => loadEvidence(job, ids));
  const { examples } = evidence;
  const language = ruleLanguage(
    textOf(skill, null),
    skill.settings,
    examples.map(({ final }) => final.slice(0, 500)).join("\n"),
  );
  const setting = { examples, language, rules: skill.rules, hasSeveralAuthors };
  const mined = await job.step("find:miner", () =>
    withCorrections(mineEveryScope(setting), examples, textOf(skill, null), language),
  );
  const model = await job.step("find:model", () => askModel(job, skill, { ...evidence, ...setting, mined }));

  // The skill is read again, since a person may have edited it while the model worked.
  const planned = await job.step("plan:gate", async () => {
    const now = await readSkill(job, name);
    const own = model.findings;
    const borrowed = signsOf(await findSharedHabits(job, name), setting).filter(
      (sign) => !own.some((found) => found.key === sign.key || explains(sign, found) || explains(found, sign)),
    );
    return { skill: now, ...planEvolution([...own, ...borrowed], now, examples, language) };
  });
  const plan = {
    ...planned,
    raised: await job.step("plan:pretest", () => pretest(job, planned.skill, planned.raised, examples)),
  };
  // Before the rules, so that lists, which are newest first, lead with those.
  const examplesId = dry_run
    ? null
    : await job.step("examples", () => proposeExamples(job, plan.skill, plan, examples, language));
  const stored = dry_run ? [] : await raise(job, plan.skill, plan);
  const isAsked = Boolean(options.review);
  const mayMark = !dry_run && model.report.status === "used";
  const marked = mayMark
    ? await job.step("review:marks", () => reviewByMarks(job, plan.skill, examples, isAsked, model.spent_usd))
    : {};
  const removals = dry_run
    ? []
    : await job.step("review", async () => reviewRules(job, await readSkill(job, name), examples, { isAsked, marked }));
  const merges = dry_run ? [] : await job.step("merges", async () => raiseMerges(job, await readSkill(job, name)));
  // After a failure that may pass, the same finals count as new, so that the model gets another go at them.
  if (!dry_run && !model.retry) await job.step("mark", () => markAnalysed(job, name, through));

  const analysis: Omit<Analysis, "summary"> = {
    status: "analysed",
    ...size,
    // A discarded draft from before they were told apart is selected, and then not read.
    finals: examples.length,
    patterns: plan.raised.map((pattern) =>
      withOutcome(
        pattern,
        stored.find(({ rule_key }) => rule_key === ruleKeyOf(pattern)),
      ),
    ),
    known_patterns: plan.known,
    near_misses: [...model.near_misses, ...plan.near_misses],
    removals: [...rechecked, ...removals],
    merges,
    examples: examplesId,
    model: model.report,
    version: stored.find(({ layer, classification }) => !layer && classification === "safe")?.version ?? null,
  };
  const edited = examples.filter(({ draft, final }) => draft !== final).length;
  return {
    summary: summarise(analysis, {
      edited,
      withoutFinal: ids.length - finals,
      sampledFrom: candidates > finals ? candidates : null,
    }),
    ...analysis,
  };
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
