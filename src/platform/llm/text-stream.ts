import { THINKING_START, withoutThinking } from "./json.ts";

const ENDS_IN_HIGH_SURROGATE = /[\uD800-\uDBFF]$/;

/**
 * Filters one attempt's deltas, so that what `onText` receives is always a prefix of the final text. It holds back
 * inline reasoning and half of a surrogate pair. It also buffers leading whitespace, so a blank reply can be retried.
 */
export function filterDeltas(onText: (delta: string) => void, hasInlineThinking: boolean): (delta: string) => void {
  let buffered = "";
  let hasStarted = false;
  return (delta) => {
    buffered += delta;
    if (!hasStarted) {
      if (hasInlineThinking && THINKING_START.startsWith(buffered.trimStart())) return;
      const visible = hasInlineThinking ? withoutThinking(buffered) : buffered;
      if (visible.trim() === "") return;
      [buffered, hasStarted] = [visible, true];
    }
    const ready = ENDS_IN_HIGH_SURROGATE.test(buffered) ? buffered.slice(0, -1) : buffered;
    buffered = buffered.slice(ready.length);
    if (ready) onText(ready.toWellFormed());
  };
}
