import { describe, expect, it } from "vitest";
import { isLiteralReplacement } from "../../../src/features/learn/analyst/meaning.ts";
import { applyVerdicts } from "../../../src/features/learn/analyst/verdicts.ts";
import { findRepeatedComplaints, hasComplaint } from "../../../src/features/learn/feedback.ts";

describe("a literal replacement behind an abstract rule", () => {
  const literal = (rule, ...pairs) =>
    isLiteralReplacement({ rule, edits: pairs.map(([before, after], at) => ({ draft_id: `d${at}`, before, after })) });
  const VARIED = [
    ["An oversight occurred.", "We slipped up."],
    ["Errors were made.", "I got this wrong."],
    ["Something went astray.", "That was my fault."],
  ];

  it.each([
    ["with endings", ["A refund is due.", "A credit is due."], ["Refunds take time.", "Credits take time."], VARIED[0]],
    ["with particles", ["환불을 드립니다.", "적립금을 드립니다."], ["환불이 됩니다.", "적립금이 됩니다."], VARIED[0]],
    ["of a sign", ["It is $40.", "It is €40."], ["Pay $5 now.", "Pay €5 now."], VARIED[0]],
    [
      "of case",
      ["Wir zahlen Ihnen das.", "Wir zahlen ihnen das."],
      ["Es ist Ihnen recht.", "Es ist ihnen egal."],
      VARIED[0],
    ],
    ["of a final mark", ["You paid.", "You paid?"], ["It came late.", "It came today?"], VARIED[0]],
    ["of a footnote's sign", ["It is $40* a year.", "It is $40 a year."], ["Pay $5* now.", "Pay $5 now."], VARIED[0]],
    ["of a letter's form", ["It is 5 m² wide.", "It is 5 m2 wide."], ["Add 9 m² more.", "Add 9 m2 more."], VARIED[0]],
    ["of case or marks, each different", ["Polish it", "polish it"], ["No, go on.", "No go on."], ["Go.", "Go!"]],
    ["of small words", ["It can go.", "It will go."], ["You can ask.", "You will ask."], VARIED[0]],
    ["by one word for many", ["A refund is due.", "A credit is due."], ["Cash is due.", "Credit is due."], VARIED[0]],
    ["that is a deletion", ["Terms apply to all of it.", ""], ["Terms apply to all of it.", ""], VARIED[0]],
    [
      "inside rewrites",
      ["We shall issue your refund shortly.", "Expect some store credit by tonight."],
      ["A full refund has been arranged.", "Good news: there is credit waiting."],
      VARIED[0],
    ],
    [
      "among other replacements",
      ...["weekly>monthly", "gross>net", "open>closed"].flatMap((swap) => Array(2).fill(swap.split(">"))),
    ],
  ])("is found %s", (_, ...pairs) => {
    expect(literal("Use warmer wording.", ...pairs)).toBe(true);
  });

  it("is found where the rule names a word that people added", () => {
    const pairs = [...VARIED, ["A refund is due.", "A voucher is due."]];
    expect(literal("Speak of vouchers.", ...pairs)).toBe(true);
    expect(literal("교환이라고 쓰세요.", ...VARIED, ["환불을 드립니다.", "교환을 드립니다."])).toBe(true);
    expect(literal("Own what went wrong, in the first person.", ...pairs)).toBe(false);
  });
});

it.each([
  ["too formal", "not too formal"],
  ["zu förmlich", "nicht zu förmlich"],
  ["너무 길어요", "안 길어요"],
  ["use Hi, not Dear", "use Dear, not Hi"],
  ["it should have more detail on the dates of delivery", "it should have less detail on the dates of delivery"],
])("does not count %j with %j", (...comments) => {
  const drafts = [0, 1, 0, 1, 0, 1].map((at, n) => ({ id: `d${n}`, draft: "Text.", comment: comments[at] }));
  const found = findRepeatedComplaints({ drafts, draftPairs: [], rules: [], language: "en" }, []);
  expect(found.map(({ followed }) => followed)).toEqual([3, 3]);
});

