// The page of one proposal: its change, its evidence, and the forms that approve, reject or reopen it.

import type { Child, FC } from "hono/jsx";
import { withCurrentResult } from "../../features/jobs.ts";
import type { Finding } from "../../features/learn/finding.ts";
import type { Pretest } from "../../features/learn/pretest/measure.ts";
import type { FinalTest, OptimizeResult } from "../../features/optimize/result.ts";
import { Problem } from "../../lib/errors.ts";
import { pluralize } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { nonEmptyTextField, reasonField } from "../../platform/config/fields.ts";
import { requireJob } from "../../platform/jobs/jobs.ts";
import { findRewordableChange } from "../../skills/change.ts";
import { layerName, layerTitle } from "../../skills/layers.ts";
import { type ProposalWithState, withCurrentState } from "../../skills/proposals/current-state.ts";
import { approveProposal, canReopen, rejectProposal, reopenProposal } from "../../skills/proposals/decide.ts";
import { type Proposal, type ProposalEvidence, requireProposal } from "../../skills/proposals/proposal.ts";
import { type Staleness, withStalenessWarnings } from "../../skills/proposals/staleness.ts";
import { isUndecided } from "../../skills/proposals/status.ts";
import { findRunningTrial, type Trial } from "../../skills/trial-state.ts";
import { Card, Collapsible, Columns, Heading, Metadata } from "../components/blocks.tsx";
import { Comments, Edits, PretestSamples } from "../components/evidence.tsx";
import { Form, Input, TextArea } from "../components/forms.tsx";
import { proposalTitle } from "../components/lists.tsx";
import { requireTrialWarningShown, TrialWarning, warnedTrialsField, withTrialWarning } from "../components/serving.tsx";
import { Badge, statusLabel, Warnings } from "../components/status.tsx";
import { Bullets, Diff, Timestamp } from "../components/text.tsx";
import { type FormValues, parseInput, toTextarea } from "../form-input.ts";
import { DASHBOARD_AUTHOR, type DashboardPage, type FormAction, paths } from "../page.ts";
import { loadEditedDrafts } from "../queries.ts";
import { finalTestCard } from "./run/final-test.tsx";

/** A proposal's evidence, with the optional fields that depend on which kind of job made the proposal. */
interface DetailedEvidence extends ProposalEvidence {
  test?: FinalTest | null;
  comments?: Finding["comments"];
  /** The result of generating drafts for past inputs, both with and without the proposed rules. */
  pretest?: Pretest;
  draft_ids?: string[];
  /** For a rule that was derived from judges' advice in matches: the different wordings of that advice. */
  wordings?: string[];
  urls?: string[];
  /** If this proposal removes a rule: the earlier proposal that added the rule. */
  rule_proposal_id?: string;
}

/** Whether the run's latest final test is the proposal's own test, either unchanged or extended with more samples. */
function isSameOrExtended(proposalTest: FinalTest, latestTest: FinalTest): boolean {
  return (
    (latestTest.extensions ?? 0) > (proposalTest.extensions ?? 0) ||
    JSON.stringify(latestTest) === JSON.stringify(proposalTest)
  );
}

async function evidenceCard(services: Services, { id, evidence, job_id }: Proposal): Promise<Child> {
  const {
    figures: evidenceSummary,
    examples = [],
    comments = [],
    test,
    pretest,
    draft_ids = [],
    wordings,
    urls = [],
    rule_proposal_id,
  } = evidence as DetailedEvidence;
  if (test && job_id) {
    const job = await withCurrentResult(services, await requireJob(services, job_id));
    const result = job.result as OptimizeResult | null;
    // If the optimiser run was resumed, it may have made a newer proposal or tested another text. Its per-case scores
    // would then not describe this proposal, so they are left out.
    if (result?.proposal?.id !== id || !result.test || !isSameOrExtended(test, result.test))
      return finalTestCard(services, job, test, { summary: evidenceSummary, showCaseScores: false });
    return (
      <>
        <Warnings messages={result.warnings} />
        {await finalTestCard(services, job, result.test, { summary: result.summary, showCaseScores: true })}
      </>
    );
  }
  const drafts = await loadEditedDrafts(services, [...examples, ...comments]);
  return (
    <Card title={examples.length > 0 && comments.length === 0 ? "Supporting edits" : "Evidence"} hint={evidenceSummary}>
      {examples.length > 0 && <Edits edits={examples} drafts={drafts} />}
      {comments.length > 0 && <Comments comments={comments} drafts={drafts} />}
      {pretest && <PretestSamples samples={pretest.samples} />}
      {draft_ids.length > Math.max(examples.length, comments.length) && (
        <Collapsible summary={`All ${pluralize(draft_ids.length, "supporting draft")}`}>
          <p class="title">
            {draft_ids.map((draftId) => (
              <a href={paths.draft(draftId)}>{draftId}</a>
            ))}
          </p>
        </Collapsible>
      )}
      {wordings && <Bullets items={wordings} />}
      {urls.length > 0 && (
        <Collapsible summary="Web sources">
          <Bullets items={urls} />
        </Collapsible>
      )}
      {rule_proposal_id && (
        <p>
          <a href={paths.proposal(rule_proposal_id)}>The proposal that added this rule</a>
        </p>
      )}
    </Card>
  );
}

