import { type ArmFigures, stopTrial, viewTrial } from "../../drafts/trials/manage.ts";
import { describeEffect } from "../../drafts/trials/verdict.ts";
import { count } from "../../lib/text/count.ts";
import { IntervalChart } from "../charts/interval.tsx";
import { Badge, toneOf } from "../components/badge.tsx";
import { Card, Cells, Empty, Facts, Heading, Table } from "../components/blocks.tsx";
import { Form } from "../components/form.tsx";
import { Notice } from "../components/notice.tsx";
import { When } from "../components/text.tsx";
import { NO_FIGURE, percent, shortDay } from "../format.ts";
import { paths } from "../paths.ts";
import { ADMIN, type Screen } from "../screen.ts";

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
    const limit = `It ends when the difference is clear, after ${count(trial.max_finals, "final")}, or on ${shortDay(trial.ends_at)}.`;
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
