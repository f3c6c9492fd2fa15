import { truncate } from "../../../lib/text/strings.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { type Html, html, lines } from "../../../platform/notify/outbox.ts";
import type { OptimizeResult, Verdict } from "../result.ts";
import type { BatchInput } from "./schedule.ts";
import type { SkipReason } from "./turns.ts";

/** What became of one skill in a batch. */
export interface Turn {
  skill: string;
  outcome: Verdict | "skipped" | "failed" | "cancelled";
  reason?: SkipReason;
  summary: string;
  /** What it took from the batch's budget. */
  cost_usd: number;
  job_id?: string;
  proposal?: OptimizeResult["proposal"];
}

export interface BatchResult {
  slot: string;
  cost_usd: number;
  skills: Turn[];
}

/** As many as always fit one message. */
const SKILLS_SHOWN = 12;

function lineOf({ skill, outcome, summary, proposal }: Turn): Html {
  const lead = outcome === "failed" ? "Failed. " : "";
  const end =
    proposal?.status === "pending" ? " It waits for you." : proposal?.status === "applied" ? " It is live." : "";
  return html`• <b>${skill}</b>: ${lead}${truncate(summary, 220)}${end}`;
}

export function digestOf({ time_zone, budget_usd }: BatchInput, { slot, cost_usd, skills }: BatchResult): Html {
  const more = skills.length - SKILLS_SHOWN;
  return lines(
    html`<b>Round batch of ${slot} (${time_zone})</b>`,
    ...skills.slice(0, SKILLS_SHOWN).map(lineOf),
    more > 0 && `And ${more} more, which the batch's job lists.`,
    "",
    `It took ${formatUsd(cost_usd)} of its ${formatUsd(budget_usd)}.`,
  );
}
