// Builds the OpenAPI document, /openapi.json, from the route definitions and the response schemas.

import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import type { z } from "zod";
import { version } from "../../package.json";
import { MAX_DRAFTS_PER_REQUEST, MAX_REQUEST_BYTES, MAX_TEXT_BYTES } from "../platform/config/fields.ts";
import { type JsonSchema, jsonSchemaOf, pathSchemaOf, pathTemplate } from "./json-schema.ts";
import type { Route, SchemaName } from "./route.ts";
import * as schemas from "./schemas/index.ts";

const ERROR_DESCRIPTIONS = {
  400: "The body is not JSON, or not UTF-8.",
  401: "The key is missing, unknown or revoked.",
  403: "App keys may not call this route, or this key is limited to other skills.",
  404: "The resource does not exist.",
  409: "The request conflicts with the current state.",
  413: "A text, a list or the request exceeds its size limit.",
  422: "A parameter or a field is unknown or invalid. `detail` names it.",
  429: "A spend cap or the key's rate limit has been reached.",
  "5XX":
    "A setting is missing (503), the model provider failed (502), storage is full (507), " +
    "or there was an internal error (500).",
};

const TEXT_CONTENT = { schema: { type: "string" } } as const;

/**
 * Uses @hono/zod-openapi only to build the document. That library's request validators would run before the key is
 * checked, and would reject file bodies and curl's default Content-Type, so `callRoute` validates requests instead.
 */
export function openApiDocument(routes: Route[]): object {
  const api = new OpenAPIHono();
  const registry = api.openAPIRegistry;
  registry.registerComponent("securitySchemes", "adminKey", {
    type: "http",
    scheme: "bearer",
    description: "The secret ADMIN_KEY. It may call every route.",
  });
  registry.registerComponent("securitySchemes", "appKey", {
    type: "http",
    scheme: "bearer",
    description: "A key from POST /v1/keys. It may call only the routes whose `security` includes `appKey`.",
  });
  // `register` calls a method that @hono/zod-openapi adds to zod on import. A schema that was created before that
  // import lacks the method, but a clone of the schema has it.
  for (const [name, schema] of Object.entries(schemas)) registry.register(name, schema.clone());
  const problemContent = { "application/problem+json": schemaRefContent("Problem") };
  for (const [status, description] of Object.entries(ERROR_DESCRIPTIONS)) {
    registry.registerComponent("responses", `Problem${status}`, { description, content: problemContent });
  }

  registry.registerPath({
    method: "get",
    path: "/health",
    operationId: "get_health",
    summary: "Check that the service is up and can store data",
    security: [],
    responses: {
      200: { description: "The service is healthy.", content: { "application/json": schemaRefContent("Health") } },
      ...problemResponses(["5XX"]),
    },
  });
  for (const route of routes) registry.registerPath(operationOf(route));

  const limits =
    `The limits are ${MAX_TEXT_BYTES / 1024} KB per text, ${MAX_REQUEST_BYTES / 2 ** 20} MB per request ` +
    `and ${MAX_DRAFTS_PER_REQUEST} drafts per batch.`;
  const description =
    `Improves prompts from people's edits. ${limits} ` +
    "A query parameter with an empty value is ignored, and an unknown query parameter is rejected with a 422.";
  return api.getOpenAPI31Document(
    { openapi: "3.1.0", info: { title: "Whetstone", version, description }, servers: [{ url: "/" }] },
    { sortComponents: "alphabetically" },
  );
}

function operationOf(route: Route): RouteConfig {
  const { method, path, body, query } = route;
  const parameters = [...parametersOf(pathSchemaOf(route), "path"), ...(query ? parametersOf(query, "query") : [])];
  const errorStatuses = [
    401,
    403,
    404,
    409,
    413,
    422,
    "5XX",
    ...(body ? [400] : []),
    ...(method === "POST" ? [429] : []),
  ];
  return {
    method: method.toLowerCase() as Lowercase<typeof method>,
    path: `/v1${pathTemplate(path)}`,
    operationId: operationIdOf(route),
    summary: route.summary,
    tags: path.split("/").slice(1, 2),
    security: route.allowsAppKeys ? [{ adminKey: [] }, { appKey: [] }] : [{ adminKey: [] }],
    parameters: parameters as RouteConfig["parameters"],
    requestBody: body && {
      // A missing body is read as an empty object.
      required: !body.safeParse({}).success,
      content: {
        "application/json": { schema: jsonSchemaOf(body) as object },
        ...Object.fromEntries(route.fileBody?.types.map((type) => [type, TEXT_CONTENT]) ?? []),
      },
    },
    responses: {
      ...successResponse(route),
      ...(route.errorFormat ? customErrorResponses(route.errorFormat.schema) : problemResponses(errorStatuses)),
    },
  };
}

/** For example, the id of `GET /skills/:name/prompt` is `get_skills_by_name_prompt`. */
function operationIdOf({ method, path }: Route): string {
  const pathWithoutBraces = pathTemplate(path).replace(/\{(\w+)\}/g, "by_$1");
  return method.toLowerCase() + pathWithoutBraces.replaceAll("/", "_");
}

function parametersOf(fields: z.ZodType, location: "path" | "query"): object[] {
  const { properties = {}, required = [] } = jsonSchemaOf(fields);
  return Object.entries(properties as Record<string, JsonSchema>).map(([name, field]) => {
    // Remove null from the field's type, because a URL cannot carry null.
    const { type, ...rest } = field.anyOf?.find((option) => option.type !== "null") ?? field;
    const schema = { type: [type].flat().find((option) => option !== "null"), ...rest };
    const optionality = required.includes(name) ? { required: true } : { allowEmptyValue: true };
    if (schema.type !== "object") return { name, in: location, ...optionality, schema };
    // OpenAPI has no parameter style for `context.audience=external`. So `context` is described as an exploded object
    // whose keys include the `context.` prefix, because each key of such an object is sent as a separate parameter.
    return {
      name,
      in: location,
      description: `Any number of context tags, each as \`${name}.TAG=VALUE\`.`,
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

function successResponse({ status, summary, response, responseMediaType }: Route): RouteConfig["responses"] {
  if (!response && !responseMediaType) return { 204: { description: "Done." } };
  const content = {
    ...(response && { "application/json": schemaRefContent(response) }),
    ...(responseMediaType && { [responseMediaType]: TEXT_CONTENT }),
  };
  return { [status ?? 200]: { description: summary, content } };
}

function schemaRefContent(name: SchemaName): { schema: { $ref: string } } {
  return { schema: { $ref: `#/components/schemas/${name}` } };
}

function customErrorResponses(schema: SchemaName): RouteConfig["responses"] {
  const content = { "application/json": schemaRefContent(schema) };
  return {
    "4XX": { description: "The request is invalid, is not allowed, or exceeds a limit.", content },
    "5XX": { description: ERROR_DESCRIPTIONS["5XX"], content },
  };
}

function problemResponses(statuses: (number | string)[]): RouteConfig["responses"] {
  return Object.fromEntries(statuses.map((status) => [status, { $ref: `#/components/responses/Problem${status}` }]));
}
