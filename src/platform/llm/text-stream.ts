// Prepares the pieces of a streamed reply (deltas) for forwarding to a client.

import { THINK_OPEN_TAG, withoutThinking } from "./json.ts";

const ENDS_IN_HIGH_SURROGATE = /[\uD800-\uDBFF]$/;

/**
 * Filters one attempt's deltas, so that what `onText` receives is always a prefix of the text that the model call
 * returns. It drops a leading <think> block, and holds back the first half of a surrogate pair until the second
 * arrives. It also holds back leading whitespace, because a blank reply can be retried only if none of it was streamed.
 */
export function filterDeltas(onText: (delta: string) => void, hasInlineThinking: boolean): (delta: string) => void {
  let buffered = "";
  let hasStarted = false;
  return (delta) => {
    buffered += delta;
    if (!hasStarted) {
      if (hasInlineThinking && THINK_OPEN_TAG.startsWith(buffered.trimStart())) return;
      const visible = hasInlineThinking ? withoutThinking(buffered) : buffered;
      if (visible.trim() === "") return;
      [buffered, hasStarted] = [visible, true];
    }
    const ready = ENDS_IN_HIGH_SURROGATE.test(buffered) ? buffered.slice(0, -1) : buffered;
    buffered = buffered.slice(ready.length);
    if (ready) onText(ready.toWellFormed());
  };
}
