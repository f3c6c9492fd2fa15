// Size limits, and zod schemas for the input fields that many routes and forms share.

import { z } from "zod";

/** The maximum size of one text, in UTF-8 bytes. */
export const MAX_TEXT_BYTES = 256 * 1024;
export const MAX_REQUEST_BYTES = 8 * 1024 * 1024;
/** The most drafts that one request may record. */
export const MAX_DRAFTS_PER_REQUEST = 1000;
/** Leaves room for a job's result within D1's row size limit of 2 MB. */
export const MAX_JOB_INPUT_BYTES = 1024 * 1024;

/** The default and maximum length of a model's reply. */
export const DEFAULT_REPLY_TOKENS = 4096;
export const MAX_REPLY_TOKENS = 32_000;

const encoder = new TextEncoder();

export function byteLength(text: string): number {
  return encoder.encode(text).length;
}

export function fitsInBytes(text: string, bytes: number): boolean {
  // A UTF-16 code unit takes at most three bytes, so most texts need not be encoded.
  return text.length * 3 <= bytes || (text.length <= bytes && byteLength(text) <= bytes);
}

/** A user's text, which must be storable exactly as sent. A text larger than `maxBytes` gets a 413 response. */
export function textField(maxBytes: number = MAX_TEXT_BYTES): z.ZodString {
  return z
    .string()
    .refine((text) => fitsInBytes(text, maxBytes), {
      error: `is larger than the limit of ${maxBytes / 1024} KB`,
      params: { tooLarge: true },
    })
    .refine((text) => text.isWellFormed(), "contains half of a UTF-16 surrogate pair; send valid Unicode");
}

export function jsonFitsInBytes(value: unknown, bytes: number): boolean {
  try {
    return fitsInBytes(JSON.stringify(value ?? null), bytes);
  } catch {
    // JSON.stringify overflowed the stack, so the value is nested too deeply to be stored.
    return false;
  }
}

/** Limits the size of a value that is stored as JSON. A value larger than `maxBytes` gets a 413 response. */
export function limitJsonSize<Schema extends z.ZodType>(schema: Schema, maxBytes: number = MAX_TEXT_BYTES): Schema {
  return schema.refine((value) => jsonFitsInBytes(value, maxBytes), {
    error: `is larger than the limit of ${maxBytes / 1024} KB`,
    params: { tooLarge: true },
  });
}

export function nonEmptyTextField(maxBytes?: number): z.ZodString {
  return textField(maxBytes)
    .refine((text) => text.trim() !== "", "must not be empty")
    .meta({ pattern: "\\S" });
}

/** A short name on one line, such as an id or an author. */
export const shortTextField = z
  .string()
  .min(1)
  .max(200)
  .regex(/^[^\p{Cc}\p{Cs}]*$/u, "must not contain line breaks or control characters");

export const skillNameField = z
  .string()
  .normalize("NFC")
  .regex(
    /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,63}$/u,
    "must be 1 to 64 letters, digits, dots, hyphens or underscores, and start with a letter or digit",
  );

/** The name of a label, such as `production`. It has the same format as a skill's name. */
export const labelNameField = skillNameField;

export const versionField = z.int().min(1);

/** Values for a skill's `{{placeholders}}`. */
export const variablesField = z.record(
  shortTextField,
  z.union([textField(), z.number(), z.boolean()]).transform(String),
);

/**
 * A skill's text. NUL is rejected because it indicates the wrong encoding: a UTF-16 file without a byte order mark
 * decodes as valid UTF-8, with a NUL after every letter.
 */
export const skillTextField = nonEmptyTextField().refine(
  (text) => !text.includes("\0"),
  "contains NUL bytes; save the file as UTF-8",
);

/** Why a person made a change, as shown in the skill's history. */
export const reasonField = textField(2048);

/** Model overrides by role. */
export const modelsField = z
  .strictObject({ write: shortTextField, analyse: shortTextField, judge: shortTextField })
  .partial();

/** The token limit of a model's reply. */
export const maxTokensField = z.int().min(1).max(MAX_REPLY_TOKENS);
