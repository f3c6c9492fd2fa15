import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { PAGES, parsePage, readPage } from "../support/docs/pages.ts";

function brokenLinks(page) {
  return page.links
    .filter((link) => !/^[a-z]+:/.test(link))
    .filter((link) => {
      const [file, anchor] = decodeURIComponent(link).split("#");
      const path = join(dirname(page.path), file);
      if (file && !existsSync(path)) return true;
      if (!anchor || (file && !file.endsWith(".md"))) return false;
      return !(file ? readPage(path) : page).anchors.has(anchor);
    })
    .map((link) => `${page.path}: ${link}`);
}

it("links only to files and headings that exist", () => {
  expect(PAGES.flatMap(({ links }) => links).length).toBeGreaterThan(0);
  expect([...PAGES, readPage("CHANGELOG.md")].flatMap(brokenLinks)).toEqual([]);
});

it("would report a missing file or heading", () => {
  const good = ["#the-ab-option", "#the-ab-option-1", "../README.md", "https://example.org/none.md"];
  const bad = ["#none", "none.md", "../README.md#no-such-heading"];
  const links = [...good, ...bad].map((link) => `[text](${link})`).join(" ");
  const page = parsePage("docs/page.md", `# The \`a.b\` option\n\n# The a/b option\n\n${links}`);
  expect(brokenLinks(page)).toEqual(bad.map((link) => `docs/page.md: ${link}`));
});

it("mentions only pages that exist in the source's messages and comments", () => {
  const missing = globSync("{src,scripts,bench}/**/*.{ts,tsx}").flatMap((file) =>
    (readFileSync(file, "utf8").match(/(?<![\w/])docs\/[\w/-]+\.md/g) ?? [])
      .filter((path) => !existsSync(path))
      .map((path) => `${file}: ${path}`),
  );
  expect(missing).toEqual([]);
});
