import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { jobKinds } from "../../src/features/jobs.ts";
import { retentionJob, startRetention } from "../../src/features/privacy/retention.ts";
import { servicesOf } from "../../src/platform/config/env.ts";
import { exportAll, tablesContaining } from "../support/backup.ts";
import { open } from "../support/dashboard.ts";
import { edits, learn, post, safeEdits } from "../support/edits.ts";
import { apiError } from "../support/fake-model.ts";
import { refusal } from "../support/fake-telegram.ts";
import { CONTENT, change, EVALS, optimise, optimizeReplies, RULE } from "../support/optimize.ts";
import { api, cron, finish, messageWith, model, request, telegram, webhook } from "../support/worker.ts";

const DAY = 86_400_000;
const erase = async (selection) => (await finish(await api("POST", "/erasures", selection))).result;
const lastJob = async (kind) => finish((await api("GET", `/jobs?kind=${kind}`)).items[0]);
const countOf = async (skill) => (await api("GET", `/drafts?skill=${skill}&limit=200`)).items.length;

/** The model's writer repeats its input, as real ones do. */
async function optimiseOnCaptured(skill, stopAfter = Number.POSITIVE_INFINITY) {
  env.ANTHROPIC_API_KEY = "test-model-key";
  const reply = optimizeReplies();
  model.requests.length = 0;
  model.respond = (call) =>
    model.requests.length > stopAfter
      ? apiError(401, "invalid key")
      : call.fields.length > 0
        ? reply(call)
        : `${call.user}. ${reply(call)}`;
  await api("POST", `/skills/${skill}/cases/captured`);
  return finish(await api("POST", `/skills/${skill}/optimize`, { checklist: EVALS.checklist, rounds: 1 }));
}

/** It recorded no basis, and saw no risk in a quoted phrase. */
function asFirstRelease(id, evidence = "evidence") {
  const reasons = '[{"code": "auto_apply_off", "detail": ""}]';
  const pattern = "json_remove(json_set(result, '$.patterns[0].reasons', json(?)), '$.patterns[0].basis')";
  return env.DB.batch([
    env.DB.prepare(
      `update proposals set evidence = json_remove(${evidence}, '$.basis'), reasons = ? where id = ?`,
    ).bind(reasons, id),
    env.DB.prepare(`update jobs set result = ${pattern} where id = (select job_id from proposals where id = ?)`).bind(
      reasons,
      id,
    ),
  ]);
}

beforeEach(() => {
  env.ANTHROPIC_API_KEY = "";
});

