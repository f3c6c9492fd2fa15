// Runs the search in process, with a scripted writer and editor and mechanical checks.
import { readCases } from "../../../src/evals/cases.ts";
import { readChecklist } from "../../../src/evals/checklist.ts";
import { ChecklistScorer } from "../../../src/features/optimize/checklist/scorer.ts";
import { resolveLimits } from "../../../src/features/optimize/options.ts";
import { runVerdict } from "../../../src/features/optimize/result.ts";
import { Editor } from "../../../src/features/optimize/search/editor.ts";
import { search } from "../../../src/features/optimize/search/search.ts";
import { SearchState } from "../../../src/features/optimize/search/state.ts";
import { normalizeProtectedTexts } from "../../../src/features/optimize/search/validate.ts";
import { seededRandom } from "../../../src/lib/stats/random.ts";
import { NO_USAGE } from "../../../src/platform/llm/request.ts";

export const SKILL = "# Replies\n\nBe kind to {{customer}}.\nUse long sentences.\nSign with the team's name.\n";

export const add = (new_text, check_id = "a") => replace("", new_text, check_id, "add_rule");
export function replace(old_text, new_text, check_id = "a", kind = new_text ? "reword" : "delete_rule") {
  return { kind, description: `Try ${new_text || "less"}`, check_id, old_text, new_text };
}

/** A check passes where the output holds its id in brackets. */
export const check = (id, more = {}) => ({ id, contains: `[${id}]`, ...more });
export const passing = (results) =>
  `Out ${Object.keys(results)
    .filter((id) => results[id])
    .map((id) => `[${id}]`)}`;

/** `write` gives an output or null for a refusal. `changes` are handed out in order, and then useless ones. */
export async function optimise({ write, changes = [], edit, items = [check("a")], cases = 1, seed = 1, ...options }) {
  const random = seededRandom(`model ${seed}`);
  const queue = [...changes];
  const prompts = [];
  let spent = 0;
  const job = {
    env: { ANTHROPIC_API_KEY: "unused" },
    resumes: 0,
    spent: () => spent,
    all: (work) => Promise.all(work),
    step: async (_key, work) => work(),
    async tryAsk(_key, { purpose, system, user }) {
      const textOf = (blocks) => blocks.map(({ text }) => text).join("");
      const usage = { ...NO_USAGE, output_tokens: 50, cost_usd: 0.002 };
      spent += usage.cost_usd;
      if (purpose === "execute") {
        const value = write(textOf(system), Number(user.split(" ").at(-1)), random);
        return value === null
          ? { ok: false, failure: { kind: "refused", message: "Refused." }, usage }
          : { ok: true, value, usage };
      }
      const prompt = textOf(user);
      prompts.push(prompt);
      const count = Number(/at most (\d+) changes/.exec(prompt)[1]);
      const next = (_, index) =>
        queue.shift() ?? add(`- Filler ${prompts.length}.${index}.`, items[index % items.length].id);
      return { ok: true, value: { changes: edit?.(prompt) ?? Array.from({ length: count }, next) }, usage };
    },
  };
  const inputs = Array.from({ length: cases }, (_, n) => `Customer ticket ${n}`);
  const evals = { checklist: readChecklist({ items }), cases: readCases(inputs), files: [] };
  const state = new SearchState(SKILL, normalizeProtectedTexts(inputs, []));
  const limits = resolveLimits(options);
  const models = { write: "claude-haiku-4-5", analyse: "editor", judge: "judge" };
  const budget = { budgetUsd: options.budget_usd ?? 2 };
  const scorer = new ChecklistScorer({ job, state, evals, models, limits, budget, seed: String(seed) });
  await scorer.measureBaseline();
  const reason = await search({ state, scorer, limits, editor: new Editor(job, state, "editor", {}) }, async () => {});
  const test = state.best === SKILL ? null : await scorer.finalTest();
  const verdict = runVerdict(test !== null, test?.interval ?? null, limits.min_delta);
  const { rounds, best } = state;
  return {
    reason,
    verdict,
    test,
    best,
    rounds,
    prompts,
    spent,
    verdicts: rounds.map((round) => round.verdict),
    samples: scorer.sampler.samples,
  };
}
