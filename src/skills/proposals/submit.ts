import { and, eq, or } from "drizzle-orm";
import { unifiedDiff } from "../../lib/diff/line-diff.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { type Db, isAmong, type Write } from "../../platform/db/client.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import type { Change } from "../change.ts";
import { GATE_VERSION, type GateVerdict, type Risk, verdictOf } from "../gate.ts";
import { layerName } from "../layers.ts";
import { publish } from "../publish.ts";
import { readSettings, type SkillSettings } from "../settings.ts";
import { requireVersion } from "../versions.ts";
import { mustApply, startingText } from "./apply.ts";
import { planAutomatic } from "./automatic.ts";
import type { Evidence, Proposal } from "./proposal.ts";
import { holdsLearnedText } from "./quoting.ts";

export interface NewProposal {
  /** From `stableId`, so that submitting it again changes nothing. */
  id: string;
  /** One sentence. It may go to Telegram, so it quotes no draft beyond what the change itself does. */
  summary: string;
  changes: Change[];
  verdict: GateVerdict;
  evidence: Evidence;
  rule_key?: string;
}

export interface Origin {
  skill: string;
  /** The author whose own layer is changed, instead of the skill. */
  layer?: string | null;
  /** The feature that proposes, such as `learn` or `optimize`. */
  source: string;
  job_id: string | null;
  /** The version that the changes were made for and that the gate saw, or null where there is none yet. */
  base_version: number | null;
}

export const CHANGED_MEANWHILE: Risk = {
  code: "skill_changed",
  detail: "The skill was changed while this was worked out.",
};

/**
 * The one door for automatic changes. The risky ones wait for a person. The safe ones become one new version,
 * or are `held` while a trial runs. A habit that has been raised before is answered with its earlier proposal.
 */
export async function submitProposals(services: Services, origin: Origin, offered: NewProposal[]): Promise<Proposal[]> {
  const { db } = services;
  const name = layerName(origin.skill, origin.layer);
  const ids = offered.map(({ id }) => id);
  const keys = offered.flatMap(({ rule_key }) => rule_key ?? []);
  const isOffered = or(
    isAmong(proposals.id, ids),
    and(eq(proposals.skill, origin.skill), isAmong(proposals.rule_key, keys)),
  );
  const stored = async () => (await db.select().from(proposals).where(isOffered)) as Proposal[];
  const settings = await readSettings(services, origin.skill);
  const base = origin.base_version ? await requireVersion(services, name, origin.base_version) : undefined;
  const rows = offered.map((offer) => proposalRow(offer, origin, startingText(name, base), settings));

  await publish(services, name, async (live) => {
    const earlier = await stored();
    if (earlier.some(({ id }) => ids.includes(id))) return {};
    const risks = live?.version === base?.version ? [] : [CHANGED_MEANWHILE];
    return planAutomatic(services, {
      name,
      live,
      settings,
      rows: rows.filter(({ rule_key }) => !earlier.some((other) => other.rule_key === rule_key)),
      risksOf: () => risks,
      write: (row) => proposalWrite(db, row),
    });
  });
  return stored();
}

/** A proposal as it is before anyone has decided. */
export function proposalRow(offer: NewProposal, origin: Origin, baseText: string, settings: SkillSettings): Proposal {
  const { verdict, rule_key = null, ...proposal } = offer;
  return {
    ...proposal,
    ...origin,
    ...verdictOf(verdict.reasons),
    evidence: { ...proposal.evidence, base_has_learned_text: holdsLearnedText(baseText) },
    layer: origin.layer ?? null,
    rule_key,
    diff: unifiedDiff(baseText, mustApply(baseText, proposal.changes, settings)),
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
