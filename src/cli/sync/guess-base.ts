import { isRule, isSameText, linesOf } from "./merge.ts";

interface Version {
  version: number;
  source: string;
  content: string;
}

/**
 * A base for a file that was never pushed or pulled, from the server's versions, oldest first. It is the version
 * most like the file, less whatever was added since the first one and is not in the file. So the merge takes those
 * lines for news from the server, and never for lines that a person removed.
 */
export function guessBase(file: string, versions: [Version, ...Version[]]): { version: number; text: string } {
  const twin = versions.findLast(({ content }) => isSameText(content, file));
  const [first] = versions;
  const held = new Set(linesOf(file));
  const distanceTo = ({ content }: Version): number => new Set(linesOf(content)).symmetricDifference(held).size;
  const nearest = twin ?? versions.reduce((best, next) => (distanceTo(next) < distanceTo(best) ? next : best));
  if (twin) return { version: twin.version, text: twin.content };

  const original = new Set(linesOf(first.content).filter((line) => !isRule(line)));
  const kept: string[] = [];
  let isAboveDropped = false;
  for (const line of linesOf(nearest.content).reverse()) {
    // The heading and the blank lines that came with dropped lines go with them.
    const isFrame: boolean = isAboveDropped && (line.trim() === "" || (line.startsWith("#") && !held.has(line)));
    isAboveDropped = isFrame || !(held.has(line) || original.has(line) || line.trim() === "");
    if (!isAboveDropped) kept.push(line);
  }
  const text = `${kept.reverse().join("\n")}\n`;
  return { version: isSameText(text, nearest.content) ? nearest.version : nearest.version - 1, text };
}
