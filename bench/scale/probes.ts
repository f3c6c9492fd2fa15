import { SKILL } from "../pages/seed.ts";
import { pair } from "../prose.ts";
import { type Json, type Server, signIn } from "../server.ts";

/** The operations to time, keyed by name. */
export type Probes = Record<string, () => Promise<unknown>>;

const FILE = "notes.md";
const LABEL = "production";
const FORMER_NAME = "deleted";
const FILTERED = [
  `/drafts?skill=${SKILL}`,
  "/drafts?author=ana",
  "/drafts?author=nobody",
  "/drafts?finalized=false",
  "/drafts?finalized=true",
  `/drafts?skill=${SKILL}&finalized=false`,
  `/drafts?skill=${SKILL}&author=ana&finalized=true`,
  "/drafts?cursor=100",
  "/jobs?kind=debate",
].map((path) => `/v1${path}`);

/** Fills a path of the OpenAPI document with things that the seed has stored. */
function filledIn(template: string, pages: Record<string, string>): string {
  const idIn = (page: string): string => pages[page]?.split("/").at(-1) ?? "";
  const ids: Record<string, string> = {
    archive: idIn("former champion"),
    drafts: idIn("redline"),
    jobs: idIn("job optimised"),
    proposals: idIn("risky rule"),
    tasks: idIn("task done"),
    trials: idIn("trial"),
  };
  return template
    .replace("former-names/{name}", `former-names/${FORMER_NAME}`)
    .replace("{name}", SKILL)
    .replace("{label}", LABEL)
    .replace("{version}", "1")
    .replace("{path}", FILE)
    .replace(/(\w+)\/\{id\}/, (_, list) => `${list}/${ids[list]}`);
}

/** Every call that reads, every page, capture and an analysis. `pages` is what `seed` returned. */
export async function probesOf(server: Server, pages: Record<string, string>): Promise<Probes> {
  const { url, key, call, finish } = server;
  const headers = { authorization: `Bearer ${key}`, cookie: await signIn(server) };
  const get = (path: string) => async (): Promise<void> => {
    const response = await fetch(url + path, { headers, redirect: "manual" });
    const text = await response.text();
    if (response.status !== 200) throw new Error(`${path} returned ${response.status}: ${text.slice(0, 300)}`);
  };
  await call("PUT", `/v1/skills/${SKILL}/files/${FILE}`, { content: "Notes." });
  await call("PUT", `/v1/skills/${SKILL}/labels/${LABEL}`, { version: 1 });
  await call("PUT", `/v1/skills/${FORMER_NAME}`, { content: "Unused." });
  await call("DELETE", `/v1/skills/${FORMER_NAME}`);
  await call("PUT", "/v1/schedule", { skills: ["simulated-replies"], hours: [(new Date().getUTCHours() + 12) % 24] });
  const { paths } = await call("GET", "/openapi.json");
  const reads = Object.keys(paths).filter((path) => paths[path].get);
  const metric = { direction: "lower", goal: "Words" };
  const waiting = await finish(await call("POST", "/v1/skills/markup/optimize", { rounds: 1, metric }));
  const draft = { skill: SKILL, author: "ana", version: 1, ...pair(2000) };

  return {
    ...Object.fromEntries(reads.map((path) => [`GET ${path}`, get(filledIn(path, pages))])),
    "GET /v1/jobs/{id}/candidate": get(`/v1/jobs/${waiting.id}/candidate`),
    ...Object.fromEntries(FILTERED.map((path) => [`GET ${path.replace(SKILL, "…")}`, get(path)])),
    ...Object.fromEntries(Object.entries(pages).map(([name, path]) => [`page ${name}`, get(path)])),
    "an analysis": async () => {
      const job: Json = await finish(await call("POST", `/v1/skills/${SKILL}/learn`, { force: true }));
      if (job.result?.status !== "analysed") throw new Error(`The analysis did not run: ${job.error}`);
    },
    capture: () => call("POST", "/v1/drafts", draft),
    "capture, then the final": async () => {
      const { id } = await call("POST", "/v1/drafts", { ...draft, human_final: undefined });
      await call("POST", `/v1/drafts/${id}/final`, { human_final: draft.human_final });
    },
    "a batch of 100": () => call("POST", "/v1/drafts/batch", Array(100).fill(draft)),
  };
}
