import type { Child } from "hono/jsx";
import type { ChallengeResult } from "../../../features/arena/champion/challenge.ts";
import type { Initialisation } from "../../../features/arena/champion/initialise.ts";
import type { Services } from "../../../platform/config/env.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { Ballots } from "../../components/ballots.tsx";
import { Card } from "../../components/blocks.tsx";
import { Notice } from "../../components/notice.tsx";
import { Bullets, Text } from "../../components/text.tsx";
import { paths } from "../../paths.ts";
import { askedOf } from "../../queries/jobs.ts";

const OUTCOMES = new Map([
  ["champion", "The champion held its title"],
  ["challenger", "The challenger took the title"],
  ["undecided", "The judges could not decide"],
  ["improved", "An improved output became champion"],
]);

export function outcomeOf(winner: string): string {
  return OUTCOMES.get(winner) ?? `Output ${winner.toUpperCase()} became champion`;
}

/** A challenge and an initialisation are one kind of job. */
type MatchResult = Pick<Initialisation, "bouts" | "note"> & { winner: string } & Partial<
    Pick<ChallengeResult, "reason" | "champion" | "proposal_ids"> & Pick<Initialisation, "gaps">
  >;

export async function matchReport(result: MatchResult, job: JobView, services: Services): Promise<Child> {
  const { winner, reason, note, bouts, champion, gaps = [], proposal_ids = [] } = result;
  const challenger = await askedOf(services, job.id, "$.output");
  return (
    <>
      <Notice tone={winner === "undecided" ? "unproven" : "good"}>
        <strong>{outcomeOf(winner)}.</strong> {reason}{" "}
        {proposal_ids.map((id) => (
          <a href={paths.proposal(id)}>It led to a proposal. </a>
        ))}
      </Notice>
      {note && <Notice tone="risky">{note}</Notice>}
      <div class="abreast">
        {champion && (
          <Card title="The champion after the match" aside={<a href={paths.champion(champion.skill)}>Its record</a>}>
            <Text>{champion.champion_output}</Text>
          </Card>
        )}
        {challenger && challenger !== champion?.champion_output && (
          <Card title="The challenger, as it was sent">
            <Text>{challenger}</Text>
          </Card>
        )}
        {gaps.length > 0 && (
          <Card title="Where the first outputs fell short">
            <Bullets of={gaps.map(({ text }) => text)} />
          </Card>
        )}
      </div>
      {bouts.length > 0 && (
        <Card
          title="Ballots"
          hint="Each judge sees the texts unnamed and in each order, and counts only if its picks agree."
        >
          {bouts.map((bout) => (
            <Ballots of={bout} open />
          ))}
        </Card>
      )}
    </>
  );
}