it.each([
  ["ko", "이전 초안"],
  ["ko-KR", "이전 초안"],
  ["kok", "Act on"],
])("words a rule from comments for the language tag %s", (language, start) => {
  const drafts = [0, 1, 2].map((n) => ({ id: `d${n}`, draft: "Text.", comment: "너무 길어요" }));
  expect(findRepeatedComplaints({ drafts, draftPairs: [], rules: [], language }, [])[0].rule).toContain(start);
});

describe("the model's verdicts", () => {
  const finding = (key, draft_ids, more = {}) => ({
    ...{ key, rule: `Rule about ${key} here.`, change: key, found_by: "miner", category: "style", basis: "quoted" },
    ...{
      draft_ids,
      applicable_ids: [...draft_ids, "z"],
      edits: [],
      habit: { kind: key },
      layer: null,
      condition: null,
    },
    ...more,
  });
  const FINDINGS = [
    finding("one", ["a", "b"]),
    finding("two", ["b", "c"], { category: "content" }),
    finding("closed", ["a"], { basis: "fixed_template" }),
    finding("own", ["a"], { layer: "mina" }),
  ];
  const apply = (...verdicts) =>
    applyVerdicts(
      FINDINGS,
      verdicts.map((verdict) => ({ verdict: "reject", reason: "It is a side effect.", rule: "New.", ...verdict })),
    );

  it.each([
    ["no reason", { ids: ["m1"], reason: "n/a" }],
    ["the rule for a reason", { ids: ["m1"], reason: FINDINGS[0].rule }],
    ["an id that is not exact", { ids: ["1"] }],
    ["two verdicts on one finding", { ids: ["m1"] }, { ids: ["m1"], verdict: "keep" }],
    ["every finding rejected", { ids: ["m1", "m2", "m3", "m4"] }],
    ["new words for a closed kind", { ids: ["m1", "m3"], verdict: "rewrite" }],
    ["a merge across scopes", { ids: ["m1", "m4"], verdict: "rewrite" }],
    ["an empty rule", { ids: ["m1"], verdict: "rewrite", rule: "" }],
    ["a masked rule", { ids: ["m1"], verdict: "rewrite", rule: "Write to [email]." }],
  ])("change nothing with %s", (_, ...verdicts) => {
    expect(apply(...verdicts)).toEqual({ remaining: FINDINGS, rejected: [] });
  });

  it("keep five comments of a merge", () => {
    const comments = ["a", "b", "c", "d"].map((draft_id) => ({ draft_id, comment: "Too long." }));
    const sources = ["one", "two"].map((key) => finding(key, ["a"], { comments }));
    const verdict = { ids: ["m1", "m2"], verdict: "rewrite", reason: "They are the same.", rule: "New." };
    expect(applyVerdicts(sources, [verdict]).remaining[0].comments).toHaveLength(5);
  });

  it("may reject a finding whose basis is fixed_template", () => {
    expect(apply({ ids: ["m3"] }).rejected).toMatchObject([{ rule: FINDINGS[2].rule }]);
  });

  it("keep the key and the habit of a single source, and count a merge over all its drafts", () => {
    expect(apply({ ids: ["m1"], verdict: "rewrite" }).remaining.at(-1)).toEqual({
      ...FINDINGS[0],
      rule: "New.",
      merged_keys: ["one"],
    });
    const merged = apply({ ids: ["m1", "m2"], verdict: "rewrite" }).remaining.at(-1);
    expect(merged).toMatchObject({ followed: 3, applies: 4, category: "content", merged_keys: ["one", "two"] });
    expect(merged.habit).toBeUndefined();
  });
});

it.each([
  ["Too formal", undefined, true],
  ["Good, but too long", 4, true],
  ["not helpful", undefined, true],
  ["너무 길어요", undefined, true],
  ["Too formal", 5, false],
  ["great", undefined, false],
  ["Loved the warm tone", undefined, false],
  ["reads naturally", 4, false],
  ["No changes needed", undefined, false],
  ["n/a", 2, false],
  ["👍", undefined, false],
  ["너무 좋아요", undefined, false],
])("%j with the rating %s is a complaint: %s", (comment, rating, expected) => {
  expect(hasComplaint({ id: "a", draft: "", comment, rating })).toBe(expected);
});
