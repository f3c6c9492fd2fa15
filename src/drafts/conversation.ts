// A draft's input can be a conversation, in the form of Chat Completions messages.

import { z } from "zod";
import { limitJsonSize, nonEmptyTextField, textField } from "../platform/config/fields.ts";
import type { Turn } from "../platform/llm/request.ts";

const MAX_ITEMS = 10_000;
const ROLES = ["system", "developer", "user", "assistant", "tool", "function"] as const;
const INSTRUCTION_ROLES: Message["role"][] = ["system", "developer"];

export interface Message {
  role: (typeof ROLES)[number];
  content: string;
}

const contentPart = z.object({ type: z.string().max(100), text: textField().optional() });
const sentMessage = z.object({
  role: z.enum(ROLES),
  content: z.union([textField(), z.array(contentPart)], "must be a text or a list of parts").nullish(),
  tool_calls: z.array(z.unknown()).nullish(),
  function_call: z.unknown().optional(),
});
type SentMessage = z.infer<typeof sentMessage>;

/** Limits the number of items before they are validated, because validating millions would take seconds. */
function limitItemCount(messages: z.input<typeof sentMessage>[], context: z.RefinementCtx): unknown {
  const sizes = Array.isArray(messages)
    ? messages.map((message) => (Array.isArray(message?.content) ? message.content.length : 0))
    : [];
  if (sizes.reduce((sum, parts) => sum + parts, sizes.length) > MAX_ITEMS) {
    const message = `may hold at most ${MAX_ITEMS} messages and parts`;
    context.addIssue({ code: "custom", message, params: { tooLarge: true } });
  }
  return messages;
}

const sentMessages = z.preprocess(limitItemCount, z.array(sentMessage).min(1, "must hold at least one message"));

const callsTools = ({ tool_calls, function_call }: SentMessage): boolean =>
  Boolean(tool_calls?.length || function_call);
const partsOf = ({ content }: SentMessage): z.infer<typeof contentPart>[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
const isInstruction = ({ role }: Pick<Message, "role">): boolean => INSTRUCTION_ROLES.includes(role);

/** Whatever is not text, such as an image, is replaced by the name of its type. */
function toMessage(message: SentMessage): Message {
  const texts = partsOf(message).map(({ type, text }) => text ?? `[${type}]`);
  return { role: message.role, content: [...texts, ...(callsTools(message) ? ["[tool_calls]"] : [])].join("\n") };
}

/** The first reason why a model cannot be asked to continue these messages, if there is one. */
function findUnsupportedInput(messages: SentMessage[]): { path: (string | number)[]; message: string } | undefined {
  for (const [index, message] of messages.entries()) {
    if (callsTools(message) || message.role === "tool" || message.role === "function")
      return { path: [index], message: "tool calls and their results are not supported. Send only text" };
    const part = partsOf(message).findIndex(({ text }) => text === undefined);
    if (part >= 0)
      return { path: [index, "content", part], message: "images, audio and files are not supported. Send only text" };
  }
  const last = messages.findLast((message) => !isInstruction(message));
  const asksSomething = last?.role === "user" && toMessage(last).content.trim() !== "";
  return asksSomething ? undefined : { path: [], message: "must end with a user message that is not empty" };
}

function rejectUnsupportedInput(messages: SentMessage[], context: z.RefinementCtx): void {
  const issue = findUnsupportedInput(messages);
  if (issue) context.addIssue({ code: "custom", ...issue });
}

/** A conversation that a model can be asked to continue. */
export const conversationField = limitJsonSize(
  sentMessages.superRefine(rejectUnsupportedInput).transform((messages) => messages.map(toMessage)),
);
/** A conversation that the app's own model answered. It may have used tools or images. */
const recordedConversation = limitJsonSize(sentMessages.transform((messages) => messages.map(toMessage)));

/** Accepts a text or a conversation. A zod union hides the specific errors, so this reports a list's first error. */
function textOrConversation<Conversation extends typeof conversationField>(
  text: z.ZodString,
  conversation: Conversation,
) {
  return z.union([text, conversation], {
    error({ input, errors }) {
      const [issue] = Array.isArray(input) ? ((errors as z.core.$ZodIssue[][])[1] ?? []) : [];
      if (input === undefined) return "is required";
      if (!issue) return "must be a text or a list of messages, each with a role and a content";
      return `${z.core.toDotPath(issue.path)} ${issue.message}`.trim();
    },
  });
}

export const recordedInputField = textOrConversation(textField(), recordedConversation);
export const requestedInputField = textOrConversation(nonEmptyTextField(), conversationField);

/**
 * The text that analyses, cases and pages use for an input. System and developer messages are left out, because they
 * usually hold the skill's own prompt.
 */
export function inputText(input: string | Message[] | null | undefined): string | null | undefined {
  if (!Array.isArray(input)) return input;
  const turns = input.filter((message) => !isInstruction(message));
  if (turns.length <= 1) return turns[0]?.content ?? null;
  return turns.map(({ role, content }) => `${role[0]?.toUpperCase()}${role.slice(1)}: ${content}`).join("\n\n");
}

/** If the input is undefined, both columns are undefined, so that an update leaves them unchanged. */
export function inputColumns(input: string | Message[] | null | undefined): {
  input: string | null | undefined;
  messages: Message[] | null | undefined;
} {
  return { input: inputText(input), messages: typeof input === "string" ? null : input };
}

/** Splits a requested input into the parts of a model call. Providers reject empty messages, so they are dropped. */
export function splitConversation(input: string | Message[]): {
  instructions: string[];
  history: Turn[];
  user: string;
} {
  if (typeof input === "string") return { instructions: [], history: [], user: input };
  const messages = input.filter(({ content }) => content.trim() !== "");
  const turns = messages.filter((message): message is Turn => !isInstruction(message));
  return {
    instructions: messages.filter(isInstruction).map(({ content }) => content),
    history: turns.slice(0, -1),
    user: turns.at(-1)?.content ?? "",
  };
}
