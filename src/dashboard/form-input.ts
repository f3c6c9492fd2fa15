// Reads and validates submitted forms. It also makes submissions idempotent, rejects stale ones, and preserves a file's
// line endings when the file is edited in a textarea.

import { diffArrays } from "diff";
import type { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { randomId, sha256, stableId } from "../lib/text/hash.ts";
import { LINE_END, normalizeNewlines, stripBom } from "../lib/text/strings.ts";
import { plainErrorMap } from "../lib/text/validation-messages.ts";
import { dominantLineEnding } from "../skills/markdown-lines.ts";
import { FormError } from "./form-errors.ts";

/** The values of a submitted form. Browsers send line endings as CRLF, and this normalises them to LF. */
export class FormValues {
  readonly values: Map<string, string>;
  readonly files: Map<string, File>;

  /** A body that is not form data is treated as an empty form. */
  static async fromRequest(request: Request): Promise<FormValues> {
    return new FormValues(await request.formData().catch(() => new FormData()));
  }

  constructor(form: FormData) {
    const entries = [...form].filter((entry): entry is [string, string] => typeof entry[1] === "string");
    this.values = new Map(entries.map(([name, value]) => [name, normalizeNewlines(value)]));
    this.files = new Map([...form].filter((entry): entry is [string, File] => typeof entry[1] !== "string"));
  }

  /** Identifies which of the page's forms was submitted. */
  get intent(): string {
    return this.text("intent");
  }

  text(name: string): string {
    return this.values.get(name) ?? "";
  }

  optionalText(name: string): string | undefined {
    return this.text(name).trim() || undefined;
  }

  number(name: string): number | undefined {
    return this.optionalText(name) === undefined ? undefined : Number(this.text(name));
  }

  has(name: string): boolean {
    return this.values.has(name);
  }

  /** The lines that are not blank, or undefined if there are none. */
  lines(name: string): string[] | undefined {
    return this.optionalText(name)
      ?.split("\n")
      .flatMap((line) => line.trim() || []);
  }
}

/** Validates input with a feature's own schema. Throws a `FormError` that names each invalid field. */
export function parseInput<Value>(schema: z.ZodType<Value>, input: unknown, fallbackLabel?: string): Value {
  const parsed = schema.safeParse(input, { error: plainErrorMap });
  if (parsed.success) return parsed.data;
  throw new FormError(parsed.error.issues, fallbackLabel);
}

/**
 * The hidden fields for optimistic concurrency. They record what the page showed, so that an action can reject a stale
 * form. When assets/unsaved.js saves a form's typed text in the browser, it also saves these fields and the nonce (see
 * `nonceField`). A form's other hidden fields serve to tell it apart from the other forms on its page.
 */
export const CONCURRENCY_FIELDS = [
  "base_version", // The version of the skill.
  "etag", // The hash of stored data that has no version number (see `etagField`).
  "warned_trial_ids", // The ids of the trials that the page warned about.
  "round", // Which set of questions the page showed, in a task's interview.
  "force", // Set if the page warned that a proposal is out of date.
];

/**
 * A hidden field with a random value, from which `submissionId` derives an idempotency key. Every form that creates
 * something from typed text needs this field.
 */
export function nonceField(): { nonce: string } {
  return { nonce: randomId("form") };
}

/**
 * The id for the record or job that a form creates. Sending the same form again gives the same id, unless its values
 * have changed.
 */
export async function submissionId(prefix: string, form: FormValues): Promise<string> {
  return form.has("nonce") ? stableId(prefix, ...[...form.values].flat()) : randomId(prefix);
}

// Optimistic concurrency for data without a version history: a form must not overwrite a change that it never showed.

/** A hidden field with the hash of the data that the page showed. */
export async function etagField(storedData: unknown): Promise<{ etag: string }> {
  return { etag: await sha256(JSON.stringify(storedData ?? null)) };
}

/**
 * Rejects a form if the stored data has changed since its page was opened. The form is then rendered again with the
 * current hash, so a second submission succeeds. `dataName` names the data in the error message, as in "the schedule".
 */
export async function requireUnchanged(
  form: FormValues,
  storedData: unknown,
  dataName: string,
  {
    outcome = "Nothing was saved",
    advice = "Open this page in another tab to see the change, or save again to overwrite it.",
  } = {},
): Promise<void> {
  if (form.text("etag") === (await etagField(storedData)).etag) return;
  throw new Problem(
    "version_conflict",
    `${outcome}, because ${dataName} changed after you opened this page. ${advice}`,
  );
}

const BOM = "\uFEFF";

/**
 * Limits the line diff in `fromTextarea`, whose time is quadratic in the number of changed lines. If more lines than
 * this have changed, every line gets the file's most common line ending.
 */
const MAX_CHANGED_LINES = 2000;

/** Normalises a file's text as a textarea would: no BOM, no NUL characters, and LF line endings. */
export function toTextarea(content: string): string {
  return normalizeNewlines(stripBom(content)).replaceAll("\0", "\uFFFD");
}

/** Restores what `toTextarea` removed: the original's BOM, and the exact bytes and ending of each unchanged line. */
export function fromTextarea(original: string, edited: string): string {
  const commonestEnding = dominantLineEnding(original);
  const originalLines = stripBom(original).split(LINE_END);
  const originalEndings = original.match(LINE_END) ?? [];
  const editedLines = edited.split("\n");
  const diffParts =
    diffArrays(toTextarea(original).split("\n"), editedLines, { maxEditLength: MAX_CHANGED_LINES }) ?? [];

  // Each edited line's index in the original, or -1 for a new line.
  const originalIndexes: number[] = [];
  let originalLinesRead = 0;
  for (const { added, removed, count } of diffParts) {
    if (!removed) for (let line = 0; line < count; line++) originalIndexes.push(added ? -1 : originalLinesRead + line);
    if (!added) originalLinesRead += count;
  }
  const text = editedLines
    .map((line, index) => {
      const originalIndex = originalIndexes[index] ?? -1;
      return (
        (originalLines[originalIndex] ?? line) +
        (index < editedLines.length - 1 ? (originalEndings[originalIndex] ?? commonestEnding) : "")
      );
    })
    .join("");
  return original.startsWith(BOM) && !text.startsWith(BOM) ? BOM + text : text;
}
