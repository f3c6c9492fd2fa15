import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { type Caller, enforceRateLimit, requireSkillAccess } from "../platform/auth/caller.ts";
import type { Services } from "../platform/config/env.ts";
import { skillNameField } from "../platform/config/fields.ts";
import { checked } from "./request.ts";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

type ParamNames<Path> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Name}/${infer Tail}`
    ? Name | ParamNames<Tail>
    : Rest
  : never;

export interface RouteInput<Path, Body, Query> {
  services: Services;
  caller: Caller;
  /** `name` is a valid skill name that the caller may use, and `version` is a version number. */
  params: { [Name in ParamNames<Path>]: Name extends "version" ? number : string };
  body: Body;
  query: Query;
}

/** One call under /v1. The app checks the key and the input, so `handle` only calls a feature. */
export interface Route<
  Verb extends Method = Method,
  Path extends string = string,
  Body extends z.ZodType = z.ZodType,
  Query extends z.ZodType = z.ZodType,
  Answer = unknown,
> {
  method: Verb;
  path: Path;
  summary: string;
  /** Open to app keys. Every other route needs the admin key. */
  forApps?: true;
  /** A missing body counts as `{}`. */
  body?: Body;
  /** Takes a file as the body too. `read` turns the text of any type but JSON into what `body` reads. */
  files?: { types: string[]; read(text: string, mediaType: string): unknown };
  /** An object. A parameter that it does not name is refused, as is any parameter where a route has no query. */
  query?: Query;
  /** 200 by default, and 204 where `handle` gives nothing. */
  status?: 201 | 202;
  /** Gives the answer's JSON, or a `fileResponse`. */
  handle(input: RouteInput<Path, z.output<Body>, z.output<Query>>): Promise<Answer>;
}

export function route<
  Verb extends Method,
  Path extends string,
  Answer,
  Body extends z.ZodType = z.ZodUndefined,
  Query extends z.ZodType = z.ZodUndefined,
>(definition: Route<Verb, Path, Body, Query, Answer>): Route<Verb, Path, Body, Query, Answer> {
  return definition;
}

/** `fileType` exists for the type checker alone, from which the OpenAPI document learns it. */
export interface FileResponse<MediaType extends string> extends Response {
  readonly fileType?: MediaType;
}

/** A text that a browser must never render as a page. */
export function fileResponse<MediaType extends string>(
  text: string | ReadableStream,
  mediaType: MediaType,
): FileResponse<MediaType> {
  return new Response(text, {
    headers: { "content-type": `${mediaType}; charset=utf-8`, "x-content-type-options": "nosniff" },
  });
}

// What the OpenAPI document and the script that reads the routes' types agree on.

/** What a call answers: JSON of a schema, a file of a media type, either, or nothing. */
export interface Answer<Schema> {
  json?: Schema;
  file?: string;
}

/** A route's path as the docs write it: `/skills/{name}`. */
export function pathTemplate(path: string): string {
  return path.replace(/:(\w+)(\{[^}]*\})?/g, "{$1}");
}

/** The path parameters that are more than any text. */
export const pathParams = z.looseObject({
  name: skillNameField.optional(),
  version: z.coerce.number().int().min(1).optional(),
});

/** A call's input as it came, over HTTP or as a tool's arguments. */
export interface Sent {
  params: unknown;
  /** These two are read only once the caller is known to be allowed. */
  query(): unknown;
  body(): unknown;
}

export function mayCall(caller: Caller, route: Route): boolean {
  return caller.role === "admin" || route.forApps === true;
}

/** Checks the caller's rights and the input, and gives what the route answers. */
export async function perform(route: Route, services: Services, caller: Caller, sent: Sent): Promise<unknown> {
  if (!mayCall(caller, route)) {
    throw new Problem(
      "forbidden",
      "An app key can only fetch prompts, generate and capture. Use the admin key for this.",
    );
  }
  if (route.method !== "GET") enforceRateLimit(caller);
  const params = checked(pathParams, sent.params, "path");
  if (params.name) requireSkillAccess(caller, params.name);
  const sentQuery = sent.query();
  const query = route.query && checked(route.query, sentQuery, "query");
  const body = route.body && checked(route.body, await sent.body(), "body");
  return await route.handle({ services, caller, params, body, query });
}
