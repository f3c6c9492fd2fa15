// The limits on files that are attached to a skill. The command line checks them too, before it sends a file.

import { z } from "zod";
import { byteLength, textField } from "../platform/config/fields.ts";

export interface AttachedFile {
  path: string;
  content: string;
}

/** All files are sent with every model call, so together they must fit well within a model's context window. */
export const FILE_LIMITS = { files: 50, bytes: 400 * 1024 };

/** A relative path that is safe to write on any operating system and to include in a prompt. */
export const filePathField = z
  .string()
  .normalize("NFC")
  .max(200)
  .refine(
    (path) => path.split("/").every((part) => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.()+ -]*(?<![. ])$/u.test(part)),
    'must be a relative path such as references/tone.md, of letters, digits, spaces and _ . ( ) + -, with no part that starts or ends with "."',
  )
  .refine((path) => path.toLowerCase() !== "skill.md", "is the skill itself. Save it with PUT /v1/skills/{name}");

/** Files in an API request that are used instead of the skill's stored files. `tooLarge` gives status 413. */
export const attachedFilesField = z
  .array(z.strictObject({ path: filePathField, content: textField() }))
  .max(FILE_LIMITS.files)
  .refine((files) => byteLength(files.map(({ content }) => content).join("")) <= FILE_LIMITS.bytes, {
    error: `are larger than the limit of ${FILE_LIMITS.bytes / 1024} KB together`,
    params: { tooLarge: true },
  });
