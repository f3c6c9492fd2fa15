// Dashboard sessions. Each is a row in D1 and a signed token in a cookie.

import { and, eq, isNull, lt } from "drizzle-orm";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import { randomId } from "../../lib/text/hash.ts";
import { DAY, SECOND, timestamp } from "../../lib/time.ts";
import { servicesOf, type WorkerContext } from "../config/env.ts";
import { sessions } from "../db/schema/system.ts";
import { issueToken, readToken } from "./sign-in-link.ts";

const SESSION_DURATION = 14 * DAY;

/** Browsers share cookies between the ports of a host, so each local server uses its own cookie name. */
function cookieName(c: WorkerContext): string {
  return `whetstone_session${new URL(c.req.url).port}`;
}

function sessionIdOf(c: WorkerContext): Promise<string | null> {
  return readToken(c.env.ADMIN_KEY as string, "session", getCookie(c, cookieName(c)) ?? "");
}

/** Replaces the browser's session with a new one. Returns false, and changes nothing, if the id was used before. */
export async function startSession(c: WorkerContext, id: string = randomId("session")): Promise<boolean> {
  const { db } = servicesOf(c.env);
  const [, insertedRows] = await db.batch([
    db.delete(sessions).where(lt(sessions.expires_at, timestamp())),
    db
      .insert(sessions)
      .values({ id, expires_at: timestamp(Date.now() + SESSION_DURATION) })
      .onConflictDoNothing()
      .returning(),
  ]);
  if (insertedRows.length === 0) return false;
  await revokeSession(c);
  const seconds = SESSION_DURATION / SECOND;
  setCookie(c, cookieName(c), await issueToken(c.env.ADMIN_KEY as string, "session", id, seconds), {
    httpOnly: true,
    secure: c.req.url.startsWith("https:"),
    // With Strict, someone who follows a link from Telegram would arrive signed out.
    sameSite: "Lax",
    maxAge: seconds,
  });
  return true;
}

/**
 * Starts a session from a sign-in link. The link's id becomes the session's id, so a link works only once. Returns
 * false if the link has already been used, has expired or is invalid.
 */
export async function startSessionFromLink(c: WorkerContext, token: string): Promise<boolean> {
  const id = await readToken(c.env.ADMIN_KEY as string, "link", token);
  return id !== null && startSession(c, id);
}

export async function hasSession(c: WorkerContext): Promise<boolean> {
  const id = await sessionIdOf(c);
  if (!id) return false;
  return (await servicesOf(c.env).db.$count(sessions, and(eq(sessions.id, id), isNull(sessions.revoked_at)))) > 0;
}

async function revokeSession(c: WorkerContext): Promise<void> {
  const id = await sessionIdOf(c);
  if (id) await servicesOf(c.env).db.update(sessions).set({ revoked_at: timestamp() }).where(eq(sessions.id, id));
}

export async function endSession(c: WorkerContext): Promise<void> {
  await revokeSession(c);
  deleteCookie(c, cookieName(c));
}
