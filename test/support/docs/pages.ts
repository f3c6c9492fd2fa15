// The code in README.md and docs/, as a Markdown parser finds it.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { ROOT } from "../cli.ts";

const descend = (node) => [node, ...(node.children ?? []).flatMap(descend)];

const nodes = globSync(["README.md", "docs/**/*.md"], { cwd: ROOT })
  .sort()
  .flatMap((page) =>
    descend(fromMarkdown(readFileSync(join(ROOT, page), "utf8"))).map(({ type, lang, value, position }) => ({
      type,
      place: `${page}:${position.start.line}`,
      lang,
      code: value,
    })),
  );

export const BLOCKS = nodes.filter(({ type }) => type === "code");
export const SPANS = nodes.filter(({ type }) => type === "inlineCode");
