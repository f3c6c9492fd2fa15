// Runs before each test file in workerd. The tests of one file share their storage.
import { env } from "cloudflare:workers";
import { afterEach, beforeEach, expect, vi } from "vitest";
import { answerChat } from "./fake-chat.ts";
import { FakeModel } from "./fake-model.ts";
import { FakeTelegram } from "./fake-telegram.ts";
import { countFetch, takeViolations } from "./limits.ts";
import { resetState, restoreEnv, unwrapPrototypes } from "./runtime.ts";
import { model, telegram } from "./worker.ts";

function resetFakes() {
  Object.assign(model, new FakeModel());
  Object.assign(telegram, new FakeTelegram());
}

vi.useRealTimers();
restoreEnv();
await resetState();
resetFakes();

const { ANTHROPIC_BASE_URL, TELEGRAM_API_ROOT } = env;
vi.spyOn(globalThis, "fetch").mockImplementation(async (input, init) => {
  countFetch();
  const request = new Request(input, init);
  if (request.url.startsWith(ANTHROPIC_BASE_URL)) return model.handle(request);
  if (request.url.startsWith(TELEGRAM_API_ROOT)) return telegram.handle(request);
  const chatReply = answerChat(model, request);
  if (chatReply) return chatReply;
  throw new Error(`A test tried to reach ${request.url}`);
});

beforeEach(resetFakes);

afterEach(async () => {
  vi.useRealTimers();
  restoreEnv();
  unwrapPrototypes();
  expect([...model.invalidRequests, ...telegram.invalidRequests, ...(await takeViolations())]).toEqual([]);
});
