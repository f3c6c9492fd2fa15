import { Problem } from "../../lib/errors.ts";
import { seededRandom } from "../../lib/stats/random.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { failUntilResumed } from "../../platform/jobs/waits.ts";
import { type Failure, ModelError } from "../../platform/llm/request.ts";
import { ballotRequest, type Candidate, type Lineup, readBallot, type Vote } from "./ballot.ts";
import { type Ballot, type CountingRule, countBallots, isValid, picksOf, rotationsOf } from "./count.ts";

export const DEFAULT_JUDGES = 3;

export interface Question<Name extends string> {
  model: string;
  axes: string[];
  candidates: Candidate<Name>[];
  judges: number;
  rule: CountingRule;
}

export interface Decision<Name extends string = string> {
  /** Null if undecided. */
  winner: Name | null;
  /** Each judge's pick, or null where its ballots did not agree. */
  judges: (Name | null)[];
  ballots: Ballot<Name>[];
}

type PanelJob = Pick<Job, "id" | "resumes" | "step" | "tryAsk" | "all">;

/**
 * Has the candidates compared blind. Of equal candidates only the first stands, and one alone is undecided.
 * Too few valid ballots fail the job, as does a budget that ends before a decision. A resume asks again for the
 * ballots that were dropped, and keeps the rest.
 */
export async function askPanel<Name extends string>(
  job: PanelJob,
  key: string,
  question: Question<Name>,
): Promise<Decision<Name>> {
  const candidates = distinct(question.candidates);
  if (candidates.length < 2) return { winner: null, judges: [], ballots: [] };
  // A job's id is random and the same on every pass, which is what a seed must be.
  const random = seededRandom(`${job.id}:${key}`);
  const judges = Array.from({ length: question.judges }, () => rotationsOf(candidates, random));

  let earlier: Ballot<Name>[] = [];
  for (let sitting = 1; ; sitting++) {
    const { ballots, overBudget } = await sit(job, `${key}:${sitting}`, question, judges, earlier);
    const count = countBallots(ballots, question.rule);
    if (count.verdict === "decided") return { winner: count.winner, judges: picksOf(ballots), ballots };
    if (count.verdict === "undecided" && !overBudget) return { winner: null, judges: picksOf(ballots), ballots };

    await failUntilResumed(job, `${key}:${sitting}:failed`, overBudget ? new ModelError(overBudget) : tooFew(ballots));
    earlier = ballots;
  }
}

/** The valid votes for the winner, from the judges that counted for it. */
export function votesForWinner<Name extends string>({ winner, judges, ballots }: Decision<Name>): Vote<Name>[] {
  return ballots.filter(isValid).filter((vote) => vote.winner === winner && judges[vote.judge - 1] === winner);
}

function distinct<Name extends string>(candidates: Candidate<Name>[]): Candidate<Name>[] {
  return candidates.filter(
    (one, at) =>
      candidates.findIndex(({ text, input }) => text.trim() === one.text.trim() && input === one.input) === at,
  );
}

async function sit<Name extends string>(
  job: PanelJob,
  key: string,
  { model, axes, rule }: Question<Name>,
  judges: Lineup<Name>[][],
  earlier: Ballot<Name>[],
): Promise<{ ballots: Ballot<Name>[]; overBudget?: Failure }> {
  let overBudget: Failure | undefined;
  const cast = async (judge: number, lineup: Lineup<Name>): Promise<Ballot<Name>> => {
    const order = lineup.map(({ name }) => name);
    const valid = earlier.find((ballot) => ballot.judge === judge && ballot.order[0] === order[0] && isValid(ballot));
    if (valid) return valid;
    const reply = await job.tryAsk(`${key}:${judge}:${order[0]}`, ballotRequest(model, axes, lineup));
    if (!reply.ok && reply.failure.kind === "over_budget") overBudget = reply.failure;
    return { judge, order, ...(reply.ok ? readBallot(reply.value, lineup) : { dropped: reply.failure.message }) };
  };

  const places = judges.map((lineups, at) => lineups.map((lineup) => ({ judge: at + 1, lineup })));
  const ballots: Ballot<Name>[] = [];
  for (const wave of rule === "first" ? places : [places.flat()]) {
    ballots.push(...(await job.all(wave.map(({ judge, lineup }) => cast(judge, lineup)))));
    if (countBallots(ballots, rule).verdict === "decided") break;
  }
  return { ballots, overBudget };
}

function tooFew(ballots: Ballot[]): Problem {
  const causes = new Set(ballots.flatMap((ballot) => ("dropped" in ballot ? [ballot.dropped] : [])));
  const count = `${ballots.filter(isValid).length} of ${ballots.length}`;
  return new Problem(
    502,
    `Too few valid ballots (${count}), so nothing was decided. Why a ballot was dropped: ${[...causes].slice(0, 3).join(" ")} Resume the job to ask again.`,
  );
}
