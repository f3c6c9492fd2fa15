// `whetstone task` starts or continues a task, and passes the interview's questions to the user.

import { type ApiResponse, WhetstoneError } from "../../client/index.ts";
import type { AdoptionResult } from "../../features/tasks/adopt/save.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { pagePaths } from "../../platform/config/pages.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { askText } from "../ask.ts";
import { defaultSkillFolder, requireSkill, resolveSkillName, type SkillFolder } from "../files/skill-folder.ts";
import { textOrStdin } from "../files/text-file.ts";
import { followJob, requireResult } from "../jobs.ts";
import {
  CliError,
  type CommandResult,
  commandHint,
  EXIT,
  isInteractive,
  print,
  printInfo,
  printWarning,
} from "../output.ts";
import type { Server, Session } from "../session.ts";
import { planSync, printReport, pull, type SyncReport } from "../sync/sync.ts";

type Task = ApiResponse<"GET /tasks/{id}">;

interface Options {
  request?: string;
  skill?: string;
  /** For a follow-up request, the id of the earlier task. */
  follows?: string;
  /** The id of an existing task to continue. */
  id?: string;
  answer?: string;
  /** `--go-on`: skip any further questions, so that the task makes assumptions instead. */
  goOn?: boolean;
  /** `--adopt [name]`: turn the finished task into a skill. */
  adopt?: string | true;
  judges?: number;
  budget?: number;
}

export async function runTask(session: Session, options: Options): Promise<CommandResult> {
  const { id, request, answer, goOn, follows, judges, adopt } = options;
  if (Boolean(id) === Boolean(request)) throw new CliError("Give a request, or the --id of a task to continue.");
  if (answer !== undefined && !id) throw new CliError("--answer requires --id.");
  const skill = options.skill && resolveSkillName(options.skill);
  const requestText = await textOrStdin(request ?? "");
  const server = await session.server();
  const { api } = server;

  const start = (): Promise<{ id: string }> => {
    const body = { request: requestText, skill, follows, judges, budget_usd: options.budget };
    if (!id) return api("POST /tasks", { body: { ...body, max_interview_rounds: goOn ? 0 : undefined } });
    if (answer === undefined && !goOn) return api("GET /tasks/{id}", { params: { id } });
    return api("POST /tasks/{id}/answers", { params: { id }, body: { answer, go_on: goOn } });
  };
  const result = await followTask(server, start);
  if (!adopt || result.json.status !== "done") return result;
  const adopted = await adoptTask(server, result.json, adopt === true ? undefined : adopt);
  return { json: { ...result.json, adopted }, exit: adopted.state === "conflict" ? EXIT.needsInput : result.exit };
}

/**
 * Shows a task's progress until it ends, and asks the user its interview questions. Of the task's report, only the
 * finished text goes to standard output, so that the text can be piped.
 */
export async function followTask(
  server: Server,
  start: () => Promise<{ id: string }>,
): Promise<CommandResult & { json: Task }> {
  const { api } = server;
  const job = await followJob(server, start, { stage: () => "working on the task" });
  const params = { id: job.id };
  const task = await api("GET /tasks/{id}", { params });
  if (task.status === "needs_answer") {
    for (const [index, question] of task.questions.entries()) print(`${index + 1}. ${question}`);
    if (!isInteractive()) {
      printInfo(`Answer with: ${commandHint(`task --id ${task.id} --answer TEXT`)}, or --go-on`);
      return { json: task, exit: EXIT.needsInput };
    }
    const answer = (await askText("Your answer (leave empty to continue without one)")).trim();
    const body = { answer: answer || null, go_on: !answer, round: task.round };
    return followTask(server, () => api("POST /tasks/{id}/answers", { params, body }));
  }

  const report = requireResult<NonNullable<Task["report"]>>(job);
  print(report.result);
  for (const { result, question, reason } of report.criteria) {
    printInfo(`${result ?? "UNSCORED"}  ${question}${result === "FAIL" ? ` ${reason}` : ""}`);
  }
  for (const assumption of report.assumptions) printInfo(`Assumed: ${assumption}`);
  for (const advice of report.could_add) printInfo(`You could add: ${advice}`);
  for (const warning of report.warnings) printWarning(warning);
  printInfo(
    `${report.summary ?? ""} It cost ${formatUsd(task.cost_usd)}.\n${server.pageUrlWithHint(pagePaths.task(task.id))}`.trim(),
  );
  // The verdict `short` means that the result failed at least one acceptance criterion.
  return { json: task, exit: report.verdict === "short" ? EXIT.noGain : EXIT.success };
}

/** Turns a finished task into a skill on the server, then pulls that skill to local files. */
async function adoptTask(server: Server, task: Task, name?: string): Promise<SyncReport> {
  const { id } = task;
  const retryCommand = (skillName: string): string => commandHint(`task --id ${id} --adopt ${skillName}`).trim();
  const nameTakenError = (cause: string): CliError =>
    new CliError(`${cause} The task is still saved. Choose another name: ${retryCommand("NAME")}`, EXIT.failure, {
      task_id: id,
    });
  // Check the local files too, because the server cannot detect a name clash with a skill that was never pushed.
  const findClashingLocalSkill = (skillName: string): SkillFolder | undefined => {
    const local = requireSkill(skillName, defaultSkillFolder);
    return local.hasFile() && local.name !== task.skill && local.name !== task.adopted_as ? local : undefined;
  };
  const clashingSkill = name && findClashingLocalSkill(name);
  if (clashingSkill)
    throw nameTakenError(`The name "${name}" belongs to another skill, ${clashingSkill.displayPath()}.`);

  const start = (): Promise<{ id: string }> =>
    server.api("POST /tasks/{id}/adopt", { params: { id }, body: { name } }).catch((error: unknown) => {
      const isTaken = error instanceof WhetstoneError && error.code === "already_exists";
      throw isTaken ? nameTakenError(`The name "${name}" belongs to another skill on the server.`) : error;
    });
  const job = await followJob(server, start, { stage: () => "turning the task into a skill" });
  const adoption = requireResult<AdoptionResult>(job, retryCommand(name ?? ""));
  for (const warning of adoption.warnings) printWarning(warning);
  const skill = requireSkill(skillNameField.parse(adoption.skill), defaultSkillFolder);
  if (findClashingLocalSkill(skill.name)) {
    throw new CliError(
      `The new skill is on the server as "${skill.name}", ` +
        `but ${skill.displayPath()} is another skill and is unchanged. ` +
        `Rename the local skill, then run: ${commandHint(`pull ${skill.name}`)}`,
    );
  }
  const report = pull(server, skill, await planSync(server, skill));
  printReport(report, "pull");
  return report;
}
