import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { WorkerContext } from "../env.ts";
import { DAY, SECOND } from "../time.ts";
import { issueToken, isValidToken } from "./sign-in-link.ts";

const SESSION_SECONDS = (14 * DAY) / SECOND;

/** A browser shares a host's cookies among its ports, so each local server names its own. */
function cookieName(c: WorkerContext): string {
  return `whetstone_session${new URL(c.req.url).port}`;
}

export async function startSession(c: WorkerContext): Promise<void> {
  setCookie(c, cookieName(c), await issueToken(c.env.ADMIN_KEY as string, "session", SESSION_SECONDS), {
    httpOnly: true,
    secure: c.req.url.startsWith("https:"),
    // Strict would leave a person who follows a link from Telegram signed out.
    sameSite: "Lax",
    maxAge: SESSION_SECONDS,
  });
}

export function hasSession(c: WorkerContext): Promise<boolean> {
  return isValidToken(c.env.ADMIN_KEY as string, "session", getCookie(c, cookieName(c)) ?? "");
}

export function endSession(c: WorkerContext): void {
  deleteCookie(c, cookieName(c));
}
