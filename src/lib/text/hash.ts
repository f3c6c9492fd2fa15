export async function sha256(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return new Uint8Array(digest).toHex();
}

/** An id that is the same whenever its parts are, and short enough for a Telegram button. */
export async function stableId(prefix: string, ...parts: (string | number)[]): Promise<string> {
  return `${prefix}_${(await sha256(JSON.stringify(parts))).slice(0, 24)}`;
}

export function randomId(prefix: string, bytes = 12): string {
  return `${prefix}_${crypto.getRandomValues(new Uint8Array(bytes)).toHex()}`;
}

/** FNV-1a, for code that cannot await. It is short enough that countless texts share each value. */
export function fingerprint(text: string): string {
  const bytes = new TextEncoder().encode(text);
  return (bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5) >>> 0).toString(16);
}
