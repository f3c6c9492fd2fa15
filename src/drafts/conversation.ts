// Validates and converts a draft's input, which is either a text or a conversation of Chat Completions messages.

import { z } from "zod";
import { limitJsonSize, nonEmptyTextField, textField } from "../platform/config/fields.ts";
import type { Turn } from "../platform/llm/request.ts";

const MAX_MESSAGES_AND_PARTS = 10_000;
const ROLES = ["system", "developer", "user", "assistant", "tool", "function"] as const;
const SYSTEM_ROLES: Message["role"][] = ["system", "developer"];

export interface Message {
  role: (typeof ROLES)[number];
  content: string;
}

const contentPart = z.object({ type: z.string().max(100), text: textField().optional() });
const rawMessage = z.object({
  role: z.enum(ROLES),
  content: z.union([textField(), z.array(contentPart)], "must be a text or a list of parts").nullish(),
  tool_calls: z.array(z.unknown()).nullish(),
  function_call: z.unknown().optional(),
});
type RawMessage = z.infer<typeof rawMessage>;

/** Limits the number of messages and parts before validation, because validating millions would take seconds. */
function limitMessageAndPartCount(messages: z.input<typeof rawMessage>[], context: z.RefinementCtx): unknown {
  const partCounts = Array.isArray(messages)
    ? messages.map((message) => (Array.isArray(message?.content) ? message.content.length : 0))
    : [];
  if (partCounts.reduce((sum, parts) => sum + parts, partCounts.length) > MAX_MESSAGES_AND_PARTS) {
    const message = `may hold at most ${MAX_MESSAGES_AND_PARTS} messages and parts`;
    context.addIssue({ code: "custom", message, params: { tooLarge: true } });
  }
  return messages;
}

const rawMessages = z.preprocess(
  limitMessageAndPartCount,
  z.array(rawMessage).min(1, "must hold at least one message"),
);

const hasToolCalls = ({ tool_calls, function_call }: RawMessage): boolean =>
  Boolean(tool_calls?.length || function_call);
const partsOf = ({ content }: RawMessage): z.infer<typeof contentPart>[] =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
const isSystemMessage = ({ role }: Pick<Message, "role">): boolean => SYSTEM_ROLES.includes(role);

/** Flattens a message to text. A part that is not text, such as an image, is replaced by the name of its type. */
function toMessage(message: RawMessage): Message {
  const texts = partsOf(message).map(({ type, text }) => text ?? `[${type}]`);
  return { role: message.role, content: [...texts, ...(hasToolCalls(message) ? ["[tool_calls]"] : [])].join("\n") };
}

/** The first reason why a model cannot be asked to continue these messages, if there is one. */
function findUnsupportedInput(messages: RawMessage[]): { path: (string | number)[]; message: string } | undefined {
  for (const [index, message] of messages.entries()) {
    if (hasToolCalls(message) || message.role === "tool" || message.role === "function")
      return { path: [index], message: "tool calls and their results are not supported. Send only text" };
    const nonTextPartIndex = partsOf(message).findIndex(({ text }) => text === undefined);
    if (nonTextPartIndex >= 0)
      return {
        path: [index, "content", nonTextPartIndex],
        message: "images, audio and files are not supported. Send only text",
      };
  }
  const lastTurn = messages.findLast((message) => !isSystemMessage(message));
  const endsWithUserText = lastTurn?.role === "user" && toMessage(lastTurn).content.trim() !== "";
  return endsWithUserText ? undefined : { path: [], message: "must end with a user message that is not empty" };
}

function rejectUnsupportedInput(messages: RawMessage[], context: z.RefinementCtx): void {
  const issue = findUnsupportedInput(messages);
  if (issue) context.addIssue({ code: "custom", ...issue });
}

/** A conversation that a model can be asked to continue. */
export const conversationField = limitJsonSize(
  rawMessages.superRefine(rejectUnsupportedInput).transform((messages) => messages.map(toMessage)),
);
/** A conversation that the app's own model has already answered, so it may contain tool calls or images. */
const recordedConversation = limitJsonSize(rawMessages.transform((messages) => messages.map(toMessage)));

/**
 * Accepts a text or a conversation. A zod union hides its members' errors, so if the input is a list, this reports the
 * conversation schema's first error.
 */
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

/** The input of a draft that an app wrote with its own model. */
export const recordedInputField = textOrConversation(textField(), recordedConversation);
/** The input of a request to generate a draft. */
export const generateInputField = textOrConversation(nonEmptyTextField(), conversationField);

/**
 * Flattens an input to the plain text that analyses, test cases and the dashboard use. System and developer messages
 * are left out, because they usually hold the skill's own prompt.
 */
export function inputText(input: string | Message[] | null | undefined): string | null | undefined {
  if (!Array.isArray(input)) return input;
  const turns = input.filter((message) => !isSystemMessage(message));
  if (turns.length <= 1) return turns[0]?.content ?? null;
  return turns.map(({ role, content }) => `${role[0]?.toUpperCase()}${role.slice(1)}: ${content}`).join("\n\n");
}

/** The `drafts` columns that store an input. If `input` is undefined, so are both, and an update skips them. */
export function inputColumns(input: string | Message[] | null | undefined): {
  input: string | null | undefined;
  messages: Message[] | null | undefined;
} {
  return { input: inputText(input), messages: typeof input === "string" ? null : input };
}

/** Splits an input into the fields of a model request. Empty messages are dropped, because providers reject them. */
export function splitConversation(input: string | Message[]): {
  instructions: string[];
  history: Turn[];
  user: string;
} {
  if (typeof input === "string") return { instructions: [], history: [], user: input };
  const messages = input.filter(({ content }) => content.trim() !== "");
  const turns = messages.filter((message): message is Turn => !isSystemMessage(message));
  return {
    instructions: messages.filter(isSystemMessage).map(({ content }) => content),
    history: turns.slice(0, -1),
    user: turns.at(-1)?.content ?? "",
  };
}
