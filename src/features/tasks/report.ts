import { type Check, type CheckResult, isJudged, scoreOf } from "../../evals/checklist.ts";
import { type Judging, judgeOutput } from "../../evals/judge.ts";
import { checkMechanically, questionOf } from "../../evals/mechanical.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { ModelError, unwrap } from "../../platform/llm/request.ts";
import type { Written } from "./execute.ts";
import type { Specification } from "./seed.ts";
import { stage } from "./stage.ts";
import { tidy, type Wording } from "./wording.ts";

/** Asks each judge once, and none if code decides every check. `failure` is why a ballot is missing. */
export async function gatherBallots(
  job: Job,
  models: string[],
  judging: Omit<Judging, "model">,
): Promise<{ ballots: Ballots; failure?: ModelError }> {
  const judged = judging.checks.filter(isJudged);
  if (judged.length === 0) return { ballots: [] };
  const ends = await job.all(
    models.map((model, seat) => {
      // Each judge begins with another check, so that they do not all lean the same way for the order.
      const first = seat % judged.length;
      const checks = [...judged.slice(first), ...judged.slice(0, first)];
      return stage(job, `judge:${seat}`, async (key) =>
        unwrap(await judgeOutput(job, key, { ...judging, model, checks })),
      ).catch((error: unknown) => {
        if (error instanceof ModelError) return error;
        throw error;
      });
    }),
  );
  return {
    ballots: ends.map((end) => (end instanceof ModelError ? null : end)),
    failure: ends.find((end) => end instanceof ModelError),
  };
}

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

export interface Report extends Written {
  verdict: "met" | "short" | "unscored" | "conversation";
  /** The weighted share of criteria met. Null until every one has a verdict. */
  score: number | null;
  summary: string | null;
  criteria: Verdict[];
  assumptions: string[];
  /** What the person could put in a follow-up, where the result falls short. */
  could_add: string[];
}

export function checksOf({ acceptance_criteria }: Specification): Check[] {
  return acceptance_criteria.map((criterion) => ({
    ...criterion,
    question: criterion.question ?? questionOf(criterion),
  }));
}

export function reportOn(written: Written, seed: Specification, ballots: Ballots, wording: Wording): Report {
  const checks = checksOf(seed);
  const criteria = verdictsOn(checks, written.result, ballots);
  const decided = criteria.flatMap(({ id, result, reason }) => (result ? { id, result, reason: reason ?? "" } : []));
  const missed = criteria.filter(({ result }) => result === "FAIL");
  const unjudged = criteria.length - decided.length;
  const verdict = unjudged > 0 ? "unscored" : missed.length > 0 ? "short" : "met";

  const faults = missed.map(({ question, reason }) => `${question} ${reason}`);
  const summaries = {
    unscored: wording.unscored(unjudged, criteria.length),
    short: wording.short(faults, criteria.length),
    met: wording.met(criteria.length),
  };
  const advice = missed.map(
    ({ id, question }) => seed.acceptance_criteria.find((one) => one.id === id)?.advice ?? wording.addDetail(question),
  );
  if (missed.length > 0 && seed.assumptions.length > 0) advice.push(wording.checkAssumptions);
  return {
    ...written,
    verdict,
    score: scoreOf(checks, decided),
    summary: summaries[verdict],
    criteria,
    assumptions: seed.assumptions,
    could_add: tidy(advice),
  };
}

export function plainAnswer(result: string): Report {
  const written = { result, draft_id: null, skill_version: null, warnings: [] };
  return {
    ...written,
    verdict: "conversation",
    score: null,
    summary: null,
    criteria: [],
    assumptions: [],
    could_add: [],
  };
}
