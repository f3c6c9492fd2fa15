export { type Answer, type Api, type ApiOptions, type Call, type CallOptions, createApi, type Input } from "./api.ts";
export type { Calls, DraftView, JobView, SkillView } from "./calls.generated.ts";
export { WhetstoneError } from "./error.ts";
export type { Fetch } from "./exchange.ts";
