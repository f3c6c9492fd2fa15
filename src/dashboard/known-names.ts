// Checks that the skills and apps named in a form exist. A misspelt name would otherwise cause a failure only later, in
// an app or a job.

import { didYouMean } from "../lib/text/suggest.ts";
import { listKeys } from "../platform/auth/keys.ts";
import type { Services } from "../platform/config/env.ts";
import { findUnknownSkills, listSkills } from "../skills/versions.ts";
import { FormError } from "./form-errors.ts";

/** The most skills that are compared with a misspelt name to find a suggestion. */
const MAX_SKILLS_COMPARED = 200;
const KEYS_PER_QUERY = 200;

/** The form field that holds the name, and the advice to give if there is no similar name to suggest. */
interface NameField {
  field: string;
  advice?: string;
}

function unknownNameError(
  unknownNames: string[],
  knownNames: string[],
  reason: string,
  { field, advice = "Check its spelling." }: NameField,
): FormError {
  return new FormError(
    unknownNames.map((name) => ({
      path: [field],
      message: `has "${name}", but ${reason}. ${didYouMean(name, knownNames) ?? advice}`,
    })),
  );
}

export async function requireKnownSkills(services: Services, names: string[], nameField: NameField): Promise<void> {
  const unknownNames = await findUnknownSkills(services, names);
  if (unknownNames.length === 0) return;
  const knownNames = (await listSkills(services, { limit: MAX_SKILLS_COMPARED })).items.map(({ name }) => name);
  throw unknownNameError(unknownNames, knownNames, "there is no such skill", nameField);
}

/** An app exists if some app key has its name. */
export async function requireKnownApp(services: Services, name: string, nameField: NameField): Promise<void> {
  const knownNames: string[] = [];
  let cursor: number | undefined;
  do {
    const { items, next_cursor } = await listKeys(services, { limit: KEYS_PER_QUERY, cursor });
    knownNames.push(...items.map((key) => key.name));
    cursor = next_cursor ? Number(next_cursor) : undefined;
  } while (cursor && !knownNames.includes(name));
  if (!knownNames.includes(name)) throw unknownNameError([name], knownNames, "no app key has that name", nameField);
}
