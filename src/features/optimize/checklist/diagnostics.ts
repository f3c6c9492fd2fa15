// Summarises an optimiser run's samples, for the run's log and for the editor's prompt. Each round tests one change,
// and a patch is one revision of that change. `before` and `after` mean without and with the change.

import type { Case } from "../../../evals/cases.ts";
import { isCaseCheck, pooledCheckId } from "../../../evals/check-ids.ts";
import { mean } from "../../../lib/stats/summary.ts";
import { truncate } from "../../../lib/text/strings.ts";
import { violatedGuards } from "../decision.ts";
import { toRoundEffect } from "../search/effect.ts";
import { type CheckDetail, patchId, type RoundWithChange, type SearchRound } from "../search/round.ts";
import type { SearchState } from "../search/state.ts";
import type { ChangeEffect } from "./effects.ts";
import type { FailureModeIndex } from "./failure-modes.ts";
import { hasAllPatches, hasExactPatches, type ScoredSample, type WeightedResult } from "./samples.ts";

const MAX_LOGGED_LENGTH = { reason: 500, output: 1000 };
/** The most characters of each kind of text that the editor's prompt quotes. */
const MAX_QUOTED_LENGTH = { input: 300, output: 700, expectation: 300, reason: 300 };

/** The scores and check details to log for a round. `kept` are the rounds whose changes are in the best text. */
export function roundDetails(
  round: RoundWithChange,
  effect: ChangeEffect,
  samples: ScoredSample[],
  kept: RoundWithChange[],
): Pick<SearchRound, "before" | "after" | "effect" | "guard" | "checks"> {
  const ownPatchId = patchId(round);
  const otherPatchIds = kept.filter((other) => other !== round).map(patchId);
  const before = measuredScore(samples, otherPatchIds);
  const after = measuredScore(samples, [...otherPatchIds, ownPatchId]);
  const samplesWithChange = samples.filter(({ patchIds }) => patchIds.includes(ownPatchId));
  const hasGuards = effect.checks.some(({ guard }) => guard);
  return {
    ...(before !== null && after !== null ? { before, after } : { before: effect.before, after: effect.after }),
    effect: toRoundEffect(effect, samplesWithChange.length, samples.length - samplesWithChange.length),
    guard: hasGuards ? (violatedGuards(effect).length > 0 ? "fail" : "pass") : null,
    checks: effect.checks.map(({ error: _standardError, ...check }) => ({
      ...check,
      ...latestExample(check.id, samplesWithChange),
    })),
  };
}

/**
 * The observed mean score of the text that has exactly these patches. Null if any case in `samples` has no sample of
 * that text.
 */
function measuredScore(samples: ScoredSample[], patchIds: string[]): number | null {
  const samplesByCase = [...Map.groupBy(samples, ({ caseId }) => caseId).values()];
  const score = mean(
    samplesByCase.map((caseSamples) =>
      mean(caseSamples.filter((sample) => hasExactPatches(sample, patchIds)).map((sample) => sample.score)),
    ),
  );
  return Number.isNaN(score) ? null : score;
}

/**
 * The latest result of a check, with its reason and the output that was judged. `pooledCheckId` gives one shared id to
 * all the checks that belong to individual cases, so a sample may have several results for an id. A failure is
 * preferred.
 */
function latestExample(checkId: string, samples: ScoredSample[]): Pick<CheckDetail, "result" | "reason" | "output"> {
  const sample = samples.findLast(({ results }) => results.some(({ id }) => pooledCheckId(id) === checkId));
  const results = sample?.results.filter(({ id }) => pooledCheckId(id) === checkId) ?? [];
  const check = results.find(({ result }) => result === "FAIL") ?? results[0];
  if (!check) return { result: null, reason: null, output: null };
  return {
    result: check.result,
    reason: truncate(check.reason, MAX_LOGGED_LENGTH.reason),
    output: truncate(sample?.output ?? "", MAX_LOGGED_LENGTH.output),
  };
}

