// Uploads the local queue of `whetstone capture` to the server: the drafts that a coding agent wrote, feedback on them,
// and their finals, which are read from the person's git commits. No other code uploads from the queue, so every text
// is checked for secrets here.

import { statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Api, WhetstoneError } from "../../client/index.ts";
import { truncate } from "../../lib/text/strings.ts";
import { HOUR, SECOND, timestamp } from "../../lib/time.ts";
import { SkillFolder } from "../files/skill-folder.ts";
import { tryLockFolder } from "../local/data-folder.ts";
import { CliError } from "../output.ts";
import { type Server, Session } from "../session.ts";
import { contentHash, readSyncRecord } from "../sync/merge-base.ts";
import { extractDraft, extractFinal } from "./extract.ts";
import { MAX_QUEUE_AGE, type QueuedDraft, queueFolder } from "./queue.ts";
import type { Recorder } from "./recorder.ts";
import type { CaptureConfig, Commit } from "./repository.ts";

/**
 * A draft's final comes from the first commit of its file after the draft was written. A later commit within this time,
 * such as an amended commit, replaces that final.
 */
const AMEND_WINDOW = HOUR;
/** If the agent's turn (its work on one prompt) has not ended after this long, the agent is assumed to have crashed. */
const MAX_TURN_DURATION = HOUR;
const LOCK_TIMEOUT = 30 * SECOND;
/** These lengths fit the API's size limits even at four bytes per character. */
const MAX_COMMENT_LENGTH = 4000;
const MAX_INPUT_LENGTH = 60_000;
/** The HTTP statuses that concern only the draft that was sent, so that the other drafts may still succeed. */
const DRAFT_REJECTED_STATUSES = [403, 404, 409, 413, 422];

/** How many of each kind were sent. */
export interface SyncCounts {
  drafts: number;
  finals: number;
  feedback: number;
}

/** Whether `session`, a command's connection to a server, uses the same server as the capture settings. */
export function usesCaptureServer({ target }: CaptureConfig, session: Session): boolean {
  return "url" in target
    ? URL.parse(session.url ?? "")?.origin === target.url
    : !session.url && session.folder === target.data;
}

/**
 * Sends everything in the queue that is ready, and leaves the rest there. It connects to the server only if there is
 * something to send. `commandSession` is the calling command's connection, if that should be reused.
 */
export async function syncQueue(recorder: Recorder, commandSession?: Session): Promise<SyncCounts> {
  const { config, queue, repository } = recorder;
  const { target } = config;
  for (const deadline = Date.now() + LOCK_TIMEOUT; !tryLockFolder(queueFolder(repository.root)); await sleep(100)) {
    if (Date.now() > deadline) throw new CliError("Another command is sending the captured drafts. Try again shortly.");
  }
  const session = commandSession ?? new Session("data" in target ? target : {});
  const connect = (): Promise<Server> => {
    // WHETSTONE_KEY may be sent only to WHETSTONE_URL, and drafts may be sent only to `target.url`, so those two URLs
    // must name the same server.
    if ("url" in target && !usesCaptureServer(config, session)) {
      throw new CliError(`Captured drafts go to ${target.url}. Set WHETSTONE_URL and WHETSTONE_KEY for it.`);
    }
    // An embedded server reads .dev.vars from the working folder.
    if (!commandSession && "cwd" in target) process.chdir(target.cwd);
    return session.server({ callsModel: false });
  };
  const sender = new DraftSender(recorder, connect);
  try {
    for (const id of queue.draftIds()) await sender.sync(id);
    return sender.counts;
  } finally {
    if (!commandSession) await session.close();
  }
}

class DraftSender {
  readonly counts: SyncCounts = { drafts: 0, finals: 0, feedback: 0 };
  readonly #recorder: Recorder;
  readonly #connect: () => Promise<Server>;

  constructor(recorder: Recorder, connect: () => Promise<Server>) {
    this.#recorder = recorder;
    this.#connect = connect;
  }

