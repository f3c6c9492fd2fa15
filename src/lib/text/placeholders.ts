// Finds and fills `{{placeholders}}`. The client library bundles this file, so the file must import nothing.

const PLACEHOLDER = /\{\{[ \t]*([\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*(?: [\p{L}\p{M}\p{N}_.-]+){0,5})[ \t]*\}\}/gu;

/** The distinct names of a text's `{{placeholders}}`, in order. */
export function findPlaceholders(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(PLACEHOLDER), ([, name = ""]) => name.normalize()))];
}

/**
 * Substitutes in a single pass, so a placeholder inside a value is never expanded. Placeholders without a value are
 * left unchanged.
 */
export function fillPlaceholders(
  text: string,
  variables: Record<string, string>,
): { text: string; unfilled: string[] } {
  const values = new Map(Object.entries(variables).map(([name, value]) => [name.normalize(), value]));
  return {
    text: text.replace(PLACEHOLDER, (placeholder, name: string) => values.get(name.normalize()) ?? placeholder),
    unfilled: findPlaceholders(text).filter((name) => !values.has(name)),
  };
}
