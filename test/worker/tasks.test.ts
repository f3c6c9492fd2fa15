import { env } from "cloudflare:workers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { servicesOf } from "../../src/platform/config/env.ts";
import { layerName } from "../../src/skills/layers.ts";
import { saveSkill } from "../../src/skills/publish.ts";
import {
  answer,
  ask,
  callsTo,
  criterion,
  failing,
  NOTE,
  REQUEST,
  rated,
  restart,
  STAGES,
  script,
  seedWith,
  stages,
  vague,
  waitForTask,
} from "../support/tasks.ts";
import { api, cron, model, request } from "../support/worker.ts";

describe("the interview", () => {
  it.each([
    ["Hi there!", "Hello! What shall I write?"],
    ["안녕하세요!", "안녕하세요! 무엇을 써 드릴까요?"],
  ])("answers the conversation %s plainly, in one call", async (said, reply) => {
    script({ interview: { ...rated(0), kind: "Conversation", reply } });
    const task = await ask(said);
    expect(task).toMatchObject({ status: "done", questions: [], seed: null });
    expect(task.report).toMatchObject({ verdict: "conversation", result: reply, score: null, criteria: [] });
    expect(stages()).toEqual(["interview"]);
  });

  it("asks for the answer to a conversation where the model left it out", async () => {
    script({ interview: { ...rated(0), kind: "conversation" }, execute: "Hello!" });
    const first = await ask("Hi, I am Jo");
    expect(first.report.result).toBe("Hello!");
    await ask("How are you?", { follows: first.id });
    expect(callsTo("execute")[1].user).toContain("Hi, I am Jo");
  });

  it("asks about a vague request, and builds on the answer", async () => {
    script({
      interview: [vague("Who is it for?", " ", "Who is it for?", "How long?", "What tone?", "Why?"), rated(0.8)],
    });
    const asked = await ask("Write something");
    expect(asked).toMatchObject({ status: "needs_answer", round: 1, seed: null, report: null });
    expect(asked.questions).toEqual(["Who is it for?", "How long?", "What tone?"]);

    const task = await answer(asked, "For Mina, about Friday");
    expect(task).toMatchObject({ status: "done", questions: [], round: null, seed: { ambiguity: 0.2 } });
    expect(task.interview).toMatchObject([{ ambiguity: 0.79, answer: "For Mina, about Friday" }, { answer: null }]);
    for (const { user } of model.requests.slice(1)) expect(user).toContain("For Mina, about Friday");
  });

  it("continues after three rounds that clarify nothing, and states its assumptions, in Korean", async () => {
    const seed = seedWith([criterion("공손한가요?")], {
      goal: "안내문 작성",
      assumptions: ["독자는 고객이라고 가정했습니다."],
    });
    script({ interview: vague("누가 읽나요?"), seed, execute: "고객님, 안녕하세요." });
    let task = await ask("뭐 좀 써 줘");
    for (const round of [1, 2, 3]) {
      expect(task).toMatchObject({ status: "needs_answer", round, questions: ["누가 읽나요?"] });
      task = await answer(task, "글쎄요");
    }
    expect(task).toMatchObject({ status: "done", seed: { ambiguity: 0.79, assumptions: seed.assumptions } });
    expect(task.report).toMatchObject({ assumptions: seed.assumptions, summary: "기준 1개를 모두 충족했습니다." });
    expect(callsTo("seed")[0].user).toContain("<open_questions>\n- 누가 읽나요?");
  });

  it("names what was left open where the model states no assumption", async () => {
    script({ interview: vague("Who is it for?") });
    const { report } = await ask("Write something", { max_interview_rounds: 0 });
    expect(report.assumptions).toEqual([
      "This question was not answered, so the model chose an answer: Who is it for?",
    ]);
  });

  it("asks about the least clear aspects where the model has no question", async () => {
    script({ interview: rated(9, 4, 2) });
    expect((await ask("보고서 써 줘")).questions).toEqual([
      expect.stringContaining("꼭 들어가야"),
      expect.stringContaining("누가 읽을"),
    ]);
  });

  it.each([[undefined], ["Anything"]])("ends when the person says to go on, with the answer %s", async (text) => {
    script({ interview: vague("Who is it for?") });
    expect((await answer(await ask("Write something"), text, { go_on: true })).status).toBe("done");
  });

  it("takes a chatty answer as part of the task", async () => {
    script({ interview: [vague("Who?"), { ...rated(0.9), kind: "conversation", reply: "You are welcome!" }] });
    expect((await answer(await ask("Write something"), "Mina, thanks!")).report.result).toBe(NOTE);
  });

  it("survives a restart unanswered, and holds up no other work on its skill", async () => {
    await api("PUT", "/skills/waits", { content: "Be brief." });
    script({ interview: [vague("Who?"), rated(1)] });
    const waiting = await ask("Write something", { skill: "waits" });
    await restart(waiting);
    await cron(Date.now() + 3_600_000);
    expect((await ask(REQUEST, { skill: "waits" })).status).toBe("done");
    expect(await waitForTask(waiting)).toEqual(waiting);

    await api("PUT", "/skills/waits", { content: "Be warm." });
    const { report } = await answer(waiting, "Mina");
    expect(stages()).toEqual(["interview", ...STAGES, ...STAGES]);
    expect(callsTo("execute")[1].system).toBe("Be warm.");
    expect((await api("GET", `/drafts/${report.draft_id}`)).version).toBe(2);
  });

  it("takes one of several answers that come at once", async () => {
    script({ interview: [vague("Who?"), rated(1)] });
    const { id } = await ask("Write something");
    const names = ["Mina", "Jo", "Sam"];
    const sent = await Promise.all(names.map((name) => request("POST", `/tasks/${id}/answers`, { answer: name })));
    const taken = names.filter((_, index) => sent[index].status === 202);
    expect((await waitForTask({ id })).interview.map((turn) => turn.answer)).toEqual([...taken, null]);
    expect(stages()).toEqual(["interview", ...STAGES]);
  });

  it("refuses an answer that is empty, late or not requested", async () => {
    script({ interview: [vague("Who?"), vague("When?"), rated(1)] });
    const task = await answer(await ask("Write something"), "Mina");
    const send = async (body) => (await request("POST", `/tasks/${task.id}/answers`, body)).status;
    expect([await send({}), await send({ answer: " " }), await send({ answer: "Mina", round: 1 })]).toEqual([
      422, 422, 409,
    ]);
    expect((await answer(task, "Friday", { round: 2 })).status).toBe("done");
    expect(await send({ answer: "More" })).toBe(409);
  });
});

