// The client's types, inferred from the server's route declarations. Use only `import type` on this module: loading it
// at run time would throw, because `expand` below has no implementation.

import type { z } from "zod";
import type { PathParams, PathTemplate, ResponseBody, Route } from "../api/route.ts";
import type { DeclaredRoute } from "../api/routes/index.ts";
import type { JobResults as DeclaredJobResults } from "../features/jobs.ts";

/**
 * A route's query as the caller passes it. The keys come from the zod schema's input type, so a parameter that has a
 * default is optional. The values come from its output type, so a numeric parameter is a number, not a string.
 */
type QueryInput<Input, Output> = Input extends undefined
  ? undefined
  : { [Name in keyof Input]: Name extends "cursor" ? string | null : Output[Name & keyof Output] };

/**
 * A property that is absent if the route has no such input. It is optional if `{}` is a valid value. An input of type
 * `unknown` stays required, and `string extends Value` detects that case.
 */
type InputPart<Key extends string, Value> = [Value] extends [undefined]
  ? unknown
  : [object extends Value ? true : false, string extends Value ? true : false] extends [true, false]
    ? { [K in Key]?: Value }
    : { [K in Key]: Value };

/** The input and the response of one route. */
type CallOf<Endpoint> =
  Endpoint extends Route<Route["method"], infer Path, infer Body, infer Query, infer ResponseName, infer FileType>
    ? InputPart<"params", Path extends `${string}:${string}` ? PathParams<Path> : undefined> &
        InputPart<"query", QueryInput<z.input<Query>, z.output<Query>>> &
        InputPart<"body", z.input<Body>> & {
          response: [ResponseName | FileType] extends [never]
            ? undefined
            : ResponseBody<ResponseName> | (FileType extends string ? string : never);
        }
    : never;

/** Recursively inlines every named type inside `T`. */
type Expand<T> = T extends object ? (keyof T extends never ? T : { [Key in keyof T]: Expand<T[Key]> }) : T;

// In a .d.ts file, TypeScript emits a type alias as written, but inlines the inferred type of a constant. The types
// below are therefore declared through constants, so that the published declarations do not import zod or the Worker's
// modules, which users do not have.
declare function expand<T>(): Expand<T>;
const calls =
  expand<{
    [Endpoint in DeclaredRoute as `${Endpoint["method"]} ${PathTemplate<Endpoint["path"]>}`]: CallOf<Endpoint>;
  }>();
const jobResults = expand<DeclaredJobResults>();
const problem = expand<ResponseBody<"Problem">>();

/** The input and the response of every call, by method and path. */
export type Calls = typeof calls;
/** The `result` of a completed job, for each kind of job. */
export type JobResults = typeof jobResults;
/** The API's error codes. An error response is an RFC 9457 "problem". */
export type ProblemCode = (typeof problem)["code"];

export type DraftView = Calls["GET /drafts/{id}"]["response"];
export type JobView = Calls["GET /jobs/{id}"]["response"];
export type SkillView = Calls["GET /skills/{name}"]["response"];
