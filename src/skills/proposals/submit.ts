import { isAmong } from "../../db/client.ts";
import { proposals } from "../../db/schema/skills.ts";
import { Problem } from "../../problem.ts";
import type { Services } from "../../services.ts";
import { unifiedDiff } from "../../text/line-diff.ts";
import { timestamp } from "../../time.ts";
import type { Change } from "../change.ts";
import { type GateVerdict, type Risk, verdictOf } from "../gate.ts";
import { type Plan, publish } from "../publish.ts";
import { readSettings, type SkillSettings } from "../settings.ts";
import { requireVersion, type Version } from "../versions.ts";
import { applyToday, startingText, versionSourceOf } from "./apply.ts";
import { askAbout, tellOfApplied } from "./messages.ts";
import type { Evidence, Proposal } from "./proposal.ts";

export interface NewProposal {
  /** From `stableId`, so that submitting it again changes nothing. */
  id: string;
  /** One sentence. It goes to Telegram, so it quotes no draft beyond what the change itself does. */
  summary: string;
  changes: Change[];
  verdict: GateVerdict;
  evidence: Evidence;
  rule_key?: string;
}

export interface Origin {
  skill: string;
  /** The feature that proposes, such as `learn` or `optimize`. */
  source: string;
  job_id: string;
  /** The version that the changes were made for and that the gate saw, or null for a skill without one. */
  base_version: number | null;
}

const CHANGED_MEANWHILE: Risk = { code: "skill_changed", detail: "The skill was changed while this was worked out." };
const AUTO_APPLY_OFF: Risk = { code: "auto_apply_off", detail: "This skill sends every change to a person." };

/** The one door for automatic changes: the safe ones become one new version, and the risky ones wait for a person. */
export async function submitProposals(services: Services, origin: Origin, offered: NewProposal[]): Promise<Proposal[]> {
  const { db } = services;
  const ids = offered.map(({ id }) => id);
  const stored = async () => (await db.select().from(proposals).where(isAmong(proposals.id, ids))) as Proposal[];
  const settings = await readSettings(services, origin.skill);
  const base = origin.base_version ? await requireVersion(services, origin.skill, origin.base_version) : undefined;
  const baseText = startingText(origin.skill, base);

  await publish(services, origin.skill, async (live) => {
    if ((await stored()).length > 0) return {};
    const risks = [
      ...(live?.version === base?.version ? [] : [CHANGED_MEANWHILE]),
      ...(settings.auto_apply ? [] : [AUTO_APPLY_OFF]),
    ];
    const rows = offered.map((proposal) => toRow(proposal, origin, risks, baseText, settings));
    return planFor(services, rows, baseText, settings);
  });
  return stored();
}

function patched(content: string, changes: Change[], settings: SkillSettings): string {
  const result = applyToday(content, changes, settings);
  if (!result.ok) throw new Problem(409, `A proposed change does not fit the skill. ${result.reason}`);
  return result.content;
}

function toRow(offer: NewProposal, origin: Origin, risks: Risk[], baseText: string, settings: SkillSettings): Proposal {
  const { verdict, rule_key = null, ...proposal } = offer;
  const further = risks.filter(({ code }) => !verdict.reasons.some((reason) => reason.code === code));
  const { classification, reasons } = further.length > 0 ? verdictOf([...verdict.reasons, ...further]) : verdict;
  const isSafe = classification === "safe";
  return {
    ...proposal,
    ...origin,
    rule_key,
    classification,
    reasons,
    diff: unifiedDiff(baseText, patched(baseText, proposal.changes, settings)),
    status: isSafe ? "applied" : "pending",
    version: isSafe ? (origin.base_version ?? 0) + 1 : null,
    decided_by: isSafe ? "whetstone" : null,
    decided_at: isSafe ? timestamp() : null,
    decision_reason: null,
    created_at: timestamp(),
  };
}

function planFor(services: Services, rows: Proposal[], baseText: string, settings: SkillSettings): Plan {
  const applied = rows.filter(({ status }) => status === "applied");
  const content = patched(
    baseText,
    applied.flatMap(({ changes }) => changes),
    settings,
  );
  const [first] = applied;
  const source: Version["source"] = versionSourceOf(first?.source ?? "", false);
  const reason = applied.map(({ summary }) => summary).join(" ");
  return {
    next: first && { content, source, reason, author: "whetstone", job_id: first.job_id },
    also: () => [
      ...rows.map((row) => services.db.insert(proposals).values(row)),
      ...tellOfApplied(services, applied, unifiedDiff(baseText, content), settings),
      ...rows.flatMap((row) => (row.status === "pending" ? askAbout(services, row, settings) : [])),
    ],
  };
}
