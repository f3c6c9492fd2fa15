// Rewrites a form's validation errors in plain words, naming each field by the label that the person saw.

import { Problem } from "../lib/errors.ts";
import { humanize } from "./format.ts";

const MAX_ERRORS_SHOWN = 5;

export interface FieldError {
  /** The value's path in the validated input. One of its parts is usually the name of a form field. */
  path: PropertyKey[];
  /** The text that follows the field's label, such as "must be at least 1". */
  message: string;
}

/** The label of each field of a form, by the field's name. */
export type FieldLabels = Map<string, string>;

/**
 * The validation errors of a form. The fields' labels are known only once the form has been rendered again, so they are
 * passed to `describe` instead of to the constructor.
 */
export class FormError extends Problem {
  readonly errors: FieldError[];
  /** The subject of the message for an error whose path names no field. */
  readonly #fallbackLabel: string;

  constructor(errors: FieldError[], fallbackLabel = "The form") {
    super("invalid_input", describeErrors(errors, new Map(), fallbackLabel));
    this.errors = errors;
    this.#fallbackLabel = fallbackLabel;
  }

  describe(labels: FieldLabels): string {
    return describeErrors(this.errors, labels, this.#fallbackLabel);
  }
}

export function fieldError(field: string, message: string): FormError {
  return new FormError([{ path: [field], message }]);
}

function describeErrors(errors: FieldError[], labels: FieldLabels, fallbackLabel: string): string {
  const sentences = errors.slice(0, MAX_ERRORS_SHOWN).map(({ path, message }) => {
    const names = path.filter((part) => typeof part === "string");
    const label = labels.get(names.findLast((name) => labels.has(name)) ?? "");
    const subject = label ? `“${label}”` : humanize(names.join(" ")) || fallbackLabel;
    const lastPart = path.at(-1);
    const text = replaceFieldNamesWithLabels(message, labels).replace(/(?<![.?])$/, ".");
    return typeof lastPart === "number" ? `Entry ${lastPart + 1} of ${subject} ${text}` : `${subject} ${text}`;
  });
  return [...new Set(sentences)].join(" ");
}

/** Replaces the API's name for a field, such as `budget_usd` or a leading `axes:`, with the field's label. */
export function replaceFieldNamesWithLabels(message: string, labels: FieldLabels): string {
  return message.replace(/^([a-z_]+):|(?<!["\w])([a-z]+(?:_[a-z]+)+)(?!["\w])/g, (match, leadingName, inlineName) => {
    const label = labels.get(leadingName ?? inlineName);
    return label ? `“${label}”` : match;
  });
}
