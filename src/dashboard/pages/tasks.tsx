// The Tasks pages: the list with its "New task" form, and one task with its interview, specification and result.
// To "adopt" a task is to turn it into a skill.

import type { FC } from "hono/jsx";
import { adoptInput, adoptTask } from "../../features/tasks/adopt/job.ts";
import { answerInput, answerTask, DEFAULT_TASK_BUDGET_USD, startTask, taskInput } from "../../features/tasks/job.ts";
import type { TaskReport } from "../../features/tasks/report.ts";
import type { Seed } from "../../features/tasks/seed.ts";
import { findTask, listTasks, type Task } from "../../features/tasks/store.ts";
import { requireJob } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { listSkills } from "../../skills/versions.ts";
import { Card, Columns, EmptyState, Heading, Metadata } from "../components/blocks.tsx";
import { Checkbox, FieldRow, Form, Input, Select, TextArea } from "../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../components/lists.tsx";
import { Badge, Warnings } from "../components/status.tsx";
import { Bullets, CopyButton, Text, Timestamp } from "../components/text.tsx";
import { fieldError } from "../form-errors.ts";
import { nonceField, parseInput, submissionId } from "../form-input.ts";
import { percent } from "../format.ts";
import { loadOutcomes, withOutcomes } from "../job-outcomes.ts";
import { DASHBOARD_AUTHOR, type DashboardPage, paths } from "../page.ts";
import { CancelButton, jobActions, ResumeCard } from "./job/controls.tsx";

const MAX_SKILL_OPTIONS = 200;

/**
 * The status "done" includes tasks whose result misses a requirement, and "failed" includes cancelled tasks. For these
 * two statuses the badge shows the job's outcome, which is more precise.
 */
const TaskBadge: FC<{ status: Task["status"]; outcome?: string }> = ({ status, outcome = status }) => (
  <Badge status={status === "done" || status === "failed" ? outcome : status} />
);

export const taskListPage: DashboardPage = {
  path: "/tasks",
  async view({ services, pagination }) {
    const [{ items, next_cursor }, skills] = await Promise.all([
      listTasks(services, pagination).then((page) => withOutcomes(services, page)),
      listSkills(services, { limit: MAX_SKILL_OPTIONS }),
    ]);
    const skillOptions = skills.items
      .filter(({ version: liveVersion }) => liveVersion)
      .map(({ name }): [string, string] => [name, name]);
    const startCard = (
      <Card title="New task">
        <Form intent="start" submitLabel="Start the task" kind="primary" hiddenFields={nonceField()} needsModel>
          <TextArea name="request" label="What do you need?" rows={5} required />
          <FieldRow>
            <Select name="skill" label="Skill" options={[["", "None"], ...skillOptions]} />
            <Input name="budget_usd" label="Budget in dollars" type="number" value={DEFAULT_TASK_BUDGET_USD} />
          </FieldRow>
        </Form>
      </Card>
    );
    return {
      title: "Tasks",
      section: "tasks",
      autoRefresh: items.some(({ status }) => status === "working"),
      body: (
        <>
          <Heading
            title="Tasks"
            subtitle="Ask for one piece of writing. Whetstone asks about anything unclear, writes the text and checks it against your requirements."
          />
          <Columns form={startCard}>
            <Card title="Newest first">
              <Rows
                empty={
                  <EmptyState title="No task yet">
                    A task that turns out well can become a skill, with its checklist.
                  </EmptyState>
                }
              >
                {items.map((task) => (
                  <Row
                    title={task.excerpt}
                    href={paths.task(task.id)}
                    meta={[task.skill, formatUsd(task.cost_usd), <Timestamp at={task.created_at} />]}
                    aside={<TaskBadge status={task.status} outcome={task.outcome.code} />}
                  />
                ))}
              </Rows>
              <NextPageLink cursor={next_cursor} />
            </Card>
          </Columns>
        </>
      ),
    };
  },
  actions: {
    async start({ services }, form) {
      const input = parseInput(taskInput, {
        request: form.text("request"),
        skill: form.optionalText("skill"),
        budget_usd: form.number("budget_usd"),
        idempotency_key: await submissionId("form", form),
      });
      return { redirect: paths.task((await startTask(services, input)).id) };
    },
  },
};

/**
 * The clarifying questions and their answers. An interview round is one set of questions with its answer.
 * `unansweredRound` is the number of the round that awaits an answer, or null.
 */
const Interview: FC<{ task: Task }> = ({ task: { request, interview, questions, round: unansweredRound } }) => {
  const latestRound = interview.at(-1);
  return (
    <Card
      id="interview"
      title="The interview"
      hint={latestRound && `A model rates the request as ${percent(1 - latestRound.ambiguity)} clear.`}
    >
      {unansweredRound !== null && (
        <>
          <h3>Whetstone asks</h3>
          <Bullets items={questions} />
          <Form intent="answer" submitLabel="Send the answer" kind="primary" hiddenFields={{ round: unansweredRound }}>
            <TextArea name="answer" label="Your answer" />
            <Checkbox name="go_on" label="Skip further questions and continue with the answers so far" />
          </Form>
        </>
      )}
      <h3>You asked</h3>
      <Text>{request}</Text>
      {interview.flatMap((pastRound) =>
        pastRound.answer === null
          ? []
          : [
              <h3>Whetstone asked</h3>,
              <Bullets items={pastRound.questions} />,
              <h3>You answered</h3>,
              <Text>{pastRound.answer}</Text>,
            ],
      )}
    </Card>
  );
};

