// Decides whether a rule from the model could change what a text says. Code first checks whether the rule amounts to a
// literal word replacement, because a model's opinion is not enough to classify such a replacement as safe. A model
// then checks the other rules.

import { measureEdit, toSegments } from "../../../lib/diff/word-diff.ts";
import { maskContacts } from "../../../lib/text/mask.ts";
import { FUNCTION_WORDS, foldText, lettersAndDigits } from "../../../lib/text/phrases.ts";
import { oneLine } from "../../../lib/text/strings.ts";
import type { ModelFailure } from "../../../platform/llm/request.ts";
import { MIN_SAFE_FREQUENCY_PERCENT } from "../../../skills/gate.ts";
import { basisAfterCheck, type MeaningReply, meaningRequestWithEdits } from "../../../skills/meaning-check.ts";
import type { Finding } from "../finding.ts";
import type { ScopedFinding } from "../scoped-findings.ts";
import { type AnalysisCall, type AnalysisCalls, prefixThatFits } from "./calls.ts";
import { wordsOf, wordsOnlyIn } from "./passages.ts";
import { lowDiscrepancyOrder, renderEditLines, truncateToBytes } from "./render.ts";

/** Limits on the edits that one meaning check shows. `perSide` limits an edit's old text, and also its new text. */
const MAX_BYTES = { edits: 8000, editsForSmallModel: 3000, perSide: 800 };

/** A change is a word swap if it removes at most this many words and adds at most this many. */
const MAX_SWAP_WORDS = 2;
/** Each word that an edit removes is paired with each word that it adds, up to this many words of each kind. */
const MAX_WORDS_PAIRED = 30;
/**
 * In these scripts words take suffixes or are not separated by spaces, so they are matched by their first characters.
 */
