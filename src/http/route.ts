import type { z } from "zod";
import type { Caller } from "../access/caller.ts";
import type { Services } from "../services.ts";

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
export interface Route<Path extends string = string, Body = unknown, Query = unknown, Answer = unknown> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  path: Path;
  summary: string;
  /** Open to app keys. Every other route needs the admin key. */
  forApps?: true;
  /** A missing body counts as `{}`. */
  body?: z.ZodType<Body>;
  /** Takes a file as the body too: turns the text of any type but JSON into what `body` reads. */
  fromFile?(text: string, mediaType: string): unknown;
  query?: z.ZodType<Query>;
  /** 200 by default, and 204 where `handle` gives nothing. */
  status?: 201 | 202;
  /** Gives the answer's JSON, or a whole `Response`. */
  handle(input: RouteInput<Path, Body, Query>): Promise<Answer>;
}

export function route<Path extends string, Body, Query, Answer>(
  definition: Route<Path, Body, Query, Answer>,
): Route<Path, Body, Query, Answer> {
  return definition;
}

/** A text that a browser must never render as a page. */
export function fileResponse(text: string, mediaType: string): Response {
  return new Response(text, {
    headers: { "content-type": `${mediaType}; charset=utf-8`, "x-content-type-options": "nosniff" },
  });
}
