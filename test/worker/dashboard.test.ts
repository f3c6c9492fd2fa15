import { describe, expect, onTestFinished, test, vi } from "vitest";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { cookieOf, fill, formOn, ORIGIN, open, post, session, submit, withoutModelKey } from "../support/dashboard.ts";
import { ask, script } from "../support/tasks.ts";
import { api, cron, finish, model, request, send } from "../support/worker.ts";

describe("signing in", () => {
  test("returns to the requested page, with a cookie that scripts cannot read", async () => {
    const signInPage = (await send("/proposals?status=held")).headers.get("location");
    const response = await post(signInPage, { key: "test-admin-key" });
    expect(response.headers.get("location")).toBe("/proposals?status=held");
    expect(response.headers.get("set-cookie")).toMatch(/HttpOnly; SameSite=Lax/);
    expect(response.headers.get("set-cookie")).not.toContain("test-admin-key");
  });

  test.each(["https://other.test/", "//other.test", "/\\other.test", "/.//other.test", `blob:${ORIGIN}/keys`])(
    "never redirects to %s",
    async (next) => {
      expect((await send(await signInPath("test-admin-key", next))).headers.get("location")).toBe("/");
    },
  );

  test("refuses a wrong key, an app key and another server's link", async () => {
    const app = await api("POST", "/keys", { name: "app" });
    const tries = [
      post("/sign-in", { key: "wrong" }),
      post("/sign-in", { key: app.key }),
      send(await signInPath("other")),
    ];
    for (const response of await Promise.all(tries))
      expect([response.status, cookieOf(response)]).toEqual([401, undefined]);
  });

  test("links and sessions expire, and a link's token does not work as a session cookie", async () => {
    const [link, headers] = [await signInPath("test-admin-key"), await session()];
    const token = new URL(link, ORIGIN).searchParams.get("token");
    expect((await send("/", { headers: { cookie: `whetstone_session=${token}` } })).status).toBe(303);

    const now = Date.now();
    const clock = vi.spyOn(Date, "now").mockReturnValue(now + 2 * 3600_000);
    onTestFinished(() => clock.mockRestore());
    expect([(await send(link)).status, (await send("/", { headers })).status]).toEqual([401, 200]);
    clock.mockReturnValue(now + 15 * 24 * 3600_000);
    expect((await send("/", { headers })).status).toBe(303);
  });

  test("signing out revokes that session and no other", async () => {
    const [ended, other] = [await session(), await session()];
    await post("/sign-out", {}, ended);
    expect((await send("/keys", { headers: ended })).status).toBe(303);
    expect((await post("/keys", { intent: "create", name: "late" }, ended)).status).toBe(401);
    expect((await send("/keys", { headers: other })).status).toBe(200);
  });

  test("signing in again revokes the session that it replaces", async () => {
    const replaced = await session();
    await post("/sign-in", { key: "test-admin-key" }, replaced);
    expect((await send("/keys", { headers: replaced })).status).toBe(303);
  });

  test("a link signs in once, also when it is opened twice at once or after signing out", async () => {
    const link = await signInPath("test-admin-key");
    await send(link, { method: "HEAD" });
    const cookies = (await Promise.all([send(link), send(link)])).map(cookieOf).filter(Boolean);
    expect(cookies).toHaveLength(1);
    const headers = { cookie: cookies[0] };
    expect((await send(link, { headers })).status).toBe(303);
    await post("/sign-out", {}, headers);
    expect((await send(link)).status).toBe(401);
  });

  test("a session does not give access to the API", async () => {
    expect((await send("/v1/skills", { headers: await session() })).status).toBe(401);
  });
});

