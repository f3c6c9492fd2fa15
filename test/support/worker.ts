// What tests in workerd use to act as an app, an owner, the cron and Telegram. A test may change `env`.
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

/** Calls a path under /v1 and gives `{status, body}`. A text or bytes go as they are, with `type`. */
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

/** Like `request`, but expects a 2xx and gives the body. */
export async function api(method, path, body = undefined, options = {}) {
  const answer = await request(method, path, body, options);
  expect(answer.status, JSON.stringify(answer.body)).toBeLessThan(300);
  return answer.body;
}

/** The job once it has ended or needs an answer. */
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

/** Waits for the Telegram message that holds every one of these texts. */
export function messageWith(...texts) {
  return vi.waitUntil(
    () => telegram.messages.find((message) => texts.every((text) => message.text.includes(text))),
    10_000,
  );
}

/** Takes a skill's Durable Object down as a crash would. Its alarm brings it back. */
export async function crash(skill) {
  await runInDurableObject(env.JOBS.getByName(`skill:${skill}`), (_object, state) => state.abort("crash")).catch(
    () => {},
  );
}
