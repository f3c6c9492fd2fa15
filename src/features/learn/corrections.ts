// Finds facts that people keep correcting. If the skill says "Refunds within 30 days" and people keep changing 30 to 14
// in the drafts, the finding is an edit to that line of the skill, not a rule to write "14" instead of "30" everywhere.

import { parseNumberWords } from "../../lib/text/numbers.ts";
import { lettersAndDigits } from "../../lib/text/phrases.ts";
import { type Edit, MIN_OCCURRENCES } from "../../skills/gate.ts";
import { handWrittenSentences } from "../../skills/guidelines/conflicts.ts";
import { sentencePartSpans, swapWords } from "../../skills/guidelines/sentence-edits.ts";
import { type DraftPair, type Finding, MIN_CORRECTED_DRAFTS } from "./finding.ts";
import { keepsMeaning } from "./miner/equivalents.ts";
import { measureHabit } from "./miner/mine.ts";
import type { Sentence } from "./miner/outline.ts";
import {
  type AlignedPair,
  alignPair,
  changeSize,
  groupsRecurringAcrossPairs,
  memoize,
  toChange,
} from "./miner/pair.ts";
import {
  indexOfSequence,
  isPunctuation,
  isStopWord,
  isWord,
  spanAt,
  splitPhrase,
  stemOf,
  type Tokens,
  textAt,
  tokenize,
} from "./miner/tokens.ts";
import { quote, templatesFor } from "./miner/wording/describe.ts";
import { GLOBAL_SCOPE } from "./scope.ts";
import type { ScopedFinding } from "./scoped-findings.ts";

const MAX_SWAP_TOKENS = 4;
/** A draft's sentence restates a skill line if they share this many content words, apart from the replaced words. */
const MIN_SHARED_WORDS = 2;
/** People must make the correction in at least this share of the drafts that restate the line. */
const MIN_FREQUENCY = 0.5;
// These three limits bound the running time on a long skill with heavily edited drafts.
const MAX_SWAPS = 200;
const MAX_LOCATIONS_PER_SWAP = 30;
const MAX_NUMBER_CORRECTIONS = 5;
/** The number of characters of the corrected line that go into a finding's key. */
const MAX_KEY_LINE_LENGTH = 80;

/** A replacement of a few words. `before` and `after` are the old and the new words as written. */
interface Swap extends Edit {
  oldStems: string[];
  newStems: string[];
}

/** A sentence that a person wrote in the skill, as opposed to a learned rule. `stems` has one entry per token. */
interface SkillLine {
  text: string;
  tokens: Tokens;
  stems: string[];
}

/** The most tokens that one number can span, as in "one hundred and twenty one (121)". */
const MAX_TOKENS_PER_NUMBER = 8;

/**
 * The stems of the tokens, each with the range of tokens that it covers. A number that is written in several words
 * becomes one stem, in digits.
 */
function stemRanges(tokens: string[]): { stem: string; from: number; to: number }[] {
  const ranges = [];
  for (let from = 0, to = 0; from < tokens.length; from = to) {
    const nextTokens = tokens.slice(from, from + MAX_TOKENS_PER_NUMBER);
    const { value, length = 1 } = parseNumberWords(nextTokens) ?? {};
    // Contracts repeat a number in brackets, as in "thirty (30) days". The tokenizer normalises ")" to "(".
    const isRepeatedInBrackets = value !== undefined && nextTokens.slice(length, length + 3).join("") === `(${value}(`;
    to = from + length + (isRepeatedInBrackets ? 3 : 0);
    ranges.push({ stem: stemOf(String(value ?? nextTokens[0])), from, to });
  }
  return ranges;
}

function parseLine(text: string): SkillLine {
  const words = tokenize(text.replace(/(?<=[\p{L}\p{N}])-(?=[\p{L}\p{N}])/gu, " "));
  const ranges = stemRanges(words.normalised);
  const tokens = {
    text: words.text,
    normalised: ranges.map(({ from }) => words.normalised[from] as string),
    starts: ranges.map(({ from }) => words.starts[from] as number),
    ends: ranges.map(({ to }) => words.ends[to - 1] as number),
    startsSentence: [...ranges.map(({ from }) => words.startsSentence[from] as boolean), true],
  };
  return { text, tokens, stems: ranges.map(({ stem }) => stem) };
}

const splitAtHyphens = (phrase: string): string[] =>
  splitPhrase(phrase).flatMap((token) => token.split(/(?<=.)-(?=.)/));
/** "30-day", "30 days" and "thirty days" have the same stems. */
const stemsOf = (phrase: string): string[] => stemRanges(splitAtHyphens(phrase)).map(({ stem }) => stem);
/** A sentence's `phrase` is its normalised tokens, joined by spaces. */
const sentenceStems = memoize(({ phrase }: Sentence): string[] => stemsOf(phrase));

