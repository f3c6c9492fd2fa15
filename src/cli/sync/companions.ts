// Syncs a skill's companion files between its folder and the server. These are its checklist, its cases, and its
// attached files (the text files that it refers to). They are copied whole, never merged.

import type { Api } from "../../client/index.ts";
import { type Case, readCases } from "../../evals/cases.ts";
import { type Checklist, readChecklist } from "../../evals/checklist.ts";
import { findMentionedFiles, findUnmetDependencies } from "../../evals/dependencies.ts";
import {
  casesFile,
  checklistFile,
  type EvalsFile,
  evalsPath,
  isWhetstoneEvalsFile,
  readEvals,
  writeEvals,
} from "../files/evals.ts";
import { listBundledPaths } from "../files/folder-files.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { nullIfNotFound } from "../session.ts";
import type { SyncSide } from "./merge.ts";
import { contentHash } from "./merge-base.ts";

export interface Companion {
  path: string;
  /** The hashes of the local file and of the server's copy. Each is null if that side has no such file. */
  localHash: string | null;
  serverHash: string | null;
  /**
   * True for the checklist and the cases. A pull overwrites these files only with `--prefer server`, because the
   * server's copy lacks any comments that people have written in them.
   */
  isChecklistOrCases: boolean;
  /** False for a file that the server has but the skill does not refer to. */
  isReferenced: boolean;
  /** Copies the local file to the server, or deletes the server's copy if there is no local file. */
  upload(): Promise<unknown>;
  download(): void;
}

/**
 * Lists a skill's companion files. `text` is the skill's text. A file that cannot or must not be synced is skipped with
 * a warning. `missingFiles` lists the files that the skill refers to, but that are neither in its folder nor on the server.
 */
export async function findCompanions(
  api: Api,
  skill: SkillFolder,
  text: string,
): Promise<{ companions: Companion[]; warnings: string[]; missingFiles: string[] }> {
  const params = { name: skill.name };
  const [localChecklist, localCases] = [readEvals(skill, checklistFile), readEvals(skill, casesFile)];
  const [serverChecklist, serverCases, serverFiles] = await Promise.all([
    nullIfNotFound(api("GET /skills/{name}/checklist", { params })),
    nullIfNotFound(api("GET /skills/{name}/cases", { params })),
    nullIfNotFound(api("GET /skills/{name}/files", { params })),
  ]);
  const companions = [
    evalsFileCompanion<Checklist>(
      skill,
      checklistFile,
      localChecklist,
      serverChecklist && readChecklist(serverChecklist),
      (body) => api("PUT /skills/{name}/checklist", { params, body }),
    ),
    evalsFileCompanion<Case[]>(
      skill,
      casesFile,
      localCases,
      serverCases?.items.length ? readCases(serverCases.items) : null,
      (body) => api("PUT /skills/{name}/cases", { params, body }),
    ),
  ];

  const { referencedPaths } = findSkillDependencies(skill, text, localCases);
  const serverPaths = serverFiles?.items.map(({ path }) => path) ?? [];
  const warnings = unsentFileWarnings(skill, text, localCases);
  const missingFiles = referencedPaths.filter((path) => !serverPaths.includes(path) && !skill.hasFile(path));
  for (const path of new Set([...referencedPaths, ...serverPaths]).difference(new Set(missingFiles))) {
    const serverText = serverPaths.includes(path)
      ? await api("GET /skills/{name}/files/{path}", { params: { ...params, path } })
      : null;
    try {
      companions.push({
        ...attachedFileCompanion(api, skill, path, serverText),
        isReferenced: referencedPaths.includes(path),
      });
    } catch (error) {
      warnings.push(`Skipped: ${(error as Error).message}`);
    }
  }
  return { companions, warnings, missingFiles };
}

function evalsFileCompanion<Value>(
  skill: SkillFolder,
  kind: EvalsFile<Value>,
  local: Value | null,
  onServer: Value | null,
  uploadValue: (value: Value) => Promise<unknown>,
): Companion {
  const path = evalsPath(skill, kind);
  const hash = (value: Value | null): string | null => value && contentHash(JSON.stringify(value));
  return {
    path,
    localHash: hash(local),
    serverHash: hash(onServer),
    isChecklistOrCases: true,
    isReferenced: true,
    upload: () => uploadValue(local as Value),
    download: () => writeEvals(skill, kind, onServer as Value),
  };
}

