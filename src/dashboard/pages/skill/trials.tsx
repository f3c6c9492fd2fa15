// A skill's Trials tab, and the page that shows one trial's results.

import type { FC } from "hono/jsx";
import { listTrials, requireTrialView, startTrial, stopTrial, trialInput } from "../../../drafts/trials/manage.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import { listLabels } from "../../../skills/labels.ts";
import type { ArmStats } from "../../../skills/trial-results.ts";
import { findRunningTrial, type Trial } from "../../../skills/trial-state.ts";
import { describeTrialEffect } from "../../../skills/trial-verdict.ts";
import { requireLiveVersion } from "../../../skills/versions.ts";
import { IntervalChart } from "../../charts/plot.tsx";
import { Card, Columns, EmptyState, Heading, Metadata, Table, TableRow } from "../../components/blocks.tsx";
import { FieldRow, Form, Input } from "../../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { describeServedVersions, ServingNotice } from "../../components/serving.tsx";
import { Badge, Notice, statusTone } from "../../components/status.tsx";
import { Timestamp } from "../../components/text.tsx";
import { parseInput } from "../../form-input.ts";
import { NO_VALUE, percent, shortDate } from "../../format.ts";
import { DASHBOARD_AUTHOR, type DashboardPage, paths } from "../../page.ts";
import { skillPage } from "./tabs.tsx";

/**
 * The status `kept` means that the candidate won, and `rolled_back` means that the control won. The badge says "won"
 * instead of "kept" or "rolled back", because the winner does not always become the live version.
 */
const VerdictBadge: FC<Pick<Trial, "status" | "control" | "candidate">> = ({ status, control, candidate }) => {
  const textByStatus = {
    running: "Running",
    kept: `v${candidate} won`,
    rolled_back: `v${control} won`,
    inconclusive: "No verdict",
  };
  return <Badge status={status} label={textByStatus[status]} />;
};

export const trialListPage = skillPage({
  tab: "trials",
  async view({ services, name, live, trial: runningTrial, pagination }) {
    const { items, next_cursor } = await listTrials(services, { ...pagination, skill: name });
    const liveVersion = live?.version ?? 0;
    const startCard = (
      <Card title="Start a trial" hint="Each draft is randomly assigned one of the two versions.">
        <Form
          intent="start"
          submitLabel="Start the trial"
          kind="primary"
          disabledReason={
            liveVersion < 2
              ? "A trial needs two versions."
              : runningTrial && (
                  <a href={paths.trial(runningTrial.id)}>A trial is running. Wait for it to end, or stop it.</a>
                )
          }
        >
          <FieldRow>
            <Input
              name="control"
              label="Control version"
              type="number"
              value={liveVersion > 1 ? liveVersion - 1 : null}
              required
            />
            <Input
              name="candidate"
              label="Candidate version"
              type="number"
              value={liveVersion > 1 ? liveVersion : null}
              required
            />
          </FieldRow>
        </Form>
      </Card>
    );
    return (
      <Columns form={startCard}>
        <Card title="Trials">
          <Rows
            empty={
              <EmptyState title="No trial yet">
                A trial compares how much people edit the drafts written with each of two versions.
              </EmptyState>
            }
          >
            {items.map((trial) => (
              <Row
                title={`Version ${trial.candidate} against version ${trial.control}`}
                href={paths.trial(trial.id)}
                meta={[<Timestamp at={trial.started_at} />, trial.reason]}
                aside={<VerdictBadge {...trial} />}
              />
            ))}
          </Rows>
          <NextPageLink cursor={next_cursor} />
        </Card>
      </Columns>
    );
  },
  actions: {
    async start({ services, name }, form) {
      const input = parseInput(trialInput, { control: form.number("control"), candidate: form.number("candidate") });
      return { redirect: paths.trial((await startTrial(services, name, input, DASHBOARD_AUTHOR)).id) };
    },
  },
});

