// The simulated apps and admin. Each records what the server has acknowledged. The caller ignores failed requests.
import type { Random } from "../../src/lib/stats/random.ts";
import type { Json, Server } from "../server.ts";
import { safeAndRiskyEdits } from "./edits.ts";

export const SKILLS = Array.from({ length: 12 }, (_, n) => `mail-${n}`);

export interface Acknowledged {
  drafts: Map<string, string | null>;
  /** The text of each version of the skill "edited". */
  versions: Map<number, string>;
  jobs: Set<string>;
  decisions: Map<string, string>;
}

export function loadOn(
  call: Server["call"],
  random: Random,
  task: Json,
  acknowledged: Acknowledged,
): (() => Promise<unknown>)[] {
  let serial = 0;
  const pick = <Item>(items: Item[]): Item => items[Math.floor(random() * items.length)] as Item;
  const start = async (path: string, body: object): Promise<void> =>
    void acknowledged.jobs.add((await call("POST", path, body)).id);
  const withProbability = (probability: number, act: () => Promise<unknown>) => async () =>
    random() < probability && act();

  return [
    async () => {
      const skill = pick(SKILLS);
      const { assignment } = await call("GET", `/v1/skills/${skill}/prompt`);
      const { ai_draft, human_final } = safeAndRiskyEdits(random);
      const id = `draft-${serial++}`;
      await call("POST", "/v1/drafts", { id, skill, ai_draft, assignment });
      acknowledged.drafts.set(id, null);
      await call("POST", `/v1/drafts/${id}/final`, { human_final });
      acknowledged.drafts.set(id, human_final);
    },
    withProbability(0.3, async () => {
      const drafts = Array.from({ length: 10 }, () => ({
        id: `draft-${serial++}`,
        skill: pick(SKILLS),
        ...safeAndRiskyEdits(random),
      }));
      await call("POST", "/v1/drafts/batch", { drafts });
      for (const { id, human_final } of drafts) acknowledged.drafts.set(id, human_final);
    }),
    withProbability(0.3, async () => {
      const content = `Text ${serial++}.\n`;
      acknowledged.versions.set((await call("PUT", "/v1/skills/edited", { content })).version, content);
    }),
    withProbability(0.2, async () => {
      const { items } = await call("GET", "/v1/proposals?status=pending");
      if (items.length === 0) return;
      const { id, status } = await call("POST", `/v1/proposals/${pick<Json>(items).id}/${pick(["approve", "reject"])}`);
      acknowledged.decisions.set(id, status);
    }),
    withProbability(0.1, async () =>
      acknowledged.drafts.set((await call("POST", `/v1/skills/${pick(SKILLS)}/generate`, { input: "Reply" })).id, null),
    ),
    withProbability(0.1, () => start(`/v1/skills/${pick(SKILLS)}/learn`, { budget_usd: 0.5 })),
    withProbability(0.1, () =>
      start("/v1/skills/arena/challenges", { output: `Output ${Math.floor(random() * 1e6)}.`, budget_usd: 0.2 }),
    ),
    withProbability(0.02, () => start("/v1/tasks", { request: "Write a short note of thanks.", budget_usd: 0.3 })),
    withProbability(0.01, () => start("/v1/debates", { task: "Tabs or spaces?", rounds: 2, budget_usd: 0.5 })),
    // Two replies that break off would pass this budget.
    withProbability(0.05, () => start("/v1/debates", { task: "Tea or coffee?", rounds: 2, budget_usd: 0.11 })),
    withProbability(0.015, () =>
      start("/v1/skills/searched/optimize", { checklist: task.checklist, cases: task.cases, budget_usd: 0.5 }),
    ),
  ];
}
