// The two lists on a skill's Champion tab: every match, whatever its status, and the former (archived) champions.
// A match is either a challenge or an initialisation, which the interface calls a "search for a champion".

import { and, eq, sql } from "drizzle-orm";
import type { Child } from "hono/jsx";
import type { PanelDecision } from "../../../evals/panel.ts";
import { describeMatch, type MatchOutcome, matchOutcomeOf } from "../../../features/arena/champion/outcome.ts";
import { oneLine, pluralize, truncate } from "../../../lib/text/strings.ts";
import { isAmong } from "../../../platform/db/client.ts";
import { readPage } from "../../../platform/db/page.ts";
import { archivedChampions, matches } from "../../../platform/db/schema/arena.ts";
import { jobs } from "../../../platform/db/schema/jobs.ts";
import { isQueuedOrRunning } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { Card, EmptyState } from "../../components/blocks.tsx";
import { Ballots } from "../../components/evidence.tsx";
import { NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge } from "../../components/status.tsx";
import { langOf, Timestamp } from "../../components/text.tsx";
import { type PageRequest, paths } from "../../page.ts";

const EXCERPT_CHARS = 160;
/** Larger than EXCERPT_CHARS, because collapsing white space shortens the text after it is read. */
const CHARS_READ_FOR_EXCERPT = 1000;
const MATCHES_PER_PAGE = 10;
const ARCHIVED_PER_PAGE = 10;

/** Why a champion was replaced, by the value stored in `archived_because`. */
export const ARCHIVE_REASONS = {
  beaten: "Lost to a challenger",
  // The losses are those of several champions in a row.
  unstable: "Replaced after repeated losses",
  unused: "Replaced after going unused",
  initialised: "Replaced by a newly found champion",
  seated_by_hand: "Replaced manually",
};

const TITLES_WITHOUT_OUTCOME: Record<string, string> = {
  queued: "The match has not started yet.",
  running: "The match is under way.",
  failed: "The match failed before a decision.",
  cancelled: "The match was cancelled before a decision.",
};

function renderExcerpt(text: string | null, label?: string): Child {
  return text ? (
    <p class="excerpt" lang={langOf(text)}>
      {label && <span class="muted">{label}: </span>}
      {truncate(oneLine(text), EXCERPT_CHARS)}
    </p>
  ) : null;
}

/** The list does not need the long texts in a job's input and result, so they are shortened or left out. */
const matchColumns = {
  id: jobs.id,
  status: jobs.status,
  error: jobs.error,
  cost_usd: jobs.cost_usd,
  created_at: jobs.created_at,
  type: sql<MatchOutcome["kind"]>`${jobs.input} ->> 'type'`,
  // The challenger's text for a challenge, or the skill's input for an initialisation.
  text: sql<
    string | null
  >`substr(coalesce(${jobs.input} ->> 'output', ${jobs.input} ->> 'input'), 1, ${CHARS_READ_FOR_EXCERPT})`,
  result: sql`json_remove(${jobs.result}, '$.champion', '$.output', '$.gaps')`.mapWith(jobs.result),
};

/** Reads the `jobs` table, because the `matches` table has only the matches that reached a decision. */
export async function matchesCard({ services: { db }, name, pagination, rejectedForm }: PageRequest): Promise<Child> {
  const { items, next_cursor } = await readPage(
    db,
    { ...pagination, limit: MATCHES_PER_PAGE },
    { from: jobs, columns: matchColumns, where: [eq(jobs.skill, name), eq(jobs.kind, "match")] },
  );
  // A match may have been decided before its job failed or was cancelled. Only `matches` then has the decision.
  const unfinishedIds = items.filter(({ status }) => status !== "done").map(({ id }) => id);
  const decidedMatches =
    unfinishedIds.length > 0
      ? await db
          .select()
          .from(matches)
          .where(and(eq(matches.skill, name), isAmong(matches.job_id, unfinishedIds)))
      : [];

  const rows = items.map(({ id, status, error, cost_usd, created_at, type, text, result }) => {
    const outcome =
      status === "done" && result
        ? matchOutcomeOf(result as MatchOutcome)
        : (decidedMatches.findLast(({ job_id }) => job_id === id) as MatchOutcome | undefined);
    const isChallenge = type === "challenge";
    // If champions keep losing, or this one has long had no challenger, a challenge first runs an initialisation. The
    // job may have stopped between that initialisation and the challenge itself.
    const hasOnlyInitialised = isChallenge && outcome?.kind === "initialisation";
    // `bouts` is the stored name of a match's pairwise comparisons.
    const comparisons = (outcome?.bouts ?? []) as PanelDecision[];
    const outcomeText =
      outcome && `${describeMatch(outcome)}${hasOnlyInitialised ? " The challenger has not been judged." : ""}`;
    return (
      <Row
        title={outcomeText ?? TITLES_WITHOUT_OUTCOME[status]}
        href={paths.job(id)}
        meta={[
          isChallenge ? "Challenge" : "Search for a champion",
          cost_usd > 0 && formatUsd(cost_usd),
          <Timestamp at={created_at} />,
          error && truncate(error, 200),
        ]}
        aside={
          status === "done" ? (
            outcome?.winner === "undecided" && <Badge status="undecided" />
          ) : (
            <Badge status={status} />
          )
        }
      >
        {renderExcerpt(text, isChallenge ? "Challenger" : "Input")}
        {comparisons.map((decision) => (
          <Ballots decision={decision} />
        ))}
      </Row>
    );
  });
  return (
    <Card id="matches" title="Matches">
      {/* `data-live` turns on auto-refresh. It is left out if a form was rejected, to keep what the person typed. */}
      {items.some(isQueuedOrRunning) && !rejectedForm && <span data-live hidden />}
      <Rows empty={<EmptyState title="No match yet">Challenges and searches for a champion appear here.</EmptyState>}>
        {rows}
      </Rows>
      <NextPageLink cursor={next_cursor} />
    </Card>
  );
}

export async function formerChampionsCard({ services: { db }, name, query }: PageRequest): Promise<Child> {
  // A defence (stored as `defenses`) is a challenge that the champion won.
  const { id, defenses, archived_at, archived_because } = archivedChampions;
  const output = sql<string>`substr(${archivedChampions.output}, 1, ${CHARS_READ_FOR_EXCERPT})`;
  const { items, next_cursor } = await readPage(
    db,
    { limit: ARCHIVED_PER_PAGE, cursor: Number(query.archive) || undefined },
    {
      from: archivedChampions,
      columns: { id, defenses, archived_at, archived_because, output },
      where: [eq(archivedChampions.skill, name)],
    },
  );
  return (
    <Card id="former" title="Former champions">
      <Rows empty={<p class="muted">None yet.</p>}>
        {items.map((archived) => (
          <Row
            title={ARCHIVE_REASONS[archived.archived_because]}
            href={paths.skillTab(name, `champion/archive/${archived.id}`)}
            meta={[pluralize(archived.defenses, "defence"), <Timestamp at={archived.archived_at} />]}
          >
            {renderExcerpt(archived.output)}
          </Row>
        ))}
      </Rows>
      <NextPageLink cursor={next_cursor} name="archive" />
    </Card>
  );
}
