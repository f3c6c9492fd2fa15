/** A context tag that a rule is tied to. */
export interface Condition {
  key: string;
  value: string;
}

const QUOTED = String.raw`("(?:[^"\\\n]|\\.){1,400}")`;
/** The list marker, the tag's key and its value, as `withCondition` writes them in either language. */
const CONDITIONAL = new RegExp(
  String.raw`^([ \t]*(?:[-*+]|\d+[.)])[ \t]+)?(?:When ([^"\n]{1,200}?) is ${QUOTED}|([^"\n]{1,200}?) 값이 ${QUOTED}일 때): `,
);

/** The rule as it reads when it holds in one situation only. */
export function withCondition(rule: string, { key, value }: Condition, language: string): string {
  const [name, quoted] = [key.replaceAll('"', "'"), JSON.stringify(value)];
  return language.startsWith("ko") ? `${name} 값이 ${quoted}일 때: ${rule}` : `When ${name} is ${quoted}: ${rule}`;
}

/** A rule or a line without its condition, and that condition if it has one. */
export function splitCondition(line: string): { bare: string; condition: Condition | null } {
  const match = CONDITIONAL.exec(line);
  if (!match) return { bare: line, condition: null };
  const [whole, marker = "", ...parts] = match;
  const [key = "", quoted = ""] = parts.filter(Boolean);
  const value = quoted.slice(1, -1).replace(/\\(.)/g, "$1");
  return { bare: marker + line.slice(whole.length), condition: { key, value } };
}

/**
 * A text as it holds in a known situation. A learned rule for that situation loses its condition, and one for another
 * is left out. Where the context does not name a rule's tag, the rule stays as it is for the model to apply.
 */
export function inContext(text: string, context: Record<string, string>): string {
  return text.replace(/[^\r\n]+(?:\r\n|\n|\r)?/g, (line) => {
    const { bare, condition } = line.includes("(auto: ") ? splitCondition(line) : { bare: line, condition: null };
    if (!condition || !Object.hasOwn(context, condition.key)) return line;
    return context[condition.key] === condition.value ? bare : "";
  });
}

/** The text that a rule with this condition would stand in. */
export function underCondition(text: string, condition: Condition | null): string {
  return condition ? inContext(text, { [condition.key]: condition.value }) : text;
}
