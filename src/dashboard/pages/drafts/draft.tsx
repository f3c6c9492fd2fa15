import { saveFinal } from "../../../drafts/final.ts";
import { finalInput } from "../../../drafts/input.ts";
import { requireDraftRow, viewOf } from "../../../drafts/read.ts";
import { deleteDraft } from "../../../features/privacy/erase.ts";
import { Card, Columns, Empty, Facts, Fold, Heading } from "../../components/blocks.tsx";
import { Input, Select, SideBySide, TextArea } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { Redline, Text, When } from "../../components/text.tsx";
import { asSavedLike, forEditing } from "../../line-ends.ts";
import { paths } from "../../paths.ts";
import type { Screen } from "../../screen.ts";
import { requireSeen, seen } from "../../seen.ts";
import { read } from "../../typed.ts";
import { EditBadge } from "./list.tsx";

const RATINGS = [5, 4, 3, 2, 1].map((rating): [number, string] => [rating, `${rating} of 5`]);

export const draft: Screen = {
  path: "/drafts/:id",
  async view({ services, id }) {
    const draft = viewOf(await requireDraftRow(services, id));
    const { skill, version, diff, human_final, feedback_rating, feedback_comment } = draft;
    const editor = (
      <Form
        intent="final"
        submit="Save the final"
        kind="primary"
        hidden={await seen(human_final)}
        fold={human_final === null ? undefined : "Change the final"}
      >
        <TextArea
          name="human_final"
          label={draft.format === "html" ? "Final, as HTML" : "Final"}
          value={forEditing(human_final ?? draft.ai_draft)}
          rows={14}
        />
        <SideBySide>
          <Select
            name="feedback_rating"
            label="How good was the draft?"
            value={feedback_rating}
            options={feedback_rating ? RATINGS : [["", "No rating"], ...RATINGS]}
          />
          <Input
            name="feedback_comment"
            label="What was wrong with it?"
            placeholder={feedback_comment ? "As before" : "Optional"}
          />
        </SideBySide>
      </Form>
    );
    const side = (
      <>
        {draft.input && (
          <Card title="Input">
            <Text>{draft.input}</Text>
          </Card>
        )}
        {(feedback_rating || feedback_comment || draft.edit_summary) && (
          <Card title="Feedback" hint={feedback_rating && `Rated ${feedback_rating} of 5`}>
            {feedback_comment && <Text>{feedback_comment}</Text>}
            {draft.edit_summary && (
              <p class="muted">A model's summary of the edit, from an earlier release: {draft.edit_summary}</p>
            )}
          </Card>
        )}
        <Card title="Next" hint="A habit needs at least three finals that show it.">
          <div class="buttons">
            <a class="button" href={paths.skillTab(skill, "drafts/new")}>
              Write another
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
            above={<a href={paths.skillTab(skill, "drafts")}>{skill} / Drafts</a>}
            badge={<EditBadge draft={draft} />}
            below={
              <Facts
                of={[
                  id,
                  version && <a href={paths.version(skill, version)}>v{version}</a>,
                  draft.author,
                  ...tags,
                  <When at={draft.finalized_at ?? draft.created_at} />,
                ]}
              />
            }
          >
            <Form
              intent="delete"
              submit="Delete"
              kind="danger"
              confirm="Delete this draft and its final? That cannot be undone."
            />
          </Heading>
          <Columns side={side}>
            {draft.text_dropped_at ? (
              <Empty title="Its text is gone">It is older than the retention period. Its figures still count.</Empty>
            ) : human_final === null ? (
              <Card
                title="Make it yours"
                hint="Change the draft into what you would really send. Whetstone learns from the difference."
              >
                {editor}
              </Card>
            ) : (
              <Card
                title="Redline"
                hint={
                  <>
                    What was <del>taken out</del> and <ins>put in</ins>.
                  </>
                }
              >
                {diff && <Redline of={diff} />}
                <Fold summary="The draft as it came">
                  <Text>{draft.ai_draft}</Text>
                </Fold>
                {editor}
              </Card>
            )}
          </Columns>
        </>
      ),
    };
  },
  actions: {
    async final({ services, id }, typed) {
      const row = await requireDraftRow(services, id);
      await requireSeen(typed, row.human_final, "the final");
      const final = read(finalInput, {
        human_final: asSavedLike(row.human_final ?? row.ai_draft, typed.text("human_final")),
        feedback_rating: typed.number("feedback_rating"),
        feedback_comment: typed.optional("feedback_comment"),
      });
      await saveFinal(services, row, final);
      return { notice: "The final is saved." };
    },
    async delete({ services, id }) {
      const { skill } = await requireDraftRow(services, id);
      await deleteDraft(services, id);
      return { to: paths.skillTab(skill, "drafts"), notice: "The draft is deleted." };
    },
  },
};
