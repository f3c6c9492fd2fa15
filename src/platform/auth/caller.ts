// Authenticates an API request, and enforces its key's skill restrictions and rate limit.

import { Problem } from "../../lib/errors.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { findKey } from "./keys.ts";

export interface Caller {
  role: "admin" | "app";
  name: string;
  /** The skills that the caller may use, or null for all. */
  skills: string[] | null;
  /** Undefined for the admin key, which has no rate limit. */
  rateLimit?: { keyId: string; callsPerMinute: number };
}

const ADMIN: Caller = { role: "admin", name: "admin", skills: null };
const encoder = new TextEncoder();

/** A constant-time comparison. Returns false if the secret is not set. */
export function matchesSecret(candidate: string | undefined, secret: string | undefined): boolean {
  if (!candidate || !secret) return false;
  const [a, b] = [encoder.encode(candidate), encoder.encode(secret)];
  const isSameLength = a.length === b.length;
  return crypto.subtle.timingSafeEqual(a, isSameLength ? b : a) && isSameLength;
}

export async function authenticate(services: Services, authorization: string | undefined): Promise<Caller> {
  const key = /^Bearer +(.+)$/i.exec(authorization ?? "")?.[1];
  if (!key) throw new Problem("unauthorized", 'Send a key in the header "Authorization: Bearer KEY".');
  if (matchesSecret(key, services.env.ADMIN_KEY)) return ADMIN;
  const appKey = await findKey(services, key);
  if (!appKey)
    throw new Problem("unauthorized", "This key is unknown or revoked.", {
      apiAdvice: "Use the admin key, or an app key from POST /v1/keys.",
    });
  return {
    role: "app",
    name: appKey.name,
    skills: appKey.skills,
    rateLimit: { keyId: appKey.id, callsPerMinute: appKey.calls_a_minute },
  };
}

export function requireSkillAccess(caller: Caller, skill: string): void {
  if (caller.skills && !caller.skills.includes(skill)) {
    // Deleting a skill removes it from the key's list, which can leave the list empty.
    const allowedSkills = caller.skills.length > 0 ? `: ${caller.skills.join(", ")}` : ", which have all been deleted";
    throw new Problem("forbidden", `This key is restricted to other skills${allowedSkills}. Use a key for ${skill}.`);
  }
}

let currentMinute = 0;
let callsByKey = new Map<string, number>();

/** A fixed-window rate limit for calls that write or cost money. Each isolate counts separately, in memory. */
export function enforceRateLimit({ rateLimit }: Caller): void {
  if (!rateLimit) return;
  const now = Date.now();
  if (Math.floor(now / MINUTE) !== currentMinute) [currentMinute, callsByKey] = [Math.floor(now / MINUTE), new Map()];
  const calls = (callsByKey.get(rateLimit.keyId) ?? 0) + 1;
  callsByKey.set(rateLimit.keyId, calls);
  if (calls <= rateLimit.callsPerMinute) return;
  const seconds = Math.ceil((MINUTE - (now % MINUTE)) / SECOND);
  throw new Problem(
    "rate_limited",
    `This key is limited to ${pluralize(rateLimit.callsPerMinute, "call")} a minute. Try again in ${seconds} s.`,
    { retryAfterSeconds: seconds },
  );
}
