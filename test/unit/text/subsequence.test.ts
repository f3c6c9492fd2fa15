import { expect, it } from "vitest";
import { lcsAlign } from "../../../src/lib/diff/align.ts";
import { seeded } from "./random.ts";

it("finds a longest common subsequence, as naive dynamic programming does", () => {
  const random = seeded(5);
  for (let round = 0; round < 300; round++) {
    const kinds = 1 + random(20);
    const [a, b] = [0, 1].map(() => Int32Array.from({ length: random(130) }, () => random(kinds)));
    let row = Array(b.length + 1).fill(0);
    for (const item of a) {
      const next = [0];
      for (let j = 0; j < b.length; j++) next.push(item === b[j] ? row[j] + 1 : Math.max(next[j], row[j + 1]));
      row = next;
    }
    const kept = [...lcsAlign(a, b).entries()].filter(([, j]) => j >= 0);
    expect(kept.length).toBe(row[b.length]);
    expect(kept.every(([i, j], k) => a[i] === b[j] && (k === 0 || kept[k - 1][1] < j))).toBe(true);
  }
});
