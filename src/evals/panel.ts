// Blind comparison of candidate outputs by a panel of model judges. Each judge casts several ballots (model calls),
// which together show it every candidate in every position.

import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { type Random, seededRandom, shuffled } from "../lib/stats/random.ts";
import { failUntilResumed, type Job } from "../platform/jobs/job.ts";
import { ModelError, type ModelFailure } from "../platform/llm/request.ts";
import { ballotRequest, type Ordering, type PanelCandidate, readBallot, type Vote, voteSchema } from "./ballot.ts";

export const DEFAULT_JUDGES = 3;

/** A valid ballot holds a vote. An invalid ballot has `dropped` instead, which says why it is invalid. */
export type Ballot<Name extends string = string> = PanelDecision<Name>["ballots"][number];

/**
 * A judge picks a candidate if that candidate wins more than half of the judge's ballots. With `first`, judges are
 * asked one at a time, and the first judge to make a pick decides. With `majority`, more than half of all judges must
 * pick the same candidate.
 */
type VotingRule = "first" | "majority";

type Tally<Name extends string> = { verdict: "decided"; winner: Name } | { verdict: "undecided" | "too_few_ballots" };

/** Anonymous labels for candidates. Omits A and B, which suggest a ranking, and I and O, which look like digits. */
const LABELS = [..."CDEFGHJKLMNPQRSTUVWXYZ"];

export interface PanelOptions<Name extends string> {
  model: string;
  axes: string[];
  candidates: PanelCandidate<Name>[];
  /** The number of judges. */
  judges: number;
  rule: VotingRule;
}

/** The schema of a panel's decision. `name` is the schema of a candidate's name. */
export function decisionSchema<Name extends string>(name: z.ZodType<Name>) {
  // `judge` is the judge's number, from 1. `order` is the order in which the ballot showed the candidates.
  const ballot = z.object({ judge: z.int(), order: z.array(name) });
  return z.object({
    winner: name.nullable().describe("Null if undecided."),
    judges: z.array(name.nullable()).describe("Each judge's pick, or null where its ballots did not agree."),
    ballots: z.array(
      z.union([ballot.extend({ ...voteSchema.shape, winner: name }), ballot.extend({ dropped: z.string() })]),
    ),
  });
}
export type PanelDecision<Name extends string = string> = z.infer<ReturnType<typeof decisionSchema<Name>>>;

type PanelJob = Pick<Job, "id" | "resumes" | "step" | "tryAsk" | "all">;

/**
 * Compares the candidates blind. Duplicates are removed first, and if only one candidate remains, the result is
 * undecided. The job fails if too few ballots are valid or if its budget runs out before a decision. If the job is
 * resumed, only the invalid (`dropped`) ballots are cast again.
 */
export async function askPanel<Name extends string>(
  job: PanelJob,
  key: string,
  options: PanelOptions<Name>,
): Promise<PanelDecision<Name>> {
  const candidates = distinctCandidates(options.candidates);
  if (candidates.length < 2) return { winner: null, judges: [], ballots: [] };
  // The job's id makes a good random seed: it is random, but stays the same when the job is replayed from its journal.
  const random = seededRandom(`${job.id}:${key}`);
  const orderingsByJudge = Array.from({ length: options.judges }, () => rotationsOf(candidates, random));

  let previousBallots: Ballot<Name>[] = [];
  for (let attempt = 1; ; attempt++) {
    const { ballots, budgetFailure } = await collectBallots(
      job,
      `${key}:${attempt}`,
      options,
      orderingsByJudge,
      previousBallots,
    );
    const tally = countBallots(ballots, options.rule);
    if (tally.verdict === "decided") return { winner: tally.winner, judges: picksOf(ballots), ballots };
    if (tally.verdict === "undecided" && !budgetFailure) return { winner: null, judges: picksOf(ballots), ballots };

    await failUntilResumed(
      job,
      `${key}:${attempt}:failed`,
      budgetFailure ? new ModelError(budgetFailure) : tooFewBallotsError(ballots),
    );
    previousBallots = ballots;
  }
}

/** The valid votes for the winner, from the judges that picked it. */
export function votesForWinner<Name extends string>({ winner, judges, ballots }: PanelDecision<Name>): Vote<Name>[] {
  return ballots.filter(isValid).filter((vote) => vote.winner === winner && judges[vote.judge - 1] === winner);
}

