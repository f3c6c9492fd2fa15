import type { Candidate } from "../../../evals/panel/ballot.ts";
import { askPanel, type Decision } from "../../../evals/panel/panel.ts";
import { fillPlaceholders } from "../../../lib/text/placeholders.ts";
import type { Services } from "../../../platform/config/env.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import type { ModelRoles } from "../../../platform/llm/catalog.ts";
import { findFiles, withFiles } from "../../../skills/files.ts";
import { modelsOf } from "../../../skills/settings.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { findLive } from "../../../skills/versions.ts";
import { type Axes, resolveAxes } from "../axes.ts";
import type { ChallengeInput, InitialisationInput } from "./requests.ts";

/** What a match is played under. */
export interface MatchSetting extends Axes {
  skill: string;
  /** The live version's body with the attached files, or null for a skill without one. */
  prompt: string | null;
  models: ModelRoles;
  judges: number;
  maxTokens: number;
}

export async function readSetting(
  services: Services,
  request: InitialisationInput | ChallengeInput,
): Promise<MatchSetting> {
  const { skill, judges, variables } = request;
  const [axes, live, models, files] = await Promise.all([
    resolveAxes(services, skill, request.type === "initialisation" ? request : {}),
    findLive(services, skill),
    modelsOf(services, skill),
    findFiles(services.db, skill),
  ]);
  return {
    ...axes,
    skill,
    prompt: live ? withFiles(fillPlaceholders(promptOf(live.content), variables ?? {}).text, files) : null,
    models,
    judges,
    maxTokens: request.max_tokens,
  };
}

/** One comparison of two outputs, which the first judge that counts decides. */
export function bout<Name extends string>(
  job: Job,
  key: string,
  { models, axes, judges }: MatchSetting,
  candidates: [Candidate<Name>, Candidate<Name>],
): Promise<Decision<Name>> {
  return askPanel(job, key, { model: models.judge, axes, judges, candidates, rule: "first" });
}