describe("a clear request", () => {
  it("takes four calls, and keeps the request word for word", async () => {
    script();
    const words = `  ${REQUEST}\r\n</request> "$&" {{name}} 😀 `;
    const started = await request("POST", "/tasks", { request: words });
    expect(started).toMatchObject({ status: 202, body: { request: words, budget_usd: 2 } });
    const { id, status, seed, report, cost_usd } = await waitForTask(started.body);

    expect(stages()).toEqual(STAGES);
    expect(status).toBe("done");
    expect(cost_usd).toBeGreaterThan(0);
    expect(seed).toMatchObject({ goal: "Move the call", interview_id: id, original_request: words });
    expect(callsTo("execute")[0].user).toContain(`<request-2>\n${words}\n</request-2>\n<seed>\nGoal: Move the call`);
    expect(callsTo("execute")[0].user).toContain("Keep it friendly");
    expect(report).toMatchObject({ result: NOTE, verdict: "met", score: 1, draft_id: null, could_add: [] });
    expect(report.criteria.map((one) => [one.checked_by, one.result])).toEqual([
      ["code", "PASS"],
      ["model", "PASS"],
      ["model", "PASS"],
    ]);
    expect(callsTo("judge")[0].user).not.toContain("Is it at most 30 words?");
  });

  it("calls no judge where code decides everything, in Korean", async () => {
    const seed = seedWith([
      criterion("20자 이내인가요?", "max_characters", "20자"),
      criterion("'죄송'을 쓰지 않았나요?", "lacks", "죄송"),
    ]);
    script({ seed, execute: "죄송합니다. 배송이 늦어집니다." });
    const { report } = await ask("배송 지연 안내를 20자 이내로, '죄송'이라는 말 없이 써 줘", { judges: 3 });
    expect(stages()).toEqual(["interview", "seed", "execute"]);
    expect(report).toMatchObject({ verdict: "short", score: 0.5, criteria: [{ result: "PASS" }, { result: "FAIL" }] });
    expect(report.summary).toContain("기준 2개 중 1개를 충족하지 못했습니다.");
    expect(report.could_add).toEqual([expect.stringContaining("기준을 빼 주세요")]);
  });

  it("says plainly where it falls short, and does not try again", async () => {
    script({ execute: "word ".repeat(31), judge: failing("c3") });
    const { status, report } = await ask();
    expect(stages()).toEqual(STAGES);
    expect({ status, ...report }).toMatchObject({ status: "done", verdict: "short", score: 1 / 3 });
    expect(report.summary).toMatch(/falls short on 2 of 3.*Has 31 words.*propose Friday\? It is not there/s);
    expect(report.could_add).toContain("Say which time on Friday suits you.");
  });

  it("follows a skill, and stores a draft that takes the person's final", async () => {
    await api("PUT", "/skills/notes", {
      content: "---\nname: notes\n---\nSign as {{me}} of {{team}}. See references/tone.md.",
    });
    await api("PUT", "/skills/notes/files/references/tone.md", { content: "Warm, never stiff." });
    script();
    const { report } = await ask(REQUEST, { skill: "notes", variables: { me: "Jo" }, author: "jo" });
    expect(callsTo("interview")[0].user).toContain("Sign as Jo");
    expect(callsTo("execute")[0].system).toMatch(/Warm, never stiff\..*Sign as Jo of \{\{team\}\}/s);
    expect(report).toMatchObject({ skill_version: 1, warnings: [expect.stringContaining("team")] });

    const draft = await api("POST", `/drafts/${report.draft_id}/final`, { human_final: "Mina, Friday instead?" });
    expect(draft).toMatchObject({ skill: "notes", version: 1, ai_draft: NOTE, input: REQUEST, author: "jo" });
    expect(draft.edit_ratio).toBeGreaterThan(0);
  });

  it("follows the author's own layer of a skill", async () => {
    await api("PUT", "/skills/layered", { content: "Be brief." });
    await saveSkill(servicesOf(env), layerName("layered", "jo"), "Sign as Jo.", { author: "jo" });
    script();
    await ask(REQUEST, { skill: "layered", author: "jo" });
    for (const stage of ["interview", "execute"]) expect(callsTo(stage)[0].text).toContain("Be brief.\n\nSign as Jo.");
  });

  it("follows only the learned rules that hold in its context", async () => {
    const rule = (to, text) => `- When to is "${to}": ${text} (auto: 2027-01-01)`;
    await api("PUT", "/skills/fitted", { content: `${rule("client", "Be formal.")}\n${rule("team", "Be casual.")}` });
    script();
    const { report } = await ask(REQUEST, { skill: "fitted", context: { to: "client" } });
    expect(callsTo("execute")[0].system).toBe("- Be formal. (auto: 2027-01-01)");
    expect(callsTo("seed")[0].user).not.toContain("Be casual.");
    expect((await api("GET", `/drafts/${report.draft_id}`)).context).toEqual({ to: "client" });
  });

  it("keeps to one arm of a trial from its seed to its draft", async () => {
    for (const content of ["Rule 1.", "Rule 2."]) await api("PUT", "/skills/tried", { content });
    await api("POST", "/skills/tried/trials", { control: 1, candidate: 2 });
    const random = vi.spyOn(Math, "random").mockReturnValue(0.1);
    onTestFinished(() => random.mockRestore());
    script({ interview: [vague("Who?"), rated(1)] });
    const waiting = await ask("Write", { skill: "tried" });
    random.mockReturnValue(0.9);
    const { report } = await answer(waiting, "Mina");
    expect(callsTo("seed")[0].user).toContain("Rule 1.");
    expect(callsTo("execute")[0].system).toBe("Rule 1.");
    expect((await api("GET", `/drafts/${report.draft_id}`)).version).toBe(1);
  });

  it("starts each judge at another criterion, whatever code decides", async () => {
    script();
    await ask(REQUEST, { judges: 2 });
    const firsts = callsTo("judge").map(({ user }) => /\nChecks:\n(\w+)/.exec(user)[1]);
    expect(firsts.sort()).toEqual(["c2", "c3"]);
  });

  it("follows the majority of several judges", async () => {
    script({ judge: [failing("c2", "c3"), failing("c3"), failing()] });
    const { report } = await ask(REQUEST, { judges: ["claude-haiku-5-5", "claude-sonnet-4-6", "claude-opus-5-6"] });
    expect(new Set(callsTo("judge").map(({ body }) => body.model)).size).toBe(3);
    expect(report.criteria.slice(1)).toMatchObject([
      { result: "PASS", votes: { pass: 2, fail: 1 } },
      { result: "FAIL", votes: { pass: 1, fail: 2 }, reason: "It is not there." },
    ]);
  });
});

