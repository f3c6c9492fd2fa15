import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";
import { findLivePrompt, type LivePrompt } from "../skills/live-prompt.ts";
import { findLive, noSuchSkill } from "../skills/versions.ts";
import type { DraftInput } from "./input.ts";

export interface ServedPrompt extends LivePrompt {
  /** Opaque to apps, which send it back with the draft. */
  assignment: string;
}

export async function servePrompt(services: Services, skill: string): Promise<ServedPrompt> {
  const live = await findLivePrompt(services, skill);
  if (!live) throw noSuchSkill(skill);
  return { ...live, assignment: `v${live.version}` };
}

/** The version that wrote a draft, by the app's word. It is never guessed, and must be one that exists. */
export async function versionBehind(services: Services, draft: DraftInput, place: string): Promise<number | null> {
  const { skill, assignment } = draft;
  const assigned = assignment ? Number(/^v([1-9]\d*)$/.exec(assignment)?.[1]) : null;
  if (Number.isNaN(assigned))
    throw new Problem(422, `${place}assignment: send it exactly as /prompt gave it, or leave it out.`);
  const version = draft.version ?? assigned;
  if (assigned && version !== assigned) {
    throw new Problem(422, `${place}version: is ${version}, but the assignment is for version ${assigned}.`);
  }
  const exists = (live: { version: number } | undefined): boolean => (version ?? 0) <= (live?.version ?? 0);
  if (version === null || exists(await findLivePrompt(services, skill)) || exists(await findLive(services, skill))) {
    return version;
  }
  throw new Problem(
    422,
    `${place}version: the skill "${skill}" has no version ${version}. Leave it out if it is not known.`,
  );
}
