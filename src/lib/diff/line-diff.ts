import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from "diff";

/** Diffing is quadratic in the number of changed lines, so beyond this limit the whole text is shown as replaced. */
const MAX_CHANGED_LINES = 2000;

/** A unified diff, or an empty string if the texts are equal. */
export function unifiedDiff(before: string, after: string, names: [string, string] = ["before", "after"]): string {
  if (before === after) return "";
  const patch =
    structuredPatch(...names, before, after, undefined, undefined, { context: 2, maxEditLength: MAX_CHANGED_LINES }) ??
    fullReplacementPatch(before, after, names);
  return formatPatch(patch, FILE_HEADERS_ONLY);
}

function fullReplacementPatch(
  before: string,
  after: string,
  names: [string, string],
): ReturnType<typeof structuredPatch> & {} {
  const prefixLines = (text: string, sign: string): string[] =>
    text.match(/[^\n]*\n|[^\n]+/g)?.map((line) => sign + line) ?? [];
  const [removed, added] = [prefixLines(before, "-"), prefixLines(after, "+")];
  const lines = [...removed, ...added].flatMap((line) =>
    line.endsWith("\n") ? [line.slice(0, -1)] : [line, "\\ No newline at end of file"],
  );
  return {
    oldFileName: names[0],
    newFileName: names[1],
    oldHeader: undefined,
    newHeader: undefined,
    hunks: [{ oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines }],
  };
}
