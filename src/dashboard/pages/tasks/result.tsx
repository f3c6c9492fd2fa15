import type { FC } from "hono/jsx";
import type { Report } from "../../../features/tasks/report.ts";
import type { Seed } from "../../../features/tasks/seed.ts";
import { Badge } from "../../components/badge.tsx";
import { Card } from "../../components/blocks.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { Warnings } from "../../components/notice.tsx";
import { Bullets, Text } from "../../components/text.tsx";
import { paths } from "../../paths.ts";

const Listed: FC<{ title: string; of: string[] }> = ({ title, of }) =>
  of.length > 0 ? (
    <>
      <h3>{title}</h3>
      <Bullets of={of} />
    </>
  ) : null;

export const SeedCard: FC<{ seed: Seed }> = ({ seed }) => (
  <Card title="The specification">
    <p>{seed.goal}</p>
    <Listed title="Constraints" of={seed.constraints} />
    <Listed title="Assumed, since you did not say" of={seed.assumptions} />
  </Card>
);

export const TaskReport: FC<{ report: Report }> = ({ report }) => (
  <>
    <Card
      id="result"
      title="The result"
      aside={report.draft_id && <a href={paths.draft(report.draft_id)}>Edit it as a draft</a>}
    >
      <Warnings of={report.warnings} />
      <Text>{report.result}</Text>
    </Card>
    {report.criteria.length > 0 && (
      <Card
        id="criteria"
        title="Checked against what you asked"
        hint={report.summary}
        aside={<Badge of={report.verdict} />}
      >
        <Rows>
          {report.criteria.map(({ question, reason, checked_by, votes, result }) => (
            <Row
              title={question}
              facts={[reason, votes ? `${votes.pass} for, ${votes.fail} against` : `checked by ${checked_by}`]}
              end={<Badge of={result ?? "unscored"} />}
            />
          ))}
        </Rows>
        <Listed title="What you could add" of={report.could_add} />
      </Card>
    )}
  </>
);
