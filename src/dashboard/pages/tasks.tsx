import type { FC } from "hono/jsx";
import { adoptInput, adoptTask } from "../../features/tasks/adopt/job.ts";
import { answerInput, answerTask, DEFAULT_BUDGET_USD, startTask, taskInput } from "../../features/tasks/job.ts";
import type { Report } from "../../features/tasks/report.ts";
import type { Seed } from "../../features/tasks/seed.ts";
import { findTask, listTasks, type Task } from "../../features/tasks/store.ts";
import { findJob } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { listSkills } from "../../skills/versions.ts";
import { Card, Columns, Empty, Facts, Heading } from "../components/blocks.tsx";
import { Check, Form, Input, Select, SideBySide, TextArea } from "../components/forms.tsx";
import { Older, Row, Rows } from "../components/lists.tsx";
import { Badge, Warnings } from "../components/status.tsx";
import { Bullets, Text, When } from "../components/text.tsx";
import { read } from "../form-input.ts";
import { percent } from "../format.ts";
import { ADMIN, paths, type Screen } from "../page.ts";
import { Cancel, jobActions, Stopped } from "./job/controls.tsx";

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

export const Interview: FC<{ task: Task }> = ({ task: { request, interview, questions, round } }) => {
  const latest = interview.at(-1);
  return (
    <Card
      id="interview"
      title="The interview"
      hint={latest && `A model rates the request as ${percent(1 - latest.ambiguity)} clear.`}
    >
      <h3>You asked</h3>
      <Text>{request}</Text>
      {interview.flatMap((turn) =>
        turn.answer === null
          ? []
          : [
              <h3>Whetstone asked</h3>,
              <Bullets of={turn.questions} />,
              <h3>You answered</h3>,
              <Text>{turn.answer}</Text>,
            ],
      )}
      {round !== null && (
        <>
          <h3>Whetstone asks</h3>
          <Bullets of={questions} />
          <Form intent="answer" submit="Send the answer" kind="primary" hidden={{ round }}>
            <TextArea name="answer" label="Your answer" />
            <Check name="go_on" label="Ask no more, and go on with what is known" />
          </Form>
        </>
      )}
    </Card>
  );
};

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
