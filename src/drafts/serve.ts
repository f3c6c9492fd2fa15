import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";
import { inContext } from "../skills/conditions.ts";
import { layerName } from "../skills/layers.ts";
import { findLivePrompt, type Prompt } from "../skills/live-prompt.ts";
import { findLive, noSuchSkill } from "../skills/versions.ts";
import { timestamp } from "../time.ts";
import type { DraftInput } from "./input.ts";

/** Stands in for an app's name where Whetstone writes the draft itself, and so always records the assignment. */
export const OWN_APP = "(whetstone)";

const ASSIGNMENT = /^v([1-9]\d*)(?:\.(trial_\w+))?$/;

export interface ServedPrompt extends Prompt {
  /** Opaque to apps, which send it back with the draft. */
  assignment: string;
  /** The version of the author's own layer, where one is part of the prompt. */
  layer_version?: number;
}

export interface Reader {
  app?: string;
  author?: string | null;
  context?: Record<string, string> | null;
}

/** The text for a model: the live version or a trial's arm, with the author's layer, as it holds in the context. */
export async function servePrompt(
  services: Services,
  skill: string,
  { app = OWN_APP, author, context }: Reader = {},
): Promise<ServedPrompt> {
  const live = await findLivePrompt(services, skill);
  if (!live) throw noSuchSkill(skill);
  const { trial } = live;
  const isInTrial = trial && trial.ends_at > timestamp() && (app === OWN_APP || (trial.apps?.includes(app) ?? true));
  const { prompt, version } = isInTrial ? trial.arms[Math.random() < 0.5 ? 0 : 1] : live;

  const layer = author ? await findLivePrompt(services, layerName(skill, author)) : undefined;
  const whole = layer ? `${prompt.trimEnd()}\n\n${layer.prompt}` : prompt;
  return {
    prompt: context ? inContext(whole, context) : whole,
    version,
    assignment: isInTrial ? `v${version}.${trial.id}` : `v${version}`,
    ...(layer && { layer_version: layer.version }),
  };
}

/** The version that wrote a draft and the trial that chose it, by the app's word. Neither is ever guessed. */
export async function originOf(
  services: Services,
  draft: DraftInput,
  place: string,
): Promise<{ version: number | null; trial_id: string | null }> {
  const { skill, assignment } = draft;
  const [, assigned, trial_id = null] = ASSIGNMENT.exec(assignment ?? "") ?? [];
  if (assignment && !assigned)
    throw new Problem(422, `${place}assignment: send it exactly as /prompt gave it, or leave it out.`);
  const version = draft.version ?? (assigned ? Number(assigned) : null);
  if (assigned && version !== Number(assigned)) {
    throw new Problem(422, `${place}version: is ${version}, but the assignment is for version ${assigned}.`);
  }
  const exists = (live: { version: number } | undefined): boolean => (version ?? 0) <= (live?.version ?? 0);
  if (version === null || exists(await findLivePrompt(services, skill)) || exists(await findLive(services, skill))) {
    return { version, trial_id };
  }
  throw new Problem(
    422,
    `${place}version: the skill "${skill}" has no version ${version}. Leave it out if it is not known.`,
  );
}
