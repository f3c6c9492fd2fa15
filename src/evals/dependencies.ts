// Detects the files, scripts and tools that a skill depends on, by heuristic matching on its text.

import { z } from "zod";
import { escapeRegExp } from "../lib/text/strings.ts";
import { scanLines } from "../skills/markdown-lines.ts";
import { splitSkill } from "../skills/skill-file.ts";

/** The dependencies that a skill lacks when a model runs it without tools or files. The API calls them `needs`. */
export const unmetDependenciesSchema = z
  .object({
    missing_files: z.array(z.string()),
    scripts: z.array(z.string()),
    tools: z.array(z.string()),
  })
  .meta({ id: "Needs", description: "What a skill depends on that Whetstone cannot provide in a run." });
export type UnmetDependencies = z.infer<typeof unmetDependenciesSchema>;

export const NO_UNMET_DEPENDENCIES: UnmetDependencies = { missing_files: [], scripts: [], tools: [] };

const MAX_PATH_LENGTH = 300;
const PATH_TOKEN = /[\p{L}\p{M}\p{N}_./${}<>*~:@%-]+/gu;
// Matches a token up to the end of its file extension, since a Korean or Japanese particle may follow with no space.
const PATH_WITH_EXTENSION = /^.*[^/.]\.[a-z]{1,4}\d?(?![\w/])/i;
/** A variable that stands for the skill's folder at the start of a path, such as {baseDir}/ or $SKILL_DIR/. */
const SKILL_FOLDER_VARIABLE = /^(?:\$?\{\w*(?:skill|base|plugin)\w*\}|\$\w*(?:skill|plugin)\w*)\//i;
const LEADING_CJK_TEXT = /^[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}:]+(?=[a-z.])/iu;
const RESOURCE_FOLDER = /^(?:references?|assets|templates|examples|resources)\//;
const SCRIPT_EXTENSION = /\.(?:py|sh|[cm]?[jt]s|rb|ps1)$/;
const DOCUMENT_EXTENSION = /\.(?:md|txt|json|ya?ml|csv)$/;
// A pattern named *_BEFORE or *_AFTER is matched against the text just before or just after a path.
const RUN_VERB_BEFORE = /\b(?:python3?|node|bash|sh|ruby|run|execute) [`"']?$/i;
const LINK_SYNTAX_BEFORE = /\]\(<?$|^\[[^\]]+\]: $/;
const READ_VERB_BEFORE = /\b(?:read|see|load|consult|follow|refer to)\b[^.|]{0,30}$/i;
/** In Korean and Japanese, "refer to" or "read" comes after the file name. */
const READ_VERB_AFTER = /^[^.|]{0,12}(?:참고|참조|읽|参照|参考)/;
/** A shell code fence, or Claude Code's !`command` syntax. */
const SHELL_BLOCK = /^[ \t]*(?:```|~~~)(?:bash|sh|shell|zsh|console|powershell)\b|(?:^|\s)!`[^`\n]+`/im;
const PROGRAMS = "git|gh|npm|npx|pnpm|yarn|uvx?|pip3?|python3?|node|pytest|cargo|docker|kubectl|curl|grep|rg|jq";
const INLINE_COMMAND = new RegExp(
  String.raw`\b(?:[Rr]un|[Ee]xecute|[Uu]se|with)\b[^.\n\x60]{0,30}\x60(?:\./\w|(?:${PROGRAMS}|make)[ \x60])`,
);
/** A code fence that names no language and whose first line is a command. */
const FENCED_COMMAND = new RegExp(String.raw`^[ \t]*\x60{3}[ \t]*\r?\n[ \t]*(?:\$ )?(?:${PROGRAMS}) `, "m");
const SUBAGENT_INSTRUCTION =
  /\b(?:dispatch|spawn|launch|delegate|use|start|run|send|invoke)\w{0,3}\b[^.\n]{0,60}\bsub-?agents?\b|\b(?:dispatch|spawn)\w{0,3}\b[^.\n]{0,30}\bagents?\b|\bsubagent_type\b|서브 ?에이전트|サブエージェント/i;
/** Table headers are ignored, because a column heading such as "MCP" is not an instruction to use that tool. */
const TABLE_HEADER = /^[ \t]*\|.*\r?\n(?=[ \t]*\|[ :]*-)/gm;
const SCRIPT_FOLDER = /(?:^|\/)(?:scripts|hooks|bin)\//;
/**
 * Matches only a path that is written as code or has a hyphen, because in prose "scripts/tools" can mean "scripts or
 * tools".
 */
const SCRIPT_WITHOUT_EXTENSION =
  /(?:(?<=`|\.\/|\}\/|_DIR\/|^[ \t]{0,12})|(?<![\w/.-])(?=\w+\/\w+[-_]))((?:scripts|bin)\/\w[\w-]{0,100})(?![\w/*{<-]|\.\w)/gm;
const PROMPT_FOLDER = /^(?:agents|prompts)\//;
const WRITE_VERB_BEFORE = /\b(?:write|save|create|output|generate)\w{0,3}\b[^.|]{0,40}$/i;
const NAMED_TOOL =
  /\b(?:MCP|WebFetch|WebSearch|AskUserQuestion|mcp__\w+|(?:Agent|Task|Bash|Read|Write|Edit|Grep|Glob)(?=[`*]{0,2} tool\b))\b/g;

const fileNameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);

/** Attached files (those stored with a skill) have paths in Unicode NFC, without any leading "./" or "../". */
function toAttachmentPath(path: string): string {
  return path.replace(/^(?:\.\.?\/)+/, "").normalize();
}

/** Normalises the paths in a case's `files`, so that they can be compared with the paths of attached files. */
export function toAttachmentPaths(files: string[] = []): string[] {
  return files.map(toAttachmentPath);
}

interface PathMention {
  path: string;
  /** The text just before and just after the path, on the same line. */
  before: string;
  after: string;
  isInCodeOrComment: boolean;
  /** Whether the path is written as relative to the skill's folder, as in ./a.md or {baseDir}/a.md. */
  isRelativeToSkill: boolean;
}

function* pathsIn(body: string): Generator<PathMention> {
  for (const { text: line, isInCodeOrComment } of scanLines(body).lines) {
    for (const { 0: token, index } of line.matchAll(PATH_TOKEN)) {
      if (token.length > MAX_PATH_LENGTH || !token.includes(".")) continue;
      const stripped = token.replace(/^[*<@]+/, "").replace(LEADING_CJK_TEXT, "");
      const path = PATH_WITH_EXTENSION.exec(stripped.replace(SKILL_FOLDER_VARIABLE, ""))?.[0];
      // URLs, globs and files on the user's own machine or in their project are not part of the skill.
      if (!path || /[:${}<>*@]|^[/~]|^\.\w|^www\./.test(path)) continue;
      const end = index + token.indexOf(path) + path.length;
      const after = line.slice(end, end + 40);
      // Skip the text of a Markdown link, which often repeats the file name. The link's target is used instead.
      if (/^`?\]\(/.test(after)) continue;
      yield {
        path: toAttachmentPath(path.replaceAll("%20", " ")),
        before: line.slice(Math.max(0, index - 60), index),
        after,
        isInCodeOrComment,
        isRelativeToSkill: SKILL_FOLDER_VARIABLE.test(stripped) || (!isInCodeOrComment && stripped.startsWith("./")),
      };
    }
  }
}

function toolsIn(frontMatter: string, body: string): string[] {
  // This uses a regex because the front matter of real skills is often not valid YAML.
  const toolsField = /^(?:allowed-)?tools:(.*(?:\r?\n[ \t]*- .*)*)/m.exec(frontMatter)?.[1] ?? "";
  const allowedTools = Array.from(toolsField.matchAll(/([a-z][\w-]*)(?:\([^()]*\))?/gi), ([, name = ""]) => name);
  return [
    ...allowedTools,
    ...([SHELL_BLOCK, INLINE_COMMAND, FENCED_COMMAND].some((pattern) => pattern.test(body)) ? ["Bash"] : []),
    ...(body.replace(TABLE_HEADER, "").match(NAMED_TOOL) ?? []),
    ...(SUBAGENT_INSTRUCTION.test(body) || /^context:[ \t]*fork\b/m.test(frontMatter) ? ["Agent"] : []),
  ];
}

/** The files in a skill's folder that the skill mentions, by path or by a file name that is unique in the folder. */
export function findMentionedFiles(content: string, folderFiles: string[]): string[] {
  const body = splitSkill(content).body.normalize();
  const byName = Map.groupBy(folderFiles, fileNameOf);
  const mentions = (text: string): boolean =>
    body.includes(text) && new RegExp(`(?<![\\w.-])${escapeRegExp(text)}(?![\\w-]|\\.\\w)`).test(body);
  return folderFiles
    .filter((path) => {
      // A name without an extension, such as "test", is usually just a word.
      if (/[./]/.test(path) && mentions(path.normalize())) return true;
      const name = fileNameOf(path);
      return name.includes(".") && name !== "SKILL.md" && byName.get(name)?.length === 1 && mentions(name.normalize());
    })
    .map((path) => path.normalize());
}

/**
 * Finds the scripts, tools and unattached files that a skill relies on, erring towards false positives. `attached`
 * holds the paths of the files that are stored with the skill. `caseFiles` holds the paths that its cases name, and
 * `folderFiles` holds the paths in its folder on disk, if it has one.
 */
export function findUnmetDependencies(
  content: string,
  attached: string[],
  caseFiles: string[] = [],
  folderFiles: string[] = [],
): UnmetDependencies {
  const { head: frontMatter, body } = splitSkill(content);
  const requiredFiles = new Set(toAttachmentPaths(caseFiles));
  const scripts = new Set<string>();
  for (const { path, before, after, isInCodeOrComment, isRelativeToSkill } of pathsIn(body)) {
    // A link inside a code fence is usually part of an example output, and not a reference to one of the skill's files.
    const isLinked = !isInCodeOrComment && LINK_SYNTAX_BEFORE.test(before);
    if (SCRIPT_EXTENSION.test(path) && !RESOURCE_FOLDER.test(path)) {
      if (isLinked || RUN_VERB_BEFORE.test(before) || SCRIPT_FOLDER.test(path)) scripts.add(path);
    } else if (isLinked || RESOURCE_FOLDER.test(path)) {
      requiredFiles.add(path);
    } else if (DOCUMENT_EXTENSION.test(path) && path !== "SKILL.md") {
      const isInSkillFolder =
        (isRelativeToSkill || PROMPT_FOLDER.test(path)) && path.endsWith(".md") && !WRITE_VERB_BEFORE.test(before);
      if (isInSkillFolder || READ_VERB_BEFORE.test(before) || READ_VERB_AFTER.test(after)) requiredFiles.add(path);
    }
  }
  for (const [, path = ""] of body.matchAll(SCRIPT_WITHOUT_EXTENSION)) scripts.add(path);
  // Of the files that the skill merely mentions, only Markdown files count as required. The CLI uploads required files,
  // and a file such as config.json may hold secrets.
  for (const path of findMentionedFiles(content, folderFiles)) {
    if (path.endsWith(".md")) requiredFiles.add(path);
    else if (!RESOURCE_FOLDER.test(path) && (SCRIPT_EXTENSION.test(path) || SCRIPT_FOLDER.test(path)))
      scripts.add(path);
  }
  const attachedPaths = new Set(attached.flatMap((path) => [path, fileNameOf(path)]));
  return {
    missing_files: [...requiredFiles].filter((path) => !attachedPaths.has(path)),
    scripts: [...scripts],
    tools: [...new Set(toolsIn(frontMatter, body))],
  };
}

/** Whether the skill relies on scripts or tools, so that only a run by an agent can measure it properly. */
export function needsAgent({ scripts, tools }: Pick<UnmetDependencies, "scripts" | "tools">): boolean {
  return scripts.length + tools.length > 0;
}

/** Describes the unmet dependencies, one sentence for each kind. */
export function describeUnmetDependencies({ missing_files, scripts, tools }: UnmetDependencies): string[] {
  const lists: [string, string[]][] = [
    ["These files are referenced but not attached", missing_files],
    ["A run cannot execute these scripts", scripts],
    ["A run cannot use these tools", tools],
  ];
  return lists.filter(([, names]) => names.length > 0).map(([heading, names]) => `${heading}: ${names.join(", ")}.`);
}