/**
 * Adds corrected facts to the mined findings. If people's edits correct a line of the skill, the mined rule that would
 * replace the same words everywhere is dropped, even after that line has been updated.
 */
export function withFactCorrections(
  mined: ScopedFinding[],
  draftPairs: DraftPair[],
  skillText: string,
  language: string,
): ScopedFinding[] {
  const pairs = draftPairs.map(alignPair);
  const lines = handWrittenSentences(skillText).map(parseLine);
  const lineCorrections = findSwaps(pairs, lines).flatMap((swap) => findLineCorrections(swap, lines, pairs, language));
  const isExplainedByLineCorrection = ({ habit, edits }: Finding): boolean =>
    (habit?.kind === "replace" || habit?.kind === "rewrite") &&
    lineCorrections.some(({ swap, draft_ids }) => {
      const explainedEdits = edits.filter(
        ({ draft_id, before }) =>
          draft_ids.includes(draft_id) &&
          indexOfSequence(stemsOf(tokenize(before).normalised.join(" ")), swap.oldStems) >= 0,
      );
      return edits.length - explainedEdits.length < MIN_OCCURRENCES && explainedEdits.length > 0;
    });
  const lineCorrectionsToPropose = lineCorrections.filter(
    ({ line_edit }, index) =>
      line_edit && lineCorrections.findIndex((other) => other.line_edit?.before === line_edit.before) === index,
  );
  const numberCorrections = findNumberCorrections(pairs, draftPairs, language).filter(
    ({ key }) => !mined.some((finding) => finding.key === key),
  );
  return [
    ...lineCorrectionsToPropose.map(({ swap: _, ...finding }) => finding),
    ...[...mined, ...numberCorrections].filter((finding) => !isExplainedByLineCorrection(finding)),
  ];
}

/**
 * The short replacements whose old or new words occur in the skill, most frequent first. An insertion or deletion is
 * extended by the next word, so adding "not" counts as replacing "refundable" with "not refundable".
 */
function findSwaps(pairs: AlignedPair[], lines: SkillLine[]): Swap[] {
  const skillStems = new Set(lines.flatMap(({ stems }) => stems));
  const groups = groupsRecurringAcrossPairs(pairs, 1, (pair) =>
    // A change replaces the draft's tokens from `from` to `to` with the final's tokens from `newFrom` to `newTo`.
    pair.changes.flatMap((rawChange): [string, Swap][] => {
      const isAtEndOfText =
        rawChange.to === pair.draft.normalised.length || rawChange.newTo === pair.final.normalised.length;
      if (isAtEndOfText && !(rawChange.before && rawChange.after)) return [];
      const change =
        rawChange.before && rawChange.after
          ? rawChange
          : toChange(pair, { ...rawChange, to: rawChange.to + 1, newTo: rawChange.newTo + 1 });
      const tokens = [...splitPhrase(change.before), ...splitPhrase(change.after)];
      const isShort = changeSize(change) <= MAX_SWAP_TOKENS;
      if (!isShort || tokens.some(isPunctuation)) return [];
      const [oldStems, newStems] = [stemsOf(change.before), stemsOf(change.after)];
      const occursInSkill = (stems: string[]): boolean => stems.every((stem) => skillStems.has(stem));
      if (oldStems.join() === newStems.join() || ![oldStems, newStems].some(occursInSkill)) return [];
      const edit = {
        before: textAt(pair.draft, change.from, change.to),
        after: textAt(pair.final, change.newFrom, change.newTo),
      };
      return [[`${oldStems}\n${newStems}`, { ...edit, oldStems, newStems }]];
    }),
  );
  return groups
    .sort((a, b) => b.length - a.length)
    .slice(0, MAX_SWAPS)
    .flatMap(([swap]) => (swap && !keepsMeaning(swap) ? swap : []));
}

/** A place in a skill line that has a swap's old words or, if `isAlreadyCorrected`, its new words. */
interface Location {
  line: SkillLine;
  /** The index in `line.stems` at which the words start. */
  index: number;
  isAlreadyCorrected: boolean;
  /** The stems of the content words around the swapped words, which show what the statement is about. */
  topicStems: Set<string>;
  /** The `topicStems` that come before the swapped words. The first is assumed to be the statement's subject. */
  leadingStems: Set<string>;
  /** Whether the sentence has these stems, with the same word before or after them as this location has in the line. */
  occursWithSameNeighbour(sentence: Sentence, stems: string[]): boolean;
}

