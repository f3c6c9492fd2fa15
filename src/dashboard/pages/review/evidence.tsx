import type { Child } from "hono/jsx";
import type { Finding } from "../../../features/learn/finding.ts";
import type { Pretest } from "../../../features/learn/pretest/measure.ts";
import type { FinalTest, OptimizeResult } from "../../../features/optimize/result.ts";
import { count } from "../../../lib/text/count.ts";
import type { Services } from "../../../platform/config/env.ts";
import { findJob } from "../../../platform/jobs/jobs.ts";
import type { Evidence, Proposal } from "../../../skills/proposals/proposal.ts";
import { Card, Fold } from "../../components/blocks.tsx";
import { BeforeAndAfter, Comments, Edits } from "../../components/edits.tsx";
import { Bullets } from "../../components/text.tsx";
import { paths } from "../../paths.ts";
import { finalTestCard } from "../run/final-test.tsx";

/** What the features add to a proposal's evidence. */
interface Particulars extends Evidence {
  test?: FinalTest | null;
  comments?: Finding["comments"];
  pretest?: Pretest;
  draft_ids?: string[];
  wordings?: string[];
  urls?: string[];
  rule_proposal_id?: string;
}

export async function evidenceCard(services: Services, { id, evidence, job_id }: Proposal): Promise<Child> {
  const {
    figures,
    examples = [],
    comments = [],
    test,
    pretest,
    draft_ids = [],
    wordings,
    urls = [],
    rule_proposal_id,
  } = evidence as Particulars;
  if (test && job_id) {
    const job = await findJob(services, job_id);
    // After a resume, the run's cases speak for its newer proposal.
    const isLatest = (job.result as OptimizeResult | null)?.proposal?.id === id;
    return finalTestCard(services, job, test, { summary: figures, withCases: isLatest });
  }
  return (
    <Card title={examples.length > 0 && comments.length === 0 ? "The edits behind it" : "The evidence"} hint={figures}>
      {examples.length > 0 && <Edits of={examples} />}
      {comments.length > 0 && <Comments of={comments} />}
      {pretest && <BeforeAndAfter of={pretest.samples} />}
      {draft_ids.length > Math.max(examples.length, comments.length) && (
        <Fold summary={`All ${count(draft_ids.length, "draft")} that show it`}>
          <p class="title">
            {draft_ids.map((draft) => (
              <a href={paths.draft(draft)}>{draft}</a>
            ))}
          </p>
        </Fold>
      )}
      {wordings && <Bullets of={wordings} />}
      {urls.length > 0 && (
        <Fold summary="The web pages that it rests on">
          <Bullets of={urls} />
        </Fold>
      )}
      {rule_proposal_id && (
        <p>
          <a href={paths.proposal(rule_proposal_id)}>Where the rule came from</a>
        </p>
      )}
    </Card>
  );
}
