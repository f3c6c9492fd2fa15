// The client that apps use to fetch prompts, and to record drafts, finals and feedback.

import { type Api, type ApiOptions, type ApiResponse, createApi, type Input } from "./api.ts";
import { type FallbackPrompt, type Prompt, PromptCache, type PromptOptions, withoutTrial } from "./prompts.ts";

const DEFAULT_CACHE_MS = 30_000;
const DEFAULT_TIMEOUT_MS = 10_000;
const WRITE_RETRIES = 4;
/** The service's limit for a draft's variables. */
const MAX_VARIABLES_BYTES = 256 * 1024;

/** `url` and `key` default to WHETSTONE_URL and WHETSTONE_KEY. */
export interface ClientOptions extends Partial<ApiOptions> {
  /** How long a prompt is cached: 30 seconds by default. During a trial, the cache is used only in an outage. */
  cacheMs?: number;
}

/** The prompt that a draft was written with: the result of `getPrompt`, or an object with at least the skill's name. */
export type DraftSource = (Pick<Prompt, "skill"> & Partial<Prompt>) | FallbackPrompt;
export type DraftFields = Omit<Input<"POST /drafts">["body"], "skill" | "ai_draft" | "version" | "assignment">;
export type FinalFields = Omit<Input<"POST /drafts/{id}/final">["body"], "human_final">;
export type MatchFinalFields = Omit<Input<"POST /finals">["body"], "human_final">;
export type Feedback = Input<"POST /drafts/{id}/feedback">["body"];

export interface Client {
  /** Fetches the skill's prompt. Call it once for each draft. */
  getPrompt(skill: string, options?: PromptOptions & { fallback?: undefined }): Promise<Prompt>;
  /** Uses `fallback` if the service is unavailable and no prompt is cached. */
  getPrompt(skill: string, options: PromptOptions & { fallback?: string }): Promise<Prompt | FallbackPrompt>;
  /** Stores the model's draft. A retried request never stores it twice. */
  recordDraft(source: DraftSource, aiDraft: string, fields?: DraftFields): Promise<ApiResponse<"POST /drafts">>;
  /** Stores the person's final text for a draft. A later final replaces the earlier one. */
  recordFinal(
    id: string | number,
    humanFinal: string,
    fields?: FinalFields,
  ): Promise<ApiResponse<"POST /drafts/{id}/final">>;
  /**
   * Stores a final without its draft's id. The service looks for the matching draft, and returns a null `draft_id` if
   * it finds none.
   */
  matchFinal(humanFinal: string, fields?: MatchFinalFields): Promise<ApiResponse<"POST /finals">>;
  /** Stores a rating or a comment, whether or not the draft has a final. */
  recordFeedback(id: string | number, feedback: Feedback): Promise<ApiResponse<"POST /drafts/{id}/feedback">>;
  /** Makes any other call to the API. */
  api: Api;
}

/**
 * Create one client for the whole app, because it holds the prompt cache.
 *
 * @example
 * const whetstone = createClient();
 * const served = await whetstone.getPrompt("email", { author: "mina" });
 * const { id } = await whetstone.recordDraft(served, await write(served.prompt));
 * await whetstone.recordFinal(id, sentText);
 */
export function createClient(options: ClientOptions = {}): Client {
  const env = (globalThis as { process?: { env?: Record<string, string | undefined> } }).process?.env;
  const { url = env?.WHETSTONE_URL ?? "", key = env?.WHETSTONE_KEY ?? "", cacheMs = DEFAULT_CACHE_MS } = options;
  const { timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const shortTimeoutApi = createApi({ ...options, url, key, timeoutMs });
  const prompts = new PromptCache(shortTimeoutApi, { ttlMs: cacheMs, timeoutMs });
  const usedSources = new WeakSet<DraftSource>();

  /**
   * An assignment to a trial arm is valid for one draft. Further drafts from the same `getPrompt` result are recorded
   * with the prompt's version, but do not count towards the trial.
   */
  function takeAssignment(source: DraftSource): DraftSource["assignment"] {
    const { assignment } = source;
    if (assignment && usedSources.has(source)) return withoutTrial(assignment);
    usedSources.add(source);
    return assignment;
  }

  return {
    api: createApi({ ...options, url, key }),
    getPrompt: ((skill, options = {}) => prompts.get(skill, options)) as Client["getPrompt"],

    async recordDraft(source, aiDraft, fields = {}) {
      const { skill, version, author, context } = source;
      const id = fields.id ?? `draft_${crypto.randomUUID()}`;
      const draft = { id, skill, version, assignment: takeAssignment(source), ai_draft: aiDraft };
      // Variables that exceed the service's size limit are left out, so that the draft itself is still stored.
      const isWithinSizeLimit = new Blob([JSON.stringify(source.variables ?? {})]).size <= MAX_VARIABLES_BYTES;
      return shortTimeoutApi("POST /drafts", {
        body: { author, context, variables: isWithinSizeLimit ? source.variables : undefined, ...fields, ...draft },
        retries: WRITE_RETRIES,
      });
    },

    recordFinal: (id, humanFinal, fields = {}) =>
      shortTimeoutApi("POST /drafts/{id}/final", {
        params: { id: String(id) },
        body: { ...fields, human_final: humanFinal },
        retries: WRITE_RETRIES,
      }),

    matchFinal: (humanFinal, fields = {}) =>
      shortTimeoutApi("POST /finals", {
        // `message_id` lets the service tell a retry from a second message with the same text.
        body: { ...fields, message_id: fields.message_id ?? crypto.randomUUID(), human_final: humanFinal },
        retries: WRITE_RETRIES,
      }),

    recordFeedback: (id, body) =>
      shortTimeoutApi("POST /drafts/{id}/feedback", { params: { id: String(id) }, body, retries: WRITE_RETRIES }),
  };
}
