import { titleOf } from "../../../skills/layers.ts";
import { requireProposal } from "../../../skills/proposals/proposal.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, Columns, Facts, Heading } from "../../components/blocks.tsx";
import { Diff } from "../../components/diff.tsx";
import { Bullets, When } from "../../components/text.tsx";
import { count } from "../../format.ts";
import { paths } from "../../paths.ts";
import type { Screen } from "../../screen.ts";
import { Decision, decisionActions } from "./decision.tsx";
import { evidenceCard } from "./evidence.tsx";

const LONGEST_TITLE = 200;

export const proposal: Screen = {
  path: "/proposals/:id",
  async view({ services, id }) {
    const proposal = await requireProposal(services, id);
    const { skill, layer, summary, changes, reasons, base_version, job_id } = proposal;
    const title =
      changes.length > 1 || summary.length > LONGEST_TITLE ? `${count(changes.length, "change")} to ${skill}` : summary;
    const side = (
      <>
        <Card
          title={reasons.length > 0 ? "Why it is risky" : "Why it is safe"}
          aside={<Badge of={proposal.classification} />}
        >
          {reasons.length > 0 ? (
            <Bullets of={reasons.map(({ detail }) => detail)} />
          ) : (
            <p class="muted">It passed every test of the gate, so it needs nobody's yes.</p>
          )}
        </Card>
        <Decision proposal={proposal} />
      </>
    );
    return {
      title,
      section: "review",
      body: (
        <>
          <Heading
            title={title}
            above={
              <>
                <a href="/proposals">Review</a> / <a href={paths.skillTab(skill, "")}>{titleOf({ skill, layer })}</a>
              </>
            }
            badge={<Badge of={proposal.status} />}
            below={
              <Facts
                of={[
                  <When at={proposal.created_at} />,
                  base_version && `made against v${base_version}`,
                  job_id && <a href={paths.job(job_id)}>The job behind it</a>,
                ]}
              />
            }
          />
          <Columns side={side}>
            <Card title="The change">
              {title !== summary && <Bullets of={changes.map(({ description }) => description)} />}
              <Diff of={proposal.diff} />
            </Card>
            {await evidenceCard(services, proposal)}
          </Columns>
        </>
      ),
    };
  },
  actions: decisionActions,
};