const PREFIX_MATCHED_SCRIPT = /[\p{sc=Hangul}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
const STEM_LENGTH = { default: 5, prefixMatchedScript: 2 };

/** A finding from the model, and whether it needs a person's approval regardless of the meaning check. */
export interface UncheckedFinding {
  finding: ScopedFinding;
  needsApproval: boolean;
}

/** The changes in one draft, in forms that can be compared between drafts. */
interface DraftChanges {
  /** Each contiguous change as `old>new`, both as written and normalised. */
  hunks: Set<string>;
  /**
   * Changes to single words: `-removed`, `+added`, `removed>added`, and `^word` for a change of case. A change of
   * punctuation is included too, as in `!>.`.
   */
  wordChanges: Set<string>;
  /** The stems of the old and new words in changes of at most `MAX_SWAP_WORDS` words. */
  swappedStems: string[];
  /** The stems of all added words. */
  addedStems: string[];
  /** Whether only case, punctuation or spacing changed. */
  isCosmetic: boolean;
}

/**
 * Sets each finding's `basis`: what is known about its effect on meaning. A literal replacement gets the basis
 * `quoted`, which means that its effect is unverified and a person must approve it. The model checks only the findings
 * that would be applied automatically if they passed.
 */
export async function checkMeaning(
  calls: AnalysisCalls,
  candidates: UncheckedFinding[],
): Promise<{ findings: ScopedFinding[]; failures: ModelFailure[] }> {
  const classified = candidates.map(({ finding, needsApproval }) => {
    // The basis `feedback` means that the rule comes from comments or ratings. Such a rule always needs approval.
    if (finding.basis === "feedback") return { finding, needsCheck: false };
    if (isLiteralReplacement(finding)) return { finding: { ...finding, basis: "quoted" as const }, needsCheck: false };
    const { followed: draftsWithEditCount, applies: applicableDraftCount } = finding;
    const isFrequentEnough = draftsWithEditCount * 100 >= applicableDraftCount * MIN_SAFE_FREQUENCY_PERCENT;
    return { finding, needsCheck: !needsApproval && isFrequentEnough };
  });
  const toCheck = classified.flatMap(({ finding, needsCheck }) => (needsCheck ? [finding] : []));
  const results = await calls.askAll(toCheck.map((finding) => meaningCheckCall(finding, calls.isSmallModel)));
  return {
    findings: classified.map(({ finding }) => {
      const result = results[toCheck.indexOf(finding)];
      if (!result?.ok) return finding;
      return { ...finding, basis: basisAfterCheck(result) };
    }),
    failures: results.flatMap((result) => (result.ok ? [] : [result.failure])),
  };
}

function meaningCheckCall(
  { key, layer, condition, rule, edits }: ScopedFinding,
  isSmallModel: boolean,
): AnalysisCall<MeaningReply> {
  const maskAndTruncate = (text: string): string => truncateToBytes(maskContacts(text), MAX_BYTES.perSide);
  const renderedEdits = lowDiscrepancyOrder(edits).map(({ before, after }) => ({
    text: renderEditLines({ before: maskAndTruncate(before), after: maskAndTruncate(after) }).join("\n"),
  }));
  const editsToSend = prefixThatFits(renderedEdits, isSmallModel ? MAX_BYTES.editsForSmallModel : MAX_BYTES.edits);
  return {
    // The journal key names the rule, not its index, so that after a restart no rule can get another rule's reply.
    key: `analysis:meaning:${JSON.stringify([key, layer, condition])}`,
    request: meaningRequestWithEdits(rule, editsToSend.map(({ text }) => text).join("\n\n")),
  };
}

/**
 * Whether a rule describes a literal replacement, however abstractly it is worded: "Use friendlier terms" may just mean
 * changing "refund" to "credit". True if the rule's edits do any of these: make the same change in many drafts, alter
 * only case or punctuation, or swap or add words that occur in the rule's text.
 */
export function isLiteralReplacement({ rule, edits }: Pick<Finding, "rule" | "edits">): boolean {
  const drafts = [...Map.groupBy(edits, ({ draft_id }) => draft_id).values()].map(changesIn);
  const isCommon = (draftCount: number): boolean => draftCount > 1 && draftCount * 2 >= drafts.length;
  if (isCommon(drafts.filter(({ isCosmetic }) => isCosmetic).length)) return true;

  const draftCountByHunk = documentFrequencies(drafts.map((draft) => draft.hunks));
  const draftsWithRepeatedHunk = drafts.filter((draft) =>
    [...draft.hunks].some((hunk) => (draftCountByHunk.get(hunk) ?? 0) > 1),
  );
  if (
    isCommon(draftsWithRepeatedHunk.length) ||
    [...documentFrequencies(drafts.map(({ wordChanges }) => wordChanges)).values()].some(isCommon)
  )
    return true;

  // A word that was added in just one draft could match the rule by coincidence, so it must be added in several.
  const repeatedlyAddedStems = [...documentFrequencies(drafts.map(({ addedStems }) => new Set(addedStems)))].filter(
    ([, draftCount]) => draftCount > 1,
  );
  const editedStems = [
    ...drafts.flatMap(({ swappedStems }) => swappedStems),
    ...repeatedlyAddedStems.map(([stem]) => stem),
  ];
  const ruleStems = new Set(stemsOf(wordsOf(rule)));
  return editedStems.some(
    (stem) => ruleStems.has(stem) || (PREFIX_MATCHED_SCRIPT.test(stem) && lettersAndDigits(rule).includes(stem)),
  );
}

function changesIn(edits: Finding["edits"]): DraftChanges {
  const isCosmetic = edits.every(({ before, after }) => lettersAndDigits(before) === lettersAndDigits(after));
  const changes: DraftChanges = {
    hunks: new Set(),
    wordChanges: new Set(),
    swappedStems: [],
    addedStems: [],
    isCosmetic,
  };
  for (const { before, after } of edits) {
    const [removedStems, addedStems] = [
      stemsOf([...wordsOnlyIn(before, after)]),
      stemsOf([...wordsOnlyIn(after, before)]),
    ];
    changes.addedStems.push(...addedStems);
    for (const oldStem of removedStems.slice(0, MAX_WORDS_PAIRED)) {
      for (const newStem of addedStems.slice(0, MAX_WORDS_PAIRED)) changes.wordChanges.add(`${oldStem}>${newStem}`);
    }
    for (const word of wordsWithChangedCase(before, after)) changes.wordChanges.add(`^${word}`);
    for (const [removed, added] of hunksOf(before, after)) {
      for (const [oldText, newText] of [
        [removed, added],
        [normalise(removed), normalise(added)],
      ] as const) {
        if (oldText !== newText) changes.hunks.add(withoutCommonPrefixAndSuffix(oldText, newText).join(">"));
      }
      const [removedWords, addedWords] = [wordsOf(removed), wordsOf(added)];
      if (removedWords.length > MAX_SWAP_WORDS || addedWords.length > MAX_SWAP_WORDS) continue;
      for (const word of stemsOf(removedWords)) changes.wordChanges.add(`-${word}`);
      for (const word of stemsOf(addedWords)) changes.wordChanges.add(`+${word}`);
      const punctuation = withoutCommonPrefixAndSuffix(punctuationOf(removed), punctuationOf(added)).join(">");
      if (punctuation !== ">") changes.wordChanges.add(punctuation);
      changes.swappedStems.push(...stemsOf([...removedWords, ...addedWords]));
    }
  }
  return changes;
}

/** The removed and the added text of each contiguous change. */
function hunksOf(before: string, after: string): [removed: string, added: string][] {
  const hunks: [string, string][] = [["", ""]];
  for (const { op, text } of toSegments(before, after, measureEdit(before, after).runs)) {
    const hunk = hunks.at(-1) as [string, string];
    if (op === "keep") hunks.push(["", ""]);
    else hunk[op === "remove" ? 0 : 1] = text.trim();
  }
  return hunks.filter(([removed, added]) => removed !== added);
}

/** Normalises case and strips final punctuation, so that a change matches wherever it is in a sentence. */
function normalise(text: string): string {
  return oneLine(foldText(text)).replace(/\p{P}{1,4}$/u, "");
}

function punctuationOf(text: string): string {
  return text.replace(/[\p{L}\p{M}\p{N}\s]+/gu, "");
}

/** The words in mid-sentence whose case changed, whatever else changed around them. */
function wordsWithChangedCase(before: string, after: string): string[] {
  const midSentenceWords = (text: string): Set<string> => new Set(text.match(/(?<=[\p{L}\p{N},] )\p{LC}+/gu));
  const [wordsBefore, wordsAfter] = [midSentenceWords(before), midSentenceWords(after)];
  const newFormsFolded = new Set([...wordsAfter.difference(wordsBefore)].map(foldText));
  return [...wordsBefore.difference(wordsAfter)].filter((word) => newFormsFolded.has(foldText(word)));
}

/** Reduces a change to the part that differs, so that "$40" → "€40" and "$5" → "€5" both become "$" → "€". */
function withoutCommonPrefixAndSuffix(a: string, b: string): [string, string] {
  const shortest = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < shortest && a[start] === b[start]) start++;
  while (start + end < shortest && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [a.slice(start, a.length - end), b.slice(start, b.length - end)];
}

/** Crude stems (prefixes) of the content words, so that inflected forms match. */
function stemsOf(words: string[]): string[] {
  return words
    .filter((word) => !FUNCTION_WORDS.has(word) && (word.length > 1 || /\d/.test(word)))
    .map((word) =>
      word.slice(0, PREFIX_MATCHED_SCRIPT.test(word) ? STEM_LENGTH.prefixMatchedScript : STEM_LENGTH.default),
    );
}

/** For each item, the number of sets that contain it. */
function documentFrequencies(sets: Set<string>[]): Map<string, number> {
  const frequencies = new Map<string, number>();
  for (const item of sets.flatMap((set) => [...set])) frequencies.set(item, (frequencies.get(item) ?? 0) + 1);
  return frequencies;
}
