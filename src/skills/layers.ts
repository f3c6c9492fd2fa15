import { type Column, max, type SQL, sql } from "drizzle-orm";
import type { Services } from "../platform/config/env.ts";
import { versions } from "../platform/db/schema/skills.ts";

/**
 * An author's own layer is versioned like a skill, under this name, which no skill can have.
 * Without an author it is the skill itself.
 */
export function layerName(skill: string, author?: string | null): string {
  return author ? `${skill}@${author}` : skill;
}

export function splitLayerName(name: string): { skill: string; layer: string | null } {
  const at = name.indexOf("@");
  return at < 0 ? { skill: name, layer: null } : { skill: name.slice(0, at), layer: name.slice(at + 1) };
}

/** For people to read. */
export function titleOf({ skill, layer }: { skill: string; layer: string | null }): string {
  return layer ? `${skill} (layer of ${layer})` : skill;
}

/** "A" follows "@", so that range holds the skill's layers and nothing else. */
export function isSkillOrLayer(name: Column, skill: string): SQL {
  return sql`(${name} = ${skill} or (${name} > ${`${skill}@`} and ${name} < ${`${skill}A`}))`;
}

export interface LiveLayer {
  /** Null for the skill itself. */
  layer: string | null;
  version: number;
  content: string;
}

/** The live text of a skill and of each of its layers. */
export async function findLiveLayers({ db }: Services, skill: string): Promise<LiveLayer[]> {
  // Beside max(), SQLite takes a bare column from the row that has the maximum.
  const rows = await db
    .select({ name: versions.skill, version: max(versions.version), content: versions.content })
    .from(versions)
    .where(isSkillOrLayer(versions.skill, skill))
    .groupBy(versions.skill);
  return rows.map(({ name, version, content }) => ({
    layer: splitLayerName(name).layer,
    version: version ?? 0,
    content,
  }));
}
