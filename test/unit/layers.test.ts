import { globSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, it } from "vitest";
import { pageNamed } from "../support/docs/pages.ts";

/** The rows of the table in the docs, from the top down. */
const layers = Array.from(pageNamed("architecture.md").text.matchAll(/^\| (`\w+(?:\/|\.ts)`.*?) \|/gm), ([, cell]) =>
  Array.from(cell.matchAll(/`([\w.]+)\/?`/g), ([, name]) => name),
);
const placeOf = (path) => relative("src", path).split(/[\\/]/)[0];
const depthOf = (place) => layers.findIndex((layer) => layer.includes(place));

it("has imports that point down the documented layers", () => {
  const files = globSync("src/**/*.{ts,tsx}").filter((file) => !["cli", "client"].includes(placeOf(file)));
  const wrong = files.flatMap((file) => {
    const targets = Array.from(
      readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]+\.tsx?)"/g),
      ([, path]) => placeOf(join(dirname(file), path)),
    );
    const from = placeOf(file);
    const isAllowed = (to) => to === from || (depthOf(from) >= 0 && depthOf(to) > depthOf(from));
    return [...new Set(targets)].filter((to) => !isAllowed(to)).map((to) => `${file} imports ${to}`);
  });
  expect(files.length).toBeGreaterThan(100);
  expect(wrong).toEqual([]);
});
