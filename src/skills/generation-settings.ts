// A skill's settings for generating a draft. They are cached, so that no database query delays the draft's first token.

import { eq, exists, sql } from "drizzle-orm";
import { TtlCache } from "../platform/db/cache.ts";
import type { Db } from "../platform/db/client.ts";
import { skillFiles } from "../platform/db/schema/evals.ts";
import { skills } from "../platform/db/schema/skills.ts";

interface GenerationSettings {
  /** The skill's model for the `write` role, or null to use the default. */
  model: string | null;
  /** Whether the skill has attached files. The files themselves are too large to cache. */
  hasFiles: boolean;
}

const cache = new TtlCache<GenerationSettings>();

export async function readGenerationSettings(db: Db, skill: string): Promise<GenerationSettings> {
  const found = await cache.get(skill, () => {
    const files = db.select({ path: skillFiles.path }).from(skillFiles).where(eq(skillFiles.skill, skill));
    const model = sql<string | null>`${skills.settings} ->> '$.models.write'`;
    return db
      .select({ model, hasFiles: exists(files).mapWith(Boolean) })
      .from(skills)
      .where(eq(skills.name, skill))
      .get();
  });
  // If the skill has no row, it is unknown whether it has files, so the caller has to look for them.
  return found ?? { model: null, hasFiles: true };
}
