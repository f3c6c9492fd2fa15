// The cards on a job's page that show the text which a person submitted to the job.

import type { Child } from "hono/jsx";
import type { Services } from "../../../platform/config/env.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { Card } from "../../components/blocks.tsx";
import { CopyButton, Text } from "../../components/text.tsx";
import { readJobInputField } from "../../queries.ts";

/** The fields of a job's input that a person wrote, by job kind. Each has a JSON path and a title. */
const SUBMITTED_FIELDS: Record<string, [path: `$.${string}`, title: string, isList?: boolean][]> = {
  debate: [["$.task", "The task"]],
  match: [
    ["$.output", "The challenger, as submitted"],
    ["$.input", "The input"],
    ["$.axes", "The criteria, as submitted", true],
    ["$.outputs[0]", "Output A, as submitted"],
    ["$.outputs[1]", "Output B, as submitted"],
  ],
};

/** The cards are shown whatever the job's status, because after a failure they may be the only copy of the text. */
export async function jobInputCards(services: Services, job: JobView): Promise<Child> {
  const cards = await Promise.all(
    (SUBMITTED_FIELDS[job.kind] ?? []).map(async ([path, title, isList]) => {
      const value = await readJobInputField(services, job.id, path);
      const text = value && isList ? (JSON.parse(value) as string[]).join("\n") : value;
      return text ? (
        <Card title={title} aside={<CopyButton text={text} />}>
          <Text>{text}</Text>
        </Card>
      ) : null;
    }),
  );
  return cards.some(Boolean) ? (
    <div id="input" class="auto-columns">
      {cards}
    </div>
  ) : null;
}
