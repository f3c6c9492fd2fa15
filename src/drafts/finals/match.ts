// Decides which draft a final came from, when the final was sent without the draft's id. After a wrong match, Whetstone
// would learn from edits that nobody made. So the draft must be similar to the final, must have the same recipient and
// topic, and must fit better than each of its competitors. A quick first pass makes a shortlist of similar drafts, and
// a draft's competitors are the others on that list.
//
// Texts are compared by their shingles, which are hashed pairs of adjacent tokens. Similarity is the Dice coefficient
// of two shingle sets.

import { cleanPair, type TextFormat } from "../../lib/mail/clean.ts";
import { detectMarkup, htmlToText } from "../../lib/mail/html.ts";
import { stripThread } from "../../lib/mail/thread.ts";
import {
  countShared,
  diceCoefficient,
  intersect,
  type Shingles,
  shinglesOf,
  tokenizeForShingles,
} from "../../lib/text/shingles.ts";
import { normalizeNewlines } from "../../lib/text/strings.ts";
import { countWords } from "../../lib/text/words.ts";
import { DAY, HOUR } from "../../lib/time.ts";
import { compareAuthors } from "./authors.ts";
import { findSwaps, greetedName, greetsSamePerson, greetsSomeoneElse, isIdentifier, swapsDetail } from "./details.ts";

/** The shortlist is made by comparing sketches. A text's sketch is the set of shingles in a prefix of this length. */
export const SKETCH_PREFIX_CHARS = 2000;
/** The length of the prefix that is compared to choose among the shortlisted drafts. */
export const COMPARED_PREFIX_CHARS = 20_000;
/** A draft that fails `isEligible` cannot be matched, but as a competitor it can prevent a wrong match. */
const SHORTLIST_SIZE = { eligible: 16, ineligible: 8 };
/** Below this similarity, a draft is not considered at all. */
const MIN_SHORTLIST_SIMILARITY = 0.08;
/** Below this similarity, boilerplate could be all that the texts share. */
const STRONG_MATCH_SIMILARITY = 0.55;
/**
 * A draft below `STRONG_MATCH_SIMILARITY` must meet one of these sets of minimums. `uniqueShingles` counts the shingles
 * that the draft shares with the final and that no competitor has. `middleShare` is the fraction of those shingles that
 * are in the draft's middle half, since boilerplate is mostly at the start and the end of a message.
 */
const WEAK_MATCH_MINIMUMS = [
  { similarity: 0.3, uniqueShingles: 8, middleShare: 0.45 },
  { similarity: 0.12, uniqueShingles: 26, middleShare: 0.2 },
];
/** These lower minimums apply if the final and the draft greet the same person, and no competitor does. */
const SAME_NAME_MINIMUMS = { similarity: 0.12, uniqueShingles: 5, middleShare: 0.45 };
/** A final must share this many shingles with its draft, unless it is unchanged. */
const MIN_SHARED_SHINGLES = 4;
/**
 * Two drafts are compared by counting the final's shingles that occur in one draft but not the other. The winner's
 * count must be more than this multiple of the loser's.
 */
const MIN_WINNER_TO_LOSER_RATIO = 2;
/**
 * The containment of a set of shingles is the fraction of them that occur in the final. A draft's shingles are split
 * into those that a competitor lacks and those that the two have in common. The first set's containment, divided by the
 * second's, must be at least this.
 */
const MIN_RELATIVE_CONTAINMENT = 0.4;
/**
 * The containment of two drafts' common shingles is computed with a denominator of at least this, because unrelated
 * drafts can have a few shingles in common by chance.
 */
const MIN_CONTAINMENT_DENOMINATOR = 8;
/** Two drafts that are this similar come from one template. */
const TEMPLATE_SIMILARITY = 0.65;
/**
 * A draft of up to this many words may be a canned reply, in which the words copied from the input name the topic. A
 * longer draft shares too many words with its input for them to identify the topic.
 */
const MAX_CANNED_REPLY_WORDS = 100;
/** If two drafts match equally well, a recent draft beats an old one. Age is measured when the final was sent. */
const MAX_RECENT_DRAFT_AGE = HOUR;
const MIN_OLD_DRAFT_AGE = 12 * HOUR;

export interface FinalToMatch {
  human_final: string;
  format: TextFormat;
  author: string | null;
  context: Record<string, string> | null;
  sent_at: string;
}

