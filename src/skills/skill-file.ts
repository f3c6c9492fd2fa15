// Parses, validates and creates SKILL.md files: YAML front matter followed by a Markdown body, as defined by the Agent
// Skills specification.

import { parseDocument, stringify } from "yaml";
import { normalizeNewlines, splitLines } from "../lib/text/strings.ts";

const FRONT_MATTER_START = /^\uFEFF?---[ \t]*(?:\r\n|\n|\r)/;
const FRONT_MATTER_END = /^(?:---|\.\.\.)[ \t]*(?:\r\n|\n|\r|$)/m;
const YAML_KEY = /^["']?[\p{L}_][\p{L}\p{N}_.-]*["']?[ \t]*:/u;
const SPEC_KEYS = new Set(["name", "description", "license", "compatibility", "metadata", "allowed-tools"]);
const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 1024;
const MAX_COMPATIBILITY_LENGTH = 500;
const RECOMMENDED_MAX_LINES = 500;
const RECOMMENDED_MAX_TOKENS = 5000;
/** A rough estimate. */
const BYTES_PER_TOKEN = 4;
/** Far larger than any real front matter. It bounds the time spent in the YAML parser. */
const MAX_FRONT_MATTER_LENGTH = 16_000;

/**
 * Splits a file into `head + body`. The head holds the byte order mark and the front matter, if the file has them, even
 * if the front matter is invalid YAML.
 */
export function splitSkill(content: string): { head: string; body: string } {
  const end = findFrontMatter(content)?.end ?? (content.startsWith("\uFEFF") ? 1 : 0);
  return { head: content.slice(0, end), body: content.slice(end) };
}

/** The text that a model is given: the body, without the blank lines before it. */
export function promptOf(content: string): string {
  const { body } = splitSkill(content);
  const leadingSpace = body.slice(0, body.search(/[^ \t\r\n]|$/));
  return body.slice(Math.max(leadingSpace.lastIndexOf("\n"), leadingSpace.lastIndexOf("\r")) + 1);
}

/** The skill's description, and a warning for each violation of the Agent Skills specification. */
export function inspectSkillFile(name: string, content: string): { description: string | null; warnings: string[] } {
  const fields = parseFrontMatter(content);
  const warnings = typeof fields === "string" ? [fields] : fieldWarnings(name, fields);
  const description = typeof fields === "string" ? undefined : fields.get("description");
  return {
    description: (typeof description === "string" && description.trim()) || null,
    warnings: [...warnings, ...bodyWarnings(content)],
  };
}

/** Makes a name valid under the specification, and removes the words that Anthropic reserves. May return "". */
export function sanitizeSkillName(name: string, maxLength = MAX_NAME_LENGTH): string {
  const words =
    name
      .toLowerCase()
      .replace(/claude|anthropic/g, " ")
      .match(/[a-z0-9]+/g) ?? [];
  return words.join("-").slice(0, maxLength).replace(/-$/, "");
}

/** Builds a SKILL.md that meets the specification, for any name and description. */
export function newSkillFile(name: string, description: string, body: string): string {
  const safeName = sanitizeSkillName(name) || "skill";
  const summary = description.replace(/[<>\s]+/g, " ").trim() || `Guidelines for ${safeName.replaceAll("-", " ")}.`;
  const fields = {
    name: safeName,
    description: [...summary].slice(0, MAX_DESCRIPTION_LENGTH).join(""),
  };
  // Many agents parse the front matter as YAML 1.1, where a bare `no` or `on` is not a string.
  const yaml = stringify(fields, { lineWidth: 0, version: "1.1" });
  return `---\n${yaml}---\n${body && `\n${body}`}${body === "" || body.endsWith("\n") ? "" : "\n"}`;
}

function findFrontMatter(content: string): { yaml: string; end: number } | undefined {
  const start = FRONT_MATTER_START.exec(content)?.[0].length;
  const closing = start === undefined ? null : FRONT_MATTER_END.exec(content.slice(start));
  if (start === undefined || !closing) return undefined;
  const yaml = content.slice(start, start + closing.index);
  return looksLikeFrontMatter(yaml) ? { yaml, end: start + closing.index + closing[0].length } : undefined;
}

/** Distinguishes front matter, even if it is invalid, from prose between two horizontal rules. */
function looksLikeFrontMatter(block: string): boolean {
  const lines = splitLines(block);
  const nonBlank = lines.filter((line) => line.trim() !== "");
  const [first] = nonBlank;
  if (first === undefined) return true;
  // Prose does not start with ":", "{" or an unclosed "[", so such a block is taken to be YAML.
  if (/^(?:[:{]|\[[^\]]*$)/.test(lines[0] ?? "")) return true;
  const isNameOrDescription = (line: string): boolean => /^\s*["']?(?:name|description)["']?\s*[:=]/.test(line);
  if (isNameOrDescription(nonBlank.find((line) => !line.startsWith("#")) ?? "")) return true;
  // The block ends with a line break, so its last entry in `lines` is always "".
  const hasNoEmptyLine = lines[0] !== "" && lines.indexOf("") === lines.length - 1;
  if (!YAML_KEY.test(first)) return hasNoEmptyLine && lines.some(isNameOrDescription);
  return (
    /^[a-z_"']/.test(first) ||
    lines.some(isNameOrDescription) ||
    nonBlank.every((line) => YAML_KEY.test(line) || /^[\s#-]/.test(line))
  );
}

/** The fields of the front matter, or a warning that explains why they could not be read. */
function parseFrontMatter(content: string): Map<unknown, unknown> | string {
  const yaml = findFrontMatter(content)?.yaml;
  if (yaml === undefined)
    return "There is no front matter. A SKILL.md starts with name and description between two --- lines.";
  if (yaml.length > MAX_FRONT_MATTER_LENGTH)
    return `The front matter is over ${MAX_FRONT_MATTER_LENGTH} characters and was not read.`;
  try {
    const document = parseDocument(`\n${normalizeNewlines(yaml)}`);
    if (document.errors[0]) throw document.errors[0];
    const fields: unknown = document.toJS({ mapAsMap: true }) ?? new Map();
    return fields instanceof Map ? fields : "The front matter is not a set of keys and values.";
  } catch (error) {
    return `The front matter is not valid YAML: ${(error as Error).message.split("\n")[0]?.replace(/:$/, "")}.`;
  }
}

function fieldWarnings(skillName: string, fields: Map<unknown, unknown>): string[] {
  const name = fields.get("name");
  const metadata = fields.get("metadata");
  const unknownKeys = [...fields.keys()].map(String).filter((key) => !SPEC_KEYS.has(key));
  const isValidTextField = (key: string, max = Number.POSITIVE_INFINITY): boolean => {
    const value = fields.get(key);
    return typeof value === "string" && value.trim() !== "" && [...value].length <= max;
  };
  const hasName = typeof name === "string";
  const possibleViolations: [boolean, string][] = [
    [
      !isValidTextField("name", MAX_NAME_LENGTH) || !/^[a-z0-9]+(?:-[a-z0-9]+)*$/.test(String(name)),
      `name must be 1 to ${MAX_NAME_LENGTH} lowercase letters, digits and single hyphens.`,
    ],
    [hasName && name !== skillName, `name in the front matter differs from the skill's name, ${skillName}.`],
    [hasName && /claude|anthropic/i.test(name), 'Anthropic rejects names that contain "claude" or "anthropic".'],
    [
      !isValidTextField("description", MAX_DESCRIPTION_LENGTH),
      `description must be text of 1 to ${MAX_DESCRIPTION_LENGTH} characters.`,
    ],
    [
      isValidTextField("description") && /[<>]/.test(String(fields.get("description"))),
      "description must not contain < or >.",
    ],
    [
      fields.has("compatibility") && !isValidTextField("compatibility", MAX_COMPATIBILITY_LENGTH),
      `compatibility must be text of 1 to ${MAX_COMPATIBILITY_LENGTH} characters.`,
    ],
    [fields.has("license") && !isValidTextField("license"), "license must be text."],
    [
      fields.has("allowed-tools") && !isValidTextField("allowed-tools"),
      "allowed-tools must be names separated by spaces.",
    ],
    [
      fields.has("metadata") && !(metadata instanceof Map && [...metadata].flat().every((v) => typeof v === "string")),
      "metadata must be a map whose keys and values are all text.",
    ],
    [unknownKeys.length > 0, `Validators reject keys that are not in the specification: ${unknownKeys.join(", ")}.`],
  ];
  return possibleViolations.filter(([isViolated]) => isViolated).map(([, warning]) => warning);
}

function bodyWarnings(content: string): string[] {
  const prompt = promptOf(content).trimEnd();
  const lineCount = splitLines(prompt).length;
  const tokens = new TextEncoder().encode(prompt).length / BYTES_PER_TOKEN;
  if (lineCount >= RECOMMENDED_MAX_LINES)
    return [`The body has ${lineCount} lines. Under ${RECOMMENDED_MAX_LINES} is advised.`];
  if (tokens > RECOMMENDED_MAX_TOKENS)
    return [`The body has about ${Math.round(tokens / 100) * 100} tokens. Under ${RECOMMENDED_MAX_TOKENS} is advised.`];
  return [];
}
