// The pretest tests new rules before they are applied or proposed. A model writes new drafts for a few past inputs,
// with and without the rules. Each rule arrives as a `GatedPattern`: a pattern with the gate's verdict on it.

import { mean } from "../../../lib/stats/summary.ts";
import { maskContacts } from "../../../lib/text/mask.ts";
import { fillPlaceholders } from "../../../lib/text/placeholders.ts";
import { truncate } from "../../../lib/text/strings.ts";
import { isAmong } from "../../../platform/db/client.ts";
import { drafts as draftsTable } from "../../../platform/db/schema/drafts.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { hasModel } from "../../../platform/llm/gateway.ts";
import { readAttachedFiles } from "../../../skills/files.ts";
import { classifyRisks, type Risk } from "../../../skills/gate.ts";
import { withLayer } from "../../../skills/layers.ts";
import { resolveForContext } from "../../../skills/learned-rules.ts";
import { tryApplyChanges } from "../../../skills/proposals/proposal.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { MAX_LOADED_LENGTH } from "../evidence.ts";
import type { GatedPattern } from "../evolve.ts";
import type { DraftPair } from "../finding.ts";
import { violatesRule } from "../miner/observe.ts";
import { changesFor } from "../pattern.ts";
import { isInScope } from "../scope.ts";
import { layerText, liveVersionNumberOf, type SkillState } from "../skill-state.ts";
import { PretestCalls } from "./calls.ts";
import { contentRecall, keptContentStems, losesContent, type Pretest } from "./measure.ts";

const MAX_INPUTS = 4;
const MAX_DRAFT_LENGTH = 6000;
/** For this many inputs, both new drafts (with and without the rules) are stored for a reviewer to read. */
const MAX_SAMPLES = 2;
const MAX_SAMPLE_LENGTH = 1500;
const LOSES_CONTENT: Risk = {
  code: "loses_content",
  detail: "In a test on past inputs, drafts written with this rule lost much of the content that people had kept.",
};

/** One past input, drafted without the new rules and with them. */
interface Comparison {
  draftPair: DraftPair;
  without: string;
  with: string;
}

/**
 * Returns the patterns with their test results. A rule that the model ignores may be reworded, and a rule that makes
 * drafts lose content needs approval.
 */
export async function pretest(
  job: Job,
  skill: SkillState,
  patterns: GatedPattern[],
  draftPairs: DraftPair[],
): Promise<GatedPattern[]> {
  const chosenPairs = chooseInputs(patterns, draftPairs);
  if (chosenPairs.length === 0 || !hasModel(job.env) || !skill.settings.model_analysis) return patterns;
  const calls = new PretestCalls(
    job,
    skill.settings,
    await job.step("pretest:files", () => readAttachedFiles(job.db, skill.name)),
  );
  const variables = new Map(await job.step("pretest:variables", () => readMaskedVariables(job, chosenPairs)));
  const inputWithRules = (rules: GatedPattern[]) => (draftPair: DraftPair) => ({
    draftPair,
    prompt: fillPlaceholders(promptWith(skill, rules, draftPair), variables.get(draftPair.id) ?? {}).text,
  });

  const drafts = await calls.write(
    "without-and-with-rules",
    chosenPairs.flatMap((draftPair) => [inputWithRules([])(draftPair), inputWithRules(patterns)(draftPair)]),
  );
  const allRulesComparisons = chosenPairs.flatMap((draftPair, index): Comparison[] => {
    const [without, withRules] = drafts.slice(2 * index);
    return without && withRules ? [{ draftPair, without, with: withRules }] : [];
  });
  if (allRulesComparisons.length === 0) return patterns;
  /** Writes each comparison's `with` draft again, using `rules`. Returns undefined if any draft is missing. */
  const regenerate = async (
    stepKey: string,
    rules: GatedPattern[],
    comparisons: Comparison[],
  ): Promise<Comparison[] | undefined> => {
    const texts = await calls.write(
      stepKey,
      comparisons.map(({ draftPair }) => inputWithRules(rules)(draftPair)),
    );
    return texts.includes(null)
      ? undefined
      : comparisons.map((comparison, index) => ({ ...comparison, with: texts[index] as string }));
  };

  const harmfulRules = await findHarmfulRules(patterns, allRulesComparisons, regenerate);
  const withoutHarmful = (rules: GatedPattern[]): GatedPattern[] =>
    rules.filter((_, index) => !harmfulRules.has(patterns[index] as GatedPattern));
  const needsNewDrafts = harmfulRules.size > 0 && harmfulRules.size < patterns.length;
  const originalWordingComparisons =
    (needsNewDrafts && (await regenerate("without-harmful-rules", withoutHarmful(patterns), allRulesComparisons))) ||
    allRulesComparisons;
  const complianceCounts = async (
    stepKey: string,
    comparisons: Comparison[],
    side: "with" | "without",
  ): Promise<(number | null)[]> =>
    countCompliantDrafts(
      calls,
      stepKey,
      patterns,
      comparisons.map((comparison) => ({ ...comparison.draftPair, draft: comparison[side] })),
    );
  const [compliantWithoutRules, compliantWithRules] = [
    await complianceCounts("without", originalWordingComparisons, "without"),
    await complianceCounts("with", originalWordingComparisons, "with"),
  ];

  /** A rule is reworded if at most half of the drafts follow it, unless it is harmful or it edits an existing line. */
  const shouldReword = (rule: GatedPattern, index: number): boolean => {
    const count = comparisonsInScope(rule, originalWordingComparisons).length;
    return (
      count > 1 &&
      (compliantWithRules[index] ?? count) * 2 <= count &&
      rule.line_edits.length === 0 &&
      !harmfulRules.has(rule)
    );
  };
  const rewordedRules = patterns.map((rule, index) =>
    shouldReword(rule, index) ? { ...rule, rule: rule.fallback_wording ?? rule.rule } : rule,
  );
  const rewordedComparisons = patterns.some(shouldReword)
    ? await regenerate("reworded", withoutHarmful(rewordedRules), originalWordingComparisons)
    : undefined;
  const compliantWithRewording =
    rewordedComparisons && !losesContent(rewordedComparisons.map(recallsOf))
      ? await complianceCounts("reworded", rewordedComparisons, "with")
      : [];

  return patterns.map((rule, index) => {
    const isRewordingBetter =
      shouldReword(rule, index) && (compliantWithRewording[index] ?? 0) > (compliantWithRules[index] ?? 0);
    const comparisons = comparisonsInScope(
      rule,
      harmfulRules.get(rule) ??
        (isRewordingBetter && rewordedComparisons ? rewordedComparisons : originalWordingComparisons),
    );
    if (comparisons.length === 0) return rule;
    const followed = {
      followed_without: compliantWithoutRules[index] ?? null,
      followed_with: harmfulRules.has(rule)
        ? null
        : ((isRewordingBetter ? compliantWithRewording : compliantWithRules)[index] ?? null),
    };
    return {
      ...(isRewordingBetter ? (rewordedRules[index] as GatedPattern) : rule),
      ...classifyRisks([...rule.reasons, ...(harmfulRules.has(rule) ? [LOSES_CONTENT] : [])]),
      pretest: { ...recallAndSamplesOf(rule, comparisons), ...followed, is_reworded: isRewordingBetter },
    };
  });
}

