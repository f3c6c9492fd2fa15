import { Hono, type MiddlewareHandler } from "hono";
import { every } from "hono/combine";
import { csrf } from "hono/csrf";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { Problem } from "../lib/errors.ts";
import type { Env, WorkerContext } from "../platform/config/env.ts";
import { assets } from "./assets/index.ts";
import type { Screen } from "./page.ts";
import { debates } from "./pages/debates.tsx";
import { allDrafts, draft, skillDrafts } from "./pages/drafts.tsx";
import { job, jobList } from "./pages/job/job.tsx";
import { keys } from "./pages/keys.tsx";
import { newSkill, overview } from "./pages/overview.tsx";
import { proposal, proposalList } from "./pages/proposals.tsx";
import { outputs } from "./pages/run/outputs.tsx";
import { showSignIn, signIn, signOut } from "./pages/sign-in.tsx";
import { archivedChampion, champion } from "./pages/skill/champion.tsx";
import { checks } from "./pages/skill/checks.tsx";
import { improve } from "./pages/skill/improve.tsx";
import { write } from "./pages/skill/new-draft.tsx";
import { settings } from "./pages/skill/settings.tsx";
import { summary } from "./pages/skill/summary.tsx";
import { trial, trials } from "./pages/skill/trials.tsx";
import { edit, versions } from "./pages/skill/versions.tsx";
import { task, taskList } from "./pages/tasks.tsx";
import { missing, serveScreen } from "./serve.tsx";

const [NONE, SELF] = [["'none'"], ["'self'"]];

const headers = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    formAction: SELF,
    baseUri: NONE,
    frameAncestors: NONE,
  },
  // With no referrer at all, a browser would also hide the Origin of our own forms.
  referrerPolicy: "same-origin",
  xFrameOptions: "DENY",
  strictTransportSecurity: false,
});

const checkOrigin = csrf();

const ownFormsOnly: MiddlewareHandler = async (c, next) => {
  await checkOrigin(c, async () => {}).catch((error: unknown) => {
    const refusal = new Problem(403, "This form was sent from another site. Open the dashboard and send it there.");
    throw error instanceof HTTPException ? refusal : error;
  });
  c.header("cache-control", "no-store");
  await next();
};

/** What every page gets: a strict content security policy, no caching, and no posts from other sites. */
export const guard: MiddlewareHandler = every(headers, ownFormsOnly);

/** Every page that needs a session. */
export const screens: Screen[] = [
  ...[overview, newSkill, keys],
  ...[summary, edit, versions, checks, improve, settings, trials, trial],
  ...[proposalList, proposal],
  ...[allDrafts, skillDrafts, draft, write],
  ...[jobList, job, outputs],
  ...[champion, archivedChampion, debates],
  ...[taskList, task],
];

export const dashboard = new Hono<{ Bindings: Env }>();

for (const { path, type, content } of Object.values(assets)) {
  dashboard.get(path, (c) =>
    c.body(content, 200, {
      "content-type": `${type}; charset=utf-8`,
      "cache-control": "public, max-age=31536000, immutable",
      "x-content-type-options": "nosniff",
    }),
  );
}

dashboard.get("/sign-in", guard, showSignIn);
dashboard.post("/sign-in", guard, signIn);
dashboard.post("/sign-out", guard, signOut);
for (const screen of screens) dashboard.on(["GET", "POST"], screen.path, guard, (c) => serveScreen(screen, c));

// A browser that strays gets a page. Everything else gets the API's own answer.
dashboard.use(
  async (c, next) => (isStrayBrowser(c) ? next() : c.notFound()),
  guard,
  (c) => serveScreen(missing, c),
);

function isStrayBrowser({ req }: WorkerContext): boolean {
  return req.method === "GET" && Boolean(req.header("accept")?.includes("text/html")) && !req.path.startsWith("/v1/");
}
