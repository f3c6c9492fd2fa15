// Writes evals.json in skill-creator's form. Other tools read that file too, so what Whetstone does not use is kept.

import { isDeepStrictEqual } from "node:util";
import { type Case, caseOf, dataEntries, FITS, listKeyOf, withFieldNames } from "../../evals/cases.ts";
import { withoutBom } from "../../lib/text/lines.ts";

type Fields = Record<string, unknown>;

interface Written {
  value: unknown;
  read: Case;
}

/** `before` is the file that is replaced, which has been read without a fault. */
export function evalsJson(cases: Case[], skill_name: string, before?: string): string {
  const data: unknown = before === undefined ? { skill_name, evals: [] } : JSON.parse(withoutBom(before));
  const written = dataEntries(data).map((entry): Written => ({ value: entry.value, read: caseOf(entry) }));
  // Of a repeated case the first counts.
  const byId = new Map(written.toReversed().map((one) => [one.read.id, one]));
  const ids = new Set(cases.map(({ id }) => id));
  // A case may have come back under another id, as when it was sent without one.
  const byInput = new Map(written.filter(({ read }) => !ids.has(read.id)).map((one) => [one.read.input, one]));
  const evals = cases.map((one) => entryOf(one, byId.get(one.id) ?? byInput.get(one.input)));
  const key = listKeyOf(data);
  const file = key ? { ...(data as Fields), [key]: evals } : Array.isArray(data) ? evals : { skill_name, evals };
  return `${JSON.stringify(file, null, 2)}\n`;
}

/** Changes only the fields in which the case differs from what was written. */
function entryOf(now: Case, written: Written | undefined): unknown {
  const changed = (field: keyof Case): boolean => !isDeepStrictEqual(now[field], written?.read[field]);
  if (written && isDeepStrictEqual(now, written.read)) return written.value;
  const entry = typeof written?.value === "object" ? withFieldNames(written.value as object) : {};

  if (changed("id") || !("id" in entry)) entry.id = /^(?:0|[1-9]\d{0,14})$/.test(now.id) ? Number(now.id) : now.id;
  entry["input" in entry ? "input" : "prompt"] = now.input;
  if (changed("variables")) setVariables(entry, now.variables ?? {}, written?.read.variables ?? {});
  if (changed("expectations")) setExpectations(entry, now.expectations ?? []);
  if (changed("files")) entry.files = now.files ?? [];
  return entry;
}

/** A plain field is read as a variable, but may be another tool's, so it stays even where the server lacks it. */
function setVariables(entry: Fields, now: Record<string, string>, before: Record<string, string>): void {
  const isPlain = (name: string): boolean => Object.hasOwn(before, name) && !Object.hasOwn(entry.variables ?? {}, name);
  const { plain = [], nested } = Object.groupBy(Object.entries(now), ([name]) => (isPlain(name) ? "plain" : "nested"));
  for (const [name, value] of plain) if (value !== before[name]) entry[name] = value;
  entry.variables = nested && Object.fromEntries(nested);
}

function setExpectations(entry: Fields, expectations: string[]): void {
  const [first = ""] = expectations;
  const isDescription = expectations.length === 1 && first.startsWith(FITS);
  if (isDescription) entry.expected_output = first.slice(FITS.length);
  const [key, other] = "assertions" in entry ? ["assertions", "expectations"] : ["expectations", "assertions"];
  const items = [entry.expectations, entry.assertions].flat();
  // An expectation can be an object, with fields of its own beside its text.
  const list = expectations.map((text) => items.find((item) => Object(item).text === text) ?? text);
  delete entry[other];
  if (!isDescription) entry[key] = list;
  else if (key in entry) entry[key] = [];
}
