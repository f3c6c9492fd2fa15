import { seeded } from "../text/random.ts";

const NAMES = ["Ana", "Ben", "Chloe", "Dev", "Elif", "Femi", "Gus", "Hana", "Ivo", "Jun", "Kai"];
const THINGS = ["lamp", "kettle", "desk", "chair", "router", "jacket", "bike", "clock", "rug", "oven", "tent", "drill"];
const OPENINGS = ["The", "Your", "That", "This"];
const EVENTS = ["left our depot", "passed its check", "reached the courier", "came back to us", "got a new label"];
const TIMES = ["this morning", "last night", "before noon", "after the weekend", "some days ago", "earlier today"];

/** Invented support mails that vary in name and wording. `write` turns those parts into a draft and its final. */
export function mails(count, write, seed = 1) {
  const random = seeded(seed);
  const pick = (list) => list[random(list.length)];
  const sentence = () => `${pick(OPENINGS)} ${pick(THINGS)} ${pick(EVENTS)} ${pick(TIMES)}.`;
  return Array.from({ length: count }, (_, index) => {
    const parts = {
      index,
      random,
      pick,
      sentence,
      name: NAMES[index % NAMES.length],
      thing: THINGS[index % THINGS.length],
    };
    const [draft, final] = write({ ...parts, body: `${sentence()} ${sentence()}` });
    return { id: `d${index}`, draft, final };
  });
}

/** Writes `[old|new]` in a text as the draft's and the final's wording. */
export const edited = (text) => ["$1", "$2"].map((side) => text.replace(/\[([^|\]]*)\|([^\]]*)\]/g, side));

/** Swaps a share of the words at random, as a person with no habit might. */
export function scramble(text, percent, random) {
  const words = [...THINGS, ...EVENTS, ...TIMES].join(" ").split(" ");
  return text.replace(/\p{L}+/gu, (word) => (random(100) < percent ? words[random(words.length)] : word));
}
