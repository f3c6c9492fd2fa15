import type { Case } from "../../../evals/cases.ts";
import { truncate } from "../../../lib/text/strings.ts";
import type { Ledger } from "../search/ledger.ts";
import { attemptOf, type RoundWithIdea } from "../search/round.ts";
import { columnOf, holdsAll, type Mark, type Scored } from "./sample.ts";

/** With this many changes on trial for a check, more would only blur their effects. */
const PENDING_PER_CHECK = 4;
const RECENT_SAMPLES = 12;
const EXAMPLES = 2;

/**
 * The failures that no change is known to mend, for the editor. A failure counts only if its text held every kept
 * and pending change for that check: otherwise the editor would mend the same fault twice.
 */
export function failuresOf(samples: Scored[], ledger: Ledger, cases: Case[]): Record<string, string> | null {
  const entries = samples.flatMap((sample) =>
    sample.marks.filter(({ share }) => share > 0).map((mark) => ({ mark, sample })),
  );
  const columns = Map.groupBy(entries, ({ mark }) => columnOf(mark.id));
  const { kept, pending } = ledger;

  const failures = [...columns].flatMap(([id, column]) => {
    const concerns = ({ idea }: RoundWithIdea): boolean => {
      const aim = columnOf(idea.check_id ?? "");
      return aim === id || !columns.has(aim);
    };
    if (pending.filter(concerns).length >= PENDING_PER_CHECK) return [];
    const needed = [...kept, ...pending].filter(concerns).map(attemptOf);
    return column
      .filter(({ sample }) => holdsAll(sample, needed))
      .slice(-RECENT_SAMPLES)
      .filter(({ mark }) => mark.result === "FAIL");
  });
  if (failures.length === 0) return null;

  const caseOf = ({ caseId }: Scored): Case | undefined => cases.find(({ id }) => id === caseId);
  const examples = [...new Set(failures.map(({ sample }) => sample))]
    .sort((a, b) => b.number - a.number)
    .slice(0, EXAMPLES);
  return {
    failures: failures.map(({ mark, sample }) => lineOf(mark, caseOf(sample))).join("\n"),
    failed_examples: examples
      .map(
        (sample) =>
          `Input: ${truncate(caseOf(sample)?.input ?? "", 300)}\nOutput: ${truncate(sample.output ?? "", 700)}`,
      )
      .join("\n\n"),
  };
}

function lineOf({ id, reason }: Mark, testCase: Case | undefined): string {
  const expectation = id.includes("#") && testCase?.expectations?.[Number(id.split("#").at(-1)) - 1];
  return `${id}${expectation ? ` (${truncate(expectation, 300)})` : ""}: ${truncate(reason, 300)}`;
}
