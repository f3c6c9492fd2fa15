import { describe, expect, it } from "vitest";
import { api, model, request } from "../support/worker.ts";

const TEN_WORDS = "one two three four five six seven eight nine ten";
const draft = (id, more = {}) => ({ id, skill: "mail", ai_draft: TEN_WORDS, ...more });

describe("capture", () => {
  it("stores the final as sent, with its diff and ratio, and calls no model", async () => {
    const { id } = await api("POST", "/drafts", draft(undefined, { author: "kim", context: { audience: "external" } }));
    const human_final = `${TEN_WORDS.replace("three", "3")}\r\n`;
    const stored = await api("POST", `/drafts/${id}/final`, { human_final, feedback_rating: 4 });
    expect(stored).toMatchObject({ human_final, edit_ratio: 0.1, feedback_rating: 4, version: null, author: "kim" });
    expect(stored.diff.filter(({ op }) => op !== "keep")).toEqual([
      { op: "remove", text: "three" },
      { op: "add", text: "3" },
    ]);
    expect(await api("GET", `/drafts/${id}`)).toEqual(stored);
    expect(model.requests).toEqual([]);
  });

  it("preserves unusual characters", async () => {
    const text = "a\0b \u2028 '; drop table drafts; -- 😀 \uFEFF";
    await api("POST", "/drafts", draft("odd/id ?#", { ai_draft: text, human_final: "" }));
    const stored = await api("GET", `/drafts/${encodeURIComponent("odd/id ?#")}`);
    expect(stored).toMatchObject({ ai_draft: text, human_final: "", edit_ratio: 1 });
  });

  it("does not count HTML markup as an edit", async () => {
    await api("POST", "/drafts", draft("html", { format: "html", human_final: `<p><b>${TEN_WORDS}</b></p>` }));
    expect((await api("GET", "/drafts/html")).edit_ratio).toBe(0);
  });

  it("keeps the version that the app names, and refuses one that does not exist", async () => {
    await api("PUT", "/skills/named", { content: "first" });
    const { assignment } = await api("GET", "/skills/named/prompt");
    await api("PUT", "/skills/named", { content: "second" });
    await api("POST", "/drafts", draft("assigned", { skill: "named", assignment }));
    expect((await api("GET", "/drafts/assigned")).version).toBe(1);
    const answer = await request("POST", "/drafts", draft("ghost", { skill: "named", version: 3 }));
    expect(answer).toMatchObject({ status: 422, body: { detail: expect.stringMatching(/^version:/) } });
  });

  it("stores a retry once, and refuses another draft under its id", async () => {
    const answers = await Promise.all(
      [1, 2, 3].map(() => api("POST", "/drafts", draft("retry", { skill: "retried" }))),
    );
    expect(answers.filter(({ created }) => created)).toHaveLength(1);
    expect((await request("POST", "/drafts", draft("retry", { skill: "retried", ai_draft: "other" }))).status).toBe(
      409,
    );
    expect((await request("POST", "/drafts", draft("retry"))).status).toBe(409);
    expect((await api("GET", "/drafts?skill=retried")).items).toMatchObject([{ id: "retry", preview: TEN_WORDS }]);
  });

  it("lets a later final replace the earlier, but not a late retry or an older import", async () => {
    const first = draft("later", { human_final: "first", feedback_rating: 2 });
    await api("POST", "/drafts", first);
    await api("POST", "/drafts/later/final", { human_final: "second" });
    await api("POST", "/drafts", first);
    await api("POST", "/drafts", draft("later"));
    await api("POST", "/drafts", draft("later", { human_final: "old", finalized_at: "2020-01-01" }));
    expect(await api("GET", "/drafts/later")).toMatchObject({ human_final: "second", feedback_rating: 2 });
    await api("POST", "/drafts", draft("later", { human_final: "third" }));
    expect((await api("GET", "/drafts/later")).human_final).toBe("third");
  });

  it("accepts a return to an earlier final, and distinguishes it from a retry", async () => {
    for (const human_final of ["first", "second", "first"])
      await api("POST", "/drafts", draft("back", { human_final }));
    expect((await api("GET", "/drafts/back")).human_final).toBe("first");

    await api("POST", "/drafts", draft("two-calls"));
    await api("POST", "/drafts", draft("two-calls", { human_final: "first" }));
    await api("POST", "/drafts/two-calls/final", { human_final: "second" });
    await api("POST", "/drafts", draft("two-calls", { human_final: "first" }));
    expect((await api("GET", "/drafts/two-calls")).human_final).toBe("second");
  });

  it.each([
    [{ ai_draft: undefined }, 422, "ai_draft: is required"],
    [{ humanFinal: "x" }, 422, "humanFinal"],
    [{ human_final: "x", feedback_rating: 6 }, 422, "feedback_rating"],
    [{ finalized_at: "2026-01-01" }, 422, "finalized_at: can only be sent with human_final"],
    [{ human_final: "x", finalized_at: "01/02/2024" }, 422, "finalized_at"],
    [{ human_final: "x", finalized_at: "2999-01-01" }, 422, "future"],
    [{ human_final: "\ud800" }, 422, "human_final"],
    [{ skill: "../x" }, 422, "skill"],
    [{ human_final: "x".repeat(262_145) }, 413, "human_final"],
    [{ human_final: "x".repeat(9_000_000) }, 413, "8 MB"],
  ])("names what is wrong with bad input (%#)", async (fault, status, detail) => {
    const answer = await request("POST", "/drafts", draft("bad", fault));
    expect(answer).toMatchObject({ status, body: { detail: expect.stringContaining(detail) } });
    expect((await request("GET", "/drafts/bad")).status).toBe(404);
  });

  it("deletes a draft", async () => {
    await api("POST", "/drafts", draft("gone"));
    expect((await request("DELETE", "/drafts/gone")).status).toBe(204);
    expect((await request("GET", "/drafts/gone")).status).toBe(404);
  });
});

