// Records the files that a coding agent writes as drafts, and a person's comments on them as feedback. Both go into a
// local queue that is sent to the server later, so that the agent's hooks never wait for the network.

import { randomUUID } from "node:crypto";
import { matchesGlob, posix, resolve } from "node:path";
import { createDecoder, normalizeNewlines, stripBom } from "../../lib/text/strings.ts";
import { readText } from "../files/text-file.ts";
import { CliError } from "../output.ts";
import { Queue, type QueuedDraft } from "./queue.ts";
import type { CaptureConfig, Commit, Repository } from "./repository.ts";

/** Files that conventionally hold credentials. They are never captured, whatever their content. */
const SECRET_FILES =
  /(?:^|\/)(?:\.env(?:rc)?(?:\..*)?|.*\.env|\.dev\.vars.*|\.(?:npmrc|pypirc|netrc|pgpass|htpasswd|git-credentials)|id_(?:rsa|dsa|ecdsa|ed25519)|kubeconfig|[^/]*\.(?:pem|key|p12|pfx|jks|tfvars|tfstate)|\.?(?:secrets?|credentials?)(?:\.(?!md$)[\w.]+)?|(?:\.?secrets|\.ssh|\.aws|\.gnupg)\/.*)$/i;
/** The configuration files of coding agents and of Whetstone. */
const TOOL_SETTINGS_FILES = /(?:^|\/)(?:\.claude\/|\.codex\/|\.agents\/|\.whetstone|\.mcp\.json$)/;

const normalizeText = (text: string): string => normalizeNewlines(stripBom(text));

export class Recorder {
  readonly repository: Repository;
  readonly config: CaptureConfig;
  readonly queue: Queue;

  constructor(repository: Repository, config: CaptureConfig) {
    this.repository = repository;
    this.config = config;
    this.queue = new Queue(repository.root);
  }

  /** Whether the person has turned capture on for this skill. */
  isTrackedSkill(skill: string): boolean {
    return Object.hasOwn(this.config.skills, skill);
  }

  /** Why a file must not be captured, or null if it may be. */
  exclusionReason(path: string): string | null {
    const { only: allowedGlobs, skills } = this.config;
    const belongsToSkill = (skillFile: string | null): boolean =>
      skillFile === path ||
      (posix.basename(skillFile ?? "") === "SKILL.md" && path.startsWith(`${posix.dirname(skillFile ?? "")}/`));
    if (SECRET_FILES.test(path)) return "its name suggests that it holds secrets";
    if (TOOL_SETTINGS_FILES.test(path) || Object.values(skills).some(belongsToSkill))
      return "it is part of a skill or of a tool's settings";
    if (allowedGlobs.length > 0 && !allowedGlobs.some((glob) => matchesGlob(path, glob)))
      return "it does not match --only";
    if (this.repository.isIgnored(path)) return "git ignores it";
    return this.repository.hasGitFilter(path) ? "it has a git filter, such as Git LFS or git-crypt" : null;
  }

  /** Reads a file of the working tree. Throws, with the reason, if the file is excluded or is not text. */
  read(path: string): string {
    const exclusion = this.exclusionReason(path);
    if (exclusion) throw new CliError(`${path} was not captured, because ${exclusion}.`);
    return normalizeText(readText(resolve(this.repository.root, path)));
  }

  /** A file's text in a commit, or undefined if the commit lacks the file or the file is not text. */
  textAt(commit: string | undefined, path: string): string | undefined {
    const bytes = commit && this.repository.bytesAt(commit, path);
    try {
      const text = bytes ? normalizeText(createDecoder(bytes).decode(bytes)) : undefined;
      return text?.includes("\0") ? undefined : text;
    } catch {
      return undefined;
    }
  }

  /** The commits that may hold a draft's final. */
  commitsAfterDraft(draft: QueuedDraft): Commit[] {
    return (
      draft.commitsBeforeNextDraft ??
      this.repository.userCommitsOf(draft.path, draft.baseCommit ?? null, draft.createdAt)
    );
  }

  /** Returns the new draft's id. `before`, the file's text before the agent changed it, defaults to that at HEAD. */
  addDraft(draft: Pick<QueuedDraft, "skill" | "path" | "text" | "before" | "input" | "isComplete">): string {
    const [id, createdAt, baseCommit] = [`draft_${randomUUID()}`, Date.now(), this.repository.head() ?? undefined];
    const earlierDraft = this.queue.latestDraftOf(draft.path);
    // The earlier draft's final can come only from a commit that exists by now. Later commits belong to the new draft.
    if (earlierDraft)
      this.queue.update(earlierDraft.id, {
        commitsBeforeNextDraft: this.commitsAfterDraft(earlierDraft),
        isComplete: true,
      });
    const before = draft.before ?? this.textAt(baseCommit, draft.path);
    this.queue.add({ ...draft, id, createdAt, baseCommit, before, comments: [], sentFeedbackKey: "" });
    return id;
  }

  /** Marks a draft as complete. Called at the end of the agent's turn, which is its work on one prompt. */
  completeDraft(id: string): void {
    const draft = this.queue.draft(id);
    const head = this.repository.head() ?? undefined;
    // If the agent committed its own text during the turn, no person has accepted that text yet, so only a later commit
    // can be the final.
    const isCommittedByAgent = draft && this.textAt(head, draft.path) === draft.text;
    this.queue.update(id, { isComplete: true, ...(isCommittedByAgent && { baseCommit: head }) });
  }

  addFeedback(id: string, comment?: string, rating?: number): void {
    const comments = new Set([...(this.queue.draft(id)?.comments ?? []), ...(comment?.trim() ? [comment.trim()] : [])]);
    this.queue.update(id, { comments: [...comments], rating });
  }
}
