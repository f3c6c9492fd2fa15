import type { Job } from "../../runner/job.ts";
import { type Finding, MIN_OCCURRENCES } from "../finding.ts";
import { countPatterns } from "./count.ts";
import { markDrafts } from "./marks.ts";
import { type PatternWork, proposePatterns } from "./patterns.ts";
import { type SummaryWork, summariseEdits } from "./summaries.ts";

/**
 * The model's part of Analyze: it summarises edits, proposes patterns and marks drafts, and code does the counting.
 * A failed call throws a `ModelError`. Summaries that were paid for by then are saved.
 */
export async function analyseWithModel(job: Job, input: SummaryWork & PatternWork): Promise<Finding[]> {
  const summaries = await summariseEdits(job, input);
  if (input.examples.filter(({ draft, final }) => draft !== final).length < MIN_OCCURRENCES) return [];

  const patterns = await proposePatterns(job, input, summaries);
  if (patterns.length === 0) return [];

  const drafts = await markDrafts(job, "marks", input.model, input.examples, patterns);
  return countPatterns(
    patterns,
    drafts,
    input.knownRules.map(({ text }) => text),
  );
}
