import { expect, test } from "vitest";
import { diffDraft, editForQuote } from "../../../src/features/learn/analyst/passages.ts";
import { renderChanges, renderDiff } from "../../../src/features/learn/analyst/render.ts";

const read = (draft, final) => diffDraft({ id: "a", draft, final });

test.each([
  [
    "One. We regret it, for 30 days. Three.",
    "One. Sorry, for 14 days. Three.",
    [["We regret it, for 30 days.", "Sorry, for 14 days."]],
  ],
  [
    "It is big. Stay. It is old.",
    "It is large. Stay. It is new.",
    [
      ["It is big.", "It is large."],
      ["It is old.", "It is new."],
    ],
  ],
  ["One. Drop this. Three.", "One. Three.", [["Drop this.", ""]]],
  ["One.", "One. Add this.", [["", "Add this."]]],
  ["Dear Al,\nIt came.", "Hi Al,\nIt came.", [["Dear Al,", "Hi Al,"]]],
  ["It costs 1.50 in all", "It costs 1.50 together", [["It costs 1.50 in all", "It costs 1.50 together"]]],
  ["Same.", "Same.", []],
])("passages are the whole sentences that changed (%#)", (draft, final, expected) => {
  expect(read(draft, final).passages.map(({ original }) => [original.before, original.after])).toEqual(expected);
});

test("a quote maps to its own line, where lines were replaced one for one", () => {
  const around = (final) => editForQuote(read("I hope this helps!\n\nKind regards,", final).passages[0], "hope this");
  expect(around("Open Settings.\n\nBest,")).toEqual({ before: "I hope this helps!", after: "Open Settings." });
  expect(around("Best,")).toEqual({ before: "I hope this helps!\n\nKind regards,", after: "Best," });
});

test("a quote maps to its own sentence among several that were cut", () => {
  const [cut] = read("So sorry! I see that it broke. Restart it.", "Restart it.").passages;
  expect(editForQuote(cut, "I see that")).toEqual({ before: "I see that it broke.", after: "" });
});

test("a changed phone number reaches the gate and not the model", () => {
  const [{ original, masked }] = read("Ring 415 555 0132 now.", "Ring 415 555 9876 now.").passages;
  expect(original.after).toContain("9876");
  expect(masked).toEqual({ before: "Ring [number] now.", after: "Ring [number] now." });
});

test("a draft is shown whole with its changes in place, or abridged if it is too long", () => {
  expect(renderDiff(read("One. Two.\nThree.", "One. Too.\nThree."), 100)).toEqual({
    text: "= One.\n- Two.\n+ Too.\n= Three.",
    abridged: false,
  });
  const long = read("Old words. Kept. ".repeat(500), "New words. Kept. ".repeat(500));
  expect(renderDiff(long, 1000).abridged).toBe(true);
  expect(renderChanges(long, 300)).toBe("- Old\n+ New\n= words.\n- Old\n+ New\n= words.");
});

test("unchanged words are sent once, and are left out around a long change", () => {
  const short = read("We will utilize the form today.", "We will use the form today.");
  expect(renderDiff(short, 100).text).toBe("= We will\n- utilize\n+ use\n= the form today.");
  expect(renderChanges(short, 300)).toBe(renderDiff(short, 100).text);
  const [ornate, plain] = ["an endless tapestry of whispered, luminous regret", "one regret that would not go"];
  expect(renderChanges(read(`She felt ${ornate} then.`, `She felt ${plain} then.`), 300)).toBe(
    `- ${ornate}\n+ ${plain}`,
  );
});
