import { expect, it } from "vitest";
import { chooseAction } from "../../../src/cli/sync/companions.ts";
import { merge } from "../../../src/cli/sync/merge.ts";
import { guessBase } from "../../../src/cli/sync/merge-base.ts";
import { seededRandom } from "../../../src/lib/stats/random.ts";
import { addLearnedRule, learnedRules } from "../../../src/skills/learned-rules.ts";

const BASE = "# Mail\n\nBe brief.\n\nAnswer the question.\n\nBe kind.\n";
const learn = (text, rule) => addLearnedRule(text, rule, { date: "2027-01-03", language: "en" });
const rulesOf = (text) => learnedRules(text).map((rule) => rule.text);
const LEARNED = learn(BASE, "Write use.");

it.each([
  ["an edit far from the rule", BASE.replace("brief", "short")],
  ["an edit of the last line", BASE.replace("kind", "warm")],
  ["a line added at the end", `${BASE}Sign it.\n`],
  ["a removed last line", BASE.replace("\nBe kind.\n", "")],
])("keeps both a learned rule and %s", (_, file) => {
  expect(merge(BASE, file, LEARNED)).toEqual({ text: learn(file, "Write use."), conflicts: [] });
});

it("keeps the file's line ends and byte order mark", () => {
  const windows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const edited = BASE.replace("brief", "short");
  expect(merge(BASE, windows(edited), LEARNED).text).toBe(windows(learn(edited, "Write use.")));
  expect(merge(BASE, windows(BASE), LEARNED).text).toBe(windows(LEARNED));
});

it("reports a line that both sides changed, unless a side is preferred", () => {
  const [file, server] = [BASE.replace("brief", "short"), LEARNED.replace("brief", "terse")];
  expect(merge(BASE, file, server).conflicts).toEqual([{ line: 3, file: ["Be short."], server: ["Be terse."] }]);
  expect(merge(BASE, file, server, "file")).toEqual({ text: learn(file, "Write use."), conflicts: [] });
  expect(merge(BASE, file, server, "server").text).toBe(server);
});

it("drops a rule that the person removed, and no other", () => {
  const server = learn(LEARNED, "Write help.");
  const { text, conflicts } = merge(LEARNED, LEARNED.replace(/- Write use.*\n/, ""), server);
  expect([rulesOf(text), conflicts]).toEqual([["Write help."], []]);
});

it.each([
  ["a rule that came through git", LEARNED, learn(LEARNED, "Write help.")],
  ["a line that was copied by hand", `${BASE}Thank them.\n`, learn(`${BASE}Thank them.\n`, "Write use.")],
  ["a rule, with a line of the file's own", `${LEARNED}\nSign it.\n`, LEARNED],
])("keeps one copy of what both sides added: %s", (_, file, server) => {
  expect(merge(BASE, file, server)).toEqual({ text: file.length > server.length ? file : server, conflicts: [] });
});

it("keeps one copy of a rule next to an edit, and both of two passages that start the same", () => {
  const warm = (text) => text.replace("kind", "warm");
  const server = learn(LEARNED, "Write help.");
  expect(merge(BASE, warm(LEARNED), server).text).toBe(warm(server));
  for (const [ours, theirs] of [
    ["\n```\nHi\n```\n", "\n```\nBye\n```\n"],
    ["\n## Example\nHi\n", "\n## Example\nBye\n"],
  ])
    expect(merge(BASE, BASE + ours, BASE + theirs).text).toBe(BASE + ours + theirs);
});

const versions = (...texts) => texts.map((content, index) => ({ version: index + 1, content }));
const firstPush = (file, ...texts) => merge(guessBase(file, versions(...texts)).text, file, texts.at(-1));

it("treats a file without a base as an edit of the closest version", () => {
  const file = LEARNED.replace("brief", "short");
  const live = learn(LEARNED, "Write help.");
  expect(firstPush(file, BASE, LEARNED, live)).toEqual({ text: learn(file, "Write help."), conflicts: [] });
});

it("keeps what the optimiser added, though the file is more like that version", () => {
  const live = `${BASE}One.\nTwo.\nThree.\n`;
  expect(firstPush(live.replace("Two.\n", ""), BASE, live).text).toBe(live);
});

it("merges a first file into a skill that consists only of learned rules", () => {
  const bare = learn("---\nname: mail\ndescription: Learned.\n---\n\n# mail\n", "Write use.");
  expect(firstPush(BASE, bare)).toEqual({ text: LEARNED, conflicts: [] });
});

it("loses neither a new rule nor a person's line, whatever the edits", () => {
  const random = seededRandom("merge");
  const edit = (text, mark) =>
    text.replace(
      /^.*\n/gm,
      (line) => [`${mark} ${random()}\n`, "", `${line}${mark} ${random()}\n`][Math.floor(random() * 12)] ?? line,
    );
  for (let run = 0; run < 1000; run++) {
    const base = run % 2 ? BASE : LEARNED;
    const [file, server] = [edit(base, "ours"), learn(edit(base, "theirs"), "Write help.")];
    for (const from of [base, guessBase(file, versions(base, server)).text]) {
      const { text } = merge(from, file, server, "file");
      expect(rulesOf(text).filter((rule) => rule === "Write help.")).toHaveLength(1);
      expect(text.match(/^ours.*/gm)).toEqual(file.match(/^ours.*/gm));
    }
  }
});

it.each([
  ["a", null, undefined, "upload"],
  [null, "a", undefined, "download"],
  ["b", "a", "a", "upload"],
  ["a", "b", "a", "download"],
  ["b", "c", "a", "conflict"],
  ["a", "b", undefined, "conflict"],
])(
  "syncs an attached file that is %s locally and %s on the server, with the base %s: %s",
  (file, server, base, move) => {
    expect(
      chooseAction({ localHash: file, serverHash: server, isChecklistOrCases: false, isReferenced: true }, base),
    ).toBe(move);
  },
);

it("never sends a file just because the server names it", () => {
  expect(
    chooseAction(
      { localHash: "a", serverHash: "b", isChecklistOrCases: false, isReferenced: false },
      undefined,
      "file",
    ),
  ).toBe("none");
});
