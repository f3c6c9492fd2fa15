// The Admin page for erasures, and the report of an erasure job. A person selects drafts by author or context tag,
// previews what would be deleted, and then confirms.

import { eq } from "drizzle-orm";
import type { Child, FC } from "hono/jsx";
import { z } from "zod";
import { jobKinds } from "../../../features/jobs.ts";
import {
  type ErasureResult,
  type ErasureSelection,
  erasureInput,
  erasureJob,
  startErasure,
} from "../../../features/privacy/erasure.ts";
import { type ErasurePreview, previewErasure } from "../../../features/privacy/preview.ts";
import { Problem } from "../../../lib/errors.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import { shortTextField, skillNameField } from "../../../platform/config/fields.ts";
import { readPage } from "../../../platform/db/page.ts";
import { jobs } from "../../../platform/db/schema/jobs.ts";
import { isQueuedOrRunning, type JobView } from "../../../platform/jobs/jobs.ts";
import { Card, Stat, Stats } from "../../components/blocks.tsx";
import { FieldRow, Form, Input } from "../../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge, Notice } from "../../components/status.tsx";
import { Bullets, Timestamp } from "../../components/text.tsx";
import { fieldError } from "../../form-errors.ts";
import { type FormValues, nonceField, parseInput, submissionId } from "../../form-input.ts";
import { requireKnownSkills } from "../../known-names.ts";
import { type DashboardPage, type PageRequest, paths } from "../../page.ts";
import { AdminHeading } from "./heading.tsx";

const NOT_ERASED_NOTE =
  "Erasure cannot delete data from your backups, Telegram messages that were already sent, or the 30-day history that Cloudflare keeps of a deployment's database.";

const selectionForm = z.object({
  author: shortTextField.optional(),
  tag: shortTextField.optional(),
  value: shortTextField.optional(),
  skill: skillNameField.optional(),
});
type SelectionForm = z.infer<typeof selectionForm>;

function readSelection(form: FormValues): { fields: SelectionForm; selection: ErasureSelection } {
  const fields = parseInput(
    selectionForm,
    Object.fromEntries(Object.keys(selectionForm.shape).map((name) => [name, form.optionalText(name)])),
  );
  const { author, tag, value, skill } = fields;
  if (Boolean(tag) !== Boolean(value)) throw fieldError(tag ? "value" : "tag", "must be filled in too");
  if (!author && !tag) throw fieldError("author", "must be filled in, unless you give a tag");
  return { fields, selection: parseInput(erasureInput, { author, skill, context: tag && value && { [tag]: value } }) };
}

const SelectionCard: FC<{ fields?: SelectionForm }> = ({ fields = {} }) => (
  <Card title="Whose data?" hint="Give an author, a tag or both. You see what matches before anything is deleted.">
    <Form
      intent="preview"
      submitLabel="Show what would be deleted"
      kind={fields.author || fields.tag ? undefined : "primary"}
    >
      <Input
        name="author"
        label="Author"
        value={fields.author}
        placeholder="jo@example.com"
        hint="The author's name or address, as it was sent with the drafts. It is not case-sensitive."
      />
      <FieldRow>
        <Input name="tag" label="Context tag" value={fields.tag} placeholder="customer" />
        <Input name="value" label="The tag's value" value={fields.value} placeholder="1042" />
      </FieldRow>
      <Input name="skill" label="Only in this skill" value={fields.skill} hint="Leave empty for all skills." />
    </Form>
  </Card>
);

function describeSelection({ author, tag, value, skill }: SelectionForm): string {
  const parts = [author && `by ${author}`, tag && `tagged ${tag}: ${value}`, skill ? `in ${skill}` : "in all skills"];
  return `Everything ${parts.filter(Boolean).join(", ")}.`;
}

const PreviewCard: FC<{ fields: SelectionForm; preview: ErasurePreview }> = ({ fields, preview }) => {
  const {
    drafts,
    spellings: authorSpellings,
    tasks,
    unmatchedFinals,
    skillsWithLayer: skillsWithAuthorLayer,
  } = preview;
  const draftCount = drafts.reduce((sum, { count }) => sum + count, 0);
  const countsBySkill = drafts.map(({ skill, count }) => `${count.toLocaleString("en")} in ${skill}`).join(", ");
  const items = [
    draftCount > 0 && `${pluralize(draftCount, "draft")} with any finals and feedback: ${countsBySkill}.`,
    tasks > 0 && `${pluralize(tasks, "task")}.`,
    unmatchedFinals > 0 && `${pluralize(unmatchedFinals, "unmatched final")}.`,
    skillsWithAuthorLayer.length > 0 &&
      `The author's own rules, with all their versions, in ${skillsWithAuthorLayer.join(", ")}.`,
  ].filter((item) => item !== false);
  const hiddenFields = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
  return (
    <Card title="What would be deleted" hint={`${describeSelection(fields)} Nothing has been deleted yet.`}>
      {items.length > 0 ? (
        <Bullets items={items} />
      ) : (
        <Notice tone="unproven" role="status">
          No draft or task matches. Open one of the drafts that you want to erase, to check how the author or tag is
          spelled.
        </Notice>
      )}
      {authorSpellings.length > 1 && (
        <p>The author is stored as {authorSpellings.map((name) => `“${name}”`).join(" and ")}.</p>
      )}
      <h3>Also deleted, if there are any</h3>
      <Bullets
        items={[
          "Quotes of the drafts in analyses and proposals, and proposed rules that quote them.",
          "Cases that were taken from the drafts, and the outputs of runs that used those cases.",
          "Unmatched finals that resemble the drafts or mention the tag's value.",
          "The progress of unfinished jobs that read the drafts. Those jobs are cancelled, and cannot be resumed.",
        ]}
      />
      <p class="hint">
        If a live rule quotes the drafts, the erasure proposes removing it. The rule stays until you approve that
        proposal. {NOT_ERASED_NOTE}
      </p>
      <Form
        intent="erase"
        submitLabel={items.length > 0 ? "Erase permanently" : "Erase anyway"}
        kind="danger"
        hiddenFields={{ ...hiddenFields, ...nonceField() }}
        confirm={`Erase this? ${describeSelection(fields)} It cannot be undone.`}
      />
    </Card>
  );
};

