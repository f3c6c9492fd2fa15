// Facts that people correct: above all those that the drafts took from a line of the skill.
import { narrowed, ownSentences } from "../skills/conflicts.ts";
import type { Edit } from "../skills/gate.ts";
import { squash } from "../skills/risks/phrases.ts";
import { type Example, type Finding, MIN_CORRECTIONS, MIN_OCCURRENCES } from "./finding.ts";
import type { Fitted } from "./fit.ts";
import { keepsMeaning } from "./miner/equivalents.ts";
import { memo } from "./miner/memo.ts";
import { measure } from "./miner/mine.ts";
import type { Sentence } from "./miner/outline.ts";
import { type Pair, repeated, toChange, toPair } from "./miner/pair.ts";
import { isGrammar, isMark, isWord, keysOf, spanAt, stemOf, type Tokens, textAt, tokenize } from "./miner/tokens.ts";
import { phrasebookFor, quote } from "./miner/wording/describe.ts";
import { EVERYWHERE } from "./scope.ts";

const LONGEST_SWAP = 4;
/** A sentence of a draft repeats a line if they have this many telling words in common, besides those that change. */
const SHARED_WORDS = 2;
const LEAST_FREQUENCY = 0.5;
/** These bound the time on a long skill with heavily edited drafts. */
const MAX_SWAPS = 200;
const MAX_LINES_A_SWAP = 5;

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
  const lines = ownSentences(content).map((text): Line => {
    const tokens = tokenize(text.replace(/(?<=[\p{L}\p{N}])-(?=[\p{L}\p{N}])/gu, " "));
    return { text, tokens, stems: tokens.keys.map(stemOf) };
  });
  const ofLines = swapsIn(pairs, lines).flatMap((swap) =>
    [false, true].flatMap((isDone) =>
      lines
        .filter(({ stems }) => indexOfRun(stems, isDone ? swap.to : swap.from) >= 0)
        .slice(0, MAX_LINES_A_SWAP)
        .flatMap((line) => correctionOf(line, swap, isDone, pairs, language) ?? []),
    ),
  );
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

/** With `isDone`, the line has the new words already, and the result has no `line_edit`. */
function correctionOf(
  line: Line,
  swap: Swap,
  isDone: boolean,
  pairs: Pair[],
  language: string,
): (Fitted & { swap: Swap }) | undefined {
  const own = isDone ? swap.to : swap.from;
  const at = indexOfRun(line.stems, own);
  if (!isDone && indexOfRun(line.stems, swap.to) >= 0 && swap.to.length > swap.from.length) return undefined;
  const [left, right] = [line.stems[at - 1], line.stems[at + own.length]].map((stem) =>
    stem && isWord(stem) ? stem : undefined,
  );
  const holds = (sentence: Sentence, run: string[]): boolean =>
    [left && [left, ...run], right && [...run, right]].some(
      (words) => words && indexOfRun(stemsIn(sentence), words) >= 0,
    );
  const topic = new Set(
    line.stems.filter((stem, place) => !isGrammar(line.tokens.keys[place] as string) && !own.includes(stem)),
  );
  const repeats = (sentence: Sentence): boolean =>
    holds(sentence, swap.from) &&
    topic.intersection(new Set(stemsIn(sentence))).size >= Math.max(1, Math.min(SHARED_WORDS, topic.size));

  const occasions = pairs.flatMap(({ id, outline }) => {
    const sentence = outline.draft.sentences.find(
      (candidate) => candidate.partners.length + candidate.standIns.length > 0 && repeats(candidate),
    );
    const next = sentence && [...sentence.partners, ...sentence.standIns].find((other) => holds(other, swap.to));
    return sentence ? [{ draft_id: id, before: sentence.text, after: next?.text ?? "" }] : [];
  });
  const edits = occasions.filter(({ before, after }) => after !== "" && after !== before);
  if (edits.length < Math.max(MIN_CORRECTIONS, occasions.length * LEAST_FREQUENCY)) return undefined;

  const place = spanAt(line.tokens, at, at + own.length);
  const isCapital = place[0] === 0 && /^\p{Lu}/u.test(line.text);
  const line_edit = narrowed(
    line.text,
    place,
    isCapital ? swap.after.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase()) : swap.after,
  );
  const [name, change, reason] = phrasebookFor(language).correction(quote(swap.before), quote(swap.after));
  return {
    ...{
      key: `line:${squash(line_edit.before).slice(0, 80).toWellFormed()}>${swap.to.join(" ")}`,
      name,
      change,
      reason,
    },
    ...{ found_by: "miner", category: "content", basis: "quoted", rule: line_edit.after, ...EVERYWHERE },
    ...{ applies: occasions.length, occasion_ids: occasions.map(({ draft_id }) => draft_id) },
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
  return groups.slice(0, MAX_LINES_A_SWAP).flatMap(([swap]) => {
    const found = swap && measure({ kind: "replace", ...swap }, examples, language);
    const isDue = found?.followed === MIN_CORRECTIONS && found.followed > found.applies * LEAST_FREQUENCY;
    return isDue ? [{ ...found, category: "content" as const, ...EVERYWHERE }] : [];
  });
}
