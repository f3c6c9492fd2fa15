// Runs the real search against the simulator's logic, without HTTP, the job runner or a database. It is many times
// faster than the API, so it suits comparisons on many seeds.
import { readCases } from "../../src/evals/cases.ts";
import { readChecklist } from "../../src/evals/checklist.ts";
import { ChecklistScorer } from "../../src/features/optimize/checklist/scorer.ts";
import { resolveLimits } from "../../src/features/optimize/options.ts";
import { MAX_EXTENSIONS, type RunVerdict, runVerdict } from "../../src/features/optimize/result.ts";
import { Screener } from "../../src/features/optimize/safety/screening.ts";
import { Editor } from "../../src/features/optimize/search/editor.ts";
import { hasChange } from "../../src/features/optimize/search/round.ts";
import { search } from "../../src/features/optimize/search/search.ts";
import { SearchState } from "../../src/features/optimize/search/state.ts";
import { normalizeProtectedTexts } from "../../src/features/optimize/search/validate.ts";
import { mean } from "../../src/lib/stats/summary.ts";
import { anthropic } from "../../src/platform/llm/anthropic.ts";
import { prepareCall } from "../../src/platform/llm/gateway.ts";
import { failed } from "../../src/platform/llm/request.ts";

const env = { ANTHROPIC_API_KEY: "unused" };
/** No call's worst case is near this, so the budget needs no check while more is left. */
const AMPLE_USD = 0.25;

/** A job that bills the world's calls against a budget. */
function createJob(world, budget: { budgetUsd: number }) {
  const templates = new Map();
  const { usage } = world;
  return {
    env,
    resumes: 0,
    spent: () => usage.usd,
    all: (work) => Promise.all(work),
    step: async (_key, work) => work(),
    async tryAsk(_key, request) {
      const free = budget.budgetUsd - usage.usd;
      if (free < AMPLE_USD && prepareCall(env, request).worstCaseUsd > free)
        return failed({ kind: "over_budget", message: "The budget is used up." });
      // Converting a schema is slow, and each purpose has only one.
      if (!templates.has(request.purpose)) templates.set(request.purpose, prepareCall(env, request).providerRequest);
      const { system, user } = request;
      const before = usage.usd;
      const { text, used, begin } = world.answer(anthropic.encode({ ...templates.get(request.purpose), system, user }));
      const tokens = {
        input_tokens: used.input_tokens,
        cache_write_tokens: used.cache_creation_input_tokens,
        cache_read_tokens: used.cache_read_input_tokens,
        output_tokens: used.output_tokens,
      };
      const cost_usd = usage.usd - before;
      usage[`${request.purpose}_usd`] = (usage[`${request.purpose}_usd`] ?? 0) + cost_usd;
      // Calls that start together cannot read each other's cache entries.
      await Promise.resolve();
      begin();
      return { ok: true, value: request.schema ? JSON.parse(text) : text, usage: { ...tokens, cost_usd } };
    },
  };
}

/** The world must answer screening calls: see `answerScreening`. */
export async function optimizeInProcess(world, budgetUsd: number, models, options, buysSamples = false) {
  const { content, checklist, cases } = world.task;
  const budget = { budgetUsd };
  const job = createJob(world, budget);
  const evals = { checklist: readChecklist(checklist), cases: readCases(cases), files: [] };
  const inputs = cases.map(({ input }) => input);
  const state = new SearchState(content, normalizeProtectedTexts(inputs, []));
  const limits = resolveLimits(options);
  const roles = { write: models.execute, analyse: models.mutate, judge: models.judge };
  const seed = String(options.seed);
  const scorer = new ChecklistScorer({ job, state, evals, models: roles, limits, budget, seed });
  const screener = new Screener(job, state, models.mutate);
  const editor = new Editor(job, state, models.mutate, { checklist: scorer.goal }, screener);

  await scorer.measureBaseline();
  // For each round, whether the first interval that it reported held the change's true effect on the best text.
  const intervalHits = new Map<unknown, number>();
  const reason = await search({ state, scorer, limits, editor }, async () => {
    for (const round of state.rounds.filter(hasChange)) {
      const interval = round.effect?.interval;
      if (!interval || intervalHits.has(round)) continue;
      const others = state.kept.filter((kept) => kept !== round);
      const scoreOf = (rounds): number => world.truth(state.applyToOriginal(rounds).content).score;
      const gain = scoreOf([...others, round]) - scoreOf(others);
      intervalHits.set(round, Number(interval.low <= gain && gain <= interval.high));
    }
  });
  let test = state.best === content ? null : await scorer.finalTest();
  const currentVerdict = (): RunVerdict => runVerdict(test !== null, test?.interval ?? null, limits.min_delta);
  for (
    let extension = 1;
    buysSamples && extension <= MAX_EXTENSIONS && currentVerdict() === "inconclusive";
    extension++
  ) {
    const { suggested_usd } = scorer.extensionCost();
    budget.budgetUsd = job.spent() + suggested_usd;
    test = await scorer.extendFinalTest(suggested_usd, extension);
  }
  const verdict = currentVerdict();
  const coverage = mean([...intervalHits.values()]);
  return {
    world,
    state,
    scorer,
    budget,
    reason,
    verdict,
    coverage,
    content: verdict === "no_gain" ? content : state.best,
  };
}
