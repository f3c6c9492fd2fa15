import type { Job } from "../runner/job.ts";
import type { Proposal } from "../skills/proposals/proposal.ts";
import { submitProposals } from "../skills/proposals/submit.ts";
import { publish } from "../skills/publish.ts";
import { WHETSTONE } from "../skills/versions.ts";
import { stableId } from "../text/hash.ts";
import type { Evolution } from "./evolve.ts";
import { proposalFor, ruleKeyOf } from "./pattern.ts";
import { noteSharedHabits, withdrawSuggestions } from "./shared.ts";
import { type SkillState, textOf, versionOf } from "./skill-state.ts";

/** Submits the patterns. The layers go first, since the skill's own version may start a trial that would hold them. */
export async function raise(job: Job, skill: SkillState, { raised, overtaken }: Evolution): Promise<Proposal[]> {
  await job.step("withdraw", () => withdrawSuggestions(job, overtaken));
  const stored: Proposal[] = [];
  for (const [layer, patterns] of Map.groupBy(
    raised.toSorted((a, b) => Number(!a.layer) - Number(!b.layer)),
    ({ layer }) => layer,
  )) {
    const base_version = versionOf(skill, layer);
    const submit = async (): Promise<Proposal[]> => {
      const offered = await Promise.all(
        patterns.map(async (pattern) => proposalFor(await stableId("prop", job.id, ruleKeyOf(pattern)), pattern)),
      );
      return submitProposals(job, { skill: skill.name, layer, source: "learn", job_id: job.id, base_version }, offered);
    };
    stored.push(...(await job.step(`evolve:${layer ?? ""}`, submit)));
  }
  await job.step("evolved", async () => {
    await noteSharedHabits(job, raised.map(ruleKeyOf));
    // A layer is served with its skill, so a skill that has only drafts needs a first version beside it.
    const next = { content: textOf(skill, null), source: "auto_evolve", author: WHETSTONE, job_id: job.id } as const;
    if (raised.some(({ layer }) => layer)) await publish(job, skill.name, (live) => (live ? {} : { next }));
  });
  return stored;
}
