// Decides which draft a sent text came from. A wrong match would teach edits that nobody made, so a draft must be
// similar to the text, must not contradict it, and must fit better than every competing draft. Texts are compared by
// their shingles, which are hashed pairs of adjacent tokens. Similarity is the Dice coefficient of two shingle sets.

import { cleanPair, type TextFormat } from "../../lib/mail/clean.ts";
import { detectMarkup, htmlToText } from "../../lib/mail/html.ts";
import { stripThread } from "../../lib/mail/thread.ts";
import {
  countShared,
  diceCoefficient,
  intersect,
  type Shingles,
  shinglesOf,
  shingleTerms,
} from "../../lib/text/shingles.ts";
import { normalizeNewlines } from "../../lib/text/strings.ts";
import { countWords } from "../../lib/text/words.ts";
import { DAY, HOUR } from "../../lib/time.ts";
import { compareAuthors } from "./authors.ts";
import { findSwaps, greetedName, greetsSamePerson, greetsSomeoneElse, isIdentifier, swapsDetail } from "./details.ts";

/** How much of each text is compared: first to shortlist drafts, and then to choose one. */
export const SHORTLIST_CHARS = 2000;
export const COMPARED_CHARS = 20_000;
/** An ineligible draft cannot be matched, but as a competitor it can prevent a wrong match. */
const SHORTLIST_SIZE = { eligible: 16, ineligible: 8 };
/** Below this similarity, a draft is not considered at all. */
const MIN_SHORTLIST_SIMILARITY = 0.08;
/** Below this similarity, boilerplate could be all that the texts share. */
const CLEAR_SIMILARITY = 0.55;
/**
 * A draft below `CLEAR_SIMILARITY` must meet one of these sets of minimums. `unique` counts the shingles that the draft
 * shares with the final and that no competitor has. `middleShare` is the fraction of those shingles that are in the
 * draft's middle half, since boilerplate is mostly at the start and the end of a message.
 */
const WEAK_MATCH_MINIMUMS = [
  { similarity: 0.3, unique: 8, middleShare: 0.45 },
  { similarity: 0.12, unique: 26, middleShare: 0.2 },
];
/** Lower thresholds apply if the final greets a person whom only this draft greets. */
const SAME_NAME_MINIMUMS = { similarity: 0.12, unique: 5, middleShare: 0.45 };
/** A final must share this many shingles with its draft, unless it is unchanged. */
const MIN_SHARED_SHINGLES = 4;
/**
 * Two drafts are compared by counting the final's shingles that occur in one draft but not the other. The winner's
 * count must be more than this multiple of the loser's.
 */
const MIN_MARGIN_RATIO = 2;
/**
 * The containment of a set of shingles is the fraction of them that occur in the final. The containment of a draft's
 * unique shingles must be at least this fraction of the containment of those that it has in common with a competitor.
 */
const MIN_RELATIVE_CONTAINMENT = 0.4;
/** Two drafts can share fewer shingles than this by chance, so the containment of a smaller set is unreliable. */
const MIN_TEMPLATE_SHINGLES = 8;
/** Two drafts that are this similar come from one template. */
const TEMPLATE_SIMILARITY = 0.65;
/**
 * A draft of up to this many words may be a canned reply. A longer draft shares so many words with its input that a
 * shared word does not identify its topic.
 */
const MAX_CANNED_WORDS = 100;
/** If two drafts match equally well, one that is at most `MAX_FRESH_AGE` old beats one at least `MIN_STALE_AGE` old. */
const [MAX_FRESH_AGE, MIN_STALE_AGE] = [HOUR, 12 * HOUR];

export interface SentText {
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
  /** True if Whetstone wrote the draft, so that `created_at` is exact. An app or an import may store it much later. */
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
  return stripThread(format === "html" ? htmlToText(normalized, detectMarkup("")) : normalized, "");
}

function tokenizeMessage(message: string, length: number = COMPARED_CHARS): TokenizedText {
  const text = message.slice(0, length);
  const tokens = shingleTerms(text);
  return { text, tokens, shingles: shinglesOf(tokens) };
}

export function sketchOf(source: string, format: TextFormat): Shingles {
  return tokenizeMessage(extractMessageText(source, format), SHORTLIST_CHARS).shingles;
}

/** Whether the draft's state, time, tags and author allow a match. Its text is not considered. */
function isEligible(final: SentText, draft: CandidateMetadata): boolean {
  // A draft cannot be written after its final was sent. The day's margin allows for a wrong clock or time zone.
  if (draft.isGenerated && Date.parse(draft.created_at) - Date.parse(final.sent_at) > DAY) return false;
  return draft.isOpen && !hasConflictingTag(final, draft) && compareAuthors(final.author, draft.author) !== "different";
}