/** Has an entry for exactly those statuses in which a proposal can still be approved or rejected. */
const UNDECIDED_HINTS: Partial<Record<Proposal["status"], string>> = {
  pending: "Approving applies the change to the live version. You can roll it back later.",
  held: "The change goes live automatically when the running trial ends.",
};

/**
 * A proposal's `status` records the decision on it. Its `state` has the same value, unless a later version removed or
 * restored the change.
 */
const LATER_CHANGE_NOTES: Partial<Record<ProposalWithState["state"], string>> = {
  removed: "A later version removed or reworded this change.",
  partly_removed: "A later version removed or reworded part of this change.",
  restored: "A later version brought this change back.",
};

const DecisionCard: FC<{ proposal: ProposalWithState & Staleness; trial?: Trial }> = ({ proposal, trial }) => {
  const { warnings, needs_force, evidence } = proposal;
  // `needs_force` means that another optimiser run's result went live after this proposal's run started.
  const hiddenFields = { ...warnedTrialsField(trial), ...(needs_force && { force: "on" }) };
  // Do not highlight the Approve button if the final test did not confirm the gain.
  const isRecommended = !needs_force && (evidence.verdict ?? "improved") === "improved";
  const { status, skill, layer, version, changes, decided_by, decided_at, decision_reason } = proposal;
  const rewordableChange = findRewordableChange(changes);
  return UNDECIDED_HINTS[status] ? (
    <Card title="Your decision" hint={UNDECIDED_HINTS[status]}>
      <p class="hint phone-only">The change and its evidence are below.</p>
      <Warnings messages={warnings} />
      <Form
        intent="approve"
        submitLabel={needs_force ? "Approve anyway" : "Approve"}
        kind={isRecommended ? "primary" : undefined}
        hiddenFields={hiddenFields}
        confirm={trial && withTrialWarning("Approve this change?", trial)}
      >
        {rewordableChange?.new_text && (
          <TextArea
            name="new_text"
            label="Wording"
            hint="To approve a different wording, edit this text first."
            value={rewordableChange.new_text}
            rows={3}
            required
          />
        )}
        <TrialWarning trial={trial} action="Approving" />
      </Form>
      <Form
        intent="reject"
        submitLabel="Reject"
        kind="danger"
        confirm="Reject this change? It will not be proposed again."
      >
        <Input name="reason" label="Reason for rejecting" placeholder="Optional" />
      </Form>
    </Card>
  ) : (
    <Card
      title={statusLabel(status)}
      hint={<Metadata items={[decided_by && `By ${decided_by}`, decided_at && <Timestamp at={decided_at} />]} />}
    >
      {decision_reason && <p>{decision_reason}</p>}
      {proposal.state !== status && <p>{LATER_CHANGE_NOTES[proposal.state]}</p>}
      <div class="buttons">
        {version && (
          <a class="button" href={paths.version(skill, version, layer)}>
            See version {version}
          </a>
        )}
        {canReopen(proposal) && <Form intent="reopen" submitLabel="Reopen" />}
        <a class="button" href="/proposals">
          Back to the review queue
        </a>
      </div>
    </Card>
  );
};

