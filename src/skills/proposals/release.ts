import { and, asc, eq, notExists } from "drizzle-orm";
import { positionIn } from "../../db/page.ts";
import { proposals } from "../../db/schema/skills.ts";
import { trials } from "../../db/schema/trials.ts";
import { wakeCourier } from "../../notify/outbox.ts";
import type { Services } from "../../services.ts";
import { saysOutright, splitCondition, underCondition } from "../conditions.ts";
import { type Risk, roomRisks, textRisks } from "../gate.ts";
import { layerName } from "../layers.ts";
import { publish } from "../publish.ts";
import { readSettings } from "../settings.ts";
import { findRunningTrial } from "../trial-state.ts";
import { findLive, type Version } from "../versions.ts";
import { planAutomatic } from "./automatic.ts";
import { alsoTakingHeld } from "./decide.ts";
import type { Proposal } from "./proposal.ts";
import { CHANGED_MEANWHILE } from "./submit.ts";

const SKILLS_A_SWEEP = 20;
const ALREADY_SAID: Risk = { code: "already_said", detail: "The skill has come to say this meanwhile." };

/** Lets the safe changes that waited for a trial through, now that it has ended. */
export async function releaseHeld(services: Services, skill: string): Promise<void> {
  const { db } = services;
  const held = async () =>
    (await db
      .select()
      .from(proposals)
      .where(and(eq(proposals.skill, skill), eq(proposals.status, "held")))
      .orderBy(asc(positionIn(proposals)))) as Proposal[];
  const layers = new Set((await held()).map(({ layer }) => layer));
  if (layers.size === 0) return;
  const settings = await readSettings(services, skill);
  const team = await findLive(services, skill);

  // The skill goes last, since its version starts the next trial.
  for (const layer of [...layers].sort((a, b) => Number(a === null) - Number(b === null))) {
    const name = layerName(skill, layer);
    await publish(services, name, async (live) => {
      const rows = (await held()).filter((row) => row.layer === layer);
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
  await wakeCourier(services);
}

/** A learned rule is tested again against today's text. Any other change was measured on a text that must still stand. */
function risksNow({ changes, base_version }: Proposal, live: Version | undefined, whole: string): Risk[] {
  return changes.flatMap(({ kind, new_text }) => {
    if (kind !== "learned_rule") return base_version === live?.version ? [] : [CHANGED_MEANWHILE];
    const { bare, condition } = splitCondition(new_text);
    const content = underCondition(whole, condition);
    const isSaid = saysOutright(content, bare);
    return [...textRisks(bare, { content, sources: [] }), ...roomRisks(whole), ...(isSaid ? [ALREADY_SAID] : [])];
  });
}

/** For the trials that a person's edit ended. */
export async function releaseAllHeld(services: Services): Promise<void> {
  const { db } = services;
  const running = db
    .select()
    .from(trials)
    .where(and(eq(trials.skill, proposals.skill), eq(trials.status, "running")));
  const free = await db
    .selectDistinct({ skill: proposals.skill })
    .from(proposals)
    .where(and(eq(proposals.status, "held"), notExists(running)))
    .limit(SKILLS_A_SWEEP);
  await Promise.all(free.map(({ skill }) => releaseHeld(services, skill)));
}
