import { Problem } from "../../lib/errors.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import type { Caller } from "./caller.ts";

let minute = 0;
let callsByKey = new Map<string, number>();

/** Counts a call that writes or spends. Each instance of the Worker counts for itself, so that counting costs nothing. */
export function countCall({ limit }: Caller): void {
  if (!limit) return;
  const now = Date.now();
  if (Math.floor(now / MINUTE) !== minute) [minute, callsByKey] = [Math.floor(now / MINUTE), new Map()];
  const calls = (callsByKey.get(limit.key_id) ?? 0) + 1;
  callsByKey.set(limit.key_id, calls);
  if (calls <= limit.calls_a_minute) return;
  const seconds = Math.ceil((MINUTE - (now % MINUTE)) / SECOND);
  throw new Problem(
    429,
    `This key is limited to ${limit.calls_a_minute} calls a minute. Try again in ${seconds} s.`,
    seconds,
  );
}
