// The editor for a skill's checklist: a form for each check, and a form that edits the whole list as YAML.

import type { Child, FC } from "hono/jsx";
import {
  CHECKLIST_LIMITS,
  type ChecklistItem,
  isJudged,
  needsWorkspace,
  readChecklist,
} from "../../../evals/checklist.ts";
import { type ChecksEdit, editChecks } from "../../../evals/checklist-edits.ts";
import { checklistYaml } from "../../../evals/checklist-yaml.ts";
import { questionOf } from "../../../evals/mechanical.ts";
import { checklistWrite, findChecklist, findChecklistSource } from "../../../evals/store.ts";
import { adoptOptions, startEvalSuiteGeneration } from "../../../features/tasks/adopt/job.ts";
import { unifiedDiff } from "../../../lib/diff/line-diff.ts";
import { Problem } from "../../../lib/errors.ts";
import { pluralize, truncate } from "../../../lib/text/strings.ts";
import { commit } from "../../../platform/db/client.ts";
import { requireLiveVersion } from "../../../skills/versions.ts";
import { Card } from "../../components/blocks.tsx";
import { Form, TextArea } from "../../components/forms.tsx";
import { Row, Rows } from "../../components/lists.tsx";
import { Diff, langOf } from "../../components/text.tsx";
import { FormError, fieldError } from "../../form-errors.ts";
import { etagField, type FormValues, parseInput, requireUnchanged, toTextarea } from "../../form-input.ts";
import { DASHBOARD_AUTHOR, type FormAction, type PageRequest, paths } from "../../page.ts";
import { CheckFields, readCheck } from "./check-form.tsx";

const EXAMPLE_YAML = `items:
  - id: answer
    question: Does the first sentence answer the question?
    weight: 2
  - id: short
    words: { max: 120 }
  - id: no-promises
    lacks: [guarantee]
    guard: true`;

const idsOf = (items: ChecklistItem[]): string[] => items.map(({ id }) => id);
const yamlOfCheck = (item: ChecklistItem): string =>
  checklistYaml({ items: [item], scoring: { method: "weighted_average" } });

async function loadChecklist({
  services: { db },
  name,
}: PageRequest): Promise<{ items: ChecklistItem[]; yaml: string | null }> {
  const [checklist, source] = await Promise.all([findChecklist(db, name), findChecklistSource(db, name)]);
  return { items: checklist?.items ?? [], yaml: checklist && checklistYaml(checklist, source) };
}

async function checkRow(item: ChecklistItem, index: number, items: ChecklistItem[]): Promise<Child> {
  const { id, guard, weight } = item;
  const [checkEtag, orderEtag] = await Promise.all([etagField(item), etagField(idsOf(items))]);
  const question = truncate(questionOf(item), 400);
  const decidedBy = isJudged(item)
    ? "Judged by a model"
    : needsWorkspace(item)
      ? "Checked by code, needs an agent"
      : "Checked by code";
  const confirmMessage =
    items.length > 1 ? `Remove the check ${id}?` : `Remove the only check, ${id}? That deletes the checklist.`;
  return (
    <Row
      title={<span id={`check-${index + 1}`}>{id}</span>}
      meta={[decidedBy, guard ? "Guard" : `Weight ${weight}`]}
      aside={
        <>
          {index > 0 && (
            <Form
              intent="moveCheck"
              submitLabel="Up"
              kind="quiet"
              hiddenFields={{ id, direction: "up", ...orderEtag }}
            />
          )}
          {index < items.length - 1 && (
            <Form
              intent="moveCheck"
              submitLabel="Down"
              kind="quiet"
              hiddenFields={{ id, direction: "down", ...orderEtag }}
            />
          )}
          <Form
            intent="removeCheck"
            submitLabel="Remove"
            kind="quiet"
            hiddenFields={{ id, ...checkEtag }}
            confirm={confirmMessage}
          />
        </>
      }
    >
      <p class="excerpt" lang={langOf(question)}>
        {question}
      </p>
      <Form
        intent="editCheck"
        submitLabel="Save the check"
        kind="primary"
        collapsedLabel="Edit"
        hiddenFields={{ id, ...checkEtag }}
      >
        <CheckFields item={item} />
      </Form>
    </Row>
  );
}

const ConflictDiff: FC<{ stored: string; submitted: string }> = ({ stored, submitted }) => (
  <Card
    title="This changed while you were editing"
    hint="Your unsaved edit is still in the form below. The diff shows how submitting it again would change the stored text."
  >
    <Diff diff={unifiedDiff(`${toTextarea(stored).trimEnd()}\n`, `${submitted.trimEnd()}\n`)} />
  </Card>
);

/** If an edit was rejected because the stored value had changed, shows a diff from the stored value to the edit. */
async function conflictCard(form: FormValues | undefined, items: ChecklistItem[], yaml: string | null): Promise<Child> {
  // The `etag` field holds a hash of the value that the form was rendered from.
  const isStale = async (stored: unknown): Promise<boolean> => form?.text("etag") !== (await etagField(stored)).etag;
  if (form?.intent === "checklist" && (await isStale(yaml)))
    return <ConflictDiff stored={yaml ?? ""} submitted={form.text("checklist")} />;
  const item = items.find(({ id }) => id === form?.text("id"));
  if (form?.intent !== "editCheck" || !item || !(await isStale(item))) return null;
  try {
    return <ConflictDiff stored={yamlOfCheck(item)} submitted={yamlOfCheck(readCheck(form, item))} />;
  } catch (error) {
    // An invalid edit cannot be compared. The check's row still shows what is stored.
    if (error instanceof FormError) return null;
    throw error;
  }
}

