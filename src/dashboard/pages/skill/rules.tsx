// The card that lists a skill's learned rules, and the actions that undo or reword a rule.

import type { Child } from "hono/jsx";
import { describeReview } from "../../../features/learn/review/verdict.ts";
import { nonEmptyTextField } from "../../../platform/config/fields.ts";
import { MAX_RULE_BYTES, rewordRule, rulesInText, undoRule } from "../../../skills/rule-edits.ts";
import type { Rule } from "../../../skills/rules.ts";
import { Card, Collapsible, EmptyState } from "../../components/blocks.tsx";
import { Edits } from "../../components/evidence.tsx";
import { Form, TextArea } from "../../components/forms.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import {
  requireTrialWarningShown,
  TrialWarning,
  warnedTrialsField,
  withTrialWarning,
} from "../../components/serving.tsx";
import { langOf, Timestamp } from "../../components/text.tsx";
import { type FormValues, parseInput } from "../../form-input.ts";
import { humanize } from "../../format.ts";
import { type ActionResult, DASHBOARD_AUTHOR, paths } from "../../page.ts";
import { loadEditedDrafts, loadProposalsById } from "../../queries.ts";
import type { SkillPageRequest } from "./tabs.tsx";

const MAX_EXAMPLE_EDITS = 3;

/** Lists the learned rules that are in the live text of a skill or layer, each with its evidence. */
export async function rulesCard(
  { services, name, layer, live, trial }: SkillPageRequest,
  allRules: Rule[],
): Promise<Child> {
  const rules = rulesInText(allRules, layer, live?.content ?? "");
  const originProposals = await loadProposalsById(
    services,
    rules.flatMap(({ origin }) => origin?.proposal_id ?? []),
  );
  const exampleEditsOf = ({ origin }: Rule) =>
    originProposals.get(origin?.proposal_id ?? "")?.evidence.examples?.slice(0, MAX_EXAMPLE_EDITS) ?? [];
  const exampleDrafts = await loadEditedDrafts(services, rules.flatMap(exampleEditsOf));
  const emptyState = (
    <EmptyState title="No learned rules yet">
      Recurring edits become rules. <a href={paths.skillTab(name, "improve")}>Learn from edits</a>
    </EmptyState>
  );
  return (
    <Card id="rules" title="Learned rules">
      <Rows empty={emptyState}>
        {rules.map((rule) => {
          // `origin` is the proposal that added the rule. `review` is a later assessment of whether the rule helps.
          const { text, origin, review } = rule;
          const hiddenFields = { rule: text, ...warnedTrialsField(trial) };
          const undoConfirmation = withTrialWarning("Undo this rule? It will not be proposed again.", trial);
          return (
            <Row
              title={<span lang={langOf(text)}>{text}</span>}
              meta={[
                origin?.at && <Timestamp at={origin.at} />,
                // `figures` is the stored name of the summary of the evidence.
                origin?.figures ?? "This rule was imported or edited by hand, so it has no linked evidence.",
                review && review.verdict !== "too_early" && `${humanize(review.verdict)}: ${describeReview(review)}`,
                origin && <a href={paths.proposal(origin.proposal_id)}>Details</a>,
              ]}
              aside={<Form intent="undo" submitLabel="Undo" hiddenFields={hiddenFields} confirm={undoConfirmation} />}
            >
              <div class="row-actions">
                {exampleEditsOf(rule).length > 0 && (
                  <Collapsible summary="Evidence">
                    <Edits edits={exampleEditsOf(rule)} drafts={exampleDrafts} />
                  </Collapsible>
                )}
                <Form
                  intent="reword"
                  submitLabel="Save the wording"
                  collapsedLabel="Reword"
                  hiddenFields={hiddenFields}
                >
                  <TextArea name="wording" label="New wording" value={text} rows={2} required />
                  <TrialWarning trial={trial} action="Saving" />
                </Form>
              </div>
            </Row>
          );
        })}
      </Rows>
    </Card>
  );
}

/** `storedName` is the skill's name, or `SKILL@AUTHOR` if the page shows an author's layer. */
export const ruleActions = {
  async undo({ services, storedName }: SkillPageRequest, form: FormValues): Promise<ActionResult> {
    await requireTrialWarningShown(services, storedName, form);
    const { version } = await undoRule(services, storedName, form.text("rule"), { author: DASHBOARD_AUTHOR });
    return { notice: `The rule is undone, and version ${version} is live.` };
  },
  async reword({ services, storedName, live }: SkillPageRequest, form: FormValues): Promise<ActionResult> {
    const wording = parseInput(nonEmptyTextField(MAX_RULE_BYTES), form.text("wording"), "The wording");
    await requireTrialWarningShown(services, storedName, form);
    const { version } = await rewordRule(services, storedName, form.text("rule"), wording, {
      author: DASHBOARD_AUTHOR,
    });
    return {
      notice:
        version === live?.version
          ? "The wording is unchanged."
          : `The rule is reworded, and version ${version} is live.`,
    };
  },
};
