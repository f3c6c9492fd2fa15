// Converts Claude Code's hook events into drafts and feedback, which wait in a local queue until they are sent to the
// server. A turn is one prompt from the person and the agent's work on it. A tracked skill is one for which the person
// has turned capture on, and the active skill is the tracked skill that the agent is now using.

import { resolve } from "node:path";
import { CliError } from "../output.ts";
import type { Recorder } from "./recorder.ts";
import { type AgentSession, activateSkill, correctedDraftIds, endTurn, NEW_SESSION, startTurn } from "./turns.ts";

/** The fields of a hook's input that Whetstone reads. */
export interface HookEvent {
  hook_event_name: string;
  session_id: string;
  cwd: string;
  prompt?: string;
  command_name?: string;
  command_args?: string;
  tool_name?: string;
  tool_input?: { skill?: string; file_path?: string; old_string?: string; new_string?: string };
}

const WRITING_TOOLS = ["Write", "Edit", "MultiEdit"];

export function recordEvent(recorder: Recorder, event: HookEvent): void {
  const { queue } = recorder;
  queue.transaction(() => {
    const session = applyEvent(recorder, queue.session(event.session_id) ?? NEW_SESSION, event);
    queue.saveSession(event.session_id, session);
  });
}

/** Records the event, and returns the updated session, or null if the session can be deleted. */
function applyEvent(recorder: Recorder, session: AgentSession, event: HookEvent): AgentSession | null {
  const { hook_event_name, tool_name = "", tool_input: { skill, file_path } = {} } = event;
  const isInTurn = session.prompt !== undefined || session.createdDraftIds.length + session.revisedDraftIds.length > 0;
  const finishTurnIfAny = (): AgentSession => (isInTurn ? finishTurn(recorder, session) : session);
  switch (hook_event_name) {
    case "UserPromptSubmit":
    case "UserPromptExpansion": {
      const prompt = event.prompt ?? `/${event.command_name} ${event.command_args ?? ""}`.trim();
      // A slash command fires both of these events, so the second is ignored. A turn that the person interrupts fires
      // no Stop event, so a new prompt also ends the previous turn.
      const isDuplicateEvent = prompt === session.prompt && session.createdDraftIds.length === 0;
      return isDuplicateEvent ? session : startTurn(finishTurnIfAny(), prompt, (name) => recorder.isTrackedSkill(name));
    }
    case "PostToolUse": {
      const name = skill?.replace(/^\//, "").normalize() ?? "";
      if (tool_name === "Skill") return recorder.isTrackedSkill(name) ? activateSkill(session, name) : session;
      return WRITING_TOOLS.includes(tool_name) && file_path ? recordWrite(recorder, session, event) : session;
    }
    case "Stop":
      return finishTurnIfAny();
    case "SessionEnd": {
      // Keep a session whose turns created drafts, because the person may resume it and correct them.
      const endedSession = finishTurnIfAny();
      return endedSession.earlierDraftIds.length > 0 ? { ...endedSession, activeSkill: undefined } : null;
    }
    default:
      return session;
  }
}

function finishTurn(recorder: Recorder, session: AgentSession): AgentSession {
  for (const id of session.createdDraftIds) recorder.completeDraft(id);
  for (const id of correctedDraftIds(session)) recorder.addFeedback(id, session.prompt);
  return endTurn(session);
}

/**
 * Records the agent's change to a file. The change may be a revision of a draft from an earlier turn. Any other change
 * creates a draft if a skill is active. It also sets `hasChangedOtherFiles`, which stops the turn's prompt from being
 * mistaken for a complaint about the previous turn's draft.
 */
function recordWrite(recorder: Recorder, session: AgentSession, { cwd, tool_input = {} }: HookEvent): AgentSession {
  const { queue, repository } = recorder;
  const { activeSkill, createdDraftIds, revisedDraftIds } = session;
  const { earlierDraftIds, previousTurnDraftIds } = session;
  const path = repository.relativePathOf(resolve(cwd, tool_input.file_path ?? ""));
  const latestDraft = path ? queue.latestDraftOf(path) : undefined;
  const isDraftFromThisTurn = latestDraft && createdDraftIds.includes(latestDraft.id);
  if (latestDraft && earlierDraftIds.includes(latestDraft.id)) {
    // A change to a draft that is not yet committed to git is always a revision. A change to a committed draft is a
    // revision only if the previous turn wrote that draft and no skill is active.
    const isRevision =
      (!activeSkill && previousTurnDraftIds.includes(latestDraft.id)) ||
      recorder.commitsAfterDraft(latestDraft).length === 0;
    if (isRevision) return { ...session, revisedDraftIds: [...new Set([...revisedDraftIds, latestDraft.id])] };
  }
  const sessionWithOtherChanges = { ...session, hasChangedOtherFiles: true };
  if (!path || !(activeSkill || isDraftFromThisTurn)) return sessionWithOtherChanges;
  try {
    const text = recorder.read(path);
    if (isDraftFromThisTurn && !latestDraft.isSent) queue.update(latestDraft.id, { text });
    if (isDraftFromThisTurn || !activeSkill) return sessionWithOtherChanges;
    const [input, before] = [activeSkill.prompts.join("\n\n"), textBeforeEdit(text, tool_input)];
    return {
      ...sessionWithOtherChanges,
      createdDraftIds: [...createdDraftIds, recorder.addDraft({ skill: activeSkill.skill, path, text, before, input })],
    };
  } catch (error) {
    if (!(error instanceof CliError)) throw error;
    if (isDraftFromThisTurn) queue.remove(latestDraft.id);
    queue.addNotice(error.message);
    return sessionWithOtherChanges;
  }
}

/**
 * The file's text before a call of the Edit tool, so that the person's own uncommitted text is not mistaken for text
 * that the agent wrote.
 */
function textBeforeEdit(text: string, { old_string, new_string }: HookEvent["tool_input"] & {}): string | undefined {
  const parts = new_string ? text.split(new_string) : [];
  return parts.length === 2 ? parts.join(old_string ?? "") : undefined;
}
