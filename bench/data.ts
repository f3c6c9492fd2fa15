import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const FOLDER = process.env.BENCH_DATA ?? join(import.meta.dirname, "data");

/** The rows of one of the public JSON Lines sets, which are not part of this repository. */
export function readRows<Row = Record<string, string>>(file: string): Row[] {
  const path = join(FOLDER, file);
  if (!existsSync(path))
    throw new Error(`${path} is missing. Set BENCH_DATA to the folder with the public data (docs/miner.md).`);
  return readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}
