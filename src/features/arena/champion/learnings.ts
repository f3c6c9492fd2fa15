// When judges give the same advice in several matches, this file proposes that advice as a rule for the skill.

import { and, eq } from "drizzle-orm";
import { splitLines } from "../../../lib/text/strings.ts";
import { splitWords } from "../../../lib/text/words.ts";
import { proposals } from "../../../platform/db/schema/skills.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { alreadySays, classifyRisks, type Risk, textRisks } from "../../../skills/gate.ts";
import { guidelineStems } from "../../../skills/guidelines/claims.ts";
import { contradicts } from "../../../skills/guidelines/compare.ts";
import { adviceOf, type Learning, listLearnings } from "../../../skills/learnings.ts";
import { stableIdInSkill } from "../../../skills/names.ts";
import { type NewProposal, submitProposals } from "../../../skills/proposals/submit.ts";
import { listRules } from "../../../skills/rules.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { findLiveVersion } from "../../../skills/versions.ts";
import type { ChampionChange } from "./state.ts";

/** Advice counts as recurring once this many different jobs have produced it. */
const MIN_RECURRING_JOBS = 3;
/** Two texts give the same advice if the Dice coefficient of their word stems is at least this. */
const MIN_SIMILARITY = 0.6;

function stemSet(advice: string): Set<string> {
  return new Set(guidelineStems(splitWords(advice.toLowerCase()).join(" ")));
}

/** The comparison is lexical, so it misses a paraphrase that uses different words. */
export function isSameAdvice(advice: string, other: string): boolean {
  if (advice === other) return true;
  const [stems, otherStems] = [stemSet(advice), stemSet(other)];
  const sharedCount = stems.intersection(otherStems).size;
  return (
    sharedCount > 0 &&
    2 * sharedCount >= MIN_SIMILARITY * (stems.size + otherStems.size) &&
    !contradicts([other], advice)
  );
}

/**
 * Returns the recent learnings that give the same advice as `learning`. Returns null if too few jobs gave that advice,
 * if it was proposed before (whether approved or rejected), or if the skill's text (`known.lines`) already contains it.
 */
export function findRecurringLearnings(
  learning: Learning,
  recent: Learning[],
  known: { proposed: string[]; lines: string[] },
): Learning[] | null {
  const advice = adviceOf(learning);
  if (advice === "") return null;
  const similar = recent.filter((other) => isSameAdvice(advice, adviceOf(other)));
  if (new Set(similar.map(({ job_id }) => job_id)).size < MIN_RECURRING_JOBS) return null;
  const isKnown = known.proposed.some((other) => isSameAdvice(advice, other)) || alreadySays(known.lines, advice);
  return isKnown ? null : similar;
}

/** The stored `source` of proposals that come from matches. */
const PROPOSAL_SOURCE = "arena";
const MAX_LEARNINGS_COMPARED = 200;
const UNTESTED_RISK: Risk = {
  code: "judges_opinion",
  detail: "It is based only on model judges' opinions of outputs, and has not been tested as a rule.",
};

/** Submits a proposal for each of the job's learnings that recurs, and returns the proposal ids. */
export async function proposeRecurringAdvice(job: Job, skill: string, changes: ChampionChange[]): Promise<string[]> {
  if (!changes.some(({ match }) => match?.learnings.length)) return [];
  const { base_version, offered: newProposals } = await job.step("recurring", () => buildProposals(job, skill));
  if (newProposals.length === 0) return [];
  return job.step("propose", async () => {
    const stored = await submitProposals(
      job,
      { skill, source: PROPOSAL_SOURCE, job_id: job.id, base_version },
      newProposals,
    );
    return stored.map(({ id }) => id);
  });
}

/** The result is stored in the job's journal, so its field names are fixed. `offered` holds the proposals to submit. */
async function buildProposals(
  job: Job,
  skill: string,
): Promise<{ base_version: number | null; offered: NewProposal[] }> {
  const [{ items: recent }, liveVersion, pastProposals] = await Promise.all([
    listLearnings(job, { skill, limit: MAX_LEARNINGS_COMPARED }),
    findLiveVersion(job, skill),
    job.db
      .select({ evidence: proposals.evidence })
      .from(proposals)
      .where(and(eq(proposals.skill, skill), eq(proposals.source, PROPOSAL_SOURCE))),
  ]);
  const content = liveVersion?.content ?? "";
  const lines = splitLines(promptOf(content));
  // The evidence keeps the original wordings, so advice is still recognised after a person has reworded the rule.
  const proposed = [
    ...pastProposals.flatMap(({ evidence }) => (evidence as { wordings: string[] }).wordings),
    ...(await listRules(job, skill)).map(({ text }) => text),
  ];

  const newProposals: NewProposal[] = [];
  for (const learning of recent.filter(({ job_id }) => job_id === job.id)) {
    const similar = findRecurringLearnings(learning, recent, { proposed, lines });
    if (!similar) continue;
    newProposals.push(await proposalFor(job, learning, similar, content));
    proposed.push(...similar.map(adviceOf));
  }
  return { base_version: liveVersion?.version ?? null, offered: newProposals };
}

async function proposalFor(job: Job, learning: Learning, similar: Learning[], content: string): Promise<NewProposal> {
  const rule = adviceOf(learning);
  const id = await stableIdInSkill(job, "prop", learning.skill, PROPOSAL_SOURCE, rule);
  const jobCount = new Set(similar.map(({ job_id }) => job_id)).size;
  return {
    id,
    rule_key: `learning:${id}`,
    summary: rule,
    changes: [
      {
        kind: "learned_rule",
        description: "Adds advice that judges have given repeatedly.",
        old_text: "",
        new_text: rule,
      },
    ],
    verdict: classifyRisks([UNTESTED_RISK, ...textRisks(rule, { content, sources: [] })]),
    evidence: {
      // `figures` is the stored name of the sentence that summarises the evidence.
      figures: `In ${jobCount} different matches, blind judges gave this reason for preferring an output.`,
      learning_ids: similar.map(({ id }) => id),
      wordings: [...new Set(similar.map(adviceOf))],
      urls: [...new Set(similar.flatMap(({ urls }) => urls))],
    },
  };
}
