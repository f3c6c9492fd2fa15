/** A pattern that matches just this text, in JavaScript and in RE2. Unlike `RegExp.escape`, it stays readable. */
export function literalPattern(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
