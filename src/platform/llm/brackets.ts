// Small models miscount closing brackets in nested JSON: they add one, omit one, or swap two. Closing brackets carry no
// data, so they are corrected wherever the schema allows only one interpretation.

import type { ReplyJsonSchema } from "./schema.ts";

/** An object or array that has been opened and not yet closed. */
interface Container {
  closer: "}" | "]";
  schema: ReplyJsonSchema;
  /** The keys seen so far, if this is an object. */
  keys: string[];
  /** The number of objects and arrays directly inside it. */
  childCount: number;
}

/** A string (with its colon, if it is a key), an opening bracket, a run of closing brackets, or a stray quote. */
const TOKEN = /"(?<text>(?:[^"\\]|\\.)*)"(?<colon>\s*:)?|(?<opener>[{[])|(?<closers>[}\]][}\]\s]*)|"/gs;
/** What follows a run of closing brackets: an object's next key, or an array's next object with its first key. */
const NEXT_KEY = /,\s*(?<opener>\{\s*)?"(?<key>[^"\\]*)"\s*:/y;

/** Far deeper than any schema. Without a limit, a reply of repeated opening brackets would take quadratic time. */
const MAX_DEPTH = 32;

const closingBracketsFor = (containers: Container[]): string =>
  containers
    .map(({ closer }) => closer)
    .reverse()
    .join("");

/** Unwraps a nullable schema. In a reply's schema, `anyOf` is always a type followed by null. */
const withoutNull = (schema: ReplyJsonSchema = {}): ReplyJsonSchema => schema.anyOf?.[0] ?? schema;

function hasField(schema: ReplyJsonSchema | undefined, key: string): boolean {
  return Object.hasOwn(withoutNull(schema).properties ?? {}, key);
}

/**
 * Corrects the closing brackets of a text that should be one JSON object. Returns null if there is more than one way
 * to do that, or if the text may have been truncated. `knownValues` holds the parts of the reply that are known in
 * advance (see `ModelRequest`).
 */
export function correctBrackets(json: string, schema: ReplyJsonSchema, knownValues?: object): string | null {
  const open: Container[] = [];
  let [corrected, copiedUpTo] = ["", 0];
  for (const { 0: token, index, groups = {} } of json.matchAll(TOKEN)) {
    const parent = open.at(-1);
    if (token === '"' || open.length > MAX_DEPTH) return null;
    // A repeated key means that two objects have run together, and the second one's values would replace the first's.
    if (groups.colon && parent?.keys.includes(groups.text ?? "")) return null;
    if (groups.colon) parent?.keys.push(groups.text ?? "");
    if (groups.opener) open.push(createContainer(parent, groups.opener, schema));
    if (!groups.closers) continue;

    const [writtenClosers, end] = [token.replace(/\s/g, ""), index + token.length];
    corrected += json.slice(copiedUpTo, index);
    if (end === json.length) {
      corrected += closingBracketsFor(open);
      return isComplete(open, writtenClosers, knownValues) && hasUnambiguousStrings(corrected) ? corrected : null;
    }
    NEXT_KEY.lastIndex = end;
    const depth = depthAfterClosers(open, writtenClosers, NEXT_KEY.exec(json)?.groups);
    if (depth === null) return null;
    corrected += closingBracketsFor(open.splice(depth));
    copiedUpTo = end;
  }
  return null;
}

/**
 * Detects an unescaped quotation mark, by checking that the text parses. After such a mark, brackets inside a string
 * look like JSON structure, and correcting them would change that string. Line breaks in strings and trailing commas
 * cause no such ambiguity, so they are tolerated.
 */
function hasUnambiguousStrings(json: string): boolean {
  try {
    JSON.parse(json.replace(/\s+/g, " ").replace(/, ?(?=[}\]])/g, ""));
    return true;
  } catch {
    return false;
  }
}

function createContainer(parent: Container | undefined, opener: string, root: ReplyJsonSchema): Container {
  if (parent) parent.childCount += 1;
  const childSchema =
    parent?.closer === "]" ? parent.schema.items : parent?.schema.properties?.[parent.keys.at(-1) ?? ""];
  return {
    closer: opener === "{" ? "}" : "]",
    schema: withoutNull(parent ? childSchema : root),
    keys: [],
    childCount: 0,
  };
}

/**
 * How many containers stay open after a run of closing brackets in the middle of the text, or null if that is unclear.
 * If the schema allows the next key in only one open container, everything inside that container is closed. Otherwise
 * the brackets are accepted as the model wrote them, provided that they match the open containers.
 */
function depthAfterClosers(
  open: Container[],
  writtenClosers: string,
  next?: { opener?: string; key?: string },
): number | null {
  const { opener, key = "" } = next ?? {};
  const canContainNext = ({ schema, keys }: Container): boolean =>
    opener ? hasField(schema.items, key) : hasField(schema, key) && !keys.includes(key);
  const possibleDepths = open.slice(0, -1).flatMap((container, index) => (canContainNext(container) ? index + 1 : []));
  if (possibleDepths.length === 1) return possibleDepths[0] as number;
  const uncorrectedDepth = open.length - writtenClosers.length;
  return uncorrectedDepth > 0 && closingBracketsFor(open).startsWith(writtenClosers) ? uncorrectedDepth : null;
}

/**
 * Whether the reply is complete rather than truncated. It is complete if its last closing brackets close both the root
 * object and that object's last field. Otherwise, that field must be a list and the root's only required field, and the
 * list must have as many entries as `knownValues` expects. Without `knownValues`, only the final brace may be missing.
 */
function isComplete(open: Container[], writtenClosers: string, knownValues?: object): boolean {
  const missingCount = open.length - writtenClosers.length;
  if (missingCount <= 0 && writtenClosers.endsWith(closingBracketsFor(open.slice(0, 2)))) return true;

  const [root, list] = open;
  const [field = "", ...otherFields] = root?.schema.required ?? [];
  if (otherFields.length > 0 || root?.keys.at(-1) !== field || list?.closer !== "]") return false;
  const lacksOnlyFinalBrace = `${writtenClosers}}` === closingBracketsFor(open);
  const expectedEntries: unknown = Object(knownValues)[field];
  if (!Array.isArray(expectedEntries)) return lacksOnlyFinalBrace;
  const isClosed = missingCount <= 0 || lacksOnlyFinalBrace || (missingCount === 1 && writtenClosers.endsWith("}"));
  return isClosed && list.childCount === expectedEntries.length;
}
