// The Worker's HTTP app: it mounts the API, the MCP server, the Telegram webhook and the dashboard, and formats errors.

import { Hono } from "hono";
import { dashboard } from "../dashboard/index.ts";
import { Problem, type ProblemStatus } from "../lib/errors.ts";
import { authenticate } from "../platform/auth/caller.ts";
import { type Env, servicesOf, type WorkerContext } from "../platform/config/env.ts";
import { findSettingErrors } from "../platform/config/settings.ts";
import { errorToProblem, requireWritableStorage } from "../platform/db/storage.ts";
import { handleWebhook } from "../telegram/webhook.ts";
import { chatErrorResponse } from "./chat-completions.ts";
import { LANGFUSE_PROMPT_PATH, langfuseErrorResponse, serveLangfusePrompt } from "./langfuse.ts";
import { serveMcp } from "./mcp.ts";
import { limitAndDrainBody, readBody, readQuery } from "./request.ts";
import { callRoute, type ResponseBody, type Route } from "./route.ts";
import { routes } from "./routes/index.ts";

const STATUS_TITLES: Record<ProblemStatus, string> = {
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

/** An error response in the format of RFC 9457, unless the route at this path has its own error format. */
function problemResponse(problem: Problem, path: string): Response {
  const { status, code, detail, retryAfterSeconds } = problem;
  const headers = {
    ...(status === 401 && { "www-authenticate": "Bearer" }),
    ...(retryAfterSeconds && { "retry-after": String(retryAfterSeconds) }),
  };
  const errorFormat = routes.find((route) => route.errorFormat && `/v1${route.path}` === path)?.errorFormat;
  if (errorFormat) return errorFormat.respond(problem, headers);
  return Response.json(
    { type: "about:blank", title: STATUS_TITLES[status], status, code, detail } satisfies ResponseBody<"Problem">,
    { status, headers: { "content-type": "application/problem+json", ...headers } },
  );
}

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

async function serveRoute(route: Route, c: WorkerContext): Promise<Response> {
  const services = servicesOf(c.env);
  const caller = await authenticate(services, c.req.header("authorization"));
  const result = await callRoute(route, services, caller, {
    params: c.req.param(),
    query: () => readQuery(c.req.queries(), route),
    body: () => readBody(c.req.raw, route),
  });
  if (result === undefined) return c.body(null, 204);
  if (typeof result === "string" || result instanceof ReadableStream) {
    // nosniff stops a browser from rendering a user's file as an HTML page.
    const headers = {
      "content-type": `${route.responseMediaType}; charset=utf-8`,
      "x-content-type-options": "nosniff",
    };
    return new Response(result, { headers });
  }
  return Response.json(result, { status: route.status ?? 200 });
}

export const app = new Hono<{ Bindings: Env }>();

app.use(limitAndDrainBody);
app.use(async (c, next) => {
  if (!c.env.ADMIN_KEY)
    throw new Problem("not_configured", "Whetstone refuses every request until the secret ADMIN_KEY is set.");
  await next();
});

app.get("/health", async (c) => {
  // An invalid setting fails the health check, but the other routes keep working, so that no draft is lost.
  const errors = findSettingErrors(c.env);
  if (errors.length > 0) throw new Problem("not_configured", errors.join(" "));
  await requireWritableStorage(servicesOf(c.env));
  return c.json({ status: "ok" } satisfies ResponseBody<"Health">);
});
app.get(LANGFUSE_PROMPT_PATH, (c) =>
  serveLangfusePrompt(servicesOf(c.env), c.req.raw, c.req.param("name")).catch(async (error: unknown) =>
    langfuseErrorResponse(await errorToProblem(c.env, error)),
  ),
);
app.post("/telegram/webhook", (c) => handleWebhook(servicesOf(c.env), c.req.raw));
for (const route of routes) app.on(route.method, `/v1${route.path}`, (c) => serveRoute(route, c));
// OpenAI's clients call these paths if they default to the Responses API, or if their base URL lacks /v1.
app.on("POST", ["/v1/responses", "/responses", "/chat/completions"], () =>
  chatErrorResponse(
    new Problem(
      "not_found",
      "Whetstone serves only Chat Completions, at /v1/chat/completions. " +
        "Use that API, with a base URL that ends in /v1.",
    ),
  ),
);

// Loaded and built on first use, to keep the Worker's start-up fast.
let cachedOpenApi: object | undefined;
app.get("/openapi.json", async () => {
  cachedOpenApi ??= (await import("./openapi.ts")).openApiDocument(routes);
  return Response.json(cachedOpenApi);
});
app.post("/mcp", async (c) => {
  const services = servicesOf(c.env);
  const caller = await authenticate(services, c.req.header("authorization"));
  return serveMcp(services, caller, c.req.raw);
});

app.route("/", dashboard);

app.notFound(async (c) => {
  const { method, path } = c.req;
  if (path.startsWith("/v1/") || path === "/mcp") await authenticate(servicesOf(c.env), c.req.header("authorization"));
  // Middleware is registered under the method ALL and matches every request, so compare each match's own method.
  const allowedMethods = METHODS.filter((testedMethod) =>
    app.router.match(testedMethod, path)[0].some(([[, route]]) => route.method === testedMethod),
  );
  if (allowedMethods.length === 0 || allowedMethods.includes(method)) {
    throw new Problem("not_found", `There is no ${method} ${path}. The routes are listed at /openapi.json.`);
  }
  const response = problemResponse(
    new Problem("method_not_allowed", `${path} does not take ${method}. Use ${allowedMethods.join(" or ")}.`),
    path,
  );
  response.headers.set("allow", allowedMethods.join(", "));
  return response;
});
app.onError(async (error, c) => problemResponse(await errorToProblem(c.env, error), c.req.path));
