import { confirm, isCancel, password, select, text } from "@clack/prompts";
import { CliError, clearProgress, EXIT, escapeControlCodes } from "./output.ts";

async function runPrompt<Value>(prompt: () => Promise<Value | symbol>): Promise<Value> {
  clearProgress();
  const answer = await prompt();
  if (isCancel(answer)) throw new CliError("Interrupted.", EXIT.interrupted);
  return answer as Value;
}

/** Defaults to no. */
export function askYesNo(question: string): Promise<boolean> {
  return runPrompt<boolean>(() => confirm({ message: escapeControlCodes(question), initialValue: false }));
}

export function askText(question: string, initial = ""): Promise<string> {
  return runPrompt<string>(() =>
    text({ message: escapeControlCodes(question), initialValue: escapeControlCodes(initial) }),
  );
}

export function askSecret(question: string): Promise<string> {
  return runPrompt<string>(() => password({ message: question }));
}

/** Defaults to the first choice. */
export function askChoice<Choice extends string>(question: string, choices: Choice[]): Promise<Choice> {
  const options = choices.map((value: string) => ({ value }));
  return runPrompt<string>(() => select({ message: escapeControlCodes(question), options })) as Promise<Choice>;
}
