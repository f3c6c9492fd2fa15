// Signing in to and out of the dashboard, with the admin key or a single-use link.

import { matchesSecret } from "../../platform/auth/caller.ts";
import { endSession, hasSession, startSession, startSessionFromLink } from "../../platform/auth/session.ts";
import type { WorkerContext } from "../../platform/config/env.ts";
import { Card } from "../components/blocks.tsx";
import { RejectedInputCard } from "../components/forms.tsx";
import { Brand, Document } from "../components/layout.tsx";
import { Notice } from "../components/status.tsx";
import { FormValues } from "../form-input.ts";
import { withQuery } from "../page.ts";

const WRONG_KEY_MESSAGE = "That is not the admin key. An app key cannot sign in.";
/** The name of the admin key's field when the sign-in page resubmits another form. */
const RESUBMIT_KEY_FIELD = "admin_key";

/** Restricts the redirect after sign-in to this site, to prevent an open redirect. */
function sameOriginPath(c: WorkerContext, next = "/"): string {
  const current = new URL(c.req.url);
  const url = URL.parse(next, current.origin);
  return url?.origin === current.origin && /^\/(?!\/)/.test(url.pathname) ? url.pathname + url.search : "/";
}

async function renderSignIn(
  c: WorkerContext,
  next: string,
  error?: string,
  unsavedForm?: FormValues,
): Promise<Response> {
  return c.html(
    <Document title="Sign in">
      <main class="centered">
        <Brand />
        <h1 class="visually-hidden">Sign in to Whetstone</h1>
        {error && (
          <Notice tone="failed" role="alert">
            {error}
          </Notice>
        )}
        <Card
          title="Sign in"
          hint="The admin key is the ADMIN_KEY that you deployed with. Local mode prints it at startup."
        >
          <form method="post" action={unsavedForm ? next : withQuery("/sign-in", { next })} class="stack tight">
            {[...(unsavedForm?.values ?? [])].map(([name, value]) => (
              <input type="hidden" name={name} value={value} />
            ))}
            <label class="field">
              <span>Admin key</span>
              <input
                type="password"
                name={unsavedForm ? RESUBMIT_KEY_FIELD : "key"}
                autocomplete="current-password"
                required
              />
            </label>
            <div>
              <button type="submit" class="primary">
                {unsavedForm ? "Sign in and continue" : "Sign in"}
              </button>
            </div>
          </form>
        </Card>
        {unsavedForm && <RejectedInputCard form={unsavedForm} />}
      </main>
    </Document>,
    error ? 401 : 200,
  );
}

/**
 * Returns undefined if the person is signed in, and otherwise the sign-in page or a redirect to it. If a signed-out
 * person submitted a form, the sign-in page includes that form's values, so that signing in also resubmits the form.
 */
export async function requireSession(c: WorkerContext, form?: FormValues): Promise<Response | undefined> {
  const key = form?.optionalText(RESUBMIT_KEY_FIELD);
  form?.values.delete(RESUBMIT_KEY_FIELD);
  if (await hasSession(c)) return undefined;
  if (matchesSecret(key, c.env.ADMIN_KEY) && (await startSession(c))) return undefined;
  const next = sameOriginPath(c, c.req.url);
  // Browsers do not let a page prefill a file input, so an upload cannot be resubmitted.
  if (form?.files.size) return renderSignIn(c, next, "You are signed out. Sign in, and then choose the file again.");
  // A download request is not resubmitted either: the browser would save the file but stay on the sign-in page.
  if (form?.intent === "download") return renderSignIn(c, next, "You are signed out. Sign in, and then download it.");
  if (form)
    return renderSignIn(c, next, key ? WRONG_KEY_MESSAGE : "You are signed out, so nothing was changed yet.", form);
  return c.redirect(withQuery("/sign-in", { next: next === "/" ? null : next }), 303);
}

export async function showSignIn(c: WorkerContext): Promise<Response> {
  const token = c.req.query("token");
  const next = sameOriginPath(c, c.req.query("next"));
  // Hono also routes HEAD requests here, and a link checker must not use up the single-use link.
  const isSignedInByLink = token && c.req.method === "GET" && (await startSessionFromLink(c, token));
  if (isSignedInByLink || (await hasSession(c))) return c.redirect(next, 303);
  return renderSignIn(c, next, token && "This link has been used or has expired. Sign in with the admin key.");
}

export async function signIn(c: WorkerContext): Promise<Response> {
  const next = sameOriginPath(c, c.req.query("next"));
  const form = await FormValues.fromRequest(c.req.raw);
  if (!matchesSecret(form.optionalText("key"), c.env.ADMIN_KEY)) {
    return renderSignIn(c, next, WRONG_KEY_MESSAGE);
  }
  await startSession(c);
  return c.redirect(next, 303);
}

export async function signOut(c: WorkerContext): Promise<Response> {
  await endSession(c);
  return c.redirect("/sign-in", 303);
}
