// The report of an analysis (a `learn` job): the habits that it found, and the proposals that it made.

import type { Child } from "hono/jsx";
import type { Analysis } from "../../../features/learn/analysis.ts";
import type { Services } from "../../../platform/config/env.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { Card, Collapsible } from "../../components/blocks.tsx";
import { Comments, Edits } from "../../components/evidence.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { Badge, Notice } from "../../components/status.tsx";
import { humanize } from "../../format.ts";
import { paths } from "../../page.ts";
import { loadEditedDrafts, loadProposalsById } from "../../queries.ts";

/** `layer` is the author, if the rule is for one author only. `examples` are some of the edits that show the habit. */
type Pattern = Analysis["patterns"][number];

const FOUND_BY_LABELS = { miner: "found by code", model: "found by a model", other_skills: "learned by other skills" };

export async function learnReport(analysis: Analysis, { skill }: JobView, services: Services): Promise<Child> {
  // Analyses stored by earlier releases have no `near_misses`, `merges` or `examples` field.
  const { patterns, known_patterns, near_misses = [], version, model: modelAnalysis } = analysis;
  const { removals: removalProposalIds, merges: mergeProposalIds = [], examples: examplesProposalId } = analysis;
  // Load the proposals, because they may have been reworded, decided or undone since the job ran.
  const proposals = await loadProposalsById(
    services,
    patterns.flatMap(({ proposal_id }) => proposal_id ?? []),
  );
  const drafts = await loadEditedDrafts(
    services,
    patterns.flatMap(({ examples, comments = [] }) => [...examples, ...comments]),
  );
  const badgeStatusOf = ({ proposal_id, outcome, classification }: Pattern): string =>
    proposals.get(proposal_id ?? "")?.state ?? (outcome === "dry_run" ? classification : outcome);
  // `applies` counts the drafts in which people could have made the edit, and `followed` those in which they made it.
  const describeFrequency = ({ followed, applies }: { followed: number; applies: number }): string =>
    `seen in ${followed} of ${applies} drafts`;
  return (
    <>
      <Notice
        tone={
          analysis.status === "skipped"
            ? "unscored"
            : modelAnalysis?.status === "failed" || modelAnalysis?.status === "partial"
              ? "unproven"
              : "good"
        }
      >
        {analysis.summary} {version && skill && <a href={paths.version(skill, version)}>See version {version}</a>}
      </Notice>
      {patterns.length > 0 && (
        <Card
          title="Habits found"
          hint={`Given the number of finals, confidence in these results is ${analysis.confidence}. ${modelAnalysis?.status === "off" ? modelAnalysis.detail : ""}`}
        >
          <Rows>
            {patterns
              .toSorted((a, b) => a.classification.localeCompare(b.classification))
              .map((pattern) => (
                <Row
                  title={proposals.get(pattern.proposal_id ?? "")?.summary ?? pattern.rule}
                  href={pattern.proposal_id ? paths.proposal(pattern.proposal_id) : undefined}
                  meta={[
                    humanize(pattern.category),
                    describeFrequency(pattern),
                    FOUND_BY_LABELS[pattern.found_by],
                    pattern.line_edits?.length > 0 && "changes a line of the skill",
                    pattern.layer && `only for ${pattern.layer}`,
                  ]}
                  aside={<Badge status={badgeStatusOf(pattern)} />}
                >
                  {pattern.reasons.length > 0 && (
                    <p class="hint">Risky: {pattern.reasons.map(({ detail }) => detail).join(" ")}</p>
                  )}
                  <Collapsible summary={pattern.comments ? "The feedback" : "The edits"}>
                    <Edits edits={pattern.examples} drafts={drafts} />
                    {pattern.comments && <Comments comments={pattern.comments} drafts={drafts} />}
                  </Collapsible>
                </Row>
              ))}
          </Rows>
        </Card>
      )}
      {removalProposalIds.length > 0 && (
        <Card title="Rules proposed for removal">
          <Rows>
            {removalProposalIds.map((id, index) => (
              <Row title={`Removal ${index + 1}`} href={paths.proposal(id)} />
            ))}
          </Rows>
        </Card>
      )}
      {(examplesProposalId || mergeProposalIds.length > 0) && (
        <Card title="Other proposals">
          <Rows>
            {examplesProposalId && <Row title="Examples for the skill" href={paths.proposal(examplesProposalId)} />}
            {mergeProposalIds.map((id) => (
              <Row title="Merge rules to shorten the skill" href={paths.proposal(id)} />
            ))}
          </Rows>
        </Card>
      )}
      {known_patterns.length > 0 && (
        <Card title="Habits already known" hint="Each badge shows the status that the habit had when this job ran.">
          <Rows>
            {known_patterns.map((pattern) => (
              <Row
                title={pattern.rule}
                meta={[humanize(describeFrequency(pattern))]}
                aside={<Badge status={pattern.status} />}
              />
            ))}
          </Rows>
        </Card>
      )}
      {near_misses.length > 0 && (
        <Card title="Near misses" hint="These rules were considered but not proposed.">
          <Rows>
            {near_misses.map(({ rule, found_by, reason }) => (
              <Row title={rule} meta={[FOUND_BY_LABELS[found_by]]}>
                <p class="hint">{reason}</p>
              </Row>
            ))}
          </Rows>
        </Card>
      )}
    </>
  );
}
