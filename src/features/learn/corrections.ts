// Facts that people correct: above all those that the drafts took from a line of the skill.

import { lettersAndDigits } from "../../lib/text/phrases.ts";
import type { Edit } from "../../skills/gate.ts";
import { manualSentences } from "../../skills/guidelines/conflicts.ts";
import { sentencePartSpans, swapWords } from "../../skills/guidelines/sentence-edits.ts";
import { type Example, type Finding, MIN_CORRECTIONS, MIN_OCCURRENCES } from "./finding.ts";
import { keepsMeaning } from "./miner/equivalents.ts";
import { measure } from "./miner/mine.ts";
import type { Sentence } from "./miner/outline.ts";
import { memo, type Pair, repeated, toChange, toPair } from "./miner/pair.ts";
import { isGrammar, isMark, isWord, keysOf, spanAt, stemOf, type Tokens, textAt, tokenize } from "./miner/tokens.ts";
import { phrasebookFor, quote } from "./miner/wording/describe.ts";
import { EVERYWHERE } from "./scope.ts";
import type { Fitted } from "./scoped-findings.ts";

const LONGEST_SWAP = 4;
/** A sentence of a draft repeats a line if they have this many telling words in common, besides those that change. */
const SHARED_WORDS = 2;
const LEAST_FREQUENCY = 0.5;
/** These bound the time on a long skill with heavily edited drafts. */
const MAX_SWAPS = 200;
const MAX_PLACES_A_SWAP = 30;
const MAX_FIGURES = 5;

/** A change of a few words, as stems and as written. */
interface Swap extends Edit {
  from: string[];
  to: string[];
}

interface Line {
  text: string;
  tokens: Tokens;
  stems: string[];
}

/** "30-day" and "30 days" must meet. */
const stemsOf = (phrase: string): string[] =>
  keysOf(phrase)
    .flatMap((key) => key.split(/(?<=.)-(?=.)/))
    .map(stemOf);
const stemsIn = memo(({ phrase }: Sentence): string[] => stemsOf(phrase));

/**
 * The miner's findings with the corrected facts added. A correction of a line takes the place of the rule that would
 * swap its words everywhere, and goes on doing so once the line has been changed.
 */
export function withCorrections(mined: Fitted[], examples: Example[], content: string, language: string): Fitted[] {
  const pairs = examples.map(toPair);
  const lines = manualSentences(content).map((text): Line => {
    const tokens = tokenize(text.replace(/(?<=[\p{L}\p{N}])-(?=[\p{L}\p{N}])/gu, " "));
    return { text, tokens, stems: tokens.keys.map(stemOf) };
  });
  const ofLines = swapsIn(pairs, lines).flatMap((swap) => correctionsOf(swap, lines, pairs, language));
  const isCovered = ({ habit, edits }: Finding): boolean =>
    (habit?.kind === "replace" || habit?.kind === "rewrite") &&
    ofLines.some(({ swap, draft_ids }) => {
      const same = edits.filter(
        ({ draft_id, before }) =>
          draft_ids.includes(draft_id) && indexOfRun(stemsOf(tokenize(before).keys.join(" ")), swap.from) >= 0,
      );
      return edits.length - same.length < MIN_OCCURRENCES && same.length > 0;
    });
  const open = ofLines.filter(
    ({ line_edit }, at) =>
      line_edit && ofLines.findIndex((other) => other.line_edit?.before === line_edit.before) === at,
  );
  const figures = correctedFigures(pairs, examples, language).filter(
    ({ key }) => !mined.some((found) => found.key === key),
  );
  return [
    ...open.map(({ swap: _, ...finding }) => finding),
    ...[...mined, ...figures].filter((found) => !isCovered(found)),
  ];
}

function indexOfRun(stems: string[], run: string[]): number {
  return stems.findIndex((_, at) => run.every((stem, offset) => stems[at + offset] === stem));
}

