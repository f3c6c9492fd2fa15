import type { Child, FC, PropsWithChildren } from "hono/jsx";
import { listJobs } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { ModelError } from "../../../platform/llm/request.ts";
import type { Visit } from "../../screen.ts";

/** A cost before it is spent. Its children say how it was reckoned. */
export const Estimate: FC<PropsWithChildren<{ cost: string }>> = ({ cost, children }) => (
  <div class="estimate">
    <strong>{cost}</strong>
    <p class="hint">{children}</p>
  </div>
);

/** A model without a price has no estimate, and the page says so in its place. */
export function unlessUnpriced(estimate: () => Child): Child {
  try {
    return estimate();
  } catch (error) {
    if (error instanceof ModelError) return <Estimate cost="The cost is unknown">{error.message}</Estimate>;
    throw error;
  }
}

/** What the skill's latest jobs of this kind really cost, as a sentence. */
export async function pastCosts({ services, name }: Visit, kind: string): Promise<string> {
  const { items } = await listJobs(services, { skill: name, kind, limit: 10 });
  const costs = items
    .flatMap(({ status, cost_usd }) => (status === "done" && cost_usd > 0 ? formatUsd(cost_usd) : []))
    .slice(0, 3);
  return costs.length > 0 ? `The latest really cost ${costs.join(", ")}.` : "";
}
