import {
  type ArmFigures,
  listTrials,
  startTrial,
  stopTrial,
  trialInput,
  viewTrial,
} from "../../../drafts/trials/manage.ts";
import { describeEffect } from "../../../drafts/trials/verdict.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import { findRunningTrial } from "../../../skills/trial-state.ts";
import { IntervalChart } from "../../charts/plot.tsx";
import { Card, Cells, Columns, Empty, Facts, Heading, Table } from "../../components/blocks.tsx";
import { Form, Input, SideBySide } from "../../components/forms.tsx";
import { Older, Row, Rows } from "../../components/lists.tsx";
import { Badge, Notice, toneOf } from "../../components/status.tsx";
import { When } from "../../components/text.tsx";
import { read } from "../../form-input.ts";
import { NO_FIGURE, percent, shortDay } from "../../format.ts";
import { ADMIN, paths, type Screen } from "../../page.ts";
import { skillScreen } from "./tabs.tsx";

export const trials = skillScreen({
  tab: "trials",
  async view({ services, name, live, page }) {
    const [{ items, next_cursor }, running] = await Promise.all([
      listTrials(services, { ...page, skill: name }),
      findRunningTrial(services, name),
    ]);
    const newest = live?.version ?? 0;
    const starter = (
      <Card title="Start a trial" hint="Each draft gets one of the two versions by lot.">
        <Form
          intent="start"
          submit="Start the trial"
          kind="primary"
          blocked={
            newest < 2
              ? "A trial needs two versions."
              : running && <a href={paths.trial(running.id)}>A trial is running. Wait for it, or stop it.</a>
          }
        >
          <SideBySide>
            <Input
              name="control"
              label="Control version"
              type="number"
              value={newest > 1 ? newest - 1 : null}
              required
            />
            <Input
              name="candidate"
              label="Candidate version"
              type="number"
              value={newest > 1 ? newest : null}
              required
            />
          </SideBySide>
        </Form>
      </Card>
    );
    return (
      <Columns side={starter}>
        <Card title="Trials">
          <Rows
            empty={
              <Empty title="No trial yet">
                A trial compares two versions by how much people still edit their drafts.
              </Empty>
            }
          >
            {items.map((trial) => (
              <Row
                title={`Version ${trial.candidate} against version ${trial.control}`}
                href={paths.trial(trial.id)}
                facts={[<When at={trial.started_at} />, trial.reason]}
                end={<Badge of={trial.status} />}
              />
            ))}
          </Rows>
          <Older cursor={next_cursor} />
        </Card>
      </Columns>
    );
  },
  actions: {
    async start({ services, name }, typed) {
      const input = read(trialInput, { control: typed.number("control"), candidate: typed.number("candidate") });
      return { to: paths.trial((await startTrial(services, name, input, ADMIN)).id) };
    },
  },
});

const FIGURES: [string, (arm: ArmFigures) => string][] = [
  ["Words edited", (arm) => percent(arm.edit_ratio)],
  ["Drafts", (arm) => arm.drafts.toLocaleString("en")],
  ["Finals", (arm) => arm.finals.toLocaleString("en")],
  ["Rating", (arm) => arm.rating?.toFixed(1) ?? NO_FIGURE],
  ["Abandoned", (arm) => percent(arm.abandoned_share)],
];

export const trial: Screen = {
  path: "/trials/:id",
  async view({ services, id }) {
    const { skill, control, candidate, status, reason, effect, arms, ...trial } = await viewTrial(services, id);
    const title = `Version ${candidate} against version ${control}`;
    const isRunning = status === "running";
    const limit = `It ends when the difference is clear, after ${pluralize(trial.max_finals, "final")}, or on ${shortDay(trial.ends_at)}.`;
    return {
      title,
      section: "overview",
      body: (
        <>
          <Heading
            title={title}
            above={<a href={paths.skillTab(skill, "trials")}>{skill} / Trials</a>}
            badge={<Badge of={status} />}
            below={
              <Facts
                of={[
                  `Started by ${trial.started_by}`,
                  <When at={trial.started_at} />,
                  trial.apps && `Apps: ${trial.apps.join(", ")}`,
                ]}
              />
            }
          >
            <a class="button" href={paths.skillTab(skill, "versions", { from: control, to: candidate })}>
              See the difference
            </a>
            {isRunning && (
              <Form intent="stop" submit="Stop the trial" kind="danger" confirm="Stop the trial with no verdict?" />
            )}
          </Heading>
          <Notice tone={toneOf(status)}>{reason ?? `There is no clear difference so far. ${limit}`}</Notice>
          <div class="halves">
            <Card title="Editing of the candidate" hint="As a multiple of the control. Lower is better.">
              {effect.ratio === null ? (
                <Empty title="Nothing to compare">{describeEffect(effect)}</Empty>
              ) : (
                <>
                  <IntervalChart
                    label={describeEffect(effect)}
                    value={effect.ratio}
                    low={effect.interval[0]}
                    high={effect.interval[1]}
                    even={1}
                    better="lower"
                    format={(ratio) => `${ratio.toFixed(2)}×`}
                  />
                  <p class="hint">{describeEffect(effect)} Each pair is one author's work.</p>
                </>
              )}
            </Card>
            <Card title="Both versions">
              <Table
                label="Figures of both versions"
                columns={["Figure", `Control, v${control}`, `Candidate, v${candidate}`]}
              >
                {FIGURES.map(([name, of]) => (
                  <Cells head={name} of={[of(arms.control), of(arms.candidate)]} />
                ))}
              </Table>
            </Card>
          </div>
        </>
      ),
    };
  },
  actions: {
    async stop({ services, id }) {
      await stopTrial(services, id, ADMIN);
      return { notice: "The trial has ended, and everyone gets the live version." };
    },
  },
};