describe("a batch", () => {
  const many = (skill, count) =>
    Array.from({ length: count }, (_, n) =>
      draft(`${skill}-${n}`, { skill, human_final: "one", finalized_at: "2026-03-01T10:00:00+09:00" }),
    );

  it("stores a thousand, and adds nothing the second time", async () => {
    const drafts = many("bulk", 1000);
    expect((await api("POST", "/drafts/batch", { drafts })).items.every(({ created }) => created)).toBe(true);
    expect((await api("POST", "/drafts/batch", { drafts })).items.some(({ created }) => created)).toBe(false);
    const ids = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await api("GET", `/drafts?skill=bulk&limit=200&cursor=${cursor}`);
      ids.push(...page.items.map(({ id }) => id));
      cursor = page.next_cursor;
    }
    expect(ids).toEqual(drafts.map(({ id }) => id).reverse());
    expect((await api("GET", "/drafts/bulk-7")).finalized_at).toBe("2026-03-01T01:00:00.000Z");
  });

  it("stores none if one conflicts, and says which", async () => {
    await api("POST", "/drafts", draft("clash-1", { skill: "clash", ai_draft: "other" }));
    const answer = await request("POST", "/drafts/batch", { drafts: many("clash", 3) });
    expect(answer).toMatchObject({ status: 409, body: { detail: expect.stringContaining("drafts[1].id") } });
    expect((await api("GET", "/drafts?skill=clash")).items).toHaveLength(1);
  });

  it("takes a draft and then its final within one batch", async () => {
    await api("POST", "/drafts/batch", [draft("twice"), draft("twice", { human_final: "done" })]);
    expect((await api("GET", "/drafts/twice")).human_final).toBe("done");
  });

  it("refuses more than a thousand", async () => {
    expect((await request("POST", "/drafts/batch", { drafts: many("over", 1001) })).status).toBe(413);
  });
});

it("generates with the placeholders filled, names the rest, and pays for a retry once", async () => {
  await api("PUT", "/skills/writer", { content: "---\nname: writer\n---\nWrite to {{name}} about {{topic}}." });
  model.respond = () => "Hello Ana";
  const body = { id: "made", input: "Say hello", variables: { name: "Ana" } };
  const made = await api("POST", "/skills/writer/generate", body);
  expect(made).toMatchObject({ ai_draft: "Hello Ana", version: 1, input: "Say hello", unfilled: ["topic"] });
  expect(await api("POST", "/skills/writer/generate", body)).toEqual(made);
  expect(model.requests).toMatchObject([
    { system: "Write to Ana about {{topic}}.", user: "Say hello", body: { model: "claude-sonnet-5-6" } },
  ]);
});

it("stores each draft of a mixed batch with just its own fields", async () => {
  const drafts = Array.from({ length: 40 }, (_, n) => ({
    id: `mixed-${n}`,
    skill: "mixed",
    ai_draft: `Draft ${n}`,
    ...(n % 2 && { human_final: `Final ${n}`, feedback_rating: 1 + (n % 5) }),
    ...(n % 3 && { author: `author-${n}` }),
    ...(n % 7 && { context: { number: `${n}` }, input: `Input ${n}` }),
  }));
  await api("POST", "/drafts/batch", { drafts });
  const absent = { human_final: null, feedback_rating: null, author: null, context: null, input: null };
  for (const draft of drafts) {
    const edit_ratio = draft.human_final ? 0.5 : null;
    expect(await api("GET", `/drafts/${draft.id}`)).toMatchObject({ ...absent, ...draft, edit_ratio });
  }
});

it("corrects and fingerprints full batches within D1's limits, from a body in UTF-16 too", async () => {
  const ids = Array.from({ length: 1000 }, (_, n) => `sheet${n}`);
  await api(
    "POST",
    "/drafts/batch",
    ids.map((id) => ({ id, skill: "sheets", ai_draft: "Hi", human_final: "Hello" })),
  );
  const corrections = JSON.stringify({ drafts: ids.map((id) => ({ id, author: "José" })) });
  await api(
    "PATCH",
    "/drafts",
    new Uint8Array(Uint16Array.from(`\uFEFF${corrections}`, (c) => c.charCodeAt(0)).buffer),
  );
  const tooMany = [...ids, "extra"];
  expect((await request("POST", "/drafts/fingerprints", { ids: tooMany })).status).toBe(413);
  expect((await request("PATCH", "/drafts", { drafts: tooMany.map((id) => ({ id })) })).status).toBe(413);
  await api("POST", "/drafts", { skill: "sheets", ai_draft: "One more" });
  const first = await api("POST", "/drafts/fingerprints", { skill: "sheets" });
  const second = await api("POST", "/drafts/fingerprints", { skill: "sheets", cursor: first.next_cursor });
  expect([first.items.length, second.items]).toMatchObject([
    1000,
    [{ id: "sheet0", author: "José", finalized_at: null }],
  ]);
});
