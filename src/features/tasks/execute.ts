import { captureDrafts } from "../../drafts/capture.ts";
import { Problem } from "../../lib/errors.ts";
import { stableId } from "../../lib/text/hash.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { ModelError } from "../../platform/llm/request.ts";
import { type Briefing, describeBriefing, describeSeed, wordsOf } from "./briefing.ts";
import { type Guidelines, refreshGuidelines } from "./guidelines.ts";
import type { TaskInput } from "./input.ts";
import type { Specification } from "./seed.ts";
import { stage } from "./stage.ts";

const DEFAULT_MAX_TOKENS = 8000;

const INSTRUCTION = `Do what the request asks, with the answers of any interview. A history is material from earlier tasks, which it builds on.
The seed is a specification made from all this: meet its constraints and criteria, and where it differs from the
person's own words, follow those. Invent no facts. Reply with the finished text alone,
in the language that the request asks for, or else in its own.`;

export interface Written {
  result: string;
  /** Where the task names a skill: the draft that holds the result, and the version that wrote it. */
  draft_id: string | null;
  skill_version: number | null;
  warnings: string[];
}

export interface Executing {
  model: string;
  input: TaskInput;
  briefing: Briefing;
  seed: Specification;
  /** As the interview and the seed saw them. */
  guidelines: Guidelines | null;
}

function explainCut(error: unknown): never {
  if (!(error instanceof ModelError && error.kind === "cut")) throw error;
  throw new Problem(
    502,
    `${error.message} Resume the job to give it more room, or send a follow-up that asks for less.`,
  );
}

/** Writes the result, once. With a skill it becomes a draft, so that the person's final feeds learning. */
export async function execute(job: Job, { model, input, briefing, seed, guidelines }: Executing): Promise<Written> {
  const maxTokens = input.max_tokens ?? DEFAULT_MAX_TOKENS;
  const { result, served } = await stage(job, "execute", async (key) => {
    const served = guidelines && (await job.step(`${key}:skill`, () => refreshGuidelines(job, guidelines, input)));
    const user = `${describeBriefing(briefing, { seed: describeSeed(seed) })}\n${INSTRUCTION}`;
    const result = await job.ask(key, { purpose: "execute", model, system: served?.system, user, maxTokens });
    return { result, served };
  }).catch(explainCut);
  if (!served) return { result, draft_id: null, skill_version: null, warnings: [] };

  const { skill, version, assignment, warnings } = served;
  const { author, context } = input;
  const id = await stableId("draft", job.id);
  const draft = { id, skill, ai_draft: result, input: wordsOf(briefing), version, assignment, author, context };
  await job.step("draft", () => captureDrafts(job, [draft]));
  return { result, draft_id: id, skill_version: version, warnings };
}
