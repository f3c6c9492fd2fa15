// A scripted model for the calls of an analysis.
import { model } from "./worker.ts";

export const draftsIn = (user) =>
  [...user.matchAll(/^<(d\d+)>\n(.*?)\n<\/\1>$/gms)].map(([, draft, text]) => ({ draft, text }));
/** The calls whose reply has this field. */
export const calls = (field) => model.requests.filter(({ fields }) => fields.includes(field));
export const fromModel = (analysis) => analysis.patterns.filter(({ found_by }) => found_by === "model");

/** Says that every edited draft follows the first pattern. */
export function quoteFirstChange({ draft, text }) {
  const [, quote] = /^[-+] (.*)/m.exec(text) ?? [];
  return { draft, followed: quote ? [{ pattern: 1, quote }] : [] };
}

export function scriptAnalyst({ patterns = [], findings = [], mark = quoteFirstChange, meaning = "no" }) {
  model.respond = ({ fields, user }) => {
    if (fields.includes("changes_meaning")) return { reason: "So it seems.", changes_meaning: meaning };
    return fields.includes("drafts") ? { drafts: draftsIn(user).flatMap(mark) } : { patterns, findings };
  };
}
