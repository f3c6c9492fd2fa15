import { and, eq } from "drizzle-orm";
import { stableId } from "../../../lib/text/hash.ts";
import { splitLines } from "../../../lib/text/strings.ts";
import { splitWords } from "../../../lib/text/words.ts";
import { proposals } from "../../../platform/db/schema/skills.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { alreadySays, classifyRisks, type Risk, textRisks } from "../../../skills/gate.ts";
import { stemsOf } from "../../../skills/guidelines/claims.ts";
import { contradicts } from "../../../skills/guidelines/compare.ts";
import { adviceOf, type Learning, listLearnings } from "../../../skills/learnings.ts";
import { type NewProposal, submitProposals } from "../../../skills/proposals/submit.ts";
import { listRules } from "../../../skills/rules.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { findLiveVersion } from "../../../skills/versions.ts";
import type { TitleChange } from "./state.ts";

/** A learning recurs once this many jobs have given it. */
const FEWEST_JOBS = 3;
/** The Dice coefficient of two texts' stems from which they give the same advice. */
const SAME_FROM = 0.6;

function stemSet(advice: string): Set<string> {
  return new Set(stemsOf(splitWords(advice.toLowerCase()).join(" ")));
}

/** Code compares the words, so advice that comes back in wholly different words is not noticed. */
export function isSameAdvice(one: string, other: string): boolean {
  if (one === other) return true;
  const [own, theirs] = [stemSet(one), stemSet(other)];
  const shared = own.intersection(theirs).size;
  return shared > 0 && 2 * shared >= SAME_FROM * (own.size + theirs.size) && !contradicts([other], one);
}

/**
 * The learnings that give this one's advice, if they are enough for a proposal. There is none if the advice was
 * `raised` before, whatever came of that, or if one of the skill's lines already gives it.
 */
export function recurrenceOf(
  learning: Learning,
  recent: Learning[],
  known: { raised: string[]; lines: string[] },
): Learning[] | null {
  const advice = adviceOf(learning);
  if (advice === "") return null;
  const alike = recent.filter((other) => isSameAdvice(advice, adviceOf(other)));
  if (new Set(alike.map(({ job_id }) => job_id)).size < FEWEST_JOBS) return null;
  const isKnown = known.raised.some((raised) => isSameAdvice(advice, raised)) || alreadySays(known.lines, advice);
  return isKnown ? null : alike;
}

const SOURCE = "arena";
const LEARNINGS_COMPARED = 200;
const UNTESTED: Risk = {
  code: "judges_opinion",
  detail: "It rests on models' opinions of outputs. Nobody has tested it as a rule.",
};

/** Proposes each of the job's learnings that recurs, and gives the proposals' ids. */
export async function raiseRecurring(job: Job, skill: string, changes: TitleChange[]): Promise<string[]> {
  if (!changes.some(({ match }) => match?.lessons.length)) return [];
  const { base_version, offered } = await job.step("recurring", () => findRecurring(job, skill));
  if (offered.length === 0) return [];
  return job.step("propose", async () => {
    const stored = await submitProposals(job, { skill, source: SOURCE, job_id: job.id, base_version }, offered);
    return stored.map(({ id }) => id);
  });
}

async function findRecurring(
  job: Job,
  skill: string,
): Promise<{ base_version: number | null; offered: NewProposal[] }> {
  const [{ items: recent }, live, earlier] = await Promise.all([
    listLearnings(job, { skill, limit: LEARNINGS_COMPARED }),
    findLiveVersion(job, skill),
    job.db
      .select({ evidence: proposals.evidence })
      .from(proposals)
      .where(and(eq(proposals.skill, skill), eq(proposals.source, SOURCE))),
  ]);
  const content = live?.content ?? "";
  const lines = splitLines(promptOf(content));
  // The evidence keeps every wording, which still holds after a person has reworded the rule.
  const raised = [
    ...earlier.flatMap(({ evidence }) => (evidence as { wordings: string[] }).wordings),
    ...(await listRules(job, skill)).map(({ text }) => text),
  ];

  const offered: NewProposal[] = [];
  for (const learning of recent.filter(({ job_id }) => job_id === job.id)) {
    const alike = recurrenceOf(learning, recent, { raised, lines });
    if (!alike) continue;
    offered.push(await proposalFor(learning, alike, content));
    raised.push(...alike.map(adviceOf));
  }
  return { base_version: live?.version ?? null, offered };
}

async function proposalFor(learning: Learning, alike: Learning[], content: string): Promise<NewProposal> {
  const rule = adviceOf(learning);
  const id = await stableId("prop", learning.skill, SOURCE, rule);
  const jobs = new Set(alike.map(({ job_id }) => job_id)).size;
  return {
    id,
    rule_key: `learning:${id}`,
    summary: rule,
    changes: [{ kind: "learned_rule", description: "Adds advice that keeps winning.", old_text: "", new_text: rule }],
    verdict: classifyRisks([UNTESTED, ...textRisks(rule, { content, sources: [] })]),
    evidence: {
      figures: `Blind judges preferred an output for this in ${jobs} different matches.`,
      learning_ids: alike.map((one) => one.id),
      wordings: [...new Set(alike.map(adviceOf))],
      urls: [...new Set(alike.flatMap(({ urls }) => urls))],
    },
  };
}
