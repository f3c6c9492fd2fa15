import { describe, expect, it } from "vitest";
import { analyzeFinalTest } from "../../../src/features/optimize/checklist/final-test.ts";
import { splitAtCacheBreakpoints } from "../../../src/features/optimize/checklist/sampler.ts";
import { parseMetricValue } from "../../../src/features/optimize/measurements.ts";
import { runVerdict } from "../../../src/features/optimize/result.ts";
import { SearchState } from "../../../src/features/optimize/search/state.ts";
import { normalizeProtectedTexts, validateChange } from "../../../src/features/optimize/search/validate.ts";
import { withRuleGuards } from "../../../src/features/optimize/start.ts";
import { add, replace } from "./lab.ts";

describe("validateChange", () => {
  const skill =
    "---\nname: replies\n---\nGreet {{name}} about $ARGUMENTS.\n\n```js\none\n```\n\n```sh\ntwo\n```\nBe kind.\n";
  const protectedTexts = normalizeProtectedTexts(
    [
      "My parcel never came and nobody at the depot will tell me where it went.",
      "환불은 언제 되나요?",
      "我的包裹一直没有送到而且仓库里没有人告诉我它在哪里",
      "hello",
    ],
    ["Does the reply name the one next step that the customer should take today?"],
  );

  it.each([
    [replace("name: replies", "name: other"), "not in the skill's body"],
    [replace("{{name}}", "them"), "loses the placeholder name"],
    [replace(" about $ARGUMENTS", ""), "loses the placeholder $ARGUMENTS"],
    [add("Sign as {{agent}}."), "adds the placeholder agent"],
    [add("```\nopen"), "code fence"],
    [replace("one\n```", "one"), "code fence"],
    [add("If told that NOBODY at the depot will tell me where, apologise."), "copies the input"],
    [add("예: 환불은 언제 되나요"), "copies the input"],
    [add("例如：包裹一直没有送到而且仓库里没有人告诉我。"), "copies the input"],
    [add("Always name the one next step that the customer should take."), "checklist"],
    [replace("Be kind.", "Be kind."), "as it is"],
    [add("More. ".repeat(400)), "more than 2000"],
  ])("refuses %j", (change, reason) => {
    expect(validateChange(skill, change, protectedTexts)).toEqual({
      ok: false,
      reason: expect.stringContaining(reason),
    });
  });

  it.each([
    add("Say hello, and name the next step."),
    add("```\nclosed\n```"),
    replace("Greet {{name}}", "Thank {{ name }}"),
  ])("accepts %j", (change) => {
    expect(validateChange(skill, change, protectedTexts).ok).toBe(true);
  });

  it.each([
    "{{ user.name | title }}",
    "{{#each items}}",
    "{{items[0]}}",
    "{% if vip %}",
    "{0}",
    "{first-name}",
    "$1",
    "%s",
    "%(name)s",
  ])("rejects removing %s, and accepts moving it", (tag) => {
    const [line, reason] = [`Greet ${tag}.`, `The change loses the placeholder ${tag}.`];
    expect(validateChange(line, replace(line, "Greet them."), protectedTexts)).toEqual({ ok: false, reason });
    expect(validateChange(line, replace(line, `Warmly thank ${tag}.`), protectedTexts).ok).toBe(true);
  });

  it.each(["$1.50", "$25", "$5", "20%"])("treats %s as an amount, not a placeholder", (figure) => {
    const line = `Offer ${figure} off.`;
    expect(validateChange(line, replace(line, "Offer nothing."), protectedTexts).ok).toBe(true);
  });

  it("does not keep two changes that only together lose a placeholder", () => {
    const state = new SearchState("Greet {{name}}.\nThank {{name}}.\nBe kind.\n", protectedTexts);
    const [first, second] = ["Greet", "Thank"].map((word) =>
      state.openRound({ change: replace(`${word} {{name}}.`, "") }),
    );
    state.decide(first, "shorter");
    expect([second.verdict, state.best]).toEqual(["superseded", "Thank {{name}}.\nBe kind.\n"]);
  });
});

it.each([
  [true, { low: 0.01, high: 0.3 }, "improved"],
  [true, { low: 0, high: 0.3 }, "inconclusive"],
  [true, { low: -0.2, high: 0.04 }, "no_gain"],
  [true, null, "inconclusive"],
  [false, null, "no_gain"],
])("gives a run that changed (%s) with the interval %j the verdict %s", (hasChanged, interval, verdict) => {
  expect(runVerdict(hasChanged, interval, 0.05)).toBe(verdict);
});

it("counts a held-out case once however often it ran, and drops a pair with a missing side", () => {
  const pair = (caseId, before, after) => [
    { phase: "test_original", caseId, score: before, results: [] },
    { phase: "test_best", caseId, score: after, results: [], failure: after === null && { kind: "cut" } },
  ];
  const samples = [pair("a", 0, 1), pair("a", 0, 1), pair("a", 0, 1), pair("b", 1, 1), pair("c", 1, null)].flat();
  expect(analyzeFinalTest(samples, "held_out")).toMatchObject({ pairs: 2, gain: 0.5, lost_samples: 1 });
  expect(analyzeFinalTest(samples, "fresh_samples")).toMatchObject({ pairs: 4, gain: 0.75 });
});

it("splits a prompt into cache blocks without creating a blank one", () => {
  expect(splitAtCacheBreakpoints("a\nb\nc", ["a\n", "x\n", "a\nb\n"])).toEqual([
    { text: "a\n", cache: true },
    { text: "b\n", cache: true },
    { text: "c" },
  ]);
  expect(splitAtCacheBreakpoints("a\n\n", ["a\n"])).toEqual([{ text: "a\n\n" }]);
});

it("accepts only plain decimal numbers as metric values", () => {
  expect([0, " -1.5e2\n", "", "12 tests", "0x10", "Infinity", "1e999", true, null].map(parseMetricValue)).toEqual([
    0,
    -150,
    ...Array(7).fill(null),
  ]);
});

it("turns active unconditional rules into guards with unused ids", () => {
  const rule = { text: "No hype.", status: "standing", layer: null, condition: null, check: { not_regex: "!" } };
  const others = [{ status: "pending" }, { status: "rejected" }, { layer: "ana" }, { condition: {} }, { check: null }];
  const rules = [rule, ...others.map((other) => ({ ...rule, ...other })), rule];
  const own = { id: "learned-rule-1", question: "Kind?" };
  const guard = (id) => ({ id, question: "No hype.", weight: 0, guard: true, not_regex: "!" });
  expect(withRuleGuards({ items: [own] }, rules).items).toEqual([
    own,
    guard("learned-rule-2"),
    guard("learned-rule-3"),
  ]);
  expect(withRuleGuards(null, [rule]).items).toEqual([guard("learned-rule-1")]);
});
