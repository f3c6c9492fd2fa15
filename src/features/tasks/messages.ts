// The sentences that Whetstone itself writes in a task's questions and report, in English and Korean.

import { detectLanguage } from "../../lib/text/language.ts";
import { bulletList, pluralize } from "../../lib/text/strings.ts";
import type { Aspect } from "./interview.ts";

/** The fixed messages of a task, in one language. */
export interface LocalizedTexts {
  /** Fallback questions, for when the model rates an aspect unclear but asks nothing. */
  questions: Record<Aspect, string>;
  /** The assumption that is listed for a question that the user did not answer. */
  unansweredAssumption(question: string): string;
  // The report's summary is one of the next three.
  allPassedSummary(total: number): string;
  someFailedSummary(failures: string[], total: number): string;
  unscoredSummary(unjudgedCount: number, total: number): string;
  /** The advice for a failed criterion, if the model wrote none. */
  fallbackAdvice(criterion: string): string;
  /** Extra advice for when a criterion failed and the model had made assumptions. */
  assumptionsAdvice: string;
}

const ENGLISH: LocalizedTexts = {
  questions: {
    goal: "What should be written, and what is it for?",
    constraints: "Who will read it, and is there a length, tone or format to keep to?",
    criteria: "What must the result contain or achieve for you to use it?",
  },
  unansweredAssumption: (question) => `This question was not answered, so the model chose an answer: ${question}`,
  allPassedSummary: (total) => `The result meets every criterion (${total} of ${total}).`,
  someFailedSummary: (failures, total) =>
    `The result falls short on ${failures.length} of ${pluralize(total, "criterion", "criteria")}.\n${bulletList(failures)}\nIt was not retried. Add what is missing in a follow-up.`,
  unscoredSummary: (unjudgedCount, total) =>
    `The result has no score yet: ${unjudgedCount} of ${pluralize(total, "criterion", "criteria")} ${unjudgedCount === 1 ? "has" : "have"} not been judged.`,
  fallbackAdvice: (criterion) =>
    `Give the facts or an example needed to meet this criterion, or remove it: ${criterion}`,
  assumptionsAdvice: "Correct any assumption that is wrong.",
};

const KOREAN: LocalizedTexts = {
  questions: {
    goal: "무엇을 작성해야 하고, 어디에 쓰실 건가요?",
    constraints: "누가 읽을 글인가요? 지켜야 할 길이, 말투, 형식이 있나요?",
    criteria: "결과물에 꼭 들어가야 하거나 충족해야 하는 것은 무엇인가요?",
  },
  unansweredAssumption: (question) => `정해지지 않아 모델이 임의로 정했습니다: ${question}`,
  allPassedSummary: (total) => `기준 ${total}개를 모두 충족했습니다.`,
  someFailedSummary: (failures, total) =>
    `기준 ${total}개 중 ${failures.length}개를 충족하지 못했습니다.\n${bulletList(failures)}\n자동으로 다시 시도하지 않았습니다. 빠진 내용을 후속 요청으로 보내 주세요.`,
  unscoredSummary: (unjudgedCount, total) =>
    `기준 ${total}개 중 ${unjudgedCount}개를 판정하지 못해 아직 점수가 없습니다.`,
  fallbackAdvice: (criterion) => `이 기준에 필요한 사실이나 예시를 알려 주시거나 기준을 빼 주세요: ${criterion}`,
  assumptionsAdvice: "가정한 내용 중 틀린 것이 있으면 알려 주세요.",
};

export function localizedTextsFor(request: string): LocalizedTexts {
  return detectLanguage(request) === "ko" ? KOREAN : ENGLISH;
}

/** Trims strings that a model wrote, and removes the blank and duplicate ones. */
export function distinctNonBlank(texts: string[]): string[] {
  return [...new Set(texts.map((text) => text.toWellFormed().trim()).filter(Boolean))];
}

/** Trims a string that a model wrote. Returns undefined if it is blank. */
export function trimOrUndefined(text: string): string | undefined {
  return distinctNonBlank([text])[0];
}
