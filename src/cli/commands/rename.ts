import type { ApiResponse } from "../../client/api.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { askText, askYesNo } from "../ask.ts";
import { findSkills, locationFor, resolveSkillName, type SkillFolder } from "../files/skill-folder.ts";
import { followJob, requireResult } from "../jobs.ts";
import { CliError, type CommandResult, EXIT, isInteractive, print } from "../output.ts";
import type { Server, Session } from "../session.ts";
import { forgetRecord, recordRename } from "../sync/base.ts";
import { moveLocalSkill, requireUnusedPath } from "../sync/renames.ts";

/** The server's response to a rename or a deletion. If `finished` is false, a job is still doing the work. */
type MoveReceipt = ApiResponse<"DELETE /skills/{name}">;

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

async function waitUntilFinished(server: Server, receipt: MoveReceipt): Promise<MoveReceipt> {
  if (receipt.finished) return receipt;
  requireResult(
    await followJob(server, async () => ({ id: receipt.job_id }), {
      stage: () => (receipt.renamed_to ? "Renaming" : "Deleting"),
    }),
  );
  return { ...receipt, finished: true };
}

function findLocalSkill(given: string): SkillFolder | undefined {
  return findSkills([given], locationFor).find((skill) => skill.has());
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
  const initialReceipt = await server.api("POST /skills/{name}/rename", { params: { name: from }, body: { name: to } });
  const receipt = await waitUntilFinished(server, initialReceipt);
  print(receipt.is_merge ? `Moved the drafts of ${from} to ${to}.` : `Renamed ${from} to ${to}.`);
  const manuallyRenamedSkill = localSkill ? undefined : findLocalSkill(to);
  if (manuallyRenamedSkill) recordRename(manuallyRenamedSkill, server.name);
  if (localSkill && !receipt.is_merge) moveLocalSkill(server, localSkill, to);
  return { json: receipt };
}

export async function runDelete(session: Session, options: RenameOrDeleteOptions): Promise<CommandResult> {
  const name = resolveSkillName(options.skill);
  const localSkill = findLocalSkill(options.skill);
  const consequence = `This permanently deletes "${name}" from the server, with its versions, drafts, evals and jobs.`;
  await confirm(options, consequence, async () => (await askText("Type its name to delete it")).normalize() === name);

  const server = await session.server({ callsModel: false });
  const receipt = await waitUntilFinished(server, await server.api("DELETE /skills/{name}", { params: { name } }));
  print(`Deleted ${name}.`);
  if (localSkill) {
    forgetRecord(localSkill, server.name);
    print(`${localSkill.displayPath()} is still there. Delete it too, or the next push creates the skill again.`);
  }
  return { json: receipt };
}
