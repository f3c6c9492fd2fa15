import type { Check } from "../../evals/checklist.ts";
import { questionOf } from "../../evals/mechanical.ts";
import { scoreOf } from "../../evals/score.ts";
import type { Written } from "./execute.ts";
import type { Specification } from "./seed.ts";
import { type Ballots, type Verdict, verdictsOn } from "./verdicts.ts";
import { tidy, type Wording } from "./wording.ts";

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
