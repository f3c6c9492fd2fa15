import { type Check, isJudged } from "../../evals/checklist.ts";
import { checkMechanically, questionOf } from "../../evals/mechanical.ts";
import type { CheckResult } from "../../evals/score.ts";

export interface Verdict {
  id: string;
  question: string;
  checked_by: "code" | "model";
  /** Null while the judges have not decided it. */
  result: CheckResult["result"] | null;
  reason: string | null;
  votes?: { pass: number; fail: number; missing: number };
}

/** What each judge said, or null for one that has not answered. */
export type Ballots = (CheckResult[] | null)[];

/** A check passes with more than half of the judges. It is undecided while the missing ones could turn it. */
function consensusOn(id: string, ballots: Ballots): Pick<Verdict, "result" | "reason" | "votes"> {
  const cast = ballots.flatMap((ballot) => ballot?.find((vote) => vote.id === id) ?? []);
  const pass = cast.filter(({ result }) => result === "PASS").length;
  const missing = ballots.length - cast.length;
  const half = ballots.length / 2;
  const result = pass > half ? "PASS" : pass + missing <= half ? "FAIL" : null;
  const reason = cast.find((vote) => vote.result === result)?.reason ?? null;
  return { result, reason, votes: { pass, fail: cast.length - pass, missing } };
}

export function verdictsOn(checks: Check[], output: string, ballots: Ballots): Verdict[] {
  return checks.map((check) => {
    const { id, question } = check;
    if (isJudged(check)) return { id, question, checked_by: "model", ...consensusOn(id, ballots) };
    const { result, reason } = checkMechanically(check, output);
    // The question is in the model's words, so a pass says what code has really checked.
    const checked = `${questionOf({ ...check, question: undefined })} Yes.`;
    return { id, question, checked_by: "code", result, reason: result === "PASS" ? checked : reason };
  });
}