/** The values that filled each draft's placeholders. Contact details are masked, as they are in the draft's input. */
async function readMaskedVariables({ db }: Job, draftPairs: DraftPair[]): Promise<[string, Record<string, string>][]> {
  const { id, variables } = draftsTable;
  const ids = draftPairs.map((draftPair) => draftPair.id);
  const rows = await db.select({ id, variables }).from(draftsTable).where(isAmong(id, ids));
  return rows.map((row) => [
    row.id,
    Object.fromEntries(Object.entries(row.variables ?? {}).map(([name, value]) => [name, maskContacts(value)])),
  ]);
}

/**
 * Picks inputs by greedy set cover. A pair covers the patterns whose edit it shows, and a pattern counts for less each
 * time that it is covered. Ties go to the newer pair.
 */
function chooseInputs(patterns: GatedPattern[], draftPairs: DraftPair[]): DraftPair[] {
  const usablePairs = draftPairs
    .filter(
      ({ input = "", draft }) =>
        input.trim() && input.length < MAX_LOADED_LENGTH.input && draft.length <= MAX_DRAFT_LENGTH,
    )
    .reverse();
  const chosenPairs: DraftPair[] = [];
  const coverageGain = ({ id }: DraftPair): number =>
    patterns.reduce(
      (total, { draft_ids }) =>
        total +
        (draft_ids.includes(id) ? 1 / (1 + chosenPairs.filter((other) => draft_ids.includes(other.id)).length) : 0),
      0,
    );
  while (chosenPairs.length < MAX_INPUTS) {
    const [best] = usablePairs
      .filter((draftPair) => !chosenPairs.some(({ input }) => input === draftPair.input))
      .sort((a, b) => coverageGain(b) - coverageGain(a));
    if (!best || coverageGain(best) === 0) break;
    chosenPairs.push(best);
  }
  return chosenPairs;
}

/** The prompt that would be served for this input's author and context tags if these rules were applied. */
function promptWith(skill: SkillState, rules: GatedPattern[], { author, context }: DraftPair): string {
  // `layer` is an author's name for that author's personal rules, or null for the team's skill.
  const rulesIn = (layer: string | null): GatedPattern[] => rules.filter((rule) => rule.layer === layer);
  const layerPrompt = (layer: string | null): string => {
    const content = rulesIn(layer).reduce(
      (text, rule) => {
        const patched = tryApplyChanges(text, changesFor(rule), skill.settings);
        return patched.ok ? patched.content : text;
      },
      layerText(skill, layer),
    );
    return resolveForContext(promptOf(content), context ?? {});
  };
  if (!author || (rulesIn(author).length === 0 && !liveVersionNumberOf(skill, author))) return layerPrompt(null);
  return withLayer(
    layerPrompt(null),
    layerPrompt(author),
    new Map(rulesIn(author).map(({ rule, stance }) => [rule, stance])),
  );
}

