// Resolves an eval's options into the texts, cases and models that it uses.

import { and, desc, eq } from "drizzle-orm";
import { modelOrAgent, type SkillVariant } from "../../evals/agent.ts";
import { usesJudge, validateRunnable } from "../../evals/runnable.ts";
import { type EvalSuite, loadEvalSuite } from "../../evals/store.ts";
import type { Services } from "../../platform/config/env.ts";
import { versions } from "../../platform/db/schema/skills.ts";
import type { AttachedFile } from "../../skills/attached-file.ts";
import { modelsForSkill } from "../../skills/settings.ts";
import { requireLiveVersion, requireVersion } from "../../skills/versions.ts";
import type { EvalOptions, SkillTextOptions } from "./options.ts";

/** One of the texts that an eval runs. `variant` says which: the text being evaluated, or one it is compared with. */
export interface SkillText {
  variant: SkillVariant;
  version: number | null;
  content: string;
  files: AttachedFile[];
  /** If an agent runs the skill, a hash of the other files in the skill's folder. */
  folderDigest: string | null;
}

/** Everything that an eval runs, with stored settings and defaults applied. */
export interface EvalSetup extends Pick<EvalSuite, "checklist" | "cases"> {
  /** The text that is being evaluated. */
  candidate: SkillText;
  /** The texts that the candidate is compared with: another text of the skill, no skill at all, or both. */
  baselines: SkillText[];
  /**
   * `execute` is the model or agent that runs the skill. `judge` is null if every check is mechanical. If no model
   * provider is set up, the agent is also the default judge.
   */
  models: { execute: string; judge: string | null };
  warnings: string[];
}

/** Throws if the cases cannot be scored. */
export async function resolveEvalSetup(services: Services, skill: string, options: EvalOptions): Promise<EvalSetup> {
  const [stored, { write: writeModel, judge: judgeModel }] = await Promise.all([
    loadEvalSuite(services.db, skill),
    modelsForSkill(services, skill),
  ]);
  const { agent, against } = options;
  // An agent reads the files from the skill's folder, so none are attached.
  const files = agent ? [] : (options.files ?? stored.files);
  const suite = { checklist: options.checklist ?? stored.checklist, cases: options.cases ?? stored.cases, files };

  const resolveText = async (variant: SkillVariant, text: SkillTextOptions): Promise<SkillText> => ({
    variant,
    ...(await findText(services, skill, text)),
    files: agent ? [] : (text.files ?? files),
    folderDigest: text.folder_digest ?? null,
  });
  const candidate = await resolveText("candidate", options);
  const { warnings } = validateRunnable({ skill, content: candidate.content }, suite, agent ? "agent" : "text");
  const baselines = against ? [await resolveText("against", against)] : [];
  if (options.without_skill)
    baselines.push({ variant: "without_skill", version: null, content: "", files, folderDigest: null });

  const models = {
    execute: agent?.name ?? options.models?.execute ?? writeModel,
    judge: usesJudge(suite) ? (options.models?.judge ?? modelOrAgent(services.env, judgeModel, agent)) : null,
  };
  return { checklist: suite.checklist, cases: suite.cases, candidate, baselines, models, warnings };
}

/** If `content` is given, the returned `version` is the newest stored version with identical content, or null. */
async function findText(
  services: Services,
  skill: string,
  { version, content }: SkillTextOptions,
): Promise<Pick<SkillText, "version" | "content">> {
  if (!content) {
    const stored = await (version ? requireVersion(services, skill, version) : requireLiveVersion(services, skill));
    return { version: stored.version, content: stored.content };
  }
  const [identical] = await services.db
    .select({ version: versions.version })
    .from(versions)
    .where(and(eq(versions.skill, skill), eq(versions.content, content)))
    .orderBy(desc(versions.version))
    .limit(1);
  return { version: identical?.version ?? null, content };
}
