import { existsSync, lstatSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { writeFileSync } from "atomically";
import { Failure } from "../outcome.ts";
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
