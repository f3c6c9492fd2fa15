// The lists of drafts, and the page of one draft, where a person can see its edits and write or change its final.

import type { Child, FC } from "hono/jsx";
import { saveFinal } from "../../drafts/final.ts";
import { finalInput } from "../../drafts/input.ts";
import { type DraftView, requireDraftRow, toDraftView } from "../../drafts/read.ts";
import { deleteDraft } from "../../features/privacy/erasure.ts";
import type { DiffSegment } from "../../lib/diff/word-diff.ts";
import { truncate } from "../../lib/text/strings.ts";
import { listSkills } from "../../skills/versions.ts";
import { Card, Collapsible, Columns, EmptyState, Heading, Metadata } from "../components/blocks.tsx";
import { FieldRow, Form, Input, Select, TextArea } from "../components/forms.tsx";
import { Filter, NextPageLink, Row, Rows } from "../components/lists.tsx";
import { Badge } from "../components/status.tsx";
import { CopyButton, InlineDiff, Text, Timestamp } from "../components/text.tsx";
import { etagField, fromTextarea, parseInput, requireUnchanged, toTextarea } from "../form-input.ts";
import { percent } from "../format.ts";
import { type DashboardPage, type PageRequest, paths } from "../page.ts";
import { listDraftPreviews } from "../queries.ts";
import { skillPage } from "./skill/tabs.tsx";

const PREVIEW_CONTEXT_CHARS = 60;
const MAX_PREVIEW_SEGMENTS = 18;
const MAX_SKILLS_IN_FILTER = 50;

/** A one-line preview of a diff: its first changes, with a little of the text around each. */
function previewSegments(segments: DiffSegment[]): DiffSegment[] {
  const preview = segments.slice(0, MAX_PREVIEW_SEGMENTS).map(({ op, text }) => {
    const line = text.replace(/\s+/g, " ");
    const startAndEnd = `${truncate(line, PREVIEW_CONTEXT_CHARS)} ${line.slice(-PREVIEW_CONTEXT_CHARS).toWellFormed()}`;
    return { op, text: line.length > 3 * PREVIEW_CONTEXT_CHARS ? startAndEnd : line };
  });
  return segments.length > preview.length ? [...preview, { op: "keep", text: " …" }] : preview;
}

/** If `edit_ratio_exact` is false, the edit ratio is only an upper bound. */
const EditRatioBadge: FC<{ draft: DraftView }> = ({ draft: { edit_ratio, edit_ratio_exact } }) => {
  if (edit_ratio === null) return <Badge status="no_final" />;
  return (
    <Badge
      status="edited"
      label={
        edit_ratio === 0 ? "Unchanged" : `${edit_ratio_exact === false ? "At most " : ""}${percent(edit_ratio)} edited`
      }
    />
  );
};

/** Lists the drafts of the skill in the page's path, or of all skills if the path names none. */
async function draftsCard({ services, pagination, name: skill, query }: PageRequest): Promise<Child> {
  const { items, next_cursor } = await listDraftPreviews(services, {
    ...pagination,
    skill,
    withoutFinal: query.final === "none",
  });
  return (
    <Card
      title="Newest first"
      aside={
        skill && (
          <a class="button" href={paths.skillTab(skill, "drafts/import")}>
            Import a spreadsheet
          </a>
        )
      }
      hint={
        <>
          The text that people <del>deleted</del> and <ins>inserted</ins>.
        </>
      }
    >
      <Rows
        empty={
          <EmptyState title="No drafts here">
            Send drafts from an app. You can also write or import drafts on a skill's page.
          </EmptyState>
        }
      >
        {items.map((draft) => (
          <Row
            title={truncate(draft.input?.trim() ?? "", 100) || truncate(draft.id, 16)}
            href={paths.draft(draft.id)}
            meta={[
              !skill && draft.skill,
              draft.version && `v${draft.version}`,
              draft.author,
              <Timestamp at={draft.finalized_at ?? draft.created_at} />,
            ]}
            aside={<EditRatioBadge draft={draft} />}
          >
            {draft.text_dropped_at ? (
              <p class="hint">The text was deleted after the retention period.</p>
            ) : (
              <InlineDiff segments={previewSegments(draft.diff ?? [{ op: "keep", text: draft.ai_draft }])} />
            )}
          </Row>
        ))}
      </Rows>
      <NextPageLink cursor={next_cursor} />
    </Card>
  );
}

export const draftListPage: DashboardPage = {
  path: "/drafts",
  async view(request) {
    const [card, skills] = await Promise.all([
      draftsCard(request),
      listSkills(request.services, { limit: MAX_SKILLS_IN_FILTER }),
    ]);
    return {
      title: "Drafts",
      section: "drafts",
      body: (
        <>
          <Heading title="Drafts" subtitle="What a model wrote, and how a person edited it.">
            <a class="button" href="/finals">
              Unmatched finals
            </a>
          </Heading>
          <nav class="filter" aria-label="Filter by skill">
            <a href="/drafts" aria-current="true">
              All skills
            </a>
            {skills.items.map(({ name }) => (
              <a href={paths.skillTab(name, "drafts")}>{name}</a>
            ))}
          </nav>
          {card}
        </>
      ),
    };
  },
};

export const skillDraftsPage = skillPage({
  tab: "drafts",
  view: async (request) => (
    <>
      <Filter
        name="final"
        current={request.query.final}
        options={[
          [null, "All"],
          ["none", "No final yet"],
        ]}
      />
      {await draftsCard(request)}
    </>
  ),
});

