// Follows a coding agent's session for `whetstone capture`, to decide which skill the agent is using and which of the
// person's prompts are corrections of a draft. A turn is one prompt from the person and the agent's work on it. A
// tracked skill is one whose output is captured.

/**
 * A skill may tell the agent to ask questions before writing. If the agent has written no file after this many prompts,
 * the skill is no longer considered active.
 */
const MAX_PROMPTS_BEFORE_WRITING = 4;

export interface AgentSession {
  /** The tracked skill that the agent is using, and the person's prompts since that skill was invoked. */
  activeSkill?: { skill: string; prompts: string[] };
  /** The prompt of the turn in progress. */
  prompt?: string;
  /** The ids of the drafts that this turn created. */
  createdDraftIds: string[];
  /** The ids of the drafts that the previous turn created or revised. */
  previousTurnDraftIds: string[];
  /** The ids of the drafts that any earlier turn of this session created. */
  earlierDraftIds: string[];
  /** The ids of the drafts from earlier turns that this turn has changed. */
  revisedDraftIds: string[];
  /** Whether this turn has changed any file that is not a draft from an earlier turn. */
  hasChangedOtherFiles: boolean;
}

export const NEW_SESSION: AgentSession = {
  createdDraftIds: [],
  previousTurnDraftIds: [],
  earlierDraftIds: [],
  revisedDraftIds: [],
  hasChangedOtherFiles: false,
};

/** The name of the slash command in a prompt such as "/release-notes for 2.1". */
function parseSlashCommand(prompt: string): string | undefined {
  return /^\s*\/([^\s/]+)(?:\s|$)/.exec(prompt)?.[1]?.normalize();
}

export function startTurn(
  session: AgentSession,
  prompt: string,
  isTrackedSkill: (skill: string) => boolean,
): AgentSession {
  const command = parseSlashCommand(prompt);
  const activeSkill = session.activeSkill;
  if (command && !isTrackedSkill(command)) return { ...session, prompt, activeSkill: undefined };
  // A tracked skill's slash command resets the session, so the agent's next writes are new drafts and not revisions.
  if (command) return { ...NEW_SESSION, prompt, activeSkill: { skill: command, prompts: [prompt] } };
  const staysActive = activeSkill && activeSkill.prompts.length < MAX_PROMPTS_BEFORE_WRITING;
  return {
    ...session,
    prompt,
    activeSkill: staysActive ? { ...activeSkill, prompts: [...activeSkill.prompts, prompt] } : undefined,
  };
}

/** Called when the agent invokes a tracked skill by itself. */
export function activateSkill(session: AgentSession, skill: string): AgentSession {
  if (session.activeSkill?.skill === skill) return session;
  return { ...session, activeSkill: { skill, prompts: session.prompt ? [session.prompt] : [] } };
}

/**
 * Matches complaints about a text. The pattern is deliberately narrow, since it is only a fallback for turns that
 * revise no draft.
 */
const COMPLAINT_PATTERN =
  /\b(?:(?:too|less|more) (?:long|short|formal|informal|casual|wordy|verbose|vague|stiff|technical|concise|friendly|direct|salesy|detailed)|too (?:many|much)|shorter|(?:don['’]?t|do not|never) (?:use|say|write|start|open|end|mention|include|call)|stop (?:using|saying|writing)|(?:next time|in (?:the )?future|from now on),? (?:use|write|say|keep|avoid|leave|start))\b|너무 (?:길|짧|딱딱)|쓰지 마/i;

/**
 * The drafts that the turn's prompt corrected. A prompt is a correction if the agent answered it by changing a draft.
 * That test works in any language. If no draft changed, the prompt is a correction only if it matches
 * COMPLAINT_PATTERN, the previous turn wrote a draft, and the agent changed no other file.
 */
export function correctedDraftIds(session: AgentSession): string[] {
  const { prompt } = session;
  if (!prompt?.trim() || parseSlashCommand(prompt)) return [];
  if (session.revisedDraftIds.length > 0) return session.revisedDraftIds;
  // The prompt is attached only to the last draft, so that a complaint about several files is counted once.
  return !session.hasChangedOtherFiles && COMPLAINT_PATTERN.test(prompt) ? session.previousTurnDraftIds.slice(-1) : [];
}

/** Deactivates the skill if this turn wrote a draft, so that the agent's later work is not attributed to the skill. */
export function endTurn(session: AgentSession): AgentSession {
  const writtenIds = [...session.createdDraftIds, ...session.revisedDraftIds];
  return {
    ...NEW_SESSION,
    activeSkill: writtenIds.length > 0 ? undefined : session.activeSkill,
    previousTurnDraftIds: writtenIds,
    earlierDraftIds: [...session.earlierDraftIds, ...session.createdDraftIds],
  };
}
