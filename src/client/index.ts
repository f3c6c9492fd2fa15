// The public exports of `whetstone/client`.

export {
  type Api,
  type ApiOptions,
  type ApiResponse,
  type Call,
  type CallOptions,
  createApi,
  type Input,
} from "./api.ts";
export {
  type Client,
  type ClientOptions,
  createClient,
  type DraftFields,
  type DraftSource,
  type Feedback,
  type FinalFields,
  type MatchFinalFields,
} from "./client.ts";
export type { Fetch } from "./http.ts";
export { WhetstoneError } from "./http.ts";
export type { FallbackPrompt, Prompt, PromptAudience, PromptOptions } from "./prompts.ts";
export type { Calls, DraftView, JobResults, JobView, ProblemCode, SkillView } from "./types.ts";
