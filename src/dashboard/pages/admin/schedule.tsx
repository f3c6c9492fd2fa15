// The Admin page for the optimisation schedule. At each scheduled hour, a batch starts an optimiser run for each
// selected skill. A slot is one scheduled date and hour, such as `2027-03-14 02:00`.

import { eq } from "drizzle-orm";
import type { Child, FC } from "hono/jsx";
import { findUnmetDependencies, needsAgent } from "../../../evals/dependencies.ts";
import type { BatchResult } from "../../../features/optimize/batch.ts";
import { checkReadiness, type Readiness } from "../../../features/optimize/readiness.ts";
import {
  batchJob,
  findSchedule,
  MAX_SCHEDULED_SKILLS,
  nextBatch,
  removeSchedule,
  type Schedule,
  saveSchedule,
  scheduleSchema,
} from "../../../features/optimize/schedule.ts";
import { Problem } from "../../../lib/errors.ts";
import { pluralize, truncate } from "../../../lib/text/strings.ts";
import { HOUR, MINUTE } from "../../../lib/time.ts";
import type { Services } from "../../../platform/config/env.ts";
import { readPage } from "../../../platform/db/page.ts";
import { jobs } from "../../../platform/db/schema/jobs.ts";
import { isQueuedOrRunning } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { SET_KEY_ADVICE } from "../../../platform/llm/endpoints.ts";
import { hasModel } from "../../../platform/llm/gateway.ts";
import { findLiveVersion, listSkills } from "../../../skills/versions.ts";
import { Card } from "../../components/blocks.tsx";
import { Checkbox, FieldRow, Form, Input, Select, TextArea } from "../../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge, Notice, statusLabel } from "../../components/status.tsx";
import { Timestamp } from "../../components/text.tsx";
import { fieldError } from "../../form-errors.ts";
import { etagField, type FormValues, parseInput, requireUnchanged } from "../../form-input.ts";
import { requireKnownSkills } from "../../known-names.ts";
import { type DashboardPage, type PageRequest, paths } from "../../page.ts";
import { AdminHeading } from "./heading.tsx";

const SKILL_FIELD_PREFIX = "skill.";
const MAX_SKILL_CHECKBOXES = 200;
const DEFAULT_HOUR = 3;
const BATCHES_PER_PAGE = 10;
const READINESS_CHECK_PATH = "/schedule?check=skills";

const formatHours = (hours: number[]): string => hours.map((hour) => `${String(hour).padStart(2, "0")}:00`).join(", ");

function timeZoneOptions(current: string): [string, string][] {
  const zones = new Set(["UTC", current, ...Intl.supportedValuesOf("timeZone")]);
  return [...zones].map((zone) => [zone, zone.replaceAll("_", " ")]);
}

async function scheduleFormCard(services: Services, schedule: Schedule | undefined): Promise<Child> {
  const { items, next_cursor } = await listSkills(services, { limit: MAX_SKILL_CHECKBOXES });
  const hasUnlistedSkills = next_cursor !== null;
  const skillsWithText = items.flatMap(({ name, version }) => (version ? name : [])).sort();
  const names = [...new Set([...(schedule?.skills ?? []), ...skillsWithText])];
  const values = schedule ?? scheduleSchema.omit({ skills: true }).parse({ hours: [DEFAULT_HOUR] });
  return (
    <Card title={schedule ? "Change the schedule" : "Set a schedule"}>
      <Form
        intent="save"
        submitLabel="Save the schedule"
        kind="primary"
        hiddenFields={await etagField(schedule)}
        disabledReason={
          names.length === 0 && (
            <>
              <a href="/new-skill">Write a skill</a> first.
            </>
          )
        }
      >
        <fieldset>
          <legend>Skills</legend>
          <div class="choices">
            {names.map((name) => (
              <Checkbox name={SKILL_FIELD_PREFIX + name} label={name} checked={schedule?.skills.includes(name)} />
            ))}
          </div>
        </fieldset>
        {hasUnlistedSkills && (
          <TextArea
            name="skills"
            label="Other skills"
            hint="Skills that are not listed above, one per line."
            rows={2}
          />
        )}
        <FieldRow>
          <Input
            name="hours"
            label="Hours of the day"
            value={formatHours(values.hours)}
            hint="Such as 03:00, 15:00"
            required
          />
          <Select
            name="time_zone"
            label="Time zone"
            value={values.time_zone}
            options={timeZoneOptions(values.time_zone)}
          />
        </FieldRow>
        <FieldRow>
          <Input
            name="budget_usd"
            label="Budget per batch, in dollars"
            type="number"
            value={values.budget_usd}
            required
          />
          <Input name="rounds" label="Rounds for each skill" type="number" value={values.rounds} required />
        </FieldRow>
        <Checkbox
          name="as_text"
          label="Allow skills that need tools"
          hint="A scheduled run has no tools, so it optimises such skills as plain text."
        />
      </Form>
    </Card>
  );
}

