// The forms on a skill's Settings tab that rename or delete the skill. Both call `renameOrDeleteSkill`, which deletes the skill
// if the new name is null.

import type { FC } from "hono/jsx";
import { type MoveResult, renameOrDeleteSkill } from "../../../features/rename/move.ts";
import { Problem } from "../../../lib/errors.ts";
import { skillNameField } from "../../../platform/config/fields.ts";
import { Card } from "../../components/blocks.tsx";
import { Form, Input } from "../../components/forms.tsx";
import { parseInput } from "../../form-input.ts";
import { type ActionResult, type FormAction, paths } from "../../page.ts";

export const RenameAndDeleteCards: FC<{ name: string; hasOnlyDrafts: boolean }> = ({ name, hasOnlyDrafts }) => (
  <>
    <Card
      title="Rename"
      hint={
        hasOnlyDrafts
          ? "Drafts were recorded under this name, but nobody has set up a skill with it. If the name was mistyped, enter the right skill's name to move the drafts to that skill. Any rules that were learned under this name are then deleted."
          : "The skill keeps its history, drafts, labels and running jobs, and app keys keep their access to it."
      }
    >
      <Form intent="rename" submitLabel="Rename the skill" confirm={`Rename ${name}? Apps must then use the new name.`}>
        <Input name="name" label="New name" required />
      </Form>
    </Card>
    <Card title="Delete" hint="This deletes the skill's versions, drafts, evals and jobs, and cannot be undone.">
      <Form intent="delete" submitLabel="Delete the skill" kind="danger">
        <Input name="confirmation" label={`Type ${name} to confirm`} required />
      </Form>
    </Card>
  </>
);

function toActionResult({ name, renamed_to, is_merge, finished, job_id }: MoveResult): ActionResult {
  if (!finished) return { redirect: paths.job(job_id), notice: "This takes a while, and continues in the background." };
  if (!renamed_to) return { redirect: paths.overview(), notice: `${name} has been deleted.` };
  const notice = is_merge ? `The drafts of ${name} are now in ${renamed_to}.` : `${name} is now ${renamed_to}.`;
  return { redirect: paths.skill(renamed_to), notice };
}

export const renameActions: Record<string, FormAction> = {
  async rename({ services, name }, form) {
    const newName = parseInput(skillNameField, form.text("name").trim(), "The new name");
    return toActionResult(await renameOrDeleteSkill(services, name, newName));
  },
  async delete({ services, name }, form) {
    if (form.optionalText("confirmation")?.normalize() !== name)
      throw new Problem("invalid_input", `Nothing was deleted. Type the skill's name, ${name}, to confirm.`);
    return toActionResult(await renameOrDeleteSkill(services, name, null));
  },
};
