import { questionOf } from "../../evals/mechanical.ts";
import { wrapNonEmptyInTags } from "../../lib/text/prompt.ts";
import { bulletList } from "../../lib/text/strings.ts";
import type { Turn } from "./interview.ts";
import type { Report } from "./report.ts";
import type { Specification } from "./seed.ts";

/** A task that the present one follows up. */
export interface EarlierTask {
  request: string;
  interview: Turn[];
  seed: Specification | null;
  report: Report | null;
}

/** All that a person has said about a task. */
export interface Briefing {
  request: string;
  interview: Turn[];
  /** Oldest first. */
  earlier: EarlierTask[];
}

export function describeSeed({ goal, constraints, acceptance_criteria, assumptions }: Specification): string {
  const lists = {
    Constraints: constraints,
    "Acceptance criteria": acceptance_criteria.map(questionOf),
    Assumptions: assumptions,
  };
  const filled = Object.entries(lists).filter(([, lines]) => lines.length > 0);
  return [`Goal: ${goal}`, ...filled.map(([title, lines]) => `${title}:\n${bulletList(lines)}`)].join("\n");
}

function describeInterview(interview: Turn[]): string {
  return interview
    .filter(({ answer }) => answer)
    .map(({ questions, answer }) => `Questions:\n${bulletList(questions)}\nAnswer:\n${answer}`)
    .join("\n\n");
}

/** Every request is given, since the first often holds the text to work on. Of the results, only the last matters. */
function describeEarlier(earlier: EarlierTask[]): string {
  const lastWritten = earlier.findLastIndex(({ seed, report }) => seed && report);
  const described = earlier.map(({ request, interview, seed, report }, index) => {
    const isCurrent = index >= lastWritten;
    const failed = report?.criteria.filter(({ result }) => result === "FAIL") ?? [];
    return wrapNonEmptyInTags({
      earlier_request: request,
      earlier_interview: describeInterview(interview),
      ...(isCurrent && {
        earlier_seed: seed ? describeSeed(seed) : "",
        earlier_result: report?.result ?? "",
        earlier_shortfalls: bulletList(failed.map(({ question, reason }) => `${question} ${reason}`)),
      }),
    });
  });
  return described.join("\n\n");
}

/** The briefing for a prompt, with the request word for word, followed by any `more` texts. */
export function describeBriefing({ request, interview, earlier }: Briefing, more: Record<string, string> = {}): string {
  return wrapNonEmptyInTags({
    history: describeEarlier(earlier),
    request,
    interview: describeInterview(interview),
    ...more,
  });
}

/** The person's own words, in the order in which they were said. */
export function wordsOf(briefing: Briefing): string {
  return [...briefing.earlier, briefing]
    .flatMap(({ request, interview }) => [request, ...interview.flatMap(({ answer }) => answer ?? [])])
    .join("\n\n");
}