function hasConflictingTag(final: Pick<SentText, "context">, draft: Pick<CandidateMetadata, "context">): boolean {
  return Object.entries(draft.context ?? {}).some(
    ([key, value]) => final.context && Object.hasOwn(final.context, key) && final.context[key] !== value,
  );
}

/** The drafts that are worth reading in full, the most similar first. `drafts` must be ordered newest first. */
export function shortlist<Draft extends CandidateMetadata & { sketch: Shingles }>(
  final: SentText,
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
export function chooseDraft<Draft extends Candidate>(final: SentText, drafts: Draft[]): Draft | undefined {
  const sent = tokenizeMessage(extractMessageText(final.human_final, final.format));
  const compared = drafts.map((draft) => {
    const tokenized = tokenizeMessage(extractMessageText(draft.ai_draft, draft.format));
    return { ...tokenized, draft, keptShingles: intersect(tokenized.shingles, sent.shingles) };
  });
  const [winner, ...others] = compared.filter((candidate) => {
    if (!isEligible(final, candidate.draft)) return false;
    const competitors = compared.filter((competitor) => competitor !== candidate);
    const beats = (competitor: ComparedDraft): boolean =>
      winsOnText(candidate, competitor, sent) || winsTie(candidate, competitor, sent, final);
    if (!competitors.every(beats) || !resembles(candidate, competitors, sent)) return false;
    return !contradicts(candidate, sent) && !hasDifferentTopic(candidate, competitors, sent, final);
  });
  return others.length === 0 ? winner?.draft : undefined;
}

/**
 * Returns a test of whether a final could belong to one of these drafts. Unlike `chooseDraft`, it accepts uncertain
 * matches, since erasure must not leave a final behind. For a draft that is not open, pass its final as the text, so
 * that a second copy of that final is recognised.
 */
export function couldBelongTo(
  drafts: Pick<Candidate, "ai_draft" | "format" | "author" | "context" | "isOpen">[],
): (final: SentText) => boolean {
  const tokenize = (text: string, format: TextFormat): TokenizedText =>
    tokenizeMessage(extractMessageText(text, format), SHORTLIST_CHARS);
  const tokenized = drafts.map((draft) => ({ draft, ...tokenize(draft.ai_draft, draft.format) }));
  return (final) => {
    const sent = tokenize(final.human_final, final.format);
    const name = greetedName(sent.text);
    return tokenized.some(({ draft, text, tokens, shingles }) => {
      const isSimilar =
        diceCoefficient(shingles, sent.shingles) >= (draft.isOpen ? SAME_NAME_MINIMUMS.similarity : CLEAR_SIMILARITY);
      if (!isSimilar && !(draft.isOpen && name.some((word) => tokens.includes(word)))) return false;
      if (hasConflictingTag(final, draft) || compareAuthors(final.author, draft.author) === "different") return false;
      return greetsSamePerson(text, sent.text) || (isSimilar && !greetsSomeoneElse(text, null, sent.text));
    });
  };
}

function isUnchanged({ keptShingles, shingles }: ComparedDraft, sent: TokenizedText): boolean {
  return (
    keptShingles.length > 0 && keptShingles.length === shingles.length && keptShingles.length === sent.shingles.length
  );
}

function resembles(candidate: ComparedDraft, competitors: ComparedDraft[], sent: TokenizedText): boolean {
  if (isUnchanged(candidate, sent)) return true;
  if (candidate.keptShingles.length < MIN_SHARED_SHINGLES) return false;
  // A long signature would dilute the similarity, and a signature can only be recognised once the draft is known.
  const withoutSignature = tokenizeMessage(cleanPair(candidate.text, sent.text, "text").final);
  const similarity = Math.max(
    diceCoefficient(candidate.shingles, sent.shingles),
    diceCoefficient(candidate.shingles, withoutSignature.shingles),
  );
  if (similarity >= CLEAR_SIMILARITY) return true;
  const inCompetitors = new Set(competitors.flatMap(({ keptShingles }) => [...keptShingles]));
  const unique = candidate.keptShingles.filter((hash) => !inCompetitors.has(hash));
  const quarter = Math.floor(candidate.tokens.length / 4);
  const middleShare = countShared(unique, shinglesOf(candidate.tokens.slice(quarter, -quarter))) / unique.length;
  // Where a word is several tokens, as in Korean and Chinese, one boilerplate phrase gives many shingles.
  const uniqueWords = unique.length * Math.min(1, countWords(candidate.text) / candidate.tokens.length);
  const greetsRecipient = ({ text }: ComparedDraft): boolean => greetsSamePerson(text, sent.text);
  return [
    ...WEAK_MATCH_MINIMUMS,
    ...(greetsRecipient(candidate) && !competitors.some(greetsRecipient) ? [SAME_NAME_MINIMUMS] : []),
  ].some(
    (minimum) =>
      similarity >= minimum.similarity && uniqueWords >= minimum.unique && middleShare >= minimum.middleShare,
  );
}

function contradicts({ draft, text, tokens }: ComparedDraft, sent: TokenizedText): boolean {
  return (
    greetsSomeoneElse(text, draft.input, sent.text) || swapsDetail(tokens, sent.tokens, isIdentifier, isIdentifier)
  );
}

/**
 * Whether the final replaces the draft's topic, such as a product. A replaced word counts as the topic only if the
 * draft took it from its input, or if another draft from the same template has a different word in that place.
 */
function hasDifferentTopic(
  candidate: ComparedDraft,
  competitors: ComparedDraft[],
  sent: TokenizedText,
  final: SentText,
): boolean {
  const { draft, tokens, text } = candidate;
  // Many drafts share a tag such as the language, so only a value that contains a digit identifies the draft.
  const sharedTags = Object.entries(draft.context ?? {}).filter(([key, value]) => final.context?.[key] === value);
  if (sharedTags.some(([, value]) => /\d/.test(value))) return false;
  if (tokens.some((token) => isIdentifier(token) && sent.tokens.includes(token))) return false;

  const inInput = new Set(shingleTerms(draft.input ?? ""));
  const templateVariableWords = new Set(
    competitors
      .filter((competitor) => diceCoefficient(candidate.shingles, competitor.shingles) >= TEMPLATE_SIMILARITY)
      .flatMap((competitor) => findSwaps(tokens, competitor.tokens).flatMap(({ before }) => before)),
  );
  const mayBeCanned = countWords(text) <= MAX_CANNED_WORDS && !greetsSamePerson(text, sent.text);
  const isDetail = (word: string): boolean => templateVariableWords.has(word) || (mayBeCanned && inInput.has(word));
  return findSwaps(tokens, sent.tokens).some(
    ({ before, after }) => before.some(isDetail) && !after.every((word) => inInput.has(word)),
  );
}

/** Whether the candidate is clearly the better match, judged by the shingles that only one of the two drafts has. */
function winsOnText(candidate: ComparedDraft, competitor: ComparedDraft, sent: TokenizedText): boolean {
  if (isUnchanged(candidate, sent)) return !isUnchanged(competitor, sent);
  const [common, commonKept] = [
    countShared(candidate.shingles, competitor.shingles),
    countShared(candidate.keptShingles, competitor.keptShingles),
  ];
  const [uniqueKept, competitorUniqueKept] = [
    candidate.keptShingles.length - commonKept,
    competitor.keptShingles.length - commonKept,
  ];
  if (uniqueKept <= MIN_MARGIN_RATIO * competitorUniqueKept) return false;
  // This rejects a final that came from a third draft with the same template. Such a final has the shingles that the
  // two drafts have in common, but few of their unique ones.
  const containment = uniqueKept / (candidate.shingles.length - common);
  return containment >= (MIN_RELATIVE_CONTAINMENT * commonKept) / Math.max(common, MIN_TEMPLATE_SHINGLES);
}

/** Lets the author, the tags and the time decide between drafts that match the text equally well. */
function winsTie(candidate: ComparedDraft, competitor: ComparedDraft, sent: TokenizedText, final: SentText): boolean {
  const ageOf = ({ draft }: ComparedDraft): number => Date.parse(final.sent_at) - Date.parse(draft.created_at);
  const isSameAuthor = ({ draft }: ComparedDraft): boolean => compareAuthors(final.author, draft.author) === "same";
  const inCompetitor = new Set(competitor.tokens);
  if (competitor.keptShingles.length > candidate.keptShingles.length || ageOf(candidate) < 0) return false;
  if (swapsDetail(candidate.tokens, sent.tokens, (token) => !inCompetitor.has(token))) return false;
  if (!isEligible(final, { ...competitor.draft, isOpen: true }) || ageOf(competitor) < 0) return true;
  if (isSameAuthor(candidate) !== isSameAuthor(competitor) && competitor.draft.isOpen)
    return isSameAuthor(candidate) && !!competitor.draft.author;
  // If the competitor already has a final, this final could be a duplicate of that one. The risk is accepted if the two
  // drafts are identical.
  if (!competitor.draft.isOpen && candidate.text === competitor.text) return true;
  return ageOf(candidate) <= MAX_FRESH_AGE && ageOf(competitor) >= MIN_STALE_AGE;
}