/**
 * Throws if the proposal is already decided. Approving and rejecting are idempotent, so without this check a repeated
 * decision would succeed but silently discard the wording or the reason that the person typed.
 */
function requireUndecided({ status, decided_by }: Proposal): void {
  if (isUndecided({ status })) return;
  throw new Problem(
    "invalid_state",
    `This proposal was already ${status} by ${decided_by}, so your text was not saved.`,
  );
}

/** The wording in the form, or undefined if the person did not change the proposed wording. */
function rewordingOf({ changes }: Proposal, form: FormValues): string | undefined {
  const proposedText = toTextarea(findRewordableChange(changes)?.new_text ?? "");
  if (!form.has("new_text") || form.text("new_text").trim() === proposedText.trim()) return undefined;
  return parseInput(nonEmptyTextField(), form.text("new_text"), "The wording");
}

const decisionActions: Record<string, FormAction> = {
  async approve({ services, id }, form) {
    const proposal = await requireProposal(services, id);
    const new_text = rewordingOf(proposal, form);
    if (new_text) requireUndecided(proposal);
    await requireTrialWarningShown(services, layerName(proposal.skill, proposal.layer), form);
    const { version } = await approveProposal(services, id, {
      author: DASHBOARD_AUTHOR,
      new_text,
      force: form.has("force"),
    });
    return { notice: `Approved${new_text ? " with your wording" : ""}. The change is in version ${version}.` };
  },
  async reject({ services, id }, form) {
    const reason = parseInput(reasonField.optional(), form.optionalText("reason"), "The reason");
    if (reason) requireUndecided(await requireProposal(services, id));
    await rejectProposal(services, id, { author: DASHBOARD_AUTHOR, reason });
    return { notice: "Rejected. The skill is unchanged." };
  },
  async reopen({ services, id }) {
    await reopenProposal(services, id);
    return { notice: "The proposal is waiting for review again." };
  },
};

export const proposalPage: DashboardPage = {
  path: "/proposals/:id",
  async view({ services, id }) {
    const [current] = (await withCurrentState(services, [await requireProposal(services, id)])) as [ProposalWithState];
    const proposal = { ...current, ...(await withStalenessWarnings(services, current)) };
    const trial = await findRunningTrial(services, layerName(proposal.skill, proposal.layer));
    const { skill, layer, summary, changes, reasons, base_version, job_id } = proposal;
    const title = proposalTitle(proposal);
    const evidenceSection = await evidenceCard(services, proposal);
    // An optimiser run's diff is long, so its test results go first to keep regressions visible.
    const hasFinalTest = Boolean(proposal.evidence.test);
    const sidebar = (
      <>
        <Card
          title={reasons.length > 0 ? "Why it is risky" : "Why it is safe"}
          aside={<Badge status={proposal.classification} />}
        >
          {reasons.length > 0 ? (
            <Bullets items={reasons.map(({ detail }) => detail)} />
          ) : (
            <p class="muted">The change passed every safety check, so it needs no approval.</p>
          )}
        </Card>
        <DecisionCard proposal={proposal} trial={trial} />
      </>
    );
    return {
      title,
      section: "review",
      body: (
        <>
          <Heading
            title={title}
            breadcrumb={
              <>
                <a href="/proposals">Review</a> / <a href={paths.skillTab(skill, "")}>{layerTitle({ skill, layer })}</a>
              </>
            }
            badge={<Badge status={proposal.state} />}
            subtitle={
              <Metadata
                items={[
                  <Timestamp at={proposal.created_at} />,
                  base_version && `based on v${base_version}`,
                  job_id && <a href={paths.job(job_id)}>See the job</a>,
                ]}
              />
            }
          />
          {/* On a phone, `Columns` puts its `form` above the main content, and its `side` below. */}
          <Columns {...(UNDECIDED_HINTS[proposal.status] ? { form: sidebar } : { side: sidebar })}>
            {hasFinalTest && evidenceSection}
            <Card title="The change">
              <Diff diff={proposal.diff} />
              {title !== summary && (
                <Collapsible summary="Summary of each change">
                  <Bullets items={changes.map(({ description }) => description)} />
                </Collapsible>
              )}
            </Card>
            {!hasFinalTest && evidenceSection}
          </Columns>
        </>
      ),
    };
  },
  actions: decisionActions,
};
