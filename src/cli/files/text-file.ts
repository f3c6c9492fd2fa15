// Reads text from files and standard input, with size limits and with errors that name the file.

import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { buffer } from "node:stream/consumers";
import { createDecoder } from "../../lib/text/strings.ts";
import { MAX_TEXT_BYTES } from "../../platform/config/fields.ts";
import { CliError } from "../output.ts";

/** Formats a path for messages: relative if it is inside the working directory. */
export function displayPath(path: string): string {
  const relativePath = relative("", path);
  return relativePath.startsWith("..") || isAbsolute(relativePath) ? path : relativePath || ".";
}

const CHUNK_BYTES = 2 ** 20;

/** An error that names the line of the first invalid byte. */
function encodingError(bytes: Buffer, name: string): CliError {
  const text = createDecoder(bytes, { fatal: false }).decode(bytes);
  const line = text.slice(0, text.search(/[\0\uFFFD]/)).split("\n").length;
  return new CliError(`${name}, line ${line}: this is not UTF-8 text. Save it as UTF-8 (in Excel: "CSV UTF-8").`);
}

/**
 * Decodes the chunks, and throws on invalid bytes. Also rejects a NUL character, which is valid UTF-8 but indicates a
 * binary file, or UTF-16 without its byte order mark.
 */
function* decode(chunks: Iterable<Buffer>, makeError: () => CliError): Generator<string> {
  let decoder: ReturnType<typeof createDecoder> | undefined;
  const decodeChunk = (bytes?: Buffer): string => {
    try {
      const text = decoder?.decode(bytes, { stream: bytes !== undefined }) ?? "";
      if (!text.includes("\0")) return text;
    } catch {}
    throw makeError();
  };
  for (const bytes of chunks) {
    decoder ??= createDecoder(bytes);
    yield decodeChunk(bytes);
  }
  yield decodeChunk();
}

/** The chunks share one buffer, so each chunk must be used before the next is read. */
function* readByteChunks(path: string): Generator<Buffer> {
  const [file, bytes] = [openSync(path, "r"), Buffer.allocUnsafe(CHUNK_BYTES)];
  try {
    for (let size = readSync(file, bytes); size > 0; size = readSync(file, bytes)) yield bytes.subarray(0, size);
  } finally {
    closeSync(file);
  }
}

/** Throws if the file is missing or larger than `maxBytes`. */
export function requireFile(path: string, maxBytes: number): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) throw new CliError(`There is no file ${displayPath(path)}.`);
  if (stats.size > maxBytes) {
    const limit = maxBytes < 2 ** 20 ? `${maxBytes / 1024} KB` : `${maxBytes / 2 ** 20} MB`;
    throw new CliError(`${displayPath(path)} is larger than the limit of ${limit}.`);
  }
}

/** Reads a text file in chunks, for files that are too large to hold in memory as one string. */
export function readChunks(path: string, maxBytes: number): Generator<string> {
  requireFile(path, maxBytes);
  return decode(readByteChunks(path), () => encodingError(readFileSync(path), displayPath(path)));
}

export function readText(path: string, maxBytes = MAX_TEXT_BYTES): string {
  return [...readChunks(path, maxBytes)].join("");
}

/** Prefixes an error's message with the file's name. */
export function fileError(path: string, error: unknown): CliError {
  return error instanceof CliError ? error : new CliError(`${displayPath(path)}: ${(error as Error).message}`);
}

/** Reads and parses a text file. Errors name the file. */
export function parseFile<Value>(path: string, maxBytes: number, parse: (text: string) => Value): Value {
  try {
    return parse(readText(path, maxBytes));
  } catch (error) {
    throw fileError(path, error);
  }
}

/** Returns the text itself, or the contents of standard input if it is "-". */
export async function textOrStdin(text: string): Promise<string> {
  if (text !== "-") return text;
  const bytes = await buffer(process.stdin);
  return [...decode([bytes], () => encodingError(bytes, "Standard input"))].join("");
}
