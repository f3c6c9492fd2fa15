import { and, eq, inArray } from "drizzle-orm";
import { stableId } from "../../lib/text/hash.ts";
import { dateOf, timestamp } from "../../lib/time.ts";
import { commitUnlessTaken } from "../../platform/db/client.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { classifyRisks, MAX_LEARNED_RULES, MAX_RULE_LENGTH } from "../../skills/gate.ts";
import { layerName } from "../../skills/layers.ts";
import { learnedRules, splitCondition, stripRuleMarkup, withDateStamp } from "../../skills/learned-rules.ts";
import { type Proposal, tryApplyChanges } from "../../skills/proposals/proposal.ts";
import { type NewProposal, submitProposals } from "../../skills/proposals/submit.ts";
import { decideOnce, publish } from "../../skills/publish.ts";
import { SYSTEM_AUTHOR } from "../../skills/versions.ts";
import type { Evolution } from "./evolve.ts";
import { proposalFor, ruleKeyOf } from "./pattern.ts";
import { noteSharedHabits } from "./shared-habits.ts";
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
    const next = {
      content: textOf(skill, null),
      source: "auto_evolve",
      author: SYSTEM_AUTHOR,
      job_id: job.id,
    } as const;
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
      decided_by: SYSTEM_AUTHOR,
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
    (changes as Proposal["changes"]).map(({ old_text }) => stripRuleMarkup(old_text)),
  );
  const made: string[] = [];
  for (const { layer, content } of skill.layers) {
    const served = layer ? `${textOf(skill, null)}\n${content}` : content;
    const origin = { skill: skill.name, layer, source: "merge", job_id: job.id, base_version: versionOf(skill, layer) };
    for (const offer of await proposeMerges(layerName(skill.name, layer), content, served, inDoubt)) {
      if (!tryApplyChanges(content, offer.changes, skill.settings).ok) continue;
      const [stored] = await submitProposals(job, origin, [offer]);
      if (stored?.job_id === job.id) made.push(stored.id);
    }
  }
  return made;
}

// Near the limit of learned rules, those that differ only in the phrases that they quote can share a line.

const NEAR_LIMIT = MAX_LEARNED_RULES - 2;
/** What leads up to a rule's first quoted phrase, the part up to its last, and what follows. */
const QUOTING = /^([^"]*)(".*")([^"]*)$/;
/** The same for a ban that quotes nothing. */
const BAN = /^(Do not use )([^.,:"]+)(\.)$/;
const MERGES = { code: "changes_line", detail: "It rewrites several rules as one, which only a person may do." };

/** The merges that would free lines of `own`, if it and the text that it is served with are near the limit. */
export async function proposeMerges(
  name: string,
  own: string,
  served: string,
  inDoubt: string[],
): Promise<NewProposal[]> {
  const count = learnedRules(served).length;
  if (count < NEAR_LIMIT) return [];
  const parsed = learnedRules(own).flatMap((rule) => {
    const [, lead = "", middle, tail = ""] = QUOTING.exec(rule.text) ?? BAN.exec(rule.text) ?? [];
    const isFree = !splitCondition(rule.text).condition && !inDoubt.includes(rule.text);
    return middle && isFree ? [{ ...rule, lead, middle, tail }] : [];
  });
  const groups = Map.groupBy(
    parsed,
    ({ lead, middle, tail }) => `${lead}\n${middle.replace(/"[^"]*"/g, "").split(",")[0]}\n${tail}`,
  );
  const offers: NewProposal[] = [];
  for (const group of groups.values()) {
    const textOf = (rules: typeof group): string =>
      `${group[0]?.lead}${rules.map(({ middle }) => middle).join(", ")}${group[0]?.tail}`;
    const rules = group.filter((_, at) => textOf(group.slice(0, at + 1)).length <= MAX_RULE_LENGTH);
    if (rules.length < 2) continue;
    const merged = textOf(rules);
    const description = `Merge ${rules.length} rules into one: ${merged}`;
    const id = await stableId("prop", name, merged);
    offers.push({
      id,
      rule_key: `merge:${id}`,
      summary: description,
      changes: rules.map(({ text, date }, at) => ({
        kind: at === 0 ? "reword" : "delete_rule",
        description: at === 0 ? description : `Take out: ${text}`,
        old_text: withDateStamp(text, date),
        new_text: at === 0 ? withDateStamp(merged, dateOf()) : "",
      })),
      verdict: classifyRisks([MERGES]),
      evidence: {
        figures: `The skill has ${count} of at most ${MAX_LEARNED_RULES} learned rules. This makes room for ${rules.length - 1} more.`,
        merged_rules: rules.map(({ text }) => text),
      },
    });
  }
  return offers;
}