export async function checklistCards(request: PageRequest): Promise<Child> {
  const { items, yaml } = await loadChecklist(request);
  const isEmpty = items.length === 0;
  const judgedCount = items.filter(isJudged).length;
  const hint = isEmpty
    ? "Pass/fail checks that the optimiser uses to score each output. Add the first one."
    : `${pluralize(items.length, "check")}: ${judgedCount} judged by a model, and ${items.length - judgedCount} checked by code.`;
  return (
    <div class="stack">
      {await conflictCard(request.rejectedForm, items, yaml)}
      <Card title="Checklist" hint={hint}>
        <Form
          intent="addCheck"
          submitLabel="Add the check"
          kind="primary"
          collapsedLabel={isEmpty ? undefined : "Add a check"}
        >
          <CheckFields />
        </Form>
        <Form
          intent="checklist"
          submitLabel="Save the checklist"
          kind="primary"
          collapsedLabel="Edit it as YAML"
          hiddenFields={await etagField(yaml)}
        >
          <TextArea
            name="checklist"
            label="As YAML or JSON"
            value={yaml}
            placeholder={EXAMPLE_YAML}
            rows={18}
            code
            required
          />
        </Form>
        {isEmpty ? (
          <Form
            intent="draftChecklist"
            submitLabel="Draft a checklist and cases"
            collapsedLabel="Have a model draft a checklist and cases"
            needsModel
          >
            <p class="hint">This takes two model calls, and is based on the skill's text.</p>
          </Form>
        ) : (
          <div class="check-list">
            <Rows>{await Promise.all(items.map(checkRow))}</Rows>
          </div>
        )}
      </Card>
    </div>
  );
}

function requireCheck(items: ChecklistItem[], form: FormValues): ChecklistItem {
  const item = items.find(({ id }) => id === form.text("id"));
  if (item) return item;
  throw new Problem(
    "version_conflict",
    `Nothing was changed, because the check "${form.text("id")}" was renamed or removed after you opened this page.`,
  );
}

/** Enforces unique names and the limits on a checklist's size, with errors that name the form's fields. */
function requireCanAdd(check: ChecklistItem, others: ChecklistItem[]): void {
  if (idsOf(others).includes(check.id)) throw fieldError("name", `is already the name of another check`);
  if (others.length >= CHECKLIST_LIMITS.items)
    throw new Problem(
      "invalid_input",
      `A checklist can have at most ${CHECKLIST_LIMITS.items} checks. Remove one first.`,
    );
  if (isJudged(check) && others.filter(isJudged).length >= CHECKLIST_LIMITS.judged)
    throw fieldError(
      "kind",
      `can be “A model answers a question” for at most ${CHECKLIST_LIMITS.judged} checks, because a long list of questions is easier to game. Merge two questions, or let code decide this check`,
    );
}

async function applyChecksEdit(
  { services, name }: PageRequest,
  change: (items: ChecklistItem[]) => Promise<ChecksEdit>,
): Promise<void> {
  await requireLiveVersion(services, name);
  await editChecks(services.db, name, change);
}

export const checklistActions: Record<string, FormAction> = {
  async addCheck(request, form) {
    const check = readCheck(form);
    await applyChecksEdit(request, async (items) => {
      requireCanAdd(check, items);
      return { items: [...items, check] };
    });
    return { notice: `The check ${check.id} has been added.` };
  },
  async editCheck(request, form) {
    await applyChecksEdit(request, async (items) => {
      const stored = requireCheck(items, form);
      await requireUnchanged(form, stored, "this check");
      const check = readCheck(form, stored);
      requireCanAdd(
        check,
        items.filter((item) => item !== stored),
      );
      return { items: items.with(items.indexOf(stored), check), formerIds: new Map([[check.id, stored.id]]) };
    });
    return { notice: "The check has been saved." };
  },
  async moveCheck(request, form) {
    let position = 0;
    await applyChecksEdit(request, async (items) => {
      const check = requireCheck(items, form);
      await requireUnchanged(form, idsOf(items), "the list of checks", {
        outcome: "The check was not moved",
        advice: "Look at the current order below, and try again.",
      });
      position = Math.max(0, items.indexOf(check) + (form.text("direction") === "up" ? -1 : 1));
      return { items: items.filter((item) => item !== check).toSpliced(position, 0, check) };
    });
    return { redirect: `${paths.skillTab(request.name, "checks")}#check-${position + 1}` };
  },
  async removeCheck(request, form) {
    await applyChecksEdit(request, async (items) => {
      const check = requireCheck(items, form);
      await requireUnchanged(form, check, "it", {
        outcome: "The check was not removed",
        advice: "Read the current check below, and try again.",
      });
      return { items: items.filter((item) => item !== check) };
    });
    return { notice: `The check ${form.text("id")} has been removed.` };
  },
  async checklist(request, form) {
    const { services, name } = request;
    await requireLiveVersion(services, name);
    await requireUnchanged(form, (await loadChecklist(request)).yaml, "the checklist");
    const text = form.text("checklist");
    await commit(services.db, [checklistWrite(services.db, name, readChecklist(text), text)]);
    return { notice: "The checklist has been saved." };
  },
  draftChecklist: async ({ services, name }) => ({
    redirect: paths.job(
      (await startEvalSuiteGeneration(services, name, parseInput(adoptOptions, {}), DASHBOARD_AUTHOR)).id,
    ),
  }),
};
