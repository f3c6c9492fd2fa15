// Small models miscount closing brackets in nested JSON: they add one, omit one, or swap two. Closing brackets carry no
// data, so they are corrected wherever the schema allows only one reading.

import type { ReplyJsonSchema } from "./schema.ts";

/** An object or array that has been opened and not yet closed. */
interface Container {
  closer: "}" | "]";
  schema: ReplyJsonSchema;
  /** The keys that an object has so far. */
  keys: string[];
  /** The number of objects and arrays directly inside it. */
  children: number;
}

/** A string (with its colon, if it is a key), an opening bracket, or a run of closing brackets. */
const TOKEN = /"(?<text>(?:[^"\\]|\\.)*)"(?<colon>\s*:)?|(?<opener>[{[])|(?<closers>[}\]][}\]\s]*)|"/gs;
/** What follows a run of closing brackets: an object's next key, or an array's next object with its first key. */
const NEXT_KEY = /,\s*(?<opener>\{\s*)?"(?<key>[^"\\]*)"\s*:/y;

/** Far deeper than any schema. It keeps a reply that only repeats an opening bracket from taking quadratic time. */
const MAX_DEPTH = 32;

const closersOf = (containers: Container[]): string =>
  containers
    .map(({ closer }) => closer)
    .reverse()
    .join("");

/** In a reply's schema, `anyOf` is always a type followed by null, so this returns the type. */
const withoutNull = (schema: ReplyJsonSchema = {}): ReplyJsonSchema => schema.anyOf?.[0] ?? schema;

function hasField(schema: ReplyJsonSchema | undefined, key: string): boolean {
  return Object.hasOwn(withoutNull(schema).properties ?? {}, key);
}

/**
 * Corrects the closing brackets of a text that should be one JSON object. Returns null if there is more than one way
 * to do that, or if the text may have been cut short. `outline` is the request's outline of the reply.
 */
export function correctBrackets(json: string, schema: ReplyJsonSchema, outline?: object): string | null {
  const open: Container[] = [];
  let [corrected, copiedUpTo] = ["", 0];
  for (const { 0: token, index, groups = {} } of json.matchAll(TOKEN)) {
    const parent = open.at(-1);
    if (token === '"' || open.length > MAX_DEPTH) return null;
    // A repeated key means that two objects have run together, and the second one's values would replace the first's.
    if (groups.colon && parent?.keys.includes(groups.text ?? "")) return null;
    if (groups.colon) parent?.keys.push(groups.text ?? "");
    if (groups.opener) open.push(openInside(parent, groups.opener, schema));
    if (!groups.closers) continue;

    const [written, end] = [token.replace(/\s/g, ""), index + token.length];
    corrected += json.slice(copiedUpTo, index);
    if (end === json.length) {
      corrected += closersOf(open);
      return isComplete(open, written, outline) && hasUnambiguousStrings(corrected) ? corrected : null;
    }
    NEXT_KEY.lastIndex = end;
    const depth = depthAfter(open, written, NEXT_KEY.exec(json)?.groups);
    if (depth === null) return null;
    corrected += closersOf(open.splice(depth));
    copiedUpTo = end;
  }
  return null;
}

/**
 * After an unescaped quotation mark, brackets inside a value look like the reply's own, and correcting them would change
 * that value. Line breaks in strings and trailing commas do no such harm.
 */
function hasUnambiguousStrings(json: string): boolean {
  try {
    JSON.parse(json.replace(/\s+/g, " ").replace(/, ?(?=[}\]])/g, ""));
    return true;
  } catch {
    return false;
  }
}

function openInside(parent: Container | undefined, opener: string, root: ReplyJsonSchema): Container {
  if (parent) parent.children += 1;
  const field = parent?.closer === "]" ? parent.schema.items : parent?.schema.properties?.[parent.keys.at(-1) ?? ""];
  return { closer: opener === "{" ? "}" : "]", schema: withoutNull(parent ? field : root), keys: [], children: 0 };
}

/** How many containers stay open after a run of closing brackets in the middle of the text. */
function depthAfter(open: Container[], written: string, next?: { opener?: string; key?: string }): number | null {
  const { opener, key = "" } = next ?? {};
  const canHoldNext = ({ schema, keys }: Container): boolean =>
    opener ? hasField(schema.items, key) : hasField(schema, key) && !keys.includes(key);
  const possibleDepths = open.slice(0, -1).flatMap((container, index) => (canHoldNext(container) ? index + 1 : []));
  if (possibleDepths.length === 1) return possibleDepths[0] as number;
  const asWritten = open.length - written.length;
  return asWritten > 0 && closersOf(open).startsWith(written) ? asWritten : null;
}

/**
 * Whether the last run of closing brackets ends the reply. Unless it closes both the reply and its last field, the reply
 * may have been truncated. It is then accepted only if that field is the reply's one required field, and is a list with
 * every entry of the outline. Without an outline, the list must be closed, and only the final brace may be missing.
 */
function isComplete(open: Container[], written: string, outline?: object): boolean {
  const missing = open.length - written.length;
  if (missing <= 0 && written.endsWith(closersOf(open.slice(0, 2)))) return true;

  const [root, list] = open;
  const [field = "", ...otherFields] = root?.schema.required ?? [];
  if (otherFields.length > 0 || root?.keys.at(-1) !== field || list?.closer !== "]") return false;
  const lacksOnlyFinalBrace = `${written}}` === closersOf(open);
  const expected: unknown = Object(outline)[field];
  if (!Array.isArray(expected)) return lacksOnlyFinalBrace;
  const isClosed = missing <= 0 || lacksOnlyFinalBrace || (missing === 1 && written.endsWith("}"));
  return isClosed && list.children === expected.length;
}
