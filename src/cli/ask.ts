import { confirm, isCancel, password, select, text } from "@clack/prompts";
import { clearLiveLine, EXIT, Failure, printable } from "./output.ts";

async function answerTo<Value>(prompt: () => Promise<Value | symbol>): Promise<Value> {
  clearLiveLine();
  const answer = await prompt();
  if (isCancel(answer)) throw new Failure("Interrupted.", EXIT.interrupted);
  return answer as Value;
}

/** Enter alone means no. */
export function askYesNo(question: string): Promise<boolean> {
  return answerTo<boolean>(() => confirm({ message: printable(question), initialValue: false }));
}

export function askText(question: string, start = ""): Promise<string> {
  return answerTo<string>(() => text({ message: printable(question), initialValue: printable(start) }));
}

export function askSecret(question: string): Promise<string> {
  return answerTo<string>(() => password({ message: question }));
}

/** Enter alone takes the first. */
export function askChoice<Choice extends string>(question: string, choices: Choice[]): Promise<Choice> {
  const options = choices.map((value: string) => ({ value }));
  return answerTo<string>(() => select({ message: printable(question), options })) as Promise<Choice>;
}
