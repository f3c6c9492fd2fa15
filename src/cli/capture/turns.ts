// Follows an agent's session turn by turn, to decide which skill is active and which prompts are corrections.

/**
 * A skill may ask the person questions first. If it has written nothing after this many prompts, it is treated as
 * finished.
 */
const MAX_PROMPTS_BEFORE_WRITING = 4;

export interface AgentSession {
  /** The active tracked skill, and the prompts that it is working from. */
  active?: { skill: string; prompts: string[] };
  /** The prompt of the turn in progress. */
  prompt?: string;
  /** The ids of the drafts that this turn created. */
  created: string[];
  /** The ids of the drafts that the previous turn created or revised. */
  previous: string[];
  /** The ids of the drafts that any earlier turn of this session created. */
  earlier: string[];
  /** The ids of the `earlier` drafts that this turn has changed. */
  revised: string[];
  /** Whether this turn has changed a file other than by revising one of the session's earlier drafts. */
  hasOtherWork: boolean;
}

export const NEW_SESSION: AgentSession = { created: [], previous: [], earlier: [], revised: [], hasOtherWork: false };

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
  const { active } = session;
  if (command && !isTrackedSkill(command)) return { ...session, prompt, active: undefined };
  // Calling the skill by name starts new drafts, even for files that already have one.
  if (command) return { ...NEW_SESSION, prompt, active: { skill: command, prompts: [prompt] } };
  const staysActive = active && active.prompts.length < MAX_PROMPTS_BEFORE_WRITING;
  return { ...session, prompt, active: staysActive ? { ...active, prompts: [...active.prompts, prompt] } : undefined };
}

/** Called when the agent invokes a tracked skill by itself. */
export function activateSkill(session: AgentSession, skill: string): AgentSession {
  if (session.active?.skill === skill) return session;
  return { ...session, active: { skill, prompts: session.prompt ? [session.prompt] : [] } };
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
export function correctedDrafts({ prompt, previous, revised, hasOtherWork }: AgentSession): string[] {
  if (!prompt?.trim() || parseSlashCommand(prompt)) return [];
  if (revised.length > 0) return revised;
  // The prompt is attached only to the last draft, so that a complaint about several files is counted once.
  return !hasOtherWork && COMPLAINT_PATTERN.test(prompt) ? previous.slice(-1) : [];
}

/** A skill stays active until the end of the turn in which it writes, so that later work is not credited to it. */
export function endTurn({ active, created, earlier, revised }: AgentSession): AgentSession {
  const writtenIds = [...created, ...revised];
  const nextActive = writtenIds.length > 0 ? undefined : active;
  return { ...NEW_SESSION, active: nextActive, previous: writtenIds, earlier: [...earlier, ...created] };
}
