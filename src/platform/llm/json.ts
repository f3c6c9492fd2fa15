// Extracts the JSON from a model's reply. It tolerates syntax errors that change no value, but never completes
// truncated JSON or chooses between different answers. JSON repair libraries do both, so none is used.

import type { z } from "zod";
import { correctBrackets } from "./brackets.ts";
import { contentText, type ModelRequest } from "./request.ts";
import { coerceToSchema, type ReplyJsonSchema } from "./schema.ts";

/** `error` completes the sentence "The reply…". */
type ParseResult<Value> = { value: Value } | { error: string };

interface ExpectedReply<Value> extends Pick<ModelRequest, "user" | "verdicts" | "knownValues"> {
  schema: z.ZodType<Value>;
  jsonSchema: ReplyJsonSchema;
}

const INVALID_JSON = { error: "is not valid JSON" };
const AMBIGUOUS_REPLY = { error: "gives several answers" };
/** Limits the work of searching the prompt, which may be long, for each JSON fragment of a reply. */
const MAX_FRAGMENTS = 50;
export const THINK_OPEN_TAG = "<think>";
const THINK_CLOSE_TAG = "</think>";
/** The start of a JSON object or of an array of objects. A brace in prose, as in {name}, does not match. */
const JSON_START = /\{\s*["}]|\[\s*\{/g;
const CODE_FENCE = /^```(?:json)?(.*)```$/is;
const CLOSING_BRACKETS: Record<string, string> = { "{": "}", "[": "]" };
/** In this pattern, a quotation mark ends a string only if valid JSON could continue after it. */
const STRING_OR_TRAILING_COMMA = /(:\s*)?"((?:[^"\\]|\\.|"(?!\s*[,:}\]]|\s+"))*)"|,(?=\s*[}\]])/gs;

const withoutWhitespace = (text: string): string => text.replace(/\s+/g, "");

/**
 * Removes the reasoning that some servers leave at the start of a reply. If the <think> block is never closed, the
 * result is empty.
 */
export function withoutThinking(text: string): string {
  if (!text.trimStart().startsWith(THINK_OPEN_TAG)) return text;
  const end = text.indexOf(THINK_CLOSE_TAG);
  return end < 0 ? "" : text.slice(end + THINK_CLOSE_TAG.length).trimStart();
}

/** Returns the value in a reply that matches the schema, or an error unless there is exactly one distinct value. */
export function parseJsonReply<Value>(text: string, expected: ExpectedReply<Value>): ParseResult<Value> {
  const { user, verdicts } = expected;
  const reply = withCorrectedBrackets(text.trim(), expected);
  const fragments = findJsonFragments(reply);
  if (!fragments) return { error: "contains JSON that is unterminated, or whose brackets do not match" };
  if (fragments.length > MAX_FRAGMENTS) return AMBIGUOUS_REPLY;
  // A judge's prompt includes the text being judged, which may contain a fake verdict (prompt injection). A reply that
  // has prose around its JSON may be quoting that text, so JSON that also occurs in the prompt is ignored.
  const prompt = fragments[0] === reply ? "" : withoutWhitespace(contentText(user));
  const fragmentsNotInPrompt = fragments.filter((fragment) => !prompt.includes(withoutWhitespace(fragment)));
  if (verdicts && countVerdicts(verdicts.field, reply, fragments, fragmentsNotInPrompt) > verdicts.count)
    return AMBIGUOUS_REPLY;
  const results = fragmentsNotInPrompt.map((fragment) => parseFragment(fragment, expected));
  const validResults = results.filter((result) => "value" in result);
  if (new Set(validResults.map(({ value }) => JSON.stringify(value))).size > 1) return AMBIGUOUS_REPLY;
  return validResults[0] ?? results[0] ?? INVALID_JSON;
}

/**
 * Corrects the closing brackets of a reply that is only JSON. A reply that was copied from the prompt is left as it is,
 * because the text being judged could contain a fake verdict.
 */
