import { runDurableObjectAlarm } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { approveAll, edits, learn, pending, post, promptOf, safeEdits } from "../support/edits.ts";
import { api, messageWith } from "../support/worker.ts";

const kept = (skill, word, more = {}) => edits(skill, word, word, more);

async function learnFrom(skill, ...drafts) {
  await api("PUT", `/skills/${skill}`, { content: "Be kind.\n" });
  await post(...drafts);
  return learn(skill);
}

beforeEach(() => {
  env.ANTHROPIC_API_KEY = "";
});

describe("rules for a context tag", () => {
  const [external, internal] = ["external", "internal"].map((audience) => ({ context: { audience } }));

  it("ties a habit to its tag, even where that tag has most of the drafts", async () => {
    await learnFrom(
      "tagged",
      safeEdits("tagged", { ...external, count: 40 }),
      kept("tagged", "utilize", { ...internal, count: 4 }),
    );
    expect(await pending("tagged")).toMatchObject([{ reasons: [{ code: "context_tag" }] }]);
    await approveAll(await pending("tagged"));
    expect(await promptOf("tagged")).toContain('- When audience is "external": Write "use" instead of "utilize".');
    expect(await promptOf("tagged", "context.audience=external")).toContain('- Write "use" instead of "utilize".');
    expect(await promptOf("tagged", "context.audience=internal")).not.toContain("utilize");

    await post(safeEdits("tagged", { ...external, count: 40 }));
    await api("PATCH", "/skills/tagged/settings", { window_days: 1 });
    expect((await learn("tagged")).patterns).toEqual([]);

    // The tag's value has been approved now, so the next safe rule for it needs no one.
    await post(edits("tagged", "purchase", "buy", { ...external, count: 20 }), kept("tagged", "purchase", internal));
    expect((await learn("tagged")).patterns).toMatchObject([{ outcome: "applied", condition: { value: "external" } }]);
  });

  it("keeps a rule out of a context where it is untested, until that shows the habit too", async () => {
    await learnFrom("untested", safeEdits("untested", external), kept("untested", "keep", { ...internal, count: 2 }));
    await approveAll(await pending("untested"));
    expect(await promptOf("untested", "context.audience=external")).toContain("utilize");
    expect(await promptOf("untested", "context.audience=internal")).not.toContain("utilize");
    await post(safeEdits("untested", internal));
    await learn("untested");
    expect(await promptOf("untested", "context.audience=internal")).toContain("utilize");
  });

  it("is not blocked by a pending proposal of the same habit for everyone", async () => {
    const before = { finalized_at: "2020-01-01" };
    await learnFrom("blocked", safeEdits("blocked", before), kept("blocked", "utilize", before));
    expect(await pending("blocked")).toHaveLength(1);
    await post(
      safeEdits("blocked", { ...external, count: 15 }),
      kept("blocked", "utilize", { ...internal, count: 15 }),
    );
    expect((await learn("blocked")).patterns).toMatchObject([
      { reasons: [{ code: "context_tag" }], condition: { value: "external" } },
    ]);
  });

  it("proposes opposite habits for different tag values", async () => {
    const { patterns } = await learnFrom(
      "opposite",
      edits("opposite", "buy", "purchase", external),
      edits("opposite", "purchase", "buy", internal),
    );
    expect(patterns.map(({ outcome, rule }) => `${outcome} ${rule}`).sort()).toEqual([
      'proposed When audience is "external": Write "purchase" instead of "buy".',
      'proposed When audience is "internal": Write "buy" instead of "purchase".',
    ]);
  });

  it("leaves a habit that holds under every tag unconditional, whatever a ticket's number", async () => {
    const tickets = safeEdits("everywhere", { count: 16 }).map((draft, n) => ({
      ...draft,
      context: { ticket: n, audience: n % 2 ? "a" : "b" },
    }));
    const misses = kept("everywhere", "utilize", { count: 2 }).map((draft, n) => ({
      ...draft,
      context: { ticket: 90 + n, audience: n ? "a" : "b" },
    }));
    expect((await learnFrom("everywhere", tickets, misses)).patterns).toMatchObject([
      { outcome: "applied", condition: null },
    ]);
  });

  it("asks before a customer's name goes into a condition", async () => {
    const [acme, other] = ["acme", "globex"].map((customer) => ({ context: { customer } }));
    expect(
      (await learnFrom("named", safeEdits("named", acme), kept("named", "utilize", other))).patterns,
    ).toMatchObject([{ outcome: "proposed" }]);
  });
});

