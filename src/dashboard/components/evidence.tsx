import type { FC } from "hono/jsx";
import type { Decision } from "../../evals/panel.ts";
import type { Finding } from "../../features/learn/finding.ts";
import type { Pretest } from "../../features/learn/pretest/measure.ts";
import { pluralize } from "../../lib/text/strings.ts";
import type { ProposalEvidence } from "../../skills/proposals/proposal.ts";
import { words } from "../format.ts";
import { paths } from "../page.ts";
import { Fold } from "./blocks.tsx";
import { Row, Rows } from "./lists.tsx";
import { Badge } from "./status.tsx";
import { langOf, Text } from "./text.tsx";

/** Passages that people really changed, each with a link to its draft. */
export const Edits: FC<{ of: NonNullable<ProposalEvidence["examples"]> }> = ({ of }) => (
  <ul class="edits">
    {of.map(({ before, after, draft_id }) => (
      <li>
        <span lang={langOf(before + after)}>
          {before && <del>{before}</del>} {after && <ins>{after}</ins>}
        </span>
        <a href={paths.draft(draft_id)}>{draft_id}</a>
      </li>
    ))}
  </ul>
);

/** What people said of drafts, each with a link to its draft. */
export const Comments: FC<{ of: NonNullable<Finding["comments"]> }> = ({ of }) => (
  <ul class="edits">
    {of.map(({ comment, rating, draft_id }) => (
      <li>
        <span lang={langOf(comment ?? "")}>
          {rating && `Rated ${rating} of 5. `}
          {comment && <q>{comment}</q>}
        </span>
        <a href={paths.draft(draft_id)}>{draft_id}</a>
      </li>
    ))}
  </ul>
);

/** Past inputs that were written again, to try new rules. */
export const BeforeAndAfter: FC<{ of: Pretest["samples"] }> = ({ of }) => (
  <>
    {of.map((sample, at) => (
      <Fold summary={`The input of ${sample.draft_id}, written again`} open={at === 0}>
        <p class="hint">Without the new rules</p>
        <Text>{sample.without}</Text>
        <p class="hint">With them</p>
        <Text>{sample.with}</Text>
      </Fold>
    ))}
  </>
);

function summaryOf(winner: Decision["winner"], ballots: Decision["ballots"]): string {
  const dropped = ballots.filter((ballot) => "dropped" in ballot).length;
  const counted = pluralize(ballots.length - dropped, "blind ballot");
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
