// Stores and reads the files that are attached to a skill, and adds them to its prompt.

import { and, eq, sql } from "drizzle-orm";
import { Problem } from "../lib/errors.ts";
import { wrapInTags } from "../lib/text/prompt.ts";
import { byteLength } from "../platform/config/fields.ts";
import { clearCaches } from "../platform/db/cache.ts";
import type { Db } from "../platform/db/client.ts";
import { skillFiles } from "../platform/db/schema/evals.ts";
import { type AttachedFile, FILE_LIMITS } from "./attached-file.ts";

export async function readAttachedFiles(db: Db, skill: string): Promise<AttachedFile[]> {
  const { path, content } = skillFiles;
  return db.select({ path, content }).from(skillFiles).where(eq(skillFiles.skill, skill)).orderBy(path);
}

/** Prepends the files to a system prompt. They come first, so they stay in the prompt cache if the skill changes. */
export function withAttachedFiles(prompt: string, files: AttachedFile[]): string {
  const attached = files.map(({ path, content }) => `Attached file ${path}:\n${wrapInTags({ file: content })}`);
  return [...attached, prompt].join("\n\n");
}

type FileSize = { path: string; bytes: number };

export async function listFileSizes(db: Db, skill: string): Promise<FileSize[]> {
  const { path, bytes } = skillFiles;
  return db.select({ path, bytes }).from(skillFiles).where(eq(skillFiles.skill, skill)).orderBy(path);
}

/**
 * Stores or replaces a file. The limits are checked in the same statement, so concurrent uploads cannot exceed them.
 */
export async function attachFile(db: Db, skill: string, { path, content }: AttachedFile): Promise<FileSize> {
  if (content.includes("\0"))
    throw new Problem("invalid_input", `"${path}" is not a text file, and only text can be attached.`);
  const bytes = byteLength(content);
  const isWithinLimits = sql`(select count(*) < ${FILE_LIMITS.files} and total(bytes) + ${bytes} <= ${FILE_LIMITS.bytes}
    from ${skillFiles} where skill = ${skill} and path != ${path})`;
  const stored = await db
    .insert(skillFiles)
    .select(sql`select ${skill}, ${path}, ${bytes}, ${content} where ${isWithinLimits}`)
    .onConflictDoUpdate({ target: [skillFiles.skill, skillFiles.path], set: { bytes, content: sql`excluded.content` } })
    .returning({ path: skillFiles.path });
  if (stored.length === 0) {
    const limit = `${FILE_LIMITS.files} files, with a total size of ${FILE_LIMITS.bytes / 1024} KB`;
    throw new Problem("too_large", `A skill can have at most ${limit}. Remove or shorten a file.`);
  }
  clearCaches();
  return { path, bytes };
}

export async function requireAttachedFile(db: Db, skill: string, path: string): Promise<AttachedFile> {
  const [file] = await db
    .select()
    .from(skillFiles)
    .where(and(eq(skillFiles.skill, skill), eq(skillFiles.path, path)));
  if (!file)
    throw new Problem("not_found", `"${skill}" has no file "${path}".`, {
      apiAdvice: `GET /v1/skills/${skill}/files lists its files.`,
    });
  return { path, content: file.content };
}

export async function removeAttachedFile(db: Db, skill: string, path: string): Promise<void> {
  await requireAttachedFile(db, skill, path);
  await db.delete(skillFiles).where(and(eq(skillFiles.skill, skill), eq(skillFiles.path, path)));
}
