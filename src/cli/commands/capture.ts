import { join, resolve } from "node:path";
import { pluralize } from "../../lib/text/strings.ts";
import { timestamp } from "../../lib/time.ts";
import { shortTextField, skillNameField } from "../../platform/config/fields.ts";
import { deleteQueue, type QueuedDraft } from "../capture/queue.ts";
import { Recorder } from "../capture/recorder.ts";
import { type CaptureConfig, Repository } from "../capture/repository.ts";
import { type SyncCounts, syncQueue, usesCaptureServer } from "../capture/sync.ts";
import { findSkills, locationFor, resolveSkillName } from "../files/skill-folder.ts";
import { displayPath, textOrStdin } from "../files/text-file.ts";
import { CliError, type CommandResult, print, printInfo, printTable, printWarning } from "../output.ts";
import type { Session } from "../session.ts";

const CAPTURE_OFF_MESSAGE = "Capture is off in this clone. The clone's owner can turn it on with whetstone capture on.";

function requireRepository(): Repository {
  const repository = Repository.containing(".");
  if (repository) return repository;
  throw new CliError("Capture needs git and a git repository, because a committed file is the final.");
}

function requireRecorder(): Recorder {
  const repository = requireRepository();
  const config = repository.config();
  if (!config) throw new CliError(CAPTURE_OFF_MESSAGE);
  return new Recorder(repository, config);
}

function describeConfig({ skills, only, target }: CaptureConfig): string {
  const files = only.length > 0 ? ` in ${only.join(", ")}` : "";
  const destination = "url" in target ? target.url : `the data in ${displayPath(target.data)}`;
  return `Capture is on for ${Object.keys(skills).join(", ")}${files}. Drafts go to ${destination}.`;
}

export async function turnOn(
  session: Session,
  options: { skill: string[]; only?: string[]; author?: string | false },
): Promise<CommandResult> {
  const repository = requireRepository();
  const skillFolders = findSkills(options.skill, locationFor);
  if (skillFolders.length === 0) throw new CliError("There is no skill under skills/ or .claude/skills/. Name one.");
  const invalidSkill = skillFolders.find(({ name }) => !skillNameField.safeParse(name).success);
  if (invalidSkill) throw new CliError(`"${invalidSkill.name}" is not a valid name for a skill.`);
  const author = options.author === false ? null : (options.author ?? repository.userName());
  if (author !== null && !shortTextField.safeParse(author).success) {
    throw new CliError("Give --author as 1 to 200 characters on one line.");
  }
  const origin = session.url && URL.parse(session.url)?.origin;
  if (session.url && !origin?.startsWith("http"))
    throw new CliError("WHETSTONE_URL must start with https:// or http://.");

  const config: CaptureConfig = {
    skills: Object.fromEntries(
      skillFolders.map(({ name, folder, file }) => [name, repository.pathOf(join(folder, file))]),
    ),
    only: options.only ?? [],
    author,
    target: origin ? { url: origin } : { data: session.folder, cwd: process.cwd() },
  };
  repository.setConfig(config);
  for (const { name } of skillFolders.filter((skill) => !skill.has()))
    printWarning(`"${name}" has no file in this project.`);
  print(describeConfig(config));
  print("It sends the files that those skills write, your requests and corrections for them, and the files as you");
  print(`commit them${author ? `, under the author "${author}"` : ""}. It skips ignored files and secrets.`);
  return { json: { enabled: true, ...config } };
}

export async function turnOff(): Promise<CommandResult> {
  const repository = requireRepository();
  repository.setConfig(null);
  deleteQueue(repository.root);
  print("Capture is off, and its queue is deleted. What was already sent stays on the server.");
  return { json: { enabled: false } };
}

function stateOf({ isSent, sentCommit }: QueuedDraft): "unsent" | "uncommitted" | "committed" {
  return sentCommit ? "committed" : isSent ? "uncommitted" : "unsent";
}

export async function showStatus(): Promise<CommandResult> {
  const repository = requireRepository();
  const config = repository.config();
  print(config ? describeConfig(config) : CAPTURE_OFF_MESSAGE);
  if (!config) return { json: { enabled: false } };
  const { queue } = new Recorder(repository, config);
  const drafts = queue
    .draftIds()
    .flatMap((id) => queue.draft(id) ?? [])
    .map((draft) => ({ id: draft.id, skill: draft.skill, path: draft.path, state: stateOf(draft) }));
  const notices = queue.notices().map(({ time, message }) => ({ time: timestamp(time), message }));
  printTable(drafts.map(({ id, skill, path, state }) => [path, skill, state, id]));
  for (const { time, message } of notices) print(["dim", `${time}  `], message);
  return { json: { enabled: true, ...config, drafts, notices } };
}

