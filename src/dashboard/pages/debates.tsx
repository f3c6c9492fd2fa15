// The page that lists and starts debates, and the report of a finished or running debate. A debate's `task` is the
// request that the models respond to. It is unrelated to the kind of job that is called a task.

import type { Child } from "hono/jsx";
import { candidatesWereIdentical } from "../../evals/ballot.ts";
import { type DebateResult, debateOptions, startDebate } from "../../features/arena/debate.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { isQueuedOrRunning } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { Card, Collapsible, Columns, EmptyState, Heading } from "../components/blocks.tsx";
import { Ballots } from "../components/evidence.tsx";
import { FieldRow, Form, Input, TextArea } from "../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../components/lists.tsx";
import { Badge, Notice } from "../components/status.tsx";
import { CopyButton, Text, Timestamp } from "../components/text.tsx";
import { nonceField, parseInput, submissionId } from "../form-input.ts";
import { humanize } from "../format.ts";
import { withOutcomes } from "../job-outcomes.ts";
import { type DashboardPage, paths } from "../page.ts";
import { listDebates } from "../queries.ts";

export const debateListPage: DashboardPage = {
  path: "/debates",
  async view({ services, pagination }) {
    const { items, next_cursor } = await withOutcomes(services, await listDebates(services, pagination));
    const defaults = debateOptions.omit({ task: true }).parse({});
    const startCard = (
      <Card title="New debate">
        <Form intent="start" submitLabel="Start the debate" kind="primary" hiddenFields={nonceField()} needsModel>
          <TextArea name="task" label="The task" rows={5} required />
          <FieldRow>
            <Input name="rounds" label="Maximum rounds" type="number" value={defaults.rounds} />
            <Input name="budget_usd" label="Budget in dollars" type="number" value={defaults.budget_usd} />
          </FieldRow>
        </Form>
      </Card>
    );
    return {
      title: "Debates",
      section: "debates",
      autoRefresh: items.some(isQueuedOrRunning),
      body: (
        <>
          <Heading
            title="Debates"
            subtitle="Models write, criticise and blindly judge responses to one task over several rounds, to find the best one."
          />
          <Columns form={startCard}>
            <Card title="Newest first">
              <Rows
                empty={
                  <EmptyState title="No debate yet">
                    Use a debate when no checklist can define the best result, as with a pitch or a plan.
                  </EmptyState>
                }
              >
                {items.map((debate) => (
                  <Row
                    title={debate.task}
                    href={paths.job(debate.id)}
                    meta={[formatUsd(debate.cost_usd), <Timestamp at={debate.created_at} />]}
                    aside={<Badge status={debate.outcome.code} />}
                  />
                ))}
              </Rows>
              <NextPageLink cursor={next_cursor} />
            </Card>
          </Columns>
        </>
      ),
    };
  },
  actions: {
    async start({ services }, form) {
      const options = parseInput(debateOptions, {
        task: form.text("task"),
        rounds: form.number("rounds"),
        budget_usd: form.number("budget_usd"),
      });
      return { redirect: paths.job((await startDebate(services, options, await submissionId("job", form))).id) };
    },
  },
};

// A round has three candidates: the leader, which is the best text so far (A), a rewrite of it (B), and a synthesis of
// the two (AB).
const ROUND_RESULT_LABELS = { A: "the leader won", B: "the rewrite took the lead", AB: "the synthesis took the lead" };
const CANDIDATE_LABELS = { A: "A, the leader", B: "B, the rewrite", AB: "AB, the synthesis" };

/** A debate's result stores its rounds in `lineage`. */
type DebateRound = DebateResult["lineage"][number];

function describeRound(round: DebateRound): string {
  if (round.winner) return ROUND_RESULT_LABELS[round.winner];
  return candidatesWereIdentical(round) ? "the three texts were identical" : "no majority";
}

export function debateReport(debate: DebateResult): Child {
  const { stop_reason, message, lineage: rounds, texts } = debate;
  return (
    <>
      {message && <Notice tone={stop_reason === "converged" ? "good" : "unproven"}>{message}</Notice>}
      <Card
        title={stop_reason === "converged" ? "The winning text" : "The leading text"}
        hint={debate.consecutive_wins > 0 && `It has won ${pluralize(debate.consecutive_wins, "round")} in a row.`}
        aside={<CopyButton text={debate.output} />}
      >
        <Text>{debate.output}</Text>
      </Card>
      {rounds.length > 0 && (
        <Card title="Rounds">
          <Rows>
            {rounds.map((round) => (
              <Row
                title={`Round ${round.round}: ${describeRound(round)}`}
                meta={[round.note]}
                aside={!round.winner && <Badge status="undecided" />}
              >
                <Collapsible summary="The critique">
                  <Rows>
                    {round.critique.map(({ quote, weakness, severity }) => (
                      <Row
                        title={weakness}
                        meta={[
                          humanize(severity.toLowerCase()),
                          quote ? <q>{quote}</q> : "the critic could not quote the passage",
                        ]}
                      />
                    ))}
                  </Rows>
                </Collapsible>
                <Collapsible summary="The three texts">
                  {(["A", "B", "AB"] as const).map((candidate) => (
                    <>
                      <h3>{CANDIDATE_LABELS[candidate]}</h3>
                      <Text>{texts[round.candidates[candidate]] ?? ""}</Text>
                    </>
                  ))}
                </Collapsible>
                <Ballots decision={round} />
              </Row>
            ))}
          </Rows>
        </Card>
      )}
    </>
  );
}
