// Acts as a signed-in browser: opens the dashboard's pages and submits their forms.
import { env } from "cloudflare:workers";
import { expect, onTestFinished } from "vitest";
import { send } from "./worker.ts";

export const ORIGIN = "http://whetstone.test";
export const cookieOf = (response) => response.headers.getSetCookie()[0]?.split(";")[0];
export const post = (path, fields, headers = {}) =>
  send(path, { method: "POST", body: new URLSearchParams(fields), headers: { origin: ORIGIN, ...headers } });
export const session = async () => ({ cookie: cookieOf(await post("/sign-in", { key: "test-admin-key" })) });

export async function open(path) {
  const response = await send(path, { headers: { ...(await session()), accept: "text/html" } });
  return { status: response.status, html: await response.text() };
}

export async function submit(path, fields) {
  const response = await post(path, fields, await session());
  return { status: response.status, to: response.headers.get("location"), html: await response.text() };
}

export function withoutModelKey() {
  const key = env.ANTHROPIC_API_KEY;
  env.ANTHROPIC_API_KEY = "";
  onTestFinished(() => {
    env.ANTHROPIC_API_KEY = key;
  });
}

/** The hidden fields of the page's first form with this intent. */
export function hiddenFields(html, intent) {
  const form = html.split("<form").find((part) => part.includes(`name="intent" value="${intent}"`));
  expect(form, `The page has no form "${intent}"`).toBeDefined();
  return Object.fromEntries(
    [...form.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map(([, ...field]) => field),
  );
}

/** Opens a page, and returns a function that submits one of its forms along with the form's hidden fields. */
export async function formOn(path, intent) {
  const hidden = hiddenFields((await open(path)).html, intent);
  return (fields = {}) => submit(path, { ...hidden, ...fields });
}

export const alertOf = ({ html }) => /role="alert"><div>(.*?)<\/div>/s.exec(html)?.[1].replaceAll("&quot;", '"');

export const fill = async (path, { intent, ...fields }) => (await formOn(path, intent))(fields);
