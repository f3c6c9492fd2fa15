// The Admin page for creating and revoking app keys.

import { createKey, keyInput, listKeys, revokeKey } from "../../../platform/auth/keys.ts";
import { Card, Columns, EmptyState } from "../../components/blocks.tsx";
import { Checkbox, Form, Input, TextArea } from "../../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge } from "../../components/status.tsx";
import { Snippet, Timestamp } from "../../components/text.tsx";
import { nonceField, parseInput, submissionId } from "../../form-input.ts";
import { requireKnownSkills } from "../../known-names.ts";
import type { DashboardPage } from "../../page.ts";
import { AdminHeading } from "./heading.tsx";

export const keysPage: DashboardPage = {
  path: "/keys",
  async view({ services, pagination }) {
    const { items, next_cursor } = await listKeys(services, pagination);
    const createCard = (
      <Card title="New key">
        <Form intent="create" submitLabel="Create the key" kind="primary" hiddenFields={nonceField()}>
          <Input name="name" label="App name" placeholder="helpdesk" required />
          <TextArea
            name="skills"
            label="Allowed skills"
            hint="One per line. Leave empty to allow all skills."
            rows={2}
          />
          <Checkbox name="allow_unknown_names" label="Some of these skills do not exist yet" />
        </Form>
      </Card>
    );
    return {
      title: "App keys",
      section: "admin",
      body: (
        <>
          <AdminHeading
            path="/keys"
            subtitle="An app key can fetch prompts, and generate or record drafts. It cannot change a skill or sign in here."
          />
          <Columns form={createCard}>
            <Card title="Keys">
              <Rows
                empty={
                  <EmptyState title="No app has a key yet">
                    Give each app its own key, so that you can revoke them separately.
                  </EmptyState>
                }
              >
                {items.map(({ id, name, prefix: keyPrefix, skills, created_at, last_used_at, revoked_at }) => (
                  <Row
                    title={name}
                    meta={[
                      keyPrefix && <code>{keyPrefix}…</code>,
                      skills ? skills.join(", ") || "No skills" : "All skills",
                      <>
                        Created <Timestamp at={created_at} />
                      </>,
                      // A key with no stored prefix was created before Whetstone recorded when keys are used, so it
                      // may have been used even though it has no `last_used_at`.
                      last_used_at ? (
                        <>
                          Last used <Timestamp at={last_used_at} />
                        </>
                      ) : keyPrefix ? (
                        "Never used"
                      ) : (
                        "No use recorded"
                      ),
                    ]}
                    aside={
                      revoked_at ? (
                        <Badge status="revoked" />
                      ) : (
                        <Form
                          intent="revoke"
                          submitLabel="Revoke"
                          kind="danger"
                          hiddenFields={{ id }}
                          confirm={`Revoke the key for ${name}? This cannot be undone.`}
                        />
                      )
                    }
                  />
                ))}
              </Rows>
              <NextPageLink cursor={next_cursor} />
            </Card>
          </Columns>
        </>
      ),
    };
  },
  actions: {
    async create({ services }, form) {
      const input = parseInput(keyInput, { name: form.text("name").trim(), skills: form.lines("skills") });
      if (input.skills && !form.has("allow_unknown_names"))
        await requireKnownSkills(services, input.skills, {
          field: "skills",
          advice: "Correct the name, or tick “Some of these skills do not exist yet”.",
        });
      const { name, key } = await createKey(services, input, await submissionId("key", form));
      return {
        oneTimeContent: (
          <Card title={`The key for ${name}`} hint="Copy it now. It will not be shown again.">
            <Snippet>{key}</Snippet>
          </Card>
        ),
      };
    },
    async revoke({ services }, form) {
      await revokeKey(services, form.text("id"));
      return { notice: "The key has been revoked." };
    },
  },
};
