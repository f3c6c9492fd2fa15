import { z } from "zod";
import { decoderFor } from "../decode.ts";
import { Problem } from "../problem.ts";
import { withoutBom } from "../text/lines.ts";
import type { Route } from "./route.ts";

const MAX_ISSUES_SHOWN = 5;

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

/** A query's filled values. A context travels as `context.audience=external`, and is read as one object. */
export function readQuery({ context: _, ...query }: Record<string, string | undefined>): Record<string, unknown> {
  // A form sends a filter that is not filled in as an empty value.
  const filled = Object.entries(query).filter(([, value]) => value !== "");
  const tags = filled.flatMap(([name, value]) => (name.startsWith("context.") ? [[name.slice(8), value]] : []));
  return { ...Object.fromEntries(filled), ...(tags.length > 0 && { context: Object.fromEntries(tags) }) };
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