function findLocations(line: SkillLine, swap: Swap): Location[] {
  const { stems, tokens } = line;
  const hasNewWordsAt = (index: number): boolean =>
    swap.newStems.every((stem, offset) => stems[index + offset] === stem);
  return stems.flatMap((_, index): Location[] => {
    // The new words may end with the old ones, as "not refundable" ends with "refundable".
    const isPartOfNewWords =
      swap.newStems.length > swap.oldStems.length &&
      hasNewWordsAt(index - (swap.newStems.length - swap.oldStems.length));
    const isAlreadyCorrected = !swap.oldStems.every((stem, offset) => stems[index + offset] === stem);
    if (isAlreadyCorrected ? !hasNewWordsAt(index) : isPartOfNewWords) return [];
    const end = index + (isAlreadyCorrected ? swap.newStems : swap.oldStems).length;
    const clauses = sentencePartSpans(line.text);
    const currentClause = clauses.findLastIndex(([start]) => start <= (tokens.starts[index] as number));
    // The character offsets of the line's numbers. "One" does not count as a number, since it is usually a pronoun.
    const numberStarts = tokens.starts.filter(
      (_, position) =>
        /\d/.test(`${tokens.normalised[position]} ${stems[position]}`) && tokens.normalised[position] !== "one",
    );
    // Ignore the words of any other clause that has its own number, since that clause states a different fact.
    const isInClauseWithOtherFact = (position: number): boolean =>
      clauses.some(
        ([from, to], clause) =>
          clause !== currentClause &&
          (tokens.starts[position] as number) >= from &&
          (tokens.starts[position] as number) < to &&
          numberStarts.some((start) => start >= from && start < to),
      );
    const contentPositions = [...stems.keys()].filter(
      (position) =>
        (position < index || position >= end) &&
        !isStopWord(tokens.normalised[position] as string) &&
        !isInClauseWithOtherFact(position),
    );
    const [left, right] = [stems[index - 1], stems[end]].map((stem) => (stem && isWord(stem) ? stem : undefined));
    return [
      {
        ...{ line, index, isAlreadyCorrected },
        topicStems: new Set(contentPositions.map((position) => stems[position] as string)),
        leadingStems: new Set(
          contentPositions.filter((position) => position < index).map((position) => stems[position] as string),
        ),
        occursWithSameNeighbour: (sentence, sequence) =>
          [left && [left, ...sequence], right && [...sequence, right]].some(
            (words) => words && indexOfSequence(sentenceStems(sentence), words) >= 0,
          ),
      },
    ];
  });
}

/**
 * Assigns each draft sentence that has the swap's old words to the most similar location in the skill. Returns a
 * finding for each location whose sentences people correct often enough.
 */
function findLineCorrections(
  swap: Swap,
  lines: SkillLine[],
  pairs: AlignedPair[],
  language: string,
): (ScopedFinding & { swap: Swap })[] {
  const locations = lines.flatMap((line) => findLocations(line, swap)).slice(0, MAX_LOCATIONS_PER_SWAP);
  const similarity = ({ topicStems, occursWithSameNeighbour }: Location, sentence: Sentence): number => {
    if (!occursWithSameNeighbour(sentence, swap.oldStems)) return 0;
    const sharedCount = topicStems.intersection(new Set(sentenceStems(sentence))).size;
    const minShared = Math.max(1, Math.min(MIN_SHARED_WORDS, topicStems.size));
    // The score is the number of shared stems. Ties go to the location that shares the larger fraction of its stems.
    return sharedCount >= minShared ? sharedCount + sharedCount / topicStems.size : 0;
  };
  // The draft sentences that restate a line of the skill.
  const restatements = (locations.length > 0 ? pairs : []).flatMap(({ id, outline }) =>
    outline.draft.sentences.flatMap((sentence) => {
      // The sentences of the final that are aligned with this one, or that took its place.
      const finalSentences = [...sentence.counterparts, ...sentence.substitutes];
      if (finalSentences.length === 0 || indexOfSequence(sentenceStems(sentence), swap.oldStems) < 0) return [];
      const location = locations.reduce((best, other) =>
        similarity(other, sentence) > similarity(best, sentence) ? other : best,
      );
      const correctedSentence = finalSentences.find(
        (other) => other.phrase !== sentence.phrase && location.occursWithSameNeighbour(other, swap.newStems),
      );
      return similarity(location, sentence) > 0 ? [{ location, draft_id: id, sentence, correctedSentence }] : [];
    }),
  );
  return [...Map.groupBy(restatements, ({ location }) => location)].flatMap(([location, matches]) => {
    // Keep only the first matching sentence of each draft.
    const firstMatches = [...new Map(matches.toReversed().map((match) => [match.draft_id, match])).values()].reverse();
    const corrected = firstMatches.filter(({ correctedSentence }) => correctedSentence);
    if (corrected.length < Math.max(MIN_CORRECTED_DRAFTS, firstMatches.length * MIN_FREQUENCY)) return [];
    const sentences = corrected.map(({ sentence }) => sentence);
    if (hasDifferentSubject(location, swap, sentences)) return [];
    const edits = corrected.map(({ draft_id, sentence, correctedSentence }) => ({
      draft_id,
      before: sentence.text,
      after: correctedSentence?.text ?? "",
    }));
    const draftIds = firstMatches.map(({ draft_id }) => draft_id);
    return correctionFinding(location, swap, draftIds, edits, language);
  });
}

