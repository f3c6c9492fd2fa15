import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/**
 * For bytes that start like this: UTF-8, or UTF-16 with its byte order mark, as Excel and PowerShell write it.
 * The mark is kept, so that a file can be written back with it. Other bytes throw, or with `fatal` off become U+FFFD.
 */
export function decoderFor(start: Uint8Array, { fatal = true } = {}): InstanceType<typeof TextDecoder> {
  return new TextDecoder(getBOMEncoding(start) ?? "utf-8", { fatal, ignoreBOM: true });
}
