// Reads the judge's reasons to find out which failures a change targets. The editor names a check for each change, but
// it may name the wrong one, and a check can have several failure modes that need different changes.

import { fisherExactPValue } from "../../../lib/stats/hypothesis-tests.ts";
import { sortedBy } from "../../../lib/stats/random.ts";
import { sum } from "../../../lib/stats/summary.ts";
import { lettersAndDigits } from "../../../lib/text/phrases.ts";
import { splitWords } from "../../../lib/text/words.ts";
import type { SuggestedChange } from "../search/round.ts";
import { checkGroup, type ScoredSample, type WeightedResult } from "./samples.ts";

/** The significance level at which a word counts as typical of one check's failures. */
const KEYWORD_P_VALUE = 0.05;
/** Two words name the same failure mode if the failures that mention them have a higher Jaccard similarity than this. */
const SAME_FAILURE_MODE_SIMILARITY = 0.7;
/** Each failure mode needs a regression of its own. */
const MAX_FAILURE_MODES_PER_CHECK = 3;

type ChangeAim = Pick<SuggestedChange, "check_id" | "description">;

/** What a change aims at. */
export interface Target {
  /** The check that the editor named, or null if there is no such check. */
  named: string | null;
  /** The check whose failure reasons share a keyword with the change's description, or else the named one. */
  check: string | null;
  /** The word that links the change to those failures, and so names its failure mode. */
  keyword: string | null;
}

function wordsOf(text: string): Set<string> {
  return new Set(splitWords(text).map(lettersAndDigits).filter(Boolean));
}

/** An index of the words in the reasons for failures. */
export class FailureModeIndex {
  readonly #indexed = new Set<WeightedResult>();
  /** For each check, the number of its failures, and the failures that mention each word. */
  readonly #checks = new Map<string, { failures: number; byWord: Map<string, Set<WeightedResult>> }>();
  readonly #targets = new Map<ChangeAim, Target>();

  /** Adds the results that are not in the index yet. */
  update(samples: ScoredSample[]): this {
    for (const result of samples.flatMap(({ results }) => results)) {
      if (this.#indexed.has(result)) continue;
      this.#indexed.add(result);
      this.#targets.clear();
      const id = checkGroup(result.id);
      const check = this.#checks.get(id) ?? { failures: 0, byWord: new Map<string, Set<WeightedResult>>() };
      this.#checks.set(id, check);
      if (result.result !== "FAIL") continue;
      check.failures += 1;
      for (const word of wordsOf(result.reason))
        check.byWord.set(word, (check.byWord.get(word) ?? new Set<WeightedResult>()).add(result));
    }
    return this;
  }

  targetOf(change: ChangeAim): Target {
    const target = this.#targets.get(change) ?? this.#inferTarget(change);
    this.#targets.set(change, target);
    return target;
  }

  /** The distinct failure modes of a check that these targets name, each with the failures that mention it. */
  failureModesOf(check: string, targets: Target[]): Map<string, Set<WeightedResult>> {
    const failureModes = new Map<string, Set<WeightedResult>>();
    for (const { keyword, check: targeted } of targets) {
      if (
        targeted !== check ||
        keyword === null ||
        failureModes.has(keyword) ||
        failureModes.size >= MAX_FAILURE_MODES_PER_CHECK
      )
        continue;
      const failures = this.#checks.get(check)?.byWord.get(keyword) ?? new Set<WeightedResult>();
      const isSameFailureMode = (other: Set<WeightedResult>): boolean =>
        failures.intersection(other).size > SAME_FAILURE_MODE_SIMILARITY * failures.union(other).size;
      if (![...failureModes.values()].some(isSameFailureMode)) failureModes.set(keyword, failures);
    }
    return failureModes;
  }

  /** Finds the word of the description that is most specific to one check's failures, by Fisher's exact test. */
  #inferTarget({ check_id, description }: ChangeAim): Target {
    const namedGroup = checkGroup(check_id ?? "");
    const named = this.#checks.has(namedGroup) ? namedGroup : null;
    const checks = [...this.#checks];
    const allFailures = sum(checks.map(([, { failures }]) => failures));
    const matches = [...wordsOf(description)].flatMap((keyword) => {
      const mentions = checks.map(([, { byWord }]) => byWord.get(keyword)?.size ?? 0);
      const allMentions = sum(mentions);
      return checks.flatMap(([check, { failures }], index) => {
        const inside = { hits: mentions[index] ?? 0, of: failures };
        const outside = { hits: allMentions - inside.hits, of: allFailures - failures };
        // A word that is common in other checks' failures too does not name a failure mode.
        return inside.hits > 2 * outside.hits ? { check, keyword, pValue: fisherExactPValue(inside, outside) } : [];
      });
    });
    const [best] = sortedBy(matches, ({ pValue }) => pValue);
    return best && best.pValue < KEYWORD_P_VALUE
      ? { named, check: best.check, keyword: best.keyword }
      : { named, check: named, keyword: null };
  }
}
