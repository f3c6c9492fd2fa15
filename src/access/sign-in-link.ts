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
export async function issueToken(adminKey: string, use: TokenUse, seconds: number): Promise<string> {
  return sign({ exp: Math.floor(Date.now() / 1000) + seconds }, await signingKey(adminKey, use), "HS256");
}

export async function isValidToken(adminKey: string, use: TokenUse, token: string): Promise<boolean> {
  return verify(token, await signingKey(adminKey, use), "HS256").then(
    () => true,
    () => false,
  );
}

/** A path that signs its visitor in for the next hour, and then leads to the page `next`. */
export async function signInPath(adminKey: string, next?: string): Promise<string> {
  const token = await issueToken(adminKey, "link", LINK_SECONDS);
  return `/sign-in?${new URLSearchParams({ token, ...(next && { next }) })}`;
}