function describeCounts({ drafts, finals, feedback }: SyncCounts): string {
  return `Sent ${pluralize(drafts, "draft")}, ${pluralize(finals, "final")} and feedback on ${pluralize(feedback, "draft")}.`;
}

/**
 * Syncs, and warns about anything unsent. A failure is also stored as a notice for `capture status`, since nobody
 * sees the output of a sync that a hook starts.
 */
async function syncAndWarn(recorder: Recorder, session?: Session): Promise<SyncCounts> {
  const { queue } = recorder;
  const startedAt = Date.now();
  const counts = await syncQueue(recorder, session).catch((error: Error) => {
    queue.addNotice(`Sending stopped: ${error.message}`);
    throw error;
  });
  for (const { time, message } of queue.notices()) if (time >= startedAt) printWarning(message);
  return counts;
}

export async function runCaptureSync(): Promise<CommandResult> {
  const counts = await syncAndWarn(requireRecorder());
  print(describeCounts(counts));
  return { json: counts };
}

/** Syncs the queue, so that an analysis sees the files that were committed since the agent last ran. */
export async function syncBeforeLearning(session: Session): Promise<void> {
  try {
    const repository = Repository.containing(".");
    const config = repository?.config();
    if (!repository || !config || !usesCaptureServer(config, session)) return;
    const counts = await syncAndWarn(new Recorder(repository, config), session);
    if (Object.values(counts).some(Boolean)) printInfo(describeCounts(counts));
  } catch (error) {
    printWarning(`The captured drafts could not be sent: ${(error as Error).message}`);
  }
}

/** Only warns if the sync fails, because an agent may run this command in a sandbox that has no network. */
async function trySync(recorder: Recorder): Promise<SyncCounts | null> {
  try {
    const counts = await syncAndWarn(recorder);
    print(describeCounts(counts));
    return counts;
  } catch (error) {
    printWarning(`${(error as Error).message} It is queued, and whetstone capture sync will send it.`);
    return null;
  }
}

function requirePath({ repository }: Recorder, file: string): string {
  const path = repository.pathOf(resolve(file));
  if (!path) throw new CliError(`There is no file ${displayPath(file)} in this repository.`);
  return path;
}

export async function captureDraft(
  _session: Session,
  options: { skill: string; files: string[]; input?: string },
): Promise<CommandResult> {
  const recorder = requireRecorder();
  const skill = resolveSkillName(options.skill);
  if (!recorder.isTrackedSkill(skill))
    throw new CliError(`"${skill}" is not tracked. ${describeConfig(recorder.config)}`);
  const input = options.input && (await textOrStdin(options.input));
  const paths = new Set(options.files.map((file) => requirePath(recorder, file)));
  const files = [...paths].map((path) => ({ path, text: recorder.read(path) }));
  const drafts = recorder.queue.transaction(() =>
    files.map(({ path, text }) => {
      const earlierDraft = recorder.queue.latestDraftOf(path);
      // Until the file is committed, a new text is only a revision of the existing draft. The existing draft is kept,
      // since it shows what needed correcting.
      const hasOpenDraft = earlierDraft?.skill === skill && recorder.commitsOf(earlierDraft).length === 0;
      if (hasOpenDraft) printInfo(`${path} already has a draft that is not committed, so that draft is kept.`);
      return {
        path,
        id: hasOpenDraft ? earlierDraft.id : recorder.addDraft({ skill, path, text, input, isComplete: true }),
      };
    }),
  );
  return { json: { drafts, sent: await trySync(recorder) } };
}

export async function captureFeedback(
  _session: Session,
  { file, comment, rating }: { file: string; comment?: string; rating?: number },
): Promise<CommandResult> {
  const recorder = requireRecorder();
  const text = comment && (await textOrStdin(comment));
  if (!text?.trim() && !rating) throw new CliError("Give a comment, a --rating, or both.");
  const draft = recorder.queue.latestDraftOf(requirePath(recorder, file));
  if (!draft) throw new CliError(`${displayPath(file)} has no recent draft. Record one with whetstone capture draft.`);
  recorder.queue.transaction(() => recorder.addFeedback(draft.id, text, rating));
  return { json: { id: draft.id, sent: await trySync(recorder) } };
}
