import { join } from "node:path";

/** A file that ships with Whetstone. This code runs from the bundle in dist/. */
export function packageFile(path: string): string {
  return join(import.meta.dirname, "..", path);
}
