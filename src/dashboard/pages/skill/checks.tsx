// A skill's Checks tab: its checklist (see checklist-editor.tsx) and its cases. A "drafted" case is one that a model
// wrote and that a person has not accepted yet.

import type { Child, FC } from "hono/jsx";
import { z } from "zod";
import { startCaseDrafting } from "../../../evals/case-drafting.ts";
import type { Case } from "../../../evals/cases.ts";
import { PASTE_LAYOUTS, readPastedCases } from "../../../evals/pasted-cases.ts";
import {
  acceptCases,
  addCases,
  addDraftInputsAsCases,
  casesFromDraftsOptions,
  findCases,
  removeCase,
  replaceCasesWrites,
} from "../../../evals/store.ts";
import { pluralize, truncate } from "../../../lib/text/strings.ts";
import { commit } from "../../../platform/db/client.ts";
import { Card, EmptyState } from "../../components/blocks.tsx";
import { Form, Select, TextArea } from "../../components/forms.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { etagField, parseInput, requireUnchanged } from "../../form-input.ts";
import { type FormAction, paths } from "../../page.ts";
import { checklistActions, checklistCards } from "./checklist-editor.tsx";
import { skillPage } from "./tabs.tsx";

const MAX_CASES_LISTED = 12;
const CASES_TO_DRAFT = 12;

const CaseRow: FC<{ testCase: Case; isDrafted?: boolean }> = ({ testCase: { id, input, expectations }, isDrafted }) => (
  <Row
    title={truncate(input, isDrafted ? 1000 : 140)}
    meta={[expectations && pluralize(expectations.length, "expectation")]}
    aside={
      <>
        {isDrafted && <Form intent="accept" submitLabel="Accept" hiddenFields={{ id }} />}
        <Form
          intent="remove"
          submitLabel="Remove"
          kind="quiet"
          hiddenFields={{ id }}
          confirm={isDrafted ? undefined : "Remove this case?"}
        />
      </>
    }
  />
);

const casesCards = async (accepted: Case[], drafted: Case[]): Promise<Child> => (
  <div class="stack" id="cases">
    {drafted.length > 0 && (
      <Card
        title="Drafted by a model"
        hint="These cases are not used until you accept them."
        aside={<Form intent="accept_all" submitLabel="Accept all" hiddenFields={await etagField(drafted)} />}
      >
        <Rows>
          {drafted.map((testCase) => (
            <CaseRow testCase={testCase} isDrafted />
          ))}
        </Rows>
      </Card>
    )}
    <Card
      title={pluralize(accepted.length, "case")}
      hint="The inputs that the skill is run on. With 8 or more, some are held out for the final test."
    >
      <Rows empty={<EmptyState title="No cases yet">Add real inputs, including difficult ones.</EmptyState>}>
        {accepted
          .slice(-MAX_CASES_LISTED)
          .toReversed()
          .map((testCase) => (
            <CaseRow testCase={testCase} />
          ))}
      </Rows>
      {accepted.length > MAX_CASES_LISTED && (
        <p class="hint">These are the newest {MAX_CASES_LISTED}. All of them are under “Edit all cases”.</p>
      )}
      <Form intent="add" submitLabel="Add" collapsedLabel="Add cases">
        <TextArea
          name="cases"
          label="New cases"
          hint="Put one input on each line, or separate multi-line inputs with a line of ---. You can also paste CSV, JSON or JSON Lines."
          rows={6}
          required
        />
        <Select
          name="layout"
          label="How the cases are separated"
          options={[
            ["auto", "Detect automatically"],
            ["lines", "Each line is a case"],
            ["text", "A single case, or cases separated by ---"],
          ]}
        />
      </Form>
      {accepted.length > 0 && (
        <Form
          intent="replace"
          submitLabel="Save all cases"
          collapsedLabel="Edit all cases"
          hiddenFields={await etagField(accepted)}
        >
          <TextArea
            name="cases"
            label="All cases, as JSON"
            value={JSON.stringify(accepted, null, 2)}
            rows={18}
            code
            required
          />
        </Form>
      )}
      <div class="buttons">
        <Form intent="addDraftInputs" submitLabel="Take inputs from recent drafts" />
      </div>
      <Form intent="draftCases" submitLabel={`Have a model draft ${CASES_TO_DRAFT} cases`} needsModel />
    </Card>
  </div>
);

const describeAdded = (count: number): string =>
  count > 0 ? `Added ${pluralize(count, "case")}.` : "The skill already has these inputs.";

const caseActions: Record<string, FormAction> = {
  async add({ services: { db }, name }, form) {
    const layout = parseInput(z.enum(PASTE_LAYOUTS).optional(), form.optionalText("layout"), "The layout");
    const addedCount = await addCases(db, name, readPastedCases(form.text("cases"), layout));
    return { notice: describeAdded(addedCount) };
  },
  async replace({ services: { db }, name }, form) {
    await requireUnchanged(form, await findCases(db, name, "accepted"), "the cases");
    await commit(db, replaceCasesWrites(db, name, readPastedCases(form.text("cases"))));
    return { notice: "The cases have been saved." };
  },
  async accept({ services: { db }, name }, form) {
    await acceptCases(db, name, [form.text("id")]);
    return { notice: "Accepted." };
  },
  async accept_all({ services: { db }, name }, form) {
    const drafted = await findCases(db, name, "drafted");
    await requireUnchanged(form, drafted, "the drafted cases", {
      outcome: "Nothing was accepted",
      advice: "Read the current cases below, and try again.",
    });
    const ids = drafted.map(({ id }) => id);
    await acceptCases(db, name, ids);
    return { notice: `Accepted ${pluralize(ids.length, "case")}.` };
  },
  async remove({ services: { db }, name }, form) {
    await removeCase(db, name, form.text("id"));
    return { notice: "The case has been removed." };
  },
  async addDraftInputs({ services, name }) {
    const addedCount = await addDraftInputsAsCases(services, name, parseInput(casesFromDraftsOptions, {}));
    return { notice: describeAdded(addedCount) };
  },
  draftCases: async ({ services, name }) => ({
    redirect: paths.job((await startCaseDrafting(services, name, CASES_TO_DRAFT)).id),
  }),
};

export const checksPage = skillPage({
  tab: "checks",
  async view(request) {
    const {
      services: { db },
      name,
      live: liveVersion,
    } = request;
    if (!liveVersion)
      return (
        <EmptyState title="No skill text yet">
          Save the skill's first version, then give it a checklist and cases.
        </EmptyState>
      );
    const [checklist, accepted, drafted] = await Promise.all([
      checklistCards(request),
      findCases(db, name, "accepted"),
      findCases(db, name, "drafted"),
    ]);
    return (
      <>
        <p class="phone-only">
          <a href="#cases">Go to the cases</a>
        </p>
        <div class="halves">
          {checklist}
          {await casesCards(accepted, drafted)}
        </div>
      </>
    );
  },
  actions: { ...caseActions, ...checklistActions },
});
