import { expect, it } from "vitest";
import { z } from "zod";
import { parseJsonReply } from "../../src/platform/llm/json.ts";
import { orEmpty, toJsonSchema } from "../../src/platform/llm/schema.ts";

const entry = z.object({
  draft: z.string(),
  not_applicable: orEmpty(z.array(z.number()), []),
  followed: orEmpty(z.array(z.object({ pattern: z.number(), quote: z.string() })), []),
});
const schema = z.object({ drafts: orEmpty(z.array(entry), []) });
const QUOTES = ["make sure", "check your }] inbox", "return the knife set"];
const VALUE = {
  drafts: QUOTES.map((quote, index) => ({
    draft: `d${index + 1}`,
    not_applicable: [1, 4],
    followed: [{ pattern: 2, quote }],
  })),
};
const knownValues = { drafts: VALUE.drafts.map(({ draft }) => ({ draft })) };
const read = (reply: string, more = {}) =>
  parseJsonReply(reply, { schema, jsonSchema: toJsonSchema(schema), user: "Hello", knownValues, ...more });

/** With the brackets that granite-3.3-2b-instruct wrote: one too many in the first entry, and one too few at the end. */
const MISCOUNTED = `{"drafts": [{"draft": "d1", "not_applicable": [1, 4], "followed": [{"pattern": 2, "quote": "make sure"}}]},
{"draft": "d2", "not_applicable": [1, 4], "followed": [{"pattern": 2, "quote": "check your }] inbox"}]},
{"draft": "d3", "not_applicable": [1, 4], "followed": [{"pattern": 2, "quote": "return the knife set"}]}}`;

it("reads a real reply with miscounted closing brackets, alone or in a code fence", () => {
  expect(read(MISCOUNTED)).toEqual({ value: VALUE });
  expect(read(`\`\`\`json\n${MISCOUNTED}\n\`\`\``)).toEqual({ value: VALUE });
});

it("reads the same value after any one bracket is added to a run, dropped from it or swapped in it", () => {
  const json = JSON.stringify(VALUE);
  let count = 0;
  for (const { 0: run, index } of json.matchAll(/[}\]]+(?=,|$)/g)) {
    const variants = [...run].flatMap((bracket, at) => {
      const [before, after] = [run.slice(0, at), run.slice(at + 1)];
      const swapped = before + after.slice(0, 1) + bracket + after.slice(1);
      return [before + after, swapped, ...["}", "]"].map((extra) => before + extra + bracket + after)];
    });
    for (const variant of variants.filter(Boolean)) {
      const reply = json.slice(0, index) + variant + json.slice(index + run.length);
      expect(read(reply), reply).toEqual({ value: VALUE });
      count += 1;
    }
  }
  expect(count).toBeGreaterThan(50);
});

it("rejects every truncation that loses a value, whether or not the brackets were miscounted", () => {
  for (const whole of [JSON.stringify(VALUE), MISCOUNTED]) {
    for (let length = 1; length <= whole.lastIndexOf('"') + 3; length++) {
      const cut = whole.slice(0, length);
      for (const more of [{}, { knownValues: undefined }]) expect(read(cut, more), cut).toHaveProperty("error");
    }
  }
});

it("does not close a list unless it is known to have every entry", () => {
  expect(read(MISCOUNTED, { knownValues: undefined })).toHaveProperty("error");
  expect(read(MISCOUNTED, { knownValues: { drafts: [...knownValues.drafts, { draft: "d4" }] } })).toHaveProperty(
    "error",
  );
});

it("does not guess where a value belongs", () => {
  const withoutOpener = MISCOUNTED.replace('{"draft": "d2"', '"draft": "d2"');
  expect(read(withoutOpener)).toHaveProperty("error");
  const node = z.object({ name: z.string() });
  const tree = z.object({ nodes: z.array(node.extend({ children: z.array(node).optional() })) });
  const reply = '{"nodes": [{"name": "a", "children": [{"name": "b"}}, {"name": "c"}]}';
  expect(read(reply, { schema: tree, jsonSchema: toJsonSchema(tree) })).toHaveProperty("error");
});

it("does not take brackets in a value for its own, or let one entry's values replace another's", () => {
  expect(read(MISCOUNTED.replace("make sure", 'say "[name] is here" now'))).toHaveProperty("error");
  const runTogether = '{"drafts": [{"draft": "d1", "not_applicable": [1]}, "followed": [], "draft": "d2"}]}';
  expect(read(runTogether)).toHaveProperty("error");
  const untidy = MISCOUNTED.replace("make sure", "make\nsure").replace("[1, 4]", "[1, 4, ]");
  expect(read(untidy)).toHaveProperty("value.drafts.0.followed.0.quote", "make\nsure");
});

it("does not read a field or an entry that a truncated reply never reached as empty", () => {
  expect(read('{"notes": ["First"]')).toHaveProperty("error");
  expect(read('{"drafts": [{"draft": "d1", "not_applicable": [1]}]')).toHaveProperty("error");
  const longer = schema.extend({ patterns: orEmpty(z.array(z.string()), []) });
  const more = { schema: longer, jsonSchema: toJsonSchema(longer), knownValues: { drafts: [{ draft: "d1" }] } };
  expect(read('{"drafts": [{"draft": "d1"}}]', more)).toHaveProperty("error");
});

it("gives up on runaway nesting", () => {
  expect(read(`{"drafts": ${"[".repeat(100_000)}1]${",[1]".repeat(30_000)}}`)).toHaveProperty("error");
});

it("does not merge two answers, or correct one that the prompt contains", () => {
  expect(read(`${MISCOUNTED}, ${JSON.stringify({ drafts: [] })}`)).toHaveProperty("error");
  expect(read(MISCOUNTED, { user: `<output>${MISCOUNTED}</output>` })).toHaveProperty("error");
});
