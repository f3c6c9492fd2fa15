import { DEFAULT_BUDGET_USD, startTask, taskInput } from "../../../features/tasks/job.ts";
import { listTasks } from "../../../features/tasks/store.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { listSkills } from "../../../skills/versions.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, Columns, Empty, Heading } from "../../components/blocks.tsx";
import { Input, Select, SideBySide, TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { Older, Row, Rows } from "../../components/lists.tsx";
import { When } from "../../components/text.tsx";
import { paths } from "../../paths.ts";
import type { Screen } from "../../screen.ts";
import { read } from "../../typed.ts";

export const taskList: Screen = {
  path: "/tasks",
  async view({ services, page }) {
    const [{ items, next_cursor }, skills] = await Promise.all([
      listTasks(services, page),
      listSkills(services, { limit: 200 }),
    ]);
    const choices = skills.items.filter(({ version }) => version).map(({ name }): [string, string] => [name, name]);
    const starter = (
      <Card title="New task">
        <Form intent="start" submit="Start the task" kind="primary" needsModel>
          <TextArea name="request" label="What do you need?" rows={5} required />
          <SideBySide>
            <Select name="skill" label="Skill" options={[["", "None"], ...choices]} />
            <Input name="budget_usd" label="Budget in dollars" type="number" value={DEFAULT_BUDGET_USD} />
          </SideBySide>
        </Form>
      </Card>
    );
    return {
      title: "Tasks",
      section: "tasks",
      live: items.some(({ status }) => status === "working"),
      body: (
        <>
          <Heading
            title="Tasks"
            below="Ask for one piece of writing. Whetstone asks what is unclear, writes it and checks it against what you said."
          />
          <Columns side={starter}>
            <Card title="Newest first">
              <Rows
                empty={
                  <Empty title="No task yet">A task that turns out well can become a skill, with its checklist.</Empty>
                }
              >
                {items.map((task) => (
                  <Row
                    title={task.excerpt}
                    href={paths.task(task.id)}
                    facts={[task.skill, formatUsd(task.cost_usd), <When at={task.created_at} />]}
                    end={<Badge of={(task.status === "done" && task.verdict) || task.status} />}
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
      const input = read(taskInput, {
        request: typed.text("request"),
        skill: typed.optional("skill"),
        budget_usd: typed.number("budget_usd"),
      });
      return { to: paths.task((await startTask(services, input)).id) };
    },
  },
};
