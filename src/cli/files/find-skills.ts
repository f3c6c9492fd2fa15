import { existsSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../outcome.ts";
import { SKILL_FILE, SkillFolder } from "./skill-folder.ts";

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
