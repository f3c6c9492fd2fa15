// An execution is the result of running a skill on one case, by a model as plain text or by an agent with tools.

import { z } from "zod";
import { textField } from "../platform/config/fields.ts";

/** Limits on a stored execution, which the CLI truncates to fit. Lengths are in characters. */
export const EXECUTION_LIMITS = {
  toolCallCount: 100,
  toolCallLength: 600,
  fileCount: 100,
  totalFileTextLength: 40_000,
};

export const checkResultSchema = z.object({ id: z.string(), result: z.enum(["PASS", "FAIL"]), reason: z.string() });

const textWithMaxLength = (limit: number): z.ZodString => textField().max(limit);

export const executionSchema = z
  .object({
    output: textField().describe("The final answer."),
    tool_calls: z
      .array(textWithMaxLength(EXECUTION_LIMITS.toolCallLength))
      .max(EXECUTION_LIMITS.toolCallCount)
      .optional()
      .describe("One line for each tool call of an agent, in order."),
    files: z
      .array(
        z.object({
          path: textWithMaxLength(1000),
          change: z.enum(["added", "modified", "deleted"]),
          text: textField().nullable().describe("The start of the new text. Null for a binary or deleted file."),
        }),
      )
      .max(EXECUTION_LIMITS.fileCount)
      .refine(
        (files) =>
          files.reduce((total, { text }) => total + (text?.length ?? 0), 0) <= EXECUTION_LIMITS.totalFileTextLength,
        `the texts of the files are limited to ${EXECUTION_LIMITS.totalFileTextLength} characters in total`,
      )
      .optional()
      .describe("The files that an agent changed in its workspace."),
    checks: z
      .array(checkResultSchema.extend({ id: textWithMaxLength(200), reason: textWithMaxLength(2000) }))
      .max(100)
      .optional()
      .describe("The results of the checks on files, tools and commands, which are evaluated in the workspace."),
  })
  .meta({ id: "Execution", description: "The result of running a skill on one case." });
export type Execution = z.output<typeof executionSchema>;

/**
 * An agent's tool calls and changed files, as sections of a prompt, keyed by their XML tag names. Empty if no agent ran
 * the case.
 */
export function formatToolCallsAndFiles({ tool_calls, files }: Execution): Record<string, string> {
  const changes = files?.map(({ path, change, text }) => `${change} ${path}${text === null ? "" : `:\n${text}`}`);
  return {
    ...(tool_calls && { tool_calls: tool_calls.join("\n") || "None." }),
    ...(changes && { changed_files: changes.join("\n\n") || "None." }),
  };
}

/** The whole execution as one text, for people and for the optimiser's editor. */
export function transcriptOf(execution: Execution): string {
  const { tool_calls, changed_files } = formatToolCallsAndFiles(execution);
  return [
    execution.output,
    tool_calls && `Tool calls:\n${tool_calls}`,
    changed_files && `Changed files:\n${changed_files}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/**
 * Describes what each kind of run can do. The text is added to the prompts that ask a model to write checks, cases or
 * changes to the skill.
 */
export const RUN_CAPABILITIES = {
  text: "The skill is run as plain text: the model gets one message and writes one reply. It has no tools, cannot run commands or scripts, and cannot read or write files or ask a question. Do not rely on any of these abilities, and never tell that model to work around their absence.",
  agent:
    "The skill is run by a coding agent in a fresh folder that holds the skill's own files and scripts, and any files of the case. The agent can run commands and read and write files there, but may have no network and cannot ask a question. Checks see its final answer, its tool calls and the files that it changed.",
};
export type RunKind = keyof typeof RUN_CAPABILITIES;
