// The code in README.md and docs/, as a Markdown parser finds it.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked } from "marked";
import { ROOT } from "../cli.ts";

export const BLOCKS = [];
export const SPANS = [];

for (const page of globSync(["README.md", "docs/**/*.md"], { cwd: ROOT }).sort()) {
  let blocks = 0;
  marked.walkTokens(marked.lexer(readFileSync(join(ROOT, page), "utf8")), ({ type, lang, text }) => {
    if (type === "code") BLOCKS.push({ place: `${page}, block ${++blocks}`, lang, code: text });
    if (type === "codespan") SPANS.push({ place: page, code: text });
  });
}
