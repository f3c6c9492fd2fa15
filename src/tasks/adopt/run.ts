import { draftCases } from "../../judging/cases/draft.ts";
import { findCases } from "../../judging/store/cases.ts";
import type { Job } from "../../runner/job.ts";
import { newSkillFile, promptOf } from "../../skills/skill-file.ts";
import { findLive } from "../../skills/versions.ts";
import { modelsOf } from "../run.ts";
import { stage } from "../stage.ts";
import { findTask } from "../store.ts";
import { draftFromSeed, draftFromSkill } from "./draft.ts";
import { type Adopted, saveAdoption } from "./save.ts";
import type { Adoption } from "./start.ts";

/** Two model calls: the checklist with any new skill, and then the cases. Nothing is stored until both are there. */
export async function runAdoption(job: Job, adoption: Adoption): Promise<Adopted> {
  const { task_id, name, count } = adoption;
  const { db } = job;
  const model = (await modelsOf(job, name)).analyse;
  const { seed, live, existing } = await job.step("read", async () => ({
    seed: task_id ? (await findTask(job, task_id)).seed : null,
    live: name ? ((await findLive(job, name))?.content ?? null) : null,
    existing: name ? [...(await findCases(db, name, "accepted")), ...(await findCases(db, name, "drafted"))] : [],
  }));

  const prompt = live === null ? null : promptOf(live);
  const { checklist, skill } = await (seed
    ? draftFromSeed(job, model, seed, prompt)
    : draftFromSkill(job, model, prompt ?? ""));
  const content = skill ? newSkillFile(skill.name, skill.description, skill.instructions) : (live as string);
  const cases = await stage(job, "cases", (key) =>
    draftCases(job, key, { model, content, checklist, existing, count }),
  );
  return saveAdoption(job, adoption, { skill, checklist, cases });
}