describe("a follow-up", () => {
  it("is a new task that knows the ones before it, and changes none", async () => {
    await api("PUT", "/skills/chain", { content: "Be brief." });
    script({ execute: ["First try.", "Second try.", "세 번째."], judge: [failing(), failing("c3"), failing()] });
    const first = await ask(REQUEST, { skill: "chain" });
    const second = await ask("Say 3 pm.", { follows: first.id });
    const third = await ask("한국어로 바꿔 줘", { follows: second.id });

    expect(third).toMatchObject({ follows: second.id, skill: "chain", seed: { original_request: "한국어로 바꿔 줘" } });
    for (const { user } of model.requests.slice(-4)) {
      for (const known of [REQUEST, "Say 3 pm.", "Second try.", "It is not there."]) expect(user).toContain(known);
      expect(user).not.toContain("First try.");
    }
    expect(await waitForTask(first)).toEqual(first);
    expect((await api("GET", `/tasks?follows=${first.id}`)).items).toMatchObject([{ id: second.id }]);
  });

  it("needs a task that has ended", async () => {
    script({ interview: vague("Who?") });
    const follow = (follows) => request("POST", "/tasks", { request: "More", follows });
    expect((await follow((await ask("Write")).id)).body.detail).toContain("/answers");
    expect((await follow("task_none")).status).toBe(404);
  });
});

