// The response bodies of the API. Each export is a component of /openapi.json, and routes refer to it by name.
// These modules are not loaded at start-up: only the compiler, the OpenAPI document and the tests read them.
export * from "./admin.ts";
export * from "./arena.ts"; // Champions, matches, axes and learnings.
export * from "./drafts.ts";
export * from "./eval.ts";
export * from "./finals.ts";
export * from "./jobs.ts";
export * from "./learn.ts";
export * from "./optimize.ts";
export * from "./skills.ts";
export * from "./tasks.ts";
