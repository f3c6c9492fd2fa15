import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { isAbsolute, relative } from "node:path";
import { buffer } from "node:stream/consumers";
import { createDecoder } from "../../lib/text/strings.ts";
import { MAX_TEXT_BYTES } from "../../platform/config/fields.ts";
import { Failure } from "../output.ts";

/** A path as messages show it: short where it lies below the working folder. */
export function shown(path: string): string {
  const short = relative("", path);
  return short.startsWith("..") || isAbsolute(short) ? path : short || ".";
}

const CHUNK_BYTES = 2 ** 20;

/** Names the line of the first byte that is no text. */
function notText(bytes: Buffer, name: string): Failure {
  const text = createDecoder(bytes, { fatal: false }).decode(bytes);
  const line = text.slice(0, text.search(/[\0\uFFFD]/)).split("\n").length;
  return new Failure(`${name}, line ${line}: this is not UTF-8 text. Save it as UTF-8 (in Excel: "CSV UTF-8").`);
}

/** A NUL is valid UTF-8, but it means a binary file, or UTF-16 without its byte order mark. */
function* decode(chunks: Iterable<Buffer>, fault: () => Failure): Generator<string> {
  let decoder: ReturnType<typeof createDecoder> | undefined;
  const next = (bytes?: Buffer): string => {
    try {
      const text = decoder?.decode(bytes, { stream: bytes !== undefined }) ?? "";
      if (!text.includes("\0")) return text;
    } catch {}
    throw fault();
  };
  for (const bytes of chunks) {
    decoder ??= createDecoder(bytes);
    yield next(bytes);
  }
  yield next();
}

function* bytesOf(path: string): Generator<Buffer> {
  const [file, bytes] = [openSync(path, "r"), Buffer.allocUnsafe(CHUNK_BYTES)];
  try {
    for (let size = readSync(file, bytes); size > 0; size = readSync(file, bytes)) yield bytes.subarray(0, size);
  } finally {
    closeSync(file);
  }
}

/** A file's text a part at a time, for one that is too large to hold several copies of. */
export function readChunks(path: string, maxBytes: number): Generator<string> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) throw new Failure(`There is no file ${shown(path)}.`);
  if (stats.size > maxBytes) {
    const limit = maxBytes < 2 ** 20 ? `${maxBytes / 1024} KB` : `${maxBytes / 2 ** 20} MB`;
    throw new Failure(`${shown(path)} is larger than the limit of ${limit}.`);
  }
  return decode(bytesOf(path), () => notText(readFileSync(path), shown(path)));
}

export function readText(path: string, maxBytes = MAX_TEXT_BYTES): string {
  return [...readChunks(path, maxBytes)].join("");
}

/** Puts the file's name before what was found wrong in it. */
export function faultIn(path: string, error: unknown): Failure {
  return error instanceof Failure ? error : new Failure(`${shown(path)}: ${(error as Error).message}`);
}

/** Has `read` make something of a file's text. */
export function readWith<Value>(path: string, maxBytes: number, read: (text: string) => Value): Value {
  try {
    return read(readText(path, maxBytes));
  } catch (error) {
    throw faultIn(path, error);
  }
}

/** The text itself, or standard input for "-". */
export async function orStandardInput(text: string): Promise<string> {
  if (text !== "-") return text;
  const bytes = await buffer(process.stdin);
  return [...decode([bytes], () => notText(bytes, "Standard input"))].join("");
}
