// What travels with a skill: the text files that it refers to, its checklist and its cases. None of them is merged.
import type { Api } from "../../client/index.ts";
import { type Case, readCases } from "../../evals/cases.ts";
import { type Checklist, readChecklist } from "../../evals/checklist.ts";
import { needsOf } from "../../evals/needs.ts";
import { casesFile, checklistFile, type EvalsFile, isEvalsFile, placeOf, readOwn, writeOwn } from "../files/evals.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { unlessMissing } from "../session.ts";
import { hashOf } from "./base.ts";
import type { Side } from "./merge.ts";

export interface Companion {
  path: string;
  /** The hash on each side, or null where it is missing. */
  file: string | null;
  server: string | null;
  /** Evals are written by hand, and the server's copy has lost their comments. */
  isEvals: boolean;
  /** False for a file that only the server names. */
  isReferredTo: boolean;
  /** Makes the server's like the file, or the file like the server's. */
  send(): Promise<unknown>;
  write(): void;
}

/** `text` is the skill's. A file that must not or cannot travel is left out, with a warning. */
export async function findCompanions(
  api: Api,
  skill: SkillFolder,
  text: string,
): Promise<{ companions: Companion[]; warnings: string[]; missing: string[] }> {
  const params = { name: skill.name };
  const [checklist, cases] = [readOwn(skill, checklistFile), readOwn(skill, casesFile)];
  const [storedChecklist, storedCases, storedFiles] = await Promise.all([
    unlessMissing(api("GET /skills/{name}/checklist", { params })),
    unlessMissing(api("GET /skills/{name}/cases", { params })),
    unlessMissing(api("GET /skills/{name}/files", { params })),
  ]);
  const companions = [
    evalsCompanion<Checklist>(
      skill,
      checklistFile,
      checklist,
      storedChecklist && readChecklist(storedChecklist),
      (body) => api("PUT /skills/{name}/checklist", { params, body }),
    ),
    evalsCompanion<Case[]>(
      skill,
      casesFile,
      cases,
      storedCases?.items.length ? readCases(storedCases.items) : null,
      (body) => api("PUT /skills/{name}/cases", { params, body }),
    ),
  ];

  const referred = needsOf(
    text,
    [],
    cases?.flatMap(({ files = [] }) => files),
  ).missing_files;
  const stored = storedFiles?.items.map(({ path }) => path) ?? [];
  const warnings: string[] = [];
  const missing = referred.filter((path) => !stored.includes(path) && !skill.has(path));
  for (const path of new Set([...referred, ...stored]).difference(new Set(missing))) {
    const content = stored.includes(path)
      ? await api("GET /skills/{name}/files/{path}", { params: { ...params, path } })
      : null;
    try {
      companions.push({ ...fileCompanion(api, skill, path, content), isReferredTo: referred.includes(path) });
    } catch (error) {
      warnings.push(`Left out: ${(error as Error).message}`);
    }
  }
  return { companions, warnings, missing };
}

function evalsCompanion<Value>(
  skill: SkillFolder,
  kind: EvalsFile<Value>,
  own: Value | null,
  stored: Value | null,
  store: (value: Value) => Promise<unknown>,
): Companion {
  const path = placeOf(skill, kind);
  const hash = (value: Value | null): string | null => value && hashOf(JSON.stringify(value));
  return {
    path,
    file: hash(own),
    server: hash(stored),
    isEvals: true,
    isReferredTo: true,
    send: () => store(own as Value),
    write: () => writeOwn(skill, kind, stored as Value),
  };
}

function fileCompanion(
  api: Api,
  skill: SkillFolder,
  path: string,
  stored: string | null,
): Omit<Companion, "isReferredTo"> {
  // Hidden files hold secrets and settings, and the skill's own file goes its own way.
  if (/(?:^|\/)\.|[\\:]/.test(path) || path.toLowerCase() === skill.file.toLowerCase()) {
    throw new Error(`${JSON.stringify(path)} is no name for an attached file.`);
  }
  if (isEvalsFile(skill, path)) throw new Error(`${skill.shown(path)} measures the skill, so it is not attached.`);
  skill.pathOf(path);
  const content = skill.has(path) ? skill.read(path) : null;
  const params = { name: skill.name, path };
  return {
    path,
    file: content === null ? null : hashOf(content),
    server: stored === null ? null : hashOf(stored),
    isEvals: false,
    send: () =>
      content === null
        ? api("DELETE /skills/{name}/files/{path}", { params })
        : api("PUT /skills/{name}/files/{path}", { params, body: { content } }),
    write: () => skill.write(path, stored as string),
  };
}

export type Move = "none" | "send" | "write" | "conflict";

/** Which way a companion must go, given the hash that both sides last agreed on. */
export function moveOf(
  { file, server, isEvals, isReferredTo }: Omit<Companion, "path" | "send" | "write">,
  base: string | undefined,
  prefer?: Side,
): Move {
  if (file === server) return "none";
  if (server === null) return "send";
  // A file that was deleted here, and that nothing refers to any more, is taken off the server.
  if (file === null) return server === base && !isReferredTo ? "send" : "write";
  if (server === base) return "send";
  if (file === base && !isEvals) return "write";
  // What the server merely names must not be fetched from this machine by naming it.
  if (prefer === "file") return isReferredTo || base ? "send" : "none";
  return prefer === "server" ? "write" : "conflict";
}
