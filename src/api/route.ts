import type { z } from "zod";
import type { Caller } from "../platform/auth/caller.ts";
import type { Services } from "../platform/config/env.ts";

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
