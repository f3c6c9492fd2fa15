// Turns the flags of `eval` into a request. The request includes the skill's text, so nothing has to be pushed first.

import type { Input } from "../../client/index.ts";
import type { Case } from "../../evals/cases.ts";
import { casePaths } from "../../evals/needs.ts";
import { byteLength } from "../../platform/config/fields.ts";
import { type AttachedFile, FILE_LIMITS, filePathField } from "../../skills/attached-file.ts";
import { type AgentFlags, type AgentSetup, caseFileDigests, type LocalEvals } from "../agents/setup.ts";

import type { SkillFolder } from "../files/skill-folder.ts";
import { CliError, printWarning } from "../output.ts";
import { needsOfFolder, readAttachable, unsentFileWarnings } from "../sync/companions.ts";

export type EvalRequestBody = NonNullable<Input<"POST /skills/{name}/eval">["body"]>;

export interface EvalFlags extends AgentFlags {
  skill?: string;
  checklist?: string;
  cases?: string;
  testInput?: string[];
  minScore?: number;
  against?: string;
  withoutSkill?: boolean;
  repeats?: number;
  cache?: boolean;
  modelJudge?: string;
  budget?: number;
  markdown?: string;
  junit?: string;
  resume?: string;
}

export function buildEvalRequest(
  skill: SkillFolder,
  against: SkillFolder | undefined,
  evals: LocalEvals,
  agent: AgentSetup | null,
  flags: EvalFlags,
): EvalRequestBody {
  const cases = evals.cases ?? [];
  const skillFields = (copy: SkillFolder, variant: "candidate" | "against") => {
    const content = copy.read();
    if (content.trim() === "")
      throw new CliError(`${copy.displayPath()} is empty. To compare with no skill, use --without-skill.`);
    if (agent) return { content, folder_digest: agent.digests[variant] };
    return { content, files: filesToSend(content, copy, skill, cases) };
  };
  return {
    ...skillFields(skill, "candidate"),
    against: against && skillFields(against, "against"),
    without_skill: flags.withoutSkill,
    ...evals,
    min_score: flags.minScore,
    repeats: flags.repeats,
    cache: flags.cache,
    budget_usd: flags.budget,
    models: { execute: agent ? undefined : flags.modelExecute, judge: flags.modelJudge },
    ...(agent && { agent: agent.options, max_runs: flags.maxRuns, file_digests: caseFileDigests(skill, cases) }),
  };
}

/**
 * Reads the text files that this copy of the skill refers to, and the files that the cases name. Missing files are
 * skipped, since the server reports them.
 */
function filesToSend(content: string, copy: SkillFolder, skill: SkillFolder, cases: Case[]): AttachedFile[] {
  const sources = new Map<string, SkillFolder>();
  // A standalone file is treated as another version of this skill's text, so it uses this skill's other files.
  const owner = copy.hasOwnFolder ? copy : skill;
  for (const path of needsOfFolder(owner, content).missing_files) sources.set(path, owner);
  for (const path of casePaths(cases.flatMap(({ files = [] }) => files))) sources.set(path, skill);

  if (copy === skill) for (const warning of unsentFileWarnings(skill, content, cases)) printWarning(warning);
  const files: AttachedFile[] = [];
  let bytes = 0;
  for (const [path, folder] of sources) {
    if (!folder.has(path)) continue;
    try {
      const text = readAttachable(folder, path) ?? "";
      if (!filePathField.safeParse(path).success)
        throw new Error(`${folder.displayPath(path)} has a name that cannot be sent.`);
      if (files.length >= FILE_LIMITS.files || bytes + byteLength(text) > FILE_LIMITS.bytes)
        throw new Error(`${folder.displayPath(path)} does not fit within the limit on a skill's files.`);
      bytes += byteLength(text);
      files.push({ path, content: text });
    } catch (error) {
      printWarning(`Skipped: ${(error as Error).message}`);
    }
  }
  // Sort in the order that the server uses for attached files, so that the prompt is the same whether or not the skill
  // was pushed.
  return files.sort((a, b) => (a.path < b.path ? -1 : 1));
}
