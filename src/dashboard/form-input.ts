import { diffArrays } from "diff";
import type { z } from "zod";
import { parseOrExplain } from "../evals/parsing.ts";
import { Problem } from "../lib/errors.ts";
import { sha256 } from "../lib/text/hash.ts";
import { LINE_END, normalizeNewlines, stripBom } from "../lib/text/strings.ts";
import { lineEndOf } from "../skills/markdown-lines.ts";

/** What a person typed into a form. A browser sends every line end as CRLF; here they are LF. */
export class FormValues {
  readonly values: Map<string, string>;

  /** A body that is no form counts as an empty one. */
  static async fromRequest(request: Request): Promise<FormValues> {
    return new FormValues(await request.formData().catch(() => new FormData()));
  }

  constructor(form: FormData) {
    const entries = [...form].filter((entry): entry is [string, string] => typeof entry[1] === "string");
    this.values = new Map(entries.map(([name, value]) => [name, normalizeNewlines(value)]));
  }

  /** Which of the page's forms it was. */
  get intent(): string {
    return this.text("intent");
  }

  text(name: string): string {
    return this.values.get(name) ?? "";
  }

  optional(name: string): string | undefined {
    return this.text(name).trim() || undefined;
  }

  number(name: string): number | undefined {
    return this.optional(name) === undefined ? undefined : Number(this.text(name));
  }

  has(name: string): boolean {
    return this.values.has(name);
  }

  /** The lines that are not blank, or nothing if there are none. */
  lines(name: string): string[] | undefined {
    return this.optional(name)
      ?.split("\n")
      .flatMap((line) => line.trim() || []);
  }
}

/** The input as a feature's own schema reads it, or a problem that names each field at fault. */
export function parseInput<Value>(schema: z.ZodType<Value>, input: unknown, rootLabel = "The form"): Value {
  return parseOrExplain(schema, input, (path) => path.join(" ").replaceAll("_", " ") || rootLabel);
}

// A form that replaces something with no history must not wipe out a change that its page never showed.

/** The hidden field that says what the page showed. */
export async function etagField(stored: unknown): Promise<{ seen: string }> {
  return { seen: await sha256(JSON.stringify(stored ?? null)) };
}

/** The refused form comes back with the new field, so sending it once more goes through. */
export async function requireUnchanged(form: FormValues, stored: unknown, name: string): Promise<void> {
  if (form.text("seen") === (await etagField(stored)).seen) return;
  throw new Problem(
    409,
    `Nothing was saved, because ${name} changed after you opened this page. Look at the change in another tab, or save again to replace it.`,
  );
}

const BOM = "\uFEFF";

/** The search is quadratic in the lines changed. Past this many, every line gets the file's usual end. */
const MAX_CHANGED_LINES = 2000;

/** A file's text as a textarea can hold it. */
export function toTextarea(content: string): string {
  return normalizeNewlines(stripBom(content)).replaceAll("\0", "\uFFFD");
}

/** Gives an edited text its original's BOM, and the bytes of each line left alone, which a textarea cannot carry. */
export function fromTextarea(original: string, edited: string): string {
  const defaultEnding = lineEndOf(original);
  const originalLines = stripBom(original).split(LINE_END);
  const originalEndings = original.match(LINE_END) ?? [];
  const lines = edited.split("\n");
  const parts = diffArrays(toTextarea(original).split("\n"), lines, { maxEditLength: MAX_CHANGED_LINES }) ?? [];

  // Where each line stood in the original, or -1 for a new one.
  const originalIndexes: number[] = [];
  let consumed = 0;
  for (const { added, removed, count } of parts) {
    if (!removed) for (let line = 0; line < count; line++) originalIndexes.push(added ? -1 : consumed + line);
    if (!added) consumed += count;
  }
  const text = lines
    .map((line, index) => {
      const originalIndex = originalIndexes[index] ?? -1;
      return (
        (originalLines[originalIndex] ?? line) +
        (index < lines.length - 1 ? (originalEndings[originalIndex] ?? defaultEnding) : "")
      );
    })
    .join("");
  return original.startsWith(BOM) && !text.startsWith(BOM) ? BOM + text : text;
}
