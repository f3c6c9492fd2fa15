// The subcommands of `whetstone capture`. A file that a coding agent writes is a draft, and the file as the person
// later commits it to git is the final. Drafts and feedback wait in a local queue until a sync sends them to the
// server.

import { join, resolve } from "node:path";
import { pluralize } from "../../lib/text/strings.ts";
import { timestamp } from "../../lib/time.ts";
import { shortTextField, skillNameField } from "../../platform/config/fields.ts";
import { deleteQueue, type QueuedDraft } from "../capture/queue.ts";
import { Recorder } from "../capture/recorder.ts";
import { type CaptureConfig, Repository } from "../capture/repository.ts";
import { type SyncCounts, syncQueue, usesCaptureServer } from "../capture/sync.ts";
import { findSkills, resolveSkillName, skillFolderFor } from "../files/skill-folder.ts";
import { displayPath, textOrStdin } from "../files/text-file.ts";
import { CliError, type CommandResult, print, printInfo, printTable, printWarning } from "../output.ts";
import type { Session } from "../session.ts";

const CAPTURE_OFF_MESSAGE = `Capture is off in this clone. To turn it on, its owner can run "whetstone capture on".`;

function requireRepository(): Repository {
  const repository = Repository.containing(".");
  if (repository) return repository;
  throw new CliError("Capture needs git and a git repository, because it reads finals from your commits.");
}

function requireRecorder(): Recorder {
  const repository = requireRepository();
  const config = repository.config();
  if (!config) throw new CliError(CAPTURE_OFF_MESSAGE);
  return new Recorder(repository, config);
}

function describeConfig({ skills, only, target }: CaptureConfig): string {
  const files = only.length > 0 ? ` in ${only.join(", ")}` : "";
  const destination = "url" in target ? target.url : `the local data folder ${displayPath(target.data)}`;
  return `Capture is on for ${Object.keys(skills).join(", ")}${files}. Drafts go to ${destination}.`;
}

export async function runCaptureOn(
  session: Session,
  options: { skill: string[]; only?: string[]; author?: string | false },
): Promise<CommandResult> {
  const repository = requireRepository();
  const skillFolders = findSkills(options.skill, skillFolderFor);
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
      skillFolders.map(({ name, folder, mainFileName }) => [
        name,
        repository.relativePathOf(join(folder, mainFileName)),
      ]),
    ),
    only: options.only ?? [],
    author,
    target: origin ? { url: origin } : { data: session.folder, cwd: process.cwd() },
  };
  repository.setConfig(config);
  for (const { name } of skillFolders.filter((skill) => !skill.hasFile()))
    printWarning(`"${name}" has no file in this project.`);
  print(describeConfig(config));
  print(
    "It sends your requests, your corrections, and each file that an agent writes with those skills, both as written",
  );
  print(`and as you commit it${author ? `, with "${author}" as the author` : ""}. It skips ignored files and secrets.`);
  return { json: { enabled: true, ...config } };
}

export async function runCaptureOff(): Promise<CommandResult> {
  const repository = requireRepository();
  repository.setConfig(null);
  deleteQueue(repository.root);
  print("Capture is off, and its queue is deleted. What was already sent stays on the server.");
  return { json: { enabled: false } };
}

function draftState({ isSent, lastCheckedCommit }: QueuedDraft): "unsent" | "uncommitted" | "committed" {
  return lastCheckedCommit ? "committed" : isSent ? "uncommitted" : "unsent";
}

export async function runCaptureStatus(): Promise<CommandResult> {
  const repository = requireRepository();
  const config = repository.config();
  print(config ? describeConfig(config) : CAPTURE_OFF_MESSAGE);
  if (!config) return { json: { enabled: false } };
  const { queue } = new Recorder(repository, config);
  const drafts = queue
    .draftIds()
    .flatMap((id) => queue.draft(id) ?? [])
    .map((draft) => ({ id: draft.id, skill: draft.skill, path: draft.path, state: draftState(draft) }));
  const notices = queue.notices().map(({ time, message }) => ({ time: timestamp(time), message }));
  printTable(drafts.map(({ id, skill, path, state }) => [path, skill, state, id]));
  for (const { time, message } of notices) print(["dim", `${time}  `], message);
  return { json: { enabled: true, ...config, drafts, notices } };
}

