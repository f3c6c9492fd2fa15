import { unifiedDiff } from "../../lib/diff/line-diff.ts";
import { stableId } from "../../lib/text/hash.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { fitsIn, MAX_TEXT_BYTES } from "../../platform/config/fields.ts";
import type { Write } from "../../platform/db/client.ts";
import { AUTO_APPLY_OFF, type Risk, verdictOf } from "../gate.ts";
import { splitLayerName } from "../layers.ts";
import type { Plan } from "../publish.ts";
import type { SkillSettings } from "../settings.ts";
import { findRunningTrial, recentApps, startTrialWrite } from "../trial-state.ts";
import { type Version, WHETSTONE } from "../versions.ts";
import { applyToday, startingText, versionSourceOf } from "./apply.ts";
import { askAbout, tellOfApplied } from "./messages.ts";
import type { Proposal } from "./proposal.ts";

const NO_ROOM: Risk = {
  code: "no_room",
  detail: `It does not fit the skill's text, or its limit of ${MAX_TEXT_BYTES / 1024} KB.`,
};

interface Automatic {
  /** The skill or the layer. */
  name: string;
  live: Version | undefined;
  settings: SkillSettings;
  rows: Proposal[];
  /** What has made a proposal risky since the gate saw it, given the text that it would now go into. */
  risksOf(proposal: Proposal, content: string): Risk[];
  write(proposal: Proposal): Write;
}

/** Applies the proposals that are still safe as one version, which starts a trial where it can, and asks about the rest. */
export async function planAutomatic(
  services: Services,
  { name, live, settings, rows, risksOf, write }: Automatic,
): Promise<Plan> {
  const { skill, layer } = splitLayerName(name);
  const mustWait = Boolean(await findRunningTrial(services, skill));
  const version = (live?.version ?? 0) + 1;
  const before = startingText(name, live);
  let content = before;

  const gated = rows.map((row): Proposal => {
    const result = applyToday(content, row.changes, settings);
    const fits = result.ok && fitsIn(result.content, MAX_TEXT_BYTES);
    const risks = [...row.reasons, ...risksOf(row, content), ...(settings.auto_apply ? [] : [AUTO_APPLY_OFF])];
    const verdict = verdictOf(fits || risks.length > 0 ? risks : [NO_ROOM]);
    if (!result.ok || verdict.classification === "risky") return { ...row, ...verdict, status: "pending" };
    if (mustWait) return { ...row, status: "held" };
    content = result.content;
    return { ...row, status: "applied", version, decided_by: WHETSTONE, decided_at: timestamp() };
  });

  // A question that is raised beside a new version shows what it would do to that version.
  const decided = gated.map((row): Proposal => {
    const next = row.status === "pending" && content !== before ? applyToday(content, row.changes, settings) : null;
    return next?.ok ? { ...row, base_version: version, diff: unifiedDiff(content, next.content) } : row;
  });

  const applied = decided.filter(({ status }) => status === "applied");
  const [first] = applied;
  const apps = first && live && !layer && settings.trials ? (await recentApps(services, skill)).sending : [];
  const trial = {
    id: await stableId("trial", skill, version),
    skill,
    control: version - 1,
    candidate: version,
    started_by: WHETSTONE,
    apps,
  };
  const reason = applied.map(({ summary }) => summary).join(" ");
  return {
    next: first && {
      content,
      reason,
      source: versionSourceOf(first.source, false),
      author: WHETSTONE,
      job_id: first.job_id,
    },
    also: () => [
      ...decided.map(write),
      ...(apps.length > 0 ? [startTrialWrite(services.db, trial, settings)] : []),
      ...tellOfApplied(services, applied, unifiedDiff(before, content), settings, apps.length > 0),
      ...decided.flatMap((row) => (row.status === "pending" ? askAbout(services, row, settings) : [])),
    ],
  };
}
