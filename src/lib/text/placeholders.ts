const PLACEHOLDER = /\{\{[ \t]*([\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*(?: [\p{L}\p{M}\p{N}_.-]+){0,5})[ \t]*\}\}/gu;

/** The names of a text's `{{placeholders}}`, each once, in order. */
export function placeholdersIn(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(PLACEHOLDER), ([, name = ""]) => name.normalize()))];
}

/** Fills in one pass, so a value that looks like a placeholder stays text. Unfilled ones stay as they are. */
export function fillPlaceholders(
  text: string,
  variables: Record<string, string>,
): { text: string; unfilled: string[] } {
  const values = new Map(Object.entries(variables).map(([name, value]) => [name.normalize(), value]));
  return {
    text: text.replace(PLACEHOLDER, (whole, name: string) => values.get(name.normalize()) ?? whole),
    unfilled: placeholdersIn(text).filter((name) => !values.has(name)),
  };
}
