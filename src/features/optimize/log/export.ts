import { SECOND } from "../../../lib/time.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import type { OptimizeResult } from "../result.ts";
import type { RoundRow } from "./read.ts";

const TSV_COLUMNS = ["iteration", "commit", "metric", "delta", "guard", "guard-metric", "status", "description"];

/** The rounds that have a verdict, with the run's totals. */
export function exportJson(job: JobView, rows: RoundRow[]): object {
  const result = job.result as OptimizeResult | null;
  const rounds = rows
    .filter(({ status }) => status !== "baseline" && status !== "pending")
    .map(({ job_id: _, round, kind, description, started_at, decided_at, ...rest }) => ({
      round,
      mutation_type: kind,
      mutation_description: description,
      decision: rest.status === "keep" ? "KEEP" : "REVERT",
      timestamp: decided_at,
      seconds: (Date.parse(decided_at ?? started_at) - Date.parse(started_at)) / SECOND,
      ...rest,
    }));
  const kept = rounds.filter(({ decision }) => decision === "KEEP").length;
  return {
    skill: job.skill,
    started_at: job.created_at,
    rounds,
    baseline_score: result?.baseline_score ?? null,
    final_score: result?.final_score ?? null,
    total_rounds: rounds.length,
    kept,
    reverted: rounds.length - kept,
    verdict: result?.verdict ?? null,
    stop_reason: job.status === "cancelled" ? "cancelled" : (result?.stop_reason ?? null),
    cost_usd: job.cost_usd,
  };
}

export function exportTsv(rows: RoundRow[]): string {
  const lines = rows
    .filter(({ status }) => status !== "pending")
    .map((row) => {
      const { score_before: before, score_after: after } = row;
      const delta = row.status === "baseline" ? 0 : before === null || after === null ? null : after - before;
      const figures = [numberCell(after), numberCell(delta), row.guard ?? "", numberCell(row.guard_metric)];
      return [row.round, row.commit ?? "", ...figures, statusCell(row), textCell(row.description)];
    });
  return [TSV_COLUMNS, ...lines].map((cells) => `${cells.join("\t")}\n`).join("");
}

/** The format has no word for a skipped round: either no change came, or no score. */
function statusCell({ status, commit }: RoundRow): string {
  if (status !== "skipped") return status;
  return commit === null ? "crash" : "metric-error";
}

function numberCell(value: number | null): string {
  return value === null ? "" : String(Number(value.toPrecision(10)));
}

/** An apostrophe keeps a spreadsheet from reading a formula, a number, a date or a quoted field. */
function textCell(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return /^[-=+@"\d＝＋－＠]/.test(line) ? `'${line}` : line;
}
