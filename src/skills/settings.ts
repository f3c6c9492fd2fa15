// A skill's settings: their schema and defaults, and how they are read and changed.

import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import { timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { modelsField } from "../platform/config/fields.ts";
import { clearCaches } from "../platform/db/cache.ts";
import type { Db, Write } from "../platform/db/client.ts";
import { skills } from "../platform/db/schema/skills.ts";
import { type ModelRoles, modelsFor } from "../platform/llm/catalog.ts";

const fields = {
  /** If false, every change needs review. */
  auto_apply: z.boolean(),
  /** If false, this skill's drafts are never sent to a model for analysis. */
  model_analysis: z.boolean(),
  /** The language that rules are written in. If null, it is detected from the skill's text. */
  language: z
    .string()
    .regex(/^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$/, 'must be a language tag such as "en" or "ko"')
    .nullable(),
  /** If true, Telegram messages may quote drafts and finals. */
  telegram_excerpts: z.boolean(),
  /** How many days an analysis covers. The analysis looks further back if those days have too few finals. */
  window_days: z.int().min(1).max(3650),
  /** If false, automatically applied changes go live for everyone without a trial. */
  trials: z.boolean(),
  /** The maximum length of a trial, in days. */
  trial_days: z.int().min(1).max(365),
  /** The maximum number of finals in a trial. */
  trial_finals: z.int().min(20).max(5000),
  models: modelsField,
};
export type SkillSettings = z.infer<z.ZodObject<typeof fields>>;

const DEFAULTS: SkillSettings = {
  auto_apply: true,
  model_analysis: true,
  language: null,
  telegram_excerpts: false,
  window_days: 7,
  trials: true,
  trial_days: 28,
  trial_finals: 400,
  models: {},
};

export const settingsChangesSchema = z.strictObject(fields).partial();

/** Registers a skill name, so that the weekly analysis finds it even before it has a version. */
export function registerSkill(db: Db, name: string): Write {
  return db.insert(skills).values({ name, created_at: timestamp() }).onConflictDoNothing();
}

export async function readSettings({ db }: Services, name: string): Promise<SkillSettings> {
  const [row] = await db.select({ settings: skills.settings }).from(skills).where(eq(skills.name, name));
  return { ...DEFAULTS, ...(row?.settings as Partial<SkillSettings>) };
}

/** Works before the skill has a version, so that a setting can be in place before the first draft. */
export async function changeSettings(
  services: Services,
  name: string,
  changes: z.infer<typeof settingsChangesSchema>,
): Promise<SkillSettings> {
  const { db } = services;
  // json_patch merges objects, so `models` is cleared first in order to replace it.
  const cleared = JSON.stringify(changes.models ? { models: null } : {});
  const settings = sql`json_patch(json_patch(${skills.settings}, ${cleared}), ${JSON.stringify(changes)})`;
  await db.batch([registerSkill(db, name), db.update(skills).set({ settings }).where(eq(skills.name, name))]);
  clearCaches();
  return readSettings(services, name);
}

/** The model for each role, with any overrides from the skill's settings. */
export async function modelsForSkill(services: Services, skill?: string | null): Promise<ModelRoles> {
  return modelsFor(services.env, skill ? (await readSettings(services, skill)).models : {});
}
