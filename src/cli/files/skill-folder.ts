// Finds skills on disk by name or path, and reads and writes their files.

import { existsSync, lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, extname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { writeFileSync } from "atomically";
import { CliError, EXIT } from "../output.ts";
import { displayPath, readText } from "./text-file.ts";

export const SKILL_FILE = "SKILL.md";

/**
 * Like `realpath`, but the last segments need not exist yet. Returns null if the path could not be created, because it
 * leads through a file or a dangling symlink.
 */
function resolveRealPath(path: string): string | null {
  if (existsSync(path)) return realpathSync(path);
  const parent = resolveRealPath(dirname(path));
  const canBeCreated = parent && (!existsSync(parent) || (statSync(parent).isDirectory() && !entryExists(path)));
  return canBeCreated ? join(parent, basename(path)) : null;
}

const entryExists = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** A skill on disk. All its files are read and written through this class, which refuses paths outside its folder. */
export class SkillFolder {
  readonly name: string;
  readonly folder: string;
  /** The name of the skill's main file: SKILL.md, or a standalone Markdown file such as email.md. */
  readonly mainFileName: string;

  constructor(path: string) {
    this.folder = dirname(resolve(path));
    this.mainFileName = basename(path);
    this.name = (this.hasOwnFolder ? basename(this.folder) : this.mainFileName.replace(/\.\w+$/, "")).normalize();
  }

  /** False for a standalone Markdown file, which may share its folder with other skills. */
  get hasOwnFolder(): boolean {
    return this.mainFileName.toLowerCase() === SKILL_FILE.toLowerCase();
  }

  /** The path that the skill's folder, or its standalone file, would have if the skill had this name. */
  pathWithName(name: string): string {
    return this.hasOwnFolder ? join(dirname(this.folder), name) : join(this.folder, name + extname(this.mainFileName));
  }

  /** The path of one of the skill's eval files, such as its checklist, relative to `folder`. */
  evalsFilePath(name: string): string {
    return this.hasOwnFolder ? `evals/${name}` : `evals/${this.name}/${name}`;
  }

  displayPath(path = this.mainFileName): string {
    return displayPath(join(this.folder, path));
  }

  /** Whether the path is inside the folder, after resolving `..` and symlinks. */
  contains(path: string): boolean {
    const [root, destination] = [resolveRealPath(this.folder), resolveRealPath(resolve(this.folder, path))];
    const relativePath = root && destination ? relative(root, destination) : "";
    return relativePath !== "" && relativePath.split(sep)[0] !== ".." && !isAbsolute(relativePath);
  }

  resolvePath(path: string): string {
    if (this.contains(path)) return resolve(this.folder, path);
    throw new CliError(
      `${this.displayPath(path)} is outside the skill's folder, so Whetstone will not read or write it.`,
    );
  }

  hasFile(path = this.mainFileName): boolean {
    return existsSync(resolve(this.folder, path));
  }

  read(path = this.mainFileName, maxBytes?: number): string {
    return readText(this.resolvePath(path), maxBytes);
  }

  /** The write is atomic, so a crash cannot leave a partly written file. */
  write(path: string, text: string): void {
    writeFileSync(this.resolvePath(path), text);
  }

  /** Writes the skill's main file, but throws if its current content is not `expected`. Null means no file yet. */
  replaceMainFile(expected: string | null, text: string): void {
    if ((this.hasFile() ? this.read() : null) !== expected) {
      throw new CliError(
        `${this.displayPath()} changed while the command was running, so it was not overwritten.`,
        EXIT.needsInput,
      );
    }
    this.write(this.mainFileName, text);
  }
}

const DEFAULT_SEARCH_FOLDERS = ["skills", ".claude/skills"];
/** Markdown files that document a folder, and are not skills. */
const NON_SKILL_FILES = /^(?:readme|changelog|license|contributing|claude|agents)\b/i;

const statsOf = (path: string): Stats | undefined => (existsSync(path) ? statSync(path) : undefined);
const isPath = (nameOrPath: string): boolean => /[\\/]|^\.|\.md$/i.test(nameOrPath);

/** Returns a list of zero or one skills. `path` may be a Markdown file, or a folder with a SKILL.md. */
function skillAt(path: string): SkillFolder[] {
  const file = statsOf(path)?.isDirectory() ? join(path, SKILL_FILE) : path;
  return statsOf(file)?.isFile() ? [new SkillFolder(file)] : [];
}

function listSkillsIn(folder: string): SkillFolder[] {
  const names = statsOf(folder)?.isDirectory() ? readdirSync(folder).sort() : [];
  return names
    .filter((name) => !name.startsWith("."))
    .flatMap((name) => skillAt(join(folder, name)))
    .filter(
      (skill) =>
        skill.hasOwnFolder || (skill.mainFileName.endsWith(".md") && !NON_SKILL_FILES.test(skill.mainFileName)),
    );
}

function findMatchingSkills(nameOrPath: string): SkillFolder[] {
  if (!isPath(nameOrPath)) {
    const matches = DEFAULT_SEARCH_FOLDERS.flatMap(listSkillsIn).filter(({ name }) => name === nameOrPath.normalize());
    // A name that matches no skill is tried as a folder, but never as a file, which might be a program.
    if (matches.length > 0 || !statsOf(nameOrPath)?.isDirectory()) return matches;
  }
  const direct = skillAt(nameOrPath);
  const nested = DEFAULT_SEARCH_FOLDERS.flatMap((root) => listSkillsIn(join(nameOrPath, root)));
  return [direct, nested].find((found) => found.length > 0) ?? listSkillsIn(nameOrPath);
}

/**
 * Lists each skill once, even if it was also found through a symlink. Throws if two different files have the same skill
 * name, since they would overwrite each other on the server.
 */
function deduplicate(skills: SkillFolder[]): SkillFolder[] {
  const byName = new Map<string, SkillFolder>();
  const realPathOf = ({ folder, mainFileName }: SkillFolder): string =>
    existsSync(folder) ? join(realpathSync(folder), mainFileName) : folder;
  for (const skill of skills) {
    const other = byName.get(skill.name) ?? skill;
    if (realPathOf(other) !== realPathOf(skill)) {
      throw new CliError(
        `${other.displayPath()} and ${skill.displayPath()} are both named "${skill.name}". Choose one by its path.`,
      );
    }
    byName.set(skill.name, other);
  }
  return [...byName.values()];
}

function noSkillError(nameOrPath: string): CliError {
  const where = isPath(nameOrPath)
    ? `at ${nameOrPath}`
    : `"${nameOrPath}" under ${DEFAULT_SEARCH_FOLDERS.join("/ or ")}/`;
  return new CliError(`There is no skill ${where}. Give a folder that contains a ${SKILL_FILE}, or a Markdown file.`);
}

/** The default location for a skill that has no file yet. */
export function defaultSkillFolder(name: string): SkillFolder {
  return new SkillFolder(join(DEFAULT_SEARCH_FOLDERS.find((root) => existsSync(root)) ?? "skills", name, SKILL_FILE));
}

/** The location for a name or path that the user typed, which need not exist yet. */
export function skillFolderFor(nameOrPath: string): SkillFolder {
  if (!isPath(nameOrPath)) return defaultSkillFolder(nameOrPath);
  return new SkillFolder(nameOrPath.endsWith(".md") ? nameOrPath : join(nameOrPath, SKILL_FILE));
}

/**
 * Resolves names and paths to skills, or finds all local skills if none is given. If a name or path matches no
 * skill, this returns the result of `fallback` for it, or throws if there is no `fallback`.
 */
export function findSkills(namesOrPaths: string[], fallback?: (nameOrPath: string) => SkillFolder): SkillFolder[] {
  if (namesOrPaths.length === 0) return deduplicate([...skillAt("."), ...DEFAULT_SEARCH_FOLDERS.flatMap(listSkillsIn)]);
  return deduplicate(
    namesOrPaths.flatMap((nameOrPath) => {
      const found = findMatchingSkills(nameOrPath);
      if (found.length === 0 && !fallback) throw noSkillError(nameOrPath);
      return found.length > 0 ? found : (fallback?.(nameOrPath) ?? []);
    }),
  );
}

export function requireSkills(namesOrPaths: string[]): SkillFolder[] {
  const skills = findSkills(namesOrPaths);
  if (skills.length > 0) return skills;
  throw new CliError(`There is no skill under ${DEFAULT_SEARCH_FOLDERS.join("/ or ")}/. Give the path of a skill.`);
}

/** Finds exactly one skill, or throws. The name is optional if there is only one local skill. */
export function requireSkill(
  nameOrPath: string | undefined,
  fallback?: (nameOrPath: string) => SkillFolder,
): SkillFolder {
  const [skill, ...others] = findSkills(nameOrPath === undefined ? [] : [nameOrPath], fallback);
  if (skill && others.length === 0) return skill;
  const names = skill ? `: ${[skill, ...others].map(({ name }) => name).join(", ")}` : "";
  throw new CliError(`Name one skill with --skill${names}.`);
}

/**
 * Resolves a name or path to a skill's name. A name is accepted even if it has no local file, for the commands that use
 * only the server.
 */
export function resolveSkillName(nameOrPath: string | undefined): string {
  return nameOrPath !== undefined && !isPath(nameOrPath) ? nameOrPath.normalize() : requireSkill(nameOrPath).name;
}