/** The message for the editor about the guards that fail more often with a change. */
export function describeGuardViolations(round: RoundWithChange, effect: ChangeEffect, samples: ScoredSample[]): string {
  const results = samples
    .filter(({ patchIds }) => patchIds.includes(patchId(round)))
    .flatMap((sample) => sample.results);
  const lastFailureReason = (guard: string): string =>
    results.findLast(({ id, result }) => id === guard && result === "FAIL")?.reason ?? "";
  return violatedGuards(effect)
    .map((id) => `The guard ${id} fails more often: ${truncate(lastFailureReason(id), MAX_QUOTED_LENGTH.reason)}`)
    .join(" ");
}

/** Each check's pass rate with the original text, to log as the baseline (round 0). */
export function baselineChecks(samples: ScoredSample[]): CheckDetail[] {
  const resultsByCheck = Map.groupBy(
    samples.flatMap(({ results }) => results),
    ({ id }) => pooledCheckId(id),
  );
  return [...resultsByCheck].map(([id, results]) => {
    const passRate = mean(results.map(({ result }) => Number(result === "PASS")));
    return {
      id,
      guard: results.some(({ guard }) => guard),
      before: passRate,
      after: passRate,
      ...latestExample(id, samples),
    };
  });
}

/**
 * The editor is not shown a check's failures once this many pending changes target the check, because the effects of
 * more changes would be hard to separate.
 */
const MAX_PENDING_PER_CHECK = 4;
const RECENT_RESULTS_PER_CHECK = 12;
const MAX_EXAMPLES = 2;

/**
 * The failures that the editor should address, as named sections of its prompt. A failure counts only if the text that
 * produced it included every kept and pending change for that check, so the editor does not fix one problem twice.
 */
export function unaddressedFailures(
  samples: ScoredSample[],
  state: SearchState,
  cases: Case[],
  failureModes: FailureModeIndex,
): Record<string, string> | null {
  // Guards are left out: their share of the score is 0.
  const nonGuardResults = samples.flatMap((sample) =>
    sample.results.filter(({ share }) => share > 0).map((check) => ({ check, sample })),
  );
  const resultsByCheck = Map.groupBy(nonGuardResults, ({ check }) => pooledCheckId(check.id));
  const { kept, pending } = state;

  const failures = [...resultsByCheck].flatMap(([id, checkResults]) => {
    // A change whose target is unknown counts as targeting every check.
    const targetsCheck = ({ change }: RoundWithChange): boolean => {
      const { check: targetCheckId } = failureModes.targetOf(change);
      return targetCheckId === id || !resultsByCheck.has(targetCheckId ?? "");
    };
    if (pending.filter(targetsCheck).length >= MAX_PENDING_PER_CHECK) return [];
    const requiredPatchIds = [...kept, ...pending].filter(targetsCheck).map(patchId);
    return checkResults
      .filter(({ sample }) => hasAllPatches(sample, requiredPatchIds))
      .slice(-RECENT_RESULTS_PER_CHECK)
      .filter(({ check }) => check.result === "FAIL");
  });
  if (failures.length === 0) return null;

  const findCase = ({ caseId }: ScoredSample): Case | undefined => cases.find(({ id }) => id === caseId);
  const examples = [...new Set(failures.map(({ sample }) => sample))]
    .sort((a, b) => b.number - a.number)
    .slice(0, MAX_EXAMPLES);
  return {
    failures: failures.map(({ check, sample }) => failureLine(check, findCase(sample))).join("\n"),
    failed_examples: examples
      .map((sample) => {
        const input = truncate(findCase(sample)?.input ?? "", MAX_QUOTED_LENGTH.input);
        return `Input: ${input}\nOutput: ${truncate(sample.output ?? "", MAX_QUOTED_LENGTH.output)}`;
      })
      .join("\n\n"),
  };
}

function failureLine({ id, reason }: WeightedResult, testCase: Case | undefined): string {
  // An id such as `case-id#2` refers to one of the case's own expectations, numbered from 1.
  const expectation = isCaseCheck(id) && testCase?.expectations?.[Number(id.split("#").at(-1)) - 1];
  const checkName = expectation ? `${id} (${truncate(expectation, MAX_QUOTED_LENGTH.expectation)})` : id;
  return `${checkName}: ${truncate(reason, MAX_QUOTED_LENGTH.reason)}`;
}
