import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { Child } from "hono/jsx";
import { Problem, type ProblemStatus } from "../lib/errors.ts";
import { hasSession } from "../platform/auth/session.ts";
import { servicesOf, type WorkerContext } from "../platform/config/env.ts";
import { skillNameField } from "../platform/config/fields.ts";
import { pageQuery } from "../platform/db/page.ts";
import { explainError } from "../platform/db/storage.ts";
import { hasModel } from "../platform/llm/gateway.ts";
import { countPending } from "../skills/proposals/proposal.ts";
import { Heading } from "./components/blocks.tsx";
import { Unsent } from "./components/forms.tsx";
import { Layout } from "./components/layout.tsx";
import { Notice } from "./components/status.tsx";
import { read, Typed } from "./form-input.ts";
import { withoutCalls } from "./format.ts";
import { SceneContext, type Screen, type View, type Visit } from "./page.ts";
import { askToSignIn } from "./pages/sign-in.tsx";

const PAGE_SIZE = 25;
const NOTICE_COOKIE = "whetstone_notice";

interface Extras {
  banner?: Child;
  status?: ProblemStatus;
  refused?: Typed;
}

/** Shows a page, or does what one of its forms asks. */
export async function serveScreen(screen: Screen, c: WorkerContext): Promise<Response> {
  const typed = c.req.method === "POST" ? await Typed.sentIn(c.req.raw) : undefined;
  if (!(await hasSession(c))) return askToSignIn(c, typed);
  if (typed) return act(screen, c, typed);
  const notice = getCookie(c, NOTICE_COOKIE) && deleteCookie(c, NOTICE_COOKIE);
  return show(screen, c, {
    banner: notice && (
      <Notice tone="good" role="status">
        {notice}
      </Notice>
    ),
  });
}

async function act(screen: Screen, c: WorkerContext, typed: Typed): Promise<Response> {
  try {
    const action = new Map(Object.entries(screen.actions ?? {})).get(typed.intent);
    if (!action) throw new Problem(400, "This page has no such form. Load it again.");
    const visit = visitOf(c);
    const { to = visit.url.pathname + visit.url.search, notice, once } = await action(visit, typed);
    if (once) return await show(screen, c, { banner: once });
    if (notice) setCookie(c, NOTICE_COOKIE, notice, { httpOnly: true, sameSite: "Strict", maxAge: 30 });
    return c.redirect(to, 303);
  } catch (error) {
    const { status, message } = await problemForPage(c, error);
    return show(screen, c, {
      status,
      refused: typed,
      banner: (
        <Notice tone="failed" role="alert">
          {message}
        </Notice>
      ),
    });
  }
}

async function show(screen: Screen, c: WorkerContext, { banner, status, refused }: Extras): Promise<Response> {
  const viewOrError = async (): Promise<View & Extras> => {
    try {
      return await screen.view({ ...visitOf(c), refused });
    } catch (error) {
      const problem = await problemForPage(c, error);
      return { ...errorView(problem), status: problem.status };
    }
  };
  const [view, waiting] = await Promise.all([viewOrError(), countPending(servicesOf(c.env))]);
  const scene = { url: new URL(c.req.url), hasModel: hasModel(c.env), refused };
  return c.html(
    <SceneContext.Provider value={scene}>
      {/* An update would empty the form that was refused. */}
      <Layout {...view} live={view.live && !refused} waiting={waiting} banner={banner}>
        {view.body}
        {refused && <Unsent typed={refused} />}
      </Layout>
    </SceneContext.Provider>,
    status ?? view.status ?? 200,
  );
}

function visitOf(c: WorkerContext): Visit {
  const { name, id = "" } = c.req.param() as Record<string, string | undefined>;
  const query = Object.fromEntries(Object.entries(c.req.query()).filter(([, value]) => value !== ""));
  return {
    services: servicesOf(c.env),
    url: new URL(c.req.url),
    name: name ? read(skillNameField, name, "A skill's name") : "",
    id,
    query,
    page: read(pageQuery, { limit: PAGE_SIZE, cursor: query.cursor }),
  };
}

async function problemForPage(c: WorkerContext, error: unknown): Promise<Problem> {
  const { status, message } = await explainError(c.env, error);
  return new Problem(status, withoutCalls(message));
}

export const missing: Screen = {
  path: "*",
  view: () => Promise.reject(new Problem(404, "There is no page at this address.")),
};

export function errorView({ status, message }: Problem): View {
  const title = status === 404 ? "Not found" : "This page cannot be shown";
  return {
    title,
    body: (
      <Heading title={title} below={message}>
        <a class="button" href="/">
          Go to the overview
        </a>
      </Heading>
    ),
  };
}
