// Reads and writes the learned-rule lines of a SKILL.md, such as:
// - When channel is "chat": Be brief. (auto: 2027-01-04)
// The "(auto: DATE)" at the end is the date stamp. It marks a line that Whetstone added, and says when.

import { z } from "zod";
import { primaryLanguage } from "../lib/text/strings.ts";
import { dominantLineEnding, LIST_ITEM, type MarkdownLine, scanLines } from "./markdown-lines.ts";
import { splitSkill } from "./skill-file.ts";

const HEADING_BY_LANGUAGE = new Map([
  ["en", "Learned rules"],
  ["ko", "학습된 규칙"],
]);
const DATE_STAMP = /\(auto: (\d{4}-\d{2}-\d{2})\)$/;
const HEADING = /^ {0,3}(#{1,6})[ \t]/;
const HORIZONTAL_RULE = /^ {0,3}(?:(?:-[ \t]*){3,}|(?:\*[ \t]*){3,}|_{3,}|={3,})$/;

/** The rules that Whetstone wrote into a skill, even if they have since been moved within the file. */
export function learnedRules(content: string): { text: string; date: string }[] {
  return scanLines(splitSkill(content).body).lines.flatMap((line) => parseRuleLine(line) ?? []);
}

/** Adds a line for the rule, and the section heading if it is missing. All other bytes are preserved. */
export function addLearnedRule(content: string, rule: string, options: { date: string; language: string }): string {
  const { head: frontMatter, body } = splitSkill(content);
  const { lines, missingCloser } = scanLines(body);
  const eol = dominantLineEnding(content);
  const text = withDateStamp(rule.replace(/[\s\u0085]+/g, " ").trim(), options.date);
  const insertion = findInsertionPoint(lines);
  if (insertion) {
    const item = LIST_ITEM.exec(insertion.referenceLine.text);
    const prefix = item
      ? nextListMarker(item)
      : parseRuleLine(insertion.referenceLine)
        ? ""
        : `${eol}${commonListMarker(lines)} `;
    return frontMatter + body.slice(0, insertion.offset) + eol + prefix + text + body.slice(insertion.offset);
  }
  const title = HEADING_BY_LANGUAGE.get(primaryLanguage(options.language)) ?? HEADING_BY_LANGUAGE.get("en");
  // Before the heading: end the file's last line, close any open code fence or comment, and leave a blank line.
  const addedLines = [
    ...(/^\uFEFF?$|[\r\n]$/.test(content.slice(-2)) ? [] : [""]),
    ...(missingCloser ? [missingCloser] : []),
    ...(missingCloser || (lines.at(-1)?.text ?? frontMatter).trim() ? [""] : []),
    `${sectionHeadingMarker(lines)} ${title}`,
    "",
    `${commonListMarker(lines)} ${text}`,
  ];
  return content + addedLines.join(eol) + eol;
}

/**
 * Removes a rule's line if it is present, and the heading if nothing else is under it. All other bytes are preserved.
 */
export function removeLearnedRule(content: string, rule: string): string {
  const { head: frontMatter, body } = splitSkill(content);
  const lines = scanLines(body).lines.filter(({ text }) => text.trim() !== "");
  const index = lines.findIndex((candidate) => parseRuleLine(candidate)?.text === rule);
  const [twoAbove, oneAbove, line, next] = [-2, -1, 0, 1].map((offset) => lines[index + offset]);
  if (!line) return content;
  const isLastInSection = !next || (oneAbove && headingLevel(next) <= headingLevel(oneAbove));
  if (oneAbove && isLearnedRulesHeading(oneAbove.text) && isLastInSection) {
    if (next) return frontMatter + body.slice(0, startOf(oneAbove)) + body.slice(startOf(next));
    // A skill cannot be empty, so a heading with nothing above it stays.
    if (twoAbove) return frontMatter + body.slice(0, twoAbove.end) + body.slice(line.end);
  }
  const [above, below] = [body.slice(0, startOf(line)), body.slice(line.end)];
  return frontMatter + (below === "" ? above.replace(/\r?\n$|\r$/, "") : above + below.replace(/^\r?\n|^\r/, ""));
}

const startOf = ({ text, end }: MarkdownLine): number => end - text.length;

/** Infinity for a line that is not a heading. */
const headingLevel = ({ text }: MarkdownLine): number => HEADING.exec(text)?.[1]?.length ?? Infinity;

/** Replaces a rule's words, and keeps its list marker and date stamp. All other bytes are preserved. */
export function rewordLearnedRule(content: string, rule: string, wording: string): string {
  const { head: frontMatter, body } = splitSkill(content);
  const line = scanLines(body).lines.find((candidate) => parseRuleLine(candidate)?.text === rule);
  if (!line) return content;
  const start = startOf(line) + line.text.indexOf(rule, LIST_ITEM.exec(line.text)?.[0].length);
  return frontMatter + body.slice(0, start) + wording + body.slice(start + rule.length);
}

/** A rule followed by its date stamp, as it appears in the file. */
export function withDateStamp(rule: string, date: string): string {
  return `${rule} (auto: ${date})`;
}

/** Removes the list marker and date stamp from a rule that a person typed or copied from a diff. */
export function stripRuleMarkup(input: string): string {
  const line = input.replace(/[\s\u0085]+/g, " ").trim();
  return line.replace(LIST_ITEM, "").replace(DATE_STAMP, "").trim();
}

function parseRuleLine(line: MarkdownLine): { text: string; date: string } | undefined {
  const trimmed = line.text.trimEnd();
  const stamp = line.isInCodeOrComment ? null : DATE_STAMP.exec(trimmed);
  const text = stamp && trimmed.slice(0, stamp.index).replace(LIST_ITEM, "").trim();
  return text && stamp[1] ? { text, date: stamp[1] } : undefined;
}

/**
 * The offset at which to insert a new rule, and the line whose list format the rule copies (`referenceLine`). The rule
 * goes under the "Learned rules" heading. If a person has renamed that heading, the rule goes in the section in which
 * the highest fraction of lines are learned rules.
 */
function findInsertionPoint(lines: MarkdownLine[]): { referenceLine: MarkdownLine; offset: number } | undefined {
  const sections: MarkdownLine[][] = [[]];
  for (const line of lines) {
    if (!line.isInCodeOrComment && HEADING.test(line.text)) sections.push([]);
    if (!line.isInCodeOrComment && line.text.trim()) sections.at(-1)?.push(line);
  }
  const ruleFraction = (section: MarkdownLine[]): number =>
    section.filter(parseRuleLine).length / Math.max(section.length, 1);
  const section =
    sections.findLast(([first]) => first && isLearnedRulesHeading(first.text)) ??
    sections
      .filter((candidate) => ruleFraction(candidate) > 0)
      .sort((a, b) => ruleFraction(a) - ruleFraction(b))
      .at(-1);
  const referenceLine =
    section?.findLast(parseRuleLine) ??
    section?.findLast(({ text }) => /^\S/.test(text) && !HORIZONTAL_RULE.test(text)) ??
    section?.[0];
  if (!referenceLine) return undefined;
  // Lines with a deeper indent continue the reference line, so the rule goes after them.
  const linesBelow = lines.slice(lines.indexOf(referenceLine) + 1).filter(({ text }) => text.trim() !== "");
  const blockEnd = linesBelow.findIndex(({ text }) => text.search(/\S/) <= referenceLine.text.search(/\S/));
  return {
    referenceLine,
    offset: (
      linesBelow
        .slice(0, blockEnd < 0 ? undefined : blockEnd)
        .findLast(({ isInCodeOrComment }) => !isInCodeOrComment) ?? referenceLine
    ).end,
  };
}

function isLearnedRulesHeading(text: string): boolean {
  const title = text
    .replace(/[^\p{L} ]/gu, "")
    .trim()
    .normalize()
    .toLowerCase();
  return HEADING.test(text) && [...HEADING_BY_LANGUAGE.values()].some((heading) => heading.toLowerCase() === title);
}

function nextListMarker([, indent, marker = "-", space]: RegExpExecArray): string {
  return indent + marker.replace(/\d+/, (number) => String(Number(number) + 1)) + space;
}

/** The file's most common bullet. Numbered lists are usually steps, so a number is used only as a last resort. */
function commonListMarker(lines: MarkdownLine[]): string {
  const markers = lines.flatMap(({ text, isInCodeOrComment }) =>
    isInCodeOrComment || HORIZONTAL_RULE.test(text) ? [] : (LIST_ITEM.exec(text)?.[2] ?? []),
  );
  const bullets = Map.groupBy(
    markers.filter((marker) => marker.length === 1),
    (marker) => marker,
  );
  return [...bullets].sort((a, b) => b[1].length - a[1].length)[0]?.[0] ?? markers[0]?.replace(/\d+/, "1") ?? "-";
}

/** The heading marker for a new section: "##", unless the file has several headings and they all use "#". */
function sectionHeadingMarker(lines: MarkdownLine[]): string {
  const levels = lines.flatMap(({ text, isInCodeOrComment }) =>
    isInCodeOrComment ? [] : (HEADING.exec(text)?.[1] ?? []),
  );
  return levels.length > 1 && levels.every((level) => level === "#") ? "#" : "##";
}

/** A context tag that limits when a rule applies. */
export const conditionSchema = z.object({ key: z.string(), value: z.string() });
export type Condition = z.infer<typeof conditionSchema>;

const QUOTED_VALUE = String.raw`("(?:[^"\\\n]|\\.){1,400}")`;
/** Matches the prefix that `withCondition` writes, in English or Korean. Captures the list marker, key and value. */
const CONDITION_PREFIX = new RegExp(
  String.raw`^([ \t]*(?:[-*+]|\d+[.)])[ \t]+)?(?:When ([^"\n]{1,200}?) is ${QUOTED_VALUE}|([^"\n]{1,200}?) 값이 ${QUOTED_VALUE}일 때): `,
);

/** Prefixes a rule with its condition. */
export function withCondition(rule: string, { key, value }: Condition, language: string): string {
  const [name, quoted] = [key.replaceAll('"', "'"), JSON.stringify(value)];
  return primaryLanguage(language) === "ko"
    ? `${name} 값이 ${quoted}일 때: ${rule}`
    : `When ${name} is ${quoted}: ${rule}`;
}

/** Splits a rule or a line into its condition, if it has one, and the rest. */
export function splitCondition(line: string): { unconditionalText: string; condition: Condition | null } {
  const match = CONDITION_PREFIX.exec(line);
  if (!match) return { unconditionalText: line, condition: null };
  const [prefix, marker = "", ...groups] = match;
  const [key = "", quoted = ""] = groups.filter(Boolean);
  const value = quoted.slice(1, -1).replace(/\\(.)/g, "$1");
  return { unconditionalText: marker + line.slice(prefix.length), condition: { key, value } };
}

/**
 * Resolves conditional rules for a known context. A matching rule loses its condition prefix, and a non-matching rule
 * is removed. If the context lacks the rule's tag, the rule is left for the model to apply.
 */
export function resolveForContext(text: string, context: Record<string, string>): string {
  return text.replace(/[^\r\n]+(?:\r\n|\n|\r)?/g, (line) => {
    const { unconditionalText, condition } = line.includes("(auto: ")
      ? splitCondition(line)
      : { unconditionalText: line, condition: null };
    if (!condition || !Object.hasOwn(context, condition.key)) return line;
    return context[condition.key] === condition.value ? unconditionalText : "";
  });
}

/** `resolveForContext` for a context whose only tag is `condition`. */
export function resolveForCondition(text: string, condition: Condition | null): string {
  return condition ? resolveForContext(text, { [condition.key]: condition.value }) : text;
}

/** Whether a line is a rule that Whetstone added, which it marks with "(auto: …)". */
export function isLearnedRule(line: string): boolean {
  return line.includes("(auto: ") && learnedRules(line).length > 0;
}