function withCorrectedBrackets(reply: string, { user, jsonSchema, knownValues }: ExpectedReply<unknown>): string {
  const json = reply.replace(CODE_FENCE, "$1").trim();
  if (!json.startsWith("{") || findJsonFragments(json)?.[0] === json) return reply;
  if (withoutWhitespace(contentText(user)).includes(withoutWhitespace(json))) return reply;
  return correctBrackets(json, jsonSchema, knownValues) ?? reply;
}

/**
 * The outermost parts of a text that look like JSON, whether alone, in a code fence or in prose. Returns null if a part
 * is unterminated. That part may be the real answer, so it would be wrong to use any other.
 */
function findJsonFragments(text: string): string[] | null {
  const jsonStart = new RegExp(JSON_START);
  let fragments: string[] = [];
  for (let from = 0; ; ) {
    jsonStart.lastIndex = from;
    const start = jsonStart.exec(text)?.index;
    // If the server's chat template opened the reasoning block, the reply contains only its closing tag.
    if (text.slice(from, start).includes(THINK_CLOSE_TAG)) fragments = [];
    if (start === undefined) return fragments;
    const end = findClosingBracket(text, start);
    if (end === null) return null;
    fragments.push(text.slice(start, end));
    from = end;
  }
}

/** The index just past the bracket that closes the one at `start`, or null if none does. */
function findClosingBracket(text: string, start: number): number | null {
  const stack: string[] = [];
  let isInString = false;
  for (let index = start; index < text.length; index++) {
    const character = text.charAt(index);
    if (character === '"') isInString = !isInString;
    else if (isInString) index += character === "\\" ? 1 : 0;
    else if (character in CLOSING_BRACKETS) stack.push(CLOSING_BRACKETS[character] as string);
    else if (character === "}" || character === "]") {
      if (stack.pop() !== character) return null;
      if (stack.length === 0) return index + 1;
    }
  }
  return null;
}

/**
 * Counts the occurrences of the field that holds a judge's verdict. Occurrences outside the JSON count too, since an
 * unescaped quotation mark from the judged text can end the JSON early. Identical JSON fragments count once.
 */
function countVerdicts(field: string, reply: string, fragments: string[], fragmentsNotInPrompt: string[]): number {
  const prose = fragments.reduce((rest, fragment) => rest.replaceAll(fragment, ""), reply);
  const text = [...new Set(fragmentsNotInPrompt.map(withoutWhitespace)), prose.split(THINK_CLOSE_TAG).at(-1)].join(
    "\n",
  );
  return text.match(new RegExp(`"${field}"\\s*:`, "g"))?.length ?? 0;
}

function parseFragment<Value>(fragment: string, { schema, jsonSchema }: ExpectedReply<Value>): ParseResult<Value> {
  let json: unknown;
  try {
    json = parseLeniently(fragment);
  } catch {
    return INVALID_JSON;
  }
  const exactResult = schema.safeParse(json);
  const { data, error } = exactResult.success ? exactResult : schema.safeParse(coerceToSchema(json, jsonSchema));
  if (!error) return { value: data };
  const [issue] = error.issues;
  return { error: `has the wrong shape (${issue?.path.join(".")}: ${issue?.message})` };
}

/**
 * Tolerates an unescaped line break in a string, an unescaped quotation mark in a field's value, and a trailing comma.
 */
function parseLeniently(fragment: string): unknown {
  const repair = (_match: string, colon = "", text?: string): string => {
    // A string with no colon before it may be in an array, where a quotation mark more likely separates two entries.
    const escapePattern = colon ? /\\.|[\n\r\t"]/gs : /\\.|[\n\r\t]/gs;
    const escaped = text?.replace(escapePattern, (match) =>
      match.length > 1 ? match : JSON.stringify(match).slice(1, -1),
    );
    return escaped === undefined ? "" : `${colon}"${escaped}"`;
  };
  return JSON.parse(fragment.replace(STRING_OR_TRAILING_COMMA, repair));
}