function distinctCandidates<Name extends string>(candidates: PanelCandidate<Name>[]): PanelCandidate<Name>[] {
  return candidates.filter(
    (candidate, index) =>
      candidates.findIndex(({ text, input }) => text.trim() === candidate.text.trim() && input === candidate.input) ===
      index,
  );
}

async function collectBallots<Name extends string>(
  job: PanelJob,
  key: string,
  { model, axes, rule }: PanelOptions<Name>,
  orderingsByJudge: Ordering<Name>[][],
  previousBallots: Ballot<Name>[],
): Promise<{ ballots: Ballot<Name>[]; budgetFailure?: ModelFailure }> {
  let budgetFailure: ModelFailure | undefined;
  const castBallot = async (judge: number, ordering: Ordering<Name>): Promise<Ballot<Name>> => {
    const order = ordering.map(({ name }) => name);
    const reusableBallot = previousBallots.find(
      (ballot) => ballot.judge === judge && ballot.order[0] === order[0] && isValid(ballot),
    );
    if (reusableBallot) return reusableBallot;
    const reply = await job.tryAsk(`${key}:${judge}:${order[0]}`, ballotRequest(model, axes, ordering));
    if (!reply.ok && reply.failure.kind === "over_budget") budgetFailure = reply.failure;
    return { judge, order, ...(reply.ok ? readBallot(reply.value, ordering) : { dropped: reply.failure.message }) };
  };

  const ballotsByJudge = orderingsByJudge.map((orderings, index) =>
    orderings.map((ordering) => ({ judge: index + 1, ordering })),
  );
  const ballots: Ballot<Name>[] = [];
  for (const concurrentBallots of rule === "first" ? ballotsByJudge : [ballotsByJudge.flat()]) {
    ballots.push(...(await job.all(concurrentBallots.map(({ judge, ordering }) => castBallot(judge, ordering)))));
    if (countBallots(ballots, rule).verdict === "decided") break;
  }
  return { ballots, budgetFailure };
}

function tooFewBallotsError(ballots: Ballot[]): Problem {
  const causes = new Set(ballots.flatMap((ballot) => ("dropped" in ballot ? [ballot.dropped] : [])));
  const count = `${ballots.filter(isValid).length} of ${ballots.length}`;
  return new Problem(
    "model_failed",
    `Too few valid ballots (${count}), so nothing was decided. Reasons: ${[...causes].slice(0, 3).join(" ")} Resume the job to ask again.`,
  );
}

/**
 * One judge's orderings, in which each candidate appears once in each position (a Latin square). Each position keeps
 * the same label in every ordering, so a bias towards one letter cancels out along with position bias.
 */
export function rotationsOf<Name extends string>(candidates: PanelCandidate<Name>[], random: Random): Ordering<Name>[] {
  const order = shuffled(candidates, random);
  const labels = shuffled(LABELS, random);
  return order.map((_, start) =>
    [...order.slice(start), ...order.slice(0, start)].map((candidate, position) => ({
      ...candidate,
      label: labels[position] as string,
    })),
  );
}

function isValid<Name extends string>(ballot: Ballot<Name>): ballot is Ballot<Name> & Vote<Name> {
  return "winner" in ballot;
}

/** The name that makes up more than half of the list, if any. Nulls count towards the list's length. */
function majorityOf<Name>(names: (Name | null)[]): Name | null {
  return (
    names.find((name) => name !== null && names.filter((other) => other === name).length * 2 > names.length) ?? null
  );
}

/** Each judge's pick, or null if no candidate won a majority of its ballots. */
function picksOf<Name extends string>(ballots: Ballot<Name>[]): (Name | null)[] {
  return [...Map.groupBy(ballots, ({ judge }) => judge).values()].map((judgeBallots) =>
    majorityOf(judgeBallots.map((ballot) => (isValid(ballot) ? ballot.winner : null))),
  );
}

/** Without a winner, the verdict is `undecided` if most ballots were valid, and `too_few_ballots` otherwise. */
function countBallots<Name extends string>(ballots: Ballot<Name>[], rule: VotingRule): Tally<Name> {
  const picks = picksOf(ballots);
  const winner = rule === "first" ? picks.find((pick) => pick !== null) : majorityOf(picks);
  if (winner) return { verdict: "decided", winner };
  return { verdict: ballots.filter(isValid).length * 2 > ballots.length ? "undecided" : "too_few_ballots" };
}
