import { captureDrafts } from "../drafts/capture.ts";
import { servePrompt } from "../drafts/serve.ts";
import { describeNeeds, needsOf } from "../judging/needs.ts";
import { findFiles } from "../judging/store/files.ts";
import type { Job } from "../runner/job.ts";
import type { Services } from "../services.ts";
import { fenceAll } from "../text/fence.ts";
import { stableId } from "../text/hash.ts";
import { fillPlaceholders } from "../text/placeholders.ts";
import { type Briefing, describeBriefing, describeSeed, wordsOf } from "./briefing.ts";
import type { TaskInput } from "./input.ts";
import type { Specification } from "./seed.ts";
import { stage } from "./stage.ts";

const DEFAULT_MAX_TOKENS = 8000;

const INSTRUCTION = `Do what the request asks. The seed is a specification made from it: meet its constraints and criteria,
and where the two differ, follow the person's own words. Invent no facts. Reply with the finished text alone,
in the language that the request asks for, or else in its own.`;

export interface Written {
  result: string;
  /** Where the task names a skill: the draft that holds the result, and the version that wrote it. */
  draft_id: string | null;
  skill_version: number | null;
  /** What the skill counts on and did not get. */
  warnings: string[];
}

interface Guidelines {
  system: string;
  version: number;
  assignment: string;
  warnings: string[];
}

async function readGuidelines(
  services: Services,
  skill: string,
  { variables, author, context }: TaskInput,
): Promise<Guidelines> {
  const [{ prompt, version, assignment }, files] = await Promise.all([
    servePrompt(services, skill, { author, context }),
    findFiles(services.db, skill),
  ]);
  const { text, unfilled } = fillPlaceholders(prompt, variables ?? {});
  const attached = files.map(({ path, content }) => `Attached file ${path}:\n${fenceAll({ file: content })}`);
  const paths = files.map(({ path }) => path);
  const warnings = describeNeeds(needsOf(prompt, paths));
  if (unfilled.length > 0) warnings.push(`These placeholders have no value in variables: ${unfilled.join(", ")}.`);
  return { system: [...attached, text].join("\n\n"), version, assignment, warnings };
}

export interface Executing {
  model: string;
  input: TaskInput;
  briefing: Briefing;
  seed: Specification;
}

/** Writes the result, once. With a skill it becomes a draft, so that the person's final feeds learning. */
export async function execute(job: Job, { model, input, briefing, seed }: Executing): Promise<Written> {
  const { skill, author, context } = input;
  // The skill is read here, since an interview or an outage can last longer than a version.
  const { result, guidelines } = await stage(job, "execute", async (key) => {
    const guidelines = skill ? await job.step(`${key}:skill`, () => readGuidelines(job, skill, input)) : null;
    const result = await job.ask(key, {
      purpose: "execute",
      model,
      system: guidelines?.system.trim(),
      user: `${describeBriefing(briefing, { seed: describeSeed(seed) })}\n${INSTRUCTION}`,
      maxTokens: input.max_tokens ?? DEFAULT_MAX_TOKENS,
    });
    return { result, guidelines };
  });
  if (!skill || !guidelines) return { result, draft_id: null, skill_version: null, warnings: [] };

  const { version, assignment, warnings } = guidelines;
  const id = await stableId("draft", job.id);
  const draft = { id, skill, ai_draft: result, input: wordsOf(briefing), version, assignment, author, context };
  await job.step("draft", () => captureDrafts(job, [draft]));
  return { result, draft_id: id, skill_version: version, warnings };
}
