import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

const FOLDER = process.env.BENCH_DATA ?? join(import.meta.dirname, "data");

/** The text of one of the public sets, which are not part of this repository. */
export function readData(file: string): string {
  const path = resolve(FOLDER, file);
  if (!existsSync(path))
    throw new Error(
      `${path} is missing. Set BENCH_DATA to the folder with the public data (docs/internals/performance.md).`,
    );
  return readFileSync(path, "utf8");
}

export function readRows<Row = Record<string, string>>(file: string): Row[] {
  return readData(file)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}
