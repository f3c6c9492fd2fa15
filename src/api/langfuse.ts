// Implements Langfuse's prompt route, so that a Langfuse client needs only a new base URL and key to fetch a skill.

import { auth } from "hono/utils/basic-auth";
import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { authenticate, requireSkillAccess } from "../platform/auth/caller.ts";
import type { Services } from "../platform/config/env.ts";
import { skillNameField } from "../platform/config/fields.ts";
import { LATEST_LABEL, type Pin, type PinnedPrompt, requirePinnedPrompt } from "../skills/labels.ts";
import { parseRequestInput } from "./request.ts";
import { labelOrVersionQuery } from "./routes/releases.ts";

/**
 * Langfuse's prompt names may contain slashes, but skill names may not. The path matches such a name anyway, so that
 * the client gets a 404 in a format that it understands.
 */
export const LANGFUSE_PROMPT_PATH = "/api/public/v2/prompts/:name{.+}";
const DEFAULT_LABEL = "production";

/** Langfuse's other query parameters, such as `resolve`, are ignored, so that a newer client keeps working. */
const promptQuery = z.object(labelOrVersionQuery);

/**
 * Langfuse's clients send a public key and a secret key with Basic authentication. The secret key must be a Whetstone
 * app key, and the public key is ignored.
 */
function bearerHeaderOf(request: Request): string {
  const secretKey = auth(request)?.password;
  const header = secretKey ? `Bearer ${secretKey}` : request.headers.get("authorization");
  if (header && /^Bearer /i.test(header)) return header;
  throw new Problem("unauthorized", "Use Basic authentication, with a Whetstone app key as the secret key.");
}

/** Langfuse's Python client percent-encodes a name twice. No skill name contains "%", so a second decoding is safe. */
function parseName(encodedName: string): string {
  // Unlike decodeURIComponent, URLSearchParams never throws. It would read "&" and "+" as syntax, so they are replaced
  // with "/", which is just as invalid in a skill name.
  const name = skillNameField.safeParse(new URLSearchParams(`name=${encodedName.replace(/[&+]/g, "/")}`).get("name"));
  if (name.success) return name.data;
  throw new Problem("not_found", `There is no such skill. A skill's name ${name.error.issues[0]?.message}.`);
}

/**
 * Returns the prompt for the requested label or version (the `Pin`). A request for the default label, or with no label
 * or version, gets the live version if the skill lacks the default label.
 */
async function resolvePrompt(services: Services, name: string, { label, version }: Pin): Promise<PinnedPrompt> {
  if (version || (label && label !== DEFAULT_LABEL)) return requirePinnedPrompt(services, name, { label, version });
  const livePrompt = await requirePinnedPrompt(services, name, {});
  const labelledVersion = livePrompt.labels.get(DEFAULT_LABEL);
  return labelledVersion ? requirePinnedPrompt(services, name, { version: labelledVersion }) : livePrompt;
}

function labelsPointingAt({ labels, version, live_version }: PinnedPrompt): string[] {
  const versionsByLabel = new Map([[DEFAULT_LABEL, live_version], ...labels, [LATEST_LABEL, live_version]]);
  return [...versionsByLabel].flatMap(([label, labelVersion]) => (labelVersion === version ? label : []));
}

/** Langfuse's clients cache a prompt and send no assignment back, so their requests are never part of a trial. */
export async function serveLangfusePrompt(
  services: Services,
  request: Request,
  encodedName: string,
): Promise<Response> {
  const caller = await authenticate(services, bearerHeaderOf(request));
  const name = parseName(encodedName);
  requireSkillAccess(caller, name);
  const query = [...new URL(request.url).searchParams].filter(([, value]) => value !== "");
  const resolvedPrompt = await resolvePrompt(
    services,
    name,
    parseRequestInput(promptQuery, Object.fromEntries(query), "query"),
  );
  // `behind` is true if this version's text differs from the live version's.
  const { prompt, version, reason, live_version, behind } = resolvedPrompt;
  return Response.json({
    type: "text",
    name,
    version,
    prompt,
    config: { whetstone: { live_version, behind } },
    labels: labelsPointingAt(resolvedPrompt),
    tags: [],
    commitMessage: reason,
  });
}

/** Langfuse's clients show an error's `message`. */
export function langfuseErrorResponse({ code, detail, status }: Problem): Response {
  const headers = status === 401 ? { "www-authenticate": 'Basic realm="Whetstone"' } : undefined;
  return Response.json({ message: detail, error: code }, { status, headers });
}