describe("erasing", () => {
  it("leaves nothing of an author: no draft, quote, layer, case, output or journal", async () => {
    await api("PUT", "/skills/mail", { content: CONTENT });
    const theirs = [...safeEdits("mail"), ...edits("mail", "the office", "Zorblax Hall")].map((draft, n) => ({
      ...draft,
      id: `quux-${n}`,
      author: "quux",
      input: `Zorblax asks ${n}`,
    }));
    await post(theirs, edits("mail", "purchase", "buy", { author: "bo", input: "Something else" }));
    await learn("mail");
    const done = await optimiseOnCaptured("mail");
    const failed = await optimiseOnCaptured("mail", 6);
    await vi.waitFor(
      async () =>
        expect(await tablesContaining("Zorblax")).toEqual([
          "cases",
          "drafts",
          "jobs",
          "optimize_rounds",
          "optimize_samples",
          "proposals",
          "skill",
        ]),
      10_000,
    );

    expect(await erase({ author: "quux" })).toEqual({ drafts: 16, tasks: 0 });
    expect([await tablesContaining("Zorblax"), await tablesContaining("quux")]).toEqual([[], []]);
    expect(await countOf("mail")).toBe(8);
    expect((await api("GET", "/skills/mail/cases")).items).toMatchObject([{ input: "Something else" }]);
    expect((await api("GET", "/skills/mail/prompt?author=bo")).prompt).toContain("purchase");
    expect((await api("GET", `/jobs/${done.id}`)).result).toEqual(done.result);
    expect((await api("GET", `/jobs/${done.id}/rounds`)).items).toHaveLength(2);
    expect((await request("POST", `/jobs/${failed.id}/resume`)).status).toBe(409);
  });

  it("erases a tag's drafts and tasks, in one skill or in all, and no others", async () => {
    const tagged = (skill, customer) => edits(skill, "a", "a", { count: 600, context: { customer } });
    for (const drafts of [tagged("one", "acme"), tagged("two", "acme"), tagged("two", "other").slice(0, 3)])
      await post(drafts);
    env.ANTHROPIC_API_KEY = "test-model-key";
    await finish(await api("POST", "/tasks", { request: "Write to Wile", context: { customer: "acme" } }));

    expect(await erase({ context: { customer: "acme" }, skill: "one" })).toEqual({ drafts: 600, tasks: 0 });
    expect(await erase({ context: { customer: "acme" } })).toEqual({ drafts: 600, tasks: 1 });
    expect([
      await countOf("one"),
      await countOf("two"),
      await tablesContaining("Wile"),
      await tablesContaining("acme"),
    ]).toEqual([0, 3, [], []]);
  });

  it.each([
    ["Mina@Example.com", "mina@example.com", "mina@example.co"],
    ["José".normalize("NFD"), "JOSÉ", "Jose"],
    ["Strauß", "STRAUSS", "Straus"],
    ["İpek", "ipek", "Ipel"],
  ])("matches %s with %s, as an author and as a tag, and leaves %s", async (stored, asked, other) => {
    const of = (author, context) => ({ skill: "spelt", ai_draft: "Text", author, context });
    await post([of(stored), of(asked), of(other), of("x", { to: stored }), of("x", { to: other })]);
    await api("PUT", "/skills/spelt", { content: CONTENT });
    await env.DB.prepare("insert into versions values (?, 1, 'manual', 'admin', null, null, '', 'Own')")
      .bind(`spelt@${stored}`)
      .run();
    env.ANTHROPIC_API_KEY = "test-model-key";
    await finish(await api("POST", "/tasks", { request: "Write", author: stored }));

    expect(await erase({ author: asked })).toMatchObject({ drafts: 2, tasks: 1 });
    expect(await erase({ context: { to: asked } })).toMatchObject({ drafts: 1 });
    expect([await tablesContaining(stored), await tablesContaining(asked)]).toEqual([[], []]);
  });

  it("erases a deleted draft's quotes, and leaves the rule and the other quotes", async () => {
    await post(safeEdits("single").map((draft, n) => ({ ...draft, id: `single-${n}x` })));
    const [{ proposal_id }] = (await learn("single")).patterns;
    await api("DELETE", "/drafts/single-0x");
    expect((await lastJob("erase")).result).toEqual({ drafts: 1, tasks: 0 });
    expect(await tablesContaining("single-0x")).toEqual([]);
    expect((await api("GET", `/proposals/${proposal_id}`)).evidence.examples).toHaveLength(4);
    expect((await api("GET", "/skills/single/prompt")).prompt).toContain("utilize");
  });

  it("treats a value as a draft's id only in fields that hold ids", async () => {
    await post(safeEdits("named").map((draft, n) => ({ ...draft, id: n === 0 ? "utilize" : `named-${n}` })));
    const [{ proposal_id }] = (await learn("named")).patterns;
    await api("DELETE", "/drafts/utilize");
    await lastJob("erase");
    const { evidence } = await api("GET", `/proposals/${proposal_id}`);
    expect(evidence.draft_ids).toHaveLength(7);
    expect(evidence.check.lacks).toEqual(["utilize"]);
  });

  it("erases a waiting rule that names the erased tag", async () => {
    await api("PUT", "/skills/scoped", { content: CONTENT });
    await api("PATCH", "/skills/scoped/settings", { auto_apply: false });
    await post(
      safeEdits("scoped", { context: { team: "initech" } }),
      edits("scoped", "utilize", "utilize", { count: 12, context: { team: "other" } }),
    );
    expect((await learn("scoped")).patterns).toMatchObject([
      { reasons: [{ code: "auto_apply_off" }, { code: "context_tag" }], condition: { value: "initech" } },
    ]);
    await erase({ context: { team: "initech" } });
    expect(await tablesContaining("initech")).toEqual([]);
  });

  it("leaves what belongs to a skill or an author of a similar name", async () => {
    const ids = ["undo:note@cy:2", "undo:keynote@cy:2", "undo:note@cy:x:2", "undo:note@x@cy:2"];
    for (const id of ids) await env.DB.prepare("insert into decisions values (?, '')").bind(id).run();
    const left = async () => (await exportAll()).map(({ row }) => row?.id).filter((id) => ids.includes(id));
    await erase({ author: "cy", skill: "note" });
    expect(await left()).toEqual(ids.slice(1));
    await erase({ author: "cy" });
    expect(await left()).toEqual(ids.slice(2));
  });

  it("erases a case from the journal of a job that failed to draft more", async () => {
    await api("PUT", "/skills/drafting", { content: CONTENT });
    await post(safeEdits("drafting", { author: "di", input: "Jabberwock asks" }));
    await api("POST", "/skills/drafting/cases/captured");
    env.ANTHROPIC_API_KEY = "test-model-key";
    model.respond = () => apiError(401, "invalid key");
    await finish(await api("POST", "/skills/drafting/cases/draft", {}));
    expect(await tablesContaining("Jabberwock")).toContain("skill");
    await erase({ author: "di" });
    expect(await tablesContaining("Jabberwock")).toEqual([]);
  });

  it("erases an author's habit that two skills had in common", async () => {
    for (const skill of ["left", "right"]) {
      await post(
        edits(skill, "the office", "Bandersnatch Hall", { author: "frumious" }),
        edits(skill, "purchase", "buy", { author: "bo" }),
      );
      await learn(skill);
    }
    expect(await tablesContaining("frumious")).toContain("shared_habits");
    await erase({ author: "frumious" });
    expect([await tablesContaining("frumious"), await tablesContaining("andersnatch")]).toEqual([[], []]);
    expect(await tablesContaining("purchase")).toContain("shared_habits");
  });

  it("still asks on Telegram after an outage, unless the message quotes a deleted draft", async () => {
    telegram.intercept = () => refusal(403, "Forbidden");
    await api("PATCH", "/skills/quoting/settings", { telegram_excerpts: true });
    for (const skill of ["quoting", "discreet"]) {
      await api("PATCH", `/skills/${skill}/settings`, { auto_apply: false });
      await post(edits(skill, "like **all** of", "like all of").map((draft, n) => ({ ...draft, id: `${skill}-${n}` })));
      await learn(skill);
    }
    for (const skill of ["quoting", "discreet"]) {
      await api("DELETE", `/drafts/${skill}-0`);
      await lastJob("erase");
    }
    telegram.intercept = () => undefined;
    await cron();
    await messageWith("discreet: approve");
    expect(telegram.messages.filter(({ text }) => text.includes("quoting: approve"))).toEqual([]);
  });

  it("stops an optimiser run that is using an erased case, and keeps none of its outputs", async () => {
    await api("PUT", "/skills/busy", { content: CONTENT });
    await post(safeEdits("busy").map((draft, n) => ({ ...draft, author: "vorpal", input: `Jubjub ${n}` })));
    await api("POST", "/skills/busy/cases/captured");
    env.ANTHROPIC_API_KEY = "test-model-key";
    const reply = optimizeReplies([]);
    model.respond = async (call) => {
      await scheduler.wait(100);
      return call.fields.length > 0 ? reply(call) : `${call.user}. ${reply(call)}`;
    };
    const run = await api("POST", "/skills/busy/optimize", { checklist: EVALS.checklist });
    await vi.waitUntil(() => model.requests.length > 15, 20_000);
    await erase({ author: "vorpal" });
    expect((await api("GET", `/jobs/${run.id}`)).status).toBe("cancelled");
    expect(await tablesContaining("Jubjub")).toEqual([]);
  });

  it.each([
    ["waits", () => {}],
    ["was rejected", (id) => api("POST", `/proposals/${id}/reject`)],
    ["the first release stored", asFirstRelease],
    [
      "the first release's erasure left behind",
      (id) => asFirstRelease(id, "json_set(evidence, '$.draft_ids', json('[]'))"),
    ],
  ])("erases a proposal that quotes the author and that %s", async (_, prepare) => {
    // A rejection outlasts the erasure, so each case needs a skill of its own.
    const skill = `quoted-${crypto.randomUUID()}`;
    await post(edits(skill, "the Tumtum office", "", { author: "mina" }));
    await prepare((await learn(skill)).patterns[0].proposal_id);
    expect(await tablesContaining("umtum")).toEqual(expect.arrayContaining(["jobs", "proposals"]));
    expect(await erase({ author: "mina" })).toEqual({ drafts: 8, tasks: 0 });
    expect(await tablesContaining("umtum")).toEqual([]);
  });

  it("keeps a waiting rule whose wording comes from code", async () => {
    await api("PATCH", "/skills/closed/settings", { auto_apply: false });
    await post(edits("closed", "like **all** of", "like all of", { author: "lu" }));
    const [{ proposal_id }] = (await learn("closed")).patterns;
    await erase({ author: "lu" });
    expect(await api("GET", `/proposals/${proposal_id}`)).toMatchObject({
      status: "pending",
      evidence: { examples: [] },
    });
  });

  it("says which approved rules and examples quote the author, and asks to remove them", async () => {
    await api("PUT", "/skills/live", { content: CONTENT });
    await post(edits("live", "the office", "the slithy tove", { author: "mo", count: 12 }));
    const { patterns, examples } = await learn("live");
    const approved = [patterns[0].proposal_id, examples];
    for (const id of approved) await api("POST", `/proposals/${id}/approve`);
    await api("PATCH", "/skills/live/settings", { telegram_excerpts: true });
    const served = async () => (await api("GET", "/skills/live/prompt")).prompt;

    const job = await finish(await api("POST", "/erasures", { author: "mo" }));
    const { live_quotes, warning } = job.result;
    expect(live_quotes).toMatchObject(approved.map((proposal_id, at) => ({ proposal_id, since_version: at + 2 })));
    expect(warning).toMatch(/left the text live, and proposed 2 removals.*Earlier versions/);
    expect((await open(`/jobs/${job.id}`)).html).toContain(`/proposals/${live_quotes[0].removal_id}`);
    expect((await messageWith(live_quotes[1].removal_id)).text).not.toContain("slithy");
    expect(await served()).toContain("slithy");

    for (const { removal_id } of live_quotes) await api("POST", `/proposals/${removal_id}/approve`);
    expect(await served()).not.toMatch(/slithy|<example>/);
    // The places that the warning and the docs name.
    expect(await tablesContaining("slithy")).toEqual(["proposals", "removed_rules", "versions"]);
  });

  it("erases an optimiser's proposal that copies from an erased case", async () => {
    await api("PUT", "/skills/copying", { content: CONTENT });
    await post(
      safeEdits("copying").map((draft, n) => ({ ...draft, author: "pi", input: `Ask for Callooh Callay ${n}` })),
    );
    await api("POST", "/skills/copying/cases/captured");
    env.ANTHROPIC_API_KEY = "test-model-key";
    model.respond = optimizeReplies([change(`${RULE} Mention Callooh Callay.`)]);
    const run = await finish(await api("POST", "/skills/copying/optimize", { checklist: EVALS.checklist, rounds: 1 }));
    expect(run.result).toMatchObject({ content: expect.stringContaining("Callooh"), proposal: { status: "pending" } });
    expect((await messageWith("copying: approve")).text).not.toContain("Callooh");
    await erase({ author: "pi" });
    expect(await tablesContaining("Callooh")).toEqual([]);
    expect((await finish(run)).result).toMatchObject({ content: CONTENT, proposal: null });
    expect((await open(`/jobs/${run.id}`)).status).toBe(200);
  });

  it("withdraws an unsent answer to /pending that quotes the author", async () => {
    telegram.intercept = () => refusal(403, "Forbidden");
    await api("PATCH", "/skills/resent/settings", { telegram_excerpts: true });
    await post(edits("resent", "the office", "the borogove", { author: "ny" }));
    await learn("resent");
    await webhook({ update_id: 5, message: { message_id: 1, chat: { id: 42 }, text: "/pending" } });
    await erase({ author: "ny" });
    expect(await tablesContaining("borogove")).toEqual([]);
  });

  it.each([0, 1])("withdraws the first release's unsent message about a version that quotes rule %i", async (rule) => {
    telegram.intercept = () => refusal(403, "Forbidden");
    const skill = `announced-${rule}`;
    await api("PUT", `/skills/${skill}`, { content: CONTENT });
    await api("PATCH", `/skills/${skill}/settings`, { telegram_excerpts: true });
    await post(safeEdits(skill), edits(skill, "purchase", "buy"));
    const { patterns } = await learn(skill);
    await env.DB.exec("update outbox set quoted_proposals = null where due_at > ''");
    const unsent = async () =>
      (await exportAll()).filter(({ table, row }) => table === "outbox" && row?.html.includes(`${skill}: version`));
    expect(await unsent()).toHaveLength(1);

    await api("DELETE", `/drafts/${patterns[rule].examples[0].draft_id}`);
    await lastJob("erase");
    expect(await unsent()).toEqual([]);
  });

  it("erases a tag whose key is spelt in another case", async () => {
    await post(
      ["Kunde", "kunde", "kunden"].map((key) => ({ skill: "keys", ai_draft: "Text", context: { [key]: "uffish" } })),
    );
    env.ANTHROPIC_API_KEY = "test-model-key";
    await finish(await api("POST", "/tasks", { request: "Write", context: { Kunde: "Uffish" } }));
    expect(await erase({ context: { kunde: "uffish" } })).toEqual({ drafts: 2, tasks: 1 });
  });

  it("keeps a rejection when one of its drafts is erased, and redacts it when all are", async () => {
    const drafts = edits("refused", "utilize", "use", { author: "gyre" });
    await api("PATCH", "/skills/refused/settings", { auto_apply: false });
    await post(drafts.map((draft, n) => ({ ...draft, id: `refused-${n}` })));
    const [{ proposal_id }] = (await learn("refused")).patterns;
    await api("POST", `/proposals/${proposal_id}/reject`, { reason: "We like utilize" });
    await api("PATCH", "/skills/refused/settings", { auto_apply: true });
    const stillRefused = { patterns: [], known_patterns: [{ status: "rejected" }] };

    await api("DELETE", "/drafts/refused-0");
    await lastJob("erase");
    expect((await api("GET", `/proposals/${proposal_id}`)).summary).toContain("utilize");
    expect(await learn("refused", { force: true })).toMatchObject(stillRefused);

    await erase({ author: "gyre" });
    expect(JSON.stringify(await api("GET", `/proposals/${proposal_id}`))).not.toContain("utilize");
    expect((await open(`/proposals/${proposal_id}`)).status).toBe(200);
    await post(safeEdits("refused"));
    expect(await learn("refused", { force: true })).toMatchObject(stillRefused);
  });

  it("keeps a rejection under an erased tag for that tag alone", async () => {
    const learnUnder = async (team) => {
      await post(safeEdits("tagged", { context: { team } }));
      return learn("tagged", { force: true });
    };
    await post(edits("tagged", "utilize", "utilize", { count: 12, context: { team: "other" } }));
    await api("POST", `/proposals/${(await learnUnder("mimsy")).patterns[0].proposal_id}/reject`);
    await erase({ context: { team: "mimsy" } });
    expect(await tablesContaining("mimsy")).toEqual([]);
    expect(await learnUnder("mimsy")).toMatchObject({ patterns: [], known_patterns: [{ status: "rejected" }] });
    expect((await learnUnder("brillig")).patterns).toMatchObject([{ condition: { value: "brillig" } }]);
  });

  it("leaves a corrected fact while enough drafts show it, and then says that it restores the line", async () => {
    const line = (days) => `Refunds are available within ${days} days of a charge.`;
    await api("PUT", "/skills/fact", { content: `# Fact\n\n- ${line(30)}\n` });
    await post(
      Array.from({ length: 8 }, (_, n) => ({
        skill: "fact",
        ai_draft: `About order ${n}. ${line(30)}`,
        human_final: `About order ${n}. ${line(14)}`,
        author: `clerk${n}`,
        context: { desk: "refunds" },
      })),
    );
    await api("POST", `/proposals/${(await learn("fact")).patterns[0].proposal_id}/approve`);
    expect(await erase({ author: "clerk3" })).toEqual({ drafts: 1, tasks: 0 });
    const [{ removal_id }] = (await erase({ context: { desk: "refunds" } })).live_quotes;
    expect((await api("GET", `/proposals/${removal_id}`)).summary).toContain("Restore the earlier line");
  });

  it("erases what the first release's erasure left in any skill, also when it finds no draft", async () => {
    await post(edits("leftover", "the Manxome office", ""));
    const [{ proposal_id }] = (await learn("leftover")).patterns;
    await asFirstRelease(proposal_id, "json_set(evidence, '$.draft_ids', json('[]'), '$.examples', json('[]'))");
    await env.DB.exec(`delete from drafts where skill = 'leftover'
      update jobs set result = json_set(result, '$.patterns[0].draft_ids', json('[]')) where skill = 'leftover'`);
    expect(await tablesContaining("anxome")).toEqual(expect.arrayContaining(["jobs", "proposals"]));
    expect(await erase({ author: "nobody" })).toEqual({ drafts: 0, tasks: 0 });
    expect(await tablesContaining("anxome")).toEqual([]);
  });

  it("refuses to erase everything", async () => {
    for (const selection of [{}, { skill: "mail" }, { context: {} }])
      expect((await request("POST", "/erasures", selection)).status).toBe(422);
  });
});

