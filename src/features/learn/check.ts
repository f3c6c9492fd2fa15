import { literalPattern } from "../../lib/text/regex.ts";
import type { RuleCheck } from "../../skills/rules.ts";
import type { Finding } from "./finding.ts";

/** The features that a pattern can find, in the syntax of a checklist's regex. */
const FEATURE_PATTERNS: Record<string, string> = {
  emoji: String.raw`[\x{1F300}-\x{1FAFF}\x{2600}-\x{27BF}]`,
  exclamation: "[!！]",
  bold: String.raw`\*\*[^*\n]+\*\*`,
  headings: "(?m)^#{1,6} ",
  list: String.raw`(?m)^\s*([-*+•]|\d+[.)]) `,
};

/** How code can tell that an output breaks a rule, where it can. The optimiser keeps such rules as guards. */
export function checkFor({
  habit,
  examples,
}: Pick<Finding, "habit"> & { examples: Finding["edits"] }): RuleCheck | null {
  if (habit?.kind === "feature") {
    const pattern = !habit.to && !habit.thinned && FEATURE_PATTERNS[habit.from ?? ""];
    return pattern ? { not_regex: pattern } : null;
  }
  if (habit?.kind === "cut" && habit.by === "type" && habit.value === "subject")
    return { not_regex: String.raw`(?i)^\W*subject\W*:` };
  if (habit?.kind === "sign_off" && habit.signature) return null;
  if (!habit || !["rewrite", "replace", "drop", "greeting", "sign_off"].includes(habit.kind)) return null;
  // A phrase that its own replacement holds, as "use" does in "use up", cannot simply be banned.
  const phrases = examples.flatMap(({ before, after }) => {
    const phrase = before.trim().toLowerCase();
    return /\p{L}/u.test(phrase) && !after.toLowerCase().includes(phrase) ? [phrase] : [];
  });
  if (phrases.length === 0) return null;
  // "Best" or "Dear" is an ordinary word anywhere but in its own place.
  const formulas = [...new Set(phrases)].map(literalPattern).join("|");
  if (habit.kind === "greeting") return { not_regex: String.raw`(?i)^\s*(?:${formulas})(?:\PL|$)` };
  if (habit.kind === "sign_off") return { not_regex: String.raw`(?im)^(?:${formulas})[,.!]?\s*$` };
  const isSpaced = phrases.every((phrase) => /^[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}]/u.test(phrase));
  return { lacks: [...new Set(phrases)], whole_words: isSpaced };
}
