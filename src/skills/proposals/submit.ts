// Stores new proposals, and applies the safe ones automatically, either at once or when the running trial ends.

import { and, asc, eq, isNull, notExists, or, sql } from "drizzle-orm";
import { unifiedDiff } from "../../lib/diff/line-diff.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { fitsInBytes, MAX_TEXT_BYTES } from "../../platform/config/fields.ts";
import { type Db, isAmong, type Write } from "../../platform/db/client.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { trials } from "../../platform/db/schema/drafts.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import { wakeOutboxRelay } from "../../platform/notify/outbox.ts";
import type { Change } from "../change.ts";
import { AUTO_APPLY_OFF, classifyRisks, GATE_VERSION, type GateVerdict, type Risk, ruleLimitRisks } from "../gate.ts";
import { conflictRisk, findConflicts, isRuleStatedInSkill, parseStance, type Stance } from "../guidelines/conflicts.ts";
import { layerName, splitLayerName } from "../layers.ts";
import { resolveForCondition, splitCondition } from "../learned-rules.ts";
import { stableIdInSkill } from "../names.ts";
import { type PublishPlan, publish } from "../publish.ts";
import { readSettings, type SkillSettings } from "../settings.ts";
import { findAppsByAssignmentUse, findRunningTrial, startTrialWrite } from "../trial-state.ts";
import { findLiveVersion, requireVersion, SYSTEM_AUTHOR, type Version } from "../versions.ts";
import { withHeldDecisionLock } from "./decide.ts";
import { appliedNoticeWrites, findExcerpts, reviewRequestWrites } from "./messages.ts";
import {
  applyChangesOrThrow,
  baseContent,
  type Proposal,
  type ProposalEvidence,
  tryApplyChanges,
  versionSourceOf,
} from "./proposal.ts";
import { containsLearnedText } from "./quoting.ts";

export interface NewProposal {
  /** A deterministic id, from `stableId`, so that submitting the same proposal again has no effect. */
  id: string;
  /** One sentence. It may be sent to Telegram, so it must not quote more of a draft than the change does. */
  summary: string;
  changes: Change[];
  verdict: GateVerdict;
  evidence: ProposalEvidence;
  /** Identifies a learned rule's habit, so that no habit is proposed twice. */
  rule_key?: string;
}

export interface ProposalOrigin {
  skill: string;
  /** If set, the change applies to this author's layer instead of the skill. */
  layer?: string | null;
  /** The feature that made the proposal, such as `learn` or `optimize`. */
  source: string;
  job_id: string | null;
  /** The version that the changes were written for and checked against. Null if the skill has no version yet. */
  base_version: number | null;
}

const SKILL_CHANGED: Risk = {
  code: "skill_changed",
  detail: "The skill changed while this proposal was being prepared.",
};

/**
 * The single entry point for automatic changes. Risky proposals wait for review. Safe ones become one new version, or
 * are `held` while a trial runs. If a habit was proposed before, its earlier proposal is returned.
 */
export async function submitProposals(
  services: Services,
  origin: ProposalOrigin,
  submitted: NewProposal[],
): Promise<Proposal[]> {
  const { db } = services;
  const name = layerName(origin.skill, origin.layer);
  const ids = submitted.map(({ id }) => id);
  const keys = submitted.flatMap(({ rule_key }) => rule_key ?? []);
  const matchesSubmitted = or(
    isAmong(proposals.id, ids),
    and(eq(proposals.skill, origin.skill), isAmong(proposals.rule_key, keys)),
  );
  const findStored = async () => (await db.select().from(proposals).where(matchesSubmitted)) as Proposal[];
  const settings = await readSettings(services, origin.skill);
  const base = origin.base_version ? await requireVersion(services, name, origin.base_version) : undefined;
  const rows = submitted.map((newProposal) => proposalRow(newProposal, origin, baseContent(name, base), settings));

  await publish(services, name, async (live) => {
    const earlier = await findStored();
    if (earlier.some(({ id }) => ids.includes(id))) return {};
    const risks = live?.version === base?.version ? [] : [SKILL_CHANGED];
    return planAutoApply(services, {
      name,
      live,
      settings,
      rows: rows.filter(({ rule_key }) => !earlier.some((other) => other.rule_key === rule_key)),
      findNewRisks: () => risks,
      write: (row) => proposalWrite(db, row),
    });
  });
  return findStored();
}

