import { and, asc, eq, isNull, notExists, sql } from "drizzle-orm";
import type { Services } from "../../platform/config/env.ts";
import { isAmong } from "../../platform/db/client.ts";
import { positionIn } from "../../platform/db/page.ts";
import { trials } from "../../platform/db/schema/drafts.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import { wakeCourier } from "../../platform/notify/outbox.ts";
import { splitCondition, underCondition } from "../conditions.ts";
import { conflictRisk, findConflicts, isStated, type Stance, stanceOfText } from "../conflicts.ts";
import { type Risk, roomRisks } from "../gate.ts";
import { layerName } from "../layers.ts";
import { publish } from "../publish.ts";
import { readSettings } from "../settings.ts";
import { findRunningTrial } from "../trial-state.ts";
import { findLive, type Version } from "../versions.ts";
import { planAutomatic } from "./automatic.ts";
import { alsoTakingHeld } from "./decide.ts";
import type { Proposal } from "./proposal.ts";
import { CHANGED_MEANWHILE } from "./submit.ts";

/** Counts a skill's own text as a layer. At about eight queries each, this leaves an invocation half of D1's 1,000. */
const LAYERS_AT_ONCE = 50;
const FIRST_GATE: Risk = { code: "earlier_gate", detail: "It was classed as safe by an earlier, less strict gate." };
const ALREADY_SAID: Risk = { code: "already_said", detail: "The skill has come to say this meanwhile." };

/**
 * Lets the safe changes that waited for a trial through, now that it has ended: those of these skills, or of any.
 * The sweep sees to what is past the bound.
 */
export async function releaseHeld(services: Services, skills?: string[]): Promise<void> {
  const { db } = services;
  const running = db
    .select()
    .from(trials)
    .where(and(eq(trials.skill, proposals.skill), eq(trials.status, "running")));
  const free = await db
    .selectDistinct({ skill: proposals.skill, layer: proposals.layer })
    .from(proposals)
    .where(and(skills && isAmong(proposals.skill, skills), eq(proposals.status, "held"), notExists(running)))
    // The skill goes after its layers, since its version starts the next trial.
    .orderBy(proposals.skill, isNull(proposals.layer))
    .limit(LAYERS_AT_ONCE);
  if (free.length === 0) return;
  await Promise.all(
    [...Map.groupBy(free, ({ skill }) => skill)].map(([skill, own]) => releaseLayers(services, skill, own)),
  );
  await wakeCourier(services);
}

async function releaseLayers(services: Services, skill: string, layers: Pick<Proposal, "layer">[]): Promise<void> {
  const { db } = services;
  const settings = await readSettings(services, skill);
  const team = await findLive(services, skill);
  for (const { layer } of layers) {
    const name = layerName(skill, layer);
    await publish(services, name, async (live) => {
      const rows = (await db
        .select()
        .from(proposals)
        .where(and(eq(proposals.skill, skill), eq(proposals.status, "held"), sql`${proposals.layer} is ${layer}`))
        .orderBy(asc(positionIn(proposals)))) as Proposal[];
      if (rows.length === 0 || (await findRunningTrial(services, skill))) return {};
      const plan = await planAutomatic(services, {
        name,
        live,
        settings,
        rows,
        risksOf: (row, content) => risksNow(row, live, layer ? `${team?.content ?? ""}\n${content}` : content),
        write: (row) => db.update(proposals).set(row).where(eq(proposals.id, row.id)),
      });
      return rows.reduce((whole, { id }) => alsoTakingHeld(db, id, whole), plan);
    });
  }
}

/** A learned rule is tested again against today's text. Any other change was measured on a text that must still stand. */
function risksNow(proposal: Proposal, live: Version | undefined, whole: string): Risk[] {
  const { changes, base_version, evidence, gate_version, source } = proposal;
  if (source === "learn" && gate_version === null) return [FIRST_GATE];
  return changes.flatMap(({ kind, new_text }) => {
    if (kind !== "learned_rule") return base_version === live?.version ? [] : [CHANGED_MEANWHILE];
    const { bare, condition } = splitCondition(new_text);
    const stance = (evidence.stance as Stance | undefined) ?? stanceOfText(bare);
    const conflicts = findConflicts(whole, stance, { condition });
    const isSaid = isStated(underCondition(whole, condition), bare, stance);
    return [...conflicts.map(conflictRisk), ...roomRisks(whole), ...(isSaid ? [ALREADY_SAID] : [])];
  });
}
