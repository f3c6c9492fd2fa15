// Catches a misspelt name when a form is saved. The mistake would otherwise show only later, in an app or a job.

import { suggestName } from "../lib/text/suggest.ts";
import { listKeys } from "../platform/auth/keys.ts";
import type { Services } from "../platform/config/env.ts";
import { listSkills, unknownSkills } from "../skills/versions.ts";
import { FormError } from "./form-errors.ts";

const MAX_NAMES_COMPARED = 200;

/** The form field that holds the name, and the advice to give if there is no similar name to suggest. */
interface NameField {
  field: string;
  advice?: string;
}

function unknownNameError(
  unknown: string[],
  known: string[],
  cause: string,
  { field, advice = "Check its spelling." }: NameField,
): FormError {
  return new FormError(
    unknown.map((name) => ({
      path: [field],
      message: `has "${name}", but ${cause}. ${suggestName(name, known) ?? advice}`,
    })),
  );
}

export async function requireKnownSkills(services: Services, names: string[], field: NameField): Promise<void> {
  const unknown = await unknownSkills(services, names);
  if (unknown.length === 0) return;
  const known = (await listSkills(services, { limit: MAX_NAMES_COMPARED })).items.map(({ name }) => name);
  throw unknownNameError(unknown, known, "there is no such skill", field);
}

/** An app exists if some app key has its name. */
export async function requireKnownApp(services: Services, name: string, field: NameField): Promise<void> {
  const known: string[] = [];
  let cursor: number | undefined;
  do {
    const { items, next_cursor } = await listKeys(services, { limit: MAX_NAMES_COMPARED, cursor });
    known.push(...items.map((key) => key.name));
    cursor = next_cursor ? Number(next_cursor) : undefined;
  } while (cursor && !known.includes(name));
  if (!known.includes(name)) throw unknownNameError([name], known, "no app key has that name", field);
}
