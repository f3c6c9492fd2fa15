// Local mode's default data folders and address, and the paths of files that ship with Whetstone.

import { join } from "node:path";

export const DEFAULT_FOLDER = ".whetstone/data";
export const EXAMPLE_FOLDER = ".whetstone/example";
export const DEFAULT_PORT = 8787;
export const DEFAULT_SERVE_URL = `http://127.0.0.1:${DEFAULT_PORT}`;

/** The path of a file in the Whetstone package. This code runs from the bundle in dist/. */
export function packageFile(path: string): string {
  return join(import.meta.dirname, "..", path);
}
