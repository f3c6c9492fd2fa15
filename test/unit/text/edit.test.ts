import { describe, expect, it } from "vitest";
import { measureEdit, toSegments } from "../../../src/lib/diff/word-diff.ts";
import { countWords, isSpaceAt, splitWords } from "../../../src/lib/text/words.ts";
import { seeded } from "./random.ts";

function plainDistance(a, b) {
  // Numbers compare much faster than strings.
  const words = [...new Set([...a, ...b])];
  const ids = Int32Array.from(b, (word) => words.indexOf(word));
  let row = Int32Array.from({ length: b.length + 1 }, (_, j) => j);
  for (const [i, word] of a.entries()) {
    const id = words.indexOf(word);
    const next = new Int32Array(row.length).fill(i + 1, 0, 1);
    for (let j = 0; j < b.length; j++)
      next[j + 1] = Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (id === ids[j] ? 0 : 1));
    row = next;
  }
  return row[b.length];
}

function measure(before, after) {
  const result = measureEdit(before, after);
  const segments = toSegments(before, after, result.runs);
  const without = (op) => segments.flatMap((segment) => (segment.op === op ? [] : segment.text)).join("");
  expect(without("add") === before && without("remove") === after).toBe(true);
  return { ...result, segments };
}

const wordsFrom = (random, length, vocabulary) => Array.from({ length }, () => `w${random(vocabulary)}`);

describe("words", () => {
  it("keeps punctuation with its word", () => {
    expect(splitWords(" Well,  it's\ndone. 감사합니다! ")).toEqual(["Well,", "it's", "done.", "감사합니다!"]);
    expect(countWords(" \n")).toBe(0);
  });

  it("agrees with the regular expression on what is white space", () => {
    const all = Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code));
    expect(all.filter((character) => isSpaceAt(character, 0))).toEqual(all.filter((character) => /\s/.test(character)));
  });

  it.each(["我们明天去北京。你呢？", "今日は天気がいいですね。", "วันนี้อากาศดีมาก"])(
    "cuts %s and loses nothing",
    (text) => {
      expect(countWords(text)).toBeGreaterThan(2);
      expect(splitWords(text).join("")).toBe(text);
    },
  );
});

describe("measureEdit", () => {
  it("gives a tenth for one word of ten", () => {
    const { ratio, segments } = measure("a b c d e f g h i j.", "a b c d X f g h i j.");
    expect(ratio).toBe(0.1);
    expect(segments).toEqual([
      { op: "keep", text: "a b c d " },
      { op: "remove", text: "e" },
      { op: "add", text: "X" },
      { op: "keep", text: " f g h i j." },
    ]);
  });

  it.each([
    ["", "", 0],
    ["", "new", 1],
    ["old", "", 1],
    [" ", "\n", 0],
    ["a b", "a\n\nb", 0],
    ["我们明天去北京", "我们今天去北京", 0.25],
  ])("measures %j to %j as %d", (before, after, ratio) => expect(measure(before, after).ratio).toBe(ratio));

  it("agrees with naive dynamic programming on random texts", () => {
    const random = seeded(1);
    for (let round = 0; round < 500; round++) {
      const vocabulary = 1 + random(30);
      const [a, b] = [0, 1].map(() => wordsFrom(random, 1 + random(140), vocabulary));
      const join = (words) => words.map((word) => word + [" ", " ", "\n", "\u00a0 "][random(4)]).join("");
      const ratio = plainDistance(a, b) / Math.max(a.length, b.length);
      expect(measure(join(a), join(b))).toMatchObject({ ratio, exact: true });
    }
  });

  it.each([5000, 3, 1])("stays accurate on a long, lightly edited text of %d different words", (vocabulary) => {
    const words = wordsFrom(seeded(2), 30_000, vocabulary);
    const edited = words.map((word, i) => (i % 100 === 0 || i === 29_999 ? "new" : word));
    expect(measure(words.join(" "), edited.join(" "))).toMatchObject({ ratio: 301 / 30_000, exact: false });
  });

  it("realigns after a long insertion", () => {
    const random = seeded(3);
    const words = wordsFrom(random, 20_000, 5000);
    const edited = ["first", ...words.toSpliced(5000, 0, ...wordsFrom(random, 4998, 5000)), "last"];
    expect(measure(words.join(" "), edited.join(" ")).ratio).toBeCloseTo(0.2, 3);
  });

  it("gives a close upper bound for a long rewrite", () => {
    const random = seeded(4);
    const [a, b] = [8100, 8300].map((length) => wordsFrom(random, length, 40));
    const excess = measure(a.join(" "), b.join(" ")).ratio - plainDistance(a, b) / 8300;
    expect(excess).toBeGreaterThanOrEqual(0);
    expect(excess).toBeLessThan(0.03);
  }, 30_000);
});
