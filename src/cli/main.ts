import { Command, InvalidArgumentError } from "commander";
import { serve } from "./serve.ts";

function toPort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(text);
}

const program = new Command("whetstone").description("Improves prompts from people's edits.");

program
  .command("serve")
  .description("run Whetstone on this machine")
  .option("--port <number>", "the port on 127.0.0.1; 0 takes any free one", toPort, 8787)
  .option("--data <folder>", "where the data is kept (default: .whetstone/data)")
  .option("--example", "load an invented example and learn from it, apart from your data unless --data is given")
  .action(serve);

await program.parseAsync().catch((error: Error) => program.error(`error: ${error.message}`));
