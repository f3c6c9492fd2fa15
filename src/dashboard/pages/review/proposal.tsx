import { titleOf } from "../../../skills/layers.ts";
import { requireProposal } from "../../../skills/proposals/proposal.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, Columns, Facts, Fold, Heading } from "../../components/blocks.tsx";
import { Diff } from "../../components/diff.tsx";
import { titleOfProposal } from "../../components/proposal-row.tsx";
import { Bullets, When } from "../../components/text.tsx";
import { paths } from "../../paths.ts";
import type { Screen } from "../../screen.ts";
import { Decision, decisionActions } from "./decision.tsx";
import { evidenceCard } from "./evidence.tsx";

export const proposal: Screen = {
  path: "/proposals/:id",
  async view({ services, id }) {
    const proposal = await requireProposal(services, id);
    const { skill, layer, summary, changes, reasons, base_version, job_id } = proposal;
    const title = titleOfProposal(proposal);
    const evidence = await evidenceCard(services, proposal);
    // A run's diff is long, and would push its regressions out of sight.
    const isTested = Boolean(proposal.evidence.test);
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
            {isTested && evidence}
            <Card title="The change">
              <Diff of={proposal.diff} />
              {title !== summary && (
                <Fold summary="Each change in a sentence">
                  <Bullets of={changes.map(({ description }) => description)} />
                </Fold>
              )}
            </Card>
            {!isTested && evidence}
          </Columns>
        </>
      ),
    };
  },
  actions: decisionActions,
};
