// Handles a request for any dashboard page: checks the session, runs a submitted form's action, and renders the page.

import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { Child } from "hono/jsx";
import { Problem, type ProblemStatus } from "../lib/errors.ts";
import { servicesOf, type WorkerContext } from "../platform/config/env.ts";
import { skillNameField } from "../platform/config/fields.ts";
import { pageQuery } from "../platform/db/page.ts";
import { errorToProblem } from "../platform/db/storage.ts";
import { hasModel } from "../platform/llm/gateway.ts";
import { countPending } from "../skills/proposals/proposal.ts";
import { Heading } from "./components/blocks.tsx";
import { RejectedInputCard } from "./components/forms.tsx";
import { Layout } from "./components/layout.tsx";
import { Notice } from "./components/status.tsx";
import { type FieldLabels, FormError, replaceFieldNamesWithLabels } from "./form-errors.ts";
import { FormValues, parseInput } from "./form-input.ts";
import { type DashboardPage, type PageRequest, type PageView, RenderContext, type RenderState } from "./page.ts";
import { requireSession } from "./pages/sign-in.tsx";

const PAGE_SIZE = 25;
const NOTICE_COOKIE = "whetstone_notice";
const SAVED_FORM_KEY_COOKIE = "whetstone_saved";
/** A flash cookie carries a value across the redirect that follows a form submission. */
const FLASH_COOKIE_OPTIONS = { httpOnly: true, sameSite: "Strict", maxAge: 30 } as const;

interface RenderOptions {
  banner?: Child;
  /** The next step of a form that has several steps. It is passed to the page's view. */
  nextStep?: Child;
  /**
   * Identifies the form that has just been saved. The script assets/unsaved.js backs up typed text in the browser, and
   * uses this key to delete that form's backup.
   */
  savedFormKey?: string;
  /** Set if a submitted form failed. The page is then shown again, with the error and the submitted values. */
  rejection?: { form: FormValues; problem: Problem };
}

/** Renders a page on GET, and runs the action of one of its forms on POST. */
export async function servePage(page: DashboardPage, c: WorkerContext): Promise<Response> {
  const form = c.req.method === "POST" ? await FormValues.fromRequest(c.req.raw) : undefined;
  const signInPage = await requireSession(c, form);
  if (signInPage) return signInPage;
  if (form) return handleForm(page, c, form);
  // `deleteCookie` returns the value of the cookie that it deletes.
  const [notice, savedFormKey] = [NOTICE_COOKIE, SAVED_FORM_KEY_COOKIE].map(
    (name) => getCookie(c, name) && deleteCookie(c, name),
  );
  return renderPage(page, c, {
    savedFormKey,
    banner: notice && (
      <Notice tone="good" role="status">
        {notice}
      </Notice>
    ),
  });
}

async function handleForm(page: DashboardPage, c: WorkerContext, form: FormValues): Promise<Response> {
  try {
    // `intent` is a hidden field that says which of the page's forms was submitted.
    const action = new Map(Object.entries(page.actions ?? {})).get(form.intent);
    if (!action) throw new Problem("malformed_request", "This page has no such form. Reload the page and try again.");
    const request = parseRequest(c);
    const {
      redirect = request.url.pathname + request.url.search,
      notice,
      oneTimeContent,
      nextStep,
      download,
    } = await action(request, form);
    if (download) {
      const disposition = `attachment; filename="${download.name}"`;
      return c.body(download.body, 200, { "content-type": download.type, "content-disposition": disposition });
    }
    const savedFormKey = form.optionalText("form_key");
    // `oneTimeContent` is a secret that is shown only once. Neither it nor `nextStep` is carried across a redirect.
    if (oneTimeContent || nextStep)
      return await renderPage(page, c, { banner: oneTimeContent, nextStep, savedFormKey });
    if (notice) setCookie(c, NOTICE_COOKIE, notice, FLASH_COOKIE_OPTIONS);
    if (savedFormKey) setCookie(c, SAVED_FORM_KEY_COOKIE, savedFormKey, FLASH_COOKIE_OPTIONS);
    return c.redirect(redirect, 303);
  } catch (error) {
    return renderPage(page, c, { rejection: { form, problem: await errorToProblem(c.env, error) } });
  }
}

/**
 * Builds an error message that refers to the form's fields by their visible labels. A field's label is only known once
 * the field is rendered, so this function renders the page an extra time to collect the labels.
 */
async function describeRejection(problem: Problem, body: Child, context: RenderState): Promise<string> {
  const labels: FieldLabels = new Map();
  await (
    <RenderContext.Provider value={{ ...context, fieldLabels: labels }}>{body}</RenderContext.Provider>
  ).toString();
  return problem instanceof FormError ? problem.describe(labels) : replaceFieldNamesWithLabels(problem.message, labels);
}

async function renderPage(
  page: DashboardPage,
  c: WorkerContext,
  { banner, nextStep, savedFormKey, rejection }: RenderOptions,
): Promise<Response> {
  const rejectedForm = rejection?.form;
  const loadViewOrError = async (): Promise<PageView & { status?: ProblemStatus }> => {
    try {
      return await page.view({ ...parseRequest(c), rejectedForm, nextStep });
    } catch (error) {
      const problem = await errorToProblem(c.env, error);
      return { ...errorView(problem), status: problem.status };
    }
  };
  const [view, pendingCount] = await Promise.all([loadViewOrError(), countPending(servicesOf(c.env))]);
  const invalidFields =
    rejection?.problem instanceof FormError ? rejection.problem.errors.flatMap(({ path }) => path) : [];
  const context = { url: new URL(c.req.url), hasModel: hasModel(c.env), rejectedForm, invalidFields };
  const alert = rejection && (
    <Notice tone="failed" role="alert">
      {await describeRejection(rejection.problem, view.body, context)}
    </Notice>
  );
  return c.html(
    <RenderContext.Provider value={context}>
      {/* Auto-refresh would clear the values of a rejected form. */}
      <Layout
        {...view}
        {...{ pendingCount, savedFormKey }}
        autoRefresh={view.autoRefresh && !rejectedForm}
        banner={alert ?? banner}
      >
        {rejectedForm && <RejectedInputCard form={rejectedForm} />}
        {view.body}
      </Layout>
    </RenderContext.Provider>,
    rejection?.problem.status ?? view.status ?? 200,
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