describe("security headers, assets and errors", () => {
  const fields = { intent: "create", name: "guarded", content: "A text that took a while to write." };

  test("a form from another site, or with no session, changes nothing", async () => {
    const foreign = await post("/new-skill", fields, { ...(await session()), origin: "http://whetstone.test:81" });
    const signedOut = await post("/new-skill", fields);
    expect([foreign.status, signedOut.status]).toEqual([403, 401]);
    expect(await signedOut.text()).toContain(fields.content);
    expect((await request("GET", "/skills/guarded")).status).toBe(404);
  });

  test("pages allow no inline or third-party script, and are not cached", async () => {
    for (const { headers } of [await send("/sign-in"), await send("/", { headers: await session() })]) {
      expect(headers.get("content-security-policy")).toMatch(
        /^default-src 'none'; script-src 'self'; style-src 'self';/,
      );
      expect(headers.get("cache-control")).toBe("no-store");
    }
  });

  test.each([
    ["styles.css", "text/css", /color-scheme: light dark.*\.card \{.*\.rows .*\.badge .*\.field .*\.diff .*\.plot /s],
    ["script.js", "text/javascript", /^function morph\(/m],
    ["icon.svg", "image/svg+xml", /^<svg /],
  ])("pages link to %s by a versioned URL that is cached for a year", async (name, type, content) => {
    const [href] = new RegExp(`/assets/${name}\\?v=\\w+`).exec(await (await send("/sign-in")).text());
    const response = await send(href);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      "content-type": `${type}; charset=utf-8`,
      "cache-control": "public, max-age=31536000, immutable",
    });
    expect(await response.text()).toMatch(content);
  });

  test.each([
    ["/nowhere", 404],
    ["/skills/unknown", 404],
    ["/jobs/unknown", 404],
    ["/proposals?status=odd", 422],
    ["/drafts?cursor=odd", 422],
  ])("%s is an error page with status %i", async (path, status) => {
    expect(await open(path)).toMatchObject({ status, html: expect.stringContaining("Go to the overview") });
  });

  test("unknown API routes still return JSON errors", async () => {
    expect(await request("POST", "/nowhere")).toMatchObject({ status: 404, body: { title: "Not Found" } });
  });
});

describe("forms", () => {
  test.each([
    ["\uFEFFOne\r\nTwo\r\n", "One\r\nNew\r\nTwo\r\n", "\uFEFFOne\r\nNew\r\nTwo\r\n"],
    ["One\nTwo", "One\r\nTwo\r\nNew", "One\nTwo\nNew"],
    ["One\r\nTwo\nThree\nFour\r", "One\r\nThree\r\nFour\r\nNew\r\n", "One\r\nThree\nFour\rNew\n"],
  ])("an edit of %j keeps its line endings and BOM", async (content, sent, saved) => {
    const { version } = await api("PUT", "/skills/ends", { content });
    await submit("/skills/ends/edit", { intent: "save", base_version: version, content: sent });
    expect((await api("GET", "/skills/ends")).content).toBe(saved);
  });

  test("an edit of an older version is rejected and shown with the concurrent change", async () => {
    await api("PUT", "/skills/raced", { content: "First\n" });
    await api("PUT", "/skills/raced", { content: "First\nTheirs\n" });
    const { status, html } = await submit("/skills/raced/edit", { intent: "save", base_version: 1, content: "<Mine>" });
    expect(status).toBe(409);
    expect(html).toMatch(/Theirs.*name="base_version" value="2".*&lt;Mine&gt;<\/textarea>/s);
    expect((await submit("/skills/raced/versions", { intent: "rollback", version: 1, base_version: 1 })).status).toBe(
      409,
    );
    expect((await submit("/new-skill", { intent: "create", name: "raced", content: "Other" })).status).toBe(409);
    expect((await api("GET", "/skills/raced")).version).toBe(2);
  });

  test("an invalid checklist stays in the form, with the error", async () => {
    await api("PUT", "/skills/checked", { content: "Be brief." });
    const { status, html } = await fill("/skills/checked/checks", {
      intent: "checklist",
      checklist: "items: [{id: a, wieght: 2}]",
    });
    expect(status).toBe(422);
    expect(html).toMatch(/unknown key &quot;wieght&quot;.*wieght: 2}]<\/textarea>/s);
  });

  test("a checklist and cases that are saved as shown stay the same", async () => {
    await api("PUT", "/skills/same", { content: "Be brief." });
    const items = [
      { id: "no", question: "예: 짧은가?", weight: 2 },
      { id: "1", lacks: ["a", "404"], guard: true },
    ];
    const checklist = await api("PUT", "/skills/same/checklist", { items });
    const cases = await api("PUT", "/skills/same/cases", [
      { input: " a\r\n---\n<b> ", variables: { x: "1" }, expectations: ["Short?"] },
    ]);
    const { html } = await open("/skills/same/checks");
    const shown = (name) =>
      new RegExp(`<textarea name="${name}" rows="18"[^>]*>\n([^<]*)`)
        .exec(html)[1]
        .replaceAll("&quot;", '"')
        .replaceAll("&lt;", "<")
        .replaceAll("&gt;", ">");
    expect((await fill("/skills/same/checks", { intent: "checklist", checklist: shown("checklist") })).status).toBe(
      303,
    );
    expect((await fill("/skills/same/checks", { intent: "replace", cases: shown("cases") })).status).toBe(303);
    expect([await api("GET", "/skills/same/checklist"), await api("GET", "/skills/same/cases")]).toEqual([
      checklist,
      cases,
    ]);
  });

  test("settings treat unticked boxes as off and empty models as the default", async () => {
    await api("PATCH", "/skills/set/settings", { models: { write: "own-model" }, language: "ko" });
    const numbers = { window_days: 14, trial_days: 7, trial_finals: 50 };
    await fill("/skills/set/settings", {
      intent: "save",
      trials: "on",
      ...numbers,
      judge: "claude-haiku-4-5",
      write: "",
    });
    const saved = await api("GET", "/skills/set/settings");
    expect(saved).toMatchObject({ ...numbers, trials: true, auto_apply: false, language: null });
    expect(saved.models).toEqual({ judge: "claude-haiku-4-5" });
  });

  test("a generated draft gets its variables, and is paid for once", async () => {
    await api("PUT", "/skills/greeter", { content: "Greet {{who}}." });
    model.respond = ({ system }) => `Did: ${system}`;
    const fields = { intent: "generate", nonce: "once", input: "Go", "variable.who": "Mina" };
    const calls = model.requests.length;
    const { to } = await submit("/skills/greeter/drafts/new", fields);
    expect((await submit("/skills/greeter/drafts/new", fields)).to).toBe(to);
    expect([(await api("GET", to)).ai_draft, model.requests.length - calls]).toEqual(["Did: Greet Mina.", 1]);
  });

  test("a new key is shown once, works, and can be revoked", async () => {
    const [key] = /wsk_\w+/.exec((await submit("/keys", { intent: "create", name: "desk", skills: "" })).html);
    const capture = async () => (await request("POST", "/drafts", { skill: "keyed", ai_draft: "Hi" }, { key })).status;
    expect((await open("/keys")).html).not.toContain(key);
    expect(await capture()).toBe(201);
    await submit("/keys", { intent: "revoke", id: (await api("GET", "/keys")).items[0].id });
    expect(await capture()).toBe(401);
  });

  test("a champion is set, and a trial started and stopped", async () => {
    for (const content of ["One", "Two"]) await api("PUT", "/skills/held", { content });
    await submit("/skills/held/champion", { intent: "setChampion", output: "Best", axes: "clarity\r\n\r\ntone" });
    expect(await api("GET", "/skills/held/champion")).toMatchObject({
      champion_output: "Best",
      eval_axes_used: ["clarity", "tone"],
    });
    const { to } = await submit("/skills/held/trials", { intent: "start", control: 1, candidate: 2 });
    expect((await open(to)).html).toContain("Nothing to compare");
    await submit(to, { intent: "stop" });
    expect((await open(to)).html).toContain('class="badge unproven"');
  });
});

