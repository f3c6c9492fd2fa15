import { adoptInput, adoptTask } from "../../../features/tasks/adopt/job.ts";
import { answerInput, answerTask, startTask, taskInput } from "../../../features/tasks/job.ts";
import { findTask } from "../../../features/tasks/store.ts";
import { findJob } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, Columns, Empty, Facts, Heading } from "../../components/blocks.tsx";
import { Input, TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { When } from "../../components/text.tsx";
import { paths } from "../../paths.ts";
import { ADMIN, type Screen } from "../../screen.ts";
import { read } from "../../typed.ts";
import { Cancel, jobActions, Stopped } from "../job/controls.tsx";
import { Interview } from "./interview.tsx";
import { SeedCard, TaskReport } from "./result.tsx";

export const task: Screen = {
  path: "/tasks/:id",
  async view({ services, id }) {
    const [task, job] = await Promise.all([findTask(services, id), findJob(services, id)]);
    const { status, skill, follows, adopted_as, seed, report } = task;
    const side = (
      <>
        {seed ? (
          <SeedCard seed={seed} />
        ) : (
          status !== "done" && (
            <Card title="The specification">
              <p class="muted">It is written once the request is clear, and never changes after that.</p>
            </Card>
          )
        )}
        {status === "done" && (
          <Card id="next" title="Next">
            <Form intent="follow" submit="Send the follow-up" needsModel>
              <TextArea name="request" label="Ask for a change" rows={3} required />
            </Form>
            {seed && (
              <Form intent="adopt" submit="Make the skill" fold="Turn it into a skill" needsModel>
                <Input
                  name="name"
                  label="The skill's name"
                  value={skill}
                  hint={
                    skill
                      ? `Keep it to give ${skill} a checklist and cases, or enter a new name.`
                      : "A name that no skill has, or empty to have one chosen. It gets a checklist and cases."
                  }
                />
              </Form>
            )}
          </Card>
        )}
      </>
    );
    const facts = [
      <When at={task.created_at} />,
      `${formatUsd(task.cost_usd)} spent`,
      skill && <a href={paths.skill(skill)}>{skill}</a>,
      follows && <a href={paths.task(follows)}>The task before it</a>,
      adopted_as && <a href={paths.skill(adopted_as)}>Adopted as {adopted_as}</a>,
    ];
    return {
      title: "Task",
      section: "tasks",
      live: status === "working",
      body: (
        <>
          <Heading
            title="Task"
            above={<a href="/tasks">Tasks</a>}
            badge={
              <span role="status">
                <Badge of={job.status === "cancelled" ? job.status : status} />
              </span>
            }
            below={<Facts of={facts} />}
          >
            <Cancel job={job} />
          </Heading>
          <Stopped job={job} />
          <Columns side={side}>
            {report && <TaskReport report={report} />}
            <Interview task={task} />
            {status === "working" && <Empty title="Working on it">This page updates by itself.</Empty>}
          </Columns>
        </>
      ),
    };
  },
  actions: {
    ...jobActions,
    async answer({ services, id }, typed) {
      await answerTask(
        services,
        id,
        read(answerInput, {
          answer: typed.optional("answer"),
          go_on: typed.flag("go_on"),
          round: typed.number("round"),
        }),
      );
      return {};
    },
    async follow({ services, id }, typed) {
      return {
        to: paths.task(
          (await startTask(services, read(taskInput, { request: typed.text("request"), follows: id }))).id,
        ),
      };
    },
    async adopt({ services, id }, typed) {
      return {
        to: paths.job((await adoptTask(services, id, read(adoptInput, { name: typed.optional("name") }), ADMIN)).id),
      };
    },
  },
};
