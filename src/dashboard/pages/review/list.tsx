import { z } from "zod";
import { listProposals, PROPOSAL_STATUSES } from "../../../skills/proposals/proposal.ts";
import { labelOf } from "../../components/badge.tsx";
import { Card, Empty, Heading } from "../../components/blocks.tsx";
import { Filter, Older, Rows } from "../../components/lists.tsx";
import { ProposalRow } from "../../components/proposal-row.tsx";
import type { Screen } from "../../screen.ts";
import { read } from "../../typed.ts";

const filters = z.object({ status: z.enum(PROPOSAL_STATUSES).default("pending"), skill: z.string().optional() });

export const proposalList: Screen = {
  path: "/proposals",
  async view({ services, query, page }) {
    const { status, skill } = read(filters, query);
    const { items, next_cursor } = await listProposals(services, { ...page, status, skill });
    const empty =
      status === "pending" ? (
        <Empty title="Nothing waits for you">When learning or a run finds a risky change, it asks here.</Empty>
      ) : (
        <Empty title="None">No proposal has this status.</Empty>
      );
    return {
      title: "Review",
      section: "review",
      body: (
        <>
          <Heading
            title="Review"
            below="Every automatic change is a proposal with its evidence. The risky ones wait for your yes."
          />
          <Filter name="status" current={status} options={PROPOSAL_STATUSES.map((one) => [one, labelOf(one)])} />
          <Card
            title={skill ? `Proposals for ${skill}` : "Proposals"}
            aside={skill && <a href="/proposals">All skills</a>}
          >
            <Rows empty={empty}>
              {items.map((proposal) => (
                <ProposalRow proposal={proposal} />
              ))}
            </Rows>
            <Older cursor={next_cursor} />
          </Card>
        </>
      ),
    };
  },
};
