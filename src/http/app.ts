import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { z } from "zod";
import { identify, requireSkillAccess } from "../access/caller.ts";
import { dashboard } from "../dashboard/index.ts";
import type { Env } from "../env.ts";
import { skillNameField } from "../fields.ts";
import { MAX_REQUEST_BYTES } from "../limits.ts";
import { Problem } from "../problem.ts";
import { servicesOf } from "../services.ts";
import { handleWebhook } from "../telegram/webhook.ts";
import { checked, readBody, readQuery } from "./input.ts";
import { problemResponse } from "./problems.ts";
import type { Route } from "./route.ts";
import { routes } from "./routes/index.ts";

type AppContext = Context<{ Bindings: Env }>;

const pathParams = z.looseObject({
  name: skillNameField.optional(),
  version: z.coerce.number().int().min(1).optional(),
});

async function serve(route: Route, c: AppContext): Promise<Response> {
  const services = servicesOf(c.env);
  const caller = await identify(services, c.req.header("authorization"));
  if (caller.role === "app" && !route.forApps) {
    throw new Problem(403, "An app key can only fetch prompts, generate and capture. Use the admin key for this.");
  }
  const params = checked(pathParams, c.req.param(), "path");
  if (params.name) requireSkillAccess(caller, params.name);
  const query = route.query && checked(route.query, readQuery(c.req.query()), "query");
  const body = route.body && checked(route.body, await readBody(c.req.raw, route), "body");

  const answer = await route.handle({ services, caller, params, body, query });
  if (answer instanceof Response) return answer;
  return answer === undefined ? c.body(null, 204) : Response.json(answer, { status: route.status ?? 200 });
}

export const app = new Hono<{ Bindings: Env }>();

app.use(async (c, next) => {
  if (!c.env.ADMIN_KEY) throw new Problem(503, "Whetstone refuses every request until the secret ADMIN_KEY is set.");
  await next();
});
app.use(
  bodyLimit({
    maxSize: MAX_REQUEST_BYTES,
    onError: () => {
      throw new Problem(
        413,
        `The request is larger than the limit of ${MAX_REQUEST_BYTES / 2 ** 20} MB. Send less at once.`,
      );
    },
  }),
);

app.get("/health", (c) => c.json({ status: "ok" }));
app.post("/telegram/webhook", (c) => handleWebhook(servicesOf(c.env), c.req.raw));
for (const route of routes) app.on(route.method, `/v1${route.path}`, (c) => serve(route, c));

app.route("/", dashboard);

app.notFound(async (c) => {
  if (c.req.path.startsWith("/v1/")) await identify(servicesOf(c.env), c.req.header("authorization"));
  throw new Problem(404, `There is no ${c.req.method} ${c.req.path}. The calls are listed in docs/api.md.`);
});
app.onError(problemResponse);
