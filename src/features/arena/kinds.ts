import type { Job, JobFunction } from "../../platform/jobs/job.ts";
import { runChallenge } from "./champion/challenge.ts";
import { runInitialisation } from "./champion/initialise.ts";
import type { ChallengeInput, InitialisationInput } from "./champion/requests.ts";
import { runDebate } from "./debate.ts";

function runMatch(job: Job, input: InitialisationInput | ChallengeInput): Promise<unknown> {
  return input.type === "challenge" ? runChallenge(job, input) : runInitialisation(job, input);
}

export const arenaKinds: Record<string, JobFunction> = { match: runMatch, debate: runDebate };
