import { captureDrafts } from "../../../drafts/capture.ts";
import { generateDraft, generateInput } from "../../../drafts/generate.ts";
import { draftInput } from "../../../drafts/input.ts";
import { randomId, stableId } from "../../../lib/text/hash.ts";
import { findPlaceholders } from "../../../lib/text/prompt.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { Card } from "../../components/blocks.tsx";
import { Check, Form, Input, TextArea } from "../../components/forms.tsx";
import { read, type Typed } from "../../form-input.ts";
import { paths } from "../../page.ts";
import { skillScreen } from "./tabs.tsx";

const VARIABLE = "variable.";

/** The same form sent twice is stored and paid for once. Going back and sending other words makes a new draft. */
function draftIdOf(typed: Typed): Promise<string> {
  return stableId("draft", ...[...typed.values].flat());
}

export const write = skillScreen({
  tab: "drafts",
  subpath: "/new",
  async view({ live }) {
    const id = randomId("form");
    const placeholders = findPlaceholders(promptOf(live?.content ?? ""));
    const author = (
      <Input
        name="author"
        label="Your name"
        hint="Optional. With it, your own habits can become rules for you alone."
      />
    );
    return (
      <div class="halves">
        <Card title="Paste a draft" hint="From any model or tool. You edit it on the next page.">
          <Form intent="paste" submit="Go on to edit it" kind="primary" hidden={{ id, version: live?.version ?? "" }}>
            <TextArea name="ai_draft" label="The draft" rows={9} required />
            <TextArea name="input" label="What it answers" hint="Optional." rows={2} />
            {author}
            {live && <Check name="is_live" label={`It was written with version ${live.version} of this skill`} />}
          </Form>
        </Card>
        <Card title="Generate one" hint="A model writes it with this skill, in one call.">
          <Form
            intent="generate"
            submit="Generate"
            kind="primary"
            hidden={{ id }}
            needsModel
            blocked={!live && "The skill needs a text first."}
          >
            <TextArea name="input" label="What should it write?" rows={9} required />
            {placeholders.map((name) => (
              <Input name={VARIABLE + name} label={`Value of {{${name}}}`} />
            ))}
            {author}
          </Form>
        </Card>
      </div>
    );
  },
  actions: {
    async paste({ services, name }, typed) {
      const id = await draftIdOf(typed);
      const draft = read(draftInput, {
        id,
        skill: name,
        ai_draft: typed.text("ai_draft"),
        input: typed.optional("input"),
        author: typed.optional("author"),
        version: typed.flag("is_live") ? typed.number("version") : undefined,
      });
      await captureDrafts(services, [draft]);
      return { to: paths.draft(id) };
    },
    async generate({ services, name }, typed) {
      const filled = [...typed.values].filter(([field, value]) => field.startsWith(VARIABLE) && value !== "");
      const variables = Object.fromEntries(filled.map(([field, value]) => [field.slice(VARIABLE.length), value]));
      const request = read(generateInput, {
        id: await draftIdOf(typed),
        input: typed.text("input"),
        author: typed.optional("author"),
        variables,
      });
      return { to: paths.draft((await generateDraft(services, name, request)).id) };
    },
  },
});
