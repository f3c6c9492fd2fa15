// Learns from ratings and comments without a model: separates complaints from praise, and finds the comments that
// people repeat almost word for word.

import { FUNCTION_WORDS, foldedWords, wordSet } from "../../lib/text/phrases.ts";
import { primaryLanguage, truncate } from "../../lib/text/strings.ts";
import { MIN_OCCURRENCES } from "../../skills/gate.ts";
import { changedWords, wordsOf } from "./analyst/passages.ts";
import { maskedLine } from "./analyst/render.ts";
import { type DraftWithOptionalFinal, type Finding, isEdited } from "./finding.ts";
import { assignScopes, type LearningSet, type ScopedFinding } from "./scoped-findings.ts";

const MAX_LOW_RATING = 2;
const MIN_GOOD_RATING = 4;
const BEST_RATING = 5;

const PRAISE =
  /(?<!\p{L})(?:great|good|nice(?:ly)?|perfect\w*|excellent\w*|awesome|amazing|brilliant|fantastic|wonderful|lovely|love[ds]?|liked|helpful|fine|well|spot on|thanks?|thx|lgtm|gut|super|prima|danke|bien|bon|parfait|merci|buen[oa]|genial|gracias|ottimo|grazie|bom|ótimo|obrigad[oa]|отлично|хорошо|спасибо)(?!\p{L})|좋[아았네습은다음]|완벽|훌륭|감사|고마|최고|良い|いいね|いいです|完璧|ありがと|很好|不错|完美|谢谢/iu;
