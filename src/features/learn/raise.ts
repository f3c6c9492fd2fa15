import { and, eq, inArray } from "drizzle-orm";
import { stableId } from "../../lib/text/hash.ts";
import { timestamp } from "../../lib/time.ts";
import { commitUnlessTaken } from "../../platform/db/client.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { layerName } from "../../skills/layers.ts";
import { applyToday } from "../../skills/proposals/apply.ts";
import type { Proposal } from "../../skills/proposals/proposal.ts";
import { submitProposals } from "../../skills/proposals/submit.ts";
import { decideOnce, publish } from "../../skills/publish.ts";
import { bareRule } from "../../skills/rule-lines.ts";
import { WHETSTONE } from "../../skills/versions.ts";
import type { Evolution } from "./evolve.ts";
import { proposeMerges } from "./merge.ts";
import { proposalFor, ruleKeyOf } from "./pattern.ts";
import { noteSharedHabits } from "./shared.ts";
import { type SkillState, textOf, versionOf } from "./skill-state.ts";

/** Submits the patterns. The layers go first, since the skill's own version may start a trial that would hold them. */
export async function raise(job: Job, skill: SkillState, { raised, withdrawn }: Evolution): Promise<Proposal[]> {
  await job.step("raise:withdraw", () => withdraw(job, withdrawn));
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
    stored.push(...(await job.step(`raise:layer:${layer ?? ""}`, submit)));
  }
  await job.step("raise:done", async () => {
    await noteSharedHabits(job, raised.map(ruleKeyOf));
    // A layer is served with its skill, so a skill that has only drafts needs a first version beside it.
    const next = { content: textOf(skill, null), source: "auto_evolve", author: WHETSTONE, job_id: job.id } as const;
    if (raised.some(({ layer }) => layer)) await publish(job, skill.name, (live) => (live ? {} : { next }));
  });
  return stored;
}

/** Closes proposals that need no answer any more, and frees their habits to be raised. A person's answer goes first. */
async function withdraw({ db }: Job, withdrawn: Evolution["withdrawn"]): Promise<void> {
  for (const { id, isOpposed } of withdrawn) {
    const decision_reason = isOpposed
      ? "Newer edits ask for something else."
      : "This skill has since learned the rule from its own drafts.";
    const decision = {
      status: "rejected",
      decided_by: WHETSTONE,
      decided_at: timestamp(),
      decision_reason,
      rule_key: null,
    } as const;
    await commitUnlessTaken(db, [
      decideOnce(db, `proposal:${id}`),
      db
        .update(proposals)
        .set(decision)
        .where(and(eq(proposals.id, id), inArray(proposals.status, ["pending", "held"]))),
    ]);
  }
}

/** Asks about merging rules wherever the limit is near. Gives the new proposals' ids. */
export async function raiseMerges(job: Job, skill: SkillState): Promise<string[]> {
  const waiting = await job.db
    .select({ changes: proposals.changes })
    .from(proposals)
    .where(and(eq(proposals.skill, skill.name), eq(proposals.status, "pending")));
  // A rule that another proposal would change or remove is left to that one.
  const inDoubt = waiting.flatMap(({ changes }) =>
    (changes as Proposal["changes"]).map(({ old_text }) => bareRule(old_text)),
  );
  const made: string[] = [];
  for (const { layer, content } of skill.layers) {
    const served = layer ? `${textOf(skill, null)}\n${content}` : content;
    const origin = { skill: skill.name, layer, source: "merge", job_id: job.id, base_version: versionOf(skill, layer) };
    for (const offer of await proposeMerges(layerName(skill.name, layer), content, served, inDoubt)) {
      if (!applyToday(content, offer.changes, skill.settings).ok) continue;
      const [stored] = await submitProposals(job, origin, [offer]);
      if (stored?.job_id === job.id) made.push(stored.id);
    }
  }
  return made;
}