/** The small changes, commonest first, that could concern a line. A word put in or taken out comes with the next one. */
function swapsIn(pairs: Pair[], lines: Line[]): Swap[] {
  const inSkill = new Set(lines.flatMap(({ stems }) => stems));
  const groups = repeated(pairs, 1, (pair) =>
    pair.changes.flatMap((gap): [string, Swap][] => {
      const isLast = gap.to === pair.draft.keys.length || gap.newTo === pair.final.keys.length;
      if (isLast && !(gap.before && gap.after)) return [];
      const change = gap.before && gap.after ? gap : toChange(pair, { ...gap, to: gap.to + 1, newTo: gap.newTo + 1 });
      const keys = [...keysOf(change.before), ...keysOf(change.after)];
      const isSmall = Math.max(change.to - change.from, change.newTo - change.newFrom) <= LONGEST_SWAP;
      if (!isSmall || keys.some(isMark)) return [];
      const [from, to] = [stemsOf(change.before), stemsOf(change.after)];
      if (from.join() === to.join() || ![from, to].some((run) => run.every((stem) => inSkill.has(stem)))) return [];
      const edit = {
        before: textAt(pair.draft, change.from, change.to),
        after: textAt(pair.final, change.newFrom, change.newTo),
      };
      return [[`${from}\n${to}`, { ...edit, from, to }]];
    }),
  );
  return groups
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_SWAPS)
    .flatMap(([swap]) => (swap && !keepsMeaning(swap) ? swap : []));
}

/** A place in a line that has a swap's old words or, with `isDone`, its new ones. */
interface Place {
  line: Line;
  at: number;
  isDone: boolean;
  /** The telling words of its clause: all of them, and those that stand before it. */
  topic: Set<string>;
  lead: Set<string>;
  /** Whether a sentence has these stems beside one of the words that the place has beside it. */
  holds(sentence: Sentence, run: string[]): boolean;
}

function placesIn(line: Line, swap: Swap): Place[] {
  const { stems, tokens } = line;
  const hasNew = (at: number): boolean => swap.to.every((stem, offset) => stems[at + offset] === stem);
  return stems.flatMap((_, at): Place[] => {
    // "refundable" stands in "not refundable" too.
    const isInNew = swap.to.length > swap.from.length && hasNew(at - (swap.to.length - swap.from.length));
    const isDone = !swap.from.every((stem, offset) => stems[at + offset] === stem);
    if (isDone ? !hasNew(at) : isInNew) return [];
    const end = at + (isDone ? swap.to : swap.from).length;
    const parts = sentencePartSpans(line.text);
    const own = parts.findLastIndex(([start]) => start <= (tokens.starts[at] as number));
    // Another clause is left out only if it has a figure of its own.
    const isOther = (place: number): boolean =>
      parts.some(
        ([from, to], part) =>
          part !== own &&
          (tokens.starts[place] as number) >= from &&
          (tokens.starts[place] as number) < to &&
          /\d/.test(line.text.slice(from, to)),
      );
    const telling = [...stems.keys()].filter(
      (place) => (place < at || place >= end) && !isGrammar(tokens.keys[place] as string) && !isOther(place),
    );
    const [left, right] = [stems[at - 1], stems[end]].map((stem) => (stem && isWord(stem) ? stem : undefined));
    return [
      {
        ...{ line, at, isDone },
        topic: new Set(telling.map((place) => stems[place] as string)),
        lead: new Set(telling.filter((place) => place < at).map((place) => stems[place] as string)),
        holds: (sentence, run) =>
          [left && [left, ...run], right && [...run, right]].some(
            (words) => words && indexOfRun(stemsIn(sentence), words) >= 0,
          ),
      },
    ];
  });
}