describe("layers", () => {
  it("gives the team what is shared, and a busy author alone what is theirs", async () => {
    const shared = ["ana", "bo", "cy"].flatMap((author) => edits("team", "purchase", "buy", { author, count: 4 }));
    await learnFrom("team", shared, safeEdits("team", { author: "ana", count: 900 }));
    expect(await promptOf("team", "author=ana")).toMatch(/^Be kind.*purchase.*utilize/s);
    for (const query of ["", "author=bo"]) expect(await promptOf("team", query)).toMatch(/^(?!.*utilize).*purchase/s);
    expect((await api("GET", "/skills/team/layers")).items).toMatchObject([{ layer: "ana", version: 1 }]);
    expect((await api("GET", "/skills")).items.map(({ name }) => name)).not.toContainEqual(
      expect.stringContaining("@"),
    );
    await messageWith("team (layer of ana): version 1 is live");

    await api("POST", "/skills/team/versions/1/undo?layer=ana");
    expect(await promptOf("team", "author=ana")).not.toContain("utilize");
    expect((await api("GET", "/skills/team/versions?layer=ana")).items).toHaveLength(2);
    expect((await learn("team", { force: true })).patterns).toEqual([]);
  });

  it("makes a rule the team's once a second author shows it", async () => {
    await post(
      safeEdits("spread", { author: "ana", finalized_at: "2020-01-01" }),
      kept("spread", "use", { author: "bo" }),
    );
    await learn("spread");
    expect(await promptOf("spread", "author=bo")).not.toContain("utilize");
    await post(safeEdits("spread", { author: "bo", count: 30 }));
    await learn("spread");
    expect(await promptOf("spread")).toContain("utilize");
  });

  it("reads older finals of an author who sends too few drafts in any one week", async () => {
    const weeks = [0, 8, 16, 24].flatMap((days) => {
      const finalized_at = new Date(Date.now() - days * 86_400_000).toISOString();
      return [
        ...kept("rare", "keep", { author: "ana", count: 40, finalized_at }),
        { ...safeEdits("rare", { author: "bo", finalized_at })[days / 8] },
      ];
    });
    await post(weeks);
    await env.DB.prepare("update skills set analysed_through = '9999' where name = 'rare'").run();
    expect(await learn("rare", { force: true })).toMatchObject({
      finals: 44,
      patterns: [{ layer: "bo", followed: 4 }],
    });
  });

  it("treats a lone author as the team", async () => {
    await learnFrom("solo", safeEdits("solo", { author: "ana" }));
    expect(await promptOf("solo")).toContain("utilize");
  });
});

it("suggests a rule of two skills to a third where a few drafts show it, and always needs approval", async () => {
  const signs = (skill) => [...edits(skill, "commence", "start", { count: 2 }), ...kept(skill, "keep")];
  await learnFrom("first", edits("first", "commence", "start"));
  expect((await learnFrom("early", signs("early"))).patterns).toEqual([]);
  await learnFrom("second", edits("second", "commence", "start"));
  expect((await learnFrom("third", signs("third"))).patterns).toMatchObject([
    { found_by: "other_skills", outcome: "proposed", followed: 2 },
  ]);
  expect((await learnFrom("signless", kept("signless", "commence"))).patterns).toEqual([]);

  // The rule is suggested once, and the suggestion is withdrawn when the skill's own drafts make it safe.
  expect(await learn("third", { force: true })).toMatchObject({
    patterns: [],
    known_patterns: [{ status: "pending" }],
  });
  await post(edits("third", "commence", "start"));
  expect((await learn("third")).patterns).toMatchObject([{ found_by: "miner", outcome: "applied" }]);
  expect(await pending("third")).toEqual([]);
  expect((await api("GET", "/skills/third/rules")).items).toMatchObject([{ status: "standing" }]);

  const [{ proposal_id }] = (await learnFrom("refused", signs("refused"))).patterns;
  await api("POST", `/proposals/${proposal_id}/reject`);
  await post(edits("refused", "commence", "start"));
  expect((await learn("refused")).patterns).toEqual([]);
});

describe("rule review", () => {
  const reviewOf = async (skill) =>
    (await api("GET", `/skills/${skill}/rules`)).items.find(({ status }) => status === "standing");
  const removals = async (skill) => (await pending(skill)).filter(({ source }) => source === "review");

  it("leaves a rule that drafts obey, and shows its origin", async () => {
    await learnFrom("obeyed", safeEdits("obeyed", { version: 1 }));
    await post(kept("obeyed", "use", { version: 2, count: 30 }), safeEdits("obeyed", { version: 2, count: 2 }));
    expect((await learn("obeyed", { review: true })).removals).toEqual([]);
    expect(await reviewOf("obeyed")).toMatchObject({
      origin: { version: 2, figures: expect.stringContaining("8 of the 8") },
      review: { finals: 32, broken: 2, mended: 2, undone: 0, verdict: "working" },
    });
  });

  it.each([
    ["undone", (skill) => edits(skill, "use", "utilize", { version: 2, count: 12 })],
    ["stale", (skill) => kept(skill, "utilize", { version: 2, count: 12 })],
  ])("proposes a rule that is %s for removal in the next quarter, once", async (verdict, drafts) => {
    await learnFrom(verdict, safeEdits(verdict, { version: 1 }));
    await post(drafts(verdict));
    await learn(verdict);
    expect((await reviewOf(verdict)).review.verdict).toBe(verdict);
    expect(await removals(verdict)).toEqual([]);

    vi.setSystemTime(Date.now() + 95 * 86_400_000);
    const quarterly = async () => {
      const job = await api("POST", `/skills/${verdict}/learn`, { force: true });
      await runDurableObjectAlarm(env.JOBS.getByName(`skill:${verdict}`));
      await api("GET", `/jobs/${job.id}?wait=20`);
    };
    await quarterly();
    await quarterly();
    const [removal, second] = await removals(verdict);
    expect(second).toBeUndefined();
    await api("POST", `/proposals/${removal.id}/approve`);
    expect(await promptOf(verdict)).not.toContain("utilize");
  });

  it("proposes at once when the 20 rules are used up", async () => {
    const filler = Array.from(
      { length: 19 },
      (_, n) => `- Rule ${"abcdefghijklmnopqrs"[n]}. (auto: 2026-01-01)\n`,
    ).join("");
    await api("PUT", "/skills/full", { content: `## Learned rules\n\n${filler}` });
    await post(safeEdits("full", { version: 1 }));
    await learn("full");
    await post(kept("full", "utilize", { version: 2, count: 12 }));
    expect((await learn("full")).removals).toHaveLength(1);
  });
});
