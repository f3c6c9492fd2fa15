import { applyD1Migrations } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterEach, beforeEach, expect, vi } from "vitest";
import { FakeModel } from "./fake-model.ts";
import { FakeTelegram } from "./fake-telegram.ts";
import { countFetch, enforceLimits, takeBreaches } from "./limits.ts";
import { model, telegram } from "./worker.ts";

await applyD1Migrations(env.DB, env.MIGRATIONS);
enforceLimits();
const settings = { ...env };

vi.spyOn(globalThis, "fetch").mockImplementation(async (input, init) => {
  countFetch();
  const request = new Request(input, init);
  if (request.url.startsWith(settings.ANTHROPIC_BASE_URL)) return model.handle(request);
  if (request.url.startsWith(settings.TELEGRAM_API_ROOT)) return telegram.handle(request);
  throw new Error(`A test tried to reach ${request.url}`);
});

beforeEach(() => {
  Object.assign(model, new FakeModel());
  Object.assign(telegram, new FakeTelegram());
});

afterEach(async () => {
  vi.useRealTimers();
  for (const name of Object.keys(env)) if (!(name in settings)) delete env[name];
  Object.assign(env, settings);
  expect([...model.faults, ...telegram.faults, ...(await takeBreaches())]).toEqual([]);
});