const describeCounts = ({ drafts, tasks }: ErasureResult): string =>
  `${pluralize(drafts, "draft")} and ${pluralize(tasks, "task")}`;

async function historyCard({ services, pagination }: PageRequest): Promise<{ card: Child; hasActiveJob: boolean }> {
  const { id, status, created_at, result } = jobs;
  const { items, next_cursor } = await readPage(services.db, pagination, {
    from: jobs,
    columns: { id, status, created_at, result },
    where: [eq(jobs.kind, erasureJob.kind)],
  });
  const rows = items.map((job) => {
    const erasure = job.result as ErasureResult | null;
    const unfinishedTitle = isQueuedOrRunning(job)
      ? "Erasing now"
      : "This erasure did not finish. Open it to resume it";
    return (
      <Row
        title={job.status === "done" && erasure ? `Erased ${describeCounts(erasure)}` : unfinishedTitle}
        href={paths.job(job.id)}
        meta={[<Timestamp at={job.created_at} />, erasure?.warning && "A skill's text quoted the erased drafts"]}
        aside={<Badge status={job.status} />}
      />
    );
  });
  const card = (
    <Card title="Past erasures" hint="A finished erasure keeps no record of whose data it deleted.">
      <Rows empty={<p class="muted">None yet.</p>}>{rows}</Rows>
      <NextPageLink cursor={next_cursor} />
    </Card>
  );
  return { card, hasActiveJob: items.some(isQueuedOrRunning) };
}

export const erasurePage: DashboardPage = {
  path: "/erasure",
  async view(request) {
    const history = request.nextStep ? undefined : await historyCard(request);
    return {
      title: "Erasure",
      section: "admin",
      autoRefresh: history?.hasActiveJob,
      body: (
        <>
          <AdminHeading
            path="/erasure"
            subtitle="Delete one person's or one customer's drafts, and what was derived from them."
          />
          <div class="halves">
            {request.nextStep ?? <SelectionCard />}
            {history?.card}
          </div>
        </>
      ),
    };
  },
  actions: {
    // The preview is a form and not a link, to keep the person's name out of URLs, logs and the browser's history.
    async preview({ services }, form) {
      const { fields, selection } = readSelection(form);
      if (fields.skill) await requireKnownSkills(services, [fields.skill], { field: "skill" });
      const preview = await previewErasure(services, jobKinds, selection);
      return {
        nextStep: (
          <>
            <PreviewCard fields={fields} preview={preview} />
            <SelectionCard fields={fields} />
          </>
        ),
      };
    },
    async erase({ services }, form) {
      // Only the preview's form has a nonce, so a request without one has skipped the preview.
      if (!form.has("nonce"))
        throw new Problem("malformed_request", "Nothing was deleted. Preview the erasure before you confirm it.");
      const id = await submissionId("job", form);
      return { redirect: paths.job((await startErasure(services, readSelection(form).selection, id)).id) };
    },
  },
};

/**
 * The report on an erasure job's page. While the job is unfinished, the counts are running totals. `live_quotes` lists
 * the changes that went live in a skill and quote the erased drafts. If there are any, `warning` says so. A change's
 * `removal_id` is the id of a proposal to remove that change.
 */
export function erasureReport({ drafts, tasks, live_quotes = [], warning }: ErasureResult, job: JobView): Child {
  const isDone = job.status === "done";
  const labelSuffix = isDone ? "erased" : "erased so far";
  return (
    <>
      {isDone ? (
        <Notice tone={drafts + tasks > 0 ? "good" : "unproven"}>
          {drafts + tasks > 0
            ? `The erasure is complete${warning ? ", except for the quotes below" : ", including the derived data"}.`
            : "The erasure has finished, and no draft or task matched."}{" "}
          {NOT_ERASED_NOTE}
        </Notice>
      ) : isQueuedOrRunning(job) ? (
        <Notice tone="busy">
          The erasure is under way. This page updates automatically, and you can leave and come back.
        </Notice>
      ) : (
        <Notice tone="risky">
          The erasure is incomplete. Resume this job, because a new erasure would not find what was derived from the
          drafts that are already gone.
        </Notice>
      )}
      <Stats>
        <Stat label={`Drafts ${labelSuffix}`} value={drafts.toLocaleString("en")} />
        <Stat label={`Tasks ${labelSuffix}`} value={tasks.toLocaleString("en")} />
      </Stats>
      {warning && (
        <Notice tone="risky">
          {warning}{" "}
          {live_quotes.map(({ skill, proposal_id, removal_id }) => (
            <>
              <a href={paths.proposal(removal_id ?? proposal_id)}>
                {removal_id ? `Proposed removal in ${skill}` : `The change to ${skill} that quotes the drafts`}
              </a>{" "}
            </>
          ))}
        </Notice>
      )}
    </>
  );
}