it("deletes old texts and run outputs only where a retention period is set, and keeps the statistics", async () => {
  await api("PUT", "/skills/aging", { content: CONTENT });
  const old = edits("aging", "the office", "the shop").map((draft, n) => ({
    ...draft,
    id: `old-${n}`,
    input: `Snark ${n}`,
    ai_draft: `${draft.ai_draft} Boojum.`,
    human_final: `${draft.human_final} Boojum.`,
  }));
  await post(old);
  const [{ proposal_id }] = (await learn("aging")).patterns;
  await api("POST", `/proposals/${proposal_id}/approve`);
  await optimiseOnCaptured("aging");
  await api("DELETE", "/skills/aging/cases?status=accepted");
  const trend = await api("GET", "/skills/aging/trend");
  env.ANTHROPIC_API_KEY = "";

  await cron(Date.now() + 400 * DAY);
  env.RETENTION_DAYS = "30";
  await cron(Date.now() + 29 * DAY);
  expect((await lastJob("retention")).result).toEqual({ drafts: 0, jobs: 0 });
  await cron(Date.now() + 31 * DAY);
  expect((await lastJob("retention")).status).toBe("done");

  expect([await tablesContaining("Snark"), await tablesContaining("Boojum")]).toEqual([[], []]);
  expect((await api("GET", `/proposals/${proposal_id}`)).evidence).toMatchObject({ examples: [], followed: 8 });
  expect(await api("GET", "/drafts/old-0")).toMatchObject({
    human_final: null,
    edit_ratio: expect.any(Number),
    text_dropped_at: expect.any(String),
  });
  expect(await api("GET", "/skills/aging/trend")).toEqual(trend);
  expect((await post(old)).items.some(({ created }) => created)).toBe(false);
  expect(await tablesContaining("Boojum")).toEqual([]);
  expect((await request("POST", "/drafts/old-0/final", { human_final: "Late" })).status).toBe(409);
  expect(await learn("aging", { force: true })).toMatchObject({ status: "skipped", finals: 0 });
});