/** What is known about a draft without reading its text. */
export interface CandidateMetadata {
  id: string;
  author: string | null;
  context: Record<string, string> | null;
  created_at: string;
  /** A draft that already has a final cannot be matched, but as a competitor it can prevent a wrong match. */
  isOpen: boolean;
  /** True if Whetstone generated the draft, so `created_at` is when it was written. Apps may store drafts late. */
  isGenerated?: boolean;
}

export interface Candidate extends CandidateMetadata {
  ai_draft: string;
  format: TextFormat;
  input: string | null;
}

interface TokenizedText {
  text: string;
  tokens: string[];
  shingles: Shingles;
}

interface ComparedDraft extends TokenizedText {
  draft: Candidate;
  /** The draft's shingles that the final has too. */
  keptShingles: Shingles;
}

/** The text without markup and without the thread that it quotes, which may contain an earlier draft. */
export function extractMessageText(source: string, format: TextFormat): string {
  const normalized = normalizeNewlines(source);
  // Both helpers take a draft to compare the text with. No draft is known here, so they are given an empty one.
  return stripThread(format === "html" ? htmlToText(normalized, detectMarkup("")) : normalized, "");
}

function tokenizeMessage(message: string, length: number = COMPARED_PREFIX_CHARS): TokenizedText {
  const text = message.slice(0, length);
  const tokens = tokenizeForShingles(text);
  return { text, tokens, shingles: shinglesOf(tokens) };
}

/** The set of shingles at the start of a text, which is small enough to cache. */
export function sketchOf(source: string, format: TextFormat): Shingles {
  return tokenizeMessage(extractMessageText(source, format), SKETCH_PREFIX_CHARS).shingles;
}

/** Whether the draft is open, and its creation time, context tags and author allow a match. Ignores its text. */
function isEligible(final: FinalToMatch, draft: CandidateMetadata): boolean {
  // A draft cannot be written after its final was sent. A one-day margin allows for a wrong clock or time zone.
  if (draft.isGenerated && Date.parse(draft.created_at) - Date.parse(final.sent_at) > DAY) return false;
  return draft.isOpen && !hasConflictingTag(final, draft) && compareAuthors(final.author, draft.author) !== "different";
}

function hasConflictingTag(final: Pick<FinalToMatch, "context">, draft: Pick<CandidateMetadata, "context">): boolean {
  return Object.entries(draft.context ?? {}).some(
    ([key, value]) => final.context && Object.hasOwn(final.context, key) && final.context[key] !== value,
  );
}

/** The drafts that are worth reading in full, the most similar first. `drafts` must be ordered newest first. */
export function shortlist<Draft extends CandidateMetadata & { sketch: Shingles }>(
  final: FinalToMatch,
  drafts: Draft[],
): Draft[] {
  const sketch = sketchOf(final.human_final, final.format);
  const ranked = drafts
    .map((draft) => ({ draft, similarity: diceCoefficient(sketch, draft.sketch) }))
    .filter(({ similarity }) => similarity >= MIN_SHORTLIST_SIMILARITY)
    .sort((a, b) => b.similarity - a.similarity)
    .map(({ draft }) => draft);
  const { eligible = [], ineligible = [] } = Object.groupBy(ranked, (draft) =>
    isEligible(final, draft) ? "eligible" : "ineligible",
  );
  const chosen = new Set([
    ...eligible.slice(0, SHORTLIST_SIZE.eligible),
    ...ineligible.slice(0, SHORTLIST_SIZE.ineligible),
  ]);
  return ranked.filter((draft) => chosen.has(draft));
}

/** The one draft that the final came from, or undefined if there is none or the match is ambiguous. */
export function chooseDraft<Draft extends Candidate>(final: FinalToMatch, drafts: Draft[]): Draft | undefined {
  const finalText = tokenizeMessage(extractMessageText(final.human_final, final.format));
  const compared = drafts.map((draft) => {
    const tokenized = tokenizeMessage(extractMessageText(draft.ai_draft, draft.format));
    return { ...tokenized, draft, keptShingles: intersect(tokenized.shingles, finalText.shingles) };
  });
  const [winner, ...others] = compared.filter((candidate) => {
    if (!isEligible(final, candidate.draft)) return false;
    const competitors = compared.filter((competitor) => competitor !== candidate);
    const beats = (competitor: ComparedDraft): boolean =>
      matchesTextBetter(candidate, competitor, finalText) || winsTieBreak(candidate, competitor, finalText, final);
    if (!competitors.every(beats) || !isSimilarEnough(candidate, competitors, finalText)) return false;
    return (
      !hasDifferentNameOrIdentifier(candidate, finalText) &&
      !hasDifferentTopic(candidate, competitors, finalText, final)
    );
  });
  return others.length === 0 ? winner?.draft : undefined;
}

