import type { z } from "zod";
import { jsonPassages, parsePassage, THINKING_END } from "./json.ts";
import { type ModelRequest, textOf } from "./request.ts";
import { fitToShape, outputFormatOf, type Shape } from "./schema.ts";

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
