import { expect, it } from "vitest";
import { withoutThinking } from "../../../src/platform/llm/json.ts";
import { filterDeltas } from "../../../src/platform/llm/text-stream.ts";

function streamed(text, size, hasInlineThinking) {
  const received = [];
  const push = filterDeltas((delta) => received.push(delta), hasInlineThinking);
  for (let from = 0; from < text.length; from += size) push(text.slice(from, from + size));
  return received;
}

it.each(["Hi 😀 there 😀", "\n <think>Hmm.</think>\n\nHi <think>", "<think>Never closed", "<thinker> Hi", "\n\nHi"])(
  "streams the value of %j in whole characters, however it is split",
  (text) => {
    for (let size = 1; size <= text.length; size++) {
      const deltas = streamed(text, size, true);
      expect(deltas.join("")).toBe(withoutThinking(text));
      expect(deltas.every((delta) => delta.isWellFormed())).toBe(true);
      expect(streamed(text, size, false).join("")).toBe(text);
    }
  },
);

it("streams nothing of a blank reply, so that it can be retried", () => {
  expect(streamed(" \n ", 1, false)).toEqual([]);
});
