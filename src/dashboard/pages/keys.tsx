import { createKey, keyInput, listKeys, revokeKey } from "../../platform/auth/keys.ts";
import { Card, Columns, EmptyState, Heading } from "../components/blocks.tsx";
import { Form, Input, TextArea } from "../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../components/lists.tsx";
import { Badge } from "../components/status.tsx";
import { Snippet, Timestamp } from "../components/text.tsx";
import { parseInput } from "../form-input.ts";
import type { DashboardPage } from "../page.ts";

export const keysPage: DashboardPage = {
  path: "/keys",
  async view({ services, pagination }) {
    const { items, next_cursor } = await listKeys(services, pagination);
    const createCard = (
      <Card title="New key">
        <Form intent="create" submit="Create the key" kind="primary">
          <Input name="name" label="App name" placeholder="helpdesk" required />
          <TextArea
            name="skills"
            label="Allowed skills"
            hint="One per line. Leave empty to allow all skills."
            rows={2}
          />
        </Form>
      </Card>
    );
    return {
      title: "App keys",
      section: "keys",
      body: (
        <>
          <Heading
            title="App keys"
            subtitle="An app key can fetch prompts, generate and send drafts. It cannot change a skill or sign in here."
          />
          <Columns side={createCard}>
            <Card title="Keys">
              <Rows
                empty={
                  <EmptyState title="No app has a key yet">
                    Give each app its own key, so that you can revoke them separately.
                  </EmptyState>
                }
              >
                {items.map(({ id, name, skills, created_at, revoked_at }) => (
                  <Row
                    title={name}
                    meta={[skills?.join(", ") ?? "All skills", <Timestamp at={created_at} />]}
                    aside={
                      revoked_at ? (
                        <Badge status="revoked" />
                      ) : (
                        <Form
                          intent="revoke"
                          submit="Revoke"
                          kind="danger"
                          hidden={{ id }}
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
      const { name, key } = await createKey(
        services,
        parseInput(keyInput, { name: form.text("name").trim(), skills: form.lines("skills") }),
      );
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
