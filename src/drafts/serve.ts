// Chooses the prompt that an app gets for a skill, and checks the version and assignment that the app later sends back
// with its draft.

import { Problem } from "../lib/errors.ts";
import { timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { type Pin, requirePinnedPrompt } from "../skills/labels.ts";
import { layerName, withLayer } from "../skills/layers.ts";
import { resolveForContext } from "../skills/learned-rules.ts";
import { findLivePrompt, type VersionedPrompt } from "../skills/live-prompt.ts";
import { findRenames, missingSkillError } from "../skills/names.ts";
import { PINNED_SUFFIX } from "../skills/trial-state.ts";
import { findLiveVersionNumbers, noVersionYetProblem } from "../skills/versions.ts";
import type { DraftInput } from "./input.ts";

/** The app name for drafts that Whetstone generates itself. They always have an assignment, so trials can use them. */
export const INTERNAL_APP = "(whetstone)";

/** "v3" for the live version, "v3.trial_…" for a trial arm, or "v3.pinned" if the app asked for a label or version. */
const ASSIGNMENT_PATTERN = /^v([1-9]\d*)(?:\.(trial_\w+)|\.pinned)?$/;

export interface ServedPrompt extends VersionedPrompt {
  /** Opaque to apps, which send it back with the draft. */
  assignment: string;
  /** The version of the author's personal layer, if the prompt includes one. */
  layer_version?: number;
  /** `label`, `live_version` and `behind` are set only if the app asked for a label or a version. */
  label?: string;
  live_version?: number;
  /** Whether the served version's text differs from the live version's. */
  behind?: boolean;
}

interface PromptRequest extends Pin {
  app?: string;
  author?: string | null;
  context?: Record<string, string> | null;
}

/**
 * Builds the prompt from the live version or a trial arm, and adds the author's layer. Rules that are limited to other
 * contexts are left out. A request that pins a label or a version gets neither a trial arm nor a layer, because those
 * change automatically and a pinned prompt should change only when a person decides.
 */
export async function servePrompt(
  services: Services,
  skill: string,
  { app = INTERNAL_APP, author, context, ...pin }: PromptRequest = {},
): Promise<ServedPrompt> {
  const applyContext = (text: string): string => (context ? resolveForContext(text, context) : text);
  if (pin.label || pin.version) {
    const { prompt, version, live_version, behind } = await requirePinnedPrompt(services, skill, pin);
    const served = { prompt: applyContext(prompt), version, assignment: `v${version}${PINNED_SUFFIX}` };
    return { ...served, ...(pin.label && { label: pin.label }), live_version, behind };
  }

  const live = await findLivePrompt(services, skill);
  if (!live) throw await missingSkillError(services, skill, noVersionYetProblem(skill));
  const { trial } = live;
  const isInTrial =
    trial && trial.ends_at > timestamp() && (app === INTERNAL_APP || (trial.apps?.includes(app) ?? true));
  const { prompt, version } = isInTrial ? trial.arms[Math.random() < 0.5 ? 0 : 1] : live;

  const layer = author ? await findLivePrompt(services, layerName(skill, author)) : undefined;

  return {
    // `stances` holds the layer's rules in structured form. `withLayer` uses it to find which lines they override.
    prompt: layer
      ? withLayer(applyContext(prompt), applyContext(layer.prompt), layer.stances ?? new Map())
      : applyContext(prompt),
    version,
    assignment: isInTrial ? `v${version}.${trial.id}` : `v${version}`,
    ...(layer && { layer_version: layer.version }),
  };
}

/** The version and trial that produced a draft. Each is null unless the app sent it, directly or in the assignment. */
export function parseDraftOrigin(
  draft: DraftInput,
  errorPrefix: string,
): { version: number | null; trial_id: string | null } {
  const { assignment } = draft;
  const [, assignedVersion, trial_id = null] = ASSIGNMENT_PATTERN.exec(assignment ?? "") ?? [];
  if (assignment && !assignedVersion)
    throw new Problem(
      "invalid_input",
      `${errorPrefix}assignment: send it exactly as /prompt returned it, or leave it out.`,
    );
  const version = draft.version ?? (assignedVersion ? Number(assignedVersion) : null);
  if (assignedVersion && version !== Number(assignedVersion)) {
    throw new Problem(
      "invalid_input",
      `${errorPrefix}version: is ${version}, but the assignment is for version ${assignedVersion}.`,
    );
  }
  return { version, trial_id };
}

/**
 * Throws if a draft names a skill version that does not exist. One query covers any number of skills. A skill may have
 * been renamed while a draft was being written, so this returns a map from former to current skill names.
 */
export async function requireDraftVersions(
  services: Services,
  drafts: { skill: string; version?: number | null; errorPrefix: string }[],
): Promise<Map<string, string>> {
  const draftsWithVersion = drafts.filter(({ version }) => version);
  const skills = [...new Set(draftsWithVersion.map(({ skill }) => skill))];
  if (!skills[0]) return new Map();
  // Most requests are for one skill, whose live prompt was cached when the app fetched it. Any version up to the live
  // one exists, so these requests need no query.
  const livePrompt = skills.length === 1 ? await findLivePrompt(services, skills[0]) : undefined;
  const unverified = draftsWithVersion.filter(({ version }) => (version ?? 0) > (livePrompt?.version ?? 0));
  if (unverified.length === 0) return new Map();

  const liveVersions = await findLiveVersionNumbers(services, skills);
  const renames = await findRenames(
    services,
    skills.filter((skill) => !liveVersions.get(skill)),
  );
  const renamedLiveVersions =
    renames.size > 0 ? await findLiveVersionNumbers(services, [...renames.values()]) : liveVersions;
  const liveVersionOf = (skill: string): number =>
    liveVersions.get(skill) ?? renamedLiveVersions.get(renames.get(skill) ?? skill) ?? 0;
  const invalid = unverified.find(({ skill, version }) => (version ?? 0) > liveVersionOf(skill));
  if (!invalid) return renames;
  const { errorPrefix, skill, version } = invalid;
  throw new Problem(
    "invalid_input",
    `${errorPrefix}version: the skill "${skill}" has no version ${version}. Leave it out if it is not known.`,
  );
}
