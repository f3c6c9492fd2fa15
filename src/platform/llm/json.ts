import type { z } from "zod";
import { type ModelRequest, textOf } from "./request.ts";
import { fitToShape, outputFormatOf, type Shape } from "./schema.ts";

export const THINKING_END = "</think>";
/** Where a JSON object, or a list of objects, begins. A brace in prose, as in {name}, does not match. */
const OPENING = /\{\s*["}]|\[\s*\{/g;
const CLOSING_FOR: Record<string, string> = { "{": "}", "[": "]" };

/** A reply without the reasoning that some servers leave at its start. Reasoning that never ends leaves nothing. */
export function withoutThinking(text: string): string {
  if (!text.trimStart().startsWith("<think>")) return text;
  const end = text.indexOf(THINKING_END);
  return end < 0 ? "" : text.slice(end + THINKING_END.length).trimStart();
}

/** The place just past the bracket that closes the one at `start`, or null if none does. */
function endOf(text: string, start: number): number | null {
  const awaited: string[] = [];
  let isInString = false;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '"') isInString = !isInString;
    else if (isInString) at += character === "\\" ? 1 : 0;
    else if (character in CLOSING_FOR) awaited.push(CLOSING_FOR[character] as string);
    else if (character === "}" || character === "]") {
      if (awaited.pop() !== character) return null;
      if (awaited.length === 0) return at + 1;
    }
  }
  return null;
}

/**
 * The outermost pieces of a text that look like JSON, whether they stand alone, in a code fence or in prose. Null if
 * one of them never closes: neither its inner parts nor what came before it can stand in for it.
 */
export function jsonPassages(text: string): string[] | null {
  const opening = new RegExp(OPENING);
  let passages: string[] = [];
  for (let from = 0; ; ) {
    opening.lastIndex = from;
    const start = opening.exec(text)?.index;
    // Where the server's chat template opened the reasoning, only its end shows in the reply.
    if (text.slice(from, start).includes(THINKING_END)) passages = [];
    if (start === undefined) return passages;
    const end = endOf(text, start);
    if (end === null) return null;
    passages.push(text.slice(start, end));
    from = end;
  }
}

/** Only a quotation mark that JSON could go on from ends a string. */
const STRING_OR_LAST_COMMA = /(:\s*)?"((?:[^"\\]|\\.|"(?!\s*[,:}\]]|\s+"))*)"|,(?=\s*[}\]])/gs;

/**
 * Parses a passage, forgiving the slips that change no value: a bare line break in a string, a bare quotation mark
 * in a field's text, and a comma too many.
 */
export function parsePassage(passage: string): unknown {
  const mended = (_found: string, colon = "", text?: string): string => {
    // In a list, such a mark more likely stands between two entries.
    const bare = colon ? /\\.|[\n\r\t"]/gs : /\\.|[\n\r\t]/gs;
    const escaped = text?.replace(bare, (found) => (found.length > 1 ? found : JSON.stringify(found).slice(1, -1)));
    return escaped === undefined ? "" : `${colon}"${escaped}"`;
  };
  return JSON.parse(passage.replace(STRING_OR_LAST_COMMA, mended));
}

/** `fault` ends the sentence "The reply…". */
export type Reading<Value> = { value: Value } | { fault: string };

const NO_JSON = { fault: "is not valid JSON" };
const SEVERAL = { fault: "gives several answers" };
/** Each one is looked for in the prompt, which may be long. */
const MAX_PASSAGES = 50;
const squeezed = (text: string): string => text.replace(/\s+/g, "");

/** Over the whole reply, since a copied text can end its JSON early. An answer that is repeated counts once. */
function countVerdicts(field: string, reply: string, passages: string[], own: string[]): number {
  const prose = passages.reduce((rest, passage) => rest.replaceAll(passage, ""), reply);
  const said = [...new Set(own.map(squeezed)), prose.split(THINKING_END).at(-1)].join("\n");
  return said.match(new RegExp(`"${field}"\\s*:`, "g"))?.length ?? 0;
}

function readPassage<Value>(schema: z.ZodType<Value>, passage: string): Reading<Value> {
  let json: unknown;
  try {
    json = parsePassage(passage);
  } catch {
    return NO_JSON;
  }
  const asItIs = schema.safeParse(json);
  const { data, error } = asItIs.success ? asItIs : schema.safeParse(fitToShape(json, outputFormatOf(schema).schema));
  if (!error) return { value: data };
  const [issue] = error.issues;
  return { fault: `has the wrong shape (${issue?.path.join(".")}: ${issue?.message})` };
}

/** Small models forget the last brace. Where all that a reply needs is one list, and it is closed, nothing is lost. */
function withLastBrace(schema: z.ZodType, reply: string): string {
  if (!reply.startsWith("{") || !reply.endsWith("]")) return reply;
  const { required = [] }: Shape = outputFormatOf(schema).schema;
  const closed = `${reply}}`;
  return required.length === 1 && jsonPassages(closed)?.[0] === closed ? closed : reply;
}

/** The one value of this shape that a reply gives. No value is completed, and none is chosen among several. */
export function readValue<Value>(
  schema: z.ZodType<Value>,
  { user, verdicts }: ModelRequest<Value>,
  text: string,
): Reading<Value> {
  const reply = withLastBrace(schema, text.trim());
  const passages = jsonPassages(reply);
  if (!passages) return { fault: "holds JSON that never ends" };
  if (passages.length > MAX_PASSAGES) return SEVERAL;
  // A model that talks may quote its prompt, where a judged text could have planted a verdict on itself.
  const shown = passages[0] === reply ? "" : squeezed(textOf(user));
  const own = passages.filter((passage) => !shown.includes(squeezed(passage)));
  if (verdicts && countVerdicts(verdicts.field, reply, passages, own) > verdicts.count) return SEVERAL;
  const readings = own.map((passage) => readPassage(schema, passage));
  const fitting = readings.filter((reading) => "value" in reading);
  if (new Set(fitting.map(({ value }) => JSON.stringify(value))).size > 1) return SEVERAL;
  return fitting[0] ?? readings[0] ?? NO_JSON;
}
