// Keeps a skill's files and the server in sync when the skill is renamed in either place.

import { renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { skillNameField } from "../../platform/config/fields.ts";
import { splitSkill } from "../../skills/skill-file.ts";
import { SkillFolder } from "../files/skill-folder.ts";
import { displayPath } from "../files/text-file.ts";
import { CliError, commandHint, EXIT, print, printWarning, shellQuote } from "../output.ts";
import { nullIfNotFound, type Server } from "../session.ts";
import { previousName, readSyncRecord, recordRename } from "./merge-base.ts";

/** Whether the skill's files can be renamed to `newName` without overwriting anything. */
function isPathUnused(skill: SkillFolder, newName: string): boolean {
  const [from, to] = [skill.name, newName].map((skillName) =>
    statSync(skill.pathWithName(skillName), { throwIfNoEntry: false }),
  );
  // On a case-insensitive file system, names that differ only in case are the same entry, and that rename is allowed.
  return !to || to.ino === from?.ino;
}

export function requireUnusedPath(skill: SkillFolder, name: string): void {
  if (isPathUnused(skill, name)) return;
  throw new CliError(
    `${displayPath(skill.pathWithName(name))} already exists. Move it elsewhere first. Nothing was changed.`,
  );
}

/**
 * Renames the skill's files, and also the `name` in its front matter, because coding agents require that name to match
 * the folder's.
 */
export function moveLocalSkill(server: Server, skill: SkillFolder, name: string): SkillFolder {
  const from = skill.hasOwnFolder ? skill.folder : join(skill.folder, skill.mainFileName);
  const to = skill.pathWithName(name);
  const moved = new SkillFolder(skill.hasOwnFolder ? join(to, skill.mainFileName) : to);
  renameSync(from, to);
  const [oldEvalsPath, newEvalsPath] = [skill.evalsFilePath(""), moved.evalsFilePath("")];
  if (moved.hasFile(oldEvalsPath) && !moved.hasFile(newEvalsPath))
    renameSync(moved.resolvePath(oldEvalsPath), moved.resolvePath(newEvalsPath));
  recordRename(moved, server.name, skill.mainFileName);
  print(`Moved ${displayPath(from)} to ${displayPath(to)}.`);

  const text = moved.read();
  const { head: frontMatter, body } = splitSkill(text);
  const nameFieldPattern = new RegExp(`^(name:[ \\t]*["']?)${RegExp.escape(skill.name)}(?=["']?[ \\t]*$)`, "m");
  if (nameFieldPattern.test(frontMatter)) {
    moved.replaceMainFile(text, frontMatter.replace(nameFieldPattern, (_, prefix: string) => prefix + name) + body);
    print(`Changed the name in ${moved.displayPath()}. Push to update the server's text.`);
  }
  return moved;
}

/** The skill's new name, if it was renamed on the server after its local file was last synced. */
export async function findNewName(server: Server, skill: SkillFolder): Promise<string | null> {
  if (!skill.hasFile() || !readSyncRecord(skill, server.name)) return null;
  const renameRecord = await nullIfNotFound(server.api("GET /former-names/{name}", { params: { name: skill.name } }));
  // The name becomes a folder name, so validate it rather than trusting the server.
  return renameRecord?.renamed_to ? skillNameField.parse(renameRecord.renamed_to) : null;
}

/** Renames the files of the skills that were renamed on the server, so that a pull does not create a second copy. */
export async function applyServerRenames(server: Server, skills: SkillFolder[]): Promise<SkillFolder[]> {
  const updatedSkills: SkillFolder[] = [];
  for (const skill of skills) {
    const name = await findNewName(server, skill);
    if (name && !isPathUnused(skill, name)) {
      printWarning(
        `"${skill.name}" is now "${name}", which already has local files. ${skill.displayPath()} was not moved.`,
      );
      updatedSkills.push(skill);
    } else updatedSkills.push(name ? moveLocalSkill(server, skill, name) : skill);
  }
  return updatedSkills;
}

/**
 * Checks that a skill whose name is not on the server is really new. Throws if the skill was renamed on the server, and
 * returns a warning if its folder was renamed by hand.
 */
export async function checkSkillIsNew(server: Server, skill: SkillFolder): Promise<string[]> {
  const name = await findNewName(server, skill);
  if (name) {
    throw new CliError(
      `"${skill.name}" has been renamed to "${name}" on the server. Pull to rename your files too, or delete ${skill.displayPath(".whetstone.json")} to push them as a new skill.`,
      EXIT.needsInput,
    );
  }
  const previous = previousName(skill, server.name);
  const isPreviousNameOnServer =
    previous && (await nullIfNotFound(server.api("GET /skills/{name}", { params: { name: previous } })));
  return isPreviousNameOnServer ? [describeManualRename(skill, previous)] : [];
}

export function describeManualRename(skill: SkillFolder, previous: string): string {
  const [from, to] = [shellQuote(previous), shellQuote(skill.name)];
  return `${skill.displayPath()} used to be "${previous}", which is still on the server. To keep its history and drafts, run ${commandHint(`delete ${to}`)} if you have pushed the new name, and then ${commandHint(`rename ${from} ${to}`)}`;
}
