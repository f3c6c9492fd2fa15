import { listTrials, startTrial, trialInput } from "../../../drafts/trials/manage.ts";
import { findRunningTrial } from "../../../skills/trial-state.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, Columns, Empty } from "../../components/blocks.tsx";
import { Input, SideBySide } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { Older, Row, Rows } from "../../components/lists.tsx";
import { When } from "../../components/text.tsx";
import { paths } from "../../paths.ts";
import { ADMIN } from "../../screen.ts";
import { read } from "../../typed.ts";
import { skillScreen } from "./frame.tsx";

export const trials = skillScreen({
  tab: "trials",
  async view({ services, name, live, page }) {
    const [{ items, next_cursor }, running] = await Promise.all([
      listTrials(services, { ...page, skill: name }),
      findRunningTrial(services, name),
    ]);
    const newest = live?.version ?? 0;
    const starter = (
      <Card title="Start a trial" hint="Each draft gets one of the two versions by lot.">
        <Form
          intent="start"
          submit="Start the trial"
          kind="primary"
          blocked={
            newest < 2
              ? "A trial needs two versions."
              : running && <a href={paths.trial(running.id)}>A trial is running. Wait for it, or stop it.</a>
          }
        >
          <SideBySide>
            <Input
              name="control"
              label="Control version"
              type="number"
              value={newest > 1 ? newest - 1 : null}
              required
            />
            <Input
              name="candidate"
              label="Candidate version"
              type="number"
              value={newest > 1 ? newest : null}
              required
            />
          </SideBySide>
        </Form>
      </Card>
    );
    return (
      <Columns side={starter}>
        <Card title="Trials">
          <Rows
            empty={
              <Empty title="No trial yet">
                A trial compares two versions by how much people still edit their drafts.
              </Empty>
            }
          >
            {items.map((trial) => (
              <Row
                title={`Version ${trial.candidate} against version ${trial.control}`}
                href={paths.trial(trial.id)}
                facts={[<When at={trial.started_at} />, trial.reason]}
                end={<Badge of={trial.status} />}
              />
            ))}
          </Rows>
          <Older cursor={next_cursor} />
        </Card>
      </Columns>
    );
  },
  actions: {
    async start({ services, name }, typed) {
      const input = read(trialInput, { control: typed.number("control"), candidate: typed.number("candidate") });
      return { to: paths.trial((await startTrial(services, name, input, ADMIN)).id) };
    },
  },
});
