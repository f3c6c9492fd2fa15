import { sign, verify } from "hono/jwt";

// The command line imports this file, so it uses only what Node and workerd share.

/** A link's token cannot stand in for a session's, nor the reverse. */
export type TokenUse = "link" | "session";

const LINK_SECONDS = 60 * 60;

function signingKey(adminKey: string, use: TokenUse): Promise<CryptoKey> {
  const secret = new TextEncoder().encode(`whetstone ${use} ${adminKey}`);
  return crypto.subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
}

/** A token that expires, and that dies with the admin key. It says nothing of the key. */
export async function issueToken(adminKey: string, use: TokenUse, id: string, seconds: number): Promise<string> {
  return sign({ jti: id, exp: Math.floor(Date.now() / 1000) + seconds }, await signingKey(adminKey, use), "HS256");
}

/** The id in a valid token, or else null. */
export async function readToken(adminKey: string, use: TokenUse, token: string): Promise<string | null> {
  return verify(token, await signingKey(adminKey, use), "HS256").then(
    ({ jti }) => (typeof jti === "string" ? jti : null),
    () => null,
  );
}

/** A path that signs in its first visitor within the next hour, and then leads to the page `next`. */
export async function signInPath(adminKey: string, next?: string): Promise<string> {
  const token = await issueToken(adminKey, "link", crypto.randomUUID(), LINK_SECONDS);
  return `/sign-in?${new URLSearchParams({ token, ...(next && { next }) })}`;
}
