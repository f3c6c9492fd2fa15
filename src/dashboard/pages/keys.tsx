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
        <Form intent="create" submit="Make the key" kind="primary">
          <Input name="name" label="The app's name" placeholder="helpdesk" required />
          <TextArea name="skills" label="Skills that it may use" hint="One a line. Leave it empty for all." rows={2} />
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
                    Give each app its own, so that you can revoke one alone.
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
                          confirm={`Revoke the key of ${name}? That cannot be undone.`}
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
          <Card title={`The key of ${name}`} hint="Copy it now. It is shown only this once.">
            <Snippet>{key}</Snippet>
          </Card>
        ),
      };
    },
    async revoke({ services }, form) {
      await revokeKey(services, form.text("id"));
      return { notice: "The key is revoked." };
    },
  },
};
