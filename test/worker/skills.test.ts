import { applyPatch } from "diff";
import { describe, expect, it } from "vitest";
import { api, request } from "../support/worker.ts";

const FILE = "---\nname: email\ndescription: Writes emails.\n---\n\n# Email\n\n- Greet {{name}}.\n";

describe("storing a skill", () => {
  it.each([
    ["plain", FILE],
    ["crlf", FILE.replaceAll("\n", "\r\n")],
    ["bom", `\uFEFF${FILE}`],
    ["bad-yaml", "---\nname: [oops\n---\nBody"],
    ["no-front-matter", "Be brief.  \n\n\n"],
    ["decomposed", "한글 café".normalize("NFD")],
  ])("gives %s back byte for byte, sent as JSON or as a file", async (name, content) => {
    await api("PUT", `/skills/${name}`, { content });
    await api("PUT", `/skills/${name}-file`, content, { type: "text/markdown" });
    expect((await api("GET", `/skills/${name}`)).content).toBe(content);
    expect(await api("GET", `/skills/${name}-file/content`)).toBe(content);
  });

  it("serves the body alone, with its placeholders unfilled", async () => {
    expect((await api("PUT", "/skills/email", { content: FILE })).warnings).toEqual([]);
    expect(await api("GET", "/skills/email/prompt")).toMatchObject({
      prompt: "# Email\n\n- Greet {{name}}.\n",
      version: 1,
    });
  });

  it("warns of a specification violation, and stores the file", async () => {
    const { warnings, version } = await api("PUT", "/skills/other", {
      content: FILE.replace("---\n\n", "version: 2\n---\n\n"),
    });
    expect(version).toBe(1);
    expect(warnings.join()).toMatch(/differs.*version/);
  });

  it.each([
    [new Uint8Array([0x63, 0x61, 0x66, 0xe9]), 400, "UTF-8"],
    [new Uint8Array([0x41, 0, 0x42, 0]), 422, "UTF-8"],
    ["  \n", 422, "content: must not be empty"],
    ["한".repeat(90_000), 413, "content: is larger than the limit of 256 KB"],
  ])("refuses a file that it could not give back (%#)", async (file, status, detail) => {
    const answer = await request("PUT", "/skills/refused", file, { type: "text/markdown" });
    expect(answer).toMatchObject({ status, body: { status, detail: expect.stringContaining(detail) } });
    expect((await request("GET", "/skills/refused")).status).toBe(404);
  });
});

describe("history", () => {
  it("records the author and reason, compares any two versions and rolls back", async () => {
    await api("PUT", "/skills/history", { content: "one\n" });
    await api("PUT", "/skills/history", { content: "two\n", author: "kim", reason: "clearer" });
    expect((await api("PUT", "/skills/history", { content: "two\n" })).version).toBe(2);
    expect(await api("POST", "/skills/history/rollback", { version: 1 })).toMatchObject({
      version: 3,
      content: "one\n",
    });

    expect((await api("GET", "/skills/history/prompt")).prompt).toBe("one\n");
    expect((await api("GET", "/skills/history/diff?from=2&to=1")).diff).toContain("-two\n+one");
    const page = await api("GET", "/skills/history/versions?limit=2");
    expect(page.items).toMatchObject([
      { version: 3, source: "rollback" },
      { version: 2, source: "manual", author: "kim", reason: "clearer" },
    ]);
    const rest = await api("GET", `/skills/history/versions?limit=2&cursor=${page.next_cursor}`);
    expect(rest).toMatchObject({ items: [{ version: 1, author: "admin" }], next_cursor: null });
    expect((await api("GET", "/skills")).items).toContainEqual(
      expect.objectContaining({ name: "history", version: 3 }),
    );
    expect((await request("POST", "/skills/history/rollback", { version: 9 })).body.detail).toContain("1 to 3");
  });

  it("gives a diff that applies, also for two long texts with nothing in common", async () => {
    const text = (word) => Array.from({ length: 9000 }, (_, line) => `${word} ${line}`).join("\n");
    await api("PUT", "/skills/long", { content: text("old") });
    await api("PUT", "/skills/long", { content: text("new") });
    expect(applyPatch(text("old"), (await api("GET", "/skills/long/diff")).diff)).toBe(text("new"));
  });

  it("accepts one of several writers with the same base version, and its retry", async () => {
    await api("PUT", "/skills/race", { content: "base" });
    const put = (content) => request("PUT", "/skills/race", { content, base_version: 1 });
    const answers = await Promise.all(["a", "b", "c", "d"].map(put));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409, 409, 409]);
    const { content } = await api("GET", "/skills/race");
    expect((await put(content)).body.version).toBe(2);
  });

  it("loses none of many concurrent writes", async () => {
    await Promise.all(Array.from({ length: 12 }, (_, n) => api("PUT", "/skills/many", { content: `text ${n}` })));
    expect((await api("GET", "/skills/many")).version).toBe(12);
  });
});

it("changes only the settings that are sent, and refuses unknown ones", async () => {
  await api("PATCH", "/skills/set/settings", { auto_apply: false, language: "ko", models: { write: "a" } });
  const settings = await api("PATCH", "/skills/set/settings", { language: null, models: { judge: "b" } });
  expect(settings).toMatchObject({ auto_apply: false, language: null, model_analysis: true });
  expect(settings.models).toEqual({ judge: "b" });
  expect((await request("PATCH", "/skills/set/settings", { autoApply: true })).body.detail).toContain("autoApply");
});
