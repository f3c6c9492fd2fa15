import { debateOptions, startDebate } from "../../../features/arena/debate.ts";
import { isBusy } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, Columns, Empty, Heading } from "../../components/blocks.tsx";
import { Input, SideBySide, TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { Older, Row, Rows } from "../../components/lists.tsx";
import { When } from "../../components/text.tsx";
import { paths } from "../../paths.ts";
import { listDebates } from "../../queries/jobs.ts";
import type { Screen } from "../../screen.ts";
import { read } from "../../typed.ts";

export const debates: Screen = {
  path: "/debates",
  async view({ services, page }) {
    const { items, next_cursor } = await listDebates(services, page);
    const usual = debateOptions.omit({ task: true }).parse({});
    const starter = (
      <Card title="New debate">
        <Form intent="start" submit="Start the debate" kind="primary" needsModel>
          <TextArea name="task" label="The task" rows={5} required />
          <SideBySide>
            <Input name="rounds" label="Most rounds" type="number" value={usual.rounds} />
            <Input name="budget_usd" label="Budget in dollars" type="number" value={usual.budget_usd} />
          </SideBySide>
        </Form>
      </Card>
    );
    return {
      title: "Debates",
      section: "debates",
      live: items.some(isBusy),
      body: (
        <>
          <Heading
            title="Debates"
            below="Two authors, a critic and blind judges work out the best answer to one task."
          />
          <Columns side={starter}>
            <Card title="Newest first">
              <Rows
                empty={
                  <Empty title="No debate yet">
                    Use one where no checklist can say what is best, such as a pitch or a plan.
                  </Empty>
                }
              >
                {items.map((debate) => (
                  <Row
                    title={debate.task}
                    href={paths.job(debate.id)}
                    facts={[formatUsd(debate.cost_usd), <When at={debate.created_at} />]}
                    end={<Badge of={debate.status} />}
                  />
                ))}
              </Rows>
              <Older cursor={next_cursor} />
            </Card>
          </Columns>
        </>
      ),
    };
  },
  actions: {
    async start({ services }, typed) {
      const options = read(debateOptions, {
        task: typed.text("task"),
        rounds: typed.number("rounds"),
        budget_usd: typed.number("budget_usd"),
      });
      return { to: paths.job((await startDebate(services, options)).id) };
    },
  },
};
