import type { FC } from "hono/jsx";
import type { Decision } from "../../judging/panel/panel.ts";
import { count, words } from "../format.ts";
import { Badge } from "./badge.tsx";
import { Fold } from "./blocks.tsx";
import { Row, Rows } from "./lists.tsx";

/** One blind comparison, with what each judge said in each order. */
export const Ballots: FC<{ of: Decision; open?: boolean }> = ({ of: { winner, ballots }, open }) => (
  <Fold
    open={open}
    summary={`${winner ? `${words(winner)} won` : "Undecided"} on ${count(ballots.length, "blind ballot")}`}
  >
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
