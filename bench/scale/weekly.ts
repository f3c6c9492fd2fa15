// The weekly cron over 2,000 skills with new finals. The first one's stored settings are damaged, so its job fails.

import { setTimeout as sleep } from "node:timers/promises";
import { prose } from "../prose.ts";
import { itemsOf, type Json, type Server, startServer } from "../server.ts";

const SKILLS = Array.from({ length: 2000 }, (_, n) => `skill-${String(n).padStart(4, "0")}`);
const FINALS_PER_SKILL = 8;

const rowOf = (name: string): object => ({
  name,
  created_at: "2026-01-01",
  settings: name === SKILLS[0] ? "damaged" : "{}",
});

/** The skills come in as a backup from an earlier year, so that the week's pass is due. */
async function storeSkills({ call }: Server): Promise<void> {
  const restore = (...records: object[]) => call("POST", "/v1/backup", { backup_id: "seed", records });
  await restore({ type: "begin", format: 1, id: "seed", created_at: "" });
  for (let from = 0; from < SKILLS.length; from += 100) {
    const names = SKILLS.slice(from, from + 100);
    await restore(...names.map((name) => ({ type: "row", table: "skills", row: rowOf(name) })));
    const drafts = names.flatMap((skill) =>
      Array.from({ length: FINALS_PER_SKILL }, () => {
        const [before, after] = [prose(200), prose(200)];
        return { skill, ai_draft: `${before} utilize ${after}.`, human_final: `${before} use ${after}.` };
      }),
    );
    await call("POST", "/v1/drafts/batch", drafts);
  }
  await restore({ type: "end" });
}

function listAll(server: Server, path: string): Promise<Json[]> {
  return Array.fromAsync(itemsOf(server, `${path}&limit=200`));
}

/** Waits for a job of the cron, which fires when the server starts. */
export async function firstJob({ call }: Server, kind: string): Promise<Json> {
  for (let attempt = 0; attempt < 100; attempt++) {
    const [job] = (await call("GET", `/v1/jobs?kind=${kind}`)).items;
    if (job) return job;
    await sleep(200);
  }
  throw new Error(`The cron started no ${kind} job.`);
}

export async function timeWeeklyPass(): Promise<void> {
  const first = await startServer();
  await storeSkills(first);
  await first.kill();

  const server = await startServer({}, { data: first.data });
  const weekly = await server.finish(await firstJob(server, "weekly"));

  const runs = await listAll(server, "/v1/jobs?kind=learn");
  const done = runs.filter(({ status }) => status === "done");
  const others = runs.filter(({ status }) => status !== "done").map(({ skill, status }) => `${skill} ${status}`);
  const rules = await listAll(server, "/v1/proposals?status=applied");
  const seconds = (time: string): number => Math.round((Date.parse(time) - Date.parse(weekly.created_at)) / 1000);
  console.log(
    `The weekly pass over ${SKILLS.length} skills is ${weekly.status} after ${seconds(weekly.updated_at)} s.`,
  );
  console.log(
    `${done.length} analyses are done, the last after ${Math.max(...done.map((job) => seconds(job.updated_at)))} s.`,
  );
  console.log(
    `${new Set(rules.map(({ skill }) => skill)).size} skills have a new rule. Not done: ${others.slice(0, 5)}.`,
  );
  await server.close();
  if (weekly.status !== "done" || done.length !== SKILLS.length - 1) process.exitCode = 1;
}
