import type { Companion } from "./companions.ts";
import type { Side } from "./merge.ts";

export type Move = "none" | "send" | "write" | "conflict";

/** Which way a companion must go, given the hash that both sides last agreed on. */
export function moveOf(
  { file, server, isEvals, isReferredTo }: Omit<Companion, "path" | "send" | "write">,
  base: string | undefined,
  prefer?: Side,
): Move {
  if (file === server) return "none";
  if (server === null) return "send";
  // A file that was deleted here, and that nothing refers to any more, is taken off the server.
  if (file === null) return server === base && !isReferredTo ? "send" : "write";
  if (server === base) return "send";
  if (file === base && !isEvals) return "write";
  // What the server merely names must not be fetched from this machine by naming it.
  if (prefer === "file") return isReferredTo || base ? "send" : "none";
  return prefer === "server" ? "write" : "conflict";
}
