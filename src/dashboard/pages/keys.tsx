import { createKey, keyInput, listKeys, revokeKey } from "../../platform/auth/keys.ts";
import { Card, Columns, Empty, Heading } from "../components/blocks.tsx";
import { Form, Input, TextArea } from "../components/forms.tsx";
import { Older, Row, Rows } from "../components/lists.tsx";
import { Badge } from "../components/status.tsx";
import { Snippet, When } from "../components/text.tsx";
import { read } from "../form-input.ts";
import type { Screen } from "../page.ts";

export const keys: Screen = {
  path: "/keys",
  async view({ services, page }) {
    const { items, next_cursor } = await listKeys(services, page);
    const maker = (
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
            below="An app key can fetch prompts, generate and send drafts. It cannot change a skill or sign in here."
          />
          <Columns side={maker}>
            <Card title="Keys">
              <Rows
                empty={
                  <Empty title="No app has a key yet">Give each app its own, so that you can revoke one alone.</Empty>
                }
              >
                {items.map(({ id, name, skills, created_at, revoked_at }) => (
                  <Row
                    title={name}
                    facts={[skills?.join(", ") ?? "All skills", <When at={created_at} />]}
                    end={
                      revoked_at ? (
                        <Badge of="revoked" />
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
              <Older cursor={next_cursor} />
            </Card>
          </Columns>
        </>
      ),
    };
  },
  actions: {
    async create({ services }, typed) {
      const { name, key } = await createKey(
        services,
        read(keyInput, { name: typed.text("name").trim(), skills: typed.lines("skills") }),
      );
      return {
        once: (
          <Card title={`The key of ${name}`} hint="Copy it now. It is shown only this once.">
            <Snippet>{key}</Snippet>
          </Card>
        ),
      };
    },
    async revoke({ services }, typed) {
      await revokeKey(services, typed.text("id"));
      return { notice: "The key is revoked." };
    },
  },
};
