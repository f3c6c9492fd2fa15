// Without a model, a comment teaches something only when people repeat it nearly word for word.

import { FUNCTION_WORDS, plainWords, wordSet } from "../../../skills/risks/phrases.ts";
import { maskedLine } from "../analyst/views.ts";
import { changedWords, wordsOf } from "../analyst/words.ts";
import { type Finding, MIN_OCCURRENCES } from "../finding.ts";
import type { Fitted } from "../fit.ts";
import { type AnyDraft, hasComplaint, isEdited } from "./opinion.ts";
import { type FeedbackSet, fitWithFeedback } from "./scopes.ts";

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
    const namesIt = plainWords(draft.comment ?? "").some((word) => found.has(word) && !FUNCTION_WORDS.has(word));
    const isAllThatChanged = isEdited(draft) && changedWords(draft.draft, draft.final ?? "").isSubsetOf(found);
    return namesIt || isAllThatChanged || shown.some(goesWith);
  };
  return drafts.filter((draft) => !isExplained(draft)).length < MIN_OCCURRENCES;
}
