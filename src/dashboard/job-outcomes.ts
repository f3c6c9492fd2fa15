// Loads the outcomes that are shown in lists of jobs. An outcome summarises a job's result as a status code for its
// badge and a short text. The `outcome` property of each job kind says how to summarise that kind's results.

import { eq, sql } from "drizzle-orm";
import { findJobKind, jobKinds } from "../features/jobs.ts";
import { logError, type ProblemCode } from "../lib/errors.ts";
import type { Services } from "../platform/config/env.ts";
import { isAmong } from "../platform/db/client.ts";
import type { Page } from "../platform/db/page.ts";
import { jobs } from "../platform/db/schema/jobs.ts";
import type { JobOutcome } from "../platform/jobs/job.ts";
import type { JobRow } from "../platform/jobs/jobs.ts";

const OUTCOME_CODES_BY_LIMIT_ERROR: Partial<Record<ProblemCode, string>> = {
  budget_exceeded: "budget",
  spend_cap_reached: "spend_cap",
};

/** `resultFields` is the part of the job's result that its kind lists in `outcome.fields`. */
type OutcomeSource = Pick<JobRow, "kind" | "status" | "error" | "error_code"> & { resultFields: object };

/** `budget` or `spend_cap` if the job failed by reaching one of those limits, and otherwise the job's status. */
function statusOrLimitCode({ status, error_code }: Pick<JobRow, "status" | "error_code">): string {
  return (error_code && OUTCOME_CODES_BY_LIMIT_ERROR[error_code]) ?? status;
}

function outcomeOf({ kind, status, error, error_code, resultFields }: OutcomeSource): Required<JobOutcome> {
  if (status !== "done") return { code: statusOrLimitCode({ status, error_code }), text: error };
  try {
    const { code = status, text = null } = findJobKind(kind)?.outcome.describe(resultFields) ?? {};
    return { code, text };
  } catch (cause) {
    // Stored results are not validated, and a malformed result must not stop the rest of the list from rendering.
    logError(`The result of a job of kind ${kind} could not be described`, cause);
    return { code: status, text: null };
  }
}

/**
 * Reads only the result fields that the job kind lists in `outcome.fields`, since a whole result can reach a megabyte.
 */
export async function loadOutcomes({ db }: Services, ids: string[]): Promise<Map<string, Required<JobOutcome>>> {
  const fieldNamesByKind = JSON.stringify(
    Object.fromEntries(jobKinds.map(({ kind, outcome }) => [kind, outcome?.fields])),
  );
  // `json_each` gives one row for each field name of the job's kind, with the name in its column `value`.
  const resultFields = sql`iif(${eq(jobs.status, "done")}, (
    select json_group_object(value, result -> value) from json_each(${fieldNamesByKind} -> kind)
    where result -> value is not null
  ), '{}')`.mapWith((json: string): object => JSON.parse(json));
  const { id, kind, status, error, error_code } = jobs;
  const rows = await db
    .select({ id, kind, status, error, error_code, resultFields })
    .from(jobs)
    .where(isAmong(id, ids));
  return new Map(rows.map((row) => [row.id, outcomeOf(row)]));
}

export async function withOutcomes<Item extends { id: string; status: string }>(
  services: Services,
  page: Page<Item>,
): Promise<Page<Item & { outcome: Required<JobOutcome> }>> {
  const outcomes = await loadOutcomes(
    services,
    page.items.map(({ id }) => id),
  );
  const items = page.items.map((item) => ({
    ...item,
    outcome: outcomes.get(item.id) ?? { code: item.status, text: null },
  }));
  return { ...page, items };
}