/** Each sentence of a draft speaks for the one place in the skill that it is most like. */
function correctionsOf(swap: Swap, lines: Line[], pairs: Pair[], language: string): (Fitted & { swap: Swap })[] {
  const places = lines.flatMap((line) => placesIn(line, swap)).slice(0, MAX_PLACES_A_SWAP);
  const likeness = ({ topic, holds }: Place, sentence: Sentence): number => {
    if (!holds(sentence, swap.from)) return 0;
    const shared = topic.intersection(new Set(stemsIn(sentence))).size;
    return shared >= Math.max(1, Math.min(SHARED_WORDS, topic.size)) ? shared + shared / topic.size : 0;
  };
  const occasions = (places.length > 0 ? pairs : []).flatMap(({ id, outline }) =>
    outline.draft.sentences.flatMap((sentence) => {
      const successors = [...sentence.partners, ...sentence.standIns];
      if (successors.length === 0 || indexOfRun(stemsIn(sentence), swap.from) < 0) return [];
      const place = places.reduce((best, other) =>
        likeness(other, sentence) > likeness(best, sentence) ? other : best,
      );
      const next = successors.find((other) => other.phrase !== sentence.phrase && place.holds(other, swap.to));
      return likeness(place, sentence) > 0 ? [{ place, draft_id: id, sentence, next }] : [];
    }),
  );
  return [...Map.groupBy(occasions, ({ place }) => place)].flatMap(([place, all]) => {
    const own = [...new Map(all.toReversed().map((occasion) => [occasion.draft_id, occasion])).values()].reverse();
    const made = own.filter(({ next }) => next);
    if (made.length < Math.max(MIN_CORRECTIONS, own.length * LEAST_FREQUENCY)) return [];
    if (
      isOnAnotherSubject(
        place,
        swap,
        made.map(({ sentence }) => sentence),
      )
    )
      return [];
    const edits = made.map(({ draft_id, sentence, next }) => ({
      draft_id,
      before: sentence.text,
      after: next?.text ?? "",
    }));
    return findingOf(
      place,
      swap,
      own.map(({ draft_id }) => draft_id),
      edits,
      language,
    );
  });
}

/** As when the line starts "Exchanges", which no draft has, and every draft "Refunds", which the line lacks. */
function isOnAnotherSubject({ lead, line }: Place, { from }: Swap, sentences: Sentence[]): boolean {
  const leads = sentences.map(({ phrase }) => {
    const keys = keysOf(phrase);
    const telling = keys.slice(0, Math.max(0, indexOfRun(keys.map(stemOf), from))).filter((key) => !isGrammar(key));
    return new Set(telling.map(stemOf));
  });
  const theirs = leads.reduce((common, other) => common.intersection(other)).difference(new Set(line.stems));
  const [subject] = lead;
  return theirs.size > 0 && subject !== undefined && !sentences.some((sentence) => stemsIn(sentence).includes(subject));
}

/** A line that has the new words already gives a finding without a `line_edit`. */
function findingOf(
  { line, at, isDone }: Place,
  swap: Swap,
  occasion_ids: string[],
  edits: Finding["edits"],
  language: string,
): Fitted & { swap: Swap } {
  const place = spanAt(line.tokens, at, at + (isDone ? swap.to : swap.from).length);
  const isCapital = place[0] === 0 && /^\p{Lu}/u.test(line.text);
  const words = isCapital ? swap.after.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase()) : swap.after;
  const { kind: _, ...line_edit } = swapWords(line.text, [place], words);
  const [name, change, reason] = phrasebookFor(language).correction(quote(swap.before), quote(swap.after));
  return {
    ...{
      key: `line:${lettersAndDigits(line_edit.before).slice(0, 80).toWellFormed()}>${swap.to.join(" ")}`,
      name,
      change,
      reason,
    },
    ...{ found_by: "miner", category: "content", basis: "quoted", rule: line_edit.after, ...EVERYWHERE },
    ...{ applies: occasion_ids.length, occasion_ids },
    ...{ followed: edits.length, draft_ids: edits.map(({ draft_id }) => draft_id), edits },
    line_edit: isDone ? undefined : line_edit,
    swap,
  };
}

/** A figure that gives way to the same other one between the same words, in too few drafts for the miner. */
function correctedFigures(pairs: Pair[], examples: Example[], language: string): Fitted[] {
  const groups = repeated(pairs, MIN_CORRECTIONS, ({ changes, draft }) =>
    changes.flatMap(({ before, after, from, to }): [string, { from: string; to: string }][] => {
      const [left = "", unit = ""] = [draft.keys[from - 1], draft.keys[to]];
      if (![before, after].every((phrase) => /^\d\S*$/.test(phrase)) || !isWord(left)) return [];
      const within = (figure: string): string => (isGrammar(unit) ? `${left} ${figure}` : `${figure} ${unit}`);
      return [[[left, before, after, unit].join("\n"), { from: within(before), to: within(after) }]];
    }),
  );
  return groups.slice(0, MAX_FIGURES).flatMap(([swap]) => {
    const found = swap && measure({ kind: "replace", ...swap }, examples, language);
    const isDue = found?.followed === MIN_CORRECTIONS && found.followed > found.applies * LEAST_FREQUENCY;
    return isDue ? [{ ...found, category: "content" as const, ...EVERYWHERE }] : [];
  });
}