function describeSyncCounts({ drafts, finals, feedback }: SyncCounts): string {
  return `Sent ${pluralize(drafts, "draft")}, ${pluralize(finals, "final")} and feedback on ${pluralize(feedback, "draft")}.`;
}

/**
 * Syncs the queue, and warns about anything that was not sent. A failure is also stored as a notice for `capture
 * status` to show, since nobody sees the output of the background syncs that the agent's hooks start.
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
  print(describeSyncCounts(counts));
  return { json: counts };
}

/** Syncs the queue, so that an analysis sees the files that were committed since the agent last ran. */
export async function sendCapturedDrafts(session: Session): Promise<void> {
  try {
    const repository = Repository.containing(".");
    const config = repository?.config();
    if (!repository || !config || !usesCaptureServer(config, session)) return;
    const counts = await syncAndWarn(new Recorder(repository, config), session);
    if (Object.values(counts).some(Boolean)) printInfo(describeSyncCounts(counts));
  } catch (error) {
    printWarning(`The captured drafts could not be sent: ${(error as Error).message}`);
  }
}

/** A failed sync is only a warning here, because an agent may run the command in a sandbox that has no network. */
async function trySync(recorder: Recorder): Promise<SyncCounts | null> {
  try {
    const counts = await syncAndWarn(recorder);
    print(describeSyncCounts(counts));
    return counts;
  } catch (error) {
    printWarning(
      `${(error as Error).message} The unsent data stays in the queue. Send it later with "whetstone capture sync".`,
    );
    return null;
  }
}

function requireRepositoryPath({ repository }: Recorder, file: string): string {
  const path = repository.relativePathOf(resolve(file));
  if (!path) throw new CliError(`There is no file ${displayPath(file)} in this repository.`);
  return path;
}

export async function runCaptureDraft(
  _session: Session,
  options: { skill: string; files: string[]; input?: string },
): Promise<CommandResult> {
  const recorder = requireRecorder();
  const skill = resolveSkillName(options.skill);
  if (!recorder.isTrackedSkill(skill))
    throw new CliError(`Capture is not turned on for "${skill}". ${describeConfig(recorder.config)}`);
  const input = options.input && (await textOrStdin(options.input));
  const paths = new Set(options.files.map((file) => requireRepositoryPath(recorder, file)));
  const files = [...paths].map((path) => ({ path, text: recorder.read(path) }));
  const drafts = recorder.queue.transaction(() =>
    files.map(({ path, text }) => {
      const earlierDraft = recorder.queue.latestDraftOf(path);
      // Until the file is committed, a new text is only a revision of the existing draft. Keep the existing draft, so
      // that its diff with the final shows everything that had to be corrected.
      const hasOpenDraft = earlierDraft?.skill === skill && recorder.commitsAfterDraft(earlierDraft).length === 0;
      if (hasOpenDraft) printInfo(`${path} already has a draft that is not committed, so that draft is kept.`);
      return {
        path,
        id: hasOpenDraft ? earlierDraft.id : recorder.addDraft({ skill, path, text, input, isComplete: true }),
      };
    }),
  );
  return { json: { drafts, sent: await trySync(recorder) } };
}

export async function runCaptureFeedback(
  _session: Session,
  { file, comment, rating }: { file: string; comment?: string; rating?: number },
): Promise<CommandResult> {
  const recorder = requireRecorder();
  const text = comment && (await textOrStdin(comment));
  if (!text?.trim() && !rating) throw new CliError("Give a comment, a --rating, or both.");
  const draft = recorder.queue.latestDraftOf(requireRepositoryPath(recorder, file));
  if (!draft)
    throw new CliError(`${displayPath(file)} has no recent draft. Record one with "whetstone capture draft".`);
  recorder.queue.transaction(() => recorder.addFeedback(draft.id, text, rating));
  return { json: { id: draft.id, sent: await trySync(recorder) } };
}
