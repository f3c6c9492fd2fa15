import { FUNCTION_WORDS, foldedWords, wordSet } from "../../lib/text/phrases.ts";
import { truncate } from "../../lib/text/strings.ts";
import { changedWords, wordsOf } from "./analyst/passages.ts";
import { maskedLine } from "./analyst/render.ts";
import { type AnyDraft, type Finding, isEdited, MIN_OCCURRENCES } from "./finding.ts";
import { type Fitted, fitToScopes, type LearningSet } from "./scoped-findings.ts";

const LOW_RATING = 2;
const GOOD_RATING = 4;
const BEST_RATING = 5;

const PRAISE =
  /(?<!\p{L})(?:great|good|nice(?:ly)?|perfect\w*|excellent\w*|awesome|amazing|brilliant|fantastic|wonderful|lovely|love[ds]?|liked|helpful|fine|well|spot on|thanks?|thx|lgtm|gut|super|prima|danke|bien|bon|parfait|merci|buen[oa]|genial|gracias|ottimo|grazie|bom|ótimo|obrigad[oa]|отлично|хорошо|спасибо)(?!\p{L})|좋[아았네습은다음]|완벽|훌륭|감사|고마|최고|良い|いいね|いいです|完璧|ありがと|很好|不错|完美|谢谢/iu;
