// The short reports for a job's page. A job kind with a longer report has its own file: see `REPORTS` in job.tsx.

import type { Child, FC } from "hono/jsx";
import type { Agreement, AgreementReport } from "../../../evals/agreement.ts";
import type { Case } from "../../../evals/cases.ts";
import type { BatchResult } from "../../../features/optimize/batch.ts";
import type { AdoptionResult } from "../../../features/tasks/adopt/save.ts";
import { pluralize, truncate } from "../../../lib/text/strings.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { Card, Stat, Stats, Table, TableRow } from "../../components/blocks.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { Badge, Notice, Warnings } from "../../components/status.tsx";
import { Bullets, Text } from "../../components/text.tsx";
import { humanize, NO_VALUE, percent } from "../../format.ts";
import { paths } from "../../page.ts";

export function jsonReport(result: unknown): Child {
  return (
    <Card title="Result">
      <Text>{JSON.stringify(result, null, 2)}</Text>
    </Card>
  );
}

/** For a job whose result is a set of named counts, such as how many texts retention deleted. */
export function countsReport(counts: Record<string, number>): Child {
  return (
    <Stats>
      {Object.entries(counts).map(([name, count]) => (
        <Stat label={humanize(name)} value={count.toLocaleString("en")} />
      ))}
    </Stats>
  );
}

export function weeklyLearningReport({ skills: skillCount }: { skills: number }): Child {
  return (
    <Notice tone="good">
      Learning was started for {pluralize(skillCount, "skill")} with new finals. Each skill has{" "}
      <a href="/jobs">its own job</a>.
    </Notice>
  );
}

export function batchReport({ skills }: BatchResult): Child {
  return (
    <Card title="Results by skill">
      <Rows>
        {skills.map(({ skill, job_id, summary, cost_usd, outcome, proposal, warnings = [] }) => (
          <Row
            title={skill}
            href={job_id && paths.job(job_id)}
            meta={[
              summary,
              ...warnings,
              formatUsd(cost_usd),
              proposal && <a href={paths.proposal(proposal.id)}>See the proposal</a>,
            ]}
            aside={<Badge status={outcome} />}
          />
        ))}
      </Rows>
    </Card>
  );
}

/** Drafted cases are cases that a model wrote. */
export function draftedCasesReport({ cases }: { cases: Case[] }, { skill }: Pick<JobView, "skill">): Child {
  return (
    <Card
      title={pluralize(cases.length, "drafted case")}
      aside={skill && <a href={paths.skillTab(skill, "checks")}>Review them</a>}
    >
      <Bullets items={cases.map(({ input }) => truncate(input, 300))} />
    </Card>
  );
}

/** In an `adopt` job, a model writes a checklist and cases for a skill. For a new skill, it also writes the text. */
export function adoptionReport({
  skill,
  version,
  created: isNewSkill,
  content,
  checklist,
  cases,
  warnings,
  checklist_stored,
  cases_status,
}: AdoptionResult): Child {
  const checkLabels = checklist.items.map(({ id, question }) => question ?? id);
  // A dry run stores no cases, so there is nothing to link to. Its `cases_status` is null.
  const skillToLinkTo = cases_status && skill;
  return (
    <>
      <Warnings messages={warnings} />
      {isNewSkill && (
        <Card title={`The skill ${skill}`} aside={version && <a href={paths.skill(skill)}>Open the skill</a>}>
          <Text>{content}</Text>
        </Card>
      )}
      <Card title="Checklist" hint={checklist_stored ? "Saved with the skill." : "Not saved."}>
        <Bullets items={checkLabels} />
      </Card>
      {draftedCasesReport({ cases }, { skill: skillToLinkTo })}
    </>
  );
}

const AgreementStat: FC<{ label: string; agreement: Agreement }> = ({ label, agreement }) => (
  <Stat label={label} value={percent(agreement.rate)}>
    {agreement.agrees} agree, {agreement.disagrees} disagree, {agreement.ties} tied
  </Stat>
);

/** How often the judge's scores agree with people's edits and ratings. */
export function judgeAgreementReport({ finals, ratings, unscored, drafts }: AgreementReport): Child {
  return (
    <>
      <Stats>
        <AgreementStat label="The judge prefers the final to the draft" agreement={finals} />
        <AgreementStat label="The judge ranks drafts in the order of their ratings" agreement={ratings} />
        <Stat label="Unscored" value={unscored}>
          Left out of both agreement rates.
        </Stat>
      </Stats>
      <Card title="Scores by draft" hint="The checklist score of each draft and of its final.">
        <Table label="Scores by draft" columns={["Id", "Rating", "Draft", "Final"]}>
          {drafts.map(({ id, rating, draft_score, final_score }) => (
            <TableRow
              header={<a href={paths.draft(id)}>{truncate(id, 12)}</a>}
              cells={[
                rating ?? NO_VALUE,
                draft_score === null ? <Badge status="unscored" /> : percent(draft_score),
                percent(final_score),
              ]}
            />
          ))}
        </Table>
      </Card>
    </>
  );
}