// A trial pairs each final with one of the same author's finals from the other arm, and compares their edit ratios.
const METRICS: [string, (arm: ArmStats) => string][] = [
  ["Words edited, in paired finals", (arm) => percent(arm.paired_edit_ratio)],
  ["Drafts", (arm) => arm.drafts.toLocaleString("en")],
  ["Finals", (arm) => arm.finals.toLocaleString("en")],
  ["Rating", (arm) => arm.rating?.toFixed(1) ?? NO_VALUE],
  ["No final after a day", (arm) => percent(arm.abandoned_share)],
];

/**
 * Says why the candidate's edit ratio cannot be divided by the control's: either no finals are paired, or no control
 * draft was edited.
 */
function describeMissingRatio({ paired_edit_ratio: candidateEditRatio }: ArmStats): string {
  if (candidateEditRatio === null) return "Nothing to compare";
  return candidateEditRatio > 0 ? "Only the candidate was edited" : "Neither version was edited";
}

export const trialPage: DashboardPage = {
  path: "/trials/:id",
  async view({ services, id }) {
    const { skill, control, candidate, status, reason, effect, arms, ...trial } = await requireTrialView(services, id);
    const title = `Version ${candidate} against version ${control}`;
    const [live, runningTrial, labels] = await Promise.all([
      requireLiveVersion(services, skill),
      findRunningTrial(services, skill),
      listLabels(services, skill),
    ]);
    const isRunning = status === "running";
    const endCondition = `The trial ends as soon as the difference is significant. Otherwise it ends after ${pluralize(trial.max_finals, "final")}, or on ${shortDate(trial.ends_at)}, whichever comes first.`;
    return {
      title,
      section: "overview",
      body: (
        <>
          <Heading
            title={title}
            breadcrumb={<a href={paths.skillTab(skill, "trials")}>{skill} / Trials</a>}
            badge={<VerdictBadge {...{ status, control, candidate }} />}
            subtitle={
              <Metadata
                items={[
                  `Started by ${trial.started_by}`,
                  <Timestamp at={trial.started_at} />,
                  trial.apps && `Apps: ${trial.apps.join(", ")}`,
                  !isRunning && `Now: ${describeServedVersions(live.version, runningTrial)}`,
                ]}
              />
            }
          >
            <a class="button" href={paths.skillTab(skill, "versions", { from: control, to: candidate })}>
              Compare the texts
            </a>
            {isRunning && (
              <Form
                intent="stop"
                submitLabel="Stop the trial"
                kind="danger"
                confirm="Stop the trial with no verdict?"
              />
            )}
          </Heading>
          <Notice tone={statusTone(status)}>
            {reason ? `When the trial ended: ${reason}` : `There is no significant difference so far. ${endCondition}`}
          </Notice>
          {isRunning && <ServingNotice liveVersion={live.version} trial={runningTrial} labels={labels} />}
          <div class="halves">
            <Card
              title="Editing, relative to the control"
              hint="The candidate's share of words edited, divided by the control's. Lower is better."
            >
              {effect.ratio === null ? (
                <EmptyState title={describeMissingRatio(arms.candidate)}>{describeTrialEffect(effect)}</EmptyState>
              ) : (
                <>
                  <IntervalChart
                    label={describeTrialEffect(effect)}
                    value={effect.ratio}
                    low={effect.interval[0]}
                    high={effect.interval[1]}
                    noDifferenceValue={1}
                    better="lower"
                    format={(ratio) => `${ratio.toFixed(2)}×`}
                  />
                  <p class="hint">
                    {describeTrialEffect(effect)} Each final is paired with one of the same author's finals from the
                    other version.
                  </p>
                </>
              )}
            </Card>
            <Card title="Both versions" hint={!isRunning && "The metrics at the end of the trial."}>
              <Table
                label="Metrics of both versions"
                columns={["Metric", `Control, v${control}`, `Candidate, v${candidate}`]}
              >
                {METRICS.map(([name, formatMetric]) => (
                  <TableRow header={name} cells={[formatMetric(arms.control), formatMetric(arms.candidate)]} />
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
      await stopTrial(services, id, DASHBOARD_AUTHOR);
      return { notice: "The trial has ended." };
    },
  },
};
