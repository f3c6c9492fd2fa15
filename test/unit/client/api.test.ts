import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { createApi, createClient, WhetstoneError } from "../../../src/client/index.ts";

const problem =
  (status, headers = {}) =>
  () =>
    Response.json(
      { detail: `Fault ${status}.` },
      { status, headers: { "content-type": "application/problem+json", ...headers } },
    );
const json = (body) => () => Response.json(body);
const silence = (init) =>
  new Promise((_, reject) => init.signal.addEventListener("abort", () => reject(init.signal.reason)));
const PROMPT = json({ prompt: "Be kind.", version: 1, assignment: "v1" });

/** A service that gives these replies in turn, and the last one from then on. */
function service(...replies) {
  const calls = [];
  const fetch = async (url, init) => {
    calls.push({ url, ...init, at: Date.now() });
    return replies[Math.min(calls.length, replies.length) - 1](init);
  };
  const options = { url: "https://whetstone.test", key: "secret", fetch };
  return { calls, options, api: createApi(options), client: createClient(options) };
}

/** The value or the error, once every pause has passed. */
async function outcome(promise) {
  const settled = promise.catch((error) => error);
  await vi.runAllTimersAsync();
  return settled;
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

describe("a call", () => {
  it.each(["https://w.test/base", "https://w.test/base/", "https://w.test/base/v1/"])(
    "is addressed from %s",
    async (url) => {
      const { options, calls } = service(PROMPT);
      await createApi({ ...options, url })("GET /skills/{name}/prompt", {
        params: { name: "a/b?c" },
        query: { author: "김 & Co", context: { "to=": "a&b" } },
      });
      expect(calls[0].url).toBe(
        "https://w.test/base/v1/skills/a%2Fb%3Fc/prompt?author=%EA%B9%80+%26+Co&context.to%3D=a%26b",
      );
    },
  );

  it.each(["", ".", "..", undefined])("is not sent with the id %j, which would name another call", async (id) => {
    const { api, calls } = service(json({}));
    await expect(api("DELETE /skills/{name}/cases/{id}", { params: { name: "a", id } })).rejects.toThrow(
      "id: must not",
    );
    expect(calls).toEqual([]);
  });

  it("names a missing or broken setting, and never quotes the key", () => {
    expect(() => createApi({ url: "localhost:8787", key: "k" })).toThrow("WHETSTONE_URL");
    expect(() => createApi({ url: "http://a.test", key: "" })).toThrow("WHETSTONE_KEY");
    expect(() => createApi({ url: "http://a.test", key: "top\nsecret" })).toThrow(/^(?!.*secret).*WHETSTONE_KEY/);
  });

  it("throws the problem's status and detail, without trying again", async () => {
    const { api, calls } = service(problem(422));
    const error = await outcome(api("GET /skills"));
    expect(error).toBeInstanceOf(WhetstoneError);
    expect(error).toMatchObject({ status: 422, detail: "Fault 422.", isTransient: false });
    expect(calls).toHaveLength(1);
  });

  it("is retried by default only if it is a GET", async () => {
    const { api, calls } = service(problem(503));
    await outcome(api("GET /skills"));
    await outcome(api("POST /debates", { body: { task: "Plan." } }));
    expect(calls.map(({ method }) => method)).toEqual(["GET", "GET", "GET", "POST"]);
  });

  it.each([
    ["seconds", () => "7"],
    ["a date", () => new Date(Date.now() + 8000).toUTCString()],
  ])("waits out a Retry-After in %s", async (_, header) => {
    const { client, calls } = service(problem(429, { "retry-after": header() }), json({ id: "d" }));
    expect(await outcome(client.recordDraft({ skill: "a" }, "Hi"))).toEqual({ id: "d" });
    expect(calls[1].at - calls[0].at).toBeGreaterThanOrEqual(7000);
  });

  it("passes a long Retry-After to the caller", async () => {
    const { client, calls } = service(problem(429, { "retry-after": "3600" }));
    expect(await outcome(client.recordFinal("d", "Hi"))).toMatchObject({ status: 429, retryAfterMs: 3_600_000 });
    expect(calls).toHaveLength(1);
  });

  it("times out if the service does not respond", async () => {
    const error = await outcome(service(silence).client.recordFinal("d", "Hi"));
    expect(error).toMatchObject({ status: 0, detail: expect.stringContaining("did not answer within 10 s") });
  });

  it("can be aborted between retries", async () => {
    const { api, calls } = service(problem(503, { "retry-after": "9" }));
    const stop = new AbortController();
    const call = api("GET /skills", { signal: stop.signal }).catch((error) => error);
    await vi.advanceTimersByTimeAsync(100);
    stop.abort("enough");
    expect(await call).toBe("enough");
    expect(calls).toHaveLength(1);
  });

  it.each([
    ["a redirect", () => Response.redirect("https://login.test/", 302), "redirects to https://login.test/"],
    [
      "a login page",
      () => new Response("<p>", { headers: { "content-type": "text/html" } }),
      "not a Whetstone response",
    ],
    ["a bare OK", () => new Response("OK"), "not a Whetstone response"],
  ])("does not take %s for a stored draft", async (_, reply, words) => {
    const { client, calls } = service(reply);
    expect((await outcome(client.recordDraft({ skill: "a" }, "Hi"))).detail).toContain(words);
    expect(calls[0].redirect).toBe("manual");
  });
});

describe("the prompt cache", () => {
  it("caches for 30 seconds for each skill, author and context", async () => {
    const { client, calls } = service(PROMPT);
    await client.getPrompt("a", { author: "x", context: { p: 1, q: "2" } });
    vi.advanceTimersByTime(29_999);
    await client.getPrompt("a", { author: "x", context: { q: 2, p: "1", blank: "" } });
    expect(calls).toHaveLength(1);
    await client.getPrompt("b", { author: "x", context: { p: 1, q: 2 } });
    await client.getPrompt("a", { author: "y", context: { p: 1, q: 2 } });
    await client.getPrompt("a", { author: "x", context: { p: 1 } });
    vi.advanceTimersByTime(1);
    await client.getPrompt("a", { author: "x", context: { p: 1, q: 2 } });
    expect(calls).toHaveLength(5);
  });

  it("times out after two seconds, waits for the cooldown, and then refreshes", async () => {
    const { client, calls } = service(PROMPT, silence, json({ prompt: "New.", version: 2, assignment: "v2" }));
    await client.getPrompt("a");
    vi.advanceTimersByTime(30_000);
    expect(await outcome(client.getPrompt("a"))).toMatchObject({ prompt: "Be kind.", stale: true });
    expect(Date.now() - calls[1].at).toBe(2000);
    expect(await client.getPrompt("a")).toMatchObject({ stale: true });
    vi.advanceTimersByTime(5000);
    expect(await client.getPrompt("a")).toMatchObject({ prompt: "New.", stale: false });
  });

  it.each([{ ok: true }, null, [[]], { prompt: 1 }])("treats the response %j as an outage", async (body) => {
    const { client } = service(PROMPT, json(body));
    await client.getPrompt("a");
    vi.advanceTimersByTime(30_000);
    expect(await client.getPrompt("a")).toMatchObject({ prompt: "Be kind.", stale: true });
    expect(await client.getPrompt("b", { fallback: "Be brief." })).toMatchObject({ prompt: "Be brief." });
    await expect(client.getPrompt("c")).rejects.toThrow(WhetstoneError);
  });

  it.each([401, 403, 404])("forgets the prompt after a %i, also for a later outage", async (status) => {
    const { client } = service(PROMPT, problem(status), problem(503));
    await client.getPrompt("a");
    vi.advanceTimersByTime(30_000);
    expect(await outcome(client.getPrompt("a"))).toMatchObject({ status });
    expect(await outcome(client.getPrompt("a"))).toMatchObject({ status: 503 });
  });

  it("keeps 500 prompts", async () => {
    const { client, calls } = service(PROMPT);
    for (const n of [...Array(501).keys(), 1]) await client.getPrompt("a", { author: `a${n}` });
    expect(calls).toHaveLength(501);
    await client.getPrompt("a", { author: "a0" });
    expect(calls).toHaveLength(502);
  });
});