/** Builds the row for a pending proposal. */
export function proposalRow(
  newProposal: NewProposal,
  origin: ProposalOrigin,
  baseText: string,
  settings: SkillSettings,
): Proposal {
  const { verdict, rule_key = null, ...proposal } = newProposal;
  return {
    ...proposal,
    ...origin,
    ...classifyRisks(verdict.reasons),
    // Learned rules and examples may quote people, so the diff of a text that has them may show people's words.
    evidence: { ...proposal.evidence, base_has_learned_text: containsLearnedText(baseText) },
    layer: origin.layer ?? null,
    rule_key,
    diff: unifiedDiff(baseText, applyChangesOrThrow(baseText, proposal.changes, settings)),
    status: "pending",
    version: null,
    decided_by: null,
    decided_at: null,
    decision_reason: null,
    review: null,
    gate_version: GATE_VERSION,
    created_at: timestamp(),
  };
}

export function proposalWrite(db: Db, proposal: Proposal): Write {
  return db.insert(proposals).values(proposal);
}

const CANNOT_BE_APPLIED: Risk = {
  code: "no_room",
  detail: `It no longer applies to the skill's text, or would exceed the limit of ${MAX_TEXT_BYTES / 1024} KB.`,
};

interface AutoApplyInput {
  /** The name of the skill or layer. */
  name: string;
  live: Version | undefined;
  settings: SkillSettings;
  rows: Proposal[];
  /** Risks that have arisen since the gate classified the proposal, given the text that it would now be applied to. */
  findNewRisks(proposal: Proposal, content: string): Risk[];
  /** Builds the insert or update that stores the proposal. */
  write(proposal: Proposal): Write;
}

/**
 * Plans one new version from the proposals that are still safe, and a trial of that version if one is possible. The
 * other proposals are sent for review.
 */
async function planAutoApply(
  services: Services,
  { name, live, settings, rows, findNewRisks, write }: AutoApplyInput,
): Promise<PublishPlan> {
  const { skill, layer } = splitLayerName(name);
  const isTrialRunning = Boolean(await findRunningTrial(services, skill));
  const version = (live?.version ?? 0) + 1;
  const before = baseContent(name, live);
  let content = before;

  const reclassified = rows.map((row): Proposal => {
    const result = tryApplyChanges(content, row.changes, settings);
    const canApply = result.ok && fitsInBytes(result.content, MAX_TEXT_BYTES);
    const risks = [...row.reasons, ...findNewRisks(row, content), ...(settings.auto_apply ? [] : [AUTO_APPLY_OFF])];
    const verdict = classifyRisks(canApply || risks.length > 0 ? risks : [CANNOT_BE_APPLIED]);
    if (!result.ok || verdict.classification === "risky") return { ...row, ...verdict, status: "pending" };
    if (isTrialRunning) return { ...row, status: "held" };
    content = result.content;
    return { ...row, status: "applied", version, decided_by: SYSTEM_AUTHOR, decided_at: timestamp() };
  });

  // If a new version is created, the diffs of pending proposals are recomputed against it.
  const planned = reclassified.map((row): Proposal => {
    const rebased =
      row.status === "pending" && content !== before ? tryApplyChanges(content, row.changes, settings) : null;
    return rebased?.ok ? { ...row, base_version: version, diff: unifiedDiff(content, rebased.content) } : row;
  });

  const applied = planned.filter(({ status }) => status === "applied");
  const [firstApplied] = applied;
  // Only apps that send assignments back can take part in a trial. If there are none, no trial starts.
  const apps =
    firstApplied && live && !layer && settings.trials ? (await findAppsByAssignmentUse(services, skill)).sending : [];
  const trial = {
    id: await stableIdInSkill(services, "trial", skill, version),
    skill,
    control: version - 1,
    candidate: version,
    started_by: SYSTEM_AUTHOR,
    apps,
  };
  const messageContext = { settings, excerpts: await findExcerpts(services, planned, settings) };
  const reason = applied.map(({ summary }) => summary).join(" ");
  return {
    next: firstApplied && {
      content,
      reason,
      source: versionSourceOf(firstApplied.source, false),
      author: SYSTEM_AUTHOR,
      job_id: firstApplied.job_id,
    },
    writesAfter: () => [
      ...planned.map(write),
      ...(apps.length > 0 ? [startTrialWrite(services.db, trial, settings)] : []),
      ...appliedNoticeWrites(services, applied, unifiedDiff(before, content), messageContext, apps.length > 0),
      ...planned.flatMap((row) => (row.status === "pending" ? reviewRequestWrites(services, row, messageContext) : [])),
    ],
  };
}

