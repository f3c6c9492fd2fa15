// Asks the user questions in the terminal.

import { confirm, isCancel, password, select, text } from "@clack/prompts";
import { CliError, clearProgress, EXIT, escapeControlCodes } from "./output.ts";

async function askOrThrowIfCancelled<Value>(ask: () => Promise<Value | symbol>): Promise<Value> {
  clearProgress();
  const answer = await ask();
  if (isCancel(answer)) throw new CliError("Interrupted.", EXIT.interrupted);
  return answer as Value;
}

/** Defaults to no. */
export function askYesNo(question: string): Promise<boolean> {
  return askOrThrowIfCancelled<boolean>(() => confirm({ message: escapeControlCodes(question), initialValue: false }));
}

export function askText(question: string, initial = ""): Promise<string> {
  return askOrThrowIfCancelled<string>(() =>
    text({ message: escapeControlCodes(question), initialValue: escapeControlCodes(initial) }),
  );
}

export function askSecret(question: string): Promise<string> {
  return askOrThrowIfCancelled<string>(() => password({ message: question }));
}

/** Defaults to the first choice. */
export function askChoice<Choice extends string>(question: string, choices: Choice[]): Promise<Choice> {
  const options = choices.map((value: string) => ({ value }));
  return askOrThrowIfCancelled<string>(() =>
    select({ message: escapeControlCodes(question), options }),
  ) as Promise<Choice>;
}
