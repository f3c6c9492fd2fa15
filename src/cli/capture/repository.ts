// The git queries of `whetstone capture`: whether capture is on in this clone, which files may be read, and what the
// person has committed.

import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { isAbsolute, relative, sep } from "node:path";
import { SECOND } from "../../lib/time.ts";
import { CliError } from "../output.ts";

/**
 * The capture settings are stored in the clone's own git config, so that nobody can turn capture on for another person
 * by committing a file.
 */
const CONFIG_KEY = "whetstone.capture";
const GIT_TIMEOUT = 10 * SECOND;
const MAX_OUTPUT_BYTES = 4 * 2 ** 20;

export interface CaptureConfig {
  /** The skills whose output is captured: each name maps to the path of the skill's file, or null if it has none. */
  skills: Record<string, string | null>;
  /** Globs that limit which files are captured. An empty list allows every file. */
  only: string[];
  /** The author that is recorded on captured drafts. */
  author: string | null;
  /** Where drafts are sent: a server's origin or, in local mode, a data folder and the folder that holds .dev.vars. */
  target: { url: string } | { data: string; cwd: string };
}

export interface Commit {
  hash: string;
  time: number;
}

function runGit(cwd: string, args: string[], input?: string): { status: number | null; stdout: Buffer } {
  // Turn off git's optional locks, so that a query never blocks the person's own git command.
  const env = { ...process.env, GIT_OPTIONAL_LOCKS: "0" };
  return spawnSync("git", args, { cwd, env, input, timeout: GIT_TIMEOUT, maxBuffer: MAX_OUTPUT_BYTES });
}

/** A git working tree. Paths are relative to its root, with forward slashes. */
export class Repository {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  static containing(folder: string): Repository | null {
    const { status, stdout } = runGit(folder, ["rev-parse", "--show-toplevel"]);
    return status === 0 ? new Repository(realpathSync(stdout.toString().replace(/\r?\n$/, ""))) : null;
  }

  /** A git command's output, or null if it failed. */
  #gitOutput(args: string[], input?: string): string | null {
    const { status, stdout } = runGit(this.root, args, input);
    return status === 0 ? stdout.toString().trim() : null;
  }

  config(): CaptureConfig | null {
    const json = this.#gitOutput(["config", "--local", "--get", CONFIG_KEY]);
    try {
      const config = json ? (JSON.parse(json) as CaptureConfig) : null;
      if (!json || (config?.skills && config.only && config.target)) return config;
    } catch {}
    throw new CliError(`${CONFIG_KEY} in this clone's git config is damaged. Run "whetstone capture on" again.`);
  }

  setConfig(config: CaptureConfig | null): void {
    const args = config ? ["--replace-all", CONFIG_KEY, JSON.stringify(config)] : ["--unset-all", CONFIG_KEY];
    const { status } = runGit(this.root, ["config", "--local", ...args]);
    // git exits with 5 when asked to unset a key that is not set.
    if (status !== 0 && status !== 5) throw new CliError("This clone's git config could not be changed.");
  }

  userName(): string | null {
    return this.#gitOutput(["config", "--get", "user.name"]) || null;
  }

  /** A file's path relative to the root, after resolving symlinks. Null if it does not exist in this working tree. */
  relativePathOf(file: string): string | null {
    try {
      const parts = relative(this.root, realpathSync(file)).split(sep);
      return parts[0] === ".." || isAbsolute(parts.join(sep)) || parts.includes(".git") ? null : parts.join("/");
    } catch {
      return null;
    }
  }

  /**
   * Whether the path matches an ignore rule, even if the file is tracked. Also true if git cannot tell, for example
   * inside a submodule.
   */
  isIgnored(path: string): boolean {
    return runGit(this.root, ["check-ignore", "--no-index", "-z", "--stdin"], `./${path}\0`).status !== 1;
  }

  /** Whether git stores the file through a filter, as git-crypt and Git LFS do. */
  hasGitFilter(path: string): boolean {
    const value = this.#gitOutput(["check-attr", "-z", "--stdin", "filter"], `${path}\0`)?.split("\0")[2];
    return value !== "unspecified" && value !== "unset";
  }

  head(): string | null {
    return this.#gitOutput(["rev-parse", "--verify", "--quiet", "HEAD"]);
  }

  bytesAt(commit: string, path: string): Buffer | null {
    const { status, stdout } = runGit(this.root, ["cat-file", "blob", `${commit}:${path}`]);
    return status === 0 ? stdout : null;
  }

  /**
   * The current git user's commits that change a file, on any local branch, oldest first. Only commits after both the
   * commit `base` and the time `since` are included.
   */
  userCommitsOf(path: string, base: string | null, since: number): Commit[] {
    const email = /<(.*)>/.exec(this.#gitOutput(["var", "GIT_AUTHOR_IDENT"]) ?? "")?.[1];
    const revisions = ["--ignore-missing", "HEAD", "--branches", ...(base ? [`^${base}`] : [])];
    const options = ["--no-merges", "--no-show-signature", "--date-order", "--reverse", "--format=%H %ct %ae"];
    const log = this.#gitOutput(["--literal-pathspecs", "log", ...options, ...revisions, "--", path]) ?? "";
    return log.split("\n").flatMap((line) => {
      const [hash = "", seconds, authorEmail] = line.split(" ");
      const time = Number(seconds) * SECOND;
      // Git rounds a commit's time down to the second.
      return hash && authorEmail === email && time > since - SECOND ? { hash, time } : [];
    });
  }
}