/**
 * Returns a predicate for whether a final could belong to one of these drafts. Unlike `chooseDraft`, it accepts
 * uncertain matches, since erasure must not leave a final behind. If a draft already has a final, pass that final as
 * `ai_draft`, so that an unmatched duplicate of that final is recognised.
 */
export function createPossibleMatchPredicate(
  drafts: Pick<Candidate, "ai_draft" | "format" | "author" | "context" | "isOpen">[],
): (final: FinalToMatch) => boolean {
  const tokenize = (text: string, format: TextFormat): TokenizedText =>
    tokenizeMessage(extractMessageText(text, format), SKETCH_PREFIX_CHARS);
  const tokenized = drafts.map((draft) => ({ draft, ...tokenize(draft.ai_draft, draft.format) }));
  return (final) => {
    const finalText = tokenize(final.human_final, final.format);
    const greetedNameWords = greetedName(finalText.text);
    return tokenized.some(({ draft, text, tokens, shingles }) => {
      // `SAME_NAME_MINIMUMS.similarity` is used here because it is the lowest that `chooseDraft` ever accepts.
      const isSimilar =
        diceCoefficient(shingles, finalText.shingles) >=
        (draft.isOpen ? SAME_NAME_MINIMUMS.similarity : STRONG_MATCH_SIMILARITY);
      if (!isSimilar && !(draft.isOpen && greetedNameWords.some((word) => tokens.includes(word)))) return false;
      if (hasConflictingTag(final, draft) || compareAuthors(final.author, draft.author) === "different") return false;
      return greetsSamePerson(text, finalText.text) || (isSimilar && !greetsSomeoneElse(text, null, finalText.text));
    });
  };
}

function isUnchanged({ keptShingles, shingles }: ComparedDraft, finalText: TokenizedText): boolean {
  return (
    keptShingles.length > 0 &&
    keptShingles.length === shingles.length &&
    keptShingles.length === finalText.shingles.length
  );
}

function isSimilarEnough(candidate: ComparedDraft, competitors: ComparedDraft[], finalText: TokenizedText): boolean {
  if (isUnchanged(candidate, finalText)) return true;
  if (candidate.keptShingles.length < MIN_SHARED_SHINGLES) return false;
  // A long signature in the final would lower the similarity. The signature is removed here and not earlier, because it
  // can only be recognised by comparing the final with a particular draft.
  const withoutSignature = tokenizeMessage(cleanPair(candidate.text, finalText.text, "text").final);
  const similarity = Math.max(
    diceCoefficient(candidate.shingles, finalText.shingles),
    diceCoefficient(candidate.shingles, withoutSignature.shingles),
  );
  if (similarity >= STRONG_MATCH_SIMILARITY) return true;
  const inCompetitors = new Set(competitors.flatMap(({ keptShingles }) => [...keptShingles]));
  const uniqueShingles = candidate.keptShingles.filter((hash) => !inCompetitors.has(hash));
  const quarter = Math.floor(candidate.tokens.length / 4);
  const middleShare =
    countShared(uniqueShingles, shinglesOf(candidate.tokens.slice(quarter, -quarter))) / uniqueShingles.length;
  // In Korean and Chinese a word is several tokens, so one boilerplate phrase gives many shingles. To compensate, the
  // count is scaled by the number of words per token.
  const scaledUniqueCount = uniqueShingles.length * Math.min(1, countWords(candidate.text) / candidate.tokens.length);
  const greetsRecipient = ({ text }: ComparedDraft): boolean => greetsSamePerson(text, finalText.text);
  return [
    ...WEAK_MATCH_MINIMUMS,
    ...(greetsRecipient(candidate) && !competitors.some(greetsRecipient) ? [SAME_NAME_MINIMUMS] : []),
  ].some(
    (minimum) =>
      similarity >= minimum.similarity &&
      scaledUniqueCount >= minimum.uniqueShingles &&
      middleShare >= minimum.middleShare,
  );
}

/** Whether the final greets someone else, or replaces an identifier, such as an order number, with another. */
function hasDifferentNameOrIdentifier({ draft, text, tokens }: ComparedDraft, finalText: TokenizedText): boolean {
  return (
    greetsSomeoneElse(text, draft.input, finalText.text) ||
    swapsDetail(tokens, finalText.tokens, isIdentifier, isIdentifier)
  );
}