/**
 * How many skills and layers one call of `releaseHeldProposals` handles. Each takes about eight queries, so a call
 * uses at most about half of D1's limit of 1,000 queries per invocation.
 */
const MAX_SKILLS_AND_LAYERS_PER_CALL = 50;
const OLDER_GATE: Risk = { code: "earlier_gate", detail: "It was classed as safe by an earlier, less strict gate." };
const ALREADY_STATED: Risk = {
  code: "already_said",
  detail: "The skill has changed since this was proposed, and now already says this.",
};

/**
 * Applies the safe proposals that were held for a trial that has now ended. Covers every skill if `skills` is omitted.
 * Anything beyond `MAX_SKILLS_AND_LAYERS_PER_CALL` is left for the next cron tick.
 */
export async function releaseHeldProposals(services: Services, skills?: string[]): Promise<void> {
  const { db } = services;
  const runningTrials = db
    .select()
    .from(trials)
    .where(and(eq(trials.skill, proposals.skill), eq(trials.status, "running")));
  const releasable = await db
    .selectDistinct({ skill: proposals.skill, layer: proposals.layer })
    .from(proposals)
    .where(and(skills && isAmong(proposals.skill, skills), eq(proposals.status, "held"), notExists(runningTrials)))
    // Release the layers first, because a new version of the skill starts a trial, which would put the layers'
    // proposals on hold again.
    .orderBy(proposals.skill, isNull(proposals.layer))
    .limit(MAX_SKILLS_AND_LAYERS_PER_CALL);
  if (releasable.length === 0) return;
  await Promise.all(
    [...Map.groupBy(releasable, ({ skill }) => skill)].map(([skill, layers]) =>
      releaseForSkill(services, skill, layers),
    ),
  );
  await wakeOutboxRelay(services);
}

/** Releases the held proposals of each of `layers`, in which a null `layer` stands for the skill itself. */
async function releaseForSkill(services: Services, skill: string, layers: Pick<Proposal, "layer">[]): Promise<void> {
  const { db } = services;
  const settings = await readSettings(services, skill);
  const teamVersion = await findLiveVersion(services, skill);
  for (const { layer } of layers) {
    const name = layerName(skill, layer);
    await publish(services, name, async (live) => {
      const rows = (await db
        .select()
        .from(proposals)
        .where(and(eq(proposals.skill, skill), eq(proposals.status, "held"), sql`${proposals.layer} is ${layer}`))
        .orderBy(asc(rowidOf(proposals)))) as Proposal[];
      if (rows.length === 0 || (await findRunningTrial(services, skill))) return {};
      const plan = await planAutoApply(services, {
        name,
        live,
        settings,
        rows,
        findNewRisks: (row, content) =>
          findRisksSinceHeld(row, live, layer ? `${teamVersion?.content ?? ""}\n${content}` : content),
        write: (row) => db.update(proposals).set(row).where(eq(proposals.id, row.id)),
      });
      return rows.reduce((lockedPlan, { id }) => withHeldDecisionLock(db, id, lockedPlan), plan);
    });
  }
}

/**
 * The risks that arose while a proposal was held. A learned rule is checked against `combinedText`, which is the
 * skill's live text plus the layer's, if any. Any other change is risky unless its base version is still live.
 */
function findRisksSinceHeld(proposal: Proposal, live: Version | undefined, combinedText: string): Risk[] {
  const { changes, base_version, evidence, gate_version, source } = proposal;
  // Only proposals from Whetstone's first release have no `gate_version`.
  if ((source === "learn" || source === "optimize") && gate_version === null) return [OLDER_GATE];
  return changes.flatMap(({ kind, new_text }) => {
    if (kind !== "learned_rule") return base_version === live?.version ? [] : [SKILL_CHANGED];
    const { unconditionalText: ruleText, condition } = splitCondition(new_text);
    // A stance is a structured form of what the rule requires or forbids.
    const stance = (evidence.stance as Stance | undefined) ?? parseStance(ruleText);
    const conflicts = findConflicts(combinedText, stance, { condition });
    const isStated = isRuleStatedInSkill(resolveForCondition(combinedText, condition), ruleText, stance);
    return [...conflicts.map(conflictRisk), ...ruleLimitRisks(combinedText), ...(isStated ? [ALREADY_STATED] : [])];
  });
}
