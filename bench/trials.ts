// Simulated trials: the product's verdict on edit ratios drawn from LAMP's writers.

import { measureEdit } from "../src/lib/diff/word-diff.ts";
import { type Random, seededRandom } from "../src/lib/stats/random.ts";
import { median } from "../src/lib/stats/summary.ts";
import { decideTrial, type TrialFinal } from "../src/skills/trial-verdict.ts";
import { readRows } from "./data.ts";

const TRIALS = 2000;
const MAX_FINALS = 400;
const random: Random = seededRandom(process.argv[2] ?? "1");

const edits = (file: string): { author: string; ratio: number }[] =>
  readRows<{ writer: string; preedit: string; postedit: string }>(file).map((row) => ({
    author: row.writer,
    ratio: measureEdit(row.preedit, row.postedit).ratio,
  }));
const [sixteen, three] = [edits("lamp/pairs.jsonl"), edits("lamp/three_writers.jsonl")];
const anonymous = three.map(({ ratio }) => ({ author: null, ratio }));
const heaviest = "W3";

const scenarios = [
  { name: "equal arms, 3 writers", pool: three, factor: 1 },
  { name: "equal arms, 16 writers", pool: sixteen, factor: 1 },
  { name: "equal arms, heavy editor mostly on the candidate", pool: three, factor: 1, isUneven: true },
  { name: "equal arms, no authors, editing halves meanwhile", pool: anonymous, factor: 1, decline: 0.5 },
  { name: "1.2x, no authors", pool: anonymous, factor: 1.2 },
  { name: "1.2x, 3 writers", pool: three, factor: 1.2 },
  { name: "1.2x, 16 writers", pool: sixteen, factor: 1.2 },
  { name: "0.8x, 3 writers", pool: three, factor: 0.8 },
];

console.table(
  scenarios.map(({ name, pool, factor, isUneven, decline = 0 }) => {
    const outcomes = Array.from({ length: TRIALS }, () => {
      const finals = Array.from({ length: MAX_FINALS }, (_, n): TrialFinal => {
        const { author, ratio } = pool[Math.floor(random() * pool.length)] as (typeof pool)[number];
        const isCandidate = random() < (isUneven ? (author === heaviest ? 0.85 : 0.15) : 0.5);
        return {
          author,
          arm: isCandidate ? "candidate" : "control",
          edit_ratio: Math.min(1, ratio * (1 - (decline * n) / MAX_FINALS) * (isCandidate ? factor : 1)),
        };
      });
      const after = (count: number) =>
        decideTrial(finals.slice(0, count), { maxFinals: MAX_FINALS, isOverdue: false }).status;
      // A verdict never changes once it is reached, so a binary search finds the final that decided it.
      let [open, decided] = [0, MAX_FINALS];
      while (decided - open > 1) {
        const middle = (open + decided) >> 1;
        if (after(middle) === "running") open = middle;
        else decided = middle;
      }
      return { status: after(decided), finals: decided };
    });
    const share = (status: string): string =>
      `${((100 * outcomes.filter((outcome) => outcome.status === status).length) / TRIALS).toFixed(1)}%`;
    return {
      name,
      kept: share("kept"),
      rolled_back: share("rolled_back"),
      inconclusive: share("inconclusive"),
      "median finals": median(outcomes.map(({ finals }) => finals)),
    };
  }),
);
