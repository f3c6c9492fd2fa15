// Reads and validates the body and the query of an HTTP request, and enforces the size limit.

import type { Next } from "hono";
import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { createDecoder, stripBom, truncate } from "../lib/text/strings.ts";
import { SECOND } from "../lib/time.ts";
import type { WorkerContext } from "../platform/config/env.ts";
import { MAX_REQUEST_BYTES } from "../platform/config/fields.ts";
import type { Route } from "./route.ts";

const DRAIN_TIMEOUT = 30 * SECOND;
const DRAIN_IDLE_TIMEOUT = 5 * SECOND;

/**
 * Rejects a body that is too large, and drains any body that is left unread. Without draining, the socket would close
 * during the upload, which resets the connection, and the client would never see the response. Hono's `bodyLimit` is
 * not used because it keeps the stream locked, which prevents draining.
 */
export async function limitAndDrainBody(c: WorkerContext, next: Next): Promise<void> {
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
    "too_large",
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

/** Reads and discards the body. Gives up if the client disconnects, stalls or never stops sending. */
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

const MAX_ISSUES_SHOWN = 5;
const MAX_NAME_LENGTH_SHOWN = 100;
const MAX_ISSUE_LENGTH_SHOWN = 600;
const CONTEXT_TAG_PREFIX = "context.";

/** Parses the body as JSON, or as a file if the route accepts one. */
export async function readBody(request: Request, { fileBody }: Route): Promise<unknown> {
  const text = decodeBody(await request.arrayBuffer());
  const mediaType = request.headers.get("content-type")?.split(";")[0]?.trim().toLowerCase() ?? "";
  // A body with a form's Content-Type is parsed as JSON, because curl sends that type by default.
  const isJson = ["application/json", "application/x-www-form-urlencoded", ""].includes(mediaType);
  if (fileBody && !isJson) return fileBody.read(text, mediaType);
  try {
    return text === "" ? {} : JSON.parse(stripBom(text));
  } catch (error) {
    const hint = fileBody
      ? " To send a file as it is, give its Content-Type, such as text/markdown or text/plain."
      : "";
    throw new Problem("malformed_request", `The body is not valid JSON: ${(error as Error).message}.${hint}`);
  }
}

/**
 * Returns the non-empty query values, with context tags such as `context.audience=external` grouped under `context`.
 * Unknown parameters are rejected, because a misspelt filter would otherwise return wrong results with a 200.
 */
export function readQuery(rawQuery: Record<string, string[] | undefined>, route: Route): Record<string, unknown> {
  const fields = (route.query as z.ZodObject | undefined)?.shape ?? {};
  const query: Record<string, unknown> = {};
  const tags: [string, string][] = [];
  for (const [name, values = []] of Object.entries(rawQuery)) {
    const isTag = name.startsWith(CONTEXT_TAG_PREFIX);
    if (name === "context" || !Object.hasOwn(fields, isTag ? "context" : name))
      throw unknownParameterError(name, fields);
    // An HTML form sends a blank field as an empty value.
    const [value, ...others] = values.filter((text) => text !== "");
    if (others.some((other) => other !== value)) {
      throw new Problem(
        "invalid_input",
        `query: "${truncate(name, MAX_NAME_LENGTH_SHOWN)}" has more than one value. Send it once.`,
      );
    }
    if (value === undefined) continue;
    if (isTag) tags.push([name.slice(CONTEXT_TAG_PREFIX.length), value]);
    else query[name] = value;
  }
  if (tags.length > 0) query.context = Object.fromEntries(tags);
  return query;
}

function unknownParameterError(name: string, fields: object): Problem {
  const knownNames = Object.keys(fields).map((field) => (field === "context" ? `${CONTEXT_TAG_PREFIX}KEY` : field));
  const hint = `This route takes ${knownNames.join(", ") || "no query parameters"}.`;
  return new Problem(
    "invalid_input",
    `query: "${truncate(name, MAX_NAME_LENGTH_SHOWN)}" is not a known parameter. ${hint}`,
  );
}

function decodeBody(bytes: ArrayBuffer): string {
  try {
    return createDecoder(new Uint8Array(bytes)).decode(bytes);
  } catch {
    throw new Problem("malformed_request", "The body is not UTF-8. Save the file as UTF-8 and send it again.");
  }
}

/**
 * Validates the input, or throws a `Problem` that names each invalid field. `inputName`, such as "body", is used for an
 * error that belongs to no single field.
 */
export function parseRequestInput<Value>(schema: z.ZodType<Value>, input: unknown, inputName: string): Value {
  const result = schema.safeParse(input, { error: issueMessage });
  if (result.success) return result.data;
  const { issues } = result.error;
  const messages = issues
    .slice(0, MAX_ISSUES_SHOWN)
    .map(({ path, message }) => `${z.core.toDotPath(path) || inputName}: ${message}`.slice(0, MAX_ISSUE_LENGTH_SHOWN));
  if (issues.length > messages.length) messages.push(`and ${issues.length - messages.length} more`);
  const isTooLarge = issues.some(isTooLargeIssue);
  const field = truncate(z.core.toDotPath(issues[0]?.path ?? []), MAX_NAME_LENGTH_SHOWN) || undefined;
  throw new Problem(isTooLarge ? "too_large" : "invalid_input", messages.join("; "), { field });
}

function isTooLargeIssue(issue: z.core.$ZodIssue): boolean {
  if (issue.code === "invalid_union") return issue.errors.flat().some(isTooLargeIssue);
  return issue.code === "custom" && Boolean(issue.params?.tooLarge);
}

/** Replaces zod's default messages for a missing field and for an invalid key of a record. */
function issueMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type" && issue.input === undefined) return "is required";
  return issue.code === "invalid_key" ? `this field's name is invalid: ${issue.issues[0]?.message}` : undefined;
}
