import { fileURLToPath } from "node:url";

/** A file that ships with Whetstone. This code runs from the bundle in dist/. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(`../${path}`, import.meta.url));
}
