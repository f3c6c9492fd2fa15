// Builds draft/final pairs with known editing habits planted among real edits. See README.md.
import { readRows as rows } from "./data.ts";

/** Model drafts with the edits of professional writers, who change about half of the words. */
export const english = () => rows("lamp/pairs.jsonl").map((row) => [row.preedit, row.postedit]);
/** Korean prose that nobody edited. */
export const korean = () => rows("cocoa-mt/en-ko.jsonl").map((row) => [row.formal, row.formal]);

/** A habit turns `from` into `to` in a share `followed` of the drafts that hold `from`. */
export const HABITS = [
  { from: "utilize", to: "use", followed: 0.9 },
  { from: "needless to say", to: "", followed: 0.9 },
  { from: "commence", to: "start", followed: 0.4 }, // too rare to apply automatically
];

function generator(seed) {
  let state = Math.imul(seed, 2654435761);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let t = Math.imul(state ^ (state >>> 15), 1 | state);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
}
const shuffled = (random, list) =>
  list
    .map((item) => [random(), item])
    .sort((a, b) => a[0] - b[0])
    .map((p) => p[1]);
const asDraft = ([ai_draft, human_final]) => ({ ai_draft, human_final });

/** Each habit's phrase goes into 40% of the drafts, inside a borrowed sentence that both texts get. */
export function planted(pairs, habits, { seed, drafts = 30 }) {
  const random = generator(seed);
  const pool = shuffled(random, pairs);
  const chosen = pool.slice(0, drafts).map((pair) => [...pair]);
  const carriers = pool
    .slice(drafts)
    .flatMap(([draft]) => draft.split(/(?<=[.?!])\s+/))
    .map((s) => s.split(" "));
  const sentences = shuffled(
    random,
    carriers.filter((words) => words.length >= 6),
  );
  for (const { from, to, followed } of habits) {
    const holders = shuffled(random, chosen).slice(0, Math.round(drafts * 0.4));
    holders.forEach((pair, index) => {
      const words = sentences.pop();
      const at = 2 + Math.floor(random() * (words.length - 4));
      const sentence = (phrase) => words.toSpliced(at, 0, phrase).filter(Boolean).join(" ");
      const both = [sentence(from), sentence(index < Math.round(holders.length * followed) ? to : from)];
      const first = random() < 0.5;
      for (const [side, text] of both.entries()) pair[side] = first ? `${text} ${pair[side]}` : `${pair[side]} ${text}`;
    });
  }
  return chosen.map(asDraft);
}

/** Real drafts whose finals swap a share of the words at random: there is no habit to find. */
export function habitless(pairs, { seed, drafts = 30, share = 0.3 }) {
  const random = generator(seed);
  const vocabulary = pairs.flatMap(([draft]) => draft.match(/\p{L}+/gu) ?? []);
  const swap = (word) => (random() < share ? vocabulary[Math.floor(random() * vocabulary.length)] : word);
  return shuffled(random, pairs)
    .slice(0, drafts)
    .map(([draft]) => asDraft([draft, draft.replace(/\p{L}+/gu, swap)]));
}
