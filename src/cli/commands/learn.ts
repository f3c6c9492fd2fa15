// `whetstone learn` starts an analysis of each skill's edits, and prints the patterns that it finds.

import type { Api, JobView } from "../../client/index.ts";
import type { Analysis } from "../../features/learn/analysis.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { resolveSkillName } from "../files/skill-folder.ts";
import { followJob, requireResult } from "../jobs.ts";
import { CliError, type CommandResult, commandHint, print, type TextStyle } from "../output.ts";
import { fetchAll, nullIfNotFound, type Server, type Session } from "../session.ts";
import { sendCapturedDrafts } from "./capture.ts";

interface Options {
  dryRun?: boolean;
  /** Runs the analysis even if there are no new finals. */
  force?: boolean;
  budget?: number;
}

export async function runLearn(
  session: Session,
  { skill, ...options }: Options & { skill: string[] },
): Promise<CommandResult> {
  const requestedNames = skill.map(resolveSkillName);
  const server = await session.server();
  if (!options.dryRun) await sendCapturedDrafts(session);
  const fetchAllSkillNames = async (): Promise<string[]> =>
    (await fetchAll((query) => server.api("GET /skills", { query }))).map(({ name }) => name).sort();
  const names = requestedNames.length > 0 ? requestedNames : await fetchAllSkillNames();
  if (names.length === 0)
    throw new CliError(`There is nothing to learn from. Add drafts with ${commandHint("import")}.`);
  return { json: { items: await analyseSkills(server, names, options) } };
}

export async function analyseSkills(server: Server, names: string[], options: Options): Promise<unknown[]> {
  const body = { dry_run: options.dryRun, force: options.force, budget_usd: options.budget };
  const items = [];
  for (const name of names) {
    const start = (): Promise<JobView> => server.api("POST /skills/{name}/learn", { params: { name }, body });
    items.push((await followAnalysis(server, start)).json);
  }
  return items;
}

export async function followAnalysis(server: Server, start: () => Promise<JobView>): Promise<CommandResult> {
  const job = await followJob(server, start, { stage: ({ skill }) => `learning from the edits of ${skill}` });
  const analysis = requireResult<Analysis>(job);
  print(["bold", `${job.skill}: `], analysis.summary, job.cost_usd > 0 ? ` It cost ${formatUsd(job.cost_usd)}.` : "");
  await printPatterns(server.api, analysis);
  // Apart from rules for new patterns, an analysis can propose adding examples, merging rules or removing rules.
  const hasOtherProposals = analysis.examples || analysis.merges?.length || analysis.removals.length;
  if (hasOtherProposals || analysis.patterns.some(({ outcome }) => outcome === "proposed"))
    print(`Review the proposals with ${commandHint("review")}.`);
  // `version` is set if the analysis applied changes, and so created a new version of the skill.
  if (analysis.version) print(`Update your file with ${commandHint("pull")}.`);
  return { json: { skill: job.skill, job_id: job.id, cost_usd: job.cost_usd, ...analysis } };
}

const OUTCOME_LABELS: Record<Analysis["patterns"][number]["outcome"], [TextStyle, string]> = {
  applied: ["green", "APPLIED "],
  held: ["green", "HELD    "],
  proposed: ["yellow", "PROPOSED"],
  dry_run: ["cyan", "FOUND   "],
};
const INDENT = " ".repeat(10);
const MAX_EDITS_PER_PATTERN = 2;

type ExampleEdit = { author?: string | null; before: string; after: string };

export function describeEdit({ author, before, after }: ExampleEdit): string {
  const quote = (text: string): string => (text ? JSON.stringify(text) : "nothing");
  return `${author ? `${author}: ` : ""}${quote(before)} → ${quote(after)}`;
}

/**
 * Returns edits that illustrate a pattern. They come from the pattern's proposal, which has whole sentences and their
 * authors. If there is no proposal, as in a dry run, they come from the pattern, which has only the changed words.
 */
async function fetchExampleEdits(
  api: Api,
  { proposal_id: id, examples }: Analysis["patterns"][number],
): Promise<ExampleEdit[]> {
  const proposal = id ? await nullIfNotFound(api("GET /proposals/{id}", { params: { id } })) : null;
  return proposal?.edits ?? examples;
}

export async function printPatterns(
  api: Api,
  { patterns, near_misses = [], examples: examplesProposalId }: Analysis,
): Promise<void> {
  // The team's rules come first. Personal rules can contradict each other, so they are grouped by `layer`, which is
  // their author's name.
  const sortedPatterns = patterns.toSorted(
    (a, b) => (a.layer ?? "").localeCompare(b.layer ?? "") || a.outcome.localeCompare(b.outcome),
  );
  for (const [index, pattern] of sortedPatterns.entries()) {
    if (pattern.layer && pattern.layer !== sortedPatterns[index - 1]?.layer)
      print(["bold", `Only in drafts for ${pattern.layer}:`]);
    print(OUTCOME_LABELS[pattern.outcome], `  ${pattern.rule}`, pattern.layer ? ` (for ${pattern.layer} only)` : "");
    // `line_edits` are changes to existing lines of the skill. Analyses stored by earlier releases lack the field.
    for (const { before, after } of pattern.line_edits ?? []) {
      if (before) print(["red", `${INDENT}- ${before}`]);
      if (after) print(["green", `${INDENT}+ ${after}`]);
    }
    // `followed` counts the drafts in which people made the edit. `applies` counts those in which they could have.
    const { followed: editedCount, applies: applicableCount } = pattern;
    print(`${INDENT}seen in ${editedCount} of the ${applicableCount} drafts where it could apply`);
    for (const edit of (await fetchExampleEdits(api, pattern)).slice(0, MAX_EDITS_PER_PATTERN))
      print(["dim", INDENT + describeEdit(edit)]);
    for (const { detail } of pattern.reasons) print(`${INDENT}risky: ${detail}`);
    print();
  }
  if (examplesProposalId)
    print(OUTCOME_LABELS.proposed, `  Put a few typical finals into the skill as examples (${examplesProposalId})\n`);
  for (const { rule, reason } of near_misses) print(["dim", `NEAR MISS ${rule}\n${INDENT}${reason}\n`]);
}
