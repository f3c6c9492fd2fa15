import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { clip } from "../lib/text/clip.ts";
import { decoderFor } from "../lib/text/decode.ts";
import { withoutBom } from "../lib/text/lines.ts";
import type { Route } from "./route.ts";

const MAX_ISSUES_SHOWN = 5;
const MAX_NAME_SHOWN = 100;
const TAG_PREFIX = "context.";

/** The request's body, as JSON or as the route reads a file. */
export async function readBody(request: Request, { files }: Pick<Route, "files">): Promise<unknown> {
  const text = decode(await request.arrayBuffer());
  const mediaType = request.headers.get("content-type")?.split(";")[0]?.trim().toLowerCase() ?? "";
  // curl calls whatever it sends a form, unless it is told otherwise.
  const isJson = ["application/json", "application/x-www-form-urlencoded", ""].includes(mediaType);
  if (files && !isJson) return files.read(text, mediaType);
  try {
    return text === "" ? {} : JSON.parse(withoutBom(text));
  } catch (error) {
    const mend = files ? " To send a file as it is, give its Content-Type, such as text/markdown or text/plain." : "";
    throw new Problem(400, `The body is not valid JSON: ${(error as Error).message}.${mend}`);
  }
}

/**
 * A query's filled values. A context travels as `context.audience=external`, and is read as one object.
 * Whatever would be ignored is refused: a misspelt filter would otherwise give a wrong answer with a 200.
 */
export function readQuery(sent: Record<string, string[] | undefined>, route: Route): Record<string, unknown> {
  const fields = (route.query as z.ZodObject | undefined)?.shape ?? {};
  const query: Record<string, unknown> = {};
  const tags: [string, string][] = [];
  for (const [name, values = []] of Object.entries(sent)) {
    const isTag = name.startsWith(TAG_PREFIX);
    if (name === "context" || !Object.hasOwn(fields, isTag ? "context" : name)) throw unknownParameter(name, fields);
    // A form sends a filter that is not filled in as an empty value.
    const [value, ...others] = values.filter((one) => one !== "");
    if (others.some((other) => other !== value)) {
      throw new Problem(422, `query: "${clip(name, MAX_NAME_SHOWN)}" has more than one value. Send it once.`);
    }
    if (value === undefined) continue;
    if (isTag) tags.push([name.slice(TAG_PREFIX.length), value]);
    else query[name] = value;
  }
  if (tags.length > 0) query.context = Object.fromEntries(tags);
  return query;
}

function unknownParameter(name: string, fields: object): Problem {
  const taken = Object.keys(fields).map((field) => (field === "context" ? `${TAG_PREFIX}KEY` : field));
  const advice = `This call takes ${taken.join(", ") || "no query parameters"}.`;
  return new Problem(422, `query: "${clip(name, MAX_NAME_SHOWN)}" is not a known parameter. ${advice}`);
}

function decode(bytes: ArrayBuffer): string {
  try {
    return decoderFor(new Uint8Array(bytes)).decode(bytes);
  } catch {
    throw new Problem(400, "The body is not UTF-8. Save the file as UTF-8 and send it again.");
  }
}

/** The input as the schema reads it, or a problem that names each field at fault. */
export function checked<Value>(schema: z.ZodType<Value>, input: unknown, whole: string): Value {
  const result = schema.safeParse(input);
  if (result.success) return result.data;
  const { issues } = result.error;
  const faults = issues.slice(0, MAX_ISSUES_SHOWN).map((issue) => {
    const message = issue.message
      .replace(/^Invalid input: expected \w+, received undefined$/, "is required")
      .replace(
        /^Invalid key in record$/,
        () => `as a name, ${(issue as z.core.$ZodIssueInvalidKey).issues[0]?.message}`,
      );
    return `${z.core.toDotPath(issue.path) || whole}: ${message}`.slice(0, 600);
  });
  if (issues.length > faults.length) faults.push(`and ${issues.length - faults.length} more`);
  const isTooLarge = issues.some((issue) => issue.code === "custom" && issue.params?.tooLarge);
  throw new Problem(isTooLarge ? 413 : 422, faults.join("; "));
}
