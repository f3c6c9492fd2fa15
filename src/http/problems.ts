import { Problem, type ProblemStatus } from "../problem.ts";
import { rootCause } from "../runner/ending.ts";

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
};

/** Any error as an RFC 9457 problem. Only a `Problem`'s own words reach the caller. */
export function problemResponse(error: unknown): Response {
  if (!(error instanceof Problem)) console.error(`A request failed: ${rootCause(error)}`);
  const { status, message: detail } =
    error instanceof Problem
      ? error
      : new Problem(500, "Something went wrong inside Whetstone. Try again; its log has the cause.");
  return Response.json(
    { type: "about:blank", title: TITLES[status], status, detail },
    {
      status,
      headers: { "content-type": "application/problem+json", ...(status === 401 && { "www-authenticate": "Bearer" }) },
    },
  );
}
