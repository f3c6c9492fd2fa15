import type { FC } from "hono/jsx";
import { titleOf } from "../../skills/layers.ts";
import type { Proposal } from "../../skills/proposals/proposal.ts";
import { excerpt } from "../format.ts";
import { paths } from "../paths.ts";
import { Badge } from "./badge.tsx";
import { Row } from "./lists.tsx";
import { When } from "./text.tsx";

export const ProposalRow: FC<{ proposal: Proposal; brief?: boolean }> = ({ proposal, brief }) => (
  <Row
    title={excerpt(proposal.summary, 160)}
    href={paths.proposal(proposal.id)}
    facts={[titleOf(proposal), !brief && proposal.evidence.figures, <When at={proposal.created_at} />]}
    end={!brief && <Badge of={proposal.status} />}
  />
);