const comparisonsInScope = (rule: GatedPattern, comparisons: Comparison[]): Comparison[] =>
  comparisons.filter(({ draftPair }) => isInScope(draftPair, rule));

function recallsOf(comparison: Comparison): { without: number; with: number } {
  const keptStems = keptContentStems(comparison.draftPair);
  return { without: contentRecall(comparison.without, keptStems), with: contentRecall(comparison.with, keptStems) };
}

/**
 * Bisects the rules to find those that make drafts lose content, and returns each with the comparisons that show the
 * loss. If a set of rules loses content but neither of its halves does, or if the budget runs out before a set is
 * tested, every rule in that set counts as harmful.
 */
async function findHarmfulRules(
  rules: GatedPattern[],
  comparisons: Comparison[],
  regenerate: (stepKey: string, rules: GatedPattern[], comparisons: Comparison[]) => Promise<Comparison[] | undefined>,
  stepKey = "bisect",
): Promise<Map<GatedPattern, Comparison[]>> {
  if (!losesContent(comparisons.map(recallsOf))) return new Map();
  const markAllHarmful = (subset: GatedPattern[]): [GatedPattern, Comparison[]][] =>
    subset.map((rule) => [rule, comparisons]);
  const harmfulEntries: [GatedPattern, Comparison[]][] = [];
  const middle = Math.ceil(rules.length / 2);
  for (const [index, half] of (rules.length > 1 ? [rules.slice(0, middle), rules.slice(middle)] : []).entries()) {
    const halfComparisons = await regenerate(`${stepKey}:${index}`, half, comparisons);
    harmfulEntries.push(
      ...(halfComparisons
        ? await findHarmfulRules(half, halfComparisons, regenerate, `${stepKey}:${index}`)
        : markAllHarmful(half)),
    );
  }
  return new Map(harmfulEntries.length > 0 ? harmfulEntries : markAllHarmful(rules));
}

/**
 * For each rule, how many of the drafts in its scope follow it. Code tests the rules that it can, and a model judges
 * the rest. A rule's count is null if any of its verdicts is missing.
 */
async function countCompliantDrafts(
  calls: PretestCalls,
  stepKey: string,
  rules: GatedPattern[],
  generatedPairs: DraftPair[],
): Promise<(number | null)[]> {
  // An entry is undefined if code cannot test the rule. For example, a rule that a model found has no `habit` (the
  // habit as data that code can test).
  const violations = generatedPairs.map(({ draft }) => rules.map(({ habit }) => habit && violatesRule(habit, draft)));
  // A length rule is relative ("30% shorter"), so it cannot be judged from a single text.
  const rulesForJudge = rules.filter(
    ({ habit }, index) => violations[0]?.[index] === undefined && habit?.kind !== "length",
  );
  const judgeVerdicts =
    rulesForJudge.length > 0
      ? await calls.judge(
          `judge:${stepKey}`,
          rulesForJudge.map(({ rule }) => rule),
          generatedPairs.map(({ draft }) => draft),
        )
      : [];
  return rules.map((rule, index) => {
    const verdicts = generatedPairs.flatMap((draftPair, draftIndex) => {
      const isViolated = violations[draftIndex]?.[index];
      return isInScope(draftPair, rule)
        ? [isViolated === undefined ? judgeVerdicts[draftIndex]?.[rulesForJudge.indexOf(rule)] : !isViolated]
        : [];
    });
    return verdicts.includes(undefined) ? null : verdicts.filter(Boolean).length;
  });
}

function recallAndSamplesOf(
  { draft_ids }: GatedPattern,
  comparisons: Comparison[],
): Omit<Pretest, "followed_with" | "followed_without" | "is_reworded"> {
  const recalls = comparisons.map(recallsOf);
  const showsHabit = ({ draftPair }: Comparison): boolean => draft_ids.includes(draftPair.id);
  return {
    inputs: comparisons.length,
    content_without: mean(recalls.map((recall) => recall.without)),
    content_with: mean(recalls.map((recall) => recall.with)),
    samples: comparisons
      .toSorted((a, b) => Number(showsHabit(b)) - Number(showsHabit(a)))
      .slice(0, MAX_SAMPLES)
      .map((comparison) => ({
        draft_id: comparison.draftPair.id,
        without: truncate(comparison.without, MAX_SAMPLE_LENGTH),
        with: truncate(comparison.with, MAX_SAMPLE_LENGTH),
      })),
  };
}
