// Reads and caches what is needed to serve a skill or layer: its live prompt, and both arms of any running trial.

import type { Services } from "../platform/config/env.ts";
import { TtlCache } from "../platform/db/cache.ts";
import type { Stance } from "./guidelines/conflicts.ts";
import { findStoredStances, splitLayerName } from "./layers.ts";
import { promptOf } from "./skill-file.ts";
import { findRunningTrial, type Trial } from "./trial-state.ts";
import { findLiveVersion, requireVersion, type Version } from "./versions.ts";

export interface VersionedPrompt {
  prompt: string;
  version: number;
}

export interface LivePrompt extends VersionedPrompt {
  /** The running trial, with the prompts of its two arms: the control version, then the candidate version. */
  trial?: Trial & { arms: [VersionedPrompt, VersionedPrompt] };
  /** For a layer: its rules' stored stances, keyed by rule text. They determine which team lines it overrides. */
  stances?: Map<string, Stance>;
}

const cache = new TtlCache<LivePrompt | null>();

function toPrompt({ content, version }: Version): VersionedPrompt {
  return { prompt: promptOf(content), version };
}

/** The prompt that is served for a skill or layer. It is cached for a few seconds. */
export async function findLivePrompt(services: Services, name: string): Promise<LivePrompt | undefined> {
  const found = await cache.get(name, async (): Promise<LivePrompt | null> => {
    const live = await findLiveVersion(services, name);
    if (live && splitLayerName(name).layer)
      return { ...toPrompt(live), stances: await findStoredStances(services, name) };
    // A manual edit saves a version and ends the trial in one transaction. Reading the trial after the version ensures
    // that the new version is never returned together with the trial that it ended.
    const trial = live && (await findRunningTrial(services, name));
    if (!trial) return live ? toPrompt(live) : null;
    const readArm = async (version: number): Promise<VersionedPrompt> =>
      toPrompt(await requireVersion(services, name, version));
    return {
      ...toPrompt(live),
      trial: { ...trial, arms: await Promise.all([readArm(trial.control), readArm(trial.candidate)]) },
    };
  });
  return found ?? undefined;
}
