import { existsSync, lstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { writeFileSync } from "atomically";
import { Failure } from "../output.ts";
import { readText, shown } from "./text-file.ts";

export const SKILL_FILE = "SKILL.md";

/** Where a path leads, though its last parts may not exist yet. Null for a link that leads nowhere. */
function destinationOf(path: string): string | null {
  if (existsSync(path)) return realpathSync(path);
  const parent = destinationOf(dirname(path));
  const isFree = parent && (!existsSync(parent) || (statSync(parent).isDirectory() && !isThere(path)));
  return isFree ? join(parent, basename(path)) : null;
}

const isThere = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/** A skill on disk. All of its files are read and written through here, and so never outside its folder. */
export class SkillFolder {
  readonly name: string;
  readonly folder: string;
  /** The name of the skill's own file: SKILL.md, or one such as email.md. */
  readonly file: string;

  constructor(path: string) {
    this.folder = dirname(resolve(path));
    this.file = basename(path);
    this.name = (this.hasOwnFolder ? basename(this.folder) : this.file.replace(/\.\w+$/, "")).normalize();
  }

  /** False for plain guidelines, which may share their folder with others. */
  get hasOwnFolder(): boolean {
    return this.file.toLowerCase() === SKILL_FILE.toLowerCase();
  }

  evalsFile(name: string): string {
    return this.hasOwnFolder ? `evals/${name}` : `evals/${this.name}/${name}`;
  }

  shown(path = this.file): string {
    return shown(join(this.folder, path));
  }

  /** Whether the path stays in the folder, with every `..` and link followed. */
  holds(path: string): boolean {
    const [root, destination] = [destinationOf(this.folder), destinationOf(resolve(this.folder, path))];
    const way = root && destination ? relative(root, destination) : "";
    return way !== "" && way.split(sep)[0] !== ".." && !isAbsolute(way);
  }

  pathOf(path: string): string {
    if (this.holds(path)) return resolve(this.folder, path);
    throw new Failure(`${this.shown(path)} leads out of the skill's folder, so it is neither read nor written.`);
  }

  has(path = this.file): boolean {
    return existsSync(resolve(this.folder, path));
  }

  read(path = this.file, maxBytes?: number): string {
    return readText(this.pathOf(path), maxBytes);
  }

  /** Whole or not at all. */
  write(path: string, text: string): void {
    writeFileSync(this.pathOf(path), text);
  }

  /** Writes the skill's own file, unless it no longer is `expected`. */
  replace(expected: string | null, text: string): void {
    if ((this.has() ? this.read() : null) !== expected) {
      throw new Failure(`${this.shown()} has changed meanwhile, and was left as it is.`);
    }
    this.write(this.file, text);
  }
}

const ROOTS = ["skills", ".claude/skills"];
/** Markdown that is about a folder, and no guidelines. */
const ABOUT = /^(?:readme|changelog|license|contributing|claude|agents)\b/i;

const statsOf = (path: string): Stats | undefined => (existsSync(path) ? statSync(path) : undefined);
const isPath = (given: string): boolean => /[\\/]|^\.|\.md$/i.test(given);

/** The skill that a file is, or that a folder holds itself. */
function skillAt(path: string): SkillFolder[] {
  const file = statsOf(path)?.isDirectory() ? join(path, SKILL_FILE) : path;
  return statsOf(file)?.isFile() ? [new SkillFolder(file)] : [];
}

function skillsIn(folder: string): SkillFolder[] {
  const names = statsOf(folder)?.isDirectory() ? readdirSync(folder).sort() : [];
  return names
    .filter((name) => !name.startsWith("."))
    .flatMap((name) => skillAt(join(folder, name)))
    .filter((skill) => skill.hasOwnFolder || (skill.file.endsWith(".md") && !ABOUT.test(skill.file)));
}

function skillsFor(given: string): SkillFolder[] {
  if (!isPath(given)) {
    const named = ROOTS.flatMap(skillsIn).filter(({ name }) => name === given.normalize());
    // A bare word that is some other file here, such as a program, is no skill.
    if (named.length > 0 || !statsOf(given)?.isDirectory()) return named;
  }
  const own = skillAt(given);
  const nested = ROOTS.flatMap((root) => skillsIn(join(given, root)));
  return [own, nested].find((found) => found.length > 0) ?? skillsIn(given);
}

/** A linked folder counts once. Two files under one name would overwrite each other on the server. */
function distinct(skills: SkillFolder[]): SkillFolder[] {
  const byName = new Map<string, SkillFolder>();
  const realPathOf = ({ folder, file }: SkillFolder): string =>
    existsSync(folder) ? join(realpathSync(folder), file) : folder;
  for (const skill of skills) {
    const other = byName.get(skill.name) ?? skill;
    if (realPathOf(other) !== realPathOf(skill)) {
      throw new Failure(`${other.shown()} and ${skill.shown()} are both named "${skill.name}". Give the path of one.`);
    }
    byName.set(skill.name, other);
  }
  return [...byName.values()];
}

function noSkill(given: string): Failure {
  const where = isPath(given) ? `at ${given}` : `"${given}" under ${ROOTS.join("/ or ")}/`;
  return new Failure(`There is no skill ${where}. Give a folder that holds a ${SKILL_FILE}, or a Markdown file.`);
}

/** Where a skill that has no file yet is put. */
export function newPlaceFor(name: string): SkillFolder {
  return new SkillFolder(join(ROOTS.find((root) => existsSync(root)) ?? "skills", name, SKILL_FILE));
}

/** The same for what a person typed, where a path is taken at its word. */
export function placeFor(given: string): SkillFolder {
  if (!isPath(given)) return newPlaceFor(given);
  return new SkillFolder(given.endsWith(".md") ? given : join(given, SKILL_FILE));
}

/** The skills that these names and paths mean, or all that are here. `orElse` stands in for one that has no file. */
export function findSkills(given: string[], orElse?: (given: string) => SkillFolder): SkillFolder[] {
  if (given.length === 0) return distinct([...skillAt("."), ...ROOTS.flatMap(skillsIn)]);
  return distinct(
    given.flatMap((one) => {
      const found = skillsFor(one);
      if (found.length === 0 && !orElse) throw noSkill(one);
      return found.length > 0 ? found : (orElse?.(one) ?? []);
    }),
  );
}

export function requireSkills(given: string[]): SkillFolder[] {
  const skills = findSkills(given);
  if (skills.length > 0) return skills;
  throw new Failure(`There is no skill under ${ROOTS.join("/ or ")}/. Give the path of one.`);
}

/** One skill, which may be left unnamed if it is the only one here. */
export function requireSkill(given: string | undefined, orElse?: (given: string) => SkillFolder): SkillFolder {
  const [skill, ...others] = findSkills(given === undefined ? [] : [given], orElse);
  if (skill && others.length === 0) return skill;
  const names = skill ? `: ${[skill, ...others].map(({ name }) => name).join(", ")}` : "";
  throw new Failure(`Name one skill with --skill${names}.`);
}

/** For commands that work on the server alone, where a name needs no file. */
export function skillNameOf(given: string | undefined): string {
  return given !== undefined && !isPath(given) ? given.normalize() : requireSkill(given).name;
}
