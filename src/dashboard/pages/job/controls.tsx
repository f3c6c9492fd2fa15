import type { FC } from "hono/jsx";
import { resumeAfterPlateau, resumeOptions } from "../../../features/optimize/resume.ts";
import { cancelJob, isBusy, type JobView, resumeJob } from "../../../platform/jobs/jobs.ts";
import { Card } from "../../components/blocks.tsx";
import { Form, Input, Select, SideBySide } from "../../components/forms.tsx";
import { Notice } from "../../components/status.tsx";
import { read } from "../../form-input.ts";
import { withoutCalls } from "../../format.ts";
import type { Action } from "../../page.ts";

const WORK_WITHOUT_MODEL = ["learn", "weekly", "erase", "retention"];

export const Cancel: FC<{ job: JobView }> = ({ job }) =>
  isBusy(job) || job.status === "waiting" ? <Form intent="cancel" submit="Cancel" kind="danger" /> : null;

/** Why a job stopped short, and the way to go on. */
export const Stopped: FC<{ job: JobView }> = ({ job: { kind, status, error, budget_usd, result, dropped_at } }) => {
  const reason = status === "done" && (result as { stop_reason?: string } | null)?.stop_reason;
  const isAtPlateau = kind === "optimize" && reason === "plateau";
  const isResting = isAtPlateau || (kind === "debate" && reason === "budget");
  if (status !== "failed" && status !== "cancelled" && !isResting) return null;
  return (
    <div id="stopped" class="stack">
      {error && <Notice tone="failed">{withoutCalls(error)}</Notice>}
      <Card
        title={isAtPlateau ? "It has reached a plateau" : "Go on from where it stopped"}
        hint="No finished call is paid for twice."
      >
        <Form
          intent={isAtPlateau ? "rethink" : "resume"}
          submit="Resume"
          needsModel={!WORK_WITHOUT_MODEL.includes(kind)}
          blocked={dropped_at && "Retention or an erasure has dropped its progress."}
        >
          {budget_usd !== null && (
            <SideBySide>
              <Input name="budget_usd" label="Budget in dollars, with what is spent" type="number" value={budget_usd} />
              {isAtPlateau && (
                <Select
                  name="strategy"
                  label="Strategy"
                  options={[
                    ["new", "A new one"],
                    ["same", "The same"],
                  ]}
                />
              )}
            </SideBySide>
          )}
        </Form>
      </Card>
    </div>
  );
};

export const jobActions: Record<string, Action> = {
  async cancel({ services, id }) {
    await cancelJob(services, id);
    return {};
  },
  async resume({ services, id }, typed) {
    await resumeJob(services, id, read(resumeOptions, { budget_usd: typed.number("budget_usd") }));
    return {};
  },
  async rethink({ services, id }, typed) {
    await resumeAfterPlateau(
      services,
      id,
      read(resumeOptions, { budget_usd: typed.number("budget_usd"), strategy: typed.optional("strategy") }),
    );
    return {};
  },
};
