import type { Case } from "../../../evals/cases.ts";
import { fillPlaceholders } from "../../../lib/text/prompt.ts";
import type { TextBlock } from "../../../platform/llm/request.ts";
import { type AttachedFile, withFiles } from "../../../skills/files.ts";
import { promptOf } from "../../../skills/skill-file.ts";

/** What the model is given for a case: the attached files as they are, then the skill's body, filled in. */
export function systemOf(content: string, testCase: Case, files: AttachedFile[]): string {
  return withFiles(fillPlaceholders(promptOf(content), testCase.variables ?? {}).text, files);
}

/** Cuts a prompt after each of the prefixes that it starts with, and caches it up to there. */
export function cachedBlocks(system: string, prefixes: string[]): TextBlock[] {
  const blocks: TextBlock[] = [];
  let done = 0;
  for (const prefix of prefixes) {
    // The API takes no block of white space alone, and dropping one would change the text.
    const isClean = system.slice(done, prefix.length).trim() !== "" && /^$|\S/.test(system.slice(prefix.length));
    if (!isClean || !system.startsWith(prefix)) continue;
    blocks.push({ text: system.slice(done, prefix.length), cache: true });
    done = prefix.length;
  }
  return [...blocks, { text: system.slice(done) }];
}
