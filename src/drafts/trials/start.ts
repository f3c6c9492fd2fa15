import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import { randomId } from "../../lib/text/hash.ts";
import type { Services } from "../../platform/config/env.ts";
import { versionField } from "../../platform/config/fields.ts";
import { releaseHeld } from "../../skills/proposals/release.ts";
import { publish } from "../../skills/publish.ts";
import { readSettings, settingsChanges } from "../../skills/settings.ts";
import { recentApps, startTrialWrite } from "../../skills/trial-state.ts";
import { requireVersion } from "../../skills/versions.ts";
import { OWN_APP } from "../serve.ts";
import { requireTrial, type TrialView, viewTrial } from "./read.ts";

export const trialInput = z
  .strictObject({
    control: versionField,
    candidate: versionField,
    max_days: settingsChanges.shape.trial_days.nullish(),
    max_finals: settingsChanges.shape.trial_finals.nullish(),
  })
  .refine(({ control, candidate }) => control !== candidate, {
    path: ["candidate"],
    error: "must differ from control",
  });

/** Starts a person's trial between any two versions. */
export async function startTrial(
  services: Services,
  skill: string,
  input: z.infer<typeof trialInput>,
  started_by: string,
): Promise<TrialView> {
  const { control, candidate } = input;
  await Promise.all([control, candidate].map((version) => requireVersion(services, skill, version)));
  const settings = await readSettings(services, skill);
  const limits = {
    trial_days: input.max_days ?? settings.trial_days,
    trial_finals: input.max_finals ?? settings.trial_finals,
  };
  // Where no app sends assignments yet, the trial is open to whichever starts to.
  const { sending, ignoring } = await recentApps(services, skill);
  const apps = ignoring.length > 0 && sending.some((app) => app !== OWN_APP) ? sending : null;
  const id = randomId("trial");
  await publish(services, skill, (_live, running) => {
    if (running)
      throw new Problem(409, `A trial of this skill is running. Wait for it, or POST /v1/trials/${running.id}/stop.`);
    return {
      also: () => [startTrialWrite(services.db, { id, skill, control, candidate, started_by, apps }, limits)],
    };
  });
  return viewTrial(services, id);
}

/** Ends a trial without a verdict. The live version stays. */
export async function stopTrial(services: Services, id: string, author: string): Promise<TrialView> {
  const { skill } = await requireTrial(services, id);
  await publish(services, skill, (_live, running) =>
    running?.id === id ? { endTrial: { status: "inconclusive", reason: `Stopped by ${author}.` } } : {},
  );
  await releaseHeld(services, [skill]);
  return viewTrial(services, id);
}
