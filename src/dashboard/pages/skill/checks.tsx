import type { Child, FC } from "hono/jsx";
import { z } from "zod";
import { startCaseDrafting } from "../../../evals/case-drafting.ts";
import type { Case } from "../../../evals/cases.ts";
import { isJudged, readChecklist } from "../../../evals/checklist.ts";
import { checklistYaml } from "../../../evals/checklist-yaml.ts";
import { PASTE_LAYOUTS, readPastedCases } from "../../../evals/pasted-cases.ts";
import {
  acceptCases,
  addCases,
  addDraftInputsAsCases,
  capturedCasesInput,
  checklistWrite,
  findCases,
  findChecklist,
  findChecklistSource,
  removeCase,
  replaceCasesWrites,
} from "../../../evals/store.ts";
import { adoptOptions, adoptSkill } from "../../../features/tasks/adopt/job.ts";
import { pluralize, truncate } from "../../../lib/text/strings.ts";
import { commit } from "../../../platform/db/client.ts";
import { requireLiveVersion } from "../../../skills/versions.ts";
import { Card, EmptyState } from "../../components/blocks.tsx";
import { Form, Select, TextArea } from "../../components/forms.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { etagField, parseInput, requireUnchanged } from "../../form-input.ts";
import { ADMIN, type FormAction, paths } from "../../page.ts";
import { skillPage } from "./tabs.tsx";

const MAX_CASES_LISTED = 12;
const CASES_TO_DRAFT = 12;

const CaseRow: FC<{ testCase: Case; isDrafted?: boolean }> = ({ testCase: { id, input, expectations }, isDrafted }) => (
  <Row
    title={truncate(input, isDrafted ? 1000 : 140)}
    meta={[expectations && pluralize(expectations.length, "expectation")]}
    aside={
      <>
        {isDrafted && <Form intent="accept" submit="Accept" hidden={{ id }} />}
        <Form
          intent="remove"
          submit="Remove"
          kind="quiet"
          hidden={{ id }}
          confirm={isDrafted ? undefined : "Remove this case?"}
        />
      </>
    }
  />
);

const casesCards = async (accepted: Case[], drafted: Case[]): Promise<Child> => (
  <div class="stack">
    {drafted.length > 0 && (
      <Card
        title="Drafted by a model"
        hint="These cases are not used until you accept them."
        aside={<Form intent="accept" submit="Accept all" />}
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
      <Form intent="add" submit="Add" collapsedLabel="Add cases">
        <TextArea
          name="cases"
          label="New cases"
          hint="One input on each line, or a line of --- between longer ones. You can also paste CSV, JSON or JSON Lines."
          rows={6}
          required
        />
        <Select
          name="layout"
          label="How they are separated"
          options={[
            ["auto", "Detect it"],
            ["lines", "Each line is a case"],
            ["text", "It is one case, or they are separated by ---"],
          ]}
        />
      </Form>
      {accepted.length > 0 && (
        <Form
          intent="replace"
          submit="Save all cases"
          collapsedLabel="Edit all cases"
          hidden={await etagField(accepted)}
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
        <Form intent="captured" submit="Take inputs from recent drafts" />
      </div>
      <Form intent="draft" submit={`Have a model draft ${CASES_TO_DRAFT} cases`} needsModel />
    </Card>
  </div>
);

const caseActions: Record<string, FormAction> = {
  async add({ services: { db }, name }, form) {
    const layout = parseInput(z.enum(PASTE_LAYOUTS).optional(), form.optional("layout"), "The layout");
    const added = await addCases(db, name, readPastedCases(form.text("cases"), layout));
    return { notice: added > 0 ? `Added ${pluralize(added, "case")}.` : "The skill already has these inputs." };
  },
  async replace({ services: { db }, name }, form) {
    await requireUnchanged(form, await findCases(db, name, "accepted"), "the cases");
    await commit(db, replaceCasesWrites(db, name, readPastedCases(form.text("cases"))));
    return { notice: "The cases have been saved." };
  },
  async accept({ services: { db }, name }, form) {
    await acceptCases(db, name, form.has("id") ? [form.text("id")] : undefined);
    return { notice: "Accepted." };
  },
  async remove({ services: { db }, name }, form) {
    await removeCase(db, name, form.text("id"));
    return { notice: "The case has been removed." };
  },
  async captured({ services, name }) {
    await addDraftInputsAsCases(services, name, parseInput(capturedCasesInput, {}));
    return { notice: "The inputs of the newest drafts have been added as cases." };
  },
  draft: async ({ services, name }) => ({
    redirect: paths.job((await startCaseDrafting(services, name, CASES_TO_DRAFT)).id),
  }),
};

const EXAMPLE = `items:
  - id: answer
    question: Does the first sentence answer the question?
    weight: 2
  - id: short
    words: { max: 120 }
  - id: no-promises
    lacks: [guarantee]
    guard: true`;

export const checksPage = skillPage({
  tab: "checks",
  async view({ services: { db }, name, live }) {
    if (!live)
      return (
        <EmptyState title="No skill text yet">
          Save the skill's first version, then give it a checklist and cases.
        </EmptyState>
      );
    const [source, checklist, accepted, drafted] = await Promise.all([
      findChecklistSource(db, name),
      findChecklist(db, name),
      findCases(db, name, "accepted"),
      findCases(db, name, "drafted"),
    ]);
    const judged = checklist?.items.filter(isJudged).length ?? 0;
    const hint = checklist
      ? `A model judges ${judged} of its ${checklist.items.length} checks, and the rest are checked by code.`
      : "Pass/fail checks that the optimiser uses to score each output.";
    const yaml = checklist && checklistYaml(checklist, source);
    return (
      <div class="halves">
        <Card title="Checklist" hint={hint}>
          <Form intent="checklist" submit="Save the checklist" kind="primary" hidden={await etagField(yaml)}>
            <TextArea
              name="checklist"
              label="As YAML or JSON"
              value={yaml}
              placeholder={EXAMPLE}
              rows={18}
              code
              required
            />
          </Form>
          {!checklist && (
            <Form
              intent="adopt"
              submit="Draft them"
              collapsedLabel="Have a model draft a checklist and cases"
              needsModel
            >
              <p class="hint">This takes two model calls, and is based on the skill's text.</p>
            </Form>
          )}
        </Card>
        {await casesCards(accepted, drafted)}
      </div>
    );
  },
  actions: {
    ...caseActions,
    async checklist({ services, name }, form) {
      await requireLiveVersion(services, name);
      const { db } = services;
      const [stored, source] = await Promise.all([findChecklist(db, name), findChecklistSource(db, name)]);
      await requireUnchanged(form, stored && checklistYaml(stored, source), "the checklist");
      const text = form.text("checklist");
      await commit(db, [checklistWrite(db, name, readChecklist(text), text)]);
      return { notice: "The checklist has been saved." };
    },
    adopt: async ({ services, name }) => ({
      redirect: paths.job((await adoptSkill(services, name, parseInput(adoptOptions, {}), ADMIN)).id),
    }),
  },
});
