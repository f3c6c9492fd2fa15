import { Hono } from "hono";
import { dashboard } from "../dashboard/index.ts";
import { Problem } from "../lib/errors.ts";
import { authenticate } from "../platform/auth/caller.ts";
import { type Env, servicesOf, type WorkerContext } from "../platform/config/env.ts";
import { findSettingErrors } from "../platform/config/settings.ts";
import { explainError, requireWritableStorage } from "../platform/db/storage.ts";
import { handleWebhook } from "../telegram/webhook.ts";
import { serveMcp } from "./mcp.ts";
import { openApiDocument } from "./openapi.ts";
import { problemResponse } from "./problems.ts";
import { limitBody, readBody, readQuery } from "./request.ts";
import { perform, type Route } from "./route.ts";
import { routes } from "./routes/index.ts";

const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];

async function serve(route: Route, c: WorkerContext): Promise<Response> {
  const services = servicesOf(c.env);
  const caller = await authenticate(services, c.req.header("authorization"));
  const answer = await perform(route, services, caller, {
    params: c.req.param(),
    query: () => readQuery(c.req.queries(), route),
    body: () => readBody(c.req.raw, route),
  });
  if (answer instanceof Response) return answer;
  return answer === undefined ? c.body(null, 204) : Response.json(answer, { status: route.status ?? 200 });
}

export const app = new Hono<{ Bindings: Env }>();

app.use(limitBody);
app.use(async (c, next) => {
  if (!c.env.ADMIN_KEY)
    throw new Problem("not_configured", "Whetstone refuses every request until the secret ADMIN_KEY is set.");
  await next();
});

app.get("/health", async (c) => {
  // Other routes go on, so that a bad setting loses no drafts.
  const faults = findSettingErrors(c.env);
  if (faults.length > 0) throw new Problem("not_configured", faults.join(" "));
  await requireWritableStorage(servicesOf(c.env));
  return c.json({ status: "ok" });
});
app.post("/telegram/webhook", (c) => handleWebhook(servicesOf(c.env), c.req.raw));
for (const route of routes) app.on(route.method, `/v1${route.path}`, (c) => serve(route, c));

// Built on first use, so that the Worker's start does not pay for it.
let openApi: object | undefined;
app.get("/openapi.json", async () => {
  openApi ??= await openApiDocument();
  return Response.json(openApi);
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
  // Middleware matches every path, under the method ALL.
  const allowed = METHODS.filter((one) => app.router.match(one, path)[0].some(([[, route]]) => route.method === one));
  if (allowed.length === 0 || allowed.includes(method)) {
    throw new Problem("not_found", `There is no ${method} ${path}. The calls are listed at /openapi.json.`);
  }
  const response = problemResponse(
    new Problem("method_not_allowed", `${path} does not take ${method}. Use ${allowed.join(" or ")}.`),
  );
  response.headers.set("allow", allowed.join(", "));
  return response;
});
app.onError(async (error, c) => problemResponse(await explainError(c.env, error)));
