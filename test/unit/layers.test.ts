import { globSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, it } from "vitest";

/** From the top down. A module may import only from its own folder and from lower rows. */
const LAYERS = [
  ["worker.ts"],
  ["api"],
  ["dashboard", "email", "telegram"],
  ["features/cron.ts", "features/jobs.ts"],
  [
    "features/arena",
    "features/backup",
    "features/eval",
    "features/import",
    "features/learn",
    "features/optimize",
    "features/privacy",
    "features/rename",
    "features/search",
    "features/tasks",
  ],
  ["drafts", "evals"],
  ["skills"],
  ["platform"],
  ["lib"],
];
const OUTSIDE_WORKER = ["cli", "client"];

const files = globSync("src/**/*.{ts,tsx}");
const pathOf = (file) => relative("src", file).replaceAll("\\", "/");
const folderOf = (file) => /^(?:features\/)?[^/]+/.exec(pathOf(file))[0];
const depthOf = (folder) => LAYERS.findIndex((layer) => layer.includes(folder));

function importsOf(file, { withTypes }) {
  const source = readFileSync(file, "utf8");
  const code = withTypes ? source : source.replace(/^(?:import|export) type [^;]+ from "[^"]+";/gm, "");
  return Array.from(code.matchAll(/(?:from |import\()"(\.[^"]+\.tsx?)"/g), ([, path]) => join(dirname(file), path));
}

it("imports only from lower layers, so that no feature imports another or the list of job kinds", () => {
  const workerFiles = files.filter((file) => !OUTSIDE_WORKER.includes(folderOf(file)));
  const violations = workerFiles.flatMap((file) => {
    const from = folderOf(file);
    if (depthOf(from) < 0) return `${from} is in no layer`;
    const targets = new Set(importsOf(file, { withTypes: true }).map(folderOf));
    return [...targets]
      .filter((to) => to !== from && depthOf(to) <= depthOf(from))
      .map((to) => `${file} imports ${to}`);
  });
  expect(workerFiles.length).toBeGreaterThan(100);
  expect(violations).toEqual([]);
});

it("keeps jobs and the database out of the command line and the client, which may import their types", () => {
  const reached = new Set(files.filter((file) => OUTSIDE_WORKER.includes(folderOf(file))));
  for (const file of reached) for (const target of importsOf(file, { withTypes: false })) reached.add(target);
  expect([...reached].map(pathOf).filter((path) => /^platform\/(?:jobs|db)\//.test(path))).toEqual([]);
});