/** Words that show criticism even alongside praise, as in "good, but too long". */
const CRITICISM =
  /(?<!\p{L})(?:too|not|never|no good|but|though|however|should|needs?|less|more|stop|avoid|drop|remove|cut|say|use|\p{L}+n['’]t|dont|nicht|aber|zu|pas|mais|trop|pero|demasiado|non|não|не|но)(?!\p{L})|안 ?좋|않|지만|[는은한]데|[주하]세요|빼|ない|けど|すぎ|不好|但|太(?!好)/iu;
/** A comment made only of these words, such as "ok, sent", requests no change. */
const ACKNOWLEDGEMENTS = wordSet(`
  ok okay yes yep sure done sent approved accepted reviewed checked edited correct all as is was it this that looks
  no none nothing n a na change changes edit edits comment comments issue issues needed to add use used test
  확인 완료 없음 승인`);

export const MAX_STORED_COMMENTS = 5;
const MAX_STORED_COMMENT_LENGTH = 300;

const FINDING_KEY_PREFIX = "feedback:";
const MAX_COMMENT_LENGTH_IN_RULE = 200;

/**
 * Words that are ignored when comments are compared. A general stop-word list would also drop negations, and so make
 * opposite comments look the same.
 */
const FILLER_WORDS = wordSet(`
  a an the this that it it's that's is was are sounds feels reply answer draft text email please again still
  way much far very really so just quite bit slightly
  너무 좀 조금 정말 진짜 많이 아직 여전히 답변이 답장이 초안이 글이 내용이
  das ist viel sehr etwas bitte c'est beaucoup très es muy ちょっと 少し とても 有点`);

const FINDING_WORDING_BY_LANGUAGE = {
  en: (comment: string) => ({
    name: "A repeated comment",
    change: "People leave the same comment on drafts.",
    reason: "The drafts keep doing what the comment objects to.",
    rule: `Act on this feedback about earlier drafts: "${comment}"`,
  }),
  ko: (comment: string) => ({
    name: "반복되는 의견",
    change: "여러 초안에 같은 의견이 달립니다.",
    reason: "의견이 지적한 점이 초안에서 되풀이됩니다.",
    rule: `이전 초안에 대한 다음 의견을 반영하세요: "${comment}"`,
  }),
};

export function isRatedLow({ rating }: DraftWithOptionalFinal): boolean {
  return rating !== undefined && rating <= MAX_LOW_RATING;
}

/** Whether the draft's comment may request a change, and is not just praise or an acknowledgement. */
export function hasComplaint(draft: DraftWithOptionalFinal): boolean {
  const { comment = "", rating = 0 } = draft;
  const isAcknowledgement = foldedWords(comment).every((word) => ACKNOWLEDGEMENTS.has(word) || !/\p{L}/u.test(word));
  if (isAcknowledgement || rating === BEST_RATING) return false;
  return isRatedLow(draft) || CRITICISM.test(comment) || !(rating >= MIN_GOOD_RATING || PRAISE.test(comment));
}

export function isCriticised(draft: DraftWithOptionalFinal): boolean {
  return isRatedLow(draft) || hasComplaint(draft);
}

/** The input of an analysis. `drafts` holds the draft pairs and also the drafts that have feedback but no final. */
export type FeedbackSet = LearningSet & { drafts: DraftWithOptionalFinal[] };

/**
 * Returns a copy of the finding for each scope in which it holds. Unlike `assignScopes`, it accepts drafts without a
 * final, and attaches a few comments to a finding that is based on feedback. The finding must have no `habit` field,
 * which is the miner's description of an edit as data.
 */
export function assignScopesWithFeedback(
  finding: Finding,
  feedbackSet: FeedbackSet,
  minDrafts?: number,
): ScopedFinding[] {
  // For a finding without a habit, `assignScopes` ignores the texts, so the draft can stand in for a missing final.
  const draftPairs = feedbackSet.drafts.map((draft) => ({ final: draft.draft, ...draft }));
  return assignScopes(finding, { ...feedbackSet, draftPairs }, minDrafts).map((scopedFinding) => {
    if (scopedFinding.basis !== "feedback") return scopedFinding;
    const comments = feedbackSet.drafts
      .filter(({ id, comment, rating }) => scopedFinding.draft_ids.includes(id) && (comment || rating))
      .slice(0, MAX_STORED_COMMENTS)
      .map(({ id, comment, rating }) => ({
        draft_id: id,
        comment: comment && truncate(comment, MAX_STORED_COMMENT_LENGTH),
        rating,
      }));
    return { ...scopedFinding, comments };
  });
}

interface Complaint {
  draft: DraftWithOptionalFinal;
  /** The comment with contact details masked, truncated to fit into a rule. */
  text: string;
  words: Set<string>;
}

/** One finding for each comment that people keep leaving, unless the comment only describes a mined habit. */
export function findRepeatedComplaints(feedbackSet: FeedbackSet, minedFindings: Finding[]): ScopedFinding[] {
  const knownKeys = feedbackSet.rules.flatMap(({ key }) => (key?.startsWith(FINDING_KEY_PREFIX) ? [key] : []));
  const complaints = feedbackSet.drafts.filter(hasComplaint).map((draft) => {
    const text = maskedLine(draft.comment ?? "", MAX_COMMENT_LENGTH_IN_RULE).replaceAll('"', "'");
    return { draft, text, words: new Set(wordsOf(text)) };
  });
  return groupSimilar(complaints).flatMap(({ representative, drafts }) => {
    if (areExplainedByFindings(drafts, minedFindings)) return [];
    const ids = drafts.map(({ id }) => id);
    // Reuse the key of an earlier rule for the same comment. The wording that represents a group of similar comments
    // can vary from week to week, and a rule that was approved or rejected must not be proposed again.
    const earlierKey = knownKeys.find(
      (key) =>
        comparisonKey(key.slice(FINDING_KEY_PREFIX.length).split(" ")) === comparisonKey([...representative.words]),
    );
    const finding: Finding = {
      ...FINDING_WORDING_BY_LANGUAGE[primaryLanguage(feedbackSet.language) === "ko" ? "ko" : "en"](representative.text),
      key: earlierKey ?? FINDING_KEY_PREFIX + [...representative.words].join(" "),
      found_by: "miner",
      category: "style",
      basis: "feedback",
      // `applies` counts the drafts that could show a habit, and `followed` those that do. A draft without the comment
      // is no evidence against it, so both count only the drafts that have the comment.
      applies: ids.length,
      followed: ids.length,
      applicable_ids: ids,
      draft_ids: ids,
      edits: [],
    };
    return assignScopesWithFeedback(finding, feedbackSet);
  });
}

/** Groups similar comments. Returns the groups that are large enough, largest first, each with its shortest comment. */
function groupSimilar(complaints: Complaint[]): { representative: Complaint; drafts: DraftWithOptionalFinal[] }[] {
  return [...Map.groupBy(complaints, ({ words }) => comparisonKey([...words])).values()]
    .filter((group) => group.length >= MIN_OCCURRENCES)
    .sort((a, b) => b.length - a.length)
    .map((group) => ({
      representative: group.reduce((best, next) => (next.text.length < best.text.length ? next : best)),
      drafts: group.map(({ draft }) => draft),
    }));
}

/** A key that similar comments share. Word order is kept, since "Hi, not Dear" is the opposite of "Dear, not Hi". */
function comparisonKey(words: string[]): string {
  const contentWords = words.filter((word) => !FILLER_WORDS.has(word));
  return (contentWords.length > 0 ? contentWords : words).join(" ");
}

/**
 * Whether the comments on these drafts only describe edits that are already findings. A finding explains a comment in
 * any of three cases: the comment mentions a word in the finding's edit, the draft has no other edit, or the comment
 * and the finding mostly occur in the same drafts. The result is true if fewer than `MIN_OCCURRENCES` comments are left
 * unexplained.
 */
export function areExplainedByFindings(drafts: DraftWithOptionalFinal[], findings: Finding[]): boolean {
  const coOccursWith = ({ draft_ids }: Finding): boolean =>
    drafts.filter(({ id }) => draft_ids.includes(id)).length * 2 > Math.max(drafts.length, draft_ids.length);
  const isExplained = (draft: DraftWithOptionalFinal): boolean => {
    const draftFindings = findings.filter(({ draft_ids }) => draft_ids.includes(draft.id));
    if (draftFindings.length === 0) return false;
    const draftEdits = draftFindings.flatMap(({ edits }) => edits.filter(({ draft_id }) => draft_id === draft.id));
    const editedWords = new Set(draftEdits.flatMap(({ before, after }) => wordsOf(`${before} ${after}`)));
    const mentionsEdit = foldedWords(draft.comment ?? "").some(
      (word) => editedWords.has(word) && !FUNCTION_WORDS.has(word),
    );
    const isOnlyEdit = isEdited(draft) && changedWords(draft.draft, draft.final ?? "").isSubsetOf(editedWords);
    return mentionsEdit || isOnlyEdit || draftFindings.some(coOccursWith);
  };
  return drafts.filter((draft) => !isExplained(draft)).length < MIN_OCCURRENCES;
}