function describeWait(ms: number): string {
  return ms < HOUR ? pluralize(Math.ceil(ms / MINUTE), "minute") : `about ${pluralize(Math.round(ms / HOUR), "hour")}`;
}

/** `lastHandledSlot` (stored as `settled_slot`) is the latest slot for which no batch remains to be started. */
const NextBatch: FC<{ schedule: Schedule; lastHandledSlot: string }> = ({ schedule, lastHandledSlot }) => {
  const now = Date.now();
  const { slot, at: dueAt } = nextBatch(schedule, lastHandledSlot, now);
  return (
    <div class="estimate">
      <strong>
        Next batch:{" "}
        {dueAt > now
          ? `${slot} (${schedule.time_zone}), in ${describeWait(dueAt - now)}`
          : `due since ${slot} (${schedule.time_zone})`}
      </strong>
      <p class="hint">
        A batch starts within 10 minutes of its scheduled hour, provided that the previous batch has ended. In local
        mode, the server must be running at that time.
      </p>
    </div>
  );
};

const ReadinessCard: FC<{ skills: Readiness[] }> = ({ skills }) => (
  <Card id="readiness" title="Can each skill run?">
    <Rows>
      {skills.map(({ skill, error, minimumUsd, warnings }) => (
        <Row
          title={skill}
          href={paths.skillTab(skill, "checks")}
          meta={[error ?? `Needs a budget of at least ${formatUsd(minimumUsd)}`, ...warnings]}
          aside={error ? <Badge status="failed" label="Cannot run" /> : <Badge status="passed" label="Can run" />}
        />
      ))}
    </Rows>
  </Card>
);

async function currentScheduleCard(
  schedule: Schedule,
  lastHandledSlot: string,
  readiness?: Readiness[],
): Promise<Child> {
  const { skills, hours, rounds, budget_usd } = schedule;
  const unrunnableCount = readiness?.filter(({ error }) => error).length;
  const stopForm = (
    <Form
      intent="stop"
      submitLabel="Stop the schedule"
      kind="danger"
      hiddenFields={await etagField(schedule)}
      confirm="Stop the schedule and delete its settings? A batch that is running continues until you cancel it."
    />
  );
  return (
    <Card id="current" title="The schedule" aside={stopForm}>
      <NextBatch schedule={schedule} lastHandledSlot={lastHandledSlot} />
      <p>
        The schedule optimises {pluralize(skills.length, "skill")} every day at {formatHours(hours)}, with up to{" "}
        {pluralize(rounds, "round")} each. It spends at most {formatUsd(budget_usd * hours.length)} a day, within the
        monthly cap. {!readiness && <a href={READINESS_CHECK_PATH}>Check that each skill can run.</a>}
      </p>
      {Boolean(unrunnableCount) && (
        <Notice tone="risky">
          {pluralize(unrunnableCount ?? 0, "skill")} cannot run yet. <a href="#readiness">See why.</a>
        </Notice>
      )}
    </Card>
  );
}

async function batchesCard({ services, pagination }: PageRequest): Promise<{ card: Child; hasActiveJob: boolean }> {
  const { id, status, error, created_at, result } = jobs;
  const { items, next_cursor } = await readPage(
    services.db,
    { ...pagination, limit: BATCHES_PER_PAGE },
    { from: jobs, columns: { id, status, error, created_at, result }, where: [eq(jobs.kind, batchJob.kind)] },
  );
  const rows = items.map((job) => {
    const batch = job.result as BatchResult | null;
    const skillsByOutcome = [...Map.groupBy(batch?.skills ?? [], ({ outcome }) => statusLabel(outcome))];
    return (
      <Row
        title={batch ? `Batch of ${batch.slot}` : "Batch"}
        href={paths.job(job.id)}
        meta={[
          <Timestamp at={job.created_at} />,
          batch && formatUsd(batch.cost_usd),
          job.error && truncate(job.error, 200),
        ]}
        aside={job.status !== "done" && <Badge status={job.status} />}
      >
        {skillsByOutcome.map(([outcome, entries]) => (
          <p class="excerpt">
            <span class="muted">{outcome}: </span>
            {entries.map(({ skill }) => skill).join(", ")}
          </p>
        ))}
      </Row>
    );
  });
  const card = (
    <Card
      id="batches"
      title="Past batches"
      hint="A batch skips a skill that has a proposal waiting, or that has not changed since its last run."
    >
      <Rows empty={<p class="muted">None yet.</p>}>{rows}</Rows>
      <NextPageLink cursor={next_cursor} />
    </Card>
  );
  return { card, hasActiveJob: items.some(isQueuedOrRunning) };
}

