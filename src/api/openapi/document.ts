import { version } from "../../../package.json";
import { MAX_BATCH_DRAFTS, MAX_REQUEST_BYTES, MAX_TEXT_BYTES } from "../../platform/config/fields.ts";
import { problemSchema } from "../problems.ts";
import { routes } from "../routes/index.ts";
import type Generated from "./answers.generated.json";
import { type Answer, pathTemplate } from "./call.ts";
import { jsonSchemaOf } from "./input-schemas.ts";
import { operationOf, PROBLEMS } from "./operation.ts";

const HEALTH = {
  operationId: "get_health",
  summary: "See that the service is up and can store data",
  security: [],
  responses: {
    200: {
      description: "It is.",
      content: {
        "application/json": {
          schema: { type: "object", properties: { status: { const: "ok" } }, required: ["status"] },
        },
      },
    },
    "5XX": { $ref: "#/components/responses/Problem5XX" },
  },
};

/** Inputs come from the routes' zod schemas, and answers from their handlers' types. */
export async function openApiDocument(): Promise<object> {
  const { default: generated } = await import("./answers.generated.json");
  const answers: Record<string, Answer<unknown>> = generated.answers;
  const paths: Record<string, Record<string, object>> = { "/health": { get: HEALTH } };
  for (const route of routes) {
    const path = pathTemplate(route.path);
    const operation = operationOf(route, answers[`${route.method} ${path}`]);
    paths[`/v1${path}`] = { ...paths[`/v1${path}`], [route.method.toLowerCase()]: operation };
  }
  const problem = { "application/problem+json": { schema: { $ref: "#/components/schemas/Problem" } } };
  return {
    openapi: "3.1.0",
    info: {
      title: "Whetstone",
      version,
      description: `Improves prompts from people's edits. A text holds at most ${MAX_TEXT_BYTES / 1024} KB, a request ${MAX_REQUEST_BYTES / 2 ** 20} MB and a batch ${MAX_BATCH_DRAFTS} drafts. An empty query value counts as left out, and an unknown query parameter is a 422.`,
    },
    servers: [{ url: "/" }],
    paths,
    components: {
      schemas: { ...generated.schemas, JobView: jobSchema(generated.schemas), Problem: jsonSchemaOf(problemSchema) },
      responses: Object.fromEntries(
        Object.entries(PROBLEMS).map(([status, description]) => [
          `Problem${status}`,
          { description, content: problem },
        ]),
      ),
      securitySchemes: {
        adminKey: { type: "http", scheme: "bearer", description: "The secret ADMIN_KEY. It may make every call." },
        appKey: {
          type: "http",
          scheme: "bearer",
          description: "A key from POST /v1/keys, for the calls that name it.",
        },
      },
    },
  };
}

/** A job's `result` has the shape of its kind once the job is done. */
function jobSchema({ JobView, JobResults }: typeof Generated.schemas): object {
  const allOf = Object.entries(JobResults.properties).map(([kind, result]) => ({
    if: { properties: { kind: { const: kind }, status: { const: "done" } } },
    // biome-ignore lint/suspicious/noThenProperty: it is JSON Schema's keyword.
    then: { properties: { result } },
  }));
  return { ...JobView, allOf };
}
