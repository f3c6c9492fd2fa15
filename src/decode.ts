import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

/**
 * UTF-8, or UTF-16 with its byte order mark, as Excel and PowerShell write it. The mark is kept, so that a file can be
 * written back with it. Other bytes throw, or with `fatal` off become U+FFFD.
 */
export function decodeText(bytes: Uint8Array, { fatal = true } = {}): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal, ignoreBOM: true }).decode(bytes);
}
