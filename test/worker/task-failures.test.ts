import { env } from "cloudflare:workers";
import { describe, expect, it, vi } from "vitest";
import { message, overloaded } from "../support/fake-model.ts";
import {
  ask,
  callsTo,
  criterion,
  failing,
  NOTE,
  REQUEST,
  restart,
  resume,
  STAGES,
  script,
  seedWith,
  stages,
  vague,
  waitForTask,
} from "../support/tasks.ts";
import { api, cron, model } from "../support/worker.ts";

const refusal = () => message("", { stop_reason: "refusal" });

describe("failure", () => {
  it.each(STAGES)(
    "an outage at the %s call fails with its cause, and a resume pays for nothing twice",
    async (stage) => {
      await api("PUT", `/skills/down-${stage}`, { content: "Be brief." });
      script({ [stage]: overloaded });
      const failed = await ask(REQUEST, { skill: `down-${stage}` });
      const reached = STAGES.indexOf(stage);
      expect(failed).toMatchObject({ status: "failed", error: expect.stringContaining("529"), request: REQUEST });
      expect([failed.seed !== null, failed.report !== null]).toEqual([reached > 1, reached > 2]);

      model.requests = [];
      script();
      const task = await resume(failed);
      expect(stages()).toEqual(STAGES.slice(reached));
      expect(task).toMatchObject({ status: "done", error: null, seed: failed.seed ?? {}, report: { score: 1 } });
      expect((await api("GET", `/drafts?skill=down-${stage}`)).items).toHaveLength(1);
    },
  );

  it.each([
    ["is not valid JSON", "Sure! Here is the seed:"],
    ["wrong shape", { goal: "Move the call" }],
    ["cut short", () => message("{", { stop_reason: "max_tokens" })],
    ["has no goal", seedWith([criterion("Is it polite?")], { goal: " " })],
    ["no usable criteria", seedWith([criterion(" "), criterion("", "max_words", "a few")])],
  ])("a seed reply that %s is retried once, and again on a resume", async (cause, reply) => {
    script({ seed: reply });
    const failed = await ask();
    expect(failed).toMatchObject({ status: "failed", seed: null, report: null, error: expect.stringContaining(cause) });
    expect(stages()).toEqual(["interview", "seed", "seed"]);
    script({ seed: [reply, seedWith([criterion("Is it polite?")])] });
    expect((await resume(failed)).status).toBe("done");
  });

  it("stores no part of a truncated result, and raises the token limit on each retry", async () => {
    script({ execute: () => message("Hi", { stop_reason: "max_tokens" }) });
    const failed = await ask(REQUEST, { max_tokens: 5 });
    expect(failed).toMatchObject({
      status: "failed",
      report: null,
      error: expect.stringContaining("higher token limit"),
    });
    await resume(failed);
    expect(callsTo("execute").map(({ body }) => body.max_tokens)).toEqual([4005, 8010, 16_020, 32_040]);
  });

  it("keeps the result and gives no score if a judge's reply is unusable", async () => {
    script({ judge: [...Array(5).fill({ items: [] }), failing()] });
    const failed = await resume(await ask());
    expect(failed).toMatchObject({ status: "failed", error: expect.stringContaining("no verdict") });
    expect(failed.report).toMatchObject({ result: NOTE, verdict: "unscored", score: null });
    expect(failed.report.criteria.map(({ result }) => result)).toEqual(["PASS", null, null]);
    expect((await resume(failed)).report.score).toBe(1);
    expect(stages()).toEqual([...STAGES, ...Array(5).fill("judge")]);
  });

  it("asks a missing judge again only where that judge could change a verdict", async () => {
    script({ judge: [refusal, failing()] });
    expect((await ask(REQUEST, { judges: 3 })).report).toMatchObject({ verdict: "met" });

    model.requests = [];
    script({ judge: [refusal, failing(), failing("c3")] });
    const split = await ask(REQUEST, { judges: 3 });
    expect(split.report.criteria.map(({ result }) => result)).toEqual(["PASS", "PASS", null]);
    expect((await resume(split)).report).toMatchObject({ verdict: "short" });
    expect(callsTo("judge")).toHaveLength(4);
  });

  it("repeats only the call in flight after a crash", async () => {
    script({ execute: [() => scheduler.wait(20_000), NOTE] });
    const task = await api("POST", "/tasks", { request: REQUEST });
    await vi.waitUntil(() => stages().includes("execute"), 10_000);
    await restart(task);
    await cron(Date.now() + 3_600_000);
    expect((await waitForTask(task)).status).toBe("done");
    expect(stages()).toEqual(["interview", "seed", "execute", "execute", "judge"]);
  });

  it("keeps a request that came before the model key", async () => {
    env.ANTHROPIC_API_KEY = "";
    const failed = await ask();
    expect(failed).toMatchObject({
      status: "failed",
      request: REQUEST,
      error: expect.stringContaining("ANTHROPIC_API_KEY"),
    });
    env.ANTHROPIC_API_KEY = "test-model-key";
    script();
    expect((await resume(failed)).status).toBe("done");
  });

  it("stops at its budget, and resumes with a larger one", async () => {
    script();
    const failed = await ask(REQUEST, { budget_usd: 0.1 });
    expect(failed).toMatchObject({ status: "failed", error: expect.stringContaining("budget") });
    expect((await resume(failed, { budget_usd: 1 })).status).toBe("done");
    expect(stages()).toEqual(STAGES);
  });

  it("can be cancelled in its interview, and resumed there", async () => {
    script({ interview: vague("Who?") });
    const task = await ask("Write");
    await api("POST", `/jobs/${task.id}/cancel`);
    expect(await waitForTask(task)).toMatchObject({
      status: "failed",
      questions: [],
      error: expect.stringContaining("cancelled"),
    });
    expect(await resume(task)).toMatchObject({ status: "needs_answer", questions: ["Who?"] });
    expect(stages()).toEqual(["interview"]);
  });
});
