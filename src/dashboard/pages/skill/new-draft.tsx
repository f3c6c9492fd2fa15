// The page on which a person pastes a draft, or has a model generate one, in order to edit it in the dashboard.

import { captureDrafts } from "../../../drafts/capture.ts";
import { generateDraft, generateInput } from "../../../drafts/generate.ts";
import { draftInput } from "../../../drafts/input.ts";
import { findPlaceholders } from "../../../lib/text/placeholders.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { Card } from "../../components/blocks.tsx";
import { Checkbox, Form, Input, TextArea } from "../../components/forms.tsx";
import { nonceField, parseInput, submissionId } from "../../form-input.ts";
import { paths } from "../../page.ts";
import { skillPage } from "./tabs.tsx";

const VARIABLE_FIELD_PREFIX = "variable.";

export const newDraftPage = skillPage({
  tab: "drafts",
  subpath: "/new",
  async view({ live }) {
    // `submissionId` derives the draft's id from this hidden field, so that submitting a form twice stores one draft.
    const nonce = nonceField();
    const placeholders = findPlaceholders(promptOf(live?.content ?? ""));
    const authorInput = (
      <Input
        name="author"
        label="Your name"
        hint="Optional. It lets Whetstone learn rules that apply only to your drafts."
      />
    );
    return (
      <div class="halves">
        <Card title="Paste a draft" hint="From any model or tool. You edit it on the next page.">
          <Form
            intent="paste"
            submitLabel="Continue to editing"
            kind="primary"
            hiddenFields={{ ...nonce, base_version: live?.version ?? "" }}
          >
            <TextArea name="ai_draft" label="The draft" rows={9} required />
            <TextArea name="input" label="The input it was written for" hint="Optional." rows={2} />
            {authorInput}
            {live && (
              <Checkbox
                name="written_with_base_version"
                label={`It was written with version ${live.version} of this skill`}
              />
            )}
          </Form>
        </Card>
        <Card title="Generate a draft" hint="A model writes it with this skill, in one call.">
          <Form
            intent="generate"
            submitLabel="Generate"
            kind="primary"
            hiddenFields={nonce}
            needsModel
            disabledReason={!live && "Save the skill's text first."}
          >
            <TextArea name="input" label="What should it write?" rows={9} required />
            {placeholders.map((name) => (
              <Input name={VARIABLE_FIELD_PREFIX + name} label={`Value of {{${name}}}`} />
            ))}
            {authorInput}
          </Form>
        </Card>
      </div>
    );
  },
  actions: {
    async paste({ services, name }, form) {
      const id = await submissionId("draft", form);
      const draft = parseInput(draftInput, {
        id,
        skill: name,
        ai_draft: form.text("ai_draft"),
        input: form.optionalText("input"),
        author: form.optionalText("author"),
        version: form.has("written_with_base_version") ? form.number("base_version") : undefined,
      });
      await captureDrafts(services, [draft]);
      return { redirect: paths.draft(id) };
    },
    async generate({ services, name }, form) {
      const variableFields = [...form.values].filter(
        ([field, value]) => field.startsWith(VARIABLE_FIELD_PREFIX) && value !== "",
      );
      const variables = Object.fromEntries(
        variableFields.map(([field, value]) => [field.slice(VARIABLE_FIELD_PREFIX.length), value]),
      );
      const request = parseInput(generateInput, {
        id: await submissionId("draft", form),
        input: form.text("input"),
        author: form.optionalText("author"),
        variables,
      });
      return { redirect: paths.draft((await generateDraft(services, name, request)).id) };
    },
  },
});
