import type { Child } from "hono/jsx";
import type { Analysis } from "../../../features/learn/analysis.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { Card, Fold } from "../../components/blocks.tsx";
import { Comments, Edits } from "../../components/evidence.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { Badge, Notice } from "../../components/status.tsx";
import { words } from "../../format.ts";
import { paths } from "../../page.ts";

const FINDERS = { miner: "found by code", model: "found by a model", other_skills: "learned by other skills" };

export function learnReport(analysis: Analysis, { skill }: JobView): Child {
  // An analysis that an earlier release stored has no near misses, merges or examples.
  const { patterns, known_patterns, near_misses = [], merges = [], examples, removals, version, model } = analysis;
  const seen = ({ followed, applies }: { followed: number; applies: number }): string =>
    `seen in ${followed} of ${applies} drafts`;
  return (
    <>
      <Notice
        tone={
          analysis.status === "skipped"
            ? "unscored"
            : model?.status === "failed" || model?.status === "partial"
              ? "unproven"
              : "good"
        }
      >
        {analysis.summary} {version && skill && <a href={paths.version(skill, version)}>See version {version}</a>}
      </Notice>
      {patterns.length > 0 && (
        <Card
          title="Habits that it found"
          hint={`Confidence is ${analysis.confidence}, going by the number of finals. ${model?.status === "off" ? model.detail : ""}`}
        >
          <Rows>
            {patterns
              .toSorted((a, b) => a.classification.localeCompare(b.classification))
              .map((pattern) => (
                <Row
                  title={pattern.rule}
                  href={pattern.proposal_id ? paths.proposal(pattern.proposal_id) : undefined}
                  facts={[
                    words(pattern.category),
                    seen(pattern),
                    FINDERS[pattern.found_by],
                    pattern.line_edits?.length > 0 && "changes a line of the skill",
                    pattern.layer && `only for ${pattern.layer}`,
                  ]}
                  end={<Badge of={pattern.outcome === "dry_run" ? pattern.classification : pattern.outcome} />}
                >
                  {pattern.reasons.length > 0 && (
                    <p class="hint">Risky: {pattern.reasons.map(({ detail }) => detail).join(" ")}</p>
                  )}
                  <Fold summary={pattern.comments ? "The feedback" : "The edits"}>
                    <Edits of={pattern.examples} />
                    {pattern.comments && <Comments of={pattern.comments} />}
                  </Fold>
                </Row>
              ))}
          </Rows>
        </Card>
      )}
      {removals.length > 0 && (
        <Card title="Rules that may have to go">
          <Rows>
            {removals.map((id, index) => (
              <Row title={`Removal ${index + 1}`} href={paths.proposal(id)} />
            ))}
          </Rows>
        </Card>
      )}
      {(examples || merges.length > 0) && (
        <Card title="It also asks about">
          <Rows>
            {examples && <Row title="Examples for the skill" href={paths.proposal(examples)} />}
            {merges.map((id) => (
              <Row title="Merging rules, to make room" href={paths.proposal(id)} />
            ))}
          </Rows>
        </Card>
      )}
      {known_patterns.length > 0 && (
        <Card title="Habits that it knew already">
          <Rows>
            {known_patterns.map((pattern) => (
              <Row title={pattern.rule} facts={[words(seen(pattern))]} end={<Badge of={pattern.status} />} />
            ))}
          </Rows>
        </Card>
      )}
      {near_misses.length > 0 && (
        <Card title="Near misses" hint="These were considered, and not raised.">
          <Rows>
            {near_misses.map(({ rule, found_by, reason }) => (
              <Row title={rule} facts={[FINDERS[found_by]]}>
                <p class="hint">{reason}</p>
              </Row>
            ))}
          </Rows>
        </Card>
      )}
    </>
  );
}
