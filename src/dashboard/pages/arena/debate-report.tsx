import type { Child } from "hono/jsx";
import type { DebateResult } from "../../../features/arena/debate.ts";
import { count } from "../../../lib/text/count.ts";
import type { Services } from "../../../platform/config/env.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { Badge } from "../../components/badge.tsx";
import { Ballots } from "../../components/ballots.tsx";
import { Card, Columns, Fold } from "../../components/blocks.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { Notice } from "../../components/notice.tsx";
import { Text } from "../../components/text.tsx";
import { words } from "../../format.ts";
import { askedOf } from "../../queries/jobs.ts";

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
          hint={debate.consecutive_wins > 0 && `It has won ${count(debate.consecutive_wins, "round")} in a row.`}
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
