import { type Answer, WhetstoneError } from "../../client/index.ts";
import type { AdoptionResult } from "../../features/tasks/adopt/save.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { pages } from "../../platform/config/pages.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { askText } from "../ask.ts";
import { newPlaceFor, requireSkill, type SkillFolder, skillNameOf } from "../files/skill-folder.ts";
import { orStandardInput } from "../files/text-file.ts";
import { followJob, resultOf } from "../jobs.ts";
import { EXIT, Failure, hint, isInteractive, note, type Outcome, say, warn } from "../output.ts";
import type { Server, Session } from "../session.ts";
import { planSync, pull, type SyncReport, sayReport } from "../sync/sync.ts";

type Task = Answer<"GET /tasks/{id}">;

interface Options {
  request?: string;
  skill?: string;
  follows?: string;
  id?: string;
  answer?: string;
  goOn?: boolean;
  adopt?: string | true;
  judges?: number;
  budget?: number;
}

export async function runTask(session: Session, options: Options): Promise<Outcome> {
  const { id, request, answer, goOn, follows, judges, adopt } = options;
  if (!id === !request) throw new Failure("Give a request, or the --id of a task to go on with.");
  if (answer !== undefined && !id) throw new Failure("--answer goes with --id.");
  const skill = options.skill && skillNameOf(options.skill);
  const text = await orStandardInput(request ?? "");
  const server = await session.server();
  const { api } = server;

  const start = (): Promise<{ id: string }> => {
    const body = { request: text, skill, follows, judges, budget_usd: options.budget };
    if (!id) return api("POST /tasks", { body: { ...body, max_interview_rounds: goOn ? 0 : undefined } });
    if (answer === undefined && !goOn) return api("GET /tasks/{id}", { params: { id } });
    return api("POST /tasks/{id}/answers", { params: { id }, body: { answer, go_on: goOn } });
  };
  const outcome = await followTask(server, start);
  if (!adopt || outcome.json.status !== "done") return outcome;
  const adopted = await adoptTask(server, outcome.json, adopt === true ? undefined : adopt);
  return { json: { ...outcome.json, adopted }, exit: adopted.state === "conflict" ? EXIT.needsPerson : outcome.exit };
}

/** Only the result goes to standard output, so that it can be piped on. */
export async function followTask(
  server: Server,
  start: () => Promise<{ id: string }>,
): Promise<Outcome & { json: Task }> {
  const { api } = server;
  const job = await followJob(server, start, { stage: () => "working on the task" });
  const params = { id: job.id };
  const task = await api("GET /tasks/{id}", { params });
  if (task.status === "needs_answer") {
    for (const [index, question] of task.questions.entries()) say(`${index + 1}. ${question}`);
    if (!isInteractive()) {
      note(`Answer with: ${hint(`task --id ${task.id} --answer TEXT`)}, or --go-on`);
      return { json: task, exit: EXIT.needsPerson };
    }
    const answer = (await askText("Your answer, or nothing to go on without one")).trim();
    const body = { answer: answer || null, go_on: !answer, round: task.round };
    return followTask(server, () => api("POST /tasks/{id}/answers", { params, body }));
  }

  const report = resultOf<NonNullable<Task["report"]>>(job);
  say(report.result);
  for (const { result, question, reason } of report.criteria) {
    note(`${result ?? "UNSCORED"}  ${question}${result === "FAIL" ? ` ${reason}` : ""}`);
  }
  for (const assumption of report.assumptions) note(`Assumed: ${assumption}`);
  for (const advice of report.could_add) note(`You could add: ${advice}`);
  for (const warning of report.warnings) warn(warning);
  note(`${report.summary ?? ""} It cost ${formatUsd(task.cost_usd)}.\n${server.link(pages.task(task.id))}`.trim());
  return { json: task, exit: report.verdict === "short" ? EXIT.noGain : EXIT.success };
}

async function adoptTask(server: Server, task: Task, name?: string): Promise<SyncReport> {
  const { id } = task;
  const again = (as: string): string => hint(`task --id ${id} --adopt ${as}`).trim();
  const taken = (cause: string): Failure =>
    new Failure(`${cause} The task is kept. Choose another name: ${again("NAME")}`, EXIT.failure, { task_id: id });
  // The server does not know a skill that was never pushed.
  const otherSkillHere = (skillName: string): SkillFolder | undefined => {
    const here = requireSkill(skillName, newPlaceFor);
    return here.has() && here.name !== task.skill && here.name !== task.adopted_as ? here : undefined;
  };
  const inTheWay = name && otherSkillHere(name);
  if (inTheWay) throw taken(`The name "${name}" belongs to another skill, ${inTheWay.shown()}.`);

  const start = (): Promise<{ id: string }> =>
    server.api("POST /tasks/{id}/adopt", { params: { id }, body: { name } }).catch((error: unknown) => {
      const isTaken = error instanceof WhetstoneError && error.code === "already_exists";
      throw isTaken ? taken(`The name "${name}" belongs to another skill on the server.`) : error;
    });
  const job = await followJob(server, start, { stage: () => "making a skill of it" });
  const adopted = resultOf<AdoptionResult>(job, again(name ?? ""));
  for (const warning of adopted.warnings) warn(warning);
  const skill = requireSkill(skillNameField.parse(adopted.skill), newPlaceFor);
  if (otherSkillHere(skill.name)) {
    throw new Failure(
      `The new skill is on the server as "${skill.name}", but ${skill.shown()} is another skill and is unchanged. Rename that one, then run: ${hint(`pull ${skill.name}`)}`,
    );
  }
  const report = pull(server, skill, await planSync(server, skill));
  sayReport(report, "pull");
  return report;
}
