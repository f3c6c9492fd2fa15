import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { createApi } from "../../client/index.ts";
import type { Analysis } from "../../features/learn/analysis.ts";
import { packageFile } from "../package-files.ts";
import { unlessMissing } from "../session.ts";
import { say } from "../terminal/output.ts";
import { sayPatterns } from "../terminal/patterns.ts";

const SKILL = "example-support-email";

/** Loads the example through the API, as an app would, and prints what Whetstone learns from it. */
export async function runExample(url: string, key: string): Promise<void> {
  const read = (name: string): string => readFileSync(packageFile(`examples/support-email/${name}`), "utf8");
  const api = createApi({ url, key });
  const params = { name: SKILL };

  const learned = await api("GET /jobs", { query: { skill: SKILL, kind: "learn", status: "done", limit: 1 } });
  if (learned.items.length > 0) return say("The example is as you left it. Add --reset to start it again.\n");

  if (!(await unlessMissing(api("GET /skills/{name}", { params })))) {
    await api("PUT /skills/{name}", { params, body: { content: read("SKILL.md") } });
    // Trying the example must cost nothing, even where a model key is set.
    await api("PATCH /skills/{name}/settings", { params, body: { model_analysis: false } });
  }
  const emails = parse(read("drafts.yaml")) as { ai_draft: string }[];
  await api("POST /drafts/batch", {
    body: { drafts: emails.map((email) => ({ ...email, skill: SKILL, version: 1 })) },
  });
  const { id } = await api("POST /skills/{name}/learn", { params });
  const { result, error } = await api("GET /jobs/{id}", { params: { id }, query: { wait: 120 } });
  if (!result) throw new Error(`The example's analysis did not finish: ${error}`);

  const analysis = result as Analysis;
  say(`The example is a support team's emails, all invented. ${analysis.summary}\n`);
  sayPatterns(analysis);
  const curl = `curl -H "Authorization: Bearer $KEY"`;
  const waiting = analysis.patterns.find(({ outcome }) => outcome === "proposed");
  say(`Set KEY to the admin key, and try:\n  ${curl} ${url}/v1/skills/${SKILL}/content`);
  if (waiting) say(`  ${curl} -X POST ${url}/v1/proposals/${waiting.proposal_id}/approve`);
  say();
}
