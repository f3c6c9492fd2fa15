// What must hold for any file, patch and rule. A failure names its seed.
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { seededRandom, shuffled } from "../../../src/lib/stats/random.ts";
import { applyPatch } from "../../../src/skills/change.ts";
import { classifyRule } from "../../../src/skills/gate.ts";
import { addLearnedRule, learnedRules, removeLearnedRule } from "../../../src/skills/learned-rules.ts";
import { inspectSkillFile, newSkillFile, promptOf, splitSkill } from "../../../src/skills/skill-file.ts";

const SEEDS = 250;
const WORDS = "reply short plain kind order $& $1 \\n naïve 고객 답변 谢谢 😀 <b> a:b #x 'it' \"so\" no".split(" ");
const OPENINGS = ["", "", "", "- ", "* ", "1. ", "  - ", "# ", "## ", "> ", "    "];
const WHOLE_LINES = ["", "", "---", "```", "~~~", "## Learned rules", "- Be brief. (auto: 2026-12-06)"];
const HEADS = ["", "---\nname: mail\ndescription: Mail.\n---\n", "---\nname: [broken\n...\n"];
const STAMP = { date: "2027-01-03", language: "en" };

function diceOf(seed) {
  const random = seededRandom(String(seed));
  const below = (bound) => Math.floor(random() * bound);
  const pick = (items) => items[below(items.length)];
  const some = (max, make) => Array.from({ length: 1 + below(max) }, make);
  const words = () => some(6, () => pick(WORDS)).join(" ");
  const file = (eol = pick(["\n", "\r\n", "\r"])) => {
    const lines = some(12, () => (below(4) === 0 ? pick(WHOLE_LINES) : pick(OPENINGS) + words()));
    return `${pick(["", "\uFEFF"])}${pick(HEADS)}Title\n${lines.join("\n")}${pick(["", "\n"])}`.replaceAll("\n", eol);
  };
  return { random, below, pick, some, words, file };
}

function always(name, property) {
  test(name, () => {
    for (let seed = 0; seed < SEEDS; seed++) {
      try {
        property(diceOf(seed));
      } catch (error) {
        error.message = `Seed ${seed}: ${error.message}`;
        throw error;
      }
    }
  });
}

/** Whether `whole` is `part` with one stretch put in. */
function isOneInsertion(part, whole) {
  let same = 0;
  while (same < part.length && part[same] === whole[same]) same++;
  return whole.length > part.length && whole.endsWith(part.slice(same));
}

describe("a patch", () => {
  always("changes its one place and no other byte, and its reverse undoes it", ({ file, words, pick }) => {
    const [before, after] = [file("\n"), `${words()}\n${words()}`];
    const [old_text, new_text] = [`«${words()}\n${words()}»`, `‹${words()}${pick(["", "\n"])}${words()}›`];
    const eol = pick(["\n", "\r\n", "\r"]);
    const around = (text) => `${before}\nSo ${text}${after}\n`.replaceAll("\n", eol);
    expect(applyPatch(around(old_text), { old_text, new_text })).toEqual({ ok: true, content: around(new_text) });
    const reverse = { old_text: new_text, new_text: old_text };
    expect(applyPatch(around(new_text), reverse)).toEqual({ ok: true, content: around(old_text) });
  });

  always("of any substring applies only if that occurs exactly once in the body", ({ file, below }) => {
    const content = file("\n");
    const { head, body } = splitSkill(content);
    const start = below(content.length);
    const old_text = content.slice(start, start + 1 + below(12));
    const places = body.split("").flatMap((_, at) => (body.startsWith(old_text, at) ? [at] : []));
    const result = applyPatch(content, { old_text, new_text: "§" });
    expect(result.ok).toBe(places.length === 1);
    if (result.ok) expect(result.content).toBe(head + body.replace(old_text, "§"));
  });

  always("never alters the front matter, whatever it writes", ({ file, pick }) => {
    const content = file();
    const result = applyPatch(content, { old_text: pick(["", "Title"]), new_text: `${pick(HEADS)}${file()}` });
    if (result.ok) expect(splitSkill(result.content).head.trim()).toBe(splitSkill(content).head.trim());
    else expect(result.reason).toContain("front matter");
  });

  always("that appends keeps the file as its start, and the file's line ends", ({ file, words }) => {
    const content = file("\r\n");
    const patched = applyPatch(content, { old_text: "", new_text: `${words()}\n${words()}` }).content;
    expect(patched.startsWith(content)).toBe(true);
    expect(patched.replaceAll("\r\n", "")).not.toMatch(/[\r\n]/);
  });
});

