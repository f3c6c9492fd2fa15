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
import { UnsavedInput } from "./components/forms.tsx";
import { Layout } from "./components/layout.tsx";
import { Notice } from "./components/status.tsx";
import { FormValues, parseInput } from "./form-input.ts";
import { type DashboardPage, type PageRequest, type PageView, RenderContext } from "./page.ts";
import { askToSignIn } from "./pages/sign-in.tsx";

const PAGE_SIZE = 25;
const NOTICE_COOKIE = "whetstone_notice";

interface RenderOptions {
  banner?: Child;
  status?: ProblemStatus;
  rejectedForm?: FormValues;
}

/** Renders a page on GET, and runs the action of one of its forms on POST. */
export async function servePage(page: DashboardPage, c: WorkerContext): Promise<Response> {
  const form = c.req.method === "POST" ? await FormValues.fromRequest(c.req.raw) : undefined;
  if (!(await hasSession(c))) return askToSignIn(c, form);
  if (form) return handleForm(page, c, form);
  const notice = getCookie(c, NOTICE_COOKIE) && deleteCookie(c, NOTICE_COOKIE);
  return renderPage(page, c, {
    banner: notice && (
      <Notice tone="good" role="status">
        {notice}
      </Notice>
    ),
  });
}

async function handleForm(page: DashboardPage, c: WorkerContext, form: FormValues): Promise<Response> {
  try {
    const action = new Map(Object.entries(page.actions ?? {})).get(form.intent);
    if (!action) throw new Problem("malformed_request", "This page has no such form. Reload the page and try again.");
    const request = parseRequest(c);
    const {
      redirect = request.url.pathname + request.url.search,
      notice,
      oneTimeContent,
    } = await action(request, form);
    if (oneTimeContent) return await renderPage(page, c, { banner: oneTimeContent });
    if (notice) setCookie(c, NOTICE_COOKIE, notice, { httpOnly: true, sameSite: "Strict", maxAge: 30 });
    return c.redirect(redirect, 303);
  } catch (error) {
    const { status, message } = await explainError(c.env, error);
    return renderPage(page, c, {
      status,
      rejectedForm: form,
      banner: (
        <Notice tone="failed" role="alert">
          {message}
        </Notice>
      ),
    });
  }
}

async function renderPage(
  page: DashboardPage,
  c: WorkerContext,
  { banner, status, rejectedForm }: RenderOptions,
): Promise<Response> {
  const viewOrError = async (): Promise<PageView & RenderOptions> => {
    try {
      return await page.view({ ...parseRequest(c), rejectedForm });
    } catch (error) {
      const problem = await explainError(c.env, error);
      return { ...errorView(problem), status: problem.status };
    }
  };
  const [view, pendingCount] = await Promise.all([viewOrError(), countPending(servicesOf(c.env))]);
  const context = { url: new URL(c.req.url), hasModel: hasModel(c.env), rejectedForm };
  return c.html(
    <RenderContext.Provider value={context}>
      {/* Auto-refresh would clear the values of a rejected form. */}
      <Layout {...view} autoRefresh={view.autoRefresh && !rejectedForm} pendingCount={pendingCount} banner={banner}>
        {view.body}
        {rejectedForm && <UnsavedInput form={rejectedForm} />}
      </Layout>
    </RenderContext.Provider>,
    status ?? view.status ?? 200,
  );
}

function parseRequest(c: WorkerContext): PageRequest {
  const { name, id = "" } = c.req.param() as Record<string, string | undefined>;
  const query = Object.fromEntries(Object.entries(c.req.query()).filter(([, value]) => value !== ""));
  return {
    services: servicesOf(c.env),
    url: new URL(c.req.url),
    name: name ? parseInput(skillNameField, name, "A skill's name") : "",
    id,
    query,
    pagination: parseInput(pageQuery, { limit: PAGE_SIZE, cursor: query.cursor }),
  };
}

export const notFoundPage: DashboardPage = {
  path: "*",
  view: () => Promise.reject(new Problem("not_found", "There is no page at this address.")),
};

function errorView({ status, message }: Problem): PageView {
  const title = status === 404 ? "Not found" : "This page cannot be shown";
  return {
    title,
    body: (
      <Heading title={title} subtitle={message}>
        <a class="button" href="/">
          Go to the overview
        </a>
      </Heading>
    ),
  };
}