const TitledList: FC<{ title: string; items: string[] }> = ({ title, items }) =>
  items.length > 0 ? (
    <>
      <h3>{title}</h3>
      <Bullets items={items} />
    </>
  ) : null;

const SpecificationCard: FC<{ seed: Seed }> = ({ seed }) => (
  <Card title="The specification">
    <p>{seed.goal}</p>
    <TitledList title="Constraints" items={seed.constraints} />
    <TitledList title="Assumptions" items={seed.assumptions} />
  </Card>
);

const ReportSection: FC<{ report: TaskReport }> = ({ report }) => (
  <>
    <Card
      id="result"
      title="The result"
      aside={
        <>
          {report.draft_id && <a href={paths.draft(report.draft_id)}>Edit it as a draft</a>}
          <CopyButton text={report.result} />
        </>
      }
    >
      <Warnings messages={report.warnings} />
      <Text>{report.result}</Text>
    </Card>
    {report.criteria.length > 0 && (
      <Card
        id="criteria"
        title="Checked against your requirements"
        hint={report.summary}
        aside={<Badge status={report.verdict} />}
      >
        <Rows>
          {report.criteria.map(({ question, reason, checked_by, votes, result }) => (
            <Row
              title={question}
              meta={[reason, votes ? `${votes.pass} for, ${votes.fail} against` : `checked by ${checked_by}`]}
              aside={<Badge status={result ?? "unscored"} />}
            />
          ))}
        </Rows>
        <TitledList title="What you could add in a follow-up" items={report.could_add} />
      </Card>
    )}
  </>
);

export const taskPage: DashboardPage = {
  path: "/tasks/:id",
  async view({ services, id }) {
    const [task, job] = await Promise.all([findTask(services, id), requireJob(services, id)]);
    const outcome = (await loadOutcomes(services, [id])).get(id)?.code;
    const { status, skill, follows: previousTaskId, adopted_as: resultingSkill, seed, report } = task;
    const sidebar = seed ? (
      <SpecificationCard seed={seed} />
    ) : (
      status !== "done" && (
        <Card title="The specification">
          <p class="muted">It is written when the request is clear, and never changes after that.</p>
        </Card>
      )
    );
    const nextSteps = (status === "done" || status === "failed") && (
      <Card id="next" title="Next steps">
        <Form intent="follow" submitLabel="Send the follow-up" hiddenFields={nonceField()} needsModel>
          <TextArea name="request" label="Ask for a change" rows={3} required />
        </Form>
        {status === "done" && seed && (
          <Form intent="adopt" submitLabel="Create the skill" collapsedLabel="Turn it into a skill" needsModel>
            <Input
              name="name"
              label="Skill name"
              value={skill}
              hint={
                skill
                  ? `Keep this name to give ${skill} a checklist and cases, or enter a new name.`
                  : "Enter an unused name, or leave empty to generate one. The skill gets a checklist and cases."
              }
            />
          </Form>
        )}
      </Card>
    );
    const headingDetails = [
      <Timestamp at={task.created_at} />,
      `${formatUsd(task.cost_usd)} spent`,
      skill && <a href={paths.skill(skill)}>{skill}</a>,
      previousTaskId && <a href={paths.task(previousTaskId)}>Previous task</a>,
      resultingSkill && <a href={paths.skill(resultingSkill)}>Turned into the skill {resultingSkill}</a>,
    ];
    return {
      title: "Task",
      section: "tasks",
      autoRefresh: status === "working",
      body: (
        <>
          <Heading
            title="Task"
            breadcrumb={<a href="/tasks">Tasks</a>}
            badge={
              <span role="status">
                <TaskBadge status={status} outcome={outcome} />
              </span>
            }
            subtitle={<Metadata items={headingDetails} />}
          >
            <CancelButton job={job} />
          </Heading>
          <ResumeCard job={job} />
          <Columns form={nextSteps} side={sidebar}>
            {report && <ReportSection report={report} />}
            <Interview task={task} />
            {status === "working" && <EmptyState title="In progress">This page updates automatically.</EmptyState>}
          </Columns>
        </>
      ),
    };
  },
  actions: {
    ...jobActions,
    async answer({ services, id }, form) {
      const skipQuestions = form.has("go_on");
      if (!form.optionalText("answer") && !skipQuestions) {
        throw fieldError("answer", "must be filled in, unless you skip further questions");
      }
      await answerTask(
        services,
        id,
        parseInput(answerInput, {
          answer: form.optionalText("answer"),
          go_on: skipQuestions,
          round: form.number("round"),
        }),
      );
      return {};
    },
    async follow({ services, id }, form) {
      const input = parseInput(taskInput, {
        request: form.text("request"),
        follows: id,
        idempotency_key: await submissionId("form", form),
      });
      return { redirect: paths.task((await startTask(services, input)).id) };
    },
    async adopt({ services, id }, form) {
      return {
        redirect: paths.job(
          (await adoptTask(services, id, parseInput(adoptInput, { name: form.optionalText("name") }), DASHBOARD_AUTHOR))
            .id,
        ),
      };
    },
  },
};