/** These turn praise into a reservation: "good, but too long". */
const RESERVATION =
  /(?<!\p{L})(?:too|not|never|no good|but|though|however|should|needs?|less|more|stop|avoid|drop|remove|cut|say|use|\p{L}+n['’]t|dont|nicht|aber|zu|pas|mais|trop|pero|demasiado|non|não|не|но)(?!\p{L})|안 ?좋|않|지만|[는은한]데|[주하]세요|빼|ない|けど|すぎ|不好|但|太(?!好)/iu;
/** A comment of these words alone asks for nothing. */
const ACKNOWLEDGEMENT = wordSet(`
  ok okay yes yep sure done sent approved accepted reviewed checked edited correct all as is was it this that looks
  no none nothing n a na change changes edit edits comment comments issue issues needed to add use used test
  확인 완료 없음 승인`);

export function isRatedLow({ rating }: AnyDraft): boolean {
  return rating !== undefined && rating <= LOW_RATING;
}

/** Whether its comment may ask for a change, and is not just praise or an acknowledgement. */
export function hasComplaint(draft: AnyDraft): boolean {
  const { comment = "", rating = 0 } = draft;
  const asksNothing = foldedWords(comment).every((word) => ACKNOWLEDGEMENT.has(word) || !/\p{L}/u.test(word));
  if (asksNothing || rating === BEST_RATING) return false;
  return isRatedLow(draft) || RESERVATION.test(comment) || !(rating >= GOOD_RATING || PRAISE.test(comment));
}

export function isCriticised(draft: AnyDraft): boolean {
  return isRatedLow(draft) || hasComplaint(draft);
}

const COMMENTS_KEPT = { count: 5, length: 300 };

/** `drafts` are the examples, and the drafts that have feedback and no final. */
export type FeedbackSet = LearningSet & { drafts: AnyDraft[] };

/** `fitToScopes` for a finding without a habit, which may rest on drafts without a final. */
export function fitWithFeedback(finding: Finding, set: FeedbackSet, least?: number): Fitted[] {
  // Without a habit, only the drafts' ids, authors and tags are read.
  const examples = set.drafts.map((draft) => ({ final: draft.draft, ...draft }));
  return fitToScopes(finding, { ...set, examples }, least).map((fitted) => {
    if (fitted.basis !== "feedback") return fitted;
    const comments = set.drafts
      .filter(({ id, comment, rating }) => fitted.draft_ids.includes(id) && (comment || rating))
      .slice(0, COMMENTS_KEPT.count)
      .map(({ id, comment, rating }) => ({
        draft_id: id,
        comment: comment && truncate(comment, COMMENTS_KEPT.length),
        rating,
      }));
    return { ...fitted, comments };
  });
}

// Without a model, a comment teaches something only when people repeat it nearly word for word.

const KEY_PREFIX = "feedback:";
const QUOTED_LENGTH = 200;

/** Words that only stress a comment or make it a sentence. Any other word could turn its sense, in some language. */
const FILLERS = wordSet(`
  a an the this that it it's that's is was are sounds feels reply answer draft text email please again still
  way much far very really so just quite bit slightly
  너무 좀 조금 정말 진짜 많이 아직 여전히 답변이 답장이 초안이 글이 내용이
  das ist viel sehr etwas bitte c'est beaucoup très es muy ちょっと 少し とても 有点`);

const WORDING = {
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

interface Complaint {
  draft: AnyDraft;
  /** Masked, and short enough for a rule. */
  text: string;
  words: Set<string>;
}

/** One finding for each comment that people keep leaving, unless it only explains an edit that the miner found. */
export function findComplaints(set: FeedbackSet, mined: Finding[]): Fitted[] {
  const known = set.rules.flatMap(({ key }) => (key?.startsWith(KEY_PREFIX) ? [key] : []));
  const complaints = set.drafts.filter(hasComplaint).map((draft) => {
    const text = maskedLine(draft.comment ?? "", QUOTED_LENGTH).replaceAll('"', "'");
    return { draft, text, words: new Set(wordsOf(text)) };
  });
  return groupAlike(complaints).flatMap(({ typical, drafts }) => {
    if (areExplained(drafts, mined)) return [];
    const ids = drafts.map(({ id }) => id);
    // The typical wording can differ from week to week, and must not make an answered question new.
    const earlier = known.find((key) => gistOf(key.slice(KEY_PREFIX.length).split(" ")) === gistOf([...typical.words]));
    const finding: Finding = {
      ...WORDING[set.language === "ko" ? "ko" : "en"](typical.text),
      key: earlier ?? KEY_PREFIX + [...typical.words].join(" "),
      found_by: "miner",
      category: "style",
      basis: "feedback",
      applies: ids.length,
      followed: ids.length,
      occasion_ids: ids,
      draft_ids: ids,
      edits: [],
    };
    return fitWithFeedback(finding, set);
  });
}

/** The groups that are large enough, largest first, each with its shortest comment. */
function groupAlike(complaints: Complaint[]): { typical: Complaint; drafts: AnyDraft[] }[] {
  return [...Map.groupBy(complaints, ({ words }) => gistOf([...words])).values()]
    .filter((alike) => alike.length >= MIN_OCCURRENCES)
    .sort((a, b) => b.length - a.length)
    .map((alike) => ({
      typical: alike.reduce((best, next) => (next.text.length < best.text.length ? next : best)),
      drafts: alike.map(({ draft }) => draft),
    }));
}

/** What alike comments share. The order counts, since "Hi, not Dear" is the opposite of "Dear, not Hi". */
function gistOf(words: string[]): string {
  const telling = words.filter((word) => !FILLERS.has(word));
  return (telling.length > 0 ? telling : words).join(" ");
}

/** Whether too few of these alike comments are left, once those that explain one of the findings are set aside. */
export function areExplained(drafts: AnyDraft[], findings: Finding[]): boolean {
  const goesWith = ({ draft_ids }: Finding): boolean =>
    drafts.filter(({ id }) => draft_ids.includes(id)).length * 2 > Math.max(drafts.length, draft_ids.length);
  const isExplained = (draft: AnyDraft): boolean => {
    const shown = findings.filter(({ draft_ids }) => draft_ids.includes(draft.id));
    if (shown.length === 0) return false;
    const edited = shown.flatMap(({ edits }) => edits.filter(({ draft_id }) => draft_id === draft.id));
    const found = new Set(edited.flatMap(({ before, after }) => wordsOf(`${before} ${after}`)));
    const namesIt = foldedWords(draft.comment ?? "").some((word) => found.has(word) && !FUNCTION_WORDS.has(word));
    const isAllThatChanged = isEdited(draft) && changedWords(draft.draft, draft.final ?? "").isSubsetOf(found);
    return namesIt || isAllThatChanged || shown.some(goesWith);
  };
  return drafts.filter((draft) => !isExplained(draft)).length < MIN_OCCURRENCES;
}