test("with no model key, a rule is learned from pasted drafts, and forms that need a model say so", async () => {
  withoutModelKey();
  await submit("/new-skill", { intent: "create", name: "keyless", content: "Write emails.\r\n" });
  await api("PATCH", "/skills/keyless/settings", { auto_apply: false });
  for (const thing of ["kettle", "pan", "knife", "apron", "grater", "ladle", "whisk", "sieve"]) {
    const text = (verb) => `Your ${thing} has shipped, and you can ${verb} it at once.`;
    const { to } = await submit("/skills/keyless/drafts/new", {
      intent: "paste",
      id: thing,
      ai_draft: text("utilize"),
    });
    await fill(to, { intent: "final", human_final: text("use") });
  }
  expect((await open("/skills/keyless/drafts/new")).html).toMatch(
    /disabled=""><p class="disabled-reason">This needs a model/,
  );

  const { to } = await submit("/skills/keyless/improve", { intent: "learn" });
  const [{ proposal_id }] = (await finish({ id: to.split("/").at(-1) })).result.patterns;
  await submit(`/proposals/${proposal_id}`, { intent: "approve", new_text: "Prefer plain verbs." });
  expect((await open("/skills/keyless")).html).toMatch(
    new RegExp(`class="name"><span>Prefer plain verbs.*/proposals/${proposal_id}`),
  );

  const late = await submit(`/proposals/${proposal_id}`, {
    intent: "reject",
    reason: "It is too vague for our team.",
  });
  expect(late).toMatchObject({ status: 409, html: expect.stringMatching(/already approved.*too vague for our team/s) });

  const { content } = await api("GET", "/skills/keyless");
  await api("PUT", "/skills/keyless", { content: `Be kind.\n${content}` });
  expect((await open("/skills/keyless/versions?to=2")).html).toContain("Undo only v2");
  await submit("/skills/keyless/versions", { intent: "undo", version: 2 });
  expect((await api("GET", "/skills/keyless")).content).toMatch(/^Be kind(?!.*plain verbs)/s);
});

