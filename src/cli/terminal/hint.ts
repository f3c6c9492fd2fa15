import { shellWord } from "./text.ts";

let dataOption = "";

export function useDataFolder(folder: string): void {
  dataOption = ` --data ${shellWord(folder)}`;
}

/** A command to suggest, which works on the same data as the one that is running. */
export function hint(words: string): string {
  return `whetstone${dataOption} ${words}`;
}
