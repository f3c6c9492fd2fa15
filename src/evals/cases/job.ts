import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { commit } from "../../platform/db/client.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { type JobView, startJob } from "../../platform/jobs/jobs.ts";
import { requireModels } from "../../platform/llm/gateway.ts";
import { modelsOf } from "../../skills/settings.ts";
import { requireLive } from "../../skills/versions.ts";
import { draftedCasesWrite, findCases } from "../store/cases.ts";
import { findChecklist } from "../store/checklists.ts";
import type { Case } from "./case.ts";
import { draftCases } from "./draft.ts";

const MOST_WAITING = 100;

interface Input {
  skill: string;
  model: string;
  count: number;
}

export async function startCaseDrafting(services: Services, skill: string, count: number): Promise<JobView> {
  await requireLive(services, skill);
  const model = (await modelsOf(services, skill)).analyse;
  requireModels(services.env, model);
  const waiting = (await findCases(services.db, skill, "drafted")).length;
  if (waiting >= MOST_WAITING) {
    throw new Problem(409, `${waiting} drafted cases are waiting already. Accept or remove them first.`);
  }
  return startJob(services, { kind: "draft_cases", skill, input: { skill, model, count } satisfies Input });
}

export async function runCaseDrafting(job: Job, { skill, model, count }: Input): Promise<{ cases: Case[] }> {
  const { db } = job;
  const stored = await job.step("read", async () => ({
    content: (await requireLive(job, skill)).content,
    checklist: await findChecklist(db, skill),
    existing: [...(await findCases(db, skill, "accepted")), ...(await findCases(db, skill, "drafted"))],
  }));
  const cases = await draftCases(job, "draft", { ...stored, model, count });
  await job.step("offer", () => commit(db, [draftedCasesWrite(db, skill, cases)]));
  return { cases };
}
