import type { z } from "zod";
import { version } from "../../package.json";
import { MAX_BATCH_DRAFTS, MAX_REQUEST_BYTES, MAX_TEXT_BYTES } from "../platform/config/fields.ts";
import { type JsonSchema, jsonSchemaOf, pathSchemaOf } from "./json-schema.ts";
import type Generated from "./openapi/answers.generated.json";
import { problemSchema } from "./problems.ts";
import { type Answer, pathTemplate, type Route } from "./route.ts";
import { routes } from "./routes/index.ts";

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
  const { default: generated } = await import("./openapi/answers.generated.json");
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

const TEXT = { schema: { type: "string" } };

/** One route as an OpenAPI operation. */
export function operationOf(route: Route, answer: Answer<unknown> | undefined): object {
  const body = route.body && jsonSchemaOf(route.body);
  const files = route.files?.types.map((type) => [type, TEXT]) ?? [];
  return {
    operationId: operationIdOf(route),
    summary: route.summary,
    tags: [route.path.split("/")[1]],
    security: [{ adminKey: [] }, ...(route.forApps ? [{ appKey: [] }] : [])],
    parameters: [
      ...parametersOf(pathSchemaOf(route), "path"),
      ...(route.query ? parametersOf(route.query, "query") : []),
    ],
    requestBody: body && {
      // A missing body is read as an empty object.
      required: !route.body?.safeParse({}).success,
      content: { "application/json": { schema: body }, ...Object.fromEntries(files) },
    },
    responses: { ...successOf(route, answer), ...problemsOf(route) },
  };
}

/** `GET /skills/:name/prompt` is `get_skills_by_name_prompt`. */
function operationIdOf({ method, path }: Route): string {
  return (
    method.toLowerCase() +
    pathTemplate(path)
      .replace(/\{(\w+)\}/g, "by_$1")
      .replaceAll("/", "_")
  );
}

function parametersOf(fields: z.ZodType, place: "path" | "query"): object[] {
  const { properties = {}, required = [] } = jsonSchemaOf(fields);
  return Object.entries(properties as Record<string, JsonSchema>).map(([name, field]) => {
    // A URL has no null.
    const { type, ...rest } = field.anyOf?.find((one) => one.type !== "null") ?? field;
    const schema = { type: [type].flat().find((one) => one !== "null"), ...rest };
    const presence = required.includes(name) ? { required: true } : { allowEmptyValue: true };
    if (schema.type !== "object") return { name, in: place, ...presence, schema };
    // OpenAPI has no style for `context.audience=external`, but an exploded object's keys are parameters of their own.
    return {
      name,
      in: place,
      description: `Any number of tags, each as \`${name}.TAG=VALUE\`.`,
      style: "form",
      explode: true,
      schema: {
        ...schema,
        propertyNames: { type: "string", pattern: String.raw`^${name}\.[^\x00-\x1f\x7f-\x9f]{1,200}$` },
      },
      example: { [`${name}.audience`]: "external" },
    };
  });
}

function successOf({ status, summary }: Route, answer: Answer<unknown> = { json: {} }): object {
  const { json, file } = answer;
  if (!json && !file) return { 204: { description: "Done." } };
  const content = { ...(json ? { "application/json": { schema: json } } : {}), ...(file && { [file]: TEXT }) };
  return { [status ?? 200]: { description: summary, content } };
}

/** What each problem means, by its status. */
export const PROBLEMS = {
  400: "The body is not JSON, or not UTF-8.",
  401: "The key is missing, unknown or revoked.",
  403: "An app key may not make this call, or is tied to other skills.",
  404: "What the call names does not exist.",
  409: "The call does not fit the present state.",
  413: "A text, a list or the request is past its limit.",
  422: "A parameter or a field is unknown or at fault. The detail names it.",
  429: "A spending cap is reached.",
  "5XX":
    "A setting is missing (503), the model's provider failed (502), storage is full (507), or Whetstone did (500).",
};

function problemsOf({ method, body }: Route): object {
  const statuses = [401, 403, 404, 409, 413, 422, "5XX", ...(body ? [400] : []), ...(method === "POST" ? [429] : [])];
  return Object.fromEntries(statuses.map((status) => [status, { $ref: `#/components/responses/Problem${status}` }]));
}
