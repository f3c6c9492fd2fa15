import { THINKING_START, withoutThinking } from "./json.ts";

const ENDS_IN_HALF_A_CHARACTER = /[\uD800-\uDBFF]$/;

/**
 * Filters one attempt's deltas, so that what `onText` receives is always the start of the reply's value. It holds back
 * inline reasoning, half of a surrogate pair, and a blank start, after which an empty reply can still be retried.
 */
export function filterDeltas(onText: (delta: string) => void, hasInlineThinking: boolean): (delta: string) => void {
  let held = "";
  let hasStarted = false;
  return (delta) => {
    held += delta;
    if (!hasStarted) {
      if (hasInlineThinking && THINKING_START.startsWith(held.trimStart())) return;
      const visible = hasInlineThinking ? withoutThinking(held) : held;
      if (visible.trim() === "") return;
      [held, hasStarted] = [visible, true];
    }
    const ready = ENDS_IN_HALF_A_CHARACTER.test(held) ? held.slice(0, -1) : held;
    held = held.slice(ready.length);
    if (ready) onText(ready.toWellFormed());
  };
}
