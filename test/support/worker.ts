// Helpers with which tests in workerd act as an app, the admin, the cron and Telegram. A test may change `env`.
import { createScheduledController, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, vi } from "vitest";
import worker from "../../src/worker.ts";
import { FakeModel } from "./fake-model.ts";
import { FakeTelegram } from "./fake-telegram.ts";
import { expectDeclaredResponse } from "./responses.ts";

export const model = new FakeModel();
export const telegram = new FakeTelegram();

export function send(path, init = {}) {
  return worker.fetch(new Request(`http://whetstone.test${path}`, init), env);
}

/** Calls a path under /v1 and returns `{status, body}`. A string or bytes are sent unchanged, as `type`. */
export async function request(
  method,
  path,
  body = undefined,
  { key = "test-admin-key", type = "application/json" } = {},
) {
  const response = await send(`/v1${path}`, {
    method,
    headers: { authorization: `Bearer ${key}`, "content-type": type },
    body: typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
  });
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(await response.arrayBuffer());
  const { status } = response;
  const contentType = response.headers.get("content-type") ?? "";
  const parsed = contentType.includes("json") ? JSON.parse(text) : text;
  if (/[/+]json/.test(contentType)) expectDeclaredResponse(method, path, status, parsed);
  return { status, body: parsed };
}

/** Like `request`, but expects a 2xx and returns the body. */
export async function api(method, path, body = undefined, options = {}) {
  const response = await request(method, path, body, options);
  expect(response.status, JSON.stringify(response.body)).toBeLessThan(300);
  return response.body;
}

/** Waits until the job has ended or needs an answer, and returns it. */
export function finish({ id }) {
  return api("GET", `/jobs/${id}?wait=50`);
}

export function cron(scheduledTime = Date.now()) {
  return worker.scheduled(
    createScheduledController({ scheduledTime: new Date(scheduledTime), cron: "*/10 * * * *" }),
    env,
  );
}

export function webhook(update, secret = "test-webhook-secret") {
  const headers = { "x-telegram-bot-api-secret-token": secret };
  return send("/telegram/webhook", { method: "POST", headers, body: JSON.stringify(update) });
}

/** Waits for the Telegram message that contains all of these texts. */
export function messageWith(...texts) {
  return vi.waitUntil(
    () => telegram.messages.find((message) => texts.every((text) => message.text.includes(text))),
    10_000,
  );
}

/** Aborts a skill's Durable Object, as a crash would. Its alarm restarts it. */
export async function crash(skill) {
  await runInDurableObject(env.JOBS.getByName(`skill:${skill}`), (_object, state) => state.abort("crash")).catch(
    () => {},
  );
}
