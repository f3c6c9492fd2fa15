import type { JobView } from "../../client/index.ts";
import type { Analysis } from "../../features/learn/analysis.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { skillNameOf } from "../files/skill-folder.ts";
import { followJob, resultOf } from "../jobs.ts";
import { Failure, type Outcome, type Style, say } from "../output.ts";
import { allOf, type Server, type Session } from "../session.ts";

interface Options {
  dryRun?: boolean;
  force?: boolean;
  budget?: number;
}

export async function runLearn(
  session: Session,
  { skill, ...options }: Options & { skill: string[] },
): Promise<Outcome> {
  const given = skill.map(skillNameOf);
  const server = await session.server();
  const all = async (): Promise<string[]> =>
    (await allOf((query) => server.api("GET /skills", { query }))).map(({ name }) => name).sort();
  const names = given.length > 0 ? given : await all();
  if (names.length === 0) throw new Failure("There is nothing to learn from. Store drafts with whetstone import.");
  return { json: { items: await learnAll(server, names, options) } };
}

export async function learnAll(server: Server, names: string[], options: Options): Promise<unknown[]> {
  const body = { dry_run: options.dryRun, force: options.force, budget_usd: options.budget };
  const items = [];
  for (const name of names) {
    const start = (): Promise<JobView> => server.api("POST /skills/{name}/learn", { params: { name }, body });
    items.push((await followLearning(server, start)).json);
  }
  return items;
}

export async function followLearning(server: Server, start: () => Promise<JobView>): Promise<Outcome> {
  const job = await followJob(server, start, { stage: ({ skill }) => `learning from the edits of ${skill}` });
  const analysis = resultOf<Analysis>(job);
  say(["bold", `${job.skill}: `], analysis.summary, job.cost_usd > 0 ? ` It cost ${formatUsd(job.cost_usd)}.` : "");
  sayPatterns(analysis);
  const asks = analysis.examples || analysis.merges?.length || analysis.removals.length;
  if (asks || analysis.patterns.some(({ outcome }) => outcome === "proposed")) say("Decide with whetstone review.");
  if (analysis.version) say("Bring the new version into your file with whetstone pull.");
  return { json: { skill: job.skill, job_id: job.id, cost_usd: job.cost_usd, ...analysis } };
}

const LABELS: Record<Analysis["patterns"][number]["outcome"], [Style, string]> = {
  applied: ["green", "APPLIED "],
  held: ["green", "HELD    "],
  proposed: ["yellow", "ASKS YOU"],
  dry_run: ["cyan", "FOUND   "],
};
const INDENT = " ".repeat(10);

export function sayPatterns({ patterns, near_misses = [], examples }: Analysis): void {
  const quote = (text: string): string => (text ? JSON.stringify(text) : "nothing");
  for (const pattern of patterns.toSorted((a, b) => a.outcome.localeCompare(b.outcome))) {
    say(LABELS[pattern.outcome], `  ${pattern.rule}`, pattern.layer ? ` (for ${pattern.layer} only)` : "");
    // An analysis that an earlier release stored has no line edits.
    for (const { before, after } of pattern.line_edits ?? []) {
      if (before) say(["red", `${INDENT}- ${before}`]);
      if (after) say(["green", `${INDENT}+ ${after}`]);
    }
    say(`${INDENT}seen in ${pattern.followed} of the ${pattern.applies} drafts where it could apply`);
    for (const { draft_id, before, after } of pattern.examples.slice(0, 2)) {
      say(["dim", `${INDENT}${draft_id}: ${quote(before)} → ${quote(after)}`]);
    }
    for (const { detail } of pattern.reasons) say(`${INDENT}risky: ${detail}`);
    say();
  }
  if (examples) say(LABELS.proposed, `  Put a few typical finals into the skill as examples (${examples})\n`);
  for (const { rule, reason } of near_misses) say(["dim", `NEAR MISS ${rule}\n${INDENT}${reason}\n`]);
}