function readHours(form: FormValues): number[] {
  const parts = form
    .text("hours")
    .split(/[\s,;]+/)
    .filter(Boolean);
  const hours = parts.map((part) => Number(/^([01]?\d|2[0-3])(?::00)?$/.exec(part)?.[1]));
  if (hours.length > 0 && hours.every(Number.isInteger)) return hours;
  throw fieldError("hours", "must be whole hours from 00:00 to 23:00, separated by commas");
}

/** Rejects a skill whose text depends on tools. Only an agent can provide tools, and a scheduled run has no agent. */
async function requireNoToolsNeeded(services: Services, skills: string[]): Promise<void> {
  for (const skill of skills) {
    if (!needsAgent(findUnmetDependencies((await findLiveVersion(services, skill))?.content ?? "", []))) continue;
    throw new Problem(
      "invalid_input",
      `${skill} needs tools, and a scheduled run has none. Leave it out, or tick “Allow skills that need tools”.`,
    );
  }
}

export const schedulePage: DashboardPage = {
  path: "/schedule",
  async view(request) {
    const { services } = request;
    const storedSchedule = await findSchedule(services);
    // Checking that each skill can run means reading all of its cases, so it is done only after a save or on request.
    const readiness =
      storedSchedule && request.query.check ? await checkReadiness(services, storedSchedule.settings) : undefined;
    const [formCard, scheduleCard, batches] = await Promise.all([
      scheduleFormCard(services, storedSchedule?.settings),
      storedSchedule && currentScheduleCard(storedSchedule.settings, storedSchedule.settled_slot, readiness),
      batchesCard(request),
    ]);
    return {
      title: "Schedule",
      section: "admin",
      autoRefresh: batches.hasActiveJob && !readiness,
      body: (
        <>
          <AdminHeading
            path="/schedule"
            subtitle="Optimise skills unattended. At each scheduled hour, a batch optimises the selected skills one after another, on a shared budget."
          />
          {!hasModel(services.env) && <Notice tone="risky">Scheduled runs need a model. {SET_KEY_ADVICE}.</Notice>}
          <div class="halves">
            <div class="stack">
              {scheduleCard}
              {formCard}
            </div>
            <div class="stack">
              {readiness && <ReadinessCard skills={readiness} />}
              {batches.card}
            </div>
          </div>
        </>
      ),
    };
  },
  actions: {
    async save({ services }, form) {
      const previousSchedule = (await findSchedule(services))?.settings;
      await requireUnchanged(form, previousSchedule, "the schedule");
      const checkedSkills = [...form.values.keys()].flatMap((name) =>
        name.startsWith(SKILL_FIELD_PREFIX) ? name.slice(SKILL_FIELD_PREFIX.length) : [],
      );
      const skills = [...checkedSkills, ...(form.lines("skills") ?? [])];
      if (skills.length === 0) throw new Problem("invalid_input", "Tick at least one skill.");
      if (skills.length > MAX_SCHEDULED_SKILLS)
        throw new Problem("invalid_input", `A schedule can have at most ${MAX_SCHEDULED_SKILLS} skills.`);
      const schedule = parseInput(scheduleSchema, {
        skills,
        hours: readHours(form),
        time_zone: form.optionalText("time_zone"),
        rounds: form.number("rounds"),
        budget_usd: form.number("budget_usd"),
      });
      await requireKnownSkills(services, schedule.skills, { field: "skills" });
      if (!form.has("as_text"))
        await requireNoToolsNeeded(
          services,
          schedule.skills.filter((skill) => !previousSchedule?.skills.includes(skill)),
        );
      await saveSchedule(services, schedule);
      return { redirect: READINESS_CHECK_PATH, notice: "The schedule has been saved." };
    },
    async stop({ services }, form) {
      await requireUnchanged(form, (await findSchedule(services))?.settings, "it", {
        outcome: "The schedule was not stopped",
        advice: "Check the schedule below, and stop it again.",
      });
      await removeSchedule(services);
      return { redirect: "/schedule", notice: "The schedule has been stopped. No more batches will start." };
    },
  },
};
