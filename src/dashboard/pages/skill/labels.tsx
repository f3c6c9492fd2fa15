// A skill's Labels tab. A label is "behind" if the text of its version differs from the live version's text.

import type { FC } from "hono/jsx";
import { z } from "zod";
import { labelNameField, reasonField, versionField } from "../../../platform/config/fields.ts";
import {
  type Label,
  type LabelMove,
  listLabelMoves,
  listLabels,
  removeLabel,
  setLabel,
} from "../../../skills/labels.ts";
import { Card, Columns, EmptyState } from "../../components/blocks.tsx";
import { FieldRow, Form, Input } from "../../components/forms.tsx";
import { NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge } from "../../components/status.tsx";
import { Timestamp } from "../../components/text.tsx";
import { type FormValues, parseInput } from "../../form-input.ts";
import { type ActionResult, DASHBOARD_AUTHOR, paths } from "../../page.ts";
import { type SkillPageRequest, skillPage } from "./tabs.tsx";

const LabelRow: FC<{ item: Label }> = ({
  item: { skill, label, version, live_version, behind, author, updated_at },
}) => (
  <Row
    title={label}
    meta={[
      <a href={paths.version(skill, version)}>Version {version}</a>,
      author,
      <Timestamp at={updated_at} />,
      behind && (
        <a href={paths.skillTab(skill, "versions", { from: version, to: live_version })}>
          See what changed up to v{live_version}
        </a>
      ),
    ]}
    aside={behind ? <Badge status="waiting" label="Behind" /> : <Badge status="live" label="Up to date" />}
  >
    <div class="buttons">
      {behind && (
        <Form
          intent="promote"
          submitLabel={`Promote ${label} to v${live_version}`}
          kind="primary"
          hiddenFields={{ label, version: live_version }}
          confirm={`Give version ${live_version} to every app that asks for ${label}?`}
        />
      )}
      <Form
        intent="remove"
        submitLabel={`Remove ${label}`}
        kind="quiet"
        hiddenFields={{ label }}
        confirm={`Remove ${label}? Apps that ask for it will no longer get version ${version}.`}
      />
    </div>
  </Row>
);

function describeMove({ label, from_version, to_version }: LabelMove): string {
  if (from_version === null) return `${label} created at v${to_version}`;
  if (to_version === null) return `${label} removed from v${from_version}`;
  return `${label} moved from v${from_version} to v${to_version}`;
}

const labelFormSchema = z.object({ label: labelNameField, version: versionField, reason: reasonField.optional() });

async function createOrMoveLabel({ services, name }: SkillPageRequest, form: FormValues): Promise<ActionResult> {
  const { label, version, reason } = parseInput(labelFormSchema, {
    label: form.optionalText("label"),
    version: form.number("version"),
    reason: form.optionalText("reason"),
  });
  await setLabel(services, name, label, version, { author: DASHBOARD_AUTHOR, reason });
  return { notice: `Apps that ask for ${label} now get version ${version}.` };
}

export const labelsPage = skillPage({
  tab: "labels",
  async view({ services, name, live, pagination }) {
    if (!live)
      return (
        <EmptyState title="No version yet">A label points to a version, so save the skill's text first.</EmptyState>
      );
    const [labels, moves] = await Promise.all([listLabels(services, name), listLabelMoves(services, name, pagination)]);
    const history = (
      <Card title="History">
        <Rows empty="No label has been set yet.">
          {moves.items.map((move) => (
            <Row title={describeMove(move)} meta={[move.author, <Timestamp at={move.created_at} />, move.reason]} />
          ))}
        </Rows>
        <NextPageLink cursor={moves.next_cursor} />
      </Card>
    );
    return (
      <Columns side={history}>
        <Card title="Labels" hint="An app that asks for a label gets exactly that version, until you move the label.">
          <Rows empty="There are no labels.">
            {labels.map((item) => (
              <LabelRow item={item} />
            ))}
          </Rows>
        </Card>
        <Card title="Create or move a label">
          <Form intent="set" submitLabel="Set the label">
            <FieldRow>
              <Input name="label" label="Label" placeholder="production" required />
              <Input name="version" label="Version" type="number" value={live.version} required />
            </FieldRow>
            <Input name="reason" label="Reason" hint="Optional. It is shown in the history." />
          </Form>
        </Card>
      </Columns>
    );
  },
  actions: {
    set: createOrMoveLabel,
    promote: createOrMoveLabel,
    async remove({ services, name }, form) {
      const label = parseInput(labelNameField, form.text("label"), "label");
      await removeLabel(services, name, label, { author: DASHBOARD_AUTHOR });
      return { notice: `The label ${label} has been removed.` };
    },
  },
});