describe("a SKILL.md", () => {
  always("splits without loss, and its prompt has no front matter", ({ file }) => {
    const content = file();
    const { head, body } = splitSkill(content);
    expect(head + body).toBe(content);
    expect(promptOf(content)).toBe(content.slice(content.indexOf("Title")));
  });

  always("that Whetstone writes is valid, and reads back as it was given", ({ words, file, some, pick }) => {
    const description = some(3, words).join(pick([" ", "\n", "\n---\n", ": "]));
    const body = `${promptOf(file("\n"))}\n`;
    const content = newSkillFile("mail", description, body);
    const flat = description.replace(/[<>\s]+/g, " ").trim();
    expect(inspectSkillFile("mail", content)).toEqual({ description: flat, warnings: [] });
    expect(parse(splitSkill(content).head.slice(4, -4), { version: "1.1" }).description).toBe(flat);
    expect(promptOf(content)).toBe(body);
  });

  always("adds a rule as one insertion, which can be reverted", ({ file, words }) => {
    const [content, rule] = [file(), `Keep ${words()}.`];
    const texts = (text) => learnedRules(text).map((learned) => learned.text);
    const added = addLearnedRule(content, rule, STAMP);
    expect(isOneInsertion(content, added)).toBe(true);
    expect(texts(added).sort()).toEqual([...texts(content), rule].sort());
    const removed = removeLearnedRule(added, rule);
    expect(texts(removed)).toEqual(texts(content));
    expect(isOneInsertion(removed, added)).toBe(true);
  });
});

describe("the gate", () => {
  const PLAIN = ["the order", "your parcel", "our team", "the reply", "this offer"];
  const safeCase = ({ pick, some, below }) => {
    const applies = 1 + below(200);
    const edits = some(5, () => pick(PLAIN)).map((thing) => ({
      before: `You can utilize ${thing} today.`,
      after: `You can use ${thing} today.`,
    }));
    const followed = applies - below(applies * 0.3);
    return [
      {
        rule: "Prefer everyday verbs.",
        category: pick(["tone", "style", "format"]),
        basis: "model_checked",
        applies,
        followed,
        edits,
      },
      { content: "# Support\n\n- Answer first.\n", sources: edits.map(({ after }) => after) },
    ];
  };
  const withEdit = (before, after) => (rule) => rule.edits.push({ before, after });
  const hazards = ({ below, pick }) => {
    const [number, thing] = [1 + below(999), pick(PLAIN)];
    return {
      low_frequency: (rule) => Object.assign(rule, { followed: below(Math.ceil((rule.applies * 7) / 10)) }),
      category: (rule) => Object.assign(rule, { category: pick(["structure", "content"]) }),
      number: withEdit(`Expect ${thing} in ${number} days.`, `Expect ${thing} in ${number + 1 + below(50)} days.`),
      meaning: (rule) => Object.assign(rule, { basis: pick(["quoted", "changes_length", "model_doubted"]) }),
      contact: (rule) => Object.assign(rule, { rule: `${rule.rule} See https://example.com/${number}.` }),
    };
  };

  always("passes a frequent change of wording", (dice) => {
    expect(classifyRule(...safeCase(dice))).toEqual({ classification: "safe", reasons: [] });
  });

  always("reports every risk once, whatever other risks there are and in whatever order", (dice) => {
    const [rule, skill] = safeCase(dice);
    const chosen = shuffled(Object.entries(hazards(dice)), dice.random).slice(0, 1 + dice.below(4));
    for (const [, bringIn] of chosen) bringIn(rule, skill);
    const verdict = classifyRule(rule, skill);
    expect(verdict.classification).toBe("risky");
    for (const [hazard] of chosen) expect(verdict.reasons.filter(({ code }) => code === hazard)).toHaveLength(1);
    expect(classifyRule({ ...rule, edits: shuffled(rule.edits, dice.random) }, skill)).toEqual(verdict);
  });

  always("never becomes safe when edits are added, whatever the texts", (dice) => {
    const [rule, skill] = safeCase(dice);
    const edits = dice.some(3, () => ({ before: dice.words(), after: dice.words() }));
    const codes = (given) =>
      classifyRule({ ...rule, edits: given }, { ...skill, content }).reasons.map(({ code }) => code);
    const content = dice.file();
    expect(codes([...edits, ...rule.edits])).toEqual(expect.arrayContaining(codes(edits)));
  });
});
