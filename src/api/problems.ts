import type { Problem, ProblemStatus } from "../lib/errors.ts";
import type { ResponseBody } from "./route.ts";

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

/** An error response in the format of RFC 9457. */
export function problemResponse({ status, code, detail, retryAfterSeconds }: Problem): Response {
  return Response.json(
    { type: "about:blank", title: TITLES[status], status, code, detail } satisfies ResponseBody<"Problem">,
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
