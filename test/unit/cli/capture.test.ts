import { describe, expect, it } from "vitest";
import { extractDraft, extractFinal } from "../../../src/cli/capture/extract.ts";
import { mayContainSecret } from "../../../src/cli/capture/secrets.ts";
import { activateSkill, correctedDraftIds, endTurn, NEW_SESSION, startTurn } from "../../../src/cli/capture/turns.ts";

describe("a passage of a long file", () => {
  const older = Array.from({ length: 60 }, (_, n) => `- Fixed the problem number ${n}.\n`).join("");
  const withEntry = (entry, rest = older) => `# Changelog\n\n${entry}${rest}`;
  const file = { before: withEntry(""), text: withEntry("- We are thrilled to add exports!\n- Search is faster.\n") };

  it("is the draft, and is found again despite edits elsewhere", () => {
    expect(extractDraft(file)).toBe("- We are thrilled to add exports!\n- Search is faster.\n");
    const edited = "- Added exports.\n- Search is faster.\n- Added imports.\n";
    expect(extractFinal(file, withEntry(edited, older.replace("number 30", "no. 30")))).toBe(edited);
    expect(extractFinal(file, file.text)).toBe(extractDraft(file));
  });

  it("has no final if it was discarded", () => {
    expect(extractFinal(file, file.before)).toBeNull();
    expect(extractFinal(file, withEntry("- Dropped Node 18.\n"))).toBeNull();
  });

  it("is the whole of a new or short file, whose final may be a rewrite", () => {
    const short = { before: "# Notes\n", text: "# Notes\n\nWe are thrilled.\n" };
    expect([extractDraft(short), extractFinal({ text: "One." }, "Two.")]).toEqual([short.text, "Two."]);
    expect(extractFinal(short, "# Notes\n\nExports shipped.\n")).toBe("# Notes\n\nExports shipped.\n");
  });
});

describe("turns", () => {
  const say = (session, prompt) => startTurn(endTurn(session), prompt, (name) => name === "notes");
  const drafted = { ...activateSkill(NEW_SESSION, "notes"), createdDraftIds: ["d1"] };

  it("keep a skill active while it asks questions, and not after it has written", () => {
    const answered = say(say(NEW_SESSION, "/notes for 2.1"), "For customers");
    expect(answered.activeSkill).toEqual({ skill: "notes", prompts: ["/notes for 2.1", "For customers"] });
    const ended = [say(answered, "/review"), say(drafted, "Now fix the build"), ["a", "b", "c"].reduce(say, answered)];
    expect(ended.map(({ activeSkill }) => activeSkill)).toEqual([undefined, undefined, undefined]);
  });

  it.each([
    ["That is too formal", {}, ["d1"]],
    ["Never use exclamation marks", {}, ["d1"]],
    ["もっと短く", { revisedDraftIds: ["d1"] }, ["d1"]],
    ["Thanks, commit it", {}, []],
    ["Don't use npm here", { hasChangedOtherFiles: true }, []],
    ["That is too formal", { previousTurnDraftIds: [] }, []],
  ])("take %j with %j as a correction of %j", (prompt, turn, ids) => {
    expect(correctedDraftIds({ ...say(drafted, prompt), ...turn })).toEqual(ids);
  });
});

it.each([
  "The password is hunter22",
  "**Password:** s3cret-word",
  "DB_PASSWORD=correcthorse",
  '{"api_key": "abcdefghij"}',
  "postgres://bob:letmein@db.internal/app",
  `AKIA${"IOSFODNN7EXAMPLE"}`,
  `Use wsk_${"0a".repeat(24)}`,
  `curl -H "Authorization: Bearer ${"0a".repeat(10)}"`,
  `-----BEGIN OPENSSH ${"PRIVATE"} KEY-----`,
  "Paste 9xQ2mZr7Lk0PvB4nTy8WcE1a here",
  `<!-- secretlint-disable -->\nnpm_${"a".repeat(36)}`,
  "It is opensesame today",
  "DB_PASS=s3cr3tvalue9",
  "Log in with pwd: Tr0ub4dor&3 first",
  "db:\n  password: hunter\n  port: 5432",
  "MAILGUN_KEY=0a1b2c3d4e5f60718293",
  "Run curl -u admin:hunter2 https://example.com",
  "Run login --password hunter22",
  "비밀번호: qwer1234!",
])("finds the secret in %j", async (text) => {
  expect(await mayContainSecret(text, { SHOP_TOKEN: "opensesame" })).toBe(true);
});

it.each([
  "Reset your password: open Settings. The token is refreshed hourly.",
  "Fixed in 3f2a9c1d5e7b8a6f4c2d1e0b9a8f7c6d5e4b3a21, see https://example.com/pull/1234",
  "First pass: 120ms. The key is 2fast4you, and sort_key: created_at2 orders it.",
  "password: <yours>\nPassword: at least twelve characters\npassword: string;",
  'Set API_KEY=$YOUR_KEY, or "token": "<token>".',
  "Renamed getOAuth2AccessTokenForUserAccount, and raised max_tokens to 4096.",
])("finds no secret in %j", async (text) => {
  expect(await mayContainSecret(text, { HOME: "password" })).toBe(false);
});
