import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { type Random, seededRandom, shuffled } from "../lib/stats/random.ts";
import { failUntilResumed, type Job } from "../platform/jobs/job.ts";
import { ModelError, type ModelFailure } from "../platform/llm/request.ts";
import { ballotRequest, type Lineup, type PanelCandidate, readBallot, type Vote, voteSchema } from "./ballot.ts";

export const DEFAULT_JUDGES = 3;

export interface PanelOptions<Name extends string> {
  model: string;
  axes: string[];
  candidates: PanelCandidate<Name>[];
  judges: number;
  rule: CountingRule;
}

/** A panel's decision between candidates whose names match `name`. */
export function decisionSchema<Name extends string>(name: z.ZodType<Name>) {
  const ballot = z.object({ judge: z.int(), order: z.array(name) });
  return z.object({
    /** Null if undecided. */
    winner: name.nullable(),
    /** Each judge's pick, or null where its ballots did not agree. */
    judges: z.array(name.nullable()),
    ballots: z.array(
      z.union([ballot.extend({ ...voteSchema.shape, winner: name }), ballot.extend({ dropped: z.string() })]),
    ),
  });
}
export type PanelDecision<Name extends string = string> = z.infer<ReturnType<typeof decisionSchema<Name>>>;

type PanelJob = Pick<Job, "id" | "resumes" | "step" | "tryAsk" | "all">;

/**
 * Has the candidates compared blind. Of equal candidates only the first stands, and one alone is undecided.
 * Too few valid ballots fail the job, as does a budget that ends before a decision. A resume asks again for the
 * ballots that were dropped, and keeps the rest.
 */
export async function askPanel<Name extends string>(
  job: PanelJob,
  key: string,
  options: PanelOptions<Name>,
): Promise<PanelDecision<Name>> {
  const candidates = distinct(options.candidates);
  if (candidates.length < 2) return { winner: null, judges: [], ballots: [] };
  // A job's id is random and the same on every pass, which is what a seed must be.
  const random = seededRandom(`${job.id}:${key}`);
  const judges = Array.from({ length: options.judges }, () => rotationsOf(candidates, random));

  let earlier: Ballot<Name>[] = [];
  for (let attempt = 1; ; attempt++) {
    const { ballots, overBudget } = await collectBallots(job, `${key}:${attempt}`, options, judges, earlier);
    const count = countBallots(ballots, options.rule);
    if (count.verdict === "decided") return { winner: count.winner, judges: picksOf(ballots), ballots };
    if (count.verdict === "undecided" && !overBudget) return { winner: null, judges: picksOf(ballots), ballots };

    await failUntilResumed(
      job,
      `${key}:${attempt}:failed`,
      overBudget ? new ModelError(overBudget) : tooFewBallotsError(ballots),
    );
    earlier = ballots;
  }
}

/** The valid votes for the winner, from the judges that counted for it. */
export function votesForWinner<Name extends string>({ winner, judges, ballots }: PanelDecision<Name>): Vote<Name>[] {
  return ballots.filter(isValid).filter((vote) => vote.winner === winner && judges[vote.judge - 1] === winner);
}

function distinct<Name extends string>(candidates: PanelCandidate<Name>[]): PanelCandidate<Name>[] {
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
  judges: Lineup<Name>[][],
  earlier: Ballot<Name>[],
): Promise<{ ballots: Ballot<Name>[]; overBudget?: ModelFailure }> {
  let overBudget: ModelFailure | undefined;
  const cast = async (judge: number, lineup: Lineup<Name>): Promise<Ballot<Name>> => {
    const order = lineup.map(({ name }) => name);
    const valid = earlier.find((ballot) => ballot.judge === judge && ballot.order[0] === order[0] && isValid(ballot));
    if (valid) return valid;
    const reply = await job.tryAsk(`${key}:${judge}:${order[0]}`, ballotRequest(model, axes, lineup));
    if (!reply.ok && reply.failure.kind === "over_budget") overBudget = reply.failure;
    return { judge, order, ...(reply.ok ? readBallot(reply.value, lineup) : { dropped: reply.failure.message }) };
  };

  const ballotsByJudge = judges.map((lineups, index) => lineups.map((lineup) => ({ judge: index + 1, lineup })));
  const ballots: Ballot<Name>[] = [];
  for (const batch of rule === "first" ? ballotsByJudge : [ballotsByJudge.flat()]) {
    ballots.push(...(await job.all(batch.map(({ judge, lineup }) => cast(judge, lineup)))));
    if (countBallots(ballots, rule).verdict === "decided") break;
  }
  return { ballots, overBudget };
}

function tooFewBallotsError(ballots: Ballot[]): Problem {
  const causes = new Set(ballots.flatMap((ballot) => ("dropped" in ballot ? [ballot.dropped] : [])));
  const count = `${ballots.filter(isValid).length} of ${ballots.length}`;
  return new Problem(
    "model_failed",
    `Too few valid ballots (${count}), so nothing was decided. Why a ballot was dropped: ${[...causes].slice(0, 3).join(" ")} Resume the job to ask again.`,
  );
}

export type Ballot<Name extends string = string> = PanelDecision<Name>["ballots"][number];

/** `first`: the first judge that counts decides. `majority`: more than half of all judges must agree. */
export type CountingRule = "first" | "majority";

export type BallotCount<Name extends string> =
  { verdict: "decided"; winner: Name } | { verdict: "undecided" | "too_few_ballots" };

/** Without A and B, which suggest a rank, and I and O, which look like digits. */
const LABELS = [..."CDEFGHJKLMNPQRSTUVWXYZ"];

/**
 * One judge's lineups, in which each candidate stands once in each place. A label stays with its place, so a taste
 * for a letter cancels out as a taste for a place does.
 */
export function rotationsOf<Name extends string>(candidates: PanelCandidate<Name>[], random: Random): Lineup<Name>[] {
  const order = shuffled(candidates, random);
  const labels = shuffled(LABELS, random);
  return order.map((_, start) =>
    [...order.slice(start), ...order.slice(0, start)].map((candidate, position) => ({
      ...candidate,
      label: labels[position] as string,
    })),
  );
}

export function isValid<Name extends string>(ballot: Ballot<Name>): ballot is Ballot<Name> & Vote<Name> {
  return "winner" in ballot;
}

/** The name that more than half of the entries hold. An empty entry counts against every name. */
function majorityOf<Name>(names: (Name | null)[]): Name | null {
  return (
    names.find((name) => name !== null && names.filter((other) => other === name).length * 2 > names.length) ?? null
  );
}

/** What each judge picked, or null for one that does not count. */
export function picksOf<Name extends string>(ballots: Ballot<Name>[]): (Name | null)[] {
  return [...Map.groupBy(ballots, ({ judge }) => judge).values()].map((judgeBallots) =>
    majorityOf(judgeBallots.map((ballot) => (isValid(ballot) ? ballot.winner : null))),
  );
}

/** A tie says something only if most ballots were valid. Otherwise it is missing data. */
export function countBallots<Name extends string>(ballots: Ballot<Name>[], rule: CountingRule): BallotCount<Name> {
  const picks = picksOf(ballots);
  const winner = rule === "first" ? picks.find((pick) => pick !== null) : majorityOf(picks);
  if (winner) return { verdict: "decided", winner };
  return { verdict: ballots.filter(isValid).length * 2 > ballots.length ? "undecided" : "too_few_ballots" };
}
