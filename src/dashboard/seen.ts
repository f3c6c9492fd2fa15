import { Problem } from "../lib/errors.ts";
import { sha256 } from "../lib/text/hash.ts";
import type { Typed } from "./typed.ts";

// A form that replaces something with no history must not wipe out a change that its page never showed.

/** The hidden field that says what the page showed. */
export async function seen(stored: unknown): Promise<{ seen: string }> {
  return { seen: await sha256(JSON.stringify(stored ?? null)) };
}

/** The refused form comes back with the new field, so sending it once more goes through. */
export async function requireSeen(typed: Typed, stored: unknown, name: string): Promise<void> {
  if (typed.text("seen") === (await seen(stored)).seen) return;
  throw new Problem(
    409,
    `Nothing was saved, because ${name} changed after you opened this page. Look at the change in another tab, or save again to replace it.`,
  );
}
