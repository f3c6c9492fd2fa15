// Shows the evidence for a proposal or a comparison: people's edits and feedback, regenerated drafts and ballots.

import type { FC } from "hono/jsx";
import { candidatesWereIdentical } from "../../evals/ballot.ts";
import type { PanelDecision } from "../../evals/panel.ts";
import type { Finding } from "../../features/learn/finding.ts";
import type { Pretest } from "../../features/learn/pretest/measure.ts";
import { sentenceOfEdit } from "../../lib/diff/sentence.ts";
import { pluralize } from "../../lib/text/strings.ts";
import type { ProposalEvidence } from "../../skills/proposals/proposal.ts";
import { humanize } from "../format.ts";
import { paths } from "../page.ts";
import type { EditedDrafts } from "../queries.ts";
import { Collapsible } from "./blocks.tsx";
import { Row, Rows } from "./lists.tsx";
import { Badge } from "./status.tsx";
import { DiffSegments, langOf, Text } from "./text.tsx";

interface EditsProps {
  edits: NonNullable<ProposalEvidence["examples"]>;
  drafts: EditedDrafts;
}

const DraftLink: FC<{ id: string; drafts: EditedDrafts }> = ({ id, drafts }) => (
  <a href={paths.draft(id)}>{drafts.get(id)?.author ?? "See the draft"}</a>
);

/** Shows each edit within its sentence, if the draft's diff is available. The author's name links to the draft. */
export const Edits: FC<EditsProps> = ({ edits, drafts }) => (
  <ul class="edits">
    {edits.map(({ before, after, draft_id }) => {
      const draft = drafts.get(draft_id);
      const sentence = draft?.diff && sentenceOfEdit(draft.diff, { before, after });
      return (
        <li>
          <span lang={langOf(before + after)}>
            {sentence ? (
              <DiffSegments segments={sentence} />
            ) : (
              <>
                {before && <del>{before}</del>} {after && <ins>{after}</ins>}
              </>
            )}
          </span>
          <DraftLink id={draft_id} drafts={drafts} />
        </li>
      );
    })}
  </ul>
);

/** Ratings and comments, each with a link to its draft. */
export const Comments: FC<{ comments: NonNullable<Finding["comments"]>; drafts: EditedDrafts }> = ({
  comments,
  drafts,
}) => (
  <ul class="edits">
    {comments.map(({ comment, rating, draft_id }) => (
      <li>
        <span lang={langOf(comment ?? "")}>
          {rating && `Rated ${rating} of 5. `}
          {comment && <q>{comment}</q>}
        </span>
        <DraftLink id={draft_id} drafts={drafts} />
      </li>
    ))}
  </ul>
);

/** The texts from a pretest, in which a model writes past drafts again, with and without the proposed rules. */
export const PretestSamples: FC<{ samples: Pretest["samples"] }> = ({ samples }) => (
  <>
    {samples.map((sample, index) => (
      <Collapsible summary={`Draft ${sample.draft_id}, regenerated from its input`} open={index === 0}>
        <p class="hint">Without the new rules</p>
        <Text>{sample.without}</Text>
        <p class="hint">With the new rules</p>
        <Text>{sample.with}</Text>
      </Collapsible>
    ))}
  </>
);

function describeDecision({ winner, ballots }: PanelDecision): string {
  // Only an invalid ballot has a `dropped` field, which says why the ballot was not counted.
  const invalidCount = ballots.filter((ballot) => "dropped" in ballot).length;
  const countedBallots = pluralize(ballots.length - invalidCount, "blind ballot");
  return `${winner ? `${humanize(winner)} won` : "Undecided"} after ${countedBallots}${invalidCount > 0 ? `, with ${invalidCount} not counted` : ""}`;
}

/** The ballots of one blind comparison. Each judge casts one ballot for each order in which the texts were shown. */
export const Ballots: FC<{ decision: PanelDecision; open?: boolean }> = ({ decision, open }) =>
  candidatesWereIdentical(decision) ? (
    <p class="hint">The texts were identical, so no judge was asked.</p>
  ) : (
    <Collapsible open={open} summary={describeDecision(decision)}>
      <Rows>
        {decision.ballots.map((ballot) => (
          <Row
            title={"dropped" in ballot ? ballot.dropped : ballot.reason}
            meta={[
              `Judge ${ballot.judge}`,
              `saw ${ballot.order.join(", then ")}`,
              "quote" in ballot && <q>{ballot.quote}</q>,
            ]}
            aside={
              "dropped" in ballot ? <Badge status="unscored" label="Not counted" /> : <Badge status={ballot.winner} />
            }
          />
        ))}
      </Rows>
    </Collapsible>
  );
