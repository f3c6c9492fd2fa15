import type { FC } from "hono/jsx";
import { count } from "../../lib/text/count.ts";
import { titleOf } from "../../skills/layers.ts";
import type { Proposal } from "../../skills/proposals/proposal.ts";
import { paths } from "../paths.ts";
import { Row } from "./lists.tsx";
import { When } from "./text.tsx";

const LONGEST_TITLE = 200;

/** A run's summary strings all its changes together, which makes no title. */
export function titleOfProposal({ summary, changes, skill, source }: Proposal): string {
  return (changes.length > 1 && source === "optimize") || summary.length > LONGEST_TITLE
    ? `${count(changes.length, "change")} to ${skill}`
    : summary;
}

export const ProposalRow: FC<{ proposal: Proposal; brief?: boolean }> = ({ proposal, brief }) => (
  <Row
    title={titleOfProposal(proposal)}
    href={paths.proposal(proposal.id)}
    facts={[titleOf(proposal), !brief && proposal.evidence.figures, <When at={proposal.created_at} />]}
  />
);
