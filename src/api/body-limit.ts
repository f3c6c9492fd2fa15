import type { Next } from "hono";
import { Problem } from "../lib/errors.ts";
import { SECOND } from "../lib/time.ts";
import type { WorkerContext } from "../platform/config/env.ts";
import { MAX_REQUEST_BYTES } from "../platform/config/fields.ts";

const DRAIN_TIMEOUT = 30 * SECOND;
const DRAIN_IDLE_TIMEOUT = 5 * SECOND;

/**
 * Refuses a body that is too large, and reads to its end any body that is left unread. Closing a socket in
 * mid-upload resets it, and the client never sees the answer. Hono's `bodyLimit` keeps the stream locked, so
 * nothing could drain it.
 */
export async function limitBody(c: WorkerContext, next: Next): Promise<void> {
  const { body, headers } = c.req.raw;
  if (!body) return next();
  try {
    const length = headers.has("transfer-encoding") ? null : headers.get("content-length");
    if (length === null) c.req.raw = new Request(c.req.raw, { body: await readWithinLimit(body) });
    else requireWithinLimit(Number(length));
    await next();
  } finally {
    if (!body.locked) await drain(body);
  }
}

function requireWithinLimit(bytes: number): void {
  if (bytes <= MAX_REQUEST_BYTES) return;
  throw new Problem(
    413,
    `The request is larger than the limit of ${MAX_REQUEST_BYTES / 2 ** 20} MB. Send less at once.`,
  );
}

async function readWithinLimit(body: ReadableStream<Uint8Array>): Promise<ArrayBuffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body.values({ preventCancel: true })) {
    bytes += chunk.length;
    requireWithinLimit(bytes);
    chunks.push(chunk);
  }
  return new Blob(chunks).arrayBuffer();
}

/** Gives up on a client that has gone, has stalled or never ends. */
async function drain(body: ReadableStream): Promise<void> {
  const reader = body.getReader();
  const deadline = Date.now() + DRAIN_TIMEOUT;
  for (let done = false; !done && Date.now() < deadline; ) {
    const { promise, resolve } = Promise.withResolvers<{ done: boolean }>();
    const giveUp = (): void => resolve({ done: true });
    const timer = setTimeout(giveUp, DRAIN_IDLE_TIMEOUT);
    reader.read().then(resolve, giveUp);
    ({ done } = await promise);
    clearTimeout(timer);
  }
}