it.each([
  ["waits", 40, false, false],
  ["was rejected", 50, true, false],
  ["the first release's retention left", 60, false, true],
])(
  "deletes a quoting rule and examples once their drafts have expired: one that %s",
  async (_, day, isRejected, isLeft) => {
    const skill = `expiring-${day}`;
    const drafts = edits(skill, "the office", "the frabjous ward", { count: 12 });
    await api("PUT", `/skills/${skill}`, { content: CONTENT });
    await post(drafts.map((draft, n) => ({ ...draft, id: `${skill}-${n}` })));
    const { patterns, examples } = await learn(skill);
    const ids = [patterns[0].proposal_id, examples];
    if (isRejected) for (const id of ids) await api("POST", `/proposals/${id}/reject`);
    const expire = async (which, day) => {
      const dropped = isLeft
        ? ", text_dropped_at = '2020', ai_draft = '', human_final = null, edit_summary = null, edit_runs = null"
        : "";
      await env.DB.exec(`update drafts set stored_at = '1980'${dropped} where skill = '${skill}' and ${which}`);
      if (isLeft) await env.DB.exec("delete from decisions where id = 'retention:quotes'");
      env.RETENTION_DAYS = "3650";
      await startRetention(servicesOf(env), Date.now() + day * DAY);
      expect((await lastJob("retention")).status).toBe("done");
    };

    await expire(`id not glob '*-[0-2]'`, day);
    expect((await api("GET", `/proposals/${ids[0]}`)).summary).toContain("frabjous");
    await expire(`id glob '*-[0-2]'`, day + 1);
    expect(await tablesContaining("frabjous")).toEqual([]);
    const { items } = await api("GET", `/proposals?skill=${skill}`);
    expect(items.map(({ id }) => id)).toEqual(isRejected ? ids : []);
  },
);