/**
 * Whether the final replaces the draft's topic, such as a product. A replaced word counts as the topic only if the
 * draft took it from its input, or if another draft from the same template has a different word in that place.
 */
function hasDifferentTopic(
  candidate: ComparedDraft,
  competitors: ComparedDraft[],
  finalText: TokenizedText,
  final: FinalToMatch,
): boolean {
  const { draft, tokens, text } = candidate;
  // A shared ticket or order number, in a tag or in the text, shows that the topic is the same. A tag without a digit,
  // such as the language, is common to too many drafts to show that.
  const sharedTags = Object.entries(draft.context ?? {}).filter(([key, value]) => final.context?.[key] === value);
  if (sharedTags.some(([, value]) => /\d/.test(value))) return false;
  if (tokens.some((token) => isIdentifier(token) && finalText.tokens.includes(token))) return false;

  const inInput = new Set(tokenizeForShingles(draft.input ?? ""));
  const templateVariableWords = new Set(
    competitors
      .filter((competitor) => diceCoefficient(candidate.shingles, competitor.shingles) >= TEMPLATE_SIMILARITY)
      .flatMap((competitor) => findSwaps(tokens, competitor.tokens).flatMap(({ before }) => before)),
  );
  const mayBeCanned = countWords(text) <= MAX_CANNED_REPLY_WORDS && !greetsSamePerson(text, finalText.text);
  const isTopicWord = (word: string): boolean => templateVariableWords.has(word) || (mayBeCanned && inInput.has(word));
  return findSwaps(tokens, finalText.tokens).some(
    ({ before, after }) => before.some(isTopicWord) && !after.every((word) => inInput.has(word)),
  );
}

/** Whether the candidate is clearly the better match, judged by the shingles that only one of the two drafts has. */
function matchesTextBetter(candidate: ComparedDraft, competitor: ComparedDraft, finalText: TokenizedText): boolean {
  if (isUnchanged(candidate, finalText)) return !isUnchanged(competitor, finalText);
  const [commonCount, commonKeptCount] = [
    countShared(candidate.shingles, competitor.shingles),
    countShared(candidate.keptShingles, competitor.keptShingles),
  ];
  const [uniqueKeptCount, competitorUniqueKeptCount] = [
    candidate.keptShingles.length - commonKeptCount,
    competitor.keptShingles.length - commonKeptCount,
  ];
  if (uniqueKeptCount <= MIN_WINNER_TO_LOSER_RATIO * competitorUniqueKeptCount) return false;
  // This rejects a final that came from a third draft with the same template. Such a final has the shingles that the
  // two drafts have in common, but few of their unique ones.
  const containment = uniqueKeptCount / (candidate.shingles.length - commonCount);
  return (
    containment >= (MIN_RELATIVE_CONTAINMENT * commonKeptCount) / Math.max(commonCount, MIN_CONTAINMENT_DENOMINATOR)
  );
}

/** Whether the candidate wins by its author, context tags or age, if the two drafts match the text equally well. */
function winsTieBreak(
  candidate: ComparedDraft,
  competitor: ComparedDraft,
  finalText: TokenizedText,
  final: FinalToMatch,
): boolean {
  const ageOf = ({ draft }: ComparedDraft): number => Date.parse(final.sent_at) - Date.parse(draft.created_at);
  const isSameAuthor = ({ draft }: ComparedDraft): boolean => compareAuthors(final.author, draft.author) === "same";
  const inCompetitor = new Set(competitor.tokens);
  if (competitor.keptShingles.length > candidate.keptShingles.length || ageOf(candidate) < 0) return false;
  // If the final replaces a word that the candidate has and the competitor lacks, it may have come from a third draft.
  if (swapsDetail(candidate.tokens, finalText.tokens, (token) => !inCompetitor.has(token))) return false;
  if (!isEligible(final, { ...competitor.draft, isOpen: true }) || ageOf(competitor) < 0) return true;
  if (isSameAuthor(candidate) !== isSameAuthor(competitor) && competitor.draft.isOpen)
    return isSameAuthor(candidate) && !!competitor.draft.author;
  // If the competitor already has a final, the new final could be a duplicate of that final. That risk is accepted if
  // the two drafts have identical texts.
  if (!competitor.draft.isOpen && candidate.text === competitor.text) return true;
  return ageOf(candidate) <= MAX_RECENT_DRAFT_AGE && ageOf(competitor) >= MIN_OLD_DRAFT_AGE;
}
