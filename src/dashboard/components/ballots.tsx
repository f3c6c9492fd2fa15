import type { FC } from "hono/jsx";
import type { Decision } from "../../evals/panel.ts";
import { count } from "../../lib/text/count.ts";
import { words } from "../format.ts";
import { Badge } from "./badge.tsx";
import { Fold } from "./blocks.tsx";
import { Row, Rows } from "./lists.tsx";

function summaryOf(winner: Decision["winner"], ballots: Decision["ballots"]): string {
  const dropped = ballots.filter((ballot) => "dropped" in ballot).length;
  const counted = count(ballots.length - dropped, "blind ballot");
  return `${winner ? `${words(winner)} won` : "Undecided"} on ${counted}${dropped > 0 ? `, with ${dropped} not counted` : ""}`;
}

/** One blind comparison, with what each judge said in each order. */
export const Ballots: FC<{ of: Decision; open?: boolean }> = ({ of: { winner, ballots }, open }) => (
  <Fold open={open} summary={summaryOf(winner, ballots)}>
    <Rows>
      {ballots.map((ballot) => (
        <Row
          title={"dropped" in ballot ? ballot.dropped : ballot.reason}
          facts={[
            `Judge ${ballot.judge}`,
            `saw ${ballot.order.join(", then ")}`,
            "quote" in ballot && <q>{ballot.quote}</q>,
          ]}
          end={"dropped" in ballot ? <Badge of="unscored" label="Not counted" /> : <Badge of={ballot.winner} />}
        />
      ))}
    </Rows>
  </Fold>
);
