import { isRule, isSameText, linesOf } from "./merge.ts";

interface Version {
  version: number;
  content: string;
}

/**
 * A base for a file that was never pushed or pulled, from the server's versions, oldest first. It is the version
 * most like the file, less whatever was added since the first one and is not in the file. So the merge takes those
 * lines for news from the server, and never for lines that a person removed.
 */
export function guessBase(file: string, versions: [Version, ...Version[]]): { version: number; text: string } {
  const twin = versions.findLast(({ content }) => isSameText(content, file));
  if (twin) return { version: twin.version, text: twin.content };

  const held = new Set(linesOf(file));
  const distanceTo = ({ content }: Version): number => new Set(linesOf(content)).symmetricDifference(held).size;
  const nearest = versions.reduce((best, next) => (distanceTo(next) < distanceTo(best) ? next : best));
  const original = new Set(linesOf(versions[0].content).filter((line) => !isRule(line)));

  const lines = linesOf(nearest.content);
  const kept: string[] = [];
  const dropBlanks = (): void => {
    while (lines.at(-1)?.trim() === "") lines.pop();
  };
  for (let line = lines.pop(); line !== undefined; line = lines.pop()) {
    if (line.trim() === "" || held.has(line) || original.has(line)) {
      kept.push(line);
      continue;
    }
    // The blank lines and the heading that came with a dropped rule go with it.
    dropBlanks();
    const above = lines.at(-1) ?? "";
    if (isRule(line) && above.startsWith("#") && !held.has(above)) lines.pop();
    dropBlanks();
  }
  const text = `${kept.reverse().join("\n")}\n`;
  return { version: isSameText(text, nearest.content) ? nearest.version : nearest.version - 1, text };
}
