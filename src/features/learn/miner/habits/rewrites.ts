// Stock sentences that people always change into the same other one.
import { MIN_OCCURRENCES } from "../../finding.ts";
import { keepsMeaning } from "../equivalents.ts";
import { followed, type Habit, type HabitOf, ignored, type Sighting } from "../habit.ts";
import { isUnmatched, type Sentence } from "../outline.ts";
import { type Pair, repeated } from "../pair.ts";
import type { Span, Tokens } from "../tokens.ts";
import { withoutMarks } from "./cuts.ts";

const MOST_REWRITES = 25;

function successorOf({ partners, standIns }: Sentence): Sentence | undefined {
  const [next, ...others] = partners.length > 0 ? partners : standIns;
  return others.length === 0 && next && next.partners.length <= 1 ? next : undefined;
}

export function proposeRewrites(pairs: Pair[]): Habit[] {
  const groups = repeated(pairs, MIN_OCCURRENCES, (pair) =>
    pair.outline.draft.sentences.flatMap((sentence): [string, [Sentence, Sentence]][] => {
      const next = successorOf(sentence);
      const isChanged = next && next.phrase !== sentence.phrase && sentence.words > 0 && next.words > 0;
      return isChanged ? [[`${sentence.phrase}\n${next.phrase}`, [sentence, next]]] : [];
    }),
  );
  return groups
    .slice(0, MOST_REWRITES)
    .flatMap((group) => group.slice(0, 1))
    .filter(([sentence, next]) => !keepsMeaning({ before: sentence.text, after: next.text }, { ignoreMarks: true }))
    .map(([sentence, next]) => ({ kind: "rewrite", from: sentence.phrase, to: next.phrase }));
}

export function sightRewrite({ from, to }: HabitOf<"rewrite">, pair: Pair): Sighting | undefined {
  const sentence = pair.outline.draft.sentences.find(({ phrase }) => phrase === from);
  if (!sentence) return undefined;
  const next = successorOf(sentence);
  if (next?.phrase !== to) return ignored();
  return followed({
    clean: true,
    sentences: [sentence, next].filter(isUnmatched),
    removed: spansOf(sentence, pair.draft),
    added: spansOf(next, pair.final),
    edit: { before: withoutMarks(sentence.text), after: withoutMarks(next.text) },
    position: "sentence",
  });
}

function spansOf(sentence: Sentence, { text }: Tokens): Span[] {
  const start = text.indexOf(sentence.text);
  return start < 0 ? [] : [[start, start + sentence.text.length]];
}
