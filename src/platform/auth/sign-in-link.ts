// Signs and verifies the tokens in the dashboard's sign-in links and session cookies. The command line imports this
// file, so the file uses only APIs that both Node and workerd have.

import { sign, verify } from "hono/jwt";

/** Each purpose has its own signing key, so sign-in tokens and session tokens are not interchangeable. */
export type TokenPurpose = "link" | "session";

const LINK_LIFETIME_SECONDS = 60 * 60;

function signingKey(adminKey: string, purpose: TokenPurpose): Promise<CryptoKey> {
  const secret = new TextEncoder().encode(`whetstone ${purpose} ${adminKey}`);
  return crypto.subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, ["sign", "verify"]);
}

/** A signed JWT. Changing the admin key invalidates it. */
export async function issueToken(
  adminKey: string,
  purpose: TokenPurpose,
  id: string,
  lifetimeSeconds: number,
): Promise<string> {
  return sign(
    { jti: id, exp: Math.floor(Date.now() / 1000) + lifetimeSeconds },
    await signingKey(adminKey, purpose),
    "HS256",
  );
}

/** Returns the token's id, or null if the token is invalid or has expired. */
export async function readToken(adminKey: string, purpose: TokenPurpose, token: string): Promise<string | null> {
  return verify(token, await signingKey(adminKey, purpose), "HS256").then(
    ({ jti }) => (typeof jti === "string" ? jti : null),
    () => null,
  );
}

/** The path and query of a single-use sign-in link that is valid for an hour and redirects to `next`. */
export async function signInPath(adminKey: string, next?: string): Promise<string> {
  const token = await issueToken(adminKey, "link", crypto.randomUUID(), LINK_LIFETIME_SECONDS);
  return `/sign-in?${new URLSearchParams({ token, ...(next && { next }) })}`;
}
