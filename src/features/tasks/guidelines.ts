import { servePrompt } from "../../drafts/serve.ts";
import { describeNeeds, needsOf } from "../../evals/needs.ts";
import { fillPlaceholders } from "../../lib/text/placeholders.ts";
import type { Services } from "../../platform/config/env.ts";
import { findFiles, withFiles } from "../../skills/files.ts";
import { findRunningTrial } from "../../skills/trial-state.ts";
import type { TaskInput } from "./input.ts";

/** The skill that a task names, served as for `generate`. */
export interface Guidelines {
  skill: string;
  text: string;
  /** The text with the skill's files, for the writer. */
  system: string;
  version: number;
  assignment: string;
  /** The trial that was running when it was served. */
  trial_id: string | null;
  /** What the skill counts on and did not get. */
  warnings: string[];
}

export async function readGuidelines(
  services: Services,
  skill: string,
  { variables, author, context }: TaskInput,
): Promise<Guidelines> {
  const [{ prompt, version, assignment }, files, trial] = await Promise.all([
    servePrompt(services, skill, { author, context }),
    findFiles(services.db, skill),
    findRunningTrial(services, skill),
  ]);
  const { text, unfilled } = fillPlaceholders(prompt, variables ?? {});
  const system = withFiles(text, files).trim();
  const paths = files.map(({ path }) => path);
  const warnings = describeNeeds(needsOf(prompt, paths));
  if (unfilled.length > 0) warnings.push(`These placeholders have no value in variables: ${unfilled.join(", ")}.`);
  return { skill, text, system, version, assignment, trial_id: trial?.id ?? null, warnings };
}

/**
 * Reads the skill again, since an interview or an outage can last longer than a version. Within one trial a task
 * keeps its arm: the seed carries that arm's rules, and must not bring them into a draft that counts for the other.
 */
export async function refreshGuidelines(services: Services, first: Guidelines, input: TaskInput): Promise<Guidelines> {
  const fresh = await readGuidelines(services, first.skill, input);
  return first.trial_id !== null && first.trial_id === fresh.trial_id ? first : fresh;
}
