import type { Child } from "hono/jsx";
import { type DebateResult, debateOptions, startDebate } from "../../features/arena/debate.ts";
import { pluralize } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { isBusy, type JobView } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { Card, Columns, Empty, Fold, Heading } from "../components/blocks.tsx";
import { Ballots } from "../components/evidence.tsx";
import { Form, Input, SideBySide, TextArea } from "../components/forms.tsx";
import { Older, Row, Rows } from "../components/lists.tsx";
import { Badge, Notice } from "../components/status.tsx";
import { Text, When } from "../components/text.tsx";
import { read } from "../form-input.ts";
import { words } from "../format.ts";
import { paths, type Screen } from "../page.ts";
import { askedOf, listDebates } from "../queries.ts";

export const debates: Screen = {
  path: "/debates",
  async view({ services, page }) {
    const { items, next_cursor } = await listDebates(services, page);
    const usual = debateOptions.omit({ task: true }).parse({});
    const starter = (
      <Card title="New debate">
        <Form intent="start" submit="Start the debate" kind="primary" needsModel>
          <TextArea name="task" label="The task" rows={5} required />
          <SideBySide>
            <Input name="rounds" label="Most rounds" type="number" value={usual.rounds} />
            <Input name="budget_usd" label="Budget in dollars" type="number" value={usual.budget_usd} />
          </SideBySide>
        </Form>
      </Card>
    );
    return {
      title: "Debates",
      section: "debates",
      live: items.some(isBusy),
      body: (
        <>
          <Heading
            title="Debates"
            below="Two authors, a critic and blind judges work out the best answer to one task."
          />
          <Columns side={starter}>
            <Card title="Newest first">
              <Rows
                empty={
                  <Empty title="No debate yet">
                    Use one where no checklist can say what is best, such as a pitch or a plan.
                  </Empty>
                }
              >
                {items.map((debate) => (
                  <Row
                    title={debate.task}
                    href={paths.job(debate.id)}
                    facts={[formatUsd(debate.cost_usd), <When at={debate.created_at} />]}
                    end={<Badge of={debate.status} />}
                  />
                ))}
              </Rows>
              <Older cursor={next_cursor} />
            </Card>
          </Columns>
        </>
      ),
    };
  },
  actions: {
    async start({ services }, typed) {
      const options = read(debateOptions, {
        task: typed.text("task"),
        rounds: typed.number("rounds"),
        budget_usd: typed.number("budget_usd"),
      });
      return { to: paths.job((await startDebate(services, options)).id) };
    },
  },
};

const WINS = { A: "the leader held", B: "the rewrite took the lead", AB: "the synthesis took the lead" };
const ROLES = { A: "A, the leader", B: "B, the rewrite", AB: "AB, the synthesis" };

export async function debateReport(debate: DebateResult, job: JobView, services: Services): Promise<Child> {
  const { stop_reason, message, lineage, texts } = debate;
  const task = (await askedOf(services, job.id, "$.task")) ?? "";
  return (
    <>
      {message && <Notice tone={stop_reason === "converged" ? "good" : "unproven"}>{message}</Notice>}
      <Columns
        side={
          <Card title="The task">
            <Text>{task}</Text>
          </Card>
        }
      >
        <Card
          title={stop_reason === "converged" ? "The winning text" : "The text in the lead"}
          hint={debate.consecutive_wins > 0 && `It has won ${pluralize(debate.consecutive_wins, "round")} in a row.`}
        >
          <Text>{debate.output}</Text>
        </Card>
        {lineage.length > 0 && (
          <Card title="Rounds">
            <Rows>
              {lineage.map((round) => (
                <Row
                  title={`Round ${round.round}: ${round.winner ? WINS[round.winner] : "no majority"}`}
                  facts={[round.note]}
                  end={!round.winner && <Badge of="undecided" />}
                >
                  <Fold summary="The critique">
                    <Rows>
                      {round.critique.map(({ quote, weakness, severity }) => (
                        <Row
                          title={weakness}
                          facts={[
                            words(severity.toLowerCase()),
                            quote ? <q>{quote}</q> : "the critic could not quote the passage",
                          ]}
                        />
                      ))}
                    </Rows>
                  </Fold>
                  <Fold summary="The three texts">
                    {(["A", "B", "AB"] as const).map((role) => (
                      <>
                        <h3>{ROLES[role]}</h3>
                        <Text>{texts[round.candidates[role]] ?? ""}</Text>
                      </>
                    ))}
                  </Fold>
                  <Ballots of={round} />
                </Row>
              ))}
            </Rows>
          </Card>
        )}
      </Columns>
    </>
  );
}
