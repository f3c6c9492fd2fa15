export { type Answer, type Api, type ApiOptions, type Call, type CallOptions, createApi, type Input } from "./api.ts";
export {
  type Client,
  type ClientOptions,
  createClient,
  type DraftFields,
  type Feedback,
  type FinalFields,
  type MatchFields,
  type Origin,
} from "./client.ts";
export type { Fetch } from "./http.ts";
export { WhetstoneError } from "./http.ts";
export type { FallbackPrompt, Prompt, PromptOptions, Reader } from "./prompts.ts";
export type { Calls, DraftView, JobResults, JobView, ProblemCode, SkillView } from "./types.ts";
