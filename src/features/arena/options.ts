// The options of matches and debates, the jobs in which judges compare outputs. This file also stores each skill's
// axes: the criteria by which its outputs are compared.

import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import { DEFAULT_JUDGES } from "../../evals/panel.ts";
import { Problem } from "../../lib/errors.ts";
import { oneLine } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import {
  DEFAULT_REPLY_TOKENS,
  fitsInBytes,
  MAX_JOB_INPUT_BYTES,
  maxTokensField,
  nonEmptyTextField,
  skillNameField,
} from "../../platform/config/fields.ts";
import { commit, type Db, type Write } from "../../platform/db/client.ts";
import { skillAxes } from "../../platform/db/schema/arena.ts";
import { registerSkill } from "../../skills/settings.ts";

const DEFAULT_BUDGET_USD = 3;

/** Gives a field a default that applies to null as well as to undefined. */
export function orDefault<Value>(
  field: z.ZodType<Value, Value>,
  fallback: Value,
): z.ZodPipe<z.ZodOptional<z.ZodNullable<typeof field>>, z.ZodTransform<Awaited<Value>, Value | null | undefined>> {
  return field.nullish().transform((value): Value => value ?? fallback);
}

/** The options that matches and debates share. */
export const judgingJobOptions = {
  /** The number of judges on the panel. */
  judges: orDefault(z.int().min(1).max(9), DEFAULT_JUDGES),
  budget_usd: orDefault(z.number().positive(), DEFAULT_BUDGET_USD),
  /** The output token limit for each text that a model writes. */
  max_tokens: orDefault(maxTokensField, DEFAULT_REPLY_TOKENS),
};

export type Axes = Omit<typeof skillAxes.$inferSelect, "skill">;
export type SkillType = Axes["skill_type"];

/**
 * A skill's type decides whether its matches may search the web. For a `business` skill, words from the match's input
 * are sent to a web search, so that type is opt-in. For a `system` skill, matches never search.
 */
const DEFAULT_SKILL_TYPE: SkillType = "system";
const MAX_SKILLS_PER_FILE = 1000;

const axisText = nonEmptyTextField(1024).transform(oneLine);
const describedAxis = z
  .strictObject({ name: axisText, description: axisText.nullish() })
  .transform(({ name, description }) => (description ? `${name}: ${description}` : name));

export const axesField = z
  .array(z.union([axisText, describedAxis], "must be a text of up to 1 KB, or {name, description}"))
  .min(1, "needs at least one axis")
  .max(20);
export const skillTypeField = z.enum(skillAxes.skill_type.enumValues);

export const axesUpdate = z.strictObject({ axes: axesField, skill_type: skillTypeField.nullish() });
export type AxesUpdate = z.infer<typeof axesUpdate>;

/** The axes of many skills, for a bulk import. Each skill name maps to a list of axes or to `{axes, skill_type}`. */
export const axesFile = z
  .record(
    skillNameField,
    z.preprocess((entry) => (Array.isArray(entry) ? { axes: entry } : entry), axesUpdate),
    { error: (issue) => (issue.code === "invalid_key" ? `as a skill's name, ${issue.issues[0]?.message}` : undefined) },
  )
  .refine((file) => Object.keys(file).length > 0, 'names no skill; send JSON such as {"email": ["clarity"]}')
  .refine(
    (file) => Object.keys(file).length <= MAX_SKILLS_PER_FILE && fitsInBytes(JSON.stringify(file), MAX_JOB_INPUT_BYTES),
    {
      error: `holds more than ${MAX_SKILLS_PER_FILE} skills or ${MAX_JOB_INPUT_BYTES / 1024} KB; send it in parts`,
      params: { tooLarge: true },
    },
  );

/** Upserts the axes of each skill. If `skill_type` is omitted, the stored type is kept. */
export function axesWrites(db: Db, bySkill: Record<string, AxesUpdate>): Write[] {
  const entries = sql`json_each(${JSON.stringify(bySkill)}) as entry`;
  const storedType = sql`(select skill_type from ${skillAxes} where skill = entry.key)`;
  const type = sql`coalesce(entry.value ->> 'skill_type', ${storedType}, ${DEFAULT_SKILL_TYPE})`;
  return [
    ...Object.keys(bySkill).map((name) => registerSkill(db, name)),
    db
      .insert(skillAxes)
      .select(sql`select entry.key, ${type}, entry.value -> 'axes' from ${entries} where true`)
      .onConflictDoUpdate({
        target: skillAxes.skill,
        set: { skill_type: sql`excluded.skill_type`, axes: sql`excluded.axes` },
      }),
  ];
}

export async function saveAxes({ db }: Services, bySkill: Record<string, AxesUpdate>): Promise<{ skills: string[] }> {
  await commit(db, axesWrites(db, bySkill));
  return { skills: Object.keys(bySkill) };
}

export async function findAxes({ db }: Services, skill: string): Promise<Axes | undefined> {
  const { axes, skill_type } = skillAxes;
  const [row] = await db.select({ axes, skill_type }).from(skillAxes).where(eq(skillAxes.skill, skill));
  return row;
}

/** The request's axes and skill type, falling back to the stored ones. */
export async function resolveAxes(
  services: Services,
  skill: string,
  request: { axes?: string[] | null; skill_type?: SkillType | null } = {},
): Promise<Axes> {
  const stored = await findAxes(services, skill);
  const axes = request.axes ?? stored?.axes;
  if (!axes)
    throw new Problem(
      "invalid_input",
      `axes: is required, since "${skill}" has none yet. List the qualities that the judges should compare.`,
    );
  return { axes, skill_type: request.skill_type ?? stored?.skill_type ?? DEFAULT_SKILL_TYPE };
}
