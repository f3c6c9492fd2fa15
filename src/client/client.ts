import { type Answer, type Api, type ApiOptions, createApi, type Input } from "./api.ts";
import { type Prompt, PromptCache, plainAssignment, type Reader } from "./prompts.ts";

const CACHE_MS = 30_000;
const TIMEOUT_MS = 10_000;
const WRITE_RETRIES = 4;

/** `url` and `key` default to WHETSTONE_URL and WHETSTONE_KEY. */
export interface ClientOptions extends Partial<ApiOptions> {
  /** How long a prompt is cached: 30 seconds by default. Prompts are not cached during a trial. */
  cacheMs?: number;
}

/** What a draft was draft with: the result of `getPrompt`, or at least the skill's name. */
export type Origin = Pick<Prompt, "skill"> & Partial<Prompt>;
export type DraftFields = Omit<Input<"POST /drafts">["body"], "skill" | "ai_draft" | "version" | "assignment">;
export type FinalFields = Omit<Input<"POST /drafts/{id}/final">["body"], "human_final">;
export type Feedback = Input<"POST /drafts/{id}/feedback">["body"];

export interface Client {
  /** The text to give a model. Call it once for each draft. */
  getPrompt(skill: string, reader?: Reader): Promise<Prompt>;
  /** Stores what the model wrote. Retries never store it twice. */
  recordDraft(origin: Origin, aiDraft: string, fields?: DraftFields): Promise<Answer<"POST /drafts">>;
  /** Stores the person's final text for a draft. A later final replaces it. */
  recordFinal(
    id: string | number,
    humanFinal: string,
    fields?: FinalFields,
  ): Promise<Answer<"POST /drafts/{id}/final">>;
  /** Stores a rating or a comment, whether or not the draft has a final. */
  recordFeedback(id: string | number, feedback: Feedback): Promise<Answer<"POST /drafts/{id}/feedback">>;
  /** Every other call. */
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
  const { url = env?.WHETSTONE_URL ?? "", key = env?.WHETSTONE_KEY ?? "", cacheMs = CACHE_MS } = options;
  const { timeoutMs = TIMEOUT_MS } = options;
  const shortTimeoutApi = createApi({ ...options, url, key, timeoutMs });
  const prompts = new PromptCache(shortTimeoutApi, { ttlMs: cacheMs, timeoutMs });
  const usedOrigins = new WeakSet<Origin>();

  /** A trial assignment is valid for one draft. Further drafts keep the prompt's version and stay out of the trial. */
  function takeAssignment(origin: Origin): string | undefined {
    const { version, assignment } = origin;
    if (version && usedOrigins.has(origin)) return plainAssignment({ version });
    usedOrigins.add(origin);
    return assignment;
  }

  return {
    api: createApi({ ...options, url, key }),
    getPrompt: (skill, reader = {}) => prompts.get(skill, reader),

    async recordDraft(origin, aiDraft, fields = {}) {
      const { skill, version, author, context } = origin;
      const id = fields.id ?? `draft_${crypto.randomUUID()}`;
      const draft = { id, skill, version, assignment: takeAssignment(origin), ai_draft: aiDraft };
      return shortTimeoutApi("POST /drafts", {
        body: { author, context, ...fields, ...draft },
        retries: WRITE_RETRIES,
      });
    },

    recordFinal: (id, humanFinal, fields = {}) =>
      shortTimeoutApi("POST /drafts/{id}/final", {
        params: { id: String(id) },
        body: { ...fields, human_final: humanFinal },
        retries: WRITE_RETRIES,
      }),

    recordFeedback: (id, body) =>
      shortTimeoutApi("POST /drafts/{id}/feedback", { params: { id: String(id) }, body, retries: WRITE_RETRIES }),
  };
}
