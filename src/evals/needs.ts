import { z } from "zod";
import { scanLines } from "../skills/markdown-lines.ts";
import { splitSkill } from "../skills/skill-file.ts";

/** A run only sends text to a model, with no tools or file system. */
export const needsSchema = z
  .object({
    missing_files: z.array(z.string()),
    scripts: z.array(z.string()),
    tools: z.array(z.string()),
  })
  .meta({ id: "Needs", description: "What a skill depends on that Whetstone cannot provide in a run." });
export type SkillNeeds = z.infer<typeof needsSchema>;

const MAX_PATH_LENGTH = 300;
const WORD = /[\p{L}\p{M}\p{N}_./${}<>*~:@%-]+/gu;
// A Korean or Japanese particle may follow the extension with no space.
const PATH = /^.*[^/.]\.[a-z]{1,4}\d?(?![\w/])/i;
const SKILL_FOLDER_VARIABLE = /^(?:\$?\{\w*(?:skill|base|plugin)\w*\}|\$\w*(?:skill|plugin)\w*)\//i;
const UNSPACED_PROSE = /^[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}:]+(?=[a-z.])/iu;
const BUNDLED = /^(?:references?|assets|templates|examples|resources)\//;
const SCRIPT = /\.(?:py|sh|[cm]?[jt]s|rb|ps1)$/;
const DOCUMENT = /\.(?:md|txt|json|ya?ml|csv)$/;
const RUN_BEFORE = /\b(?:python3?|node|bash|sh|ruby|run|execute) [`"']?$/i;
const LINK_BEFORE = /\]\(<?$|^\[[^\]]+\]: $/;
const READ_BEFORE = /\b(?:read|see|load|consult|follow|refer to)\b[^.|]{0,30}$/i;
const READ_AFTER = /^[^.|]{0,12}(?:참고|참조|읽|参照|参考)/;
const SHELL_BLOCK = /^[ \t]*(?:```|~~~)(?:bash|sh|shell|zsh|console|powershell)\b|(?:^|\s)!`[^`\n]+`/im;
const NAMED_TOOL =
  /\b(?:MCP|WebFetch|WebSearch|AskUserQuestion|mcp__\w+|(?:Agent|Task|Bash|Read|Write|Edit|Grep|Glob)(?=[`*]{0,2} tool\b))\b/g;

/** Normalises a path to the form that attached files have, without any leading "./" or "../". */
function toAttachmentPath(path: string): string {
  return path.replace(/^(?:\.\.?\/)+/, "").normalize();
}

function* pathsIn(body: string): Generator<{ path: string; before: string; after: string; quoted: boolean }> {
  for (const { text: line, quoted } of scanLines(body).lines) {
    for (const { 0: word, index } of line.matchAll(WORD)) {
      if (word.length > MAX_PATH_LENGTH || !word.includes(".")) continue;
      const bare = word.replace(/^[*<@]+/, "").replace(UNSPACED_PROSE, "");
      const path = PATH.exec(bare.replace(SKILL_FOLDER_VARIABLE, ""))?.[0];
      // URLs, globs and files on the user's own machine or in their project are not part of the skill.
      if (!path || /[:${}<>*@]|^[/~]|^\.\w|^www\./.test(path)) continue;
      const end = index + word.indexOf(path) + path.length;
      const after = line.slice(end, end + 40);
      // A link's text often repeats the file name, so only its target is used.
      if (/^`?\]\(/.test(after)) continue;
      yield {
        path: toAttachmentPath(path.replaceAll("%20", " ")),
        before: line.slice(Math.max(0, index - 60), index),
        after,
        quoted,
      };
    }
  }
}

function toolsIn(head: string, body: string): string[] {
  // This uses a regex because the front matter of real skills is often not valid YAML.
  const listed = /^(?:allowed-)?tools:(.*(?:\r?\n[ \t]*- .*)*)/m.exec(head)?.[1] ?? "";
  const allowed = Array.from(listed.matchAll(/([a-z][\w-]*)(?:\([^()]*\))?/gi), ([, name = ""]) => name);
  return [...allowed, ...(SHELL_BLOCK.test(body) ? ["Bash"] : []), ...(body.match(NAMED_TOOL) ?? [])];
}

/**
 * Finds the files, scripts and tools that a skill relies on. `attached` lists the paths of its files, and `caseFiles`
 * those that its cases name. It errs towards false positives, which only cause a run to need review.
 */
export function needsOf(content: string, attached: string[], caseFiles: string[] = []): SkillNeeds {
  const { head, body } = splitSkill(content);
  const files = new Set(caseFiles.map(toAttachmentPath));
  const scripts = new Set<string>();
  for (const { path, before, after, quoted } of pathsIn(body)) {
    // A link inside a code fence is an example of output.
    const linked = !quoted && LINK_BEFORE.test(before);
    if (SCRIPT.test(path) && !BUNDLED.test(path)) {
      if (linked || RUN_BEFORE.test(before) || /(?:^|\/)(?:scripts|hooks|bin)\//.test(path)) scripts.add(path);
    } else if (linked || BUNDLED.test(path)) {
      files.add(path);
    } else if (DOCUMENT.test(path) && path !== "SKILL.md" && (READ_BEFORE.test(before) || READ_AFTER.test(after))) {
      files.add(path);
    }
  }
  const present = new Set(attached.flatMap((path) => [path, path.slice(path.lastIndexOf("/") + 1)]));
  return {
    missing_files: [...files].filter((path) => !present.has(path)),
    scripts: [...scripts],
    tools: [...new Set(toolsIn(head, body))],
  };
}

/** Describes the unmet needs, one sentence for each kind. */
export function describeNeeds({ missing_files, scripts, tools }: SkillNeeds): string[] {
  const lists: [string, string[]][] = [
    ["These files are referenced but not attached", missing_files],
    ["A run cannot execute these scripts", scripts],
    ["A run cannot use these tools", tools],
  ];
  return lists.filter(([, names]) => names.length > 0).map(([lead, names]) => `${lead}: ${names.join(", ")}.`);
}