test("an author's layer is edited and rolled back separately from its skill", async () => {
  await api("PUT", "/skills/layered", { content: "Team" });
  await api("PUT", "/skills/layered?layer=ana", { content: "Hers" });
  await submit("/skills/layered/edit?layer=ana", { intent: "save", base_version: 1, content: "Changed" });
  expect((await open("/skills/layered?layer=ana")).html).toContain("Changed");
  await submit("/skills/layered/versions?layer=ana", { intent: "rollback", version: 1, base_version: 2 });
  expect(await api("GET", "/skills/layered?layer=ana")).toMatchObject({ version: 3, content: "Hers" });
  expect((await api("GET", "/skills/layered")).version).toBe(1);
});

test("automatically started jobs have pages too", async () => {
  await api("POST", "/drafts", { id: "doomed", skill: "nightly", ai_draft: "Hi" });
  await api("PUT", "/skills/nightly", { content: "Be brief." });
  await submit("/drafts/doomed", { intent: "delete" });
  await api("PUT", "/schedule", { skills: ["nightly"], hours: [3], time_zone: "UTC" });
  await cron(Date.now() + 8 * 24 * 3600_000);

  const shown = { erase: "<dt>Drafts erased</dt>", batch: ">nightly</", weekly: "Learning was started" };
  for (const [kind, text] of Object.entries(shown)) {
    const job = await finish((await api("GET", `/jobs?kind=${kind}`)).items[0]);
    expect((await open(`/jobs/${job.id}`)).html).toContain(text);
  }
});

test("cases are added, taken from drafts, drafted, accepted and removed", async () => {
  script({ cases: { cases: [{ input: "Drafted" }] } });
  await api("PUT", "/skills/cased", { content: "Be brief." });
  await api("POST", "/drafts", { skill: "cased", ai_draft: "Hi", input: "Captured" });
  const act = (fields) => submit("/skills/cased/checks", fields);
  const stored = async () => (await api("GET", "/skills/cased/cases")).items;
  await act({ intent: "add", cases: "One\r\n---\r\nTwo" });
  await act({ intent: "addDraftInputs" });
  const draft = async () => finish({ id: (await act({ intent: "draftCases" })).to.split("/").at(-1) });
  await draft();
  const acceptShown = await formOn("/skills/cased/checks", "accept_all");
  script({ cases: { cases: [{ input: "Drafted later" }] } });
  await draft();
  expect([(await acceptShown()).status, (await stored()).length]).toEqual([409, 3]);
  await fill("/skills/cased/checks", { intent: "accept_all" });
  await act({ intent: "remove", id: (await stored())[0].id });
  expect((await stored()).map(({ input }) => input)).toEqual(["Two", "Captured", "Drafted", "Drafted later"]);
});

test("every other form that starts a job redirects to its page", async () => {
  script();
  const task = await ask();
  await api("PUT", "/skills/busy", { content: "Be brief." });
  await api("PUT", "/skills/busy/checklist", { items: [{ id: "short", words: { max: 9 } }] });
  await api("PUT", "/skills/busy/champion", { output: "Best", axes: ["tone"] });
  await api("POST", "/drafts", { skill: "busy", input: "Greet", ai_draft: "Dear Jo", human_final: "Hi Jo" });
  const forms = [
    ["/skills/busy/champion", { intent: "challenge", output: "Better" }, "match"],
    ["/skills/busy/champion", { intent: "find", input: "Greet", axes: "tone" }, "match"],
    ["/skills/busy/improve", { intent: "agreement" }, "agreement"],
    ["/skills/busy/checks", { intent: "draftChecklist" }, "adopt"],
    ["/debates", { intent: "start", task: "Greet", rounds: "", budget_usd: 1 }, "debate"],
    [`/tasks/${task.id}`, { intent: "follow", request: "Shorter" }, "task"],
    [`/jobs/${task.id}`, { intent: "adopt", name: "" }, "adopt"],
  ];
  for (const [path, fields, kind] of forms) {
    const { to } = await submit(path, fields);
    expect((await finish({ id: to.split("/").at(-1) })).kind).toBe(kind);
    expect((await open(to)).status).toBe(200);
  }
});
