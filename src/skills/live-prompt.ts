import { BriefCache } from "../db/cache.ts";
import type { Services } from "../services.ts";
import { promptOf } from "./skill-file.ts";
import { findLive } from "./versions.ts";

export interface LivePrompt {
  prompt: string;
  version: number;
}

const cache = new BriefCache<LivePrompt>();

/** The live version's body, at most a few seconds stale. */
export function findLivePrompt(services: Services, skill: string): Promise<LivePrompt | undefined> {
  return cache.get(skill, async () => {
    const live = await findLive(services, skill);
    return live && { prompt: promptOf(live.content), version: live.version };
  });
}

export function forgetLivePrompts(): void {
  cache.forget();
}
