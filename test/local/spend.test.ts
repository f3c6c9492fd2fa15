// What only real connections show.
import { expect, it, onTestFinished, vi } from "vitest";
import { serveLoopback } from "../../bench/loopback.ts";
import { startServer } from "../../bench/server.ts";
import { serveModel } from "../support/cli.ts";
import { interruptedStream } from "../support/fake-model.ts";

async function setUp(settingsFor = async (_model) => ({})) {
  const model = await serveModel();
  onTestFinished(model.close);
  const server = await startServer({ ...model.settings, ...(await settingsFor(model)) });
  onTestFinished(server.close);
  await server.call("PUT", "/v1/skills/mail", { content: "Write." });
  const generate = (body = {}, signal = undefined) =>
    fetch(`${server.url}/v1/skills/mail/generate`, {
      method: "POST",
      headers: { authorization: `Bearer ${server.key}`, "content-type": "application/json" },
      body: JSON.stringify({ input: "Go", ...body }),
      signal,
    });
  const costs = async () => (await server.call("GET", "/v1/spend/calls")).items.map(({ cost_usd }) => cost_usd);
  return { model, server, generate, costs };
}

it("charges for a connection that is lost, and not for one that is never made", async () => {
  const { model, generate, costs } = await setUp();
  const invalidRequests = [
    () => interruptedStream("drop"),
    () => new Response(new ReadableStream({ pull: (stream) => stream.error() })),
  ];
  model.respond = () => invalidRequests.shift()?.() ?? "Hi";
  expect((await generate()).status).toBe(201);
  const [whole, beforeHeaders, inMidStream] = await costs();
  expect(whole).toBeLessThan(0.001);
  expect(Math.min(beforeHeaders, inMidStream)).toBeGreaterThan(0.08);

  model.close();
  expect((await generate()).status).toBe(503);
  // The first of the three tries may go into a kept connection that has just closed.
  expect((await costs()).slice(0, 2)).toEqual([0, 0]);
});

it("keeps a generated draft whose caller has disconnected", async () => {
  const { model, server, generate } = await setUp();
  const caller = new AbortController();
  model.respond = async () => {
    caller.abort();
    await server.call("GET", "/v1/skills");
    return "Paid for";
  };
  await expect(generate({ id: "left" }, caller.signal)).rejects.toThrow();
  await vi.waitFor(async () => expect((await server.call("GET", "/v1/drafts/left")).ai_draft).toBe("Paid for"), 20_000);
  expect((await generate({ id: "left" })).status).toBe(201);
  expect(model.requests).toHaveLength(1);
});

it("follows an endpoint's redirect", async () => {
  const { generate } = await setUp(async (model) => {
    const proxy = await serveLoopback((path, body, headers) =>
      path.startsWith("/old")
        ? new Response(null, { status: 307, headers: { location: path.slice(4) } })
        : model.handle({ headers, json: () => body }),
    );
    onTestFinished(proxy.close);
    return { ANTHROPIC_BASE_URL: `${proxy.url}/old` };
  });
  expect((await generate()).status).toBe(201);
});

it("does not send the model key to another origin after a redirect", async () => {
  const received = [];
  const { generate } = await setUp(async () => {
    const other = await serveLoopback((_path, _body, headers) => {
      received.push([...headers.values()].join());
      return new Response(null, { status: 401 });
    });
    const proxy = await serveLoopback(() => new Response(null, { status: 307, headers: { location: other.url } }));
    for (const { close } of [other, proxy]) onTestFinished(close);
    return { ANTHROPIC_BASE_URL: proxy.url };
  });
  await generate();
  expect(received).toEqual([expect.not.stringContaining("test-model-key")]);
});
