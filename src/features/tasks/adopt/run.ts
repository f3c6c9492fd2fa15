import { draftCases } from "../../../evals/cases/draft.ts";
import { findCases } from "../../../evals/store/cases.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { modelsOf } from "../../../skills/settings.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { findLive } from "../../../skills/versions.ts";
import { stage } from "../stage.ts";
import { findTask } from "../store.ts";
import { draftFromSeed, draftFromSkill, skillFileOf } from "./draft.ts";
import { type Adopted, saveAdoption } from "./save.ts";
import { type Adoption, makesNewSkill } from "./start.ts";

/** Two model calls: the checklist with any new skill, and then the cases. Nothing is stored until both are there. */
export async function runAdoption(job: Job, adoption: Adoption): Promise<Adopted> {
  const { task_id, count } = adoption;
  const { db } = job;
  const { seed, name, isNew } = await job.step("task", async () => {
    const task = task_id ? await findTask(job, task_id) : null;
    // A task that has become a skill makes no second one unless it is given another name.
    const name = adoption.name ?? task?.adopted_as ?? null;
    return { seed: task?.seed ?? null, name, isNew: task !== null && makesNewSkill(adoption, task) };
  });
  // The journal of an earlier release has no `isNew`.
  const target = isNew ? null : name;
  const model = (await modelsOf(job, target)).analyse;
  const { live, existing } = await job.step("read", async () => ({
    live: target ? ((await findLive(job, target))?.content ?? null) : null,
    existing: target ? [...(await findCases(db, target, "accepted")), ...(await findCases(db, target, "drafted"))] : [],
  }));

  const prompt = live === null ? null : promptOf(live);
  const { checklist, skill } = await (seed
    ? draftFromSeed(job, model, seed, prompt)
    : draftFromSkill(job, model, prompt ?? ""));
  const content = skill ? skillFileOf(skill) : (live as string);
  const cases = await stage(job, "cases", (key) =>
    draftCases(job, key, { model, content, checklist, existing, count }),
  );
  return saveAdoption(job, { ...adoption, name }, target, { skill, checklist, cases });
}
