import { readFileSync, statSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { buffer } from "node:stream/consumers";
import { decodeText } from "../../decode.ts";
import { MAX_TEXT_BYTES } from "../../limits.ts";
import { Failure } from "../outcome.ts";

/** A path as messages show it: short where it lies below the working folder. */
export function shown(path: string): string {
  const short = relative("", path);
  return short.startsWith("..") || isAbsolute(short) ? path : short || ".";
}

/** A NUL is valid UTF-8, but it means a binary file, or UTF-16 without its byte order mark. */
function decode(bytes: Buffer, name: string): string {
  try {
    const text = decodeText(bytes);
    if (!text.includes("\0")) return text;
  } catch {}
  const text = decodeText(bytes, { fatal: false });
  const line = text.slice(0, text.search(/[\0\uFFFD]/)).split("\n").length;
  throw new Failure(`${name}, line ${line}: this is not UTF-8 text. Save it as UTF-8 (in Excel: "CSV UTF-8").`);
}

export function readText(path: string, maxBytes = MAX_TEXT_BYTES): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) throw new Failure(`There is no file ${shown(path)}.`);
  if (stats.size > maxBytes) {
    const limit = maxBytes < 2 ** 20 ? `${maxBytes / 1024} KB` : `${maxBytes / 2 ** 20} MB`;
    throw new Failure(`${shown(path)} is larger than the limit of ${limit}.`);
  }
  return decode(readFileSync(path), shown(path));
}

/** Has `read` make something of a file's text, and puts the file's name before what it finds wrong. */
export function readWith<Value>(path: string, maxBytes: number, read: (text: string) => Value): Value {
  const text = readText(path, maxBytes);
  try {
    return read(text);
  } catch (error) {
    throw new Failure(`${shown(path)}: ${(error as Error).message}`);
  }
}

/** The text itself, or standard input for "-". */
export async function orStandardInput(text: string): Promise<string> {
  return text === "-" ? decode(await buffer(process.stdin), "Standard input") : text;
}