describe("the calls", () => {
  it.each([
    [{ request: " " }, 422],
    [{ request: "x".repeat(300_000) }, 413],
    [{ request: "Hi", skill: "unknown" }, 404],
    [{ request: "Hi", judges: 0 }, 422],
  ])("refuse bad input %#", async (body, status) => {
    expect((await request("POST", "/tasks", body)).status).toBe(status);
  });

  it("start a task once for one idempotency key", async () => {
    script();
    const call = { idempotency_key: "once", variables: { a: "1", b: "2" } };
    const task = await ask(REQUEST, call);
    expect(await ask(REQUEST, { ...call, variables: { b: "2", a: "1" }, author: null })).toEqual(task);
    for (const other of [{ request: "Other" }, { variables: { a: "3" } }, { author: "jo" }, { judges: 3 }]) {
      expect((await request("POST", "/tasks", { request: REQUEST, ...call, ...other })).status).toBe(409);
    }
    expect(stages()).toEqual(STAGES);
  });

  it("list tasks by skill and status, a page at a time", async () => {
    await api("PUT", "/skills/listed", { content: "Be brief." });
    script({ interview: [rated(1), vague("Who?")] });
    const [done, open] = [await ask(REQUEST, { skill: "listed" }), await ask("Write", { skill: "listed" })];
    const list = (query) => api("GET", `/tasks?skill=listed&${query}`);
    const page = await list("limit=1");
    expect(page.items).toMatchObject([{ id: open.id, status: "needs_answer", questions: ["Who?"], score: null }]);
    expect((await list(`cursor=${page.next_cursor}`)).items).toMatchObject([
      { id: done.id, excerpt: REQUEST, verdict: "met", score: 1 },
    ]);
    expect((await list("status=done")).items).toMatchObject([{ id: done.id }]);
    expect((await list("status=needs_answer")).items).toMatchObject([{ id: open.id }]);
  });
});
