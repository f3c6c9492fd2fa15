// Hash functions, and generators of random and deterministic ids.

export async function sha256(text: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return new Uint8Array(digest).toHex();
}

/** A short deterministic id, derived from `parts`. */
export async function stableId(prefix: string, ...parts: (string | number)[]): Promise<string> {
  return `${prefix}_${(await sha256(JSON.stringify(parts))).slice(0, 24)}`;
}

export function randomId(prefix: string, bytes = 12): string {
  return `${prefix}_${crypto.getRandomValues(new Uint8Array(bytes)).toHex()}`;
}

/** A synchronous 32-bit FNV-1a hash. It is not cryptographic: texts can collide, and a short one can be guessed. */
export function fingerprint(text: string): string {
  const bytes = new TextEncoder().encode(text);
  return (bytes.reduce((hash, byte) => Math.imul(hash ^ byte, 0x01000193), 0x811c9dc5) >>> 0).toString(16);
}

/** 32-bit FNV-1a over UTF-16 code units. `fingerprint` hashes UTF-8 bytes, so the two differ outside ASCII. */
export function fnv1a(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}
