import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it } from "vitest";
import { withCondition } from "../../src/skills/learned-rules.ts";
import { edits, learn, pending, post, riskyEdits, safeEdits } from "../support/edits.ts";
import { overloaded } from "../support/fake-model.ts";
import { api, model, request } from "../support/worker.ts";

const FILE = "---\r\nname: mail\r\ndescription: Mail.\r\n---\r\n# Mail\r\n\r\n* Be kind.\r\n";
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000).toISOString();
const contentOf = async (skill) => (await api("GET", `/skills/${skill}`)).content;

async function skillWith(name, ...drafts) {
  await api("PUT", `/skills/${name}`, { content: FILE });
  await post(...drafts);
}

beforeEach(() => {
  env.ANTHROPIC_API_KEY = "";
});

describe("Analyze and Evolve", () => {
  it("adds the safe rules as one version, linked to its analysis, and proposes the risky one", async () => {
    await skillWith("main", safeEdits("main"), edits("main", "purchase", "buy"), riskyEdits("main"));
    const analysis = await learn("main");
    expect(analysis).toMatchObject({ version: 2, finals: 24, confidence: "medium", model: { status: "off" } });
    expect(analysis.patterns.map(({ outcome }) => outcome).sort()).toEqual(["applied", "applied", "proposed"]);
    expect(
      analysis.patterns.every(({ applies, followed, draft_ids }) => applies === 8 && followed === draft_ids.length),
    ).toBe(true);

    const live = await api("GET", "/skills/main");
    expect(live.content.slice(0, FILE.length)).toBe(FILE);
    expect(live.content.slice(FILE.length)).toMatch(
      /^\r\n## Learned rules\r\n\r\n(\* [^\r\n]+ \(auto: \d{4}-\d\d-\d\d\)\r\n){2}$/,
    );
    expect(live).toMatchObject({ version: 2, source: "auto_evolve" });
    expect((await api("GET", `/jobs/${live.job_id}`)).result).toEqual(analysis);
    expect((await api("GET", "/skills/main/prompt")).prompt).toContain("utilize");
    expect(await pending("main")).toMatchObject([
      {
        base_version: 2,
        diff: expect.stringMatching(/^(?!.*\+## Learned).*\+\* [^\n]*60/s),
        reasons: expect.arrayContaining([expect.objectContaining({ code: "number" })]),
      },
    ]);
  });

  it("changes nothing in a dry run, and the real run still follows", async () => {
    await skillWith("dry", safeEdits("dry"), riskyEdits("dry"));
    expect((await learn("dry", { dry_run: true })).patterns).toHaveLength(2);
    expect(await contentOf("dry")).toBe(FILE);
    expect(await pending("dry")).toEqual([]);
    expect((await learn("dry")).version).toBe(2);
  });

  it("needs three finals, and skips a skill with nothing new, a retry included", async () => {
    const drafts = safeEdits("slow").map((draft, n) => ({ ...draft, id: `slow-${n}` }));
    await skillWith("slow", drafts.slice(0, 2));
    expect(await learn("slow")).toMatchObject({ status: "skipped", summary: expect.stringContaining("needs 3") });
    await post(drafts);
    expect((await learn("slow")).status).toBe("analysed");
    await post(drafts);
    await api("POST", "/drafts/slow-0/final", { human_final: drafts[0].human_final });
    expect((await learn("slow")).status).toBe("skipped");
  });

  it("reads new history once, then the last 7 days, adds older finals up to 30, and samples past 200", async () => {
    const plain = (count, days) => edits("window", "use", "use", { count, finalized_at: daysAgo(days) });
    await skillWith("window", plain(5, 1), plain(60, 40));
    expect((await learn("window")).finals).toBe(65);
    expect(await learn("window", { force: true })).toMatchObject({ finals: 30, confidence: "high" });
    await post(plain(45, 6));
    expect((await learn("window")).finals).toBe(50);
    await post(plain(400, 0));
    expect((await learn("window")).finals).toBe(200);
    await skillWith("imported", edits("imported", "use", "use", { count: 1000, finalized_at: daysAgo(200) }));
    expect((await learn("imported")).summary).toContain(
      "Read 200 finals, 0 of them edited. They were sampled from 1000 finals.",
    );
  });

  it("counts unedited finals against a habit, and no other skill's finals at all", async () => {
    await post(safeEdits("elsewhere", { count: 40 }));
    await skillWith("against", safeEdits("against"), edits("against", "utilize", "utilize"));
    expect((await learn("against")).patterns).toMatchObject([{ applies: 16, followed: 8, classification: "risky" }]);
  });

  it("writes the first version of a skill that has only drafts", async () => {
    await post(safeEdits("fresh"));
    expect((await request("GET", "/skills/fresh/prompt")).status).toBe(404);
    await learn("fresh");
    expect(await api("GET", "/skills/fresh")).toMatchObject({
      version: 1,
      warnings: [],
      content: expect.stringContaining("utilize"),
    });
    expect((await request("POST", "/skills/frseh/learn")).status).toBe(404);
  });

  it("sends everything to a person with auto_apply off, in the language that is set", async () => {
    await skillWith("manual", safeEdits("manual"));
    await api("PATCH", "/skills/manual/settings", { auto_apply: false, language: "ko" });
    await learn("manual");
    expect(await contentOf("manual")).toBe(FILE);
    expect((await pending("manual"))[0].summary).toMatch(/\p{Script=Hangul}/u);
  });

  it("makes one version from two runs at once", async () => {
    await skillWith("twice", safeEdits("twice"));
    await Promise.all([learn("twice", { force: true }), learn("twice", { force: true })]);
    expect((await api("GET", "/skills/twice")).version).toBe(2);
  });

  it("keeps the miner's findings when the model is down, says so, and tries the model again", async () => {
    env.ANTHROPIC_API_KEY = "test-model-key";
    model.respond = overloaded;
    await skillWith("down", safeEdits("down"));
    expect(await learn("down")).toMatchObject({
      version: 2,
      model: { status: "failed" },
      summary: expect.stringContaining("529"),
    });
    expect((await learn("down")).status).toBe("analysed");
  });
});

describe("a rule is not proposed again", () => {
  const rollBack = (skill) => api("POST", `/skills/${skill}/rollback`, { version: 1 });
  const edit = (skill) => api("PUT", `/skills/${skill}`, { content: `${FILE}More.` });
  const undo = (skill) => api("POST", `/skills/${skill}/versions/2/undo`);

  it.each([
    ["stands", "standing", () => {}],
    ["rolled-back", "rejected", rollBack],
    ["edited-out", "rejected", edit],
    ["undone", "rejected", undo],
  ])("once it is %s", async (skill, status, act) => {
    await skillWith(skill, safeEdits(skill));
    await learn(skill);
    await act(skill);
    await post(safeEdits(skill));
    expect(await learn(skill)).toMatchObject({ patterns: [], known_patterns: [{ status }], version: null });
    expect((await api("GET", `/skills/${skill}/rules`)).items).toMatchObject([{ status }]);
  });

  it("once it is removed from a file that came with it", async () => {
    await skillWith("source", safeEdits("source"));
    await learn("source");
    await api("PUT", "/skills/copy", { content: await contentOf("source") });
    await skillWith("copy", safeEdits("copy"));
    expect(await learn("copy")).toMatchObject({ patterns: [], known_patterns: [{ status: "rejected" }] });
  });

  it("while it is pending, or after a rejection", async () => {
    await skillWith("no", riskyEdits("no"));
    const [{ proposal_id }] = (await learn("no")).patterns;
    expect((await learn("no", { force: true })).known_patterns).toMatchObject([{ status: "pending" }]);
    await api("POST", `/proposals/${proposal_id}/reject`);
    expect((await learn("no", { force: true })).known_patterns).toMatchObject([{ status: "rejected" }]);
    expect((await request("POST", `/proposals/${proposal_id}/approve`)).status).toBe(409);
  });
});

describe("deciding", () => {
  async function proposalFor(skill) {
    await skillWith(skill, riskyEdits(skill));
    return (await learn(skill)).patterns[0].proposal_id;
  }

  it("applies an approval to the version that is live by then, exactly once", async () => {
    const id = await proposalFor("late");
    await api("PUT", "/skills/late", { content: "Rewritten.\n" });
    await Promise.all([1, 2, 3].map(() => api("POST", `/proposals/${id}/approve`)));
    const live = await api("GET", "/skills/late");
    expect(live).toMatchObject({
      version: 3,
      source: "review_suggestion",
      content: expect.stringMatching(/^Rewritten/),
    });
    expect(live.content.match(/\(auto:/g)).toHaveLength(1);
  });

  it("lets one of an approval and a rejection win", async () => {
    const id = await proposalFor("torn");
    const answers = await Promise.all(["approve", "reject"].map((verb) => request("POST", `/proposals/${id}/${verb}`)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
    const { status } = await api("GET", `/proposals/${id}`);
    expect((await api("GET", "/skills/torn")).version).toBe(status === "approved" ? 2 : 1);
  });

  it("accepts a person's own wording", async () => {
    const id = await proposalFor("reword");
    await api("POST", `/proposals/${id}/approve`, { new_text: "Returns are open\nfor 60 days." });
    expect(await contentOf("reword")).toContain("* Returns are open for 60 days. (auto:");
    expect((await learn("reword", { force: true })).known_patterns).toMatchObject([{ status: "standing" }]);
  });

  it("does not duplicate the list marker or the date in pasted wording", async () => {
    const id = await proposalFor("copied");
    await api("POST", `/proposals/${id}/approve`, { new_text: "* Returns take 60 days. (auto: 2027-01-03)" });
    expect(await contentOf("copied")).toMatch(/\n\* Returns take 60 days\. \(auto: [\d-]+\)\r\n$/);
    expect((await api("GET", "/skills/copied/rules")).items).toMatchObject([{ status: "standing" }]);
  });

  it("proposes neither of two habits again that were approved in the same words", async () => {
    await skillWith("twins", riskyEdits("twins"), edits("twins", "pay 10", "pay 20"));
    for (const { proposal_id } of (await learn("twins")).patterns)
      await api("POST", `/proposals/${proposal_id}/approve`, { new_text: "Look figures up." });
    expect((await contentOf("twins")).match(/\(auto:/g)).toHaveLength(1);
    expect(await learn("twins", { force: true })).toMatchObject({
      patterns: [],
      known_patterns: [{ status: "standing" }, { status: "standing" }],
    });
  });

  it("goes on learning after a habit was approved for one situation only", async () => {
    const id = await proposalFor("narrow");
    const new_text = withCondition("Look figures up.", { key: "channel", value: "chat" }, "en");
    await api("POST", `/proposals/${id}/approve`, { new_text });
    await post(safeEdits("narrow"));
    expect((await learn("narrow")).version).toBe(3);
    expect(await pending("narrow")).toEqual([]);
  });

  it("keeps a rule that was already there when the version live at its approval is undone", async () => {
    const id = await proposalFor("stood");
    await api("PUT", "/skills/stood", { content: `${FILE}* Look figures up. (auto: 2026-01-01)\r\n` });
    await post(safeEdits("stood"));
    await learn("stood");
    await api("POST", `/proposals/${id}/approve`, { new_text: "Look figures up." });
    await api("PUT", "/skills/stood", { content: (await contentOf("stood")).replace("kind", "brief") });
    const { content } = await api("POST", "/skills/stood/versions/3/undo");
    expect(content).toBe(`${FILE.replace("kind", "brief")}* Look figures up. (auto: 2026-01-01)\r\n`);
    expect((await api("GET", `/proposals/${id}`)).status).toBe("approved");
  });

  it("undoes a rule that the owner has also quoted elsewhere", async () => {
    await skillWith("quoted", safeEdits("quoted"));
    await learn("quoted");
    const [line] = (await contentOf("quoted")).match(/Write.*\)/);
    await api("PUT", "/skills/quoted", { content: `${await contentOf("quoted")}Such as: ${line}, above.` });
    const { content } = await api("POST", "/skills/quoted/versions/2/undo");
    expect(content).toBe(`${FILE}\r\n## Learned rules\r\n\r\nSuch as: ${line}, above.`);
  });

  it("says why a change no longer applies, and leaves it pending", async () => {
    const id = await proposalFor("full");
    await api("PUT", "/skills/full", { content: "x".repeat(256 * 1024) });
    expect((await request("POST", `/proposals/${id}/approve`)).body.detail).toContain("256 KB");
    expect(await pending("full")).toHaveLength(1);
  });

  it("keeps a later edit when a version is undone", async () => {
    await skillWith("spare", safeEdits("spare"));
    await learn("spare");
    await api("PUT", "/skills/spare", { content: (await contentOf("spare")).replace("kind", "brief") });
    await Promise.all([1, 2].map(() => api("POST", "/skills/spare/versions/2/undo")));
    const live = await api("GET", "/skills/spare");
    expect(live).toMatchObject({ version: 4, source: "rollback", content: expect.stringContaining("Be brief.") });
    expect(live.content).not.toContain("utilize");
  });
});