const RATING_OPTIONS = [5, 4, 3, 2, 1].map((rating): [number, string] => [rating, `${rating} of 5`]);

function KeyValueCard({ title, values }: { title: string; values: Record<string, unknown> | null }) {
  const lines = Object.entries(values ?? {}).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return lines.length === 0 ? null : (
    <Card title={title}>
      <Text>{lines.join("\n")}</Text>
    </Card>
  );
}

export const draftPage: DashboardPage = {
  path: "/drafts/:id",
  async view({ services, id, rejectedForm }) {
    const draft = toDraftView(await requireDraftRow(services, id));
    const { skill, version, diff, human_final, feedback_rating, feedback_comment } = draft;
    const finalForm = (
      <Form
        intent="final"
        submitLabel="Save the final"
        kind="primary"
        hiddenFields={await etagField([human_final, feedback_rating])}
        collapsedLabel={human_final === null ? undefined : "Change the final"}
      >
        <TextArea
          name="human_final"
          label={draft.format === "html" ? "Final, as HTML" : "Final"}
          value={toTextarea(human_final ?? draft.ai_draft)}
          rows={14}
        />
        <FieldRow>
          <Select
            name="feedback_rating"
            label="How good was the draft?"
            value={feedback_rating}
            options={feedback_rating ? RATING_OPTIONS : [["", "No rating"], ...RATING_OPTIONS]}
          />
          <Input
            name="feedback_comment"
            label="What was wrong with it?"
            placeholder={feedback_comment ? "Leave empty to keep the comment" : "Optional"}
          />
        </FieldRow>
      </Form>
    );
    const sidebar = (
      <>
        {draft.input && (
          <Card title="Input">
            <Text>{draft.input}</Text>
          </Card>
        )}
        <KeyValueCard title="Variables" values={draft.variables} />
        <KeyValueCard title="Metadata" values={draft.metadata} />
        {(feedback_rating || feedback_comment || draft.edit_summary) && (
          <Card title="Feedback" hint={feedback_rating && `Rated ${feedback_rating} of 5`}>
            {feedback_comment && <Text>{feedback_comment}</Text>}
            {draft.edit_summary && (
              <p class="muted">
                A model's summary of the edit, from an earlier release of Whetstone: {draft.edit_summary}
              </p>
            )}
          </Card>
        )}
        <Card title="Next steps" hint="An edit must recur in at least three finals before it can become a rule.">
          <div class="buttons">
            <a class="button" href={paths.skillTab(skill, "drafts/new")}>
              Write another draft
            </a>
            <a class="button" href={paths.skillTab(skill, "improve")}>
              Learn from edits
            </a>
          </div>
        </Card>
      </>
    );
    const tags = Object.entries(draft.context ?? {}).map(([key, value]) => `${key}: ${value}`);
    return {
      title: `Draft of ${skill}`,
      section: "drafts",
      body: (
        <>
          <Heading
            title="Draft"
            breadcrumb={<a href={paths.skillTab(skill, "drafts")}>{skill} / Drafts</a>}
            badge={<EditRatioBadge draft={draft} />}
            subtitle={
              <Metadata
                items={[
                  id,
                  version && <a href={paths.version(skill, version)}>v{version}</a>,
                  draft.author,
                  draft.model,
                  ...tags,
                  <Timestamp at={draft.finalized_at ?? draft.created_at} />,
                ]}
              />
            }
          >
            <Form
              intent="delete"
              submitLabel="Delete"
              kind="danger"
              confirm="Delete this draft and its final? This cannot be undone."
            />
          </Heading>
          <Columns side={sidebar}>
            {draft.text_dropped_at ? (
              <EmptyState title="The text has been deleted">
                This draft is older than the retention period. It still counts in the statistics.
              </EmptyState>
            ) : human_final === null ? (
              <Card
                title="Edit the draft"
                hint="Change the draft into what you would actually send. Whetstone learns from the difference."
                aside={<CopyButton text={draft.ai_draft} label="Copy the draft" />}
              >
                {finalForm}
              </Card>
            ) : (
              <Card
                title="Edits"
                aside={<CopyButton text={human_final} label="Copy the final" />}
                hint={
                  <>
                    The text that was <del>deleted</del> and <ins>inserted</ins>.
                  </>
                }
              >
                {/* The form may have been rejected because of a newer final, so that final's diff then comes first. */}
                {!rejectedForm && finalForm}
                {diff && <InlineDiff segments={diff} />}
                {rejectedForm && finalForm}
                <Collapsible summary="The original draft">
                  <Text>{draft.ai_draft}</Text>
                  <div>
                    <CopyButton text={draft.ai_draft} label="Copy the draft" />
                  </div>
                </Collapsible>
              </Card>
            )}
          </Columns>
        </>
      ),
    };
  },
  actions: {
    async final({ services, id }, form) {
      const row = await requireDraftRow(services, id);
      await requireUnchanged(form, [row.human_final, row.feedback_rating], "the final or its rating");
      const final = parseInput(finalInput, {
        human_final: fromTextarea(row.human_final ?? row.ai_draft, form.text("human_final")),
        feedback_rating: form.number("feedback_rating"),
        feedback_comment: form.optionalText("feedback_comment"),
      });
      await saveFinal(services, row, final);
      return { notice: "The final has been saved." };
    },
    async delete({ services, id }) {
      const { skill } = await requireDraftRow(services, id);
      await deleteDraft(services, id);
      return { redirect: paths.skillTab(skill, "drafts"), notice: "The draft has been deleted." };
    },
  },
};
