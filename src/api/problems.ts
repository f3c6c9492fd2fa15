import { z } from "zod";
import { PROBLEM_CODES, type Problem, type ProblemStatus } from "../lib/errors.ts";

const TITLES: Record<ProblemStatus, string> = {
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  405: "Method Not Allowed",
  409: "Conflict",
  413: "Content Too Large",
  422: "Unprocessable Content",
  429: "Too Many Requests",
  500: "Internal Server Error",
  502: "Bad Gateway",
  503: "Service Unavailable",
  507: "Insufficient Storage",
};

export const problemSchema = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  code: z.enum(PROBLEM_CODES),
  detail: z.string(),
});

/** A problem in the form of RFC 9457. */
export function problemResponse({ status, code, detail, retryAfterSeconds }: Problem): Response {
  return Response.json(
    { type: "about:blank", title: TITLES[status], status, code, detail } satisfies z.infer<typeof problemSchema>,
    {
      status,
      headers: {
        "content-type": "application/problem+json",
        ...(status === 401 && { "www-authenticate": "Bearer" }),
        ...(retryAfterSeconds && { "retry-after": String(retryAfterSeconds) }),
      },
    },
  );
}
