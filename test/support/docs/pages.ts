// The project's Markdown pages, with the code, links and headings that a Markdown parser finds in them.
import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { marked } from "marked";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

/** GitHub's anchor for a heading. */
const slugOf = (heading) =>
  heading
    .replace(/\[([^\]]*)\]\([^)]*\)/g, "$1")
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");

export function parsePage(path, text) {
  const page = { path, text, blocks: [], spans: [], links: [], anchors: new Set() };
  marked.walkTokens(marked.lexer(text), ({ type, lang, text, href }) => {
    if (type === "code") page.blocks.push({ place: `${path}, block ${page.blocks.length + 1}`, lang, code: text });
    if (type === "codespan") page.spans.push({ place: path, code: text });
    if (type === "link" || type === "image") page.links.push(href);
    if (type === "html") {
      for (const [, target] of text.matchAll(/\b(?:href|src)="([^"]*)"/g)) page.links.push(target);
      for (const [, anchor] of text.matchAll(/\b(?:id|name)="([^"]*)"/g)) page.anchors.add(anchor);
    }
    if (type === "heading") {
      let anchor = slugOf(text);
      for (let repeat = 1; page.anchors.has(anchor); repeat++) anchor = `${slugOf(text)}-${repeat}`;
      page.anchors.add(anchor);
    }
  });
  return page;
}

export const readPage = (path) => parsePage(path, readFileSync(join(ROOT, path), "utf8"));

/** Sorted by file name, so that moving a page to another folder does not change the order in which examples run. */
export const PAGES = globSync(["README.md", "CONTRIBUTING.md", "docs/**/*.md"], { cwd: ROOT })
  .sort()
  .sort((a, b) => basename(a).localeCompare(basename(b), "en"))
  .map(readPage);

export const BLOCKS = PAGES.flatMap(({ blocks }) => blocks);
export const SPANS = PAGES.flatMap(({ spans }) => spans);

/** The only page with this file name, in whichever folder. */
export function pageNamed(name) {
  const found = PAGES.filter(({ path }) => basename(path) === name);
  if (found.length !== 1) throw new Error(`Expected one page named ${name}, but found ${found.length}.`);
  return found[0];
}
