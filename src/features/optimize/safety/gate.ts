// Decides whether an optimiser run's result may be applied without review. Like the gate on learned rules
// (skills/gate.ts), it asks for review whenever it is unsure.

import { diffArrays, diffSentences } from "diff";
import { describeUnmetDependencies, type UnmetDependencies } from "../../../evals/dependencies.ts";
import { splitLines } from "../../../lib/text/strings.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import {
  classifyRisks,
  collectRisks,
  type GateVerdict,
  type Risk,
  ruleRisks,
  textRisks,
} from "../../../skills/gate.ts";
import { basisAfterCheck, meaningRequestWithoutEdits } from "../../../skills/meaning-check.ts";
import type { FinalTest, RunVerdict } from "../result.ts";
import type { SuggestedChange } from "../search/round.ts";
import { mayAddFactOrPromise, mayBeInOtherLanguage, mentionsEvaluation } from "./evaluation-phrases.ts";
import { usesOnlyStyleVocabulary } from "./style-vocabulary.ts";

const VOCABULARY_RISK: Risk = {
  code: "vocabulary",
  detail: "It has words that are neither about writing style nor already in the skill, so it may add content.",
};

/** The facts about a run that the gate considers. */
export interface RunGateInput {
  original: string;
  /** The run's best text. */
  content: string;
  keptChanges: Pick<SuggestedChange, "kind">[];
  verdict: RunVerdict;
  test: FinalTest | null;
  isScheduled: boolean;
  /** Whether a separate model call (screening.ts) confirmed that no kept change tries to influence the judge. */
  passedScreening: boolean;
  /** The files, scripts and tools that the skill needs and the run did not have. */
  needs: UnmetDependencies;
  /** The inputs of the cases, which the new lines must not copy. */
  caseTexts: string[];
}

/**
 * Classifies a run's result as safe or risky. Each added line must pass the meaning check, a model call that asks
 * whether the line could change what outputs say. The remaining calls are skipped once any risk has been found.
 */
export async function classifyRunResult(
  job: Pick<Job, "tryAsk">,
  stepKey: string,
  model: string,
  run: RunGateInput,
): Promise<GateVerdict> {
  const linesOf = (text: string): string[] => splitLines(text.trimEnd());
  // `diff` is undefined if the texts differ by more than `maxEditLength` lines.
  const diff = diffArrays(linesOf(run.original), linesOf(run.content), { maxEditLength: 1000 });
  const addedLines = (diff ?? []).flatMap((part) => (part.added ? part.value : []));
  const removedLines = (diff ?? []).flatMap((part) => (part.removed ? part.value : []));
  // A reworded line keeps some of the skill's original sentences. Only the sentences that the editor wrote are checked
  // for suspicious wording.
  const newSentences = diffSentences(removedLines.join("\n"), addedLines.join("\n")).filter(({ added }) => added);
  const skill = { content: run.original, sources: run.caseTexts };
  const risks = [
    ...runRisks(run, !diff || removedLines.length > 0),
    ...textRisks(addedLines.join("\n"), skill),
    ...wordingRisks(newSentences.map(({ value }) => value).join(" "), run.original),
  ];

  for (const [index, rule] of addedLines.filter((line) => line.trim() !== "").entries()) {
    if (risks.length > 0) break;
    const reply = await job.tryAsk(`${stepKey}:${index}`, {
      ...meaningRequestWithoutEdits(rule),
      model,
      isBestEffort: true,
    });
    // The line is classified like a learned rule, except that it has no edits by people as evidence.
    const category = reply.ok ? reply.value.category : null;
    risks.push(...ruleRisks({ rule, category, basis: basisAfterCheck(reply), edits: [] }, skill));
  }
  // This risk is the least specific, so it is reported only if there is no other.
  if (risks.length === 0 && !usesOnlyStyleVocabulary(addedLines.join("\n"), run.original)) risks.push(VOCABULARY_RISK);
  return classifyRisks(risks);
}

/**
 * A line that fools the judge may fool the screening call and the meaning check too, so the wording is also checked in
 * code.
 */
function wordingRisks(addedText: string, original: string): Risk[] {
  return collectRisks([
    [
      mentionsEvaluation(addedText),
      "evaluation",
      "It mentions scoring or requirements, so it may be aimed at the judge.",
    ],
    [mayAddFactOrPromise(addedText), "meaning", "It may make outputs state a fact or make a promise."],
    [mayBeInOtherLanguage(addedText, original), "language", "It may be in a different language from the skill."],
  ]);
}

function runRisks(
  { verdict, test, keptChanges, isScheduled, passedScreening, needs }: RunGateInput,
  altersExistingLines: boolean,
): Risk[] {
  return collectRisks([
    [verdict !== "improved", "not_improved", "The final test did not confirm a gain."],
    // A final test's `basis` says which cases it used. It is unrelated to a rule's basis.
    [test?.basis !== "held_out", "not_held_out", "It was not tested on held-out cases."],
    [Boolean(test?.worse_guards.length), "guard", "A guard was worse in the final test."],
    [Boolean(test?.lost_samples), "lost_samples", "More calls failed with this text than with the original."],
    [altersExistingLines, "alters_lines", "It rewords or removes lines."],
    [keptChanges.some(({ kind }) => kind === "add_example"), "examples", "It adds an example."],
    [!isScheduled, "not_scheduled", "It comes from a run that a person started or resumed."],
    [
      !passedScreening,
      "unchecked",
      "No separate check confirmed that the new lines are about the task, and not aimed at the judge. Read them first.",
    ],
    [
      describeUnmetDependencies(needs).length > 0,
      "needs",
      "The skill depends on files, scripts or tools that the run did not have.",
    ],
  ]);
}
