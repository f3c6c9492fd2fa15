// The routes for optimiser runs, and for the schedule that starts them unattended. A "run" here is an optimiser run.

import { z } from "zod";
import { listCurrentRounds } from "../../features/optimize/current-result.ts";
import {
  exportJson,
  exportTsv,
  listRounds,
  listSamples,
  requireOptimizeJob,
  sampleFilters,
} from "../../features/optimize/log.ts";
import { measurementSchema, postMeasurement, requireMeasurementRequest } from "../../features/optimize/measurements.ts";
import { extendFinalTest, moreSamplesOptions } from "../../features/optimize/more-samples.ts";
import { startOptimize } from "../../features/optimize/optimize.ts";
import { optimizeOptions } from "../../features/optimize/options.ts";
import { preflight } from "../../features/optimize/preflight.ts";
import { scheduleWarnings } from "../../features/optimize/readiness.ts";
import { resumeAfterPlateau, resumeOptions } from "../../features/optimize/resume.ts";
import { removeSchedule, requireSchedule, saveSchedule, scheduleSchema } from "../../features/optimize/schedule.ts";
import { optionalLimitPageQuery, pageOf, pageQuery } from "../../platform/db/page.ts";
import { route } from "../route.ts";

export const optimizeRoutes = [
  route({
    method: "POST",
    path: "/skills/:name/optimize",
    summary: "Search for a better text for the skill, scored by a checklist or an external metric",
    status: 202,
    body: optimizeOptions,
    response: "OptimizeJob",
    handle: ({ services, params, body }) => startOptimize(services, params.name, body),
  }),
  route({
    method: "POST",
    path: "/skills/:name/optimize/check",
    summary: "Get the warnings and the minimum budget for a run with these options, without calling a model",
    body: optimizeOptions,
    response: "OptimizePreflight",
    handle: async ({ services, params, body }) => (await preflight(services, params.name, body)).report,
  }),
  route({
    method: "GET",
    path: "/jobs/:id/rounds",
    summary: "List a run's rounds, including the baseline and pending rounds",
    query: optionalLimitPageQuery,
    response: "RoundPage",
    async handle({ services, params, query }) {
      return pageOf(await listCurrentRounds(services, await requireOptimizeJob(services, params.id)), query);
    },
  }),
  route({
    method: "GET",
    path: "/jobs/:id/samples",
    summary: "List a run's samples, with their outputs and each check's result",
    query: pageQuery.extend(sampleFilters.shape),
    response: "SamplePage",
    async handle({ services, params, query }) {
      await requireOptimizeJob(services, params.id);
      return listSamples(services, params.id, query);
    },
  }),
  route({
    method: "GET",
    path: "/jobs/:id/export",
    summary: "Export a run's log as JSON or TSV",
    query: z.object({ format: z.enum(["json", "tsv"]).default("json") }),
    response: "RunExport",
    responseMediaType: "text/tab-separated-values",
    async handle({ services, params, query }) {
      const job = await requireOptimizeJob(services, params.id);
      const rounds = await listRounds(services, params.id);
      return query.format === "json" ? exportJson(job, rounds) : exportTsv(rounds);
    },
  }),
  route({
    method: "POST",
    path: "/jobs/:id/strategy",
    summary: "Resume a run after a plateau, optionally with a new strategy for the model that suggests changes",
    status: 202,
    body: resumeOptions,
    response: "Job",
    handle: ({ services, params, body }) => resumeAfterPlateau(services, params.id, body),
  }),
  route({
    method: "POST",
    path: "/jobs/:id/more-samples",
    summary: "Take more samples for a run's final test after an inconclusive result",
    status: 202,
    body: moreSamplesOptions,
    response: "Job",
    handle: ({ services, params, body }) => extendFinalTest(services, params.id, body),
  }),
  route({
    method: "GET",
    path: "/jobs/:id/candidate",
    summary: "Get the text that an external command should measure next for a run",
    response: "MeasurementRequest",
    handle: ({ services, params }) => requireMeasurementRequest(services, params.id),
  }),
  // The guard command is the user's own command (`--guard`). A change is kept only if it passes that command.
  route({
    method: "POST",
    path: "/jobs/:id/measurements",
    summary: "Post the metric's value, or the guard command's result, for the text that is waiting to be measured",
    status: 202,
    body: measurementSchema,
    response: "Job",
    handle: ({ services, params, body }) => postMeasurement(services, params.id, body),
  }),
];

export const scheduleRoutes = [
  route({
    method: "PUT",
    path: "/schedule",
    summary: "Set which skills are optimised unattended, when, and with what budget",
    body: scheduleSchema.extend({
      warnings: z
        .array(z.string())
        .optional()
        .describe("Ignored. It is accepted so that this route's response can be reused as a request body."),
    }),
    response: "SavedSchedule",
    async handle({ services, body: { warnings: _ignored, ...settings } }) {
      const schedule = await saveSchedule(services, settings);
      return { ...schedule, warnings: await scheduleWarnings(services, schedule) };
    },
  }),
  route({
    method: "GET",
    path: "/schedule",
    summary: "Get the schedule of optimiser runs",
    response: "Schedule",
    handle: ({ services }) => requireSchedule(services),
  }),
  route({
    method: "DELETE",
    path: "/schedule",
    summary: "Remove the schedule",
    handle: ({ services }) => removeSchedule(services),
  }),
];
