import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { packageFile } from "./package-files.ts";

const SKILL = "example-support-email";

interface Pattern {
  rule: string;
  outcome: string;
  applies: number;
  followed: number;
  proposal_id: string;
  reasons: { detail: string }[];
  examples: { draft_id: string; before: string; after: string }[];
}

interface LearnJob {
  id: string;
  error: string | null;
  result: { summary: string; patterns: Pattern[] } | null;
}

/** Loads the example through the API, as an app would, and prints what Whetstone learns from it. */
export async function runExample(url: string, key: string): Promise<void> {
  const read = (name: string): string => readFileSync(packageFile(`examples/support-email/${name}`), "utf8");
  const send = (method: string, path: string, body?: object): Promise<Response> =>
    fetch(`${url}/v1${path}`, { method, headers: { authorization: `Bearer ${key}` }, body: JSON.stringify(body) });
  const call = async <Answer>(...request: Parameters<typeof send>): Promise<Answer> => {
    const response = await send(...request);
    if (!response.ok) throw new Error(`The example could not be loaded: ${await response.text()}`);
    return (await response.json()) as Answer;
  };

  if ((await send("GET", `/skills/${SKILL}`)).status === 404) {
    await call("PUT", `/skills/${SKILL}`, { content: read("SKILL.md") });
    // Trying the example must cost nothing, even where a model key is set.
    await call("PATCH", `/skills/${SKILL}/settings`, { model_analysis: false });
  }
  const drafts = (parse(read("drafts.yaml")) as object[]).map((draft) => ({ ...draft, skill: SKILL, version: 1 }));
  await call("POST", "/drafts/batch", { drafts });
  const { id } = await call<LearnJob>("POST", `/skills/${SKILL}/learn`);
  const { result, error } = await call<LearnJob>("GET", `/jobs/${id}?wait=120`);
  if (!result) throw new Error(`The example's analysis did not finish: ${error}`);

  console.log(`The example is a support team's emails, all invented. ${result.summary}\n`);
  for (const pattern of result.patterns.toSorted((a, b) => a.outcome.localeCompare(b.outcome)))
    console.log(describe(pattern));
  const curl = `curl -H "Authorization: Bearer $KEY"`;
  const waiting = result.patterns.find(({ outcome }) => outcome === "proposed");
  console.log(`Set KEY to the admin key, and try:\n  ${curl} ${url}/v1/skills/${SKILL}/content`);
  if (waiting) console.log(`  ${curl} -X POST ${url}/v1/proposals/${waiting.proposal_id}/approve`);
  console.log();
}

function describe({ rule, outcome, applies, followed, reasons, examples }: Pattern): string {
  const quote = (text: string): string => (text ? JSON.stringify(text) : "nothing");
  return [
    `${outcome === "applied" ? "APPLIED " : "ASKS YOU"}  ${rule}`,
    `seen in ${followed} of the ${applies} drafts where it could apply`,
    ...examples.slice(0, 2).map(({ draft_id, before, after }) => `${draft_id}: ${quote(before)} → ${quote(after)}`),
    ...reasons.map(({ detail }) => `risky: ${detail}`),
  ]
    .join("\n          ")
    .concat("\n");
}