it("deletes the quotes of an analysis that was running when its drafts expired", async () => {
  env.ANTHROPIC_API_KEY = "test-model-key";
  model.respond = async () => {
    await scheduler.wait(1500);
    return apiError(401, "invalid key");
  };
  await post(safeEdits("racing"));
  const job = await api("POST", "/skills/racing/learn");
  await vi.waitUntil(() => model.requests.length > 0, 10_000);
  env.RETENTION_DAYS = "1";
  await startRetention(servicesOf(env), Date.now() + 3 * DAY);
  await Promise.all([finish(job), lastJob("retention")]);
  expect((await finish(job)).result.patterns).toMatchObject([{ followed: 8, examples: [] }]);
});

it("leaves an old job alone that is resumed while retention is running", async () => {
  env.ANTHROPIC_API_KEY = "test-model-key";
  model.respond = () => apiError(401, "invalid key");
  const failed = await optimise({ rounds: 1 });
  await env.DB.prepare("update jobs set updated_at = '2020-01-01' where id = ?").bind(failed.id).run();
  model.respond = optimizeReplies();

  // The resume comes just after retention has listed the job.
  const job = {
    ...servicesOf(env),
    id: "retention",
    kinds: jobKinds,
    async step(key, work) {
      const value = await work();
      if (key === "jobs:0") await api("POST", `/jobs/${value[0].id}/resume`);
      return value;
    },
  };
  expect(await retentionJob.run(job, { before: "2021-01-01" })).toEqual({ drafts: 0, jobs: 0 });
  expect(await finish(failed)).toMatchObject({ status: "done", dropped_at: null });
});
