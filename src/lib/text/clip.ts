/** The text in at most `length` characters, with an ellipsis where it was cut, and never half a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/\p{Cs}$/u, "")}…`;
}
