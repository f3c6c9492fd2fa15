// `whetstone rename` and `whetstone delete`, which act on a whole skill and ask for confirmation first.

import type { ApiResponse } from "../../client/api.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { askText, askYesNo } from "../ask.ts";
import { findSkills, resolveSkillName, type SkillFolder, skillFolderFor } from "../files/skill-folder.ts";
import { followJob, requireResult } from "../jobs.ts";
import { CliError, type CommandResult, EXIT, isInteractive, print } from "../output.ts";
import type { Server, Session } from "../session.ts";
import { deleteSyncRecord, recordRename } from "../sync/merge-base.ts";
import { moveLocalSkill, requireUnusedPath } from "../sync/renames.ts";

/** If `finished` is false, a job on the server is still renaming or deleting the skill. */
type RenameOrDeleteResponse = ApiResponse<"DELETE /skills/{name}">;

interface RenameOrDeleteOptions {
  skill: string;
  yes?: boolean;
}

async function confirm(
  { yes }: RenameOrDeleteOptions,
  consequence: string,
  ask: () => Promise<boolean>,
): Promise<void> {
  if (yes) return;
  if (!isInteractive()) throw new CliError(`${consequence} Add --yes to confirm.`, EXIT.needsInput);
  print(consequence);
  if (!(await ask())) throw new CliError("Nothing was changed.");
}

async function waitUntilFinished(server: Server, response: RenameOrDeleteResponse): Promise<RenameOrDeleteResponse> {
  if (response.finished) return response;
  requireResult(
    await followJob(server, async () => ({ id: response.job_id }), {
      stage: () => (response.renamed_to ? "Renaming" : "Deleting"),
    }),
  );
  return { ...response, finished: true };
}

function findLocalSkill(nameOrPath: string): SkillFolder | undefined {
  return findSkills([nameOrPath], skillFolderFor).find((skill) => skill.hasFile());
}

export async function runRename(
  session: Session,
  options: RenameOrDeleteOptions & { name: string },
): Promise<CommandResult> {
  const from = resolveSkillName(options.skill);
  const { data: to, error } = skillNameField.safeParse(options.name);
  if (error) throw new CliError(`The new name ${error.issues[0]?.message}.`);
  const localSkill = findLocalSkill(options.skill);
  if (localSkill) requireUnusedPath(localSkill, to);
  const consequence = `Apps that ask for "${from}" will get a 404 until they ask for "${to}".`;
  await confirm(options, consequence, () => askYesNo(`Rename ${from} to ${to}?`));

  const server = await session.server({ callsModel: false });
  const initialResponse = await server.api("POST /skills/{name}/rename", {
    params: { name: from },
    body: { name: to },
  });
  const response = await waitUntilFinished(server, initialResponse);
  // `is_merge` means that a skill with the new name already existed, so the old skill's drafts were moved to it.
  print(response.is_merge ? `Moved the drafts of ${from} to ${to}.` : `Renamed ${from} to ${to}.`);
  // The user may have renamed the local files by hand before running this command.
  const manuallyRenamedSkill = localSkill ? undefined : findLocalSkill(to);
  if (manuallyRenamedSkill) recordRename(manuallyRenamedSkill, server.name);
  if (localSkill && !response.is_merge) moveLocalSkill(server, localSkill, to);
  return { json: response };
}

export async function runDelete(session: Session, options: RenameOrDeleteOptions): Promise<CommandResult> {
  const name = resolveSkillName(options.skill);
  const localSkill = findLocalSkill(options.skill);
  const consequence = `This permanently deletes "${name}" from the server, with its versions, drafts, evals and jobs.`;
  await confirm(options, consequence, async () => (await askText("Type its name to delete it")).normalize() === name);

  const server = await session.server({ callsModel: false });
  const response = await waitUntilFinished(server, await server.api("DELETE /skills/{name}", { params: { name } }));
  print(`Deleted ${name}.`);
  if (localSkill) {
    deleteSyncRecord(localSkill, server.name);
    print(`${localSkill.displayPath()} is still there. Delete it too, or the next push creates the skill again.`);
  }
  return { json: response };
}
