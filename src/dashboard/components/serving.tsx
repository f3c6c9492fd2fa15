// Describes which apps get which version of a skill, and warns before an action ends a trial.

import type { FC } from "hono/jsx";
import { INTERNAL_APP } from "../../drafts/serve.ts";
import { Problem } from "../../lib/errors.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import type { Label } from "../../skills/labels.ts";
import { findRunningTrial, type Trial } from "../../skills/trial-state.ts";
import { describeTrialInterruption } from "../../skills/trial-verdict.ts";
import type { FormValues } from "../form-input.ts";
import { paths } from "../page.ts";
import { Notice } from "./status.tsx";

const listFormat = new Intl.ListFormat("en-GB");

/** A trial stops assigning versions at its time limit, even if the cron trigger has not yet marked it as ended. */
function isAssigningVersions(trial: Trial | undefined): trial is Trial {
  return trial !== undefined && trial.ends_at > timestamp();
}

/** The text of a badge that names the version or versions that apps get. */
export function describeServedVersions(liveVersion: number, trial: Trial | undefined): string {
  return isAssigningVersions(trial) ? `v${trial.control} and v${trial.candidate} on trial` : `v${liveVersion} live`;
}

/** Completes the sentence "During the trial, …". `apps` lists the participating apps, and is null if all take part. */
function describeTrialServing({ control, candidate, apps }: Trial, liveVersion: number): string {
  const randomArm = `v${control} or v${candidate} at random`;
  if (apps) {
    const participants = listFormat.format([
      ...apps.filter((app) => app !== INTERNAL_APP),
      "drafts that Whetstone generates",
    ]);
    return `${participants} get ${randomArm}. Other apps get v${liveVersion}, the newest version.`;
  }
  if (liveVersion === control || liveVersion === candidate) return `apps get ${randomArm}.`;
  return `apps get ${randomArm}. They get v${liveVersion}, the newest version, only after the trial ends.`;
}

/** Renders nothing if every app gets the live version, because the heading's badge already shows that. */
export const ServingNotice: FC<{ liveVersion: number; trial?: Trial; labels: Label[] }> = ({
  liveVersion,
  trial,
  labels,
}) => {
  // Each clause completes "Apps that ask for …", as in "production get v3".
  const labelClauses = labels.map(({ label, version }) => `${label} get v${version}`);
  // A label is `behind` if its version's text differs from the live version's.
  const hasOutdatedLabel = labels.some(({ behind }) => behind);
  if (!isAssigningVersions(trial) && !hasOutdatedLabel) return null;
  return (
    <Notice tone={isAssigningVersions(trial) ? "busy" : "plain"}>
      {isAssigningVersions(trial) ? (
        <>
          During <a href={paths.trial(trial.id)}>the trial</a>, {describeTrialServing(trial, liveVersion)}
        </>
      ) : (
        `Apps get v${liveVersion} by default.`
      )}
      {labelClauses.length > 0 && ` Apps that ask for ${labelClauses.join(", and for ")}.`}
    </Notice>
  );
};

/** `action` is the subject of the warning's sentence, such as "Approving". */
export const TrialWarning: FC<{ trial?: Trial; action: string }> = ({ trial, action }) =>
  trial ? <Notice tone="risky">{`${action} ${describeTrialInterruption(trial)}.`}</Notice> : null;

/** A confirmation dialog's text, with a warning if the action ends a trial. */
export function withTrialWarning(question: string, trial: Trial | undefined): string {
  return trial ? `${question} This ${describeTrialInterruption(trial)}.` : question;
}

/** A hidden field with the ids of the trials that the page warned about. */
export function warnedTrialsField(...trials: (Trial | undefined)[]): { warned_trial_ids: string } {
  return { warned_trial_ids: trials.flatMap((trial) => trial?.id ?? []).join(" ") };
}

/**
 * Rejects a form that would end a trial which began after its page was opened. The page is then rendered again with a
 * warning about that trial, so a second submission succeeds. `storedName` is the name under which the versions of
 * the skill or layer are stored.
 */
export async function requireTrialWarningShown(
  services: Services,
  storedName: string,
  form: FormValues,
): Promise<void> {
  const trial = form.has("warned_trial_ids") && (await findRunningTrial(services, storedName));
  if (!trial || form.text("warned_trial_ids").split(" ").includes(trial.id)) return;
  throw new Problem(
    "version_conflict",
    `Nothing was changed, because a trial began after you opened this page. Trying again ${describeTrialInterruption(trial)}.`,
  );
}
