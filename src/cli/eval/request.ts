// Builds the API request for `whetstone eval` from its flags. The request includes the skill's text, so nothing has to
// be pushed first.

import type { Input } from "../../client/index.ts";
import type { Case } from "../../evals/cases.ts";
import { toAttachmentPaths } from "../../evals/dependencies.ts";
import { byteLength } from "../../platform/config/fields.ts";
import { type AttachedFile, FILE_LIMITS, filePathField } from "../../skills/attached-file.ts";
import { type AgentFlags, type AgentSetup, caseFileDigests, type LocalEvals } from "../agents/setup.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { CliError, printWarning } from "../output.ts";
import { findSkillDependencies, readFileToAttach, unsentFileWarnings } from "../sync/companions.ts";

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
  comparisonSkill: SkillFolder | undefined,
  evalSuite: LocalEvals,
  agent: AgentSetup | null,
  flags: EvalFlags,
): EvalRequestBody {
  const cases = evalSuite.cases ?? [];
  // The variant `candidate` is the skill being evaluated, and `against` is the skill that it is compared with.
  const buildVariantFields = (variantSkill: SkillFolder, variant: "candidate" | "against") => {
    const content = variantSkill.read();
    if (content.trim() === "")
      throw new CliError(`${variantSkill.displayPath()} is empty. To compare with no skill, use --without-skill.`);
    if (agent) return { content, folder_digest: agent.folderDigests[variant] };
    return { content, files: readFilesToSend(content, variantSkill, skill, cases) };
  };
  return {
    ...buildVariantFields(skill, "candidate"),
    against: comparisonSkill && buildVariantFields(comparisonSkill, "against"),
    without_skill: flags.withoutSkill,
    ...evalSuite,
    min_score: flags.minScore,
    repeats: flags.repeats,
    cache: flags.cache,
    budget_usd: flags.budget,
    models: { execute: agent ? undefined : flags.modelExecute, judge: flags.modelJudge },
    ...(agent && { agent: agent.identity, max_runs: flags.maxRuns, file_digests: caseFileDigests(skill, cases) }),
  };
}

/**
 * Reads the text files that `variantSkill` refers to, and the files that the cases name. `variantSkill` is either
 * `skill` or the skill that --against names. Missing files are skipped silently, since the server warns about them.
 */
function readFilesToSend(
  content: string,
  variantSkill: SkillFolder,
  skill: SkillFolder,
  cases: Case[],
): AttachedFile[] {
  const foldersByPath = new Map<string, SkillFolder>();
  // If --against names a standalone Markdown file, that file is treated as another version of `skill`, so the files
  // that it refers to are read from the folder of `skill`.
  const sourceFolder = variantSkill.hasOwnFolder ? variantSkill : skill;
  const { referencedPaths } = findSkillDependencies(sourceFolder, content);
  for (const path of referencedPaths) foldersByPath.set(path, sourceFolder);
  for (const path of toAttachmentPaths(cases.flatMap(({ files = [] }) => files))) foldersByPath.set(path, skill);

  if (variantSkill === skill) for (const warning of unsentFileWarnings(skill, content, cases)) printWarning(warning);
  const files: AttachedFile[] = [];
  let totalBytes = 0;
  for (const [path, folder] of foldersByPath) {
    if (!folder.hasFile(path)) continue;
    try {
      const text = readFileToAttach(folder, path) ?? "";
      if (!filePathField.safeParse(path).success)
        throw new Error(`${folder.displayPath(path)} has a name that cannot be sent.`);
      if (files.length >= FILE_LIMITS.files || totalBytes + byteLength(text) > FILE_LIMITS.bytes)
        throw new Error(`${folder.displayPath(path)} does not fit within the limit on a skill's files.`);
      totalBytes += byteLength(text);
      files.push({ path, content: text });
    } catch (error) {
      printWarning(`Skipped: ${(error as Error).message}`);
    }
  }
  // Sort in the order that the server uses for attached files, so that the prompt is the same whether or not the skill
  // was pushed.
  return files.sort((a, b) => (a.path < b.path ? -1 : 1));
}
