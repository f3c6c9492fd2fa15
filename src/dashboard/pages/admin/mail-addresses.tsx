// The Admin page for creating and revoking secret email addresses. When a person sends an email with one of them in
// Bcc, Whetstone records the email as the final of the matching draft.

import { addressInput, createAddress, listAddresses, revokeAddress } from "../../../drafts/finals/addresses.ts";
import { Card, Columns, EmptyState } from "../../components/blocks.tsx";
import { Checkbox, Form, Input } from "../../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge } from "../../components/status.tsx";
import { Snippet, Timestamp } from "../../components/text.tsx";
import { nonceField, parseInput, submissionId } from "../../form-input.ts";
import { requireKnownApp, requireKnownSkills } from "../../known-names.ts";
import type { DashboardPage } from "../../page.ts";
import { AdminHeading } from "./heading.tsx";

export const mailAddressesPage: DashboardPage = {
  path: "/mail-addresses",
  async view({ services, pagination }) {
    const { items, next_cursor } = await listAddresses(services, pagination);
    const createCard = (
      <Card title="New address">
        <Form intent="create" submitLabel="Create the address" kind="primary" hiddenFields={nonceField()}>
          <Input
            name="mailbox"
            label="Mailbox"
            placeholder="finals@example.com"
            hint="Cloudflare's Email Routing must deliver this address's mail to this Worker, with subaddressing turned on."
            required
          />
          <Input name="skill" label="Skill" hint="Leave empty to match the drafts of any skill." />
          <Input name="app" label="App" hint="The name of an app key. Leave empty to match the drafts of any app." />
          <Checkbox name="allow_unknown_names" label="This skill or app does not exist yet" />
        </Form>
      </Card>
    );
    const revokeConfirmation = "Revoke this address? Mail to it will bounce, and this cannot be undone.";
    const rows = items.map(({ id, mailbox, app, skill, created_at, revoked_at }) => (
      <Row
        title={mailbox}
        meta={[skill ?? "Any skill", app ?? "Any app", <Timestamp at={created_at} />]}
        aside={
          revoked_at ? (
            <Badge status="revoked" />
          ) : (
            <Form
              intent="revoke"
              submitLabel="Revoke"
              kind="danger"
              hiddenFields={{ id }}
              confirm={revokeConfirmation}
            />
          )
        }
      />
    ));
    return {
      title: "Mail addresses",
      section: "admin",
      body: (
        <>
          <AdminHeading
            path="/mail-addresses"
            subtitle="Put one of these secret addresses in an email's Bcc, and Whetstone records the email as the final of the matching draft."
          />
          <Columns form={createCard}>
            <Card title="Addresses">
              <Rows
                empty={
                  <EmptyState title="No address yet">Create one, and give it to the people who send mail.</EmptyState>
                }
              >
                {rows}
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
      const fields = {
        mailbox: form.text("mailbox").trim(),
        skill: form.optionalText("skill"),
        app: form.optionalText("app"),
      };
      const input = parseInput(addressInput, fields);
      if (!form.has("allow_unknown_names")) {
        const advice = "Correct the name, or tick “This skill or app does not exist yet”.";
        if (input.skill) await requireKnownSkills(services, [input.skill], { field: "skill", advice });
        if (input.app) await requireKnownApp(services, input.app, { field: "app", advice });
      }
      const { address } = await createAddress(services, input, await submissionId("address", form));
      return {
        oneTimeContent: (
          <Card title="The new address" hint="Copy it now. It will not be shown again.">
            <Snippet>{address}</Snippet>
          </Card>
        ),
      };
    },
    async revoke({ services }, form) {
      await revokeAddress(services, form.text("id"));
      return { notice: "The address has been revoked." };
    },
  },
};
