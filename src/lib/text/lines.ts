/** Any of the three ways to end a line. */
export const LINE_END = /\r\n|\n|\r/g;

export function splitLines(text: string): string[] {
  return text.split(LINE_END);
}

export function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

export function withoutBom(text: string): string {
  return text.replace(/^\uFEFF/, "");
}

/** The text with a single space for each run of white space, and none at its ends. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function bullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}