  async sync(id: string): Promise<void> {
    const { queue } = this.#recorder;
    const draft = queue.draft(id);
    if (!draft) return;
    try {
      if (await this.#sendUpdates(draft)) queue.remove(id);
    } catch (error) {
      // A draft that the server rejects or has erased must not block the other drafts. An error without a `code` did
      // not come from Whetstone, so it says nothing about the draft.
      if (!(error instanceof WhetstoneError && error.code && DRAFT_REJECTED_STATUSES.includes(error.status)))
        throw error;
      queue.addNotice(`${draft.path}: ${error.detail}`);
      // After a 403 the draft stays in the queue, because the key may be given access to the skill later.
      if (error.status !== 403) queue.remove(id);
    }
  }

  /**
   * Sends whichever of the draft, its feedback and its final are new. Returns true if there will be nothing more to
   * send for the draft, so that it can leave the queue.
   */
  async #sendUpdates(draft: QueuedDraft): Promise<boolean> {
    const recorder = this.#recorder;
    const { path, createdAt, isComplete } = draft;
    const commits = recorder.commitsAfterDraft(draft).filter(({ time }) => time <= createdAt + MAX_QUEUE_AGE);
    const amendDeadline = (commits[0]?.time ?? Number.POSITIVE_INFINITY) + AMEND_WINDOW;
    const commit = commits.findLast(({ time }) => time <= amendDeadline);
    // Undefined if there is no commit yet, or if an earlier sync has already handled this commit.
    const committedText = commit?.hash === draft.lastCheckedCommit ? undefined : recorder.textAt(commit?.hash, path);
    const isEdited = committedText !== undefined && committedText !== draft.text;
    // The agent may still be writing the draft, so wait.
    if (!isComplete && !draft.isSent && !isEdited && Date.now() < createdAt + MAX_TURN_DURATION) return false;

    const hasUnsentData = !draft.isSent || committedText !== undefined || draft.sentFeedbackKey !== feedbackKey(draft);
    const exclusion = hasUnsentData && recorder.exclusionReason(path);
    if (exclusion) {
      recorder.queue.addNotice(`${path} was not captured, because ${exclusion}.`);
      return true;
    }
    if (!draft.isSent && !(await this.#sendDraft(draft))) return true;
    if (draft.sentFeedbackKey !== feedbackKey(draft)) await this.#sendFeedback(draft);
    if (commit && committedText !== undefined) await this.#sendFinal(draft, commit, committedText);
    const isReplacedByLaterDraft = draft.commitsBeforeNextDraft !== undefined;
    return isReplacedByLaterDraft || Date.now() > Math.min(amendDeadline, createdAt + MAX_QUEUE_AGE);
  }

  async #api(): Promise<Api> {
    return (await this.#connect()).api;
  }

  async #passesSecretCheck(text: string, subject: string): Promise<boolean> {
    const { mayContainSecret } = await import("./secrets.ts");
    const isSecret = await mayContainSecret(text, process.env);
    if (isSecret) this.#recorder.queue.addNotice(`${subject} was not sent, because it may hold a secret.`);
    return !isSecret;
  }

  /** Returns false, without sending, if the draft is empty or may hold a secret. */
  async #sendDraft(draft: QueuedDraft): Promise<boolean> {
    const { id, skill, path, text, input = "" } = draft;
    const { config, queue } = this.#recorder;
    const ai_draft = extractDraft(draft);
    // Check the whole file, because a label such as "password:" may lie outside the part that the agent wrote, while
    // the secret lies inside it.
    if (!ai_draft.trim() || !(await this.#passesSecretCheck(text, `The draft of ${path}`))) return false;
    const canSendInput = input !== "" && (await this.#passesSecretCheck(input, `The request for ${path}`));
    const server = await this.#connect();
    const body = {
      id,
      skill,
      ai_draft,
      input: canSendInput ? truncate(input, MAX_INPUT_LENGTH) : null,
      author: config.author,
    };
    const version = this.#findSkillVersion(draft, server);
    await server.api("POST /drafts", { body: { ...body, version } }).catch((error: unknown) => {
      // Retry without the version, which may no longer exist if the server's data was replaced after `whetstone push`.
      if (!(version && error instanceof WhetstoneError && [404, 422].includes(error.status))) throw error;
      return server.api("POST /drafts", { body });
    });
    queue.update(id, { isSent: true, input: "" });
    this.counts.drafts++;
    return true;
  }

  /**
   * The version of the skill that the agent used for the draft. It is known only if the skill's file still matches the
   * version that was last pushed or pulled, and has not been modified since the draft was written.
   */
  #findSkillVersion({ skill, createdAt }: QueuedDraft, server: Server): number | null {
    const { config, repository } = this.#recorder;
    try {
      const file = join(repository.root, config.skills[skill] ?? "");
      const folder = new SkillFolder(file);
      const lastPushOrPull = statSync(file).mtimeMs <= createdAt ? readSyncRecord(folder, server.name) : undefined;
      return lastPushOrPull?.hash === contentHash(folder.read()) ? lastPushOrPull.version : null;
    } catch {
      return null;
    }
  }

  async #sendFeedback(draft: QueuedDraft): Promise<void> {
    const { id, path, rating } = draft;
    const safeComments: string[] = [];
    for (const comment of draft.comments)
      if (await this.#passesSecretCheck(comment, `A comment on ${path}`)) safeComments.push(comment);
    if (safeComments.length > 0 || rating) {
      // The server keeps one comment for a draft, so each request sends all of the draft's comments joined together.
      const body = {
        feedback_comment: truncate(safeComments.join("\n"), MAX_COMMENT_LENGTH) || null,
        feedback_rating: rating,
      };
      await (await this.#api())("POST /drafts/{id}/feedback", { params: { id }, body });
      this.counts.feedback++;
    }
    const { queue } = this.#recorder;
    queue.transaction(() => {
      // One of the agent's hooks may have added a comment while the request was in flight.
      const newComments = queue.draft(id)?.comments.slice(draft.comments.length) ?? [];
      queue.update(id, {
        comments: [...safeComments, ...newComments],
        sentFeedbackKey: feedbackKey({ comments: safeComments, rating }),
      });
    });
  }

  async #sendFinal(draft: QueuedDraft, commit: Commit, committedText: string): Promise<void> {
    const { id, path } = draft;
    const { queue } = this.#recorder;
    const human_final = extractFinal(draft, committedText);
    if (human_final === null)
      queue.addNotice(`The commit of ${path} is not a final, because the committed file does not contain the draft.`);
    else if (await this.#passesSecretCheck(committedText, `The final of ${path}`)) {
      const body = { human_final, finalized_at: timestamp(Math.max(commit.time, draft.createdAt)) };
      await (await this.#api())("POST /drafts/{id}/final", { params: { id }, body });
      this.counts.finals++;
    }
    queue.update(id, { lastCheckedCommit: commit.hash });
  }
}

/** A value that changes whenever the draft gets new feedback. */
function feedbackKey({ comments, rating }: Pick<QueuedDraft, "comments" | "rating">): string {
  return comments.length > 0 || rating ? `${comments.length} ${rating}` : "";
}
