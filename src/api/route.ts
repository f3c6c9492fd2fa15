// How an API route is declared (`route`) and called (`callRoute`). HTTP, MCP and the OpenAPI document share the routes.

import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { type Caller, enforceRateLimit, requireSkillAccess } from "../platform/auth/caller.ts";
import type { Services } from "../platform/config/env.ts";
import { labelNameField, skillNameField } from "../platform/config/fields.ts";
import { parseRequestInput } from "./request.ts";
import type * as schemas from "./schemas/index.ts";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

/** Turns `/skills/:name` into `/skills/{name}`, and drops a parameter's pattern such as `{.+}`. */
export type PathTemplate<Path extends string> = Path extends `${infer Head}/${infer Tail}`
  ? `${PathTemplate<Head>}/${PathTemplate<Tail>}`
  : Path extends `:${infer Name}`
    ? `{${Name extends `${infer BareName}{${string}}` ? BareName : Name}}`
    : Path;

type ParamNames<Template> = Template extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamNames<Rest> : never;

export type PathParams<Path extends string> = {
  [Name in ParamNames<PathTemplate<Path>>]: Name extends "version" ? number : string;
};

interface RouteInput<Path extends string, Body, Query> {
  services: Services;
  caller: Caller;
  /** Already validated: `name` is a skill name that the caller may use, and `version` is a version number. */
  params: PathParams<Path>;
  body: Body;
  query: Query;
}

/**
 * The name of a response schema. A route refers to its schema by name instead of importing it, so that the Worker does
 * not build the schemas at start-up.
 */
export type SchemaName = keyof typeof schemas;
export type ResponseBody<Name> = Name extends SchemaName ? z.output<(typeof schemas)[Name]> : never;

type HandlerResult<ResponseName, MediaType> = [ResponseName | MediaType] extends [never]
  ? // biome-ignore lint/suspicious/noConfusingVoidType: this type is used only as the result of a Promise.
    void
  : ResponseBody<ResponseName> | (MediaType extends string ? string | ReadableStream : never);

/**
 * One operation under /v1. `callRoute` checks the API key and the input, so `handle` only has to call the code that
 * implements the operation.
 */
export interface Route<
  Verb extends Method = Method,
  Path extends string = string,
  Body extends z.ZodType = z.ZodType,
  Query extends z.ZodType = z.ZodType,
  ResponseName extends SchemaName = SchemaName,
  MediaType extends string = string,
> {
  method: Verb;
  path: Path;
  summary: string;
  /** Set if app keys may call this route. Otherwise the route needs the admin key. */
  allowsAppKeys?: true;
  /** The schema of the request body. A missing body counts as `{}`. */
  body?: Body;
  /**
   * Set if the route also accepts a file as its body. `types` are the media types that the OpenAPI document lists.
   * `read` converts a body of any non-JSON media type into a value for the `body` schema.
   */
  fileBody?: { types: string[]; read(text: string, mediaType: string): unknown };
  /**
   * The object schema of the query. Query parameters that the schema does not list are rejected. A route without a
   * schema accepts no query parameters.
   */
  query?: Query;
  /** Defaults to 200, or to 204 if the route has neither `response` nor `responseMediaType`. */
  status?: 201 | 202;
  /**
   * The schema of the JSON response. The compiler checks the result of `handle` against it, but responses are not
   * validated at run time.
   */
  response?: ResponseName;
  /** The media type of the response if `handle` returns a string or a stream. */
  responseMediaType?: MediaType;
  /**
   * A custom error format, for a route that imitates another service's API. Such a route's path must have no
   * parameters.
   */
  errorFormat?: { schema: SchemaName; respond(problem: Problem, headers: Record<string, string>): Response };
  handle(
    input: RouteInput<Path, z.output<Body>, z.output<Query>>,
  ): Promise<NoInfer<HandlerResult<ResponseName, MediaType>>>;
}

/** Returns the definition unchanged. The call lets the compiler infer the types of the handler from the schemas. */
export function route<
  Verb extends Method,
  Path extends string,
  Body extends z.ZodType = z.ZodUndefined,
  Query extends z.ZodType = z.ZodUndefined,
  ResponseName extends SchemaName = never,
  MediaType extends string = never,
>(definition: Route<Verb, Path, Body, Query, ResponseName, MediaType>): typeof definition {
  return definition;
}

/** A version number in a path or a query, where it arrives as text. */
export const versionParam = z.coerce.number().int().min(1);

/** Validates the path parameters that cannot be just any string. */
export const pathParamsSchema = z.looseObject({
  name: skillNameField.optional(),
  label: labelNameField.optional(),
  version: versionParam.optional(),
});

/** The unvalidated input of a call, from an HTTP request or an MCP tool's arguments. */
export interface RawInput {
  params: unknown;
  /** The query and the body are read only after the caller is authorised. */
  query(): unknown;
  body(): unknown;
}

export function mayCall(caller: Caller, route: Route): boolean {
  return caller.role === "admin" || route.allowsAppKeys === true;
}

/** Authorises the caller, validates the input and runs the route's handler. */
export async function callRoute(route: Route, services: Services, caller: Caller, input: RawInput): Promise<unknown> {
  if (!mayCall(caller, route)) {
    throw new Problem(
      "forbidden",
      "An app key can only fetch prompts, generate drafts, and record drafts and edits. Use the admin key for this.",
    );
  }
  if (route.method !== "GET") enforceRateLimit(caller);
  const params = parseRequestInput(pathParamsSchema, input.params, "path");
  if (params.name) requireSkillAccess(caller, params.name);
  const rawQuery = input.query();
  const query = route.query && parseRequestInput(route.query, rawQuery, "query");
  const body = route.body && parseRequestInput(route.body, await input.body(), "body");
  return await route.handle({ services, caller, params, body, query });
}
