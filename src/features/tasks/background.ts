// Formats a task's background for the prompts of each stage. The background is the request, the interview, and any earlier
// tasks that the request follows up.

import { questionOf } from "../../evals/mechanical.ts";
import { wrapNonEmptyInTags } from "../../lib/text/prompt.ts";
import { bulletList } from "../../lib/text/strings.ts";
import type { InterviewRound } from "./interview.ts";
import type { TaskReport } from "./report.ts";
import type { StoredSeed } from "./seed.ts";

/** An earlier task that the current one follows up. */
export interface EarlierTask {
  request: string;
  interview: InterviewRound[];
  seed: StoredSeed | null;
  report: TaskReport | null;
}

/** Everything that the user has said about a task. */
export interface TaskBackground {
  request: string;
  interview: InterviewRound[];
  /** Oldest first. */
  earlier: EarlierTask[];
}

export function describeSeed({ goal, constraints, acceptance_criteria, assumptions }: StoredSeed): string {
  const lists = {
    Constraints: constraints,
    "Acceptance criteria": acceptance_criteria.map(questionOf),
    Assumptions: assumptions,
  };
  const nonEmptyLists = Object.entries(lists).filter(([, lines]) => lines.length > 0);
  return [`Goal: ${goal}`, ...nonEmptyLists.map(([title, lines]) => `${title}:\n${bulletList(lines)}`)].join("\n");
}

function describeInterview(interview: InterviewRound[]): string {
  return interview
    .filter(({ answer }) => answer)
    .map(({ questions, answer }) => `Questions:\n${bulletList(questions)}\nAnswer:\n${answer}`)
    .join("\n\n");
}

/**
 * Includes every earlier request, since the first one often contains the text to work on. Seeds and results are
 * omitted for the tasks that came before the most recent result.
 */
function describeEarlierTasks(earlier: EarlierTask[]): string {
  const latestResultIndex = earlier.findLastIndex(({ seed, report }) => seed && report);
  const sections = earlier.map(({ request, interview, seed, report }, index) => {
    const includesResult = index >= latestResultIndex;
    const failedCriteria = report?.criteria.filter(({ result }) => result === "FAIL") ?? [];
    return wrapNonEmptyInTags({
      earlier_request: request,
      earlier_interview: describeInterview(interview),
      ...(includesResult && {
        earlier_seed: seed ? describeSeed(seed) : "",
        earlier_result: report?.result ?? "",
        earlier_shortfalls: bulletList(failedCriteria.map(({ question, reason }) => `${question} ${reason}`)),
      }),
    });
  });
  return sections.join("\n\n");
}

/** Formats the background for a prompt, with the request verbatim, followed by any extra sections. */
export function describeBackground(
  { request, interview, earlier }: TaskBackground,
  extraSections: Record<string, string> = {},
): string {
  return wrapNonEmptyInTags({
    history: describeEarlierTasks(earlier),
    request,
    interview: describeInterview(interview),
    ...extraSections,
  });
}

/** The user's requests and answers, in chronological order. */
export function allUserText(background: TaskBackground): string {
  return [...background.earlier, background]
    .flatMap(({ request, interview }) => [request, ...interview.flatMap(({ answer }) => answer ?? [])])
    .join("\n\n");
}