/** The scripts and tools that a skill needs, and the paths that its text and cases refer to, even if they do not exist. */
export function findSkillDependencies(
  skill: SkillFolder,
  text: string,
  cases: Case[] | null = null,
): { referencedPaths: string[]; scripts: string[]; tools: string[] } {
  const casePaths = cases?.flatMap(({ files = [] }) => files);
  // With an empty list of attached files, every path is reported as missing.
  const { missing_files, scripts, tools } = findUnmetDependencies(text, [], casePaths, listBundledPaths(skill));
  return { referencedPaths: missing_files, scripts, tools };
}

/**
 * Warns about files that the skill's text mentions, but that are not uploaded. The server cannot warn about them,
 * because it does not know what is in the skill's folder.
 */
export function unsentFileWarnings(skill: SkillFolder, text: string, cases: Case[] | null): string[] {
  const uploadedOrScriptPaths = [
    ...findSkillDependencies(skill, text, cases).referencedPaths,
    ...findUnmetDependencies(text, []).scripts,
  ];
  const unsentPaths = findMentionedFiles(text, listBundledPaths(skill)).filter(
    (path) => !uploadedOrScriptPaths.includes(path),
  );
  return unsentPaths.length > 0
    ? [`${skill.name} mentions these files, which are available only in a run with --agent: ${unsentPaths.join(", ")}.`]
    : [];
}

/** The text of a file to attach, or null if it does not exist. Throws if it must not be sent. */
export function readFileToAttach(skill: SkillFolder, path: string): string | null {
  // Hidden files may hold secrets and settings, and the skill's main file is synced separately.
  if (/(?:^|\/)\.|[\\:]/.test(path) || path.toLowerCase() === skill.mainFileName.toLowerCase()) {
    throw new Error(`${JSON.stringify(path)} is not a valid name for an attached file.`);
  }
  if (isWhetstoneEvalsFile(skill, path))
    throw new Error(`${skill.displayPath(path)} is an eval file, so it is not attached.`);
  // Throws if the path is outside the skill's folder.
  skill.resolvePath(path);
  return skill.hasFile(path) ? skill.read(path) : null;
}

function attachedFileCompanion(
  api: Api,
  skill: SkillFolder,
  path: string,
  onServer: string | null,
): Omit<Companion, "isReferenced"> {
  const content = readFileToAttach(skill, path);
  const params = { name: skill.name, path };
  return {
    path,
    localHash: content === null ? null : contentHash(content),
    serverHash: onServer === null ? null : contentHash(onServer),
    isChecklistOrCases: false,
    upload: () =>
      content === null
        ? api("DELETE /skills/{name}/files/{path}", { params })
        : api("PUT /skills/{name}/files/{path}", { params, body: { content } }),
    download: () => skill.write(path, onServer as string),
  };
}

export type SyncAction = "none" | "upload" | "download" | "conflict";

/**
 * Decides how to sync a companion file, given `baseHash`, its hash at the last sync. `prefer` is the side that wins a
 * conflict, where "file" means the local copy.
 */
export function chooseAction(
  { localHash, serverHash, isChecklistOrCases, isReferenced }: Omit<Companion, "path" | "upload" | "download">,
  baseHash: string | undefined,
  prefer?: SyncSide,
): SyncAction {
  if (localHash === serverHash) return "none";
  if (serverHash === null) return "upload";
  // With no local file, "upload" deletes the server's copy. That is chosen only if the server's copy is unchanged and
  // the skill no longer refers to it.
  if (localHash === null) return serverHash === baseHash && !isReferenced ? "upload" : "download";
  if (serverHash === baseHash) return "upload";
  if (localHash === baseHash && !isChecklistOrCases) return "download";
  // Upload only a file that the skill refers to or that was synced before. Otherwise a malicious server could obtain
  // any file in the skill's folder just by listing its path.
  if (prefer === "file") return isReferenced || baseHash ? "upload" : "none";
  return prefer === "server" ? "download" : "conflict";
}