/**
 * Whether the line and the drafts are about different things, despite similar wording. For example, the line says
 * "Exchanges take 5 days" and every draft says "Refunds take 5 days".
 */
function hasDifferentSubject({ leadingStems, line }: Location, { oldStems }: Swap, sentences: Sentence[]): boolean {
  const draftLeadingStems = sentences.map(({ phrase }) => {
    const tokens = splitAtHyphens(phrase);
    const start = stemRanges(tokens)[indexOfSequence(stemsOf(phrase), oldStems)]?.from ?? 0;
    const contentWords = tokens.slice(0, start).filter((token) => !isStopWord(token) && !parseNumberWords([token]));
    return new Set(contentWords.map(stemOf));
  });
  const leadingStemsOnlyInDrafts = draftLeadingStems
    .reduce((common, other) => common.intersection(other))
    .difference(new Set(line.stems));
  const [subject] = leadingStems;
  return (
    leadingStemsOnlyInDrafts.size > 0 &&
    subject !== undefined &&
    !sentences.some((sentence) => sentenceStems(sentence).includes(subject))
  );
}

/**
 * Builds the finding that corrects a line of the skill. If the line already has the new words, the finding has no
 * `line_edit`.
 */
function correctionFinding(
  { line, index, isAlreadyCorrected }: Location,
  swap: Swap,
  applicable_ids: string[],
  edits: Finding["edits"],
  language: string,
): ScopedFinding & { swap: Swap } {
  const span = spanAt(line.tokens, index, index + (isAlreadyCorrected ? swap.newStems : swap.oldStems).length);
  const needsCapital = span[0] === 0 && /^\p{Lu}/u.test(line.text);
  const replacement = needsCapital ? swap.after.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase()) : swap.after;
  const { kind: _, ...line_edit } = swapWords(line.text, [span], replacement);
  const [name, change, reason] = templatesFor(language).factCorrection(quote(swap.before), quote(swap.after));
  const lineKey = lettersAndDigits(line_edit.before).slice(0, MAX_KEY_LINE_LENGTH).toWellFormed();
  return {
    key: `line:${lineKey}>${swap.newStems.join(" ")}`,
    name,
    change,
    reason,
    // The basis "quoted" means that the rule copies people's words and may change the meaning, so it needs approval.
    ...{ found_by: "miner", category: "content", basis: "quoted", rule: line_edit.after, ...GLOBAL_SCOPE },
    // `applies` counts the drafts that restate the line, and `followed` those in which people corrected it.
    ...{ applies: applicable_ids.length, applicable_ids },
    ...{ followed: edits.length, draft_ids: edits.map(({ draft_id }) => draft_id), edits },
    line_edit: isAlreadyCorrected ? undefined : line_edit,
    swap,
  };
}

/**
 * Finds numbers that people corrected in two drafts, in the same way and between the same words. The miner would miss
 * them, since it requires three drafts.
 */
function findNumberCorrections(pairs: AlignedPair[], draftPairs: DraftPair[], language: string): ScopedFinding[] {
  const groups = groupsRecurringAcrossPairs(pairs, MIN_CORRECTED_DRAFTS, ({ changes, draft }) =>
    changes.flatMap(({ before, after, from, to }): [string, { from: string; to: string }][] => {
      const [wordBefore = "", wordAfter = ""] = [draft.normalised[from - 1], draft.normalised[to]];
      if (![before, after].every((phrase) => /^\d\S*$/.test(phrase)) || !isWord(wordBefore)) return [];
      const withNeighbouringWord = (number: string): string =>
        isStopWord(wordAfter) ? `${wordBefore} ${number}` : `${number} ${wordAfter}`;
      return [
        [
          [wordBefore, before, after, wordAfter].join("\n"),
          { from: withNeighbouringWord(before), to: withNeighbouringWord(after) },
        ],
      ];
    }),
  );
  return groups.slice(0, MAX_NUMBER_CORRECTIONS).flatMap(([replacement]) => {
    const finding = replacement && measureHabit({ kind: "replace", ...replacement }, draftPairs, language);
    const qualifies = finding?.followed === MIN_CORRECTED_DRAFTS && finding.followed > finding.applies * MIN_FREQUENCY;
    return qualifies ? [{ ...finding, category: "content" as const, ...GLOBAL_SCOPE }] : [];
  });
}
