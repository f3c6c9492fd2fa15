// The pages for unmatched finals, where a person can pair each one with a draft or delete it.

import type { FC } from "hono/jsx";
import { extractMessageText } from "../../drafts/finals/match.ts";
import { combinedFormat } from "../../drafts/finals/receive.ts";
import {
  deleteUnmatchedFinal,
  listUnmatchedFinals,
  pairFinal,
  requireUnmatchedFinal,
  suggestDrafts,
  unmatchedRetentionDays,
} from "../../drafts/finals/unmatched.ts";
import { measureEdit, toSegments } from "../../lib/diff/word-diff.ts";
import { cleanPair } from "../../lib/mail/clean.ts";
import { oneLine, pluralize, truncate } from "../../lib/text/strings.ts";
import { Card, Columns, EmptyState, Heading, Metadata } from "../components/blocks.tsx";
import { Form, Input } from "../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../components/lists.tsx";
import { InlineDiff, Text, Timestamp } from "../components/text.tsx";
import { type DashboardPage, type FormAction, paths } from "../page.ts";

const MAX_TITLE_CHARS = 140;

const DeleteFinalForm: FC<{ id: string }> = ({ id }) => (
  <Form
    intent="delete"
    submitLabel="Delete"
    kind="danger"
    hiddenFields={{ id }}
    confirm="Delete this text? This cannot be undone."
  />
);

const deleteFinal: FormAction = async ({ services }, form) => {
  await deleteUnmatchedFinal(services, form.text("id"));
  return { redirect: "/finals", notice: "The final has been deleted." };
};

export const unmatchedFinalListPage: DashboardPage = {
  path: "/finals",
  async view({ services, pagination }) {
    const { items, next_cursor } = await listUnmatchedFinals(services, pagination);
    return {
      title: "Unmatched finals",
      section: "drafts",
      body: (
        <>
          <Heading
            title="Unmatched finals"
            breadcrumb={<a href="/drafts">Drafts</a>}
            subtitle={`Finals that did not clearly match any draft. Each is deleted after ${pluralize(unmatchedRetentionDays(services.env), "day")}.`}
          />
          <Card title="Newest first" hint="Open a final to pair it with its draft.">
            <Rows
              empty={
                <EmptyState title="No unmatched finals">
                  A final that is sent without its draft's id waits here if no draft matches it.
                </EmptyState>
              }
            >
              {items.map(({ id, skill, author, format, received_at, preview }) => (
                <Row
                  title={truncate(oneLine(extractMessageText(preview, format ?? "text")), MAX_TITLE_CHARS) || id}
                  href={`/finals/${id}`}
                  meta={[skill, author, <Timestamp at={received_at} />]}
                  aside={<DeleteFinalForm id={id} />}
                />
              ))}
            </Rows>
            <NextPageLink cursor={next_cursor} />
          </Card>
        </>
      ),
    };
  },
  actions: { delete: deleteFinal },
};

export const unmatchedFinalPage: DashboardPage = {
  path: "/finals/:id",
  async view({ services, id }) {
    const final = await requireUnmatchedFinal(services, id);
    const similarDraftRows = (await suggestDrafts(services, final)).map((draft) => {
      // Compare only the messages themselves, without quoted replies or signatures, as learning does.
      const pair = cleanPair(draft.ai_draft, final.human_final, combinedFormat(draft, final));
      return (
        <Row
          title={truncate(oneLine(draft.input ?? ""), MAX_TITLE_CHARS) || draft.id}
          href={paths.draft(draft.id)}
          meta={[draft.author, <Timestamp at={draft.created_at} />]}
          aside={<Form intent="pair" submitLabel="Pair with this draft" hiddenFields={{ draft_id: draft.id }} />}
        >
          <InlineDiff segments={toSegments(pair.draft, pair.final, measureEdit(pair.draft, pair.final).runs)} />
        </Row>
      );
    });
    const sidebar = (
      <>
        <Card title="What was sent">
          <Text>{extractMessageText(final.human_final, final.format) || final.human_final}</Text>
        </Card>
        <Card title="Pair with another draft">
          <Form intent="pair" submitLabel="Pair">
            <Input name="draft_id" label="The draft's id" required />
          </Form>
        </Card>
      </>
    );
    return {
      title: "Unmatched final",
      section: "drafts",
      body: (
        <>
          <Heading
            title="Unmatched final"
            breadcrumb={<a href="/finals">Drafts / Unmatched finals</a>}
            subtitle={<Metadata items={[final.skill, final.author, <Timestamp at={final.sent_at} />]} />}
          >
            <DeleteFinalForm id={id} />
          </Heading>
          <Columns side={sidebar}>
            <Card
              title="Similar open drafts"
              hint="Each row shows the edits that Whetstone would learn from if you paired the final with that draft."
            >
              <Rows
                empty={
                  <EmptyState title="No open draft resembles this text">
                    The text may have been written without a draft.
                  </EmptyState>
                }
              >
                {similarDraftRows}
              </Rows>
            </Card>
          </Columns>
        </>
      ),
    };
  },
  actions: {
    delete: deleteFinal,
    async pair({ services, id }, form) {
      const { draft_id } = await pairFinal(services, id, form.text("draft_id").trim());
      return { redirect: paths.draft(draft_id), notice: "The final has been paired with this draft." };
    },
  },
};
