// The Review page, which lists proposals by status, and the form that approves or rejects several at once.

import type { Child } from "hono/jsx";
import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { layerName, layerTitle } from "../../skills/layers.ts";
import { withCurrentState } from "../../skills/proposals/current-state.ts";
import { decideProposals, describeBulkDecision } from "../../skills/proposals/decide-many.ts";
import { listProposals, PROPOSAL_STATUSES, type Proposal } from "../../skills/proposals/proposal.ts";
import { Card, Collapsible, EmptyState, Heading, Metadata } from "../components/blocks.tsx";
import { Edits } from "../components/evidence.tsx";
import { Checkbox, Form } from "../components/forms.tsx";
import { Filter, NextPageLink, ProposalRow, proposalTitle, Rows } from "../components/lists.tsx";
import { requireTrialWarningShown, TrialWarning, warnedTrialsField } from "../components/serving.tsx";
import { Notice, statusLabel } from "../components/status.tsx";
import { Diff, Timestamp } from "../components/text.tsx";
import { parseInput } from "../form-input.ts";
import { DASHBOARD_AUTHOR, type DashboardPage, type FormAction, paths } from "../page.ts";
import { loadEditedDrafts, loadProposalsById, loadRunningTrials } from "../queries.ts";

const MAX_EDITS_SHOWN = 2;
/** A longer diff is shown only on the proposal's own page. */
const MAX_DIFF_CHARS = 6000;
/** A proposal's checkbox is named with this prefix followed by the proposal's id. */
const SELECTED_FIELD_PREFIX = "selected.";

/** The form that lists pending proposals, each with a checkbox and a summary of its evidence. */
export async function reviewQueue(services: Services, pending: Proposal[]): Promise<Child> {
  const exampleEditsOf = ({ evidence }: Proposal) => evidence.examples?.slice(0, MAX_EDITS_SHOWN) ?? [];
  const [drafts, trials] = await Promise.all([
    loadEditedDrafts(services, pending.flatMap(exampleEditsOf)),
    loadRunningTrials(
      services,
      pending.map(({ skill, layer }) => layerName(skill, layer)),
    ),
  ]);
  return (
    <Form
      intent="decide"
      submitLabel="Approve selected"
      kind="primary"
      hiddenFields={warnedTrialsField(...trials.values())}
      secondaryButton={{ name: "reject", label: "Reject selected", confirm: "Reject the selected changes?" }}
    >
      <p class="hint shortcuts" data-needs-script hidden>
        Keys: <kbd>j</kbd> and <kbd>k</kbd> move, <kbd>x</kbd> selects, <kbd>a</kbd> approves, <kbd>r</kbd> rejects.
      </p>
      {[...trials].map(([skill, trial]) => (
        <TrialWarning trial={trial} action={`Approving a change to ${skill}`} />
      ))}
      <ul class="rows queue">
        {pending.map((proposal) => {
          const { id, changes, diff, reasons, evidence, created_at } = proposal;
          const { figures: evidenceSummary } = evidence;
          const isSingleLearnedRule = changes.every(({ kind }) => kind === "learned_rule") && changes.length === 1;
          return (
            <li id={id}>
              <Checkbox name={SELECTED_FIELD_PREFIX + id} label={proposalTitle(proposal)} />
              <Metadata
                items={[
                  layerTitle(proposal),
                  evidenceSummary,
                  <Timestamp at={created_at} />,
                  <a href={paths.proposal(id)}>Open or reword</a>,
                ]}
              />
              {/* queue.js shows this note if the person typed text on the proposal's page but did not submit it. */}
              <div data-unsaved-note hidden>
                <Notice tone="risky">
                  <strong hidden>Nothing was decided. </strong>
                  You typed a new wording or a reason on this proposal's page. Deciding here ignores that text.{" "}
                  <a href={paths.proposal(id)}>Open the proposal to use or discard your text.</a>
                </Notice>
              </div>
              {reasons.length > 0 && <p class="hint">{reasons.map(({ detail }) => detail).join(" ")}</p>}
              {exampleEditsOf(proposal).length > 0 && <Edits edits={exampleEditsOf(proposal)} drafts={drafts} />}
              {!isSingleLearnedRule && diff.length <= MAX_DIFF_CHARS && (
                <Collapsible summary="The change">
                  <Diff diff={diff} />
                </Collapsible>
              )}
            </li>
          );
        })}
      </ul>
    </Form>
  );
}

export const decideSelected: FormAction = async ({ services }, form) => {
  const ids = [...form.values.keys()].flatMap((name) =>
    name.startsWith(SELECTED_FIELD_PREFIX) ? name.slice(SELECTED_FIELD_PREFIX.length) : [],
  );
  if (ids.length === 0) throw new Problem("invalid_input", "Select at least one change.");
  const status = form.has("reject") ? "rejected" : "approved";
  if (status === "approved") {
    const proposals = await loadProposalsById(services, ids);
    const skillNames = [...proposals.values()].map(({ skill, layer }) => layerName(skill, layer));
    for (const name of new Set(skillNames)) await requireTrialWarningShown(services, name, form);
  }
  const result = await decideProposals(services, ids, status, { author: DASHBOARD_AUTHOR });
  if (result.items.length === 0) throw new Problem("edit_conflict", describeBulkDecision(result));
  return { notice: describeBulkDecision(result) };
};

const proposalFilters = z.object({
  status: z.enum(PROPOSAL_STATUSES).default("pending"),
  skill: z.string().optional(),
});

export const proposalListPage: DashboardPage = {
  path: "/proposals",
  async view({ services, query, pagination }) {
    const { status, skill } = parseInput(proposalFilters, query);
    const { items, next_cursor } = await listProposals(services, { ...pagination, status, skill });
    const emptyState =
      status === "pending" ? (
        <EmptyState title="Nothing to review">Risky changes from learning and optimiser runs appear here.</EmptyState>
      ) : (
        <EmptyState title="None">No proposal has this status.</EmptyState>
      );
    return {
      title: "Review",
      section: "review",
      body: (
        <>
          <Heading
            title="Review"
            subtitle="Every automatic change is a proposal with its evidence. Risky proposals wait for your approval."
          />
          <Filter
            name="status"
            current={status}
            options={PROPOSAL_STATUSES.map((value) => [value, statusLabel(value)])}
          />
          <Card
            title={skill ? `Proposals for ${skill}` : "Proposals"}
            aside={skill && <a href="/proposals">All skills</a>}
          >
            {status === "pending" && items.length > 0 ? (
              await reviewQueue(services, items)
            ) : (
              <Rows empty={emptyState}>
                {(await withCurrentState(services, items)).map((proposal) => (
                  <ProposalRow proposal={proposal} />
                ))}
              </Rows>
            )}
            <NextPageLink cursor={next_cursor} />
          </Card>
        </>
      ),
    };
  },
  actions: { decide: decideSelected },
};
