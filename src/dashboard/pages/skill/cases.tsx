import type { Child, FC } from "hono/jsx";
import { startCaseDrafting } from "../../../evals/case-drafting.ts";
import { type Case, readCases } from "../../../evals/cases.ts";
import {
  acceptCases,
  addCases,
  capturedCasesInput,
  findCases,
  removeCase,
  replaceCasesWrites,
  takeInputsAsCases,
} from "../../../evals/store.ts";
import { clip } from "../../../lib/text/clip.ts";
import { count } from "../../../lib/text/count.ts";
import { commit } from "../../../platform/db/client.ts";
import { Card, Empty } from "../../components/blocks.tsx";
import { TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { paths } from "../../paths.ts";
import type { Action } from "../../screen.ts";
import { requireSeen, seen } from "../../seen.ts";
import { read } from "../../typed.ts";

const LISTED = 12;
const TO_DRAFT = 12;

const CaseRow: FC<{ of: Case; isDrafted?: boolean }> = ({ of: { id, input, expectations }, isDrafted }) => (
  <Row
    title={clip(input, isDrafted ? 1000 : 140)}
    facts={[expectations && count(expectations.length, "expectation")]}
    end={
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

export const casesCards = async (accepted: Case[], drafted: Case[]): Promise<Child> => (
  <div class="stack">
    {drafted.length > 0 && (
      <Card
        title="Drafted by a model"
        hint="They count for nothing until you accept them."
        aside={<Form intent="accept" submit="Accept all" />}
      >
        <Rows>
          {drafted.map((one) => (
            <CaseRow of={one} isDrafted />
          ))}
        </Rows>
      </Card>
    )}
    <Card
      title={count(accepted.length, "case")}
      hint="The inputs that the skill is run on. With 8 or more, some are held out for the final test."
    >
      <Rows empty={<Empty title="No cases yet">Add real inputs, the hard ones too.</Empty>}>
        {accepted
          .slice(-LISTED)
          .toReversed()
          .map((one) => (
            <CaseRow of={one} />
          ))}
      </Rows>
      {accepted.length > LISTED && (
        <p class="hint">These are the newest {LISTED}. All of them are under “Edit all cases”.</p>
      )}
      <Form intent="add" submit="Add" fold="Add cases">
        <TextArea
          name="cases"
          label="New cases"
          hint="Put a line of --- between inputs, or paste JSON, JSON Lines or CSV."
          rows={6}
          required
        />
      </Form>
      {accepted.length > 0 && (
        <Form intent="replace" submit="Save all cases" fold="Edit all cases" hidden={await seen(accepted)}>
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
      <Form intent="draft" submit={`Have a model draft ${TO_DRAFT}`} needsModel />
    </Card>
  </div>
);

export const caseActions: Record<string, Action> = {
  async add({ services: { db }, name }, typed) {
    await addCases(db, name, readCases(typed.text("cases")));
    return { notice: "The cases are added." };
  },
  async replace({ services: { db }, name }, typed) {
    await requireSeen(typed, await findCases(db, name, "accepted"), "the cases");
    await commit(db, replaceCasesWrites(db, name, readCases(typed.text("cases"))));
    return { notice: "The cases are saved." };
  },
  async accept({ services: { db }, name }, typed) {
    await acceptCases(db, name, typed.flag("id") ? [typed.text("id")] : undefined);
    return { notice: "Accepted." };
  },
  async remove({ services: { db }, name }, typed) {
    await removeCase(db, name, typed.text("id"));
    return { notice: "The case is removed." };
  },
  async captured({ services, name }) {
    await takeInputsAsCases(services, name, read(capturedCasesInput, {}));
    return { notice: "The inputs of the newest drafts are cases now." };
  },
  draft: async ({ services, name }) => ({ to: paths.job((await startCaseDrafting(services, name, TO_DRAFT)).id) }),
};
